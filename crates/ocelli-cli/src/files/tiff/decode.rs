//! Decodes the pixels of one TIFF page.

use anyhow::{Context, Result};
use ocelli::Scalar;
use ocelli::backend::match_dtype;

use super::page::{Form, Page};
use super::{Decoder, jpeg};
use crate::files::packed::unpack;
use crate::pixels::{check_memory, zeroed};

/// Fills `pixels` with a page's `[H, W, C]`. Where strips or tiles are left out, they are `nodata` or else stay 0.
pub fn read_page(decoder: &mut Decoder, page: &Page, nodata: Option<Scalar>, pixels: &mut [u8]) -> Result<()> {
    decoder.seek_to_image(page.index)?;
    let Form { height, width, channels, dtype, .. } = page.form;
    let mut read_stored = |samples: &mut [u8]| {
        if let Some(nodata) = nodata.filter(|_| page.chunks.iter().any(|chunk| chunk.is_empty())) {
            match_dtype!(dtype, T in numbers => {
                let nodata = nodata.fit::<T>().unwrap_or_default();
                samples.chunks_exact_mut(size_of::<T>()).for_each(|it| it.copy_from_slice(bytemuck::bytes_of(&nodata)));
            }, _ => {});
        }
        read_samples(decoder, page, samples)
    };
    if page.is_direct {
        return read_stored(pixels);
    }
    let size = dtype.size();
    // A table of all values pays if there are more pixels.
    if page.samples == 1 && height * width > 1 << (8 * size) {
        read_stored(pixels)?;
        let table: Vec<u16> = (0..=u16::MAX >> (16 - 8 * size)).map(|stored| decode_grey(page, stored)).collect();
        match size {
            1 => pixels.iter_mut().for_each(|sample| *sample = table[usize::from(*sample)] as u8),
            _ => pixels.chunks_exact_mut(2).for_each(|sample| store(sample, table[usize::from(load(sample))])),
        }
        return Ok(());
    }
    let mut samples = zeroed(height * width * page.samples * size)?;
    read_stored(&mut samples)?;

    let (mut stored, mut decoded) = (vec![0.0; page.samples], vec![0.0; channels]);
    for (from, to) in samples.chunks_exact(page.samples * size).zip(pixels.chunks_exact_mut(channels * size)) {
        for (value, bytes) in stored.iter_mut().zip(from.chunks_exact(size)) {
            *value = load(bytes).into();
        }
        decode_pixel(page, &stored, &mut decoded);
        for (bytes, &value) in to.chunks_exact_mut(size).zip(&decoded) {
            store(bytes, value as u16);
        }
    }
    Ok(())
}

/// What a stored `value` of a grey page is read as.
pub fn decoded_value(page: &Page, value: Scalar) -> Scalar {
    match value.fit::<u16>() {
        Ok(stored) if !page.is_direct && page.samples == 1 && u32::from(stored) >> page.bits == 0 => {
            decode_grey(page, stored).into()
        }
        _ => value,
    }
}

fn decode_grey(page: &Page, stored: u16) -> u16 {
    let mut decoded = [0.0];
    decode_pixel(page, &[stored.into()], &mut decoded);
    decoded[0] as u16
}

/// Turns the `stored` samples of a pixel into its channels, to which a half is added so that a cast rounds them.
fn decode_pixel(page: &Page, stored: &[f32], channels: &mut [f32]) {
    let ((inks, colours), full) = (page.coding.sizes(), ((1 << page.bits) - 1) as f32);
    page.coding.decode(&stored[..inks], page.bits, &mut channels[..colours]);
    channels[colours..].iter_mut().zip(&stored[inks..]).for_each(|(band, stored)| *band = stored / full);
    channels.iter_mut().for_each(|channel| *channel = *channel * full.max(255.0) + 0.5);
}

/// Reads a sample of one or two bytes.
fn load(bytes: &[u8]) -> u16 {
    bytes.first_chunk().map_or(bytes[0].into(), |&bytes| u16::from_ne_bytes(bytes))
}

/// Writes a sample of one or two bytes.
fn store(bytes: &mut [u8], sample: u16) {
    match bytes {
        [byte] => *byte = sample as u8,
        _ => bytes.copy_from_slice(&sample.to_ne_bytes()),
    }
}

/// Decodes every strip or tile into `[H, W, samples]`, each sample in whole bytes.
///
/// The decoder's own `read_image` lets the last tiles of one plane overrun the next.
fn read_samples(decoder: &mut Decoder, page: &Page, samples: &mut [u8]) -> Result<()> {
    let (&Form { height, width, dtype, .. }, [chunk_width, chunk_height]) = (&page.form, page.chunk_size);
    let (size, planes) = (dtype.size(), decoder.image_buffer_layout()?.planes);
    let (pixel_bytes, interleaved) = (size * page.samples, page.samples / planes);
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let (is_whole, mut unpacked) = (page.bits == 8 * size, zeroed(chunk_width.min(width) * interleaved * size)?);
    for index in (0..planes * down * across).filter(|&index| !page.chunks[index].is_empty()) {
        let (plane, top, left) =
            (index / across / down, index / across % down * chunk_height, index % across * chunk_width);
        let rows = chunk_height.min(height - top);
        if is_whole && planes == 1 && chunk_width == width && page.jpeg_tables.is_none() {
            let target = &mut samples[top * width * pixel_bytes..][..rows * width * pixel_bytes];
            decoder.read_chunk_bytes(index as u32, target)?;
            continue;
        }
        let (chunk, row_bytes) = read_chunk(decoder, page, index, rows, interleaved)?;
        let columns = chunk_width.min(width - left);
        for (y, mut row) in (top..top + rows).zip(chunk.chunks_exact(row_bytes)) {
            let target = &mut samples[(y * width + left) * pixel_bytes..][..columns * pixel_bytes];
            if !is_whole {
                unpack(row, page.bits, &mut unpacked[..columns * interleaved * size]);
                row = &unpacked;
            }
            if planes == 1 {
                target.copy_from_slice(&row[..target.len()]);
                continue;
            }
            for byte in 0..size {
                let pairs = target.chunks_exact_mut(pixel_bytes).zip(row.chunks_exact(size));
                pairs.for_each(|(pixel, sample)| pixel[plane * size + byte] = sample[byte]);
            }
        }
    }
    Ok(())
}

/// At least `rows` of a strip or a tile with `interleaved` samples to a pixel, and the bytes of a row.
fn read_chunk(
    decoder: &mut Decoder,
    page: &Page,
    index: usize,
    rows: usize,
    interleaved: usize,
) -> Result<(Vec<u8>, usize)> {
    let width = page.chunk_size[0];
    if let Some(tables) = &page.jpeg_tables {
        let data = &decoder.inner().get_ref()[page.chunks[index].clone()];
        return Ok((jpeg::decode(tables, data, [width, rows], interleaved)?, width * interleaved));
    }
    let layout = decoder.image_chunk_buffer_layout(index as u32)?;
    let mut chunk = zeroed(layout.len)?;
    // The decoder may copy a row of the chunk, with the part that lies beyond the picture.
    check_memory(width.saturating_mul(interleaved * page.bits.div_ceil(8)))?;
    decoder.read_chunk_bytes(index as u32, &mut chunk)?;
    Ok((chunk, layout.row_stride.context("a row is empty")?.get()))
}
