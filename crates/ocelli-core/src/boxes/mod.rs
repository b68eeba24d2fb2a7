//! The operations on scored boxes, beyond plain [`Nms`](crate::Nms).

mod geometry;
mod merge;
mod multiclass;
mod soft;

pub use merge::Merged;
pub use soft::{Decay, Rescored};

use crate::backend::{Attempt, Backend, BoxOp, NmsInput};
use crate::compose::Recipe;
use crate::error::named;
use crate::nms::{self, iou};
use crate::raw::RawTensor;
use crate::reference::Input;
use crate::{AnyKind, BoxFormat, Float, HostData, Int, Metric, NmsOptions, Placement, Quantized, Real, Result, Tensor};

/// What follows a detector: the variants of [`Nms`](crate::Nms), and the geometry of boxes.
///
/// The variants have its visiting order, its rules for odd boxes, and its errors. Float results are `f64` for `f64`
/// boxes, and else `f32`.
pub trait Boxes<B: Backend, const D: usize>: Real<B> {
    /// Suppresses the boxes `[B, N, 4]` once for each class, by the scores `[B, C, N]`, as ONNX's `NonMaxSuppression`.
    ///
    /// The result has an `i32` row `image, class, box` for each kept box, by image, class and falling score. Two
    /// counts are read back. Boxes `[N, 4]` with scores `[C, N]` are a batch of one.
    ///
    /// [`top_k`](NmsOptions::top_k) counts each class's candidates. [`max`](NmsOptions::max) comes last, and keeps each
    /// image's best over all classes, the earlier row on a tie.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([1, 2, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.1, 0.2, 0.7, 0.6], [1, 3, 2], &device)?;
let rows = twins.nms_multiclass(&scores, Some(100), NmsOptions::iou(0.5).score(0.25))?;
assert_eq!(rows.to_vec::<usize>()?, [0, 0, 1, 0, 2, 0]);
")]
    fn nms_multiclass(
        &self,
        scores: &impl Real<B>,
        max_per_class: Option<usize>,
        options: NmsOptions,
    ) -> Result<Tensor<B, 2, Int>> {
        Tensor::from_operation("nms_multiclass", || {
            multiclass::suppress(&self.widen()?, &scores.widen()?, max_per_class, options)
        })
    }

    /// As NMS, and each kept box grows to hold those that it was first to suppress. This joins the parts of an object
    /// that the edges of tiles have cut, most often by [`Metric::Ios`].
    ///
    /// Overlaps are those of the original boxes, and a box that does not grow stays as it is. Rotated boxes are an error.
    #[doc = example!("
let parts = Tensor::from_vec(vec![0.0f32, 0.0, 8.0, 4.0, 5.0, 0.0, 9.0, 4.0], [2, 4], &device)?;
let scores = Tensor::from_vec(vec![0.9f32, 0.6], [2], &device)?;
let merged = parts.merge_boxes(&scores, NmsOptions::iou(0.5).metric(Metric::Ios))?;
assert_eq!(merged.boxes().to_vec::<f32>()?, [0.0, 0.0, 9.0, 4.0]);
assert_eq!(merged.suppressors().to_vec::<i32>()?, [0, 0]);
")]
    fn merge_boxes(&self, scores: &impl Real<B>, options: NmsOptions) -> Result<Merged<B>> {
        named("merge_boxes", || merge::merge(&self.widen()?, &scores.widen()?, None, options).map(Merged::new))
    }

    /// As [`merge_boxes`](Self::merge_boxes), where only boxes with the same id in `classes` merge.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([3, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.3], [3], &device)?;
let classes = Tensor::from_vec(vec![7, 7, 2], [3], &device)?;
let merged = twins.merge_boxes_by_class(&scores, &classes, NmsOptions::iou(0.5))?;
assert_eq!(merged.suppressors().to_vec::<i32>()?, [1, 1, 2]);
")]
    fn merge_boxes_by_class<const R: usize>(
        &self,
        scores: &impl Real<B>,
        classes: &Tensor<B, R, Int>,
        options: NmsOptions,
    ) -> Result<Merged<B>> {
        named("merge_boxes_by_class", || {
            merge::merge(&self.widen()?, &scores.widen()?, Some(&classes.raw), options).map(Merged::new)
        })
    }

    /// Soft-NMS (Bodla and others, 2017): takes the best remaining box while its score is above the score threshold,
    /// and lowers the scores of those that it overlaps.
    ///
    /// That threshold is 0 unless it is given, and must not be negative. Backends may differ on a decision that is within
    /// 1e-5 of a threshold or of a tie.
    #[doc = example!("
let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 4.0, 1.0, 0.0, 0.0, 3.0, 1.0], [2, 4], &device)?;
let scores = Tensor::from_vec(vec![0.5f32, 0.75], [2], &device)?;
let kept = boxes.soft_nms(&scores, Decay::Linear, NmsOptions::iou(0.3).score(0.001))?;
assert_eq!((kept.indices().to_vec::<usize>()?, kept.scores().to_vec::<f32>()?), (vec![1, 0], vec![0.75, 0.125]));
")]
    fn soft_nms(&self, scores: &impl Real<B>, decay: Decay, options: NmsOptions) -> Result<Rescored<B>> {
        named("soft_nms", || soft::rescore(&self.widen()?, &scores.widen()?, None, decay, options).map(Rescored::new))
    }

    /// As [`soft_nms`](Self::soft_nms), where only boxes with the same id in `classes` lower each other's scores.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([3, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.3], [3], &device)?;
