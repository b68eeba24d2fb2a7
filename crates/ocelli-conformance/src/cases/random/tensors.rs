//! Random cases of the operations that every tensor has.

use ocelli_core::{DType, SortOrder};

use super::Call;
use crate::cases::draw::Draw;
use crate::cases::{inputs, is_number};
use crate::host::Host;
use crate::operation::Operation::{self, *};
use crate::operation::Scales;

/// A shape of at least `least_rank` axes; usually of few.
fn any_shape(draw: &Draw, least_rank: usize, room: usize) -> Vec<usize> {
    draw.shape(draw.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7]).max(least_rank), room)
}

/// A shape, and one of its axes.
fn shape_and_axis(draw: &Draw, room: usize) -> (Vec<usize>, usize) {
    let shape = any_shape(draw, 1, room);
    let axis = draw.size(0..=shape.len() - 1);
    (shape, axis)
}

fn with_side(shape: &[usize], axis: usize, side: usize) -> Vec<usize> {
    [&shape[..axis], &[side], &shape[axis + 1..]].concat()
}

/// A shape of the same rank that broadcasts to `shape`.
fn narrowed(draw: &Draw, shape: &[usize]) -> Vec<usize> {
    let share = draw.pick(&[0.0, 0.0, 0.5]);
    shape.iter().map(|&side| if draw.chance(share) { 1 } else { side }).collect()
}

/// An operand that broadcasts to `shape`, and may have fewer axes.
fn operand(draw: &Draw, dtype: DType, shape: &[usize]) -> Host {
    let dropped = if draw.chance(0.3) { draw.size(0..=shape.len()) } else { 0 };
    draw.values(dtype, &narrowed(draw, &shape[dropped..]))
}

/// The receiver, and `more` operands.
fn elementwise(draw: &Draw, room: usize, operation: Operation, dtype: DType, more: usize) -> Call {
    let shape = any_shape(draw, 0, room);
    let mut inputs = inputs![draw.values(dtype, &narrowed(draw, &shape))];
    inputs.extend((0..more).map(|_| if draw.chance(0.2) { 1.into() } else { operand(draw, dtype, &shape).into() }));
    (operation, inputs)
}

pub(super) fn storage(draw: &Draw, room: usize) -> Call {
    let (dtype, (shape, axis)) = (draw.dtype(|_| true), shape_and_axis(draw, room));
    let of_shape = |operation, shape: &[usize]| (operation, inputs![draw.values(dtype, shape)]);
    let operation = match draw.size(0..=9) {
        0 => return (Full(shape), inputs![draw.values(dtype, &[]), 1]),
        1 => return of_shape(draw.pick(&[Zeros(shape.clone()), Ones(shape)]), &[]),
        2 => return (Arange, inputs![draw.values(draw.dtype(is_number), &[]), 0, draw.size(0..=127) as i64, 3]),
        3 => return of_shape(BroadcastTo(shape.clone()), &narrowed(draw, &shape)),
        4 => return of_shape(Squeeze(axis), &with_side(&shape, axis, 1)),
        5 => Reshape(draw.shuffled(shape.clone())),
        6 => Permute(draw.shuffled((0..shape.len()).collect())),
        7 => {
            let start = draw.size(0..=shape[axis]);
            Slice(axis, [start, draw.size(start..=shape[axis])], draw.magnitude(9))
        }
        _ => draw.pick(&[ToData, ToDevice, Contiguous, Flip(axis), Unsqueeze(axis)]),
    };
    of_shape(operation, &shape)
}

pub(super) fn arithmetic(draw: &Draw, room: usize) -> Call {
    let (operations, dtype, more): (&[_], _, _) = match draw.size(0..=7) {
        0..=2 => (&[Add, Sub, Mul, Div, Minimum, Maximum], draw.dtype(is_number), 1),
        3 => (&[Neg, Abs, Sqr], draw.dtype(is_number), 0),
        4 => (&[Affine, Clamp], draw.dtype(is_number), 2),
        5 | 6 => (&[Sqrt, Exp, Log, Sigmoid, Round], draw.dtype(DType::is_float), 0),
        _ => {
            let (dtype, shape) =
                (draw.pick(&[DType::F32, DType::F64]), [any_shape(draw, 0, room / 2), vec![2]].concat());
            let operation = draw.pick(&[ComplexAdd, ComplexSub, ComplexMul, ComplexDiv, ComplexConj]);
            return (operation, inputs![draw.plain(dtype, &shape), draw.plain(dtype, &shape)]);
        }
    };
    elementwise(draw, room, draw.pick(operations), dtype, more)
}

