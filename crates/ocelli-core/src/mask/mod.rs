//! The operations on a model's masks.

mod bits;
mod bounds;
mod contours;
mod overlap;
mod rle;
mod simplify;
mod suppress;
#[cfg(test)]
mod tests;
mod upsample;

pub use contours::Contour;
pub use rle::Rle;
pub use simplify::simplify;
pub use upsample::UpsampleMasks;

use crate::axes::{as_volumes, check_without_channels};
use crate::backend::{Attempt, Backend, MaskOp};
use crate::compose::{Recipe, Step};
use crate::error::{ensure, named};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, scalars};
use crate::{AnyKind, Bool, DType, HostData, Int, Metric, NmsOptions, Real, Result, Scalar, Selection, Tensor};

/// The operations on masks `[.., H, W]`: Bool, or integers of which all but 0 are set.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `DType` for floats, and `Limit` for a mask of more than `i32::MAX` pixels.
/// Boxes, RLE and contours refuse a batch that seems to have channels last, as [labelling](crate::ConnectedComponents)
/// does.
pub trait Masks<B: Backend>: Pixels {
    /// The `f32` overlap `[.., N, M]` of each of these masks `[.., N, H, W]` with each of `other`'s `[.., M, H, W]`.
    ///
    /// It is the quotient of exact counts, the same on every backend, and 0 for an empty mask.
    #[doc = example!("
let masks = Tensor::from_vec(vec![true, true, true, true, false, true, false, false], [2, 2, 2], &device)?;
assert_eq!(masks.mask_iou::<2>(&masks, Metric::Iou)?.to_vec::<f32>()?, [1.0, 0.25, 0.25, 1.0]);
assert_eq!(masks.mask_iou::<2>(&masks, Metric::Ios)?.to_vec::<f32>()?, [1.0; 4]);
")]
    fn mask_iou<const R: usize>(&self, other: &Self, metric: Metric) -> Result<Tensor<B, R>> {
        Tensor::from_operation("mask_iou", || overlap::overlap(&self.pixels()?, &other.pixels()?, metric))
    }

    /// Suppresses masks `[N, H, W]` as [`Nms`](crate::Nms) does boxes, by [`mask_iou`](Self::mask_iou).
    ///
    /// It gives the kept masks' `i32` indices, in visiting order. The options' box format plays no part.
    #[doc = example!("
let masks = Tensor::from_vec(vec![true, true, false, true, true, true, false, false, true], [3, 1, 3], &device)?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.3], [3], &device)?;
assert_eq!(masks.mask_nms(&scores, NmsOptions::iou(0.5))?.to_vec::<usize>()?, [1, 2]);
")]
    fn mask_nms(&self, scores: &impl Real<B>, options: NmsOptions) -> Result<Tensor<B, 1, Int>> {
        Tensor::from_operation("mask_nms", || suppress::exact(&self.pixels()?, &scores.widen()?, options))
    }

    /// As [`mask_nms`](Self::mask_nms), for one image or a batch `[B, N, H, W]`, with the capacity of
    /// [`nms_padded`](crate::Nms::nms_padded).
    #[doc = example!("
let twins = Tensor::from_vec(vec![true], [1], &device)?.broadcast_to([2, 2, 3, 3])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.7, 0.1], [2, 2], &device)?;
assert_eq!(twins.mask_nms_padded(&scores, NmsOptions::iou(0.5))?.indices().to_vec::<i32>()?, [1, -1, 0, -1]);
")]
    fn mask_nms_padded(&self, scores: &impl Real<B>, options: NmsOptions) -> Result<Selection<B>> {
        named("mask_nms_padded", || suppress::padded(&self.pixels()?, &scores.widen()?, options).map(Selection::new))
    }

    /// Each mask's `i32` left, top, right and bottom, `[.., 4]`. They are inclusive, and 0 for an empty mask.
    #[doc = example!("
let masks = Tensor::from_vec(vec![false, true, true, false, false, true], [1, 2, 3], &device)?;
assert_eq!(masks.masks_to_boxes::<2>()?.to_vec::<i32>()?, [1, 0, 2, 1]);
")]
    fn masks_to_boxes<const R: usize>(&self) -> Result<Tensor<B, R, Int>> {
        Tensor::from_operation("masks_to_boxes", || bounds::bounds(&self.pixels()?))
    }

    /// Each mask in COCO's run-length encoding, which [`Tensor::from_rles`] decodes. A bit per pixel is read back.
    #[doc = example!("
