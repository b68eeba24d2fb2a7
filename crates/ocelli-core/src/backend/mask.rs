//! The operations on a model's masks.

use crate::Metric;

/// An operation on a model's masks, for [`compute_many`](super::Backend::compute_many).
///
/// Input masks are Bool or `u8`, where anything but zero is set. One mask has at most `i32::MAX` pixels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MaskOp {
    /// Masks `[N, H, W]` as bits: `u8` `[N, H, ceil(W / 8)]`.
    ///
    /// A byte's lowest bit is its first pixel, and the bits past a row's end are 0. Core makes RLE and contours of them.
    Pack,
    /// For masks `[N, H, W]`, the `i32` left, top, right and bottom `[N, 4]`: inclusive, and 0 for an empty mask.
    Bounds,
    /// The `f32` overlap `[B, N, M]` of each pair of masks `[B, N, H, W]` and `[B, M, H, W]`, which share a dtype.
    ///
    /// The pixels are counted exactly. Both counts are then rounded to `f32`, and so is their quotient. 0 over 0 is 0.
    Overlap {
        /// What the intersection is divided by.
        metric: Metric,
    },
    /// Greedy suppression of masks `[B, N, H, W]`, visited in the `i32` order `[B, N]`, in which -1 is skipped.
    ///
    /// The outputs are the `i32` indices `[B, capacity]` of the kept masks, padded with -1, and their counts `[B]`.
    Suppress {
        /// How [`Overlap`](Self::Overlap) measures a pair.
        metric: Metric,
        /// A kept mask suppresses the later ones whose overlap with it is greater. It is within 0..=1.
        threshold: f32,
        /// The most masks that an image keeps, which is at most `N`.
        capacity: usize,
    },
    /// From `f32` logits `[N, h, w]` and `i32` windows `[N, 4]`: Bool `[N, H, W]`, true where a pixel is in its window
    /// and the bilinear [`Resize`](super::Op::Resize) of the logits is above the threshold.
    ///
    /// A window is the columns `left..right` and the rows `top..bottom`, in the order left, top, right, bottom. Each is
    /// within the output's side or equal to it. A window that ends before it begins is empty.
    Upsample {
        /// The output's height and width.
        size: [usize; 2],
        /// It is not NaN. A value within 1e-5 of it may go either way.
        threshold: f32,
    },
}