pub(super) fn logic(draw: &Draw, room: usize) -> Call {
    let dtype = draw.dtype(|_| true);
    match draw.pick(&[Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or, Xor, Not, IfElse]) {
        operation @ (And | Or | Xor) => elementwise(draw, room, operation, DType::Bool, 1),
        Not => elementwise(draw, room, Not, DType::Bool, 0),
        IfElse => {
            let shape = any_shape(draw, 0, room);
            (IfElse, inputs![draw.any_mask(&shape), operand(draw, dtype, &shape), operand(draw, dtype, &shape)])
        }
        comparison => elementwise(draw, room, comparison, dtype, 1),
    }
}

pub(super) fn casts(draw: &Draw, room: usize) -> Call {
    let (stored, (shape, axis)) = (draw.pick(&[DType::U8, DType::I8]), shape_and_axis(draw, room));
    let (scales, quantized_shape) = match draw.chance(0.5) {
        true => (Scales::per_channel(stored, axis), with_side(&shape, axis, 3)),
        false => (Scales::per_tensor(stored, draw.unit() as f32 + 0.01, draw.size(0..=127) as i32), shape.clone()),
    };
    match draw.size(0..=5) {
        0 => (Quantize(scales), inputs![draw.values(draw.dtype(DType::is_float), &quantized_shape)]),
        1 => (Dequantize(scales), inputs![draw.values(stored, &quantized_shape)]),
        _ => (Cast(draw.dtype(|_| true)), inputs![draw.values(draw.dtype(|_| true), &shape)]),
    }
}

pub(super) fn reductions(draw: &Draw, room: usize) -> Call {
    let (dtype, (shape, axis)) = (draw.dtype(|_| true), shape_and_axis(draw, room));
    let axis = draw.chance(0.7).then_some(axis);
    match draw.pick(&[Sum(axis), Mean(axis), Min(axis), Max(axis), Argmax(axis), Any(axis), All(axis), Matmul]) {
        // Whether a sum of huge floats overflows depends on its order, which is free.
        sum @ (Sum(_) | Mean(_)) => (sum, inputs![draw.plain(dtype, &shape)]),
        logical @ (Any(_) | All(_)) => (logical, inputs![draw.any_mask(&shape)]),
        Matmul => {
            let (dtype, sides) = (draw.dtype(is_number), draw.images(3, 2 * room));
            let (batch, sides) = sides.split_at(sides.len() - 3);
            let matrices = |sides: &[usize]| draw.plain(dtype, &[&narrowed(draw, batch)[..], sides].concat());
            (Matmul, inputs![matrices(&sides[..2]), matrices(&sides[1..])])
        }
        extreme => (extreme, inputs![draw.values(dtype, &shape)]),
    }
}

pub(super) fn indexing(draw: &Draw, room: usize) -> Call {
    let (dtype, (shape, axis)) = (draw.dtype(|_| true), shape_and_axis(draw, room / 2));
    let (side, order) = (shape[axis], draw.pick(&[SortOrder::Ascending, SortOrder::Descending]));
    let (values, count) = (|| draw.values(dtype, &shape), draw.magnitude(side + 1) - 1);
    let indices = |shape: &[usize], end: usize| {
        draw.below(draw.dtype(|dtype| dtype.is_int() && dtype.size() >= 4), shape, end.max(1))
    };
    match draw.size(0..=9) {
        0..=2 => (draw.pick(&[Argsort(axis, order), Sort(axis, order), TopK(axis, count)]), inputs![values()]),
        3 => (Select(axis), inputs![values(), indices(&[count], side)]),
        4 => (Gather(axis), inputs![values(), indices(&with_side(&shape, axis, count), side)]),
        5 => (GatherPadded(axis), inputs![values(), indices(&with_side(&shape, axis, count), 2 * side)]),
        6 => {
            let part = |_| draw.values(dtype, &with_side(&shape, axis, draw.size(0..=side))).into();
            (Concat(axis), (0..draw.magnitude(5)).map(part).collect())
        }
        7 => (Stack(axis), (0..draw.magnitude(4)).map(|_| values().into()).collect()),
        _ => (draw.pick(&[Nonzero, NonzeroPadded(draw.magnitude(room) - 1)]), inputs![draw.any_mask(&shape)]),
    }
}
