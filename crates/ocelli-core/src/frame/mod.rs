//! The operations on pictures: the steps between a camera's frame and a model's input.

mod correlate;
mod grey;
mod letterbox;
mod median;
mod options;
mod pixels;
pub(crate) mod warp;
mod weights;

pub use letterbox::Placement;
pub use options::FrameOptions;

use crate::backend::{Attempt, Backend, FrameOp, Stop};
use crate::compose::Recipe;
use crate::error::named;
use crate::ops::resize::nearest_by_planes;
use crate::raw::RawTensor;
use crate::reference::Input;
use crate::{Channels, HostData, Numeric, Result, Tensor};

/// Filters, warps and colour, on floats and on integers of 8 or 16 bits.
///
/// An image is `[H, W]`. Channels may follow it, and any axes before it are a batch; [`FrameOptions::channels`] tells
/// the two apart. Results have the input's dtype. Integers saturate, lie within 1 of the exact value rounded, and are
/// the same on every backend.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `Shape` for too few axes, or where the channel axis is in doubt; `DType` for
/// wider integers, or a fill that does not fit; and `InvalidArgument` for a number that is not finite, or a border that
/// the operation does not have.
pub trait Frames<B: Backend, const D: usize, K: Numeric>: Picture {
    /// Blurs by a Gaussian with one `sigma` for each of 2 or 3 spatial axes, cut at `floor(4 sigma + 0.5)` pixels.
    ///
    /// A sigma of 0 leaves its axis alone. The default border is [`Reflect`](crate::Border::Reflect).
    #[doc = example!("
let spot = Tensor::from_vec(vec![0u8, 0, 100, 0, 0], [1, 5], &device)?;
assert_eq!(spot.gaussian_blur([1.0, 1.0], FrameOptions::default())?.to_vec::<u8>()?, [6, 24, 40, 24, 6]);
")]
    fn gaussian_blur(&self, sigma: impl AsRef<[f64]>, options: FrameOptions) -> Result<Tensor<B, D, K>> {
        Tensor::from_operation("gaussian_blur", || correlate::gaussian_blur(self.picture(), sigma.as_ref(), options))
    }

    /// The sum of each window by the rows of `weights`, which are not mirrored, and are anchored at `size / 2`.
    ///
    /// A weight of 0 takes no part. The default border is [`Reflect`](crate::Border::Reflect).
    #[doc = example!("
let row = Tensor::from_vec(vec![1i16, 4, 9, 2], [1, 4], &device)?;
assert_eq!(row.correlate(&[[-1.0, 0.0, 1.0]], FrameOptions::default())?.to_vec::<i16>()?, [3, 8, -2, -7]);
")]
    fn correlate(&self, weights: &[impl AsRef<[f64]>], options: FrameOptions) -> Result<Tensor<B, D, K>> {
        let rows: Vec<_> = weights.iter().map(AsRef::as_ref).collect();
        Tensor::from_operation("correlate", || correlate::correlate(self.picture(), &rows, options))
    }

    /// The median of each square window whose `side` is 3 or 5. It takes any dtype, and a NaN in the window gives NaN.
    ///
    /// The default border is [`Replicate`](crate::Border::Replicate).
    #[doc = example!("
let row = Tensor::from_vec(vec![1u8, 200, 3, 4], [1, 4], &device)?;
assert_eq!(row.median(3, FrameOptions::default())?.to_vec::<u8>()?, [1, 3, 4, 4]);
")]
    fn median(&self, side: usize, options: FrameOptions) -> Result<Tensor<B, D, K>> {
        Tensor::from_operation("median", || median::median(self.picture(), side, options))
    }

    /// Makes an image of `[height, width]` whose pixel `(x, y)` is the input's at `matrix * (x, y, 1)`, bilinearly.
    ///
    /// Pixel centres are whole numbers. Outside the input lies the [fill](FrameOptions::fill), unless the border is
    /// [`Replicate`](crate::Border::Replicate).
    #[doc = example!("
let row = Tensor::from_vec(vec![10u8, 20, 40], [1, 3], &device)?;
let shifted = row.warp_affine([[1.0, 0.0, 0.5], [0.0, 1.0, 0.0]], [1, 4], FrameOptions::default())?;
assert_eq!(shifted.to_vec::<u8>()?, [15, 30, 20, 0]);
")]
    fn warp_affine(&self, matrix: [[f64; 3]; 2], size: [usize; 2], options: FrameOptions) -> Result<Tensor<B, D, K>> {
        Tensor::from_operation("warp_affine", || warp::warp_affine(self.picture(), &[matrix], false, size, options))
    }

