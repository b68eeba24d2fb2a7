//! Files: which format a name or a first few bytes stand for, and how images are read and written.

pub mod coco;
mod indexed;
mod npy;
mod outputs;
mod packed;
mod raster;
mod target;
mod tiff;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter};
use std::panic;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::ImageFormat;
pub use outputs::Outputs;
pub use target::{Target, is_same_file};

pub use self::tiff::Heritage;
use crate::pixels::{Array, Image};

/// A file format, as an extension names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npy,
    Npz,
    Json,
    Tiff,
    /// A format for one picture of 8 or 16 bits.
    Raster(raster::Format),
}

impl Format {
    pub const JPEG: Self = Self::Raster(raster::Format::Jpeg);

    /// The format that the extension of `path` names, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "npy" => Some(Self::Npy),
            "npz" => Some(Self::Npz),
            "json" => Some(Self::Json),
            "tif" | "tiff" => Some(Self::Tiff),
            extension => raster::Format::from_extension(extension).map(Self::Raster),
        }
    }

    /// Whether an image can be written in it.
    pub fn holds_pixels(self) -> bool {
        !matches!(self, Self::Json | Self::Npz)
    }
}

/// What is wanted of a file.
#[derive(Clone, Copy)]
pub struct Request {
    /// One page, in place of all.
    pub page: Option<usize>,
    /// Whether channels that are stored as planes stay before Y and X, even where the file names no axes.
    pub planes_first: bool,
}

/// Reads an array or a picture, in the format that its first bytes name.
pub fn read_image(path: &Path, request: Request) -> Result<Image> {
    decoding(path, || {
        let mut file = BufReader::new(File::open(path)?);
        let start = file.fill_buf()?;
        let is_big_tiff = start.starts_with(b"II+\0") || start.starts_with(b"MM\0+");
        let format = image::guess_format(start).ok().or(is_big_tiff.then_some(ImageFormat::Tiff));
        let has_page = format == Some(ImageFormat::Tiff) || request.page.is_none_or(|page| page == 0);
        ensure!(has_page, "it is no TIFF, so --page can only be 0");
        match format {
            Some(ImageFormat::Tiff) => tiff::read(fs::read(path)?, request),
            Some(ImageFormat::Jpeg) => raster::read_jpeg(&fs::read(path)?),
            Some(ImageFormat::Pnm) => raster::read_pnm(file),
            Some(ImageFormat::WebP) => raster::read_webp(&fs::read(path)?),
            Some(ImageFormat::Png) => indexed::read_png(file),
            Some(ImageFormat::Bmp) => indexed::read_bmp(fs::read(path)?),
            Some(ImageFormat::Gif) => indexed::read_gif(file),
            _ if npy::is_from_python(start) => npy::read(file).map(Image::unnamed),
            _ => bail!("it is no .npy or .npz file, nor a PNG, JPEG, TIFF, GIF, BMP, PNM or WebP picture"),
        }
    })
}

/// Reads an `.npy` file, or an `.npz` file with one array.
pub fn read_array(path: &Path) -> Result<Array> {
    decoding(path, || npy::read(BufReader::new(File::open(path)?)))
}

/// Writes an image in the format that `path` names, or as `.npy` where it names none.
fn write_image(image: &Image, path: &Path, file: &mut BufWriter<&File>) -> Result<()> {
    match Format::of(path) {
        Some(Format::Tiff) => tiff::write(image, file),
        Some(Format::Raster(format)) => raster::write(image, format, file),
        _ => npy::write(&image.array, file),
    }
}

/// Runs a decoder and names the file in its error. Decoders assert on some damaged files, which is an error too.
fn decoding<T>(path: &Path, decode: impl FnOnce() -> Result<T> + panic::UnwindSafe) -> Result<T> {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(decode);
    panic::set_hook(report_panic);
    outcome
        .unwrap_or_else(|_| Err(anyhow!("it is damaged: its header contradicts itself or its data")))
        .with_context(|| format!("cannot read {}", path.display()))
}
