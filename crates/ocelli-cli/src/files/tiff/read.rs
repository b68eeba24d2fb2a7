//! Reads the pages of a TIFF file into one picture.
//!
//! The `tiff` crate decompresses strips and tiles into raw samples. Placing them, and turning packed bits, palettes,
//! CMYK and YCbCr into grey or RGB, is done here.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use ocelli::{DType, Layout};
use tiff::ColorType;
use tiff::decoder::{ChunkType, DecodingSampleType, Limits};
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};

use crate::files::Picture;
use crate::files::array::{filled, zeroed};

type Decoder = tiff::decoder::Decoder<Cursor<Vec<u8>>>;

/// The bits of `NewSubfileType` that mark a thumbnail or a transparency mask, neither of which is a page.
const NO_PAGE: u32 = 0b101;

/// What all pages of a stack share.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    height: usize,
    width: usize,
    channels: usize,
    dtype: DType,
    alpha: bool,
}

/// How one page stores its pixels.
struct Page {
    /// Its place among the file's directories.
    index: usize,
    form: Form,
    /// The stored samples of one pixel.
    samples: usize,
    bits: usize,
    coding: Coding,
}

/// How stored samples become channels.
enum Coding {
    Direct,
    /// One sample picks its channels from a table.
    Table(Vec<u8>),
    Cmyk,
    YCbCr,
}

pub fn read(file: Vec<u8>) -> Result<Picture> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = file.len();
    let mut decoder = Decoder::new(Cursor::new(file)).context("its TIFF header is damaged")?.with_limits(limits);
    let orientation = decoder.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
    let pages = list_pages(&mut decoder)?;

    let Form { height, width, channels, dtype, alpha } = pages[0].form;
    let unlisted = if let [page] = &pages[..] { imagej_pages(&mut decoder, page)? } else { None };
    let shape = [unlisted.unwrap_or(pages.len()), height, width, channels];
    let data = filled(dtype, Layout::contiguous(&shape)?.len(), |bytes| {
        if unlisted.is_some() {
            return read_unlisted(&mut decoder, dtype, bytes);
        }
        let page_bytes = bytes.len() / pages.len();
        for (page, pixels) in pages.iter().zip(bytes.chunks_exact_mut(page_bytes)) {
            decoder.seek_to_image(page.index)?;
            read_page(&mut decoder, page, pixels).with_context(|| format!("in page {}", page.index + 1))?;
        }
        Ok(())
    })
    .with_context(|| format!("its {width}x{height} pixels do not decode"))?;
    Picture { data, shape, alpha }.oriented(orientation.unwrap_or(Orientation::NoTransforms))
}

/// Describes the pages, of which there is at least one, and checks that they make a stack.
fn list_pages(decoder: &mut Decoder) -> Result<Vec<Page>> {
    let mut pages = vec![describe(decoder, 0)?];
    for index in 1.. {
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().with_context(|| format!("page {} is truncated or damaged", index + 1))?;
        if decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & NO_PAGE == 0 {
            let page = describe(decoder, index)?;
            ensure!(page.form == pages[0].form, "page {} differs from the first in size or pixel type", index + 1);
            pages.push(page);
        }
    }
    Ok(pages)
}

/// The number of pages in a stack that lists only its first, as ImageJ saves those of more than 4 GiB.
fn imagej_pages(decoder: &mut Decoder, page: &Page) -> Result<Option<usize>> {
    decoder.seek_to_image(page.index)?;
    let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
    let images = description.lines().find_map(|line| line.strip_prefix("images=")?.parse::<usize>().ok());
    let is_raw = decoder.find_tag_unsigned::<u16>(Tag::Compression)?.unwrap_or(1) == 1;
    // A tool that takes one page out of a stack may copy the stack's description.
    let page_bytes = page.form.height.saturating_mul(page.form.width).saturating_mul(page.samples * page.bits / 8);
    let has_more = decoder.inner().get_ref().len() / 2 >= page_bytes;
    let is_stack = description.starts_with("ImageJ=") && is_raw && has_more && matches!(page.coding, Coding::Direct);
    Ok(images.filter(|&images| is_stack && images > 1))
}