let mask = Tensor::from_vec(vec![false, true, true, false, false, true], [2, 3], &device)?;
assert_eq!(mask.rle_encode()?[0].counts(), [2, 1, 1, 2]);
")]
    fn rle_encode(&self) -> Result<Vec<Rle>> {
        named("rle_encode", || bits::read_each(&self.pixels()?, rle::encode))
    }

    /// For each mask, the outer borders of its 8-connected components, in label order. A bit per pixel is read back.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, true, true, false, false, true], [2, 3], &device)?;
assert_eq!(mask.contours()?[0][0].points, [[0, 0], [1, 0], [2, 1], [2, 0]]);
")]
    fn contours(&self) -> Result<Vec<Vec<Contour>>> {
        named("contours", || bits::read_each(&self.pixels()?, |mask| contours::trace(mask, false)))
    }

    /// As [`contours`](Self::contours), with the borders of the holes too.
    ///
    /// Components and holes are in row-major order of their first pixels.
    #[doc = example!("
let ring = Tensor::from_vec(vec![1u8, 1, 1, 1, 0, 1, 1, 1, 1], [3, 3], &device)?;
let hole = &ring.contours_with_holes()?[0][1];
assert!(hole.is_hole && hole.points == [[1, 0], [2, 1], [1, 2], [0, 1]]);
")]
    fn contours_with_holes(&self) -> Result<Vec<Vec<Contour>>> {
        named("contours_with_holes", || bits::read_each(&self.pixels()?, |mask| contours::trace(mask, true)))
    }
}

impl<B: Backend, const D: usize> Masks<B> for Tensor<B, D, Bool> {}
impl<B: Backend, const D: usize> Masks<B> for Tensor<B, D, Int> {}
impl<B: Backend, const D: usize> Masks<B> for Tensor<B, D, AnyKind> {}

/// Seals [`Masks`].
pub(crate) trait Pixels {
    /// The masks as Bool or `u8`.
    fn pixels(&self) -> Result<RawTensor>;
}

impl<B, const D: usize, K> Pixels for Tensor<B, D, K> {
    fn pixels(&self) -> Result<RawTensor> {
        let masks = &self.raw;
        ensure!(!masks.dtype.is_float(), DType, "it takes masks, not {masks}; compare it with a threshold first");
        if masks.dtype == DType::U8 { Ok(masks.clone()) } else { masks.cast(DType::Bool) }
    }
}

/// Images `[.., H, W]` as `[N, H, W]`.
fn as_stack(images: &RawTensor) -> Result<RawTensor> {
    check_without_channels(images, 2)?;
    let volumes = as_volumes(images, 2)?;
    let [count, _, height, width] = volumes.view().dims();
    volumes.reshape(&[count, height, width])
}

/// Whether each pixel is set, for a reference.
fn set_pixels(masks: Input<'_>) -> Result<Vec<bool>> {
    try_collect(scalars(masks)?.into_iter().map(Scalar::cast))
}

/// Whether each pixel is set, for a recipe.
fn set_step<const D: usize>(masks: &RawTensor) -> Result<Step<D, Bool>> {
    masks.cast(DType::Bool).map(Step::new)
}

pub(crate) fn reference(op: &MaskOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(match *op {
        MaskOp::Pack => vec![bits::reference(inputs[0])?],
        MaskOp::Bounds => vec![bounds::reference(inputs[0])?],
        MaskOp::Overlap { metric } => vec![overlap::reference(inputs[0], inputs[1], metric)?],
        MaskOp::Suppress { metric, threshold, capacity } => {
            suppress::reference(inputs[0], inputs[1], metric, threshold, capacity)?
        }
        MaskOp::Upsample { size, threshold } => vec![upsample::reference(inputs[0], inputs[1], size, threshold)?],
    })
}

pub(crate) fn recipe(op: &MaskOp) -> Option<Recipe<'_, Vec<RawTensor>>> {
    Recipe::from_primitives(move |x| {
        Ok(match *op {
            MaskOp::Pack => vec![bits::compose(&set_step(&x[0])?)?],
            MaskOp::Bounds => vec![bounds::compose(&set_step(&x[0])?)?],
            MaskOp::Overlap { metric } => vec![overlap::compose(&set_step(&x[0])?, &set_step(&x[1])?, metric)?.raw],
            MaskOp::Suppress { metric, threshold, capacity } => {
                suppress::compose(&set_step(&x[0])?, &Step::new(x[1].clone()), metric, threshold, capacity)?
            }
            MaskOp::Upsample { size, threshold } => vec![upsample::compose(&x[0], &x[1], size, threshold)?],
        })
    })
}
