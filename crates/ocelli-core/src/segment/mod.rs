//! The operations on seeds, and what grows from them.

mod expand;
mod peaks;
mod reconstruct;
mod steps;
mod watershed;
mod window;

pub use expand::ExpandLabels;
pub use peaks::PeakOptions;
pub use reconstruct::Reconstruction;

use crate::axes::{as_volumes, check_without_channels};
use crate::backend::{Attempt, Backend, Op, SegmentOp};
use crate::compose::Recipe;
use crate::error::ensure;
use crate::label::Labelled;
use crate::raw::RawTensor;
use crate::reference::Input;
use crate::{Bool, Connectivity, DType, HostData, Int, Result, Tensor, TensorKind};

/// The steps that find objects in an image of any dtype, and split those that touch.
///
/// The connectivity, or the length of `min_distance`, says whether the input is `[.., H, W]` or `[.., D, H, W]`. All
/// axes before those are a batch, as in [labelling](crate::ConnectedComponents). Every result is the same on each
/// backend and at any thread count.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `Shape` where the tensors of one call differ in shape or seem to have
/// channels, and `InvalidArgument` for NaN where a method does not take it.
pub trait Segmentation<B: Backend, const D: usize, K: TensorKind>: Labelled {
    /// Clips this seed to `limit`, and then dilates or erodes it and clips it again until nothing changes.
    ///
    /// NaN in either tensor is an error.
    #[doc = example!("
let limit = Tensor::from_vec(vec![5u8, 9, 2, 7], [1, 4], &device)?;
let seed = Tensor::from_vec(vec![0u8, 6, 0, 0], [1, 4], &device)?;
let grown = seed.reconstruct(&limit, Connectivity::Eight, Reconstruction::Dilation)?;
assert_eq!(grown.to_vec::<u8>()?, [5, 6, 2, 2]);
")]
    fn reconstruct(
        &self,
        limit: &Tensor<B, D, K>,
        connectivity: Connectivity,
        method: Reconstruction,
    ) -> Result<Tensor<B, D, K>> {
        Tensor::from_operation("reconstruct", || reconstruct::run(self.image(), &limit.raw, connectivity, method))
    }

    /// The `i32` coordinates `[count, rank]` of the elements above the threshold that beat every other one within
    /// `min_distance` on each axis.
    ///
    /// `min_distance` is `[y, x]` or `[z, y, x]`. Of equal values the first in row-major order wins, and NaN never
    /// does. The rows come image by image: the best first, and equal ones in row-major order. Their count is read back.
    #[doc = example!("
let image = Tensor::from_vec(vec![3u8, 1, 0, 8, 8], [1, 5], &device)?;
assert_eq!(image.peaks([1, 1], PeakOptions::default())?.to_vec::<usize>()?, [0, 3, 0, 0]);
assert_eq!(image.peaks([1, 1], PeakOptions::default().threshold(3))?.to_vec::<usize>()?, [0, 3]);
")]
    fn peaks(&self, min_distance: impl AsRef<[usize]>, options: PeakOptions) -> Result<Tensor<B, 2, Int>> {
        Tensor::from_operation("peaks", || peaks::run(self.image(), min_distance.as_ref(), options))
    }

    /// Floods this image from the `markers` other than 0, and gives each element the label of the one that reaches it.
    ///
    /// Only the elements inside `mask` count, markers too, and NaN among them is an error. The result has the markers'
    /// dtype, and does not depend on an order of work:
    ///
    /// 1. An element's *level* is the least, over all paths to it from a marker, of the greatest value on the path.
    /// 2. Its *steps* are 0 if it is a marker or has a neighbour of lower level, and otherwise one more than the least
    ///    steps of its neighbours of equal level.
    /// 3. A marker keeps its label. Any other element takes that of its neighbour with the least level, then the least
    ///    steps, and then the least row-major index.
    /// 4. What no marker reaches is 0. There are no lines between the regions.
    #[doc = example!("
let relief = Tensor::from_vec(vec![0u8, 2, 3, 9, 1], [1, 5], &device)?;
let markers = Tensor::from_vec(vec![7, 0, 0, 0, 4], [1, 5], &device)?;
assert_eq!(relief.watershed(&markers, None, Connectivity::Four)?.to_vec::<i32>()?, [7, 7, 7, 4, 4]);
")]
    fn watershed(
        &self,
        markers: &Tensor<B, D, Int>,
        mask: Option<&Tensor<B, D, Bool>>,
        connectivity: Connectivity,
    ) -> Result<Tensor<B, D, Int>> {
        let mask = mask.map(|mask| &mask.raw);
        Tensor::from_operation("watershed", || watershed::run(self.image(), &markers.raw, mask, connectivity))
    }
}

impl<B: Backend, const D: usize, K: TensorKind> Segmentation<B, D, K> for Tensor<B, D, K> {}

/// Checks that the inputs share a device and the shape of a batch of images, and gives each as `[N, D, H, W]`.
fn volumes<const N: usize>(inputs: [&RawTensor; N], spatial_rank: usize) -> Result<[RawTensor; N]> {
    let (first, mut volumes) = (inputs[0], inputs.map(RawTensor::clone));
    check_without_channels(first, spatial_rank)?;
    for input in &mut volumes {
        first.check_same_device(input)?;
        ensure!(input.shape() == first.shape(), Shape, "{first} and {input} differ in shape");
        *input = as_volumes(input, spatial_rank)?;
    }
    Ok(volumes)
}

/// Runs `op` on [`volumes`], and gives its output the `shape` that they had before.
fn compute<const N: usize>(op: SegmentOp, inputs: [&RawTensor; N], shape: &[usize], dtype: DType) -> Result<RawTensor> {
    if inputs[0].layout.is_empty() {
        return inputs[0].filled(shape, dtype, 0);
    }
    let [output] = inputs[0].compute_many(&Op::Segment(op), &inputs.map(RawTensor::view), [(shape, dtype)])?;
    Ok(output)
}

pub(crate) fn reference(op: &SegmentOp, x: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(vec![match *op {
        SegmentOp::Reconstruct { connectivity, method } => reconstruct::reference(x[0], x[1], connectivity, method),
        SegmentOp::Peaks { reach } => peaks::reference(x[0], x[1], reach),
        SegmentOp::Watershed { connectivity } => watershed::reference([x[0], x[1], x[2]], connectivity),
        SegmentOp::ExpandLabels { weights, limit } => expand::reference(x[0], weights, limit),
    }?])
}

pub(crate) fn recipe(op: &SegmentOp) -> Option<Recipe<'_, Vec<RawTensor>>> {
    Recipe::from_primitives(move |x| {
        Ok(vec![match *op {
            SegmentOp::Reconstruct { connectivity, method } => reconstruct::compose(&x[0], &x[1], connectivity, method),
            SegmentOp::Peaks { reach } => peaks::compose(&x[0], &x[1], reach),
            SegmentOp::Watershed { connectivity } => watershed::compose([&x[0], &x[1], &x[2]], connectivity),
            SegmentOp::ExpandLabels { weights, limit } => expand::compose(&x[0], weights, limit),
        }?])
    })
}