/// Reads such a stack, whose pages follow the first without a gap.
fn read_unlisted(decoder: &mut Decoder, dtype: DType, bytes: &mut [u8]) -> Result<()> {
    let first = *decoder.get_tag_u64_vec(Tag::StripOffsets)?.first().context("it has no strip")?;
    decoder.goto_offset_u64(first)?;
    decoder.inner().read_exact(bytes)?;
    if (decoder.byte_order() == ByteOrder::BigEndian) != cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
    Ok(())
}

fn describe(decoder: &mut Decoder, index: usize) -> Result<Page> {
    prepare_chunks(decoder)?;
    let palette = take_palette(decoder, index)?;
    let ((width, height), colour) = (decoder.dimensions()?, decoder.colortype()?);
    let (samples, bits) = (usize::from(colour.num_samples()), usize::from(colour.bit_depth()));
    let (coding, channels) = match (colour, palette) {
        (ColorType::Gray(1 | 2 | 4 | 8), Some(palette)) if palette.len() == 3 << bits => (Coding::Table(palette), 3),
        (_, Some(_)) => bail!("its palette does not fit its {bits}-bit pixels"),
        (ColorType::Gray(1 | 2 | 4), _) => {
            let white = (1 << bits) - 1;
            (Coding::Table((0..=white).map(|level| level * (u8::MAX / white)).collect()), 1)
        }
        (ColorType::CMYK(8) | ColorType::CMYKA(8), _) => (Coding::Cmyk, samples - 1),
        (ColorType::YCbCr(8), _) => (Coding::YCbCr, 3),
        (ColorType::Gray(8..) | ColorType::RGB(8..) | ColorType::RGBA(8..), _)
        | (ColorType::Multiband { bit_depth: 8.., .. }, _) => (Coding::Direct, samples),
        _ => bail!("the TIFF decoder lacks {colour:?} pixels"),
    };
    let alpha = match colour {
        ColorType::RGBA(_) | ColorType::CMYKA(_) => true,
        ColorType::Multiband { .. } => {
            matches!(decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.as_deref(), Some([.., 1 | 2]))
        }
        _ => false,
    };
    let dtype = match decoder.image_buffer_layout()?.sample_type.context("its samples are no integers or floats")? {
        _ if !matches!(coding, Coding::Direct) => DType::U8,
        DecodingSampleType::U8 => DType::U8,
        DecodingSampleType::U16 => DType::U16,
        DecodingSampleType::U32 => DType::U32,
        DecodingSampleType::U64 => DType::U64,
        DecodingSampleType::I8 => DType::I8,
        DecodingSampleType::I16 => DType::I16,
        DecodingSampleType::I32 => DType::I32,
        DecodingSampleType::I64 => DType::I64,
        DecodingSampleType::F16 => DType::F16,
        DecodingSampleType::F32 => DType::F32,
        DecodingSampleType::F64 => DType::F64,
    };
    let form = Form { height: height as usize, width: width as usize, channels, dtype, alpha };
    Ok(Page { index, form, samples, bits, coding })
}

