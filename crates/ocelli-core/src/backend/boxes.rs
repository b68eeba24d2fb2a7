//! The operations on scored boxes.

use super::NmsSpec;
use crate::{BoxFormat, Decay, Metric};

/// An operation on scored boxes, for [`compute_many`](super::Backend::compute_many).
///
/// Those with an [`NmsSpec`] take the boxes, the scores and any classes of an [`NmsInput`](super::NmsInput), and compare
/// the spec's IoU threshold with the overlap by their metric. Their first two outputs are those of [`Kept`](super::Kept).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BoxOp {
    /// As [`Op::BoxIou`](super::Op::BoxIou), by any metric.
    Overlap {
        /// What the boxes' columns mean.
        format: BoxFormat,
        /// How the overlap is measured.
        metric: Metric,
    },
    /// NMS that also says what became of each box.
    ///
    /// The third output is `i32` `[B, N]`. For a kept box it holds its place among the kept ones, for a box that those
    /// suppress the place of the first that does, and -1 for the rest.
    Suppress {
        /// Which boxes take part, and how many are kept.
        spec: NmsSpec,
        /// How the overlap is measured.
        metric: Metric,
    },
    /// [Soft-NMS](crate::Boxes::soft_nms). The third output, `[B, capacity]`, has the kept boxes' new scores, then 0.
    SoftNms {
        /// Which boxes take part, and how many are kept. It has a score threshold, which is not negative.
        spec: NmsSpec,
        /// How the overlap is measured.
        metric: Metric,
        /// How an overlap lowers a score.
        decay: Decay,
    },
}
