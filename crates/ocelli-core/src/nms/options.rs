//! The options of non-maximum suppression.

use crate::Result;
use crate::error::ensure;

/// What the columns of a box mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum BoxFormat {
    /// Two opposite corners `x1, y1, x2, y2`, in either order.
    #[default]
    Xyxy,
    /// The least corner and the size: `x, y, w, h`.
    Xywh,
    /// The centre and the size: `cx, cy, w, h`.
    Cxcywh,
    /// `cx, cy, w, h, angle`, with the angle in radians, turning the x axis toward the y axis.
    Rotated,
}

impl BoxFormat {
    /// The numbers in one box.
    pub const fn columns(self) -> usize {
        if matches!(self, Self::Rotated) { 5 } else { 4 }
    }
}

/// How the overlap of two boxes or masks is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Metric {
    /// The intersection over the union.
    #[default]
    Iou,
    /// The intersection over the smaller area. It is 1 for a part of an object that a tile has cut off.
    Ios,
}

/// The options of [`Nms`](crate::Nms). The default is an IoU threshold of 0.5, `xyxy` boxes, and no filter or limit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct NmsOptions {
    pub(crate) iou: f64,
    #[cfg_attr(feature = "serde", serde(serialize_with = "crate::serialization::finite"))]
    pub(crate) score: Option<f64>,
    pub(crate) top_k: Option<usize>,
    pub(crate) max: Option<usize>,
    pub(crate) format: BoxFormat,
    // The default is not stored, so that releases without a metric can read the rest.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_iou"))]
    pub(crate) metric: Metric,
}

#[cfg(feature = "serde")]
fn is_iou(metric: &Metric) -> bool {
    *metric == Metric::Iou
}

impl Default for NmsOptions {
    fn default() -> Self {
        Self::iou(0.5)
    }
}

impl NmsOptions {
    /// Suppresses a box whose IoU with a kept box is greater than `threshold`, which must be within 0..=1.
    pub fn iou(threshold: f64) -> Self {
        Self { iou: threshold, score: None, top_k: None, max: None, format: BoxFormat::Xyxy, metric: Metric::Iou }
    }

    /// Drops the boxes whose score is not greater than `threshold`.
    pub fn score(self, threshold: f64) -> Self {
        Self { score: Some(threshold), ..self }
    }

    /// Keeps each image's best `count` candidates before suppression, over all classes.
    pub fn top_k(self, count: usize) -> Self {
        Self { top_k: Some(count), ..self }
    }

    /// Keeps each image's first `count` results after suppression, over all classes.
    pub fn max(self, count: usize) -> Self {
        Self { max: Some(count), ..self }
    }

    /// What the boxes' columns mean.
    pub fn format(self, format: BoxFormat) -> Self {
        Self { format, ..self }
    }

    /// Which overlap is compared with the threshold, in place of the IoU.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.iou), InvalidArgument, "the IoU threshold {} is not within 0..=1", self.iou);
        ensure!(!self.score.is_some_and(f64::is_nan), InvalidArgument, "the score threshold is NaN");
        Ok(())
    }
}
