//! One walk over the blocks of operands of one shape, which applies a function to each element.
//!
//! Every loop is compiled for many dtypes, so what is generic here is kept short.

use bytemuck::{Pod, cast_slice};
use ocelli_core::{DType, HostData, Primitive, Result};

use super::vectorized;
use crate::cpu::{Cpu, Input};
use crate::dense::{Blocks, for_each_block, produce};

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
        for_each_block(cpu, inputs, start..start + output.len(), &mut |positions, blocks| {
            kernel(blocks, &mut output[positions.start - start..positions.end - start]);
        });
        Ok(())
    })
}

/// Applies `function` to each element of the inputs.
#[inline]
pub(super) fn map<T: Primitive + Pod, U: Primitive, const N: usize>(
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
pub(crate) fn map_vectorized<T: Pod, U: Primitive, const N: usize>(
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
pub(super) fn first<T: Pod>(block: &[u8], len: usize) -> &[T] {
    &cast_slice(block)[..len]
}
