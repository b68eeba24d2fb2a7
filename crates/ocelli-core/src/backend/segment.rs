//! The operations on seeds, and what grows from them.

use crate::{Connectivity, Reconstruction};

/// An operation on seeds, and what grows from them, for [`compute_many`](super::Backend::compute_many).
///
/// Each has one output, and all its inputs have that output's shape, `[N, D, H, W]`. -0 equals +0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SegmentOp {
    /// From a seed and a limit of any one dtype, without NaN: the result of
    /// [`reconstruct`](crate::Segmentation::reconstruct), in that dtype.
    Reconstruct {
        /// Which elements are neighbours.
        connectivity: Connectivity,
        /// Whether the seed rises or falls to the limit.
        method: Reconstruction,
    },
    /// From an image of any dtype and Bool candidates: as Bool, the candidates that are greater than each earlier number
    /// within reach, and no less than each later one.
    ///
    /// A candidate is not NaN, and is greater than each number of its image that is no candidate.
    Peaks {
        /// The greatest offset along z, y and x, each less than that side.
        reach: [usize; 3],
    },
    /// From an image of any dtype, integer markers and a Bool mask, inside which there is no NaN: the labels of the
    /// [`watershed`](crate::Segmentation::watershed), in the markers' dtype.
    Watershed {
        /// Which elements are neighbours.
        connectivity: Connectivity,
    },
    /// For integer labels: at each element, of the labels other than 0 whose squared distance from it is at most `limit`,
    /// the nearest and then the lowest; or else 0.
    ExpandLabels {
        /// What the square of an offset along z, y and x counts in a squared distance: from 1 to `limit + 1`.
        weights: [u64; 3],
        /// At most 2^60.
        limit: u64,
    },
}
