//! Reads the pages of a TIFF file into one image.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use ocelli::{DType, HostData, Layout, Scalar};
use tiff::decoder::Limits;
use tiff::tags::{ByteOrder, Tag};

use super::Decoder;
use super::decode::{decoded_value, read_page};
use super::dialect::{Dialect, Held, Stack};
use super::heritage::{Heritage, text};
use super::page::{Form, Page};
use crate::files::Request;
use crate::pixels::{Array, Axes, Description, Doubt, Image, filled};
use crate::terminal::counted;

/// The bits of `NewSubfileType` that mark a thumbnail or a transparency mask, neither of which is a page.
const NO_PAGE: u32 = 0b101;

const MISFIT: &str = "its description does not fit its pages, of which --page N takes one";

pub fn read(file: Vec<u8>, request: Request) -> Result<Image> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = file.len();
    let mut decoder = Decoder::new(Cursor::new(file)).context("its TIFF header is damaged")?.with_limits(limits);
    let dialect = Dialect::parse(&text(&mut decoder, Tag::ImageDescription)?.unwrap_or_default());
    let mut nodata = read_nodata(&mut decoder)?;

    let first = Page::prepare(&mut decoder, 0, &dialect);
    let unlisted = match &first {
        Ok(first) if !decoder.more_images() => unlisted_pages(&mut decoder, first, &dialect)?,
        _ => None,
    };
    let mut pages = match (request.page, unlisted) {
        (Some(index), Some(count)) => ensure_page(index, count).and(first).map(|first| vec![first])?,
        (Some(0), None) => vec![first?],
        (Some(index), None) => vec![pick_page(&mut decoder, index, &dialect)?],
        (None, _) => list_pages(&mut decoder, first?, &dialect)?,
    };
    decoder.seek_to_image(pages[0].index)?;
    nodata = read_nodata(&mut decoder)?.or(nodata);
    let heritage = Heritage::read(&mut decoder, dialect)?;

    let (form, is_planar) = (pages[0].form.clone(), pages[0].is_planar);
    let count = unlisted.filter(|_| request.page.is_none()).unwrap_or(pages.len());
    let described = match request.page {
        Some(_) => None,
        None => heritage.dialect.stack(&held(&mut decoder, &pages, count, &heritage.dialect)?),
    };
    let Stack { letters, shape, planes_first, order, doubt, keeps_alpha } = described.unwrap_or_else(|| {
        let doubt = (count > 1 && heritage.dialect.is_described()).then_some(Doubt::Misleading(MISFIT));
        let outer = if count > 1 { vec![('Q', count)] } else { Vec::new() };
        Stack { doubt, ..Stack::of_pages(outer, &form, is_planar && request.planes_first) }
    });
    if let Some(order) = order.filter(|_| unlisted.is_none()) {
        let mut ranked: Vec<_> = order.into_iter().zip(pages).collect();
        ranked.sort_by_key(|&(place, _)| place);
        pages = ranked.into_iter().map(|(_, page)| page).collect();
    }

    let Form { height, width, channels, dtype, is_rgb, alpha, palette } = form;
    let stored = [count, height, width, channels];
    let data = filled(dtype, Layout::contiguous(&stored)?.len(), |bytes| {
        if unlisted.is_some() {
            return read_unlisted(&mut decoder, &pages[0], request.page.unwrap_or(0), bytes);
        }
        let page_bytes = bytes.len() / count;
        pages.iter().zip(bytes.chunks_exact_mut(page_bytes)).try_for_each(|(page, pixels)| {
            read_page(&mut decoder, page, nodata, pixels).with_context(|| format!("in page {}", page.index))
        })
    })
    .with_context(|| format!("its {width}x{height} pixels do not decode"))?;

    let axes = Axes::new(letters);
    // Colour and alpha are those of a page's samples, which a description may call something else.
    let image_channels = axes.channel().map_or(1, |axis| shape[axis]);
    let has_samples = image_channels == channels;
    let description = Description {
        is_rgb: is_rgb && has_samples && (keeps_alpha || channels == 3),
        is_planar,
        alpha: alpha.filter(|_| has_samples && keeps_alpha),
        palette: palette.filter(|_| has_samples),
        missing: nodata.map(|nodata| decoded_value(&pages[0], at_end_of_range(nodata, &data))),
        is_lossy: pages.iter().any(|page| page.jpeg_tables.is_some()),
        scale: heritage.scale(),
        axes,
        doubt,
        heritage: Some(heritage.clone()),
    };
    let array = Array::new(data, &stored)?.permuted(if planes_first { &[0, 3, 1, 2] } else { &[0, 1, 2, 3] })?;
    Image { array: array.reshaped(&shape)?, description }.oriented(heritage.orientation)
}

fn ensure_page(index: usize, count: usize) -> Result<()> {
    ensure!(index < count, "--page counts from 0, and it has {}", counted(count, "page"));
    Ok(())
}

