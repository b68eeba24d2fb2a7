//! Computes on `f16` and `bf16` by widening the inputs to `f32` and rounding the result.

use bytemuck::cast_slice;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use ocelli_core::backend::{Attempt, Op, ReduceOp, Stop, View, match_dtype};
use ocelli_core::{DType, HostData, Interpolation, Layout};

use super::elementwise::map_blocks;
use crate::cpu::{Cpu, Input};

fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16)
}

/// Whether `op` computes on halves, as opposed to moving them. `Affine` rounds twice, and is left to core.
pub(super) fn is_needed(op: &Op, input: DType) -> bool {
    match *op {
        Op::Cast(output) => is_half(input) || is_half(output),
        Op::Copy | Op::Gather { .. } | Op::Concat { .. } | Op::Affine => false,
        Op::Resize { interpolation: Interpolation::Nearest, .. } => false,
        _ => is_half(input),
    }
}

pub(super) fn through_f32(cpu: &Cpu, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
    let output = match *op {
        Op::Cast(DType::F32) => return to_f32(cpu, inputs[0]),
        Op::Cast(output) if is_half(output) && inputs[0].dtype == DType::F32 => {
            return from_f32(cpu, inputs[0], output);
        }
        Op::Cast(output) => output,
        Op::Reduce { op: ReduceOp::Sum | ReduceOp::Mean, .. } => DType::F32,
        _ => inputs[0].dtype,
    };
    let wide = inputs.iter().map(|&input| widened(cpu, input)).collect::<Attempt<Vec<_>>>()?;
    let views: Vec<_> = wide.iter().map(|(buffer, layout)| View { buffer, dtype: DType::F32, layout }).collect();
    let result = super::compute(cpu, op, &views)?;
    if result.dtype() != DType::F32 || !is_half(output) {
        return Ok(result);
    }
    from_f32(cpu, View { buffer: &result, dtype: DType::F32, layout: &Layout::contiguous(&[result.len()])? }, output)
}

/// The input as `f32`. A broadcast axis stays one.
fn widened(cpu: &Cpu, input: Input<'_>) -> Attempt<(HostData, Layout)> {
    let mut distinct = *input.layout;
    for axis in (0..distinct.rank()).filter(|&axis| input.layout.strides()[axis] == 0) {
        distinct = distinct.slice(axis, 0..1, 1)?;
    }
    let values = to_f32(cpu, View { layout: &distinct, ..input })?;
    Ok((values, Layout::contiguous(distinct.shape())?.broadcast_to(input.layout.shape())?))
}

fn to_f32(cpu: &Cpu, input: Input<'_>) -> Attempt<HostData> {
    match_dtype!(input.dtype, T in [f16, bf16] => {
        Ok(map_blocks(cpu, &[input], 1, &|[halves, ..], floats| cast_slice::<_, T>(halves).convert_to_f32_slice(floats))?)
    }, _ => super::elementwise::cast(cpu, input, DType::F32))
}

fn from_f32(cpu: &Cpu, input: Input<'_>, to: DType) -> Attempt<HostData> {
    match_dtype!(to, T in [f16, bf16] => {
        Ok(map_blocks(cpu, &[input], 1, &|[floats, ..], halves: &mut [T]| halves.convert_from_f32_slice(cast_slice(floats)))?)
    }, _ => Err(Stop::UNSUPPORTED))
}
