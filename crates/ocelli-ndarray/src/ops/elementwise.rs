//! Elementwise operations: one walk over the operands' blocks, and a one-line loop for each operation.
//!
//! Every loop is compiled for many dtypes, so what is generic here is kept short. Bool is read as bytes of 0 and 1.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocelli_core::backend::{Attempt, BinaryOp, CompareOp, Stop, UnaryOp, match_dtype};
use ocelli_core::{DType, HostData, Primitive, Result};

use super::number::{Number, convert, maximum, minimum};
use super::{bool_as_byte, each_native, vectorized};
use crate::cpu::{Cpu, Input};
use crate::dense::{Blocks, for_each_block, produce};

/// What a call of the C library's `exp` or `log` costs, in copied elements.
const TRANSCENDENTAL: usize = 16;

/// Computes a block of the output from equally long blocks of the inputs.
type Kernel<'a, U> = dyn Fn(Blocks<'_>, &mut [U]) + Sync + 'a;

/// Runs `kernel` over inputs of one shape.
#[inline(never)]
pub(super) fn map_blocks<U: Primitive>(
    cpu: &Cpu,
    inputs: &[Input<'_>],
    cost: usize,
    kernel: &Kernel<'_, U>,
) -> Result<HostData> {
    produce(cpu, inputs[0].layout.len(), 1, cost, &|start, output| {
        for_each_block(inputs, start..start + output.len(), &mut |positions, blocks| {
            kernel(blocks, &mut output[positions.start - start..positions.end - start]);
        });
        Ok(())
    })
}

/// Applies `function` to each element of the inputs.
#[inline]
fn map<T: Primitive + Pod, U: Primitive, const N: usize>(
    cpu: &Cpu,
    inputs: [Input<'_>; N],
    function: impl Fn([T; N]) -> U + Sync + Copy,
) -> Result<HostData> {
    // Only the usual dtypes have further loops: for AVX2, and for scalar operands, which stay in registers.
    if const { !matches!(T::DTYPE, DType::U8 | DType::I32 | DType::F32 | DType::F64) } {
        return map_plainly(cpu, inputs, 1, function);
    }
    if const { N > 1 }
        && let Some(scalars) = scalars_after_first::<T, N>(&inputs)
    {
        let with_scalars = move |[first]: [T; 1]| {
            let mut operands = scalars;
            operands[0] = first;
            function(operands)
        };
        return map_vectorized(cpu, [inputs[0]], with_scalars);
    }
    map_vectorized(cpu, inputs, function)
}

#[inline]
fn map_vectorized<T: Pod, U: Primitive, const N: usize>(
    cpu: &Cpu,
    inputs: [Input<'_>; N],
    function: impl Fn([T; N]) -> U + Sync + Copy,
) -> Result<HostData> {
    map_blocks(cpu, &inputs, 1, &move |blocks, output| {
        vectorized(
            cpu,
            #[inline(always)]
            move || apply(blocks, output, function),
        );
    })
}

#[inline]
pub(super) fn map_plainly<T: Pod, U: Primitive, const N: usize>(
    cpu: &Cpu,
    inputs: [Input<'_>; N],
    cost: usize,
    function: impl Fn([T; N]) -> U + Sync + Copy,
) -> Result<HostData> {
    map_blocks(cpu, &inputs, cost, &move |blocks, output| apply(blocks, output, function))
}

/// The value of each input, if all but the first have only one.
fn scalars_after_first<T: Pod, const N: usize>(inputs: &[Input<'_>; N]) -> Option<[T; N]> {
    let mut scalars = [T::zeroed(); N];
    for index in 1..N {
        let &[only] = &cast_slice(inputs[index].buffer.as_bytes())[inputs[index].layout.span()] else { return None };
        scalars[index] = only;
    }
    Some(scalars)
}

#[inline(always)]
fn apply<T: Pod, U, const N: usize>(blocks: Blocks<'_>, output: &mut [U], function: impl Fn([T; N]) -> U) {
    // With fewer than three inputs the last stands in, and is not read again.
    let operand = |index: usize| first::<T>(blocks[index.min(N - 1)], output.len());
    let (a, b, c) = (operand(0), operand(1), operand(2));
    for at in 0..output.len() {
        output[at] = function(*[a[at], b[at], c[at]].first_chunk().expect("there are at most three inputs"));
    }
}

/// The first `len` elements of a block. Knowing that length, the compiler drops the bounds checks.
#[inline]
fn first<T: Pod>(block: &[u8], len: usize) -> &[T] {
    &cast_slice(block)[..len]
}

pub(super) fn cast(cpu: &Cpu, input: Input<'_>, to: DType) -> Attempt<HostData> {
    fn from<T: Primitive + Pod>(cpu: &Cpu, input: Input<'_>, to: DType) -> Attempt<HostData> {
        // Widening to `f32` is the cast that pipelines wait for; the other hundred are built once, not twice.
        Ok(match to {
            DType::F32 => map_vectorized(cpu, [input], |[x]| convert::<T, f32>(x)),
            _ => match_dtype!(to, U in [bool, u8, u16, u32, u64, i8, i16, i32, i64, f64] => {
                map_plainly(cpu, [input], 1, |[x]| convert::<T, U>(x))
            }, _ => return Err(Stop::UNSUPPORTED)),
        }?)
    }
    each_native!(bool_as_byte(input.dtype), T => from::<T>(cpu, input, to))
}

pub(super) fn unary(cpu: &Cpu, op: UnaryOp, input: Input<'_>) -> Attempt<HostData> {
    match op {
        UnaryOp::Not => Ok(map(cpu, [input], |[x]: [u8; 1]| x == 0)?),
        UnaryOp::Neg => each_native!(input.dtype, T => map(cpu, [input], |[x]: [T; 1]| x.negated())),
        UnaryOp::Abs => each_native!(input.dtype, T => map(cpu, [input], |[x]: [T; 1]| x.magnitude())),
        _ => match_dtype!(input.dtype, T in [f32, f64] => {
            Ok(match op {
                UnaryOp::Sqrt => map(cpu, [input], |[x]: [T; 1]| x.sqrt()),
                UnaryOp::Round => map(cpu, [input], |[x]: [T; 1]| x.round_ties_even()),
                UnaryOp::Exp => map_plainly(cpu, [input], TRANSCENDENTAL, |[x]: [T; 1]| x.exp()),
                UnaryOp::Log => map_plainly(cpu, [input], TRANSCENDENTAL, |[x]: [T; 1]| x.ln()),
                UnaryOp::Sigmoid => map_plainly(cpu, [input], TRANSCENDENTAL, |[x]: [T; 1]| 1.0 / (1.0 + (-x).exp())),
                _ => return Err(Stop::UNSUPPORTED),
            }?)
        }, _ => Err(Stop::UNSUPPORTED)),
    }
}

pub(super) fn binary(cpu: &Cpu, op: BinaryOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
    fn numbers<T: Number>(cpu: &Cpu, op: BinaryOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
        Ok(match op {
            BinaryOp::Add => map(cpu, inputs, |[a, b]| T::plus(a, b)),
            BinaryOp::Sub => map(cpu, inputs, |[a, b]| T::minus(a, b)),
            BinaryOp::Mul => map(cpu, inputs, |[a, b]| T::times(a, b)),
            BinaryOp::Div => map(cpu, inputs, |[a, b]| T::over(a, b)),
            BinaryOp::SaturatingSub => map(cpu, inputs, |[a, b]| T::saturating_minus(a, b)),
            BinaryOp::Minimum => map(cpu, inputs, |[a, b]| minimum::<T>(a, b)),
            BinaryOp::Maximum => map(cpu, inputs, |[a, b]| maximum::<T>(a, b)),
            _ => return Err(Stop::UNSUPPORTED),
        }?)
    }
    Ok(match (inputs[0].dtype, op) {
        (DType::Bool, BinaryOp::And) => map_vectorized(cpu, inputs, |[a, b]: [u8; 2]| a & b != 0),
        (DType::Bool, BinaryOp::Or) => map_vectorized(cpu, inputs, |[a, b]: [u8; 2]| a | b != 0),
        (DType::Bool, BinaryOp::Xor) => map_vectorized(cpu, inputs, |[a, b]: [u8; 2]| a != b),
        (DType::Bool, BinaryOp::SaturatingSub) => map_vectorized(cpu, inputs, |[a, b]: [u8; 2]| a > b),
        (dtype, _) => return each_native!(dtype, T => numbers::<T>(cpu, op, inputs)),
    }?)
}

pub(super) fn compare(cpu: &Cpu, op: CompareOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
    fn typed<T: Primitive + Pod>(cpu: &Cpu, op: CompareOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
        Ok(match op {
            CompareOp::Equal => map(cpu, inputs, |[a, b]: [T; 2]| a == b),
            CompareOp::NotEqual => map(cpu, inputs, |[a, b]: [T; 2]| a != b),
            CompareOp::Less => map(cpu, inputs, |[a, b]: [T; 2]| a < b),
            CompareOp::LessEqual => map(cpu, inputs, |[a, b]: [T; 2]| a <= b),
            CompareOp::Greater => map(cpu, inputs, |[a, b]: [T; 2]| a > b),
            CompareOp::GreaterEqual => map(cpu, inputs, |[a, b]: [T; 2]| a >= b),
            _ => return Err(Stop::UNSUPPORTED),
        }?)
    }
    each_native!(bool_as_byte(inputs[0].dtype), T => typed::<T>(cpu, op, inputs))
}

pub(super) fn affine(cpu: &Cpu, inputs: [Input<'_>; 3]) -> Attempt<HostData> {
    each_native!(inputs[0].dtype, T => map(cpu, inputs, |[x, mul, add]: [T; 3]| x.times(mul).plus(add)))
}

pub(super) fn clamp(cpu: &Cpu, inputs: [Input<'_>; 3]) -> Attempt<HostData> {
    each_native!(inputs[0].dtype, T => map(cpu, inputs, |[x, low, high]: [T; 3]| minimum(maximum(x, low), high)))
}

pub(super) fn if_else(cpu: &Cpu, inputs: [Input<'_>; 3]) -> Attempt<HostData> {
    /// Chooses among the bits, which is the same for all dtypes of a size.
    fn select<T: Pod>([condition, yes, no]: Blocks<'_>, output: &mut [u8]) {
        let output: &mut [T] = cast_slice_mut(output);
        let (condition, yes, no) = (&condition[..output.len()], first(yes, output.len()), first(no, output.len()));
        for at in 0..output.len() {
            output[at] = std::hint::select_unpredictable(condition[at] != 0, yes[at], no[at]);
        }
    }
    let dtype = inputs[1].dtype;
    if dtype == DType::Bool {
        return Ok(map_plainly(cpu, inputs, 1, |[holds, yes, no]: [u8; 3]| holds & yes | !holds & no != 0)?);
    }
    let select = match dtype.size() {
        1 => select::<u8>,
        2 => select::<u16>,
        4 => select::<u32>,
        _ => select::<u64>,
    };
    match_dtype!(dtype, T in numbers => {
        Ok(map_blocks::<T>(cpu, &inputs, 1, &|blocks, output| select(blocks, cast_slice_mut(output)))?)
    }, _ => Err(Stop::UNSUPPORTED))
}
