//! The tensor operations, and the routes from each [`Op`] to its reference and its recipe.
//!
//! A module holds one operation: its public methods, its validation, its reference and any composition.

pub(crate) mod cast;
pub(crate) mod concat;
mod copy;
pub(crate) mod cumsum;
pub(crate) mod elementwise;
pub(crate) mod gather;
pub(crate) mod histogram;
pub(crate) mod matmul;
pub(crate) mod nonzero;
mod pad;
pub(crate) mod reduce;
pub(crate) mod resize;
pub(crate) mod scatter;
mod softmax;
pub(crate) mod sort;

use crate::backend::{Attempt, BinaryOp, Op, ScatterOp, Stop};
use crate::compose::Recipe;
use crate::raw::RawTensor;
use crate::reference::{Input, dense};
use crate::{DType, HostData, boxes, distance, frame, mask, nms, region, segment};

pub(crate) fn reference(op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
    let first = inputs[0];
    Ok(match *op {
        Op::Affine | Op::Clamp | Op::TopK { .. } | Op::LookUp => return Err(Stop::Declined("it is composite".into())),
        Op::MeasureStack { .. } | Op::Region(_) | Op::Segment(_) | Op::Boxes(_) | Op::Mask(_) | Op::Frame(_) => {
            return Err(Stop::UNSUPPORTED);
        }
        Op::Copy => dense(first),
        Op::Cast(dtype) => cast::reference(first, dtype),
        Op::Unary(op) => elementwise::reference::unary(op, first),
        Op::Binary(op) => elementwise::reference::binary(op, first, inputs[1]),
        Op::Compare(op) => elementwise::reference::compare(op, first, inputs[1]),
        Op::Where => elementwise::reference::if_else(first, inputs[1], inputs[2]),
        Op::Reduce { op, axes } => reduce::reference(op, first, axes),
        Op::ReduceLabels { op, capacity } => region::fold::reference(op, first, inputs[1], capacity),
        Op::RunningCount => cumsum::reference(first, DType::I32),
        Op::CumSum { dtype } => cumsum::reference(first, dtype),
        Op::Histogram => histogram::reference(first, inputs[1]),
        Op::MatMul => matmul::reference(first, inputs[1]),
        Op::ArgSort { descending } => sort::reference(first, descending),
        Op::Nonzero { capacity } => nonzero::reference(first, capacity),
        Op::Gather { axis } => gather::reference(first, inputs[1], axis),
        Op::Scatter { axis, op } => scatter::reference([first, inputs[1], inputs[2]], axis, op),
        Op::Concat { axis } => concat::reference(inputs, axis),
        Op::Resize { size, interpolation } => resize::reference(first, size, interpolation),
        Op::Distance { spacing } => distance::reference(first, spacing),
        Op::MinAreaRects { capacity } => region::rects::reference(first, capacity),
        Op::BoxIou(format) => nms::iou::reference(first, inputs[1], format),
    }?)
}

pub(crate) fn reference_of_many(op: &Op, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    match op {
        Op::Region(op) => region::reference(op, inputs),
        Op::Segment(op) => segment::reference(op, inputs),
        Op::Boxes(op) => boxes::reference(op, inputs),
        Op::Mask(op) => mask::reference(op, inputs),
        Op::Frame(op) => frame::reference(op, inputs),
        _ => Err(Stop::UNSUPPORTED),
    }
}

pub(crate) fn recipe(op: &Op) -> Option<Recipe<'_, RawTensor>> {
    let in_turn =
        |first, second| Recipe::composite(move |x| x[0].binary(first, (&x[1]).into())?.binary(second, (&x[2]).into()));
    match *op {
        Op::Affine => in_turn(BinaryOp::Mul, BinaryOp::Add),
        Op::Clamp => in_turn(BinaryOp::Maximum, BinaryOp::Minimum),
        Op::TopK { k } => Recipe::composite(move |x| {
            let last = x[0].rank() - 1;
            x[0].argsort(last, true, None)?.slice(last, 0..k)?.detached()
        }),
        Op::LookUp => Recipe::composite(|x| region::table::look_up(&x[0], &x[1], &x[2])),
        Op::Unary(op) => elementwise::compose::unary(op),
        Op::Binary(op) => elementwise::compose::binary(op),
        Op::CumSum { dtype } => Recipe::from_primitives(move |x| cumsum::compose(&x[0], dtype)),
        Op::ArgSort { descending } => Recipe::from_primitives(move |x| sort::compose(&x[0], descending)),
        Op::RunningCount => Recipe::from_primitives(|x| x[0].cast(DType::I32)?.cumsum(x[0].rank() - 1, DType::I32)),
        Op::Scatter { axis, op: op @ (ScatterOp::Min | ScatterOp::Max) } => {
            Recipe::from_primitives(move |x| scatter::compose(x, axis, op))
        }
        Op::Nonzero { capacity } => Recipe::from_primitives(move |x| nonzero::compose(&x[0], capacity)),
        Op::Histogram => Recipe::from_primitives(|x| histogram::compose(&x[0], &x[1])),
        Op::Resize { size, interpolation } => {
            Recipe::from_primitives(move |x| resize::compose(&x[0], size, interpolation))
        }
        Op::Distance { spacing } => Recipe::from_primitives(move |x| distance::compose(&x[0], spacing)),
        Op::ReduceLabels { op, capacity } => {
            Recipe::from_primitives(move |x| region::fold::compose(op, &x[0], &x[1], capacity))
        }
        Op::MinAreaRects { capacity } => Recipe::from_primitives(move |x| region::rects::compose(&x[0], capacity)),
        Op::BoxIou(format) => Recipe::from_primitives(move |x| nms::iou::compose(&x[0], &x[1], format)),
        _ => None,
    }
}

pub(crate) fn recipe_of_many(op: &Op) -> Option<Recipe<'_, Vec<RawTensor>>> {
    match *op {
        Op::MeasureStack { rows, bounds, sums } => {
            Recipe::composite(move |x| region::table::measure_stack(&x[0], &x[1], rows, bounds, sums))
        }
        Op::Region(ref op) => region::recipe(op),
        Op::Segment(ref op) => segment::recipe(op),
        Op::Boxes(ref op) => boxes::recipe(op),
        Op::Mask(ref op) => mask::recipe(op),
        Op::Frame(ref op) => frame::recipe(op),
        _ => None,
    }
}
