//! Non-maximum suppression, and the other operations on boxes.

pub(crate) mod compose;
mod convert;
pub(crate) mod iou;
mod options;
pub(crate) mod reference;
pub(crate) mod suppress;

pub(crate) use compose::compose;
pub use options::{BoxFormat, Metric, NmsOptions};
pub(crate) use reference::reference;

use crate::backend::{Backend, Kept};
use crate::error::{ensure, named};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::{AnyKind, Float, Int, Quantized, Result, Tensor, TensorKind};

/// Boxes or scores on a device of `B`: a tensor of floats or a [`Quantized`] one, of any rank.
///
/// `f64` is computed in `f64`, and all else is widened to `f32` first. Boxes and scores must then agree.
pub trait Real<B>: Widen {}

/// Seals [`Real`].
pub(crate) trait Widen {
    /// The values as `f32` or `f64`.
    fn widen(&self) -> Result<RawTensor>;
}

impl<B: Backend, const D: usize> Real<B> for Tensor<B, D, Float> {}
impl<B: Backend, const D: usize> Real<B> for Tensor<B, D, AnyKind> {}
impl<B: Backend, const D: usize> Real<B> for Quantized<B, D> {}

impl<B: Backend, const D: usize, K: TensorKind> Widen for Tensor<B, D, K> {
    fn widen(&self) -> Result<RawTensor> {
        self.typed::<D, Float>()?.raw.cast(self.dtype().working_float())
    }
}

impl<B: Backend, const D: usize> Widen for Quantized<B, D> {
    fn widen(&self) -> Result<RawTensor> {
        Ok(self.dequantize()?.raw)
    }
}

pub(crate) fn check_columns(boxes: &RawTensor, format: BoxFormat) -> Result<()> {
    let columns = format.columns();
    ensure!(
        boxes.shape().last() == Some(&columns),
        Shape,
        "{format:?} boxes have {columns} columns, but these are {boxes}"
    );
    Ok(())
}

/// Non-maximum suppression of boxes `[N, 4]`, or `[N, 5]` if they are rotated, with scores `[N]`.
///
/// Boxes are visited by falling score, the lower index first on a tie. A box is kept unless a kept box of its class
/// has an IoU greater than the threshold with it. A NaN score or a non-finite coordinate drops a box; a box without
/// area is kept and suppresses nothing.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `Shape` unless each box has its format's columns, a score and any class, and
/// `InvalidArgument` for an IoU threshold outside 0..=1 or a NaN threshold.
pub trait Nms<B: Backend>: Real<B> {
    /// The kept boxes' `i32` indices, in visiting order. Their count is read back.
    #[doc = example!("
let boxes = vec![0.0f32, 0.0, 10.0, 10.0, 1.0, 0.0, 11.0, 10.0, 50.0, 0.0, 60.0, 10.0];
let boxes = Tensor::from_vec(boxes, [3, 4], &device)?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.3], [3], &device)?;
assert_eq!(boxes.nms(&scores, NmsOptions::iou(0.5))?.to_vec::<usize>()?, [1, 2]);
")]
    fn nms(&self, scores: &impl Real<B>, options: NmsOptions) -> Result<Tensor<B, 1, Int>> {
        Tensor::from_operation("nms", || suppress::exact(&self.widen()?, &scores.widen()?, None, options))
    }

    /// As [`nms`](Self::nms), where only boxes with the same id in `classes` suppress each other.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([3, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.3], [3], &device)?;
let classes = Tensor::from_vec(vec![7, 7, 2], [3], &device)?;
assert_eq!(twins.nms_by_class(&scores, &classes, NmsOptions::iou(0.5))?.to_vec::<usize>()?, [1, 2]);
")]
    fn nms_by_class<const R: usize>(
        &self,
        scores: &impl Real<B>,
        classes: &Tensor<B, R, Int>,
        options: NmsOptions,
    ) -> Result<Tensor<B, 1, Int>> {
        let classes = Some(&classes.raw);
        Tensor::from_operation("nms_by_class", || suppress::exact(&self.widen()?, &scores.widen()?, classes, options))
    }

    /// As [`nms`](Self::nms), for one image or a batch `[B, N, 4]`, with a fixed capacity. Nothing is read back.
    ///
    /// The capacity is [`NmsOptions::max`], or else `N`.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([2, 2, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.7, 0.1], [2, 2], &device)?;
assert_eq!(twins.nms_padded(&scores, NmsOptions::iou(0.5))?.indices().to_vec::<i32>()?, [1, -1, 0, -1]);
")]
    fn nms_padded(&self, scores: &impl Real<B>, options: NmsOptions) -> Result<Selection<B>> {
        named("nms_padded", || suppress::padded(&self.widen()?, &scores.widen()?, None, options).map(Selection::new))
    }

    /// As [`nms_padded`](Self::nms_padded), with classes in the scores' shape.
    #[doc = example!("
let twins = Tensor::from_vec(vec![0.0f32, 0.0, 10.0, 10.0], [4], &device)?.broadcast_to([2, 2, 4])?;
let scores = Tensor::from_vec(vec![0.8f32, 0.9, 0.7, 0.1], [2, 2], &device)?;
let classes = Tensor::from_vec(vec![0, 0, 0, 1], [2, 2], &device)?;
assert_eq!(twins.nms_by_class_padded(&scores, &classes, NmsOptions::iou(0.5))?.to_vec()?, [vec![1], vec![0, 1]]);
")]
    fn nms_by_class_padded<const R: usize>(
        &self,
        scores: &impl Real<B>,
        classes: &Tensor<B, R, Int>,
        options: NmsOptions,
    ) -> Result<Selection<B>> {
        named("nms_by_class_padded", || {
            suppress::padded(&self.widen()?, &scores.widen()?, Some(&classes.raw), options).map(Selection::new)
        })
    }
}

impl<B: Backend, const D: usize> Nms<B> for Tensor<B, D, Float> {}
impl<B: Backend, const D: usize> Nms<B> for Tensor<B, D, AnyKind> {}
impl<B: Backend, const D: usize> Nms<B> for Quantized<B, D> {}

/// The boxes kept in each image, on the device. A single image is a batch of one.
#[must_use]
pub struct Selection<B> {
    indices: Tensor<B, 2, Int>,
    counts: Tensor<B, 1, Int>,
}

clone_and_debug!(Selection<B> { indices, counts });

impl<B: Backend> Selection<B> {
    pub(crate) fn new(kept: Kept<RawTensor>) -> Self {
        Self { indices: Tensor::new(kept.indices), counts: Tensor::new(kept.counts) }
    }

    /// `i32` `[B, capacity]`: the indices in visiting order, then -1. [`Tensor::gather_padded`] takes them.
    pub fn indices(&self) -> &Tensor<B, 2, Int> {
        &self.indices
    }

    /// `i32` `[B]`: how many boxes each image kept.
    pub fn counts(&self) -> &Tensor<B, 1, Int> {
        &self.counts
    }

    /// Reads back each image's indices, without the padding.
    pub fn to_vec(&self) -> Result<Vec<Vec<usize>>> {
        let counts = self.counts.to_vec::<usize>()?;
        let used = counts.iter().copied().max().unwrap_or(0);
        let indices = self.indices.slice(1, ..used)?.to_vec::<i32>()?;
        let mut rows = try_collect(counts.iter().map(|_| Vec::new()))?;
        for (image, (row, &count)) in rows.iter_mut().zip(&counts).enumerate() {
            *row = try_collect(indices[image * used..][..count].iter().map(|&index| index as usize))?;
        }
        Ok(rows)
    }
}
