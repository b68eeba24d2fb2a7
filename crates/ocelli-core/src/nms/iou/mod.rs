//! The overlap of boxes: their intersection over their union, or over the smaller area.

pub(crate) mod compose;
pub(crate) mod reference;

pub(crate) use compose::compose;
pub(crate) use reference::reference;

use super::{BoxFormat, Metric, Widen, check_columns};
use crate::backend::{Backend, BoxOp, Op};
use crate::error::{bail, ensure};
use crate::raw::RawTensor;
use crate::{Float, Result, Tensor};

impl<B: Backend, const D: usize> Tensor<B, D, Float> {
    /// The IoU `[N, M]` of each of these `N` boxes with each of the `M` in `other`, as [`Nms`](crate::Nms) takes it.
    ///
    /// It is `f64` for `f64` boxes and else `f32`, and 0 for a box without area or with a non-finite coordinate.
    /// Batches `[B, N, 4]` and `[B, M, 4]` give `[B, N, M]`.
    #[doc = example!("
let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 4.0, 1.0, 0.0, 0.0, 1.0, 1.0], [2, 4], &device)?;
assert_eq!(boxes.box_iou(&boxes, BoxFormat::Xyxy)?.to_vec::<f32>()?, [1.0, 0.25, 0.25, 1.0]);
")]
    pub fn box_iou(&self, other: &Self, format: BoxFormat) -> Result<Self> {
        Self::from_operation("box_iou", || {
            self.raw.check_alike(&other.raw)?;
            overlap(&self.widen()?, &other.widen()?, format, Metric::Iou)
        })
    }
}

/// The overlap of each pair of boxes, in one image or in each of a batch.
pub(crate) fn overlap(first: &RawTensor, second: &RawTensor, format: BoxFormat, metric: Metric) -> Result<RawTensor> {
    first.check_alike(second)?;
    check_columns(first, format)?;
    check_columns(second, format)?;
    let (inputs, dtype) = ([first.view(), second.view()], first.dtype);
    match (first.shape(), second.shape()) {
        (&[rows, _], &[columns, _]) if metric == Metric::Iou || rows == 0 || columns == 0 => {
            first.compute(&Op::BoxIou(format), &inputs, &[rows, columns], dtype)
        }
        (&[rows, _], &[columns, _]) => {
            let op = Op::Boxes(BoxOp::Overlap { format, metric });
            first.compute_many(&op, &inputs, [(&[rows, columns], dtype)]).map(|[overlaps]| overlaps)
        }
        (&[images, rows, _], &[others, columns, _]) => {
            ensure!(images == others, Shape, "the batches {first} and {second} differ in their number of images");
            let none = first.filled(&[images, rows, columns], dtype, 0)?;
            if none.layout.is_empty() {
                return Ok(none);
            }
            let image = |batch: &RawTensor, at: usize| batch.slice(0, at..at + 1)?.reshape(&batch.shape()[1..]);
            let each = (0..images).map(|at| overlap(&image(first, at)?, &image(second, at)?, format, metric));
            let each = each.collect::<Result<Vec<_>>>()?;
            RawTensor::concat(&Vec::from_iter(&each), 0)?.reshape(none.shape())
        }
        _ => bail!(Shape, "the boxes {first} and {second} are neither both [N, columns] nor both [B, N, columns]"),
    }
}
