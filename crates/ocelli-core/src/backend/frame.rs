//! The operations on pictures.

use crate::{Border, Scalar};

/// An operation on pictures, for [`compute_many`](super::Backend::compute_many). Each has one output.
///
/// Unless a variant says otherwise, pictures are `f32`, `f64` or integers of 8 or 16 bits, and the output has their
/// dtype. Integer results are defined exactly. To *round* is to take the nearest value, and of two the greater.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FrameOp {
    /// Weighted sums over a window of one input `[N, D, H, W, C]`. The output has the same shape.
    Filter(FilterSpec),
    /// The median of each square window of one input `[N, H, W, C]`, which may have any integer dtype. NaN wins.
    Median {
        /// The side of the window: 3 or 5.
        side: usize,
        /// What lies outside the image; see [`Border::source`].
        border: Border,
        /// The value of [`Border::Constant`]. The input's dtype holds it exactly.
        fill: Scalar,
    },
    /// Bilinear samples of one input `[N, K, H, W, C]`: `[M, K, height, width, C]` for `M` maps. `N` is 1 or `M`.
    Warp(WarpSpec),
    /// Composite: the nearest [`Resize`](super::Op::Resize) of each channel of one input `[N, H, W, C]`, in any dtype.
    Nearest {
        /// The output's height and width.
        size: [usize; 2],
    },
    /// Composite: a [`Warp`](Self::Warp) of `u8` `[1, K, H, W, C]` by one map, laid on a canvas.
    ///
    /// The output is `f32` `[K, C, height, width]`: each value over 255, by IEEE's division.
    Letterbox {
        /// How the picture is scaled.
        warp: WarpSpec,
        /// The canvas's height and width, which hold the scaled picture.
        canvas: [usize; 2],
        /// The scaled picture's top and left.
        corner: [usize; 2],
        /// The value around it.
        fill: u8,
    },
    /// `0.299 R + 0.587 G + 0.114 B` of one input whose last axis has these three, and maybe one more. Integers are
    /// rounded from the exact value.
    Grey,
}

/// Correlations, each on the result of the one before: `output[p]` is the sum of `weight * input[p + cell - shape / 2]`.
///
/// The sums of integers are exact. They are rounded to [quarters](Self::STEPS) between passes, and at the end to whole
/// numbers, which saturate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FilterSpec {
    /// At least one. If there are several, the weights of each are not negative and add up to 1.
    pub passes: Vec<Weights>,
    /// What lies outside the image in each pass; see [`Border::source`].
    pub border: Border,
    /// The value of [`Border::Constant`]. The input's dtype holds it exactly.
    pub fill: Scalar,
    /// For integers, each weight is a multiple of `2^-bits`.
    pub bits: u32,
    /// Whether the sums need `f64`. For integers, every partial sum is then exact in that, and otherwise in `f32`.
    pub is_wide: bool,
}

impl FilterSpec {
    /// Between two passes, integers keep this many steps from one whole number to the next.
    pub const STEPS: u32 = 4;
}

/// A box of weights, which is flat or a line in depth.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weights {
    /// The depth, height and width.
    pub shape: [usize; 3],
    /// The finite weights, in row-major order.
    pub values: Vec<f64>,
}

impl Weights {
    /// Each cell `[z, y, x]` that takes part, with its weight. One that weighs 0 does not, and so spreads no NaN.
    pub fn taps(&self) -> impl Iterator<Item = ([usize; 3], f64)> {
        let [_, height, width] = self.shape;
        let taps = self.values.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        taps.map(move |(cell, &weight)| ([cell / width / height, cell / width % height, cell % width], weight))
    }
}

/// Where each output lies in the input, whose pixel centres are whole numbers, and how it is blended there.
///
/// A position is rounded down to a multiple of `2^-bits`, and so lies `u` to the right of a pixel and `v` below it.
/// That pixel and its neighbours to the right, below and across weigh `(1 - u)(1 - v)`, `u(1 - v)`, `(1 - u)v` and `uv`.
/// For integers, the exact sum is rounded. A pixel that weighs 0 takes no part.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WarpSpec {
    /// For the input's x and then its y, the factors of the output's x, y and 1, in [units](Self::UNIT_BITS).
    ///
    /// No position is farther from 0 than [`MAX_WARP_REACH`](crate::limits::MAX_WARP_REACH) and one pixel.
    pub maps: Vec<[[i64; 3]; 2]>,
    /// The output's height and width.
    pub size: [usize; 2],
    /// The value outside the image, which its dtype holds exactly. With `None`, positions are clamped to the image.
    pub fill: Option<Scalar>,
    /// [`BYTE_BITS`](Self::BYTE_BITS) or [`SHORT_BITS`](Self::SHORT_BITS) for integers, 24 for `f32`, and below 40 for `f64`.
    pub bits: u32,
}

impl WarpSpec {
    /// A pixel is `2^UNIT_BITS` units of a map.
    pub const UNIT_BITS: u32 = 40;
    /// The `bits` of 8-bit integers. They move a blend by less than 0.13, and its exact sum fits an `i32`.
    pub const BYTE_BITS: u32 = 11;
    /// The `bits` of 16-bit integers. They move a blend by less than 0.25, and its exact sum fits an `f64`.
    pub const SHORT_BITS: u32 = 18;
}
