//! Reads the pages of a TIFF file into one picture.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use image::metadata::Orientation;
use ocelli::{DType, Layout};
use tiff::decoder::Limits;
use tiff::tags::{ByteOrder, Tag};

use super::page::{Form, Page};
use super::{Decoder, jpeg};
use crate::files::Picture;
use crate::files::array::{check_memory, filled, zeroed};

/// The bits of `NewSubfileType` that mark a thumbnail or a transparency mask, neither of which is a page.
const NO_PAGE: u32 = 0b101;

pub fn read(file: Vec<u8>) -> Result<Picture> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = file.len();
    let mut decoder = Decoder::new(Cursor::new(file)).context("its TIFF header is damaged")?.with_limits(limits);
    let orientation = decoder.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
    let pages = list_pages(&mut decoder)?;

    let Form { height, width, channels, dtype, alpha } = pages[0].form;
    let unlisted = if let [page] = &pages[..] { unlisted_pages(&mut decoder, page)? } else { None };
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
    let mut pages = vec![Page::prepare(decoder, 0)?];
    for index in 1.. {
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().with_context(|| format!("page {} is truncated or damaged", index + 1))?;
        if decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & NO_PAGE == 0 {
            let page = Page::prepare(decoder, index)?;
            ensure!(page.form == pages[0].form, "page {} differs from the first in size or pixel type", index + 1);
            pages.push(page);
        }
    }
    Ok(pages)
}

/// The number of pages in a stack that lists only its first, as ImageJ saves those of more than 4 GiB.
fn unlisted_pages(decoder: &mut Decoder, page: &Page) -> Result<Option<usize>> {
    decoder.seek_to_image(page.index)?;
    let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
    let page_samples = page.form.height.saturating_mul(page.form.width).saturating_mul(page.samples);
    let pages = match serde_json::from_str::<Shaped>(&description) {
        Ok(Shaped { shape, truncated: true }) => Some(Layout::contiguous(&shape)?.len() / page_samples),
        _ if !description.starts_with("ImageJ=") => None,
        _ => description.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok()),
    };
    let is_compressed = decoder.find_tag_unsigned::<u16>(Tag::Compression)?.unwrap_or(1) != 1;
    let is_verbatim = page.is_direct() && page.used == page.samples && page.bits == 8 * page.form.dtype.size();
    // A tool that takes one page out of a stack may copy the stack's description.
    let has_more = decoder.inner().get_ref().len() / 2 >= page_samples.saturating_mul(page.bits / 8);
    Ok(pages.filter(|&pages| pages > 1 && !is_compressed && is_verbatim && has_more))
}

/// What the Python package tifffile writes as a description.
#[derive(serde::Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    truncated: bool,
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

fn read_page(decoder: &mut Decoder, page: &Page, pixels: &mut [u8]) -> Result<()> {
    if page.is_direct() {
        return read_samples(decoder, page, pixels);
    }
    let Form { height, width, channels, dtype, alpha } = page.form;
    let mut samples = zeroed(height * width * page.used * dtype.size())?;
    read_samples(decoder, page, &mut samples)?;

    let (size, full) = (dtype.size(), ((1 << page.bits) - 1) as f32);
    let (mut stored, mut decoded) = (vec![0.0; page.used], vec![0.0; channels]);
    for (from, to) in samples.chunks_exact(page.used * size).zip(pixels.chunks_exact_mut(channels * size)) {
        for (value, bytes) in stored.iter_mut().zip(from.chunks_exact(size)) {
            *value = if size == 1 { bytes[0].into() } else { u16::from_ne_bytes([bytes[0], bytes[1]]).into() };
        }
        decoded[channels - 1] = stored[page.used - 1] / full;
        page.coding.decode(&stored, page.bits, &mut decoded[..channels - usize::from(alpha)]);
        for (bytes, value) in to.chunks_exact_mut(size).zip(&decoded) {
            store(bytes, (value * full.max(255.0) + 0.5) as u16);
        }
    }
    Ok(())
}

/// Writes a sample of one or two bytes.
fn store(bytes: &mut [u8], sample: u16) {
    match bytes {
        [byte] => *byte = sample as u8,
        _ => bytes.copy_from_slice(&sample.to_ne_bytes()),
    }
}

/// Decodes every strip or tile into `[H, W, used samples]`, each sample in whole bytes.
///
/// The decoder's own `read_image` lets the last tiles of one plane overrun the next.
fn read_samples(decoder: &mut Decoder, page: &Page, samples: &mut [u8]) -> Result<()> {
    let (Form { height, width, dtype, .. }, [chunk_width, chunk_height]) = (page.form, page.chunk_size);
    let (size, planes) = (dtype.size(), decoder.image_buffer_layout()?.planes);
    let (pixel_bytes, interleaved) = (size * page.used, page.samples / planes);
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    for index in (0..planes.min(page.used) * down * across).filter(|&index| page.chunks[index] != (0..0)) {
        let (plane, top, left) =
            (index / across / down, index / across % down * chunk_height, index % across * chunk_width);
        let rows = chunk_height.min(height - top);
        let (chunk, row_bytes) = read_chunk(decoder, page, index, rows, interleaved)?;
        for (y, row) in (top..top + rows).zip(chunk.chunks_exact(row_bytes)) {
            let target =
                &mut samples[(y * width + left) * pixel_bytes..][..chunk_width.min(width - left) * pixel_bytes];
            if page.bits == 8 * size && interleaved == page.used {
                target.copy_from_slice(&row[..target.len()]);
                continue;
            }
            for (x, pixel) in target.chunks_exact_mut(pixel_bytes).enumerate() {
                for (at, sample) in (x * interleaved..).zip(pixel.chunks_exact_mut(size).skip(plane).take(interleaved))
                {
                    if page.bits == 8 * size {
                        sample.copy_from_slice(&row[at * size..][..size]);
                    } else {
                        store(sample, unpacked(row, at * page.bits, page.bits));
                    }
                }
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

/// The number in so many `bits` of `row` from bit `start`, the highest bit first.
fn unpacked(row: &[u8], start: usize, bits: usize) -> u16 {
    (start..start + bits).fold(0, |number, bit| number << 1 | u16::from(row[bit / 8] >> (7 - bit % 8) & 1))
}
