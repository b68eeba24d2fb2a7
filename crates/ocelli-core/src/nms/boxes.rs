//! The overlap of boxes, and conversion between their formats.

use super::{BoxFormat, Widen};
use crate::backend::{Backend, Op};
use crate::error::{bail, ensure, named};
use crate::raw::RawTensor;
use crate::{Float, Result, Tensor};

pub(super) fn check_columns(boxes: &RawTensor, format: BoxFormat) -> Result<()> {
    let columns = format.columns();
    ensure!(
        boxes.shape().last() == Some(&columns),
        Shape,
        "{format:?} boxes have {columns} columns, but these are {boxes}"
    );
    Ok(())
}

impl<B: Backend> Tensor<B, 2, Float> {
    /// The IoU `[N, M]` of each of these `N` boxes with each of the `M` in `other`, as [`Nms`](crate::Nms) takes it.
    ///
    /// It is `f64` for `f64` boxes and else `f32`, and 0 for a box without area or with a non-finite coordinate.
    #[doc = example!("
let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 4.0, 1.0, 0.0, 0.0, 1.0, 1.0], [2, 4], &device)?;
assert_eq!(boxes.box_iou(&boxes, BoxFormat::Xyxy)?.to_vec::<f32>()?, [1.0, 0.25, 0.25, 1.0]);
")]
    pub fn box_iou(&self, other: &Self, format: BoxFormat) -> Result<Self> {
        Self::from_operation("box_iou", || {
            self.raw.check_alike(&other.raw)?;
            check_columns(&self.raw, format)?;
            check_columns(&other.raw, format)?;
            let (rows, columns) = (self.widen()?, other.widen()?);
            let shape = [rows.shape()[0], columns.shape()[0]];
            rows.compute(&Op::BoxIou(format), &[rows.view(), columns.view()], &shape, rows.dtype)
        })
    }
}

impl<B: Backend, const D: usize> Tensor<B, D, Float> {
    /// The boxes along the last axis in another format. Swapped `xyxy` corners are put in order.
    ///
    /// Upright boxes become rotated ones with the angle 0; the reverse would lose the angle, and is an error.
    #[doc = example!("
let centred = Tensor::from_vec(vec![5.0f32, 5.0, 4.0, 2.0], [4], &device)?;
assert_eq!(centred.convert_boxes(BoxFormat::Cxcywh, BoxFormat::Xyxy)?.to_vec::<f32>()?, [3.0, 4.0, 7.0, 6.0]);
")]
    pub fn convert_boxes(&self, from: BoxFormat, to: BoxFormat) -> Result<Self> {
        use BoxFormat::{Cxcywh, Rotated, Xywh, Xyxy};
        named("convert_boxes", || {
            check_columns(&self.raw, from)?;
            let last = self.rank() - 1;
            let (first, second) = (self.slice(last, ..2)?, self.slice(last, 2..4)?);
            let half = || second.mul(0.5);
            let columns = match (from, to) {
                (Xywh, Xywh) | (Cxcywh, Cxcywh) | (Rotated, Rotated) => return Ok(self.clone()),
                (Rotated, _) => bail!(InvalidArgument, "rotated boxes have no {to:?} form"),
                (_, Rotated) => {
                    let angles = self.raw.filled(&self.raw.shape_with(last, 1), self.dtype(), 0)?;
                    [self.convert_boxes(from, Cxcywh)?, Self::new(angles)]
                }
                (Xyxy, Xyxy) => [first.minimum(&second)?, first.maximum(&second)?],
                (Xyxy, Xywh) => [first.minimum(&second)?, second.sub(&first)?.abs()?],
                (Xyxy, Cxcywh) => [first.affine(0.5, half()?)?, second.sub(&first)?.abs()?],
                (Xywh, Xyxy) => [first.clone(), first.add(&second)?],
                (Xywh, Cxcywh) => [first.add(half()?)?, second.clone()],
                (Cxcywh, Xywh) => [first.sub(half()?)?, second.clone()],
                (Cxcywh, Xyxy) => half().and_then(|half| Ok([first.sub(&half)?, first.add(&half)?]))?,
            };
            Self::concat(&columns, last)
        })
    }
}
