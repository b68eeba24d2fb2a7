//! The tensor operations.

mod cast;
mod copy;
mod histogram;
mod map;
mod matmul;
mod nonzero;
mod reduce;
mod resize;
pub(crate) mod scan;
pub(crate) mod sort;

pub(crate) use copy::copy;
use ocelli_core::backend::{Attempt, Op, Stop};

use crate::element::decline_wide;
use crate::gpu::Input;
use crate::{Buffer, Gpu};

pub(crate) fn compute(gpu: &Gpu, op: &Op, inputs: &[Input<'_>]) -> Attempt<Buffer> {
    if !matches!(op, Op::Copy | Op::Cast(_)) {
        inputs.iter().try_for_each(|input| decline_wide(input.dtype))?;
    }
    Ok(match *op {
        Op::Copy => copy(gpu, inputs[0])?,
        Op::Cast(dtype) => cast::cast(gpu, inputs[0], dtype)?,
        Op::Unary(op) => map::unary(gpu, op, inputs)?,
        Op::Binary(op) => map::binary(gpu, op, inputs)?,
        Op::Compare(op) => map::compare(gpu, op, inputs)?,
        Op::Where => map::choose(gpu, inputs)?,
        Op::Affine => map::affine(gpu, inputs)?,
        Op::Clamp => map::clamp_between(gpu, inputs)?,
        Op::Reduce { op, axes } => reduce::reduce(gpu, inputs[0], op, axes)?,
        Op::RunningCount => scan::running_count(gpu, inputs[0])?,
        Op::ArgSort { descending } => sort::arg_sort(gpu, inputs[0], descending, row_len(inputs[0]))?,
        Op::TopK { k } => sort::arg_sort(gpu, inputs[0], true, k)?,
        Op::Nonzero { capacity } => nonzero::nonzero(gpu, inputs[0], capacity)?,
        Op::Gather { axis } => copy::gather(gpu, inputs[0], inputs[1], axis)?,
        Op::Concat { axis } => copy::concat(gpu, inputs, axis)?,
        Op::MatMul => matmul::matmul(gpu, inputs[0], inputs[1])?,
        Op::Histogram => histogram::histogram(gpu, inputs[0], inputs[1])?,
        Op::Resize { size, interpolation } => resize::resize(gpu, inputs[0], size, interpolation)?,
        _ => return Err(Stop::UNSUPPORTED),
    })
}

/// The length of the last axis.
fn row_len(input: Input<'_>) -> usize {
    input.layout.shape().last().copied().unwrap_or(1)
}