    /// As [`warp_affine`](Self::warp_affine), with one result for each matrix along the first axis.
    ///
    /// A lone image gains that axis, so that `R` is `D + 1`. A batch keeps its rank: its first axis has one entry for
    /// each matrix, or one for all, as `[1, C, H, W]` has.
    #[doc = example!("
let page = Tensor::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3], &device)?;
let (along, down) = ([[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]], [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
let words = page.warp_affine_batch(&[along, down], [1, 2], FrameOptions::default())?;
assert_eq!((words.dims(), words.to_vec::<u8>()?), ([2, 1, 2], vec![2, 3, 1, 4]));
")]
    fn warp_affine_batch<const R: usize>(
        &self,
        matrices: &[[[f64; 3]; 2]],
        size: [usize; 2],
        options: FrameOptions,
    ) -> Result<Tensor<B, R, K>> {
        Tensor::from_operation("warp_affine_batch", || warp::warp_affine(self.picture(), matrices, true, size, options))
    }

    /// Scales a `u8` picture `[.., H, W, C]` to fit a canvas of `size`, and centres it there on the fill, 114 by default.
    ///
    /// The result is `f32` `[.., C, height, width]`, divided by 255, and the [`Placement`] of the picture on it.
    #[doc = example!("
let picture = Tensor::from_vec(vec![255u8; 6], [1, 2, 3], &device)?;
let (planes, placement) = picture.letterbox([4, 4], FrameOptions::default().fill(0))?;
assert_eq!((planes.dims(), placement.scale, placement.left, placement.top), ([3, 4, 4], 2.0, 0, 1));
assert_eq!(planes.slice(0, ..1)?.slice(2, ..1)?.to_vec::<f32>()?, [0.0, 1.0, 1.0, 0.0]);
")]
    fn letterbox(&self, size: [usize; 2], options: FrameOptions) -> Result<(Tensor<B, D>, Placement)> {
        let (planes, placement) = named("letterbox", || letterbox::letterbox(self.picture(), size, options))?;
        Ok((Tensor::new(planes), placement))
    }

    /// `0.299 R + 0.587 G + 0.114 B` of RGB or RGBA pictures, without the channel axis. `R` is `D - 1`.
    ///
    /// For BGR, [`flip`](Tensor::flip) that axis first, which copies nothing.
    #[doc = example!("
let picture = Tensor::from_vec(vec![255u8, 0, 0, 9, 9, 9], [1, 2, 3], &device)?;
assert_eq!(picture.to_grey::<2>(Channels::Last)?.to_vec::<u8>()?, [76, 9]);
")]
    fn to_grey<const R: usize>(&self, channels: Channels) -> Result<Tensor<B, R, K>> {
        Tensor::from_operation("to_grey", || grey::to_grey(self.picture(), channels))
    }
}

/// Seals [`Frames`].
pub(crate) trait Picture {
    fn picture(&self) -> &RawTensor;
}

impl<B, const D: usize, K> Picture for Tensor<B, D, K> {
    fn picture(&self) -> &RawTensor {
        &self.raw
    }
}

impl<B: Backend, const D: usize, K: Numeric> Frames<B, D, K> for Tensor<B, D, K> {}

pub(crate) fn reference(op: &FrameOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(vec![match *op {
        FrameOp::Filter(ref spec) => correlate::reference(inputs[0], spec),
        FrameOp::Median { side, border, fill } => median::reference(inputs[0], side, border, fill),
        FrameOp::Warp(ref spec) => warp::reference(inputs[0], spec),
        FrameOp::Nearest { .. } | FrameOp::Letterbox { .. } => return Err(Stop::Declined("it is composite".into())),
        FrameOp::Grey => grey::reference(inputs[0]),
    }?])
}

pub(crate) fn recipe(op: &FrameOp) -> Option<Recipe<'_, Vec<RawTensor>>> {
    let steps = move |x: &[RawTensor]| {
        Ok(vec![match *op {
            FrameOp::Filter(ref spec) => correlate::compose(&x[0], spec),
            FrameOp::Median { side, border, fill } => median::compose(&x[0], side, border, fill),
            FrameOp::Warp(ref spec) => warp::compose(&x[0], spec),
            FrameOp::Nearest { size } => nearest_by_planes(&x[0], size),
            FrameOp::Letterbox { ref warp, canvas, corner, fill } => {
                letterbox::steps(&x[0], warp, canvas, corner, fill)
            }
            FrameOp::Grey => grey::compose(&x[0]),
        }?])
    };
    if matches!(op, FrameOp::Nearest { .. } | FrameOp::Letterbox { .. }) {
        Recipe::composite(steps)
    } else {
        Recipe::from_primitives(steps)
    }
}
