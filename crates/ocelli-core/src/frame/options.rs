//! The options of the operations on pictures.

use crate::error::ensure;
use crate::{Border, Channels, DType, Error, ErrorKind, Result, Scalar};

/// The options of [`Frames`](crate::Frames). Each operation states its default border.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct FrameOptions {
    pub(super) border: Option<Border>,
    pub(super) fill: Option<Scalar>,
    pub(super) channels: Option<Channels>,
}

impl FrameOptions {
    /// What lies outside the image.
    pub fn border(self, border: Border) -> Self {
        Self { border: Some(border), ..self }
    }

    /// The value of [`Border::Constant`], which is 0 unless the operation says otherwise. It must fit the image's dtype.
    pub fn fill(self, value: impl Into<Scalar>) -> Self {
        Self { fill: Some(value.into()), ..self }
    }

    /// Where the channel axis is.
    ///
    /// Unless this is given, a last axis of at most 4 is channels, and an image with further axes and a longer last one
    /// is refused, [as in morphology](crate::MorphOptions::channels).
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels: Some(channels), ..self }
    }

    /// The border, and its value in `dtype`.
    pub(super) fn outside(&self, default: Border, dtype: DType) -> Result<(Border, Scalar)> {
        let (border, fill) = (self.border.unwrap_or(default), self.fill.unwrap_or(0.into()));
        let is_used = border == Border::Constant || self.fill.is_none();
        ensure!(is_used, InvalidArgument, "the border {border:?} takes no fill, but has {fill}");
        let misfit = |error| Error::new(ErrorKind::DType, format!("the fill {error}"));
        Ok((border, fill.fit_dtype(dtype).map_err(misfit)?))
    }
}
