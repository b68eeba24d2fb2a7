//! What non-maximum suppression is handed, and what it returns.

use super::View;
use crate::BoxFormat;

/// The candidates of a batch of images.
#[derive(Debug)]
#[non_exhaustive]
pub struct NmsInput<'a, Buffer> {
    /// `f32` or `f64` `[B, N, 4]`, or `[B, N, 5]` for rotated boxes.
    pub boxes: View<'a, Buffer>,
    /// `[B, N]`, of the boxes' dtype.
    pub scores: View<'a, Buffer>,
    /// `i32` or `i64` `[B, N]`: any ids, negative ones too. Only boxes of one class suppress each other.
    pub classes: Option<View<'a, Buffer>>,
}

impl<'a, Buffer> NmsInput<'a, Buffer> {
    /// Gathers the inputs, for a backend that passes a call on to another.
    pub fn new(boxes: View<'a, Buffer>, scores: View<'a, Buffer>, classes: Option<View<'a, Buffer>>) -> Self {
        Self { boxes, scores, classes }
    }
}

impl<Buffer> Clone for NmsInput<'_, Buffer> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Buffer> Copy for NmsInput<'_, Buffer> {}

/// How to suppress. The thresholds are already rounded to the boxes' dtype.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NmsSpec {
    /// What the boxes' columns mean.
    pub format: BoxFormat,
    /// A box is suppressed by an IoU greater than this, which is within 0..=1.
    pub iou_threshold: f64,
    /// If given, only scores greater than this take part. It is not NaN.
    pub score_threshold: Option<f64>,
    /// How many of each image's best candidates take part, within 1..=N.
    pub top_k: usize,
    /// How many boxes are kept per image at most, within 1..=`top_k`.
    pub capacity: usize,
}

/// The result of suppression.
#[derive(Clone, Debug)]
pub struct Kept<Buffer> {
    /// `i32` `[B, capacity]`: the kept boxes' indices in visiting order, then -1.
    pub indices: Buffer,
    /// `i32` `[B]`: how many indices each image has.
    pub counts: Buffer,
}
