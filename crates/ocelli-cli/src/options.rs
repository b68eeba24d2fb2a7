//! The options that every operation takes, and the error for a call that no file could make right.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{ValueEnum, value_parser};
use ocelli::{FallbackPolicy, Scalar};

use crate::files::{Format, Target, is_same_file};

#[derive(clap::Args)]
pub struct Options {
    /// The file to read
    pub input: PathBuf,
    /// Where the result goes; the extension picks the format
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Where to compute
    #[arg(long, default_value = "cpu", value_parser = PossibleValuesParser::new(ocelli::BACKENDS))]
    #[arg(help_heading = "Running")]
    pub backend: String,
    /// What happens when the backend declines an operation
    #[arg(long, default_value = "warn", help_heading = "Running")]
    pub fallback: Fallback,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = "Running")]
    pub threads: Option<u16>,
    /// Warm up, run the operation N times, and print the median time as a last line of JSON
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Running")]
    pub time: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Fallback {
    Allow,
    Warn,
    Deny,
}

impl From<Fallback> for FallbackPolicy {
    fn from(fallback: Fallback) -> Self {
        match fallback {
            Fallback::Allow => Self::Allow,
            Fallback::Warn => Self::Warn,
            Fallback::Deny => Self::Deny,
        }
    }
}

/// A call that is wrong whatever the files hold.
#[derive(Debug)]
pub struct Misuse(String);

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// Fails with a [`Misuse`] unless `holds`.
pub fn require(holds: bool, message: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Misuse(message.into()).into()) }
}

/// Fails with a [`Misuse`] that gives `advice`, unless an output is absent or in a format that `fits`.
///
/// A stream such as `/dev/stdout` needs no extension.
pub fn require_format(output: &Option<PathBuf>, fits: impl Fn(Format) -> bool, advice: &str) -> Result<()> {
    let Some(path) = output else { return Ok(()) };
    let is_bare_stream = path.extension().is_none() && Target::of(path).is_stream();
    require(is_bare_stream || Format::of(path).is_some_and(fits), format!("cannot write {}: {advice}", path.display()))
}

/// As [`require_format`], for a result that any format of pixels may hold.
pub fn require_pixel_format(output: &Option<PathBuf>) -> Result<()> {
    require_format(output, Format::holds_pixels, "name a .npy, .png, .tif, .jpg, .bmp, .pnm or .webp file")
}

/// Fails with a [`Misuse`] if two of the outputs are one file.
pub fn require_distinct(outputs: &[&Option<PathBuf>]) -> Result<()> {
    let paths: Vec<&PathBuf> = outputs.iter().copied().flatten().collect();
    paths.iter().enumerate().try_for_each(|(index, path)| {
        let is_new = !paths[..index].iter().any(|earlier| is_same_file(earlier, path));
        require(is_new, format!("two outputs are the same file, {}", path.display()))
    })
}

/// Two or three numbers given as `X,Y[,Z]`, in the order of the axes: X last.
#[derive(Clone)]
pub struct PerAxis<T>(pub Vec<T>);

impl<T> PerAxis<T> {
    pub fn parse(text: &str, number: impl Fn(&str) -> Option<T>) -> Option<Self> {
        let numbers: Vec<T> = text.rsplit(',').map(|part| number(part.trim())).collect::<Option<_>>()?;
        matches!(numbers.len(), 2 | 3).then_some(Self(numbers))
    }
}

/// Parses a number without passing an integer through a float.
pub fn parse_scalar(text: &str) -> Result<Scalar, &'static str> {
    let (whole, real) = (text.parse().map(Scalar::Int), text.parse().map(Scalar::Float));
    whole.or(real).map_err(|_| "it must be a number")
}
