//! Writes a picture as uncompressed TIFF pages of one strip each.

use std::io::{Seek, Write};

use anyhow::Result;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag};

use crate::files::Picture;

/// More than the tags of one page take.
const DIRECTORY_BYTES: usize = 1024;

/// Writes a classic TIFF, or a BigTIFF where 32-bit offsets do not reach.
pub fn write(picture: &Picture, file: impl Write + Seek) -> Result<()> {
    if u32::try_from(picture.data.as_bytes().len() + picture.shape[0] * DIRECTORY_BYTES).is_ok() {
        write_pages(picture, TiffEncoder::new(file)?)
    } else {
        write_pages(picture, TiffEncoder::new_big(file)?)
    }
}

fn write_pages<K: TiffKind>(picture: &Picture, mut encoder: TiffEncoder<impl Write + Seek, K>) -> Result<()> {
    let [pages, height, width, channels] = picture.shape;
    let samples = picture.samples()?;
    let sample_format = match samples.dtype() {
        dtype if dtype.is_float() => SampleFormat::IEEEFP,
        dtype if dtype.is_signed() => SampleFormat::Int,
        _ => SampleFormat::Uint,
    };
    let (photometric, interpreted) = match picture.colours() {
        3 => (PhotometricInterpretation::RGB, 3),
        _ => (PhotometricInterpretation::BlackIsZero, 1),
    };
    // Beyond those, 0 marks a band without a meaning, and 2 straight alpha.
    let extra: Vec<u16> = (interpreted..channels).map(|band| 2 * u16::from(band == picture.colours())).collect();

    for strip in samples.as_bytes().chunks_exact(samples.as_bytes().len() / pages) {
        let mut page = encoder.image_directory()?;
        let offset = page.write_data(strip)?;
        // Tags start on an even byte.
        page.write_data(&[0u8][..strip.len() % 2])?;
        page.write_tag(Tag::ImageWidth, u32::try_from(width)?)?;
        page.write_tag(Tag::ImageLength, u32::try_from(height)?)?;
        page.write_tag(Tag::BitsPerSample, &vec![8 * samples.dtype().size() as u16; channels][..])?;
        page.write_tag(Tag::Compression, CompressionMethod::None)?;
        page.write_tag(Tag::PhotometricInterpretation, photometric)?;
        page.write_tag(Tag::StripOffsets, K::convert_offset(offset)?)?;
        page.write_tag(Tag::SamplesPerPixel, u16::try_from(channels)?)?;
        page.write_tag(Tag::RowsPerStrip, u32::try_from(height)?)?;
        page.write_tag(Tag::StripByteCounts, K::convert_offset(strip.len() as u64)?)?;
        page.write_tag(Tag::SampleFormat, &vec![sample_format; channels][..])?;
        if !extra.is_empty() {
            page.write_tag(Tag::ExtraSamples, &extra[..])?;
        }
        page.finish()?;
    }
    Ok(())
}