let classes = Tensor::from_vec(vec![7, 7, 2], [3], &device)?;
let kept = twins.soft_nms_by_class(&scores, &classes, Decay::Gaussian { sigma: 0.5 }, NmsOptions::default())?;
assert_eq!(kept.indices().to_vec::<usize>()?, [1, 2, 0]);
")]
    fn soft_nms_by_class<const R: usize>(
        &self,
        scores: &impl Real<B>,
        classes: &Tensor<B, R, Int>,
        decay: Decay,
        options: NmsOptions,
    ) -> Result<Rescored<B>> {
        named("soft_nms_by_class", || {
            soft::rescore(&self.widen()?, &scores.widen()?, Some(&classes.raw), decay, options).map(Rescored::new)
        })
    }

    /// As [`box_iou`](Tensor::box_iou), by any metric.
    #[doc = example!("
let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 4.0, 1.0, 3.0, 0.0, 5.0, 1.0], [2, 4], &device)?;
assert_eq!(boxes.box_overlap(&boxes, BoxFormat::Xyxy, Metric::Ios)?.to_vec::<f32>()?, [1.0, 0.5, 0.5, 1.0]);
")]
    fn box_overlap(&self, other: &impl Real<B>, format: BoxFormat, metric: Metric) -> Result<Tensor<B, D>> {
        Tensor::from_operation("box_overlap", || iou::overlap(&self.widen()?, &other.widen()?, format, metric))
    }

    /// The corners `[.., 4, 2]` of rotated boxes `[.., 5]`, each as `x, y`. `R` is `D + 1`.
    ///
    /// They are in the order of OpenCV's `boxPoints`: at the angle 0, clockwise from the bottom left.
    #[doc = example!("
let upright = Tensor::from_vec(vec![5.0f32, 5.0, 4.0, 2.0, 0.0], [5], &device)?;
assert_eq!(upright.box_corners::<2>()?.to_vec::<f32>()?, [3.0, 6.0, 3.0, 4.0, 7.0, 4.0, 7.0, 6.0]);
")]
    fn box_corners<const R: usize>(&self) -> Result<Tensor<B, R>> {
        Tensor::from_operation("box_corners", || geometry::corners(self.widen()?))
    }

    /// Moves boxes from a letterbox's canvas back into its picture, and clips them to that.
    ///
    /// Rotated boxes are not clipped, as they would be rectangles no more.
    #[doc = example!("
let on_canvas = Tensor::from_vec(vec![100.0f32, 130.0, 200.0, 240.0], [4], &device)?;
let boxes = on_canvas.scale_boxes(BoxFormat::Xyxy, Placement::new([720, 1280], [640, 640])?)?;
assert_eq!(boxes.to_vec::<f32>()?, [200.0, 0.0, 400.0, 200.0]);
")]
    fn scale_boxes(&self, format: BoxFormat, placement: Placement) -> Result<Tensor<B, D>> {
        Tensor::from_operation("scale_boxes", || geometry::scale(self.widen()?, format, placement))
    }
}

impl<B: Backend, const D: usize> Boxes<B, D> for Tensor<B, D, Float> {}
impl<B: Backend, const D: usize> Boxes<B, D> for Tensor<B, D, AnyKind> {}
impl<B: Backend, const D: usize> Boxes<B, D> for Quantized<B, D> {}

pub(crate) fn reference(op: &BoxOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    let candidates = NmsInput::new(inputs[0], inputs[1], inputs.get(2).copied());
    let problem = |spec, metric| nms::reference::Problem::new(&candidates, spec, metric);
    Ok(match *op {
        BoxOp::Overlap { format, metric } => vec![iou::reference::by_metric(inputs[0], inputs[1], format, metric)?],
        BoxOp::Suppress { ref spec, metric } => problem(spec, metric)?.suppress()?.into(),
        BoxOp::SoftNms { ref spec, metric, decay } => soft::reference(&problem(spec, metric)?, decay)?,
    })
}

pub(crate) fn recipe(op: &BoxOp) -> Option<Recipe<'_, Vec<RawTensor>>> {
    use nms::compose::Problem;
    Recipe::from_primitives(move |x| match *op {
        BoxOp::Overlap { format, metric } => Ok(vec![iou::compose::by_metric(&x[0], &x[1], format, metric)?]),
        BoxOp::Suppress { ref spec, metric } => Problem::new(x, spec, metric).suppress_with_places(),
        BoxOp::SoftNms { ref spec, metric, decay } => soft::compose(&Problem::new(x, spec, metric), decay),
    })
}