/// Describes the directory at `index`, from the first.
fn pick_page(decoder: &mut Decoder, index: usize, dialect: &Dialect) -> Result<Page> {
    for count in 1..=index {
        if !decoder.more_images() {
            ensure_page(index, count)?;
        }
        decoder.next_image().with_context(|| format!("page {count} is truncated or damaged"))?;
    }
    Page::prepare(decoder, index, dialect)
}

/// Describes the pages after the `first`, and checks that they make a stack with it.
fn list_pages(decoder: &mut Decoder, first: Page, dialect: &Dialect) -> Result<Vec<Page>> {
    let mut pages = vec![first];
    for index in 1.. {
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().with_context(|| format!("page {index} is truncated or damaged"))?;
        if decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & NO_PAGE == 0 {
            let page = Page::prepare(decoder, index, dialect);
            let page = page.with_context(|| format!("in page {index} (--page N takes one page)"))?;
            let is_alike = page.form == pages[0].form;
            ensure!(
                is_alike,
                "page {index} differs from page 0 in size, pixel type or palette; pick one with --page N"
            );
            pages.push(page);
        }
    }
    Ok(pages)
}

/// What the file holds, for a description to be matched against.
fn held<'a>(decoder: &mut Decoder, pages: &'a [Page], count: usize, dialect: &Dialect) -> Result<Held<'a>> {
    let mut later = Vec::new();
    // Only tifffile describes further series in their own pages.
    for page in pages[1..].iter().filter(|_| matches!(dialect, Dialect::Shaped(_))) {
        decoder.seek_to_image(page.index)?;
        later.extend(text(decoder, Tag::ImageDescription)?.filter(|text| !text.is_empty()));
    }
    Ok(Held { pages, count, later })
}

/// GDAL's value for missing data in the current page.
fn read_nodata(decoder: &mut Decoder) -> Result<Option<Scalar>> {
    let Some(text) = text(decoder, Tag::GdalNodata)?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    let (whole, real) = (text.trim().parse().map(Scalar::Int), text.trim().parse().map(Scalar::Float));
    whole.or(real).map(Some).with_context(|| format!("its nodata value {:?} is no number", format!("{text:.40}")))
}

/// The end of a float dtype's range, if `data` holds it and `nodata` is that number printed with too few digits.
fn at_end_of_range(nodata: Scalar, data: &HostData) -> Scalar {
    let (value, holds) = (nodata.cast::<f64>(), |end: f64| match data.dtype() {
        DType::F32 => data.as_slice::<f32>().is_ok_and(|values| values.contains(&(end as f32))),
        _ => data.as_slice::<f64>().is_ok_and(|values| values.contains(&end)),
    });
    let end = if data.dtype() == DType::F32 { f32::MAX.into() } else { f64::MAX }.copysign(value);
    // Six digits, as C prints by default. Rounding up may pass the end, and for `f64` gives infinity.
    let is_near = (value.clamp(f64::MIN, f64::MAX) / end - 1.0).abs() < 1e-5;
    if is_near && holds(end) { end.into() } else { nodata }
}

/// The number of pages in a stack that lists only its first, as ImageJ saves those of more than 4 GiB.
fn unlisted_pages(decoder: &mut Decoder, page: &Page, dialect: &Dialect) -> Result<Option<usize>> {
    let page_samples = page.form.height.saturating_mul(page.form.width).saturating_mul(page.samples);
    let is_compressed = decoder.find_tag_unsigned::<u16>(Tag::Compression)?.unwrap_or(1) != 1;
    let is_verbatim = page.is_direct && !page.is_planar && page.bits == 8 * page.form.dtype.size();
    // A tool that takes one page out of a stack may copy the stack's description. Then at most tags follow the page.
    let start = page.chunks.first().map_or(0, |chunk| chunk.start);
    let are_tags_first = decoder.ifd_pointer().is_some_and(|directory| directory.0 < start as u64);
    let rest = decoder.inner().get_ref().len().saturating_sub(start);
    let has_more = are_tags_first && rest / 2 >= page_samples.saturating_mul(page.bits / 8);
    Ok(dialect.unlisted_pages(page_samples).filter(|&pages| pages > 1 && !is_compressed && is_verbatim && has_more))
}

/// Reads from such a stack, whose pages follow the `first` without a gap, after `skipped` times as many `bytes`.
fn read_unlisted(decoder: &mut Decoder, first: &Page, skipped: usize, bytes: &mut [u8]) -> Result<()> {
    let start = first.chunks.first().context("it has no strip")?.start;
    decoder.goto_offset_u64(start.saturating_add(skipped.saturating_mul(bytes.len())) as u64)?;
    decoder.inner().read_exact(bytes)?;
    if (decoder.byte_order() == ByteOrder::BigEndian) != cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(first.form.dtype.size()).for_each(<[u8]>::reverse);
    }
    Ok(())
}
