//! Elementwise operations: one walk over the operands' blocks, and a one-line loop for each operation.

use ocelli_core::backend::{Attempt, BinaryOp, CompareOp, Stop, UnaryOp, match_dtype};
use ocelli_core::{DType, HostData, Primitive, Result};

use super::number::{Number, convert, maximum, minimum};
use super::{each_native, vectorized};
use crate::cpu::{Cpu, Input};
use crate::dense::{Reader, produce};

/// What a call of the C library's `exp` or `log` costs, in copied elements.
const TRANSCENDENTAL: usize = 16;

/// Computes a block of the output from equally long blocks of the inputs.
type Kernel<'a, T, U, const N: usize> = dyn Fn([&[T]; N], &mut [U]) + Sync + 'a;

/// Runs `kernel` over inputs of one shape.
pub(super) fn map_blocks<T: Primitive, U: Primitive, const N: usize>(
    cpu: &Cpu,
    inputs: [Input<'_>; N],
    cost: usize,
    kernel: &Kernel<'_, T, U, N>,
) -> Result<HostData> {
    let mut whole = [&[][..]; N];
    for (whole, input) in whole.iter_mut().zip(inputs) {
        *whole = &input.buffer.as_slice::<T>()?[input.layout.offset()..];
    }
    let are_dense = inputs.iter().all(|input| input.layout.is_contiguous());
    produce(cpu, inputs[0].layout.len(), 1, cost, &|mut start, mut output| {
        if are_dense {
            kernel(whole.map(|values| &values[start..][..output.len()]), output);
            return Ok(());
        }
        let mut readers = inputs.map(|input| Reader::<T>::new(input).expect("the dtype was checked above"));
        while !output.is_empty() {
            let len = readers.iter().fold(output.len(), |len, reader| len.min(reader.block(start)));
            let block = output.split_off_mut(..len).expect("the block fits");
            kernel(readers.each_mut().map(|reader| reader.read(start..start + len)), block);
            start += len;
        }
        Ok(())
    })
}

/// Applies `function` to each element of the inputs.
#[inline]
fn map<T: Primitive, U: Primitive, const N: usize>(
    cpu: &Cpu,
    inputs: [Input<'_>; N],
    function: impl Fn([T; N]) -> U + Sync,
) -> Result<HostData> {
    // Scalar operands stay in registers. That is a second loop for each operation, so only the usual dtypes have it.
    if const { N > 1 && matches!(T::DTYPE, DType::U8 | DType::I32 | DType::F32 | DType::F64) }
        && let Some(scalars) = scalars_after_first::<T, N>(&inputs)
    {
        return map_blocks(cpu, [inputs[0]], 1, &|first, output| {
            let (function, scalars) = (&function, scalars);
            let with_first =
                move |[x]: [T; 1]| function(std::array::from_fn(|at| if at == 0 { x } else { scalars[at] }));
            vectorized(
                cpu,
                #[inline(always)]
                move || apply(first, output, with_first),
            );
        });
    }
    map_blocks(cpu, inputs, 1, &|inputs, output| {
        vectorized(
            cpu,
            #[inline(always)]
            || apply(inputs, output, &function),
        );
    })
}

/// The value of each input, if all but the first have only one.
fn scalars_after_first<T: Primitive, const N: usize>(inputs: &[Input<'_>; N]) -> Option<[T; N]> {
    let mut scalars = [T::ZERO; N];
    for (scalar, input) in scalars.iter_mut().zip(inputs).skip(1) {
        let &[only] = &input.buffer.as_slice().ok()?[input.layout.span()] else { return None };
        *scalar = only;
    }
    Some(scalars)
}

#[inline(always)]
fn apply<T: Copy, U, const N: usize>(inputs: [&[T]; N], output: &mut [U], function: impl Fn([T; N]) -> U) {
    // Zipped iterators need no bounds checks. With fewer than three inputs the last stands in, and is not read again.
    let [a, b, c] = [0, 1, 2].map(|operand| inputs[operand.min(N - 1)]);
    for (((output, &a), &b), &c) in output.iter_mut().zip(a).zip(b).zip(c) {
        *output = function(std::array::from_fn(|operand| [a, b, c][operand]));
    }
}

/// Applies a function of the C library, which no vector speeds up.
fn map_slowly<T: Primitive>(cpu: &Cpu, input: Input<'_>, function: impl Fn(T) -> T + Sync) -> Result<HostData> {
    map_blocks(cpu, [input], TRANSCENDENTAL, &|inputs, output| apply(inputs, output, |[x]| function(x)))
}

pub(super) fn cast(cpu: &Cpu, input: Input<'_>, to: DType) -> Attempt<HostData> {
    fn from<T: Primitive>(cpu: &Cpu, input: Input<'_>, to: DType) -> Attempt<HostData> {
        // Widening to `f32` is the cast that pipelines wait for; the other hundred are built once, not twice.
        match to {
            DType::F32 => Ok(map(cpu, [input], |[x]| convert::<T, f32>(x))?),
            _ => each_native!(to, U and bool => map_blocks(cpu, [input], 1, &|inputs, output| {
                apply(inputs, output, |[x]| convert::<T, U>(x));
            })),
        }
    }
    each_native!(input.dtype, T and bool => from::<T>(cpu, input, to))
}

pub(super) fn unary(cpu: &Cpu, op: UnaryOp, input: Input<'_>) -> Attempt<HostData> {
    match op {
        UnaryOp::Not => Ok(map(cpu, [input], |[x]: [bool; 1]| !x)?),
        UnaryOp::Neg => each_native!(input.dtype, T => map(cpu, [input], |[x]: [T; 1]| x.negated())),
        UnaryOp::Abs => each_native!(input.dtype, T => map(cpu, [input], |[x]: [T; 1]| x.magnitude())),
        _ => match_dtype!(input.dtype, T in [f32, f64] => {
            Ok(match op {
                UnaryOp::Sqrt => map(cpu, [input], |[x]: [T; 1]| x.sqrt()),
                UnaryOp::Round => map(cpu, [input], |[x]: [T; 1]| x.round_ties_even()),
                UnaryOp::Exp => map_slowly(cpu, input, T::exp),
                UnaryOp::Log => map_slowly(cpu, input, T::ln),
                UnaryOp::Sigmoid => map_slowly(cpu, input, |x: T| 1.0 / (1.0 + (-x).exp())),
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
        (DType::Bool, BinaryOp::And) => map(cpu, inputs, |[a, b]: [bool; 2]| a & b),
        (DType::Bool, BinaryOp::Or) => map(cpu, inputs, |[a, b]: [bool; 2]| a | b),
        (DType::Bool, BinaryOp::Xor) => map(cpu, inputs, |[a, b]: [bool; 2]| a ^ b),
        (DType::Bool, BinaryOp::SaturatingSub) => map(cpu, inputs, |[a, b]: [bool; 2]| a & !b),
        (dtype, _) => return each_native!(dtype, T => numbers::<T>(cpu, op, inputs)),
    }?)
}

pub(super) fn compare(cpu: &Cpu, op: CompareOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
    fn typed<T: Primitive>(cpu: &Cpu, op: CompareOp, inputs: [Input<'_>; 2]) -> Attempt<HostData> {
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
    each_native!(inputs[0].dtype, T and bool => typed::<T>(cpu, op, inputs))
}

pub(super) fn affine(cpu: &Cpu, inputs: [Input<'_>; 3]) -> Attempt<HostData> {
    each_native!(inputs[0].dtype, T => map(cpu, inputs, |[x, mul, add]: [T; 3]| x.times(mul).plus(add)))
}

pub(super) fn clamp(cpu: &Cpu, inputs: [Input<'_>; 3]) -> Attempt<HostData> {
    each_native!(inputs[0].dtype, T => map(cpu, inputs, |[x, low, high]: [T; 3]| minimum(maximum(x, low), high)))
}

pub(super) fn if_else(cpu: &Cpu, condition: Input<'_>, [if_true, if_false]: [Input<'_>; 2]) -> Attempt<HostData> {
    fn typed<T: Primitive>(cpu: &Cpu, condition: Input<'_>, choices: [Input<'_>; 2]) -> Result<HostData> {
        produce(cpu, condition.layout.len(), 1, 1, &|first, output: &mut [T]| {
            let (mut yes, mut no) = (Reader::<T>::new(choices[0])?, Reader::<T>::new(choices[1])?);
            let (mut condition, mut start, end) = (Reader::<bool>::new(condition)?, first, first + output.len());
            while start < end {
                let block = start..end.min(start + condition.block(start).min(yes.block(start)).min(no.block(start)));
                let (output, holds) = (&mut output[start - first..block.end - first], condition.read(block.clone()));
                let choices = yes.read(block.clone()).iter().zip(no.read(block.clone()));
                for ((output, &holds), (&yes, &no)) in output.iter_mut().zip(holds).zip(choices) {
                    *output = std::hint::select_unpredictable(holds, yes, no);
                }
                start = block.end;
            }
            Ok(())
        })
    }
    match_dtype!(if_true.dtype, T in all => Ok(typed::<T>(cpu, condition, [if_true, if_false])?), _ => Err(Stop::UNSUPPORTED))
}
