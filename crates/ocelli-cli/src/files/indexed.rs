//! PNG, BMP and GIF, whose pixels may be indices into a palette. `image` alone would hand over only their colours.

use std::io::{BufRead, Cursor, Read, Seek, Write};

use anyhow::{Context, Result, ensure};
use image::ExtendedColorType;
use image::codecs::bmp::{BmpDecoder, BmpEncoder};
use image::codecs::png::PngDecoder;
use image::metadata::Orientation;

use super::packed::unpack;
use super::raster::{self, ANIMATION};
use crate::pixels::{Image, Palette, Scale, zeroed};

/// What the PNG decoder may take for its rows and for compressed metadata. It is `image`'s own default.
const PNG_DECODER_BYTES: usize = 512 << 20;

/// The sizes of a BMP file's first header, and of the oldest kind of second one, whose colours have no padding.
const BMP_FILE_HEADER: usize = 14;
const BMP_CORE_HEADER: usize = 12;

fn indexed(indices: Vec<u8>, [height, width]: [usize; 2], palette: Palette) -> Result<Image> {
    let mut image = Image::picture(indices.into(), [height, width, 1])?;
    image.description.palette = Some(palette);
    Ok(image)
}

/// The size of a pixel in millimetres.
fn per_metre(densities: [u32; 2]) -> Scale {
    Scale::of_densities(densities.map(|density| f64::from(density) / 1e3))
}

pub fn read_png(mut file: impl BufRead + Seek) -> Result<Image> {
    let mut reader = png::Decoder::new_with_limits(&mut file, png::Limits { bytes: PNG_DECODER_BYTES })
        .read_info()
        .context("its PNG header is damaged or claims too much")?;
    let info = reader.info().clone();
    // An animation may have a picture for plain viewers beside its frames.
    let pictures = info.animation_control.map_or(1, |it| it.num_frames + u32::from(info.frame_control.is_none()));
    ensure!(pictures == 1, ANIMATION);
    let orientation = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);
    let (height, width, bits) = (info.height as usize, info.width as usize, info.bit_depth as usize);

    let mut image = if info.color_type == png::ColorType::Indexed {
        let colours = info.palette.as_deref().context("its palette is missing")?;
        let mut decode = || {
            let mut rows = zeroed(reader.output_buffer_size().context("they are too many")?)?;
            reader.next_frame(&mut rows)?;
            let mut indices = zeroed(height * width)?;
            for (row, packed) in indices.chunks_exact_mut(width).zip(rows.chunks_exact((width * bits).div_ceil(8))) {
                unpack(packed, bits, row);
            }
            anyhow::Ok(indices)
        };
        let indices = decode().with_context(|| format!("its {width}x{height} pixels do not decode"))?;
        indexed(indices, [height, width], Palette::from_bytes(colours, info.trns.as_deref().unwrap_or_default()))?
    } else {
        file.rewind()?;
        let mut limits = image::Limits::no_limits();
        limits.max_alloc = Some(PNG_DECODER_BYTES as u64);
        raster::decode(PngDecoder::with_limits(file, limits)?)?
    };
    let densities = info.pixel_dims.map_or([0; 2], |it| [it.xppu, it.yppu]);
    image.description.scale = per_metre(densities);
    image.oriented(orientation)
}

pub fn read_bmp(mut file: Vec<u8>) -> Result<Image> {
    let palette =
        BmpDecoder::new(Cursor::new(&file))?.get_palette().map(|it| Palette::from_bytes(it.as_flattened(), &[]));
    let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| file[at + byte]));
    let (pixels_start, header) = (word(10) as usize, word(BMP_FILE_HEADER) as usize);
    let (densities, colour_bytes) = if header == BMP_CORE_HEADER { ([0; 2], 3) } else { ([word(38), word(42)], 4) };
    if palette.is_some() {
        // The decoder's own mode for indices reads only plain bytes. So each colour's red becomes its index.
        let table =
            file.get_mut(BMP_FILE_HEADER + header..pixels_start).context("its palette is truncated or damaged")?;
        table.chunks_exact_mut(colour_bytes).zip(0..=u8::MAX).for_each(|(colour, index)| colour[2] = index);
    }
    let mut image = raster::decode(BmpDecoder::new(Cursor::new(&file))?)?;
    if palette.is_some() {
        image = image.channel(0)?;
    }
    (image.description.palette, image.description.scale) = (palette, per_metre(densities));
    Ok(image)
}

pub fn read_gif(file: impl Read) -> Result<Image> {
    let mut decoder = gif::Decoder::new(file)?;
    let frame = decoder.next_frame_info()?.context("it has no picture")?.clone();
    let mut alpha = [u8::MAX; 256];
    frame.transparent.inspect(|&index| alpha[usize::from(index)] = 0);
    let palette = Palette::from_bytes(decoder.palette()?, &alpha);

    let [left, top, columns, rows] = [frame.left, frame.top, frame.width, frame.height].map(usize::from);
    let [height, width] = [(top + rows).max(decoder.height().into()), (left + columns).max(decoder.width().into())];
    let mut decode = || {
        let mut part = zeroed(rows * columns)?;
        decoder.read_into_buffer(&mut part)?;
        // The frame may cover only a part of the picture.
        let mut indices = zeroed(height * width)?;
        indices.fill(frame.transparent.or(decoder.bg_color().map(|index| index as u8)).unwrap_or(0));
        for (y, row) in (top..).zip(part.chunks_exact(columns.max(1))) {
            indices[y * width + left..][..columns].copy_from_slice(row);
        }
        anyhow::Ok(indices)
    };
    let indices = decode().with_context(|| format!("its {width}x{height} pixels do not decode"))?;
    ensure!(decoder.next_frame_info()?.is_none(), ANIMATION);
    indexed(indices, [height, width], palette)
}

/// The 8-bit entries of a palette, made long enough for all `indices`.
fn entries(palette: &Palette, indices: &[u8]) -> impl Iterator<Item = [u8; 4]> {
    let needed = indices.iter().max().map_or(0, |&index| usize::from(index) + 1);
    (0..palette.0.len().clamp(needed, 256)).map(|index| palette.colour(index))
}

pub fn write_png(indices: &[u8], [width, height]: [u32; 2], palette: &Palette, file: impl Write) -> Result<()> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(entries(palette, indices).flat_map(|[colour @ .., _]| colour).collect::<Vec<_>>());
    if palette.has_alpha() {
        encoder.set_trns(entries(palette, indices).map(|[.., alpha]| alpha).collect::<Vec<_>>());
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(indices)?;
    Ok(writer.finish()?)
}

pub fn write_bmp(indices: &[u8], [width, height]: [u32; 2], palette: &Palette, mut file: impl Write) -> Result<()> {
    let colours: Vec<[u8; 3]> = entries(palette, indices).map(|[colour @ .., _]| colour).collect();
    Ok(BmpEncoder::new(&mut file).encode_with_palette(indices, width, height, ExtendedColorType::L8, Some(&colours))?)
}