/// Checks that the page's strips or tiles lie in the file, and puts their bits in the one order that the decoder knows.
fn prepare_chunks(decoder: &mut Decoder) -> Result<()> {
    let (offsets, lengths) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let (offsets, lengths) = (decoder.get_tag_u64_vec(offsets)?, decoder.get_tag_u64_vec(lengths)?);
    let low_bit_first = decoder.find_tag_unsigned::<u16>(Tag::FillOrder)? == Some(2);
    let file = decoder.inner().get_mut();
    for (offset, length) in offsets.into_iter().zip(lengths) {
        let chunk = file.get_mut(offset as usize..offset.saturating_add(length) as usize);
        let chunk = chunk.context("it is truncated: its pixels lie beyond its end")?;
        if low_bit_first {
            chunk.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
    }
    Ok(())
}

/// Returns a palette page's RGB table. The decoder refuses such a page, so this copy of the file is changed to call
/// it grey, which yields the indices.
fn take_palette(decoder: &mut Decoder, index: usize) -> Result<Option<Vec<u8>>> {
    let tag = Tag::PhotometricInterpretation;
    if decoder.get_tag_unsigned::<u16>(tag)? != PhotometricInterpretation::RGBPalette.to_u16() {
        return Ok(None);
    }
    let map = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let entries = map.len() / 3;
    let palette = (0..3 * entries).map(|at| (map[at % 3 * entries + at / 3] >> 8) as u8).collect();

    let encoded = if decoder.byte_order() == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
    let directory = decoder.ifd_pointer().context("it has no page")?.0 as usize;
    let file = decoder.inner().get_mut();
    // A directory is a count and then entries: a tag, a type, a count and a value. The last two are words.
    let (count_bytes, word) = if file[2..4] == encoded(43) { (8, 8) } else { (2, 4) };
    let mut entries = file[directory + count_bytes..].chunks_exact_mut(4 + 2 * word);
    let entry = entries.find(|entry| entry[..2] == encoded(tag.to_u16())).context("its directory is damaged")?;
    entry[2..4].copy_from_slice(&encoded(tiff::tags::Type::SHORT.to_u16()));
    entry[4 + word..][..2].copy_from_slice(&encoded(PhotometricInterpretation::BlackIsZero.to_u16()));
    decoder.seek_to_image(index)?;
    Ok(Some(palette))
}

fn read_page(decoder: &mut Decoder, page: &Page, pixels: &mut [u8]) -> Result<()> {
    let Form { height, width, channels, .. } = page.form;
    let convert: &dyn Fn(&[u8], &mut [u8]) = match &page.coding {
        Coding::Direct => return read_samples(decoder, page, pixels),
        Coding::Table(table) => {
            &move |at, pixel| pixel.copy_from_slice(&table[at[0] as usize * channels..][..channels])
        }
        Coding::Cmyk => &|inks, pixel| {
            let light = |ink: u8| f32::from(!ink) * f32::from(!inks[3]) / 255.0;
            pixel[..3].copy_from_slice(&[inks[0], inks[1], inks[2]].map(|ink| light(ink).round() as u8));
            pixel[3..].copy_from_slice(&inks[4..]);
        },
        // With the coefficients and the full range of JFIF, which are TIFF's defaults too.
        Coding::YCbCr => &|stored, pixel| {
            let (y, cb, cr) = (f32::from(stored[0]), f32::from(stored[1]) - 128.0, f32::from(stored[2]) - 128.0);
            let rgb = [y + 1.402 * cr, y - 0.344136 * cb - 0.714136 * cr, y + 1.772 * cb];
            pixel.copy_from_slice(&rgb.map(|value| value.round() as u8));
        },
    };
    let mut stored = zeroed(height * width * page.samples)?;
    read_samples(decoder, page, &mut stored)?;
    stored.chunks_exact(page.samples).zip(pixels.chunks_exact_mut(channels)).for_each(|(from, to)| convert(from, to));
    Ok(())
}

/// Decodes every strip or tile into `[H, W, samples]`, with a whole byte for a sample of fewer bits.
///
/// The decoder's own `read_image` lets the last tiles of one plane overrun the next.
fn read_samples(decoder: &mut Decoder, page: &Page, samples: &mut [u8]) -> Result<()> {
    let Form { height, width, .. } = page.form;
    let (sample_bytes, planes) = (page.bits.div_ceil(8), decoder.image_buffer_layout()?.planes);
    let pixel_bytes = sample_bytes * page.samples;
    let (chunk_width, chunk_height) = decoder.chunk_dimensions();
    let (across, down) = (width.div_ceil(chunk_width as usize), height.div_ceil(chunk_height as usize));
    for index in 0..planes * down * across {
        let plane = index / across / down;
        let (top, left) = (index / across % down * chunk_height as usize, index % across * chunk_width as usize);
        let layout = decoder.image_chunk_buffer_layout(index as u32)?;
        let mut chunk = zeroed::<u8>(layout.len)?;
        decoder.read_chunk_bytes(index as u32, &mut chunk)?;

        let columns = (chunk_width as usize).min(width - left);
        for (y, row) in (top..height).zip(chunk.chunks_exact(layout.row_stride.context("a row is empty")?.get())) {
            let target = &mut samples[(y * width + left) * pixel_bytes..][..columns * pixel_bytes];
            if page.bits < 8 {
                for (sample, bit) in target.iter_mut().zip((0..).step_by(page.bits)) {
                    *sample = row[bit / 8] << (bit % 8) >> (8 - page.bits);
                }
            } else if planes == 1 {
                target.copy_from_slice(row);
            } else {
                for (pixel, sample) in target.chunks_exact_mut(pixel_bytes).zip(row.chunks_exact(sample_bytes)) {
                    pixel[plane * sample_bytes..][..sample_bytes].copy_from_slice(sample);
                }
            }
        }
    }
    Ok(())
}
