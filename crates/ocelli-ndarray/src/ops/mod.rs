//! The tensor operations.
//!
//! Their loops run over dense blocks, which `dense` makes from any strides, and the compiler vectorises them.

mod elementwise;
mod fold;
mod index;
mod matmul;
mod number;
mod reduce;
mod resize;
mod sort;
#[cfg(test)]
mod tests;
mod widen;

use ocelli_core::backend::{Attempt, Op, Stop};
use ocelli_core::{DType, HostData};

use crate::cpu::{Cpu, Input};
use crate::dense;

pub(crate) fn compute(cpu: &Cpu, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
    let first = inputs[0];
    if widen::is_needed(op, first.dtype) {
        return widen::through_f32(cpu, op, inputs);
    }
    match *op {
        Op::Copy => dense::copy(cpu, first),
        Op::Cast(dtype) => elementwise::cast(cpu, first, dtype),
        Op::Unary(op) => elementwise::unary(cpu, op, first),
        Op::Binary(op) => elementwise::binary(cpu, op, [first, inputs[1]]),
        Op::Compare(op) => elementwise::compare(cpu, op, [first, inputs[1]]),
        Op::Where => elementwise::if_else(cpu, [first, inputs[1], inputs[2]]),
        Op::Affine => elementwise::affine(cpu, [first, inputs[1], inputs[2]]),
        Op::Clamp => elementwise::clamp(cpu, [first, inputs[1], inputs[2]]),
        Op::Reduce { op, axes } => reduce::reduce(cpu, op, first, axes),
        Op::RunningCount => index::running_count(cpu, first),
        Op::ArgSort { descending } => sort::argsort(cpu, first, descending, None),
        Op::TopK { k } => sort::argsort(cpu, first, true, Some(k)),
        Op::Nonzero { capacity } => index::nonzero(first, capacity),
        Op::Gather { axis } => index::gather(cpu, first, inputs[1], axis),
        Op::Concat { axis } => index::concat(cpu, inputs, axis),
        Op::Histogram => index::histogram(cpu, first, inputs[1]),
        Op::MatMul => matmul::matmul(cpu, first, inputs[1]),
        Op::Resize { size, interpolation } => resize::resize(cpu, first, size, interpolation),
        _ => Err(Stop::UNSUPPORTED),
    }
}

/// Runs a plain loop, compiled for AVX2 where the backend may use that.
///
/// These loops wait for memory, so a copy for each further instruction set would only lengthen the build.
#[inline(always)]
fn vectorized<R>(cpu: &Cpu, body: impl FnOnce() -> R) -> R {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = cpu.level().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, body);
    }
    let _ = cpu;
    body()
}

/// The dtype in which elements are read: a mask is bytes of 0 and 1, so it needs no loops of its own.
fn bool_as_byte(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}

/// As `match_dtype!` for the types that the processor computes in. Any other is declined.
macro_rules! each_native {
    ($dtype:expr, $T:ident => $body:expr) => {
        ocelli_core::backend::match_dtype!(
            $dtype, $T in [f32, u8, i32, f64, u16, u32, u64, i8, i16, i64] => Ok($body?),
            _ => Err(ocelli_core::backend::Stop::UNSUPPORTED)
        )
    };
}

use each_native;
