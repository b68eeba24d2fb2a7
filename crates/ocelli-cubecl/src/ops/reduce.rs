//! Folds of rows, as a tree.
//!
//! Every partial result is a pair of words: a 64-bit integer sum, a float sum, or a key with its index. A *team* of
//! units folds one chunk of a row into a pair. Passes repeat on the pairs until each row has one, and a last launch
//! turns those into the output's dtype. The order is fixed, so float sums are the same on every run.

use cubecl::prelude::*;
use ocelli_core::backend::{Attempt, ReduceOp, Stop};
use ocelli_core::{DType, Layout, Result};

use super::cast::{integer, pair_to_f32};
use crate::argument::{Const, scalars};
use crate::element::{is_nan, lanes, mask, place, sort_key, widen};
use crate::gpu::Input;
use crate::launch::{Grid, UNITS};
use crate::strided::{Strided, untyped};
use crate::{Buffer, Gpu};

/// The most values that a unit folds in a pass. Two passes then fold 2^28 values. Not tuned on a card.
const MAX_PER_UNIT: usize = 64;

/// The fewest values for which a unit joins a team, as each doubling of a team costs a barrier. Not tuned on a card.
const MIN_PER_UNIT: usize = 4;

/// What a pair holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Fold {
    /// The low and the high word.
    IntegerSum,
    /// The bits of an `f32`, and nothing.
    FloatSum,
    /// The greatest key, and the first index in the row that has it.
    Best,
}

scalars! {
    /// One pass over `[rows, len]`, which writes the pairs `[chunks, rows]`.
    struct Pass {
        rows: usize,
        len: usize,
        chunks: usize,
        /// The units that share a chunk: a power of two.
        team: usize,
        /// What reverses the order of the keys, for a minimum.
        flip: u32,
    }
}

pub(super) fn reduce(gpu: &Gpu, input: Input<'_>, op: ReduceOp, axes: usize) -> Attempt<Buffer> {
    let len: usize = input.layout.shape().iter().rev().take(axes).product();
    let rows = input.layout.len() / len;
    let fold = match op {
        ReduceOp::Sum | ReduceOp::Mean if input.dtype.is_float() => Fold::FloatSum,
        ReduceOp::Sum | ReduceOp::Mean => Fold::IntegerSum,
        ReduceOp::Min | ReduceOp::Max | ReduceOp::ArgMax => Fold::Best,
        _ => return Err(Stop::UNSUPPORTED),
    };
    let flip = if op == ReduceOp::Min { mask(input.dtype) } else { 0 };
    let mut pairs = fold_once(gpu, input, rows, fold, flip)?;
    while pairs.len > rows {
        let layout = Layout::contiguous(&[pairs.len / rows, rows])?.permute(&[1, 0])?;
        pairs = fold_once(gpu, pairs.view(&layout), rows, fold, flip)?;
    }

    let dtype = op.output_dtype(input.dtype);
    if dtype.size() == 8 {
        return Ok(Buffer { dtype, ..pairs });
    }
    let mut output = gpu.alloc(dtype, rows)?;
    let grid = Grid::units(output.words());
    match op {
        ReduceOp::ArgMax => gpu.launch(take_indices::expand, grid, (&pairs, &mut output))?,
        ReduceOp::Min | ReduceOp::Max => {
            gpu.launch(take_values::expand, grid, (&pairs, untyped(input), &mut output, len))?
        }
        _ => {
            let divisor = if op == ReduceOp::Mean { len as f32 } else { 1.0 };
            gpu.launch(divide_sums::expand, grid, (&pairs, &mut output, divisor, Const(fold)))?;
        }
    }
    Ok(output)
}

fn fold_once(gpu: &Gpu, input: Input<'_>, rows: usize, fold: Fold, flip: u32) -> Result<Buffer> {
    let len = input.layout.len() / rows;
    // Where a row's values lie apart, neighbouring units do better to read neighbouring rows.
    let [merged] = Layout::coalesce([*input.layout]);
    let scattered = rows >= UNITS && merged.strides().last().is_some_and(|stride| stride.abs() > 1);
    let team = if scattered { 1 } else { (len / MIN_PER_UNIT).next_power_of_two().min(UNITS) };
    let pass = Pass { rows, len, chunks: len.div_ceil(team * MAX_PER_UNIT), team, flip };
    let mut pairs = gpu.alloc(DType::U64, pass.chunks * rows)?;
    let input = if input.dtype == DType::Bool { untyped(input) } else { input };
    gpu.launch(fold_chunks::expand, Grid::units(pairs.len * team), (input, &mut pairs, pass, Const(fold)))?;
    Ok(pairs)
}

/// The input is `u64` in the passes after the first, and then holds pairs.
#[cube]
fn fold_chunks(input: &Strided, pairs: &mut Array<u32>, pass: Pass, #[comptime] fold: Fold) {
    let unit = UNIT_POS as usize;
    let task = ABSOLUTE_POS / pass.team;
    let member = unit % pass.team;
    let chunk = task / pass.rows;
    let start = task % pass.rows * pass.len;

    let mut first = 0u32;
    let mut second = comptime!(if fold == Fold::Best { u32::MAX } else { 0 }).runtime();
    if chunk < pass.chunks {
        let mut column = chunk * pass.team * MAX_PER_UNIT + member;
        let end = ((chunk + 1) * pass.team * MAX_PER_UNIT).min(pass.len);
        while column < end {
            let (a, b) = lift(input, start, column, pass.flip, fold);
            let (c, d) = merge(first, second, a, b, fold);
            first = c;
            second = d;
            column += pass.team;
        }
    }

    let mut firsts = SharedMemory::<u32>::new(UNITS);
    let mut seconds = SharedMemory::<u32>::new(UNITS);
    let mut half = pass.team / 2;
    while half > 0 {
        firsts[unit] = first;
        seconds[unit] = second;
        sync_cube();
        if member < half {
            let (c, d) = merge(first, second, firsts[unit + half], seconds[unit + half], fold);
            first = c;
            second = d;
        }
        sync_cube();
        half /= 2;
    }
    if member == 0 && chunk < pass.chunks {
        pairs[2 * task] = first;
        pairs[2 * task + 1] = second;
    }
}

/// The pair of one element.
#[cube]
fn lift(input: &Strided, start: usize, column: usize, flip: u32, #[comptime] fold: Fold) -> (u32, u32) {
    let dtype = input.dtype;
    if comptime!(fold == Fold::IntegerSum || dtype == DType::U64) {
        integer(input, start + column)
    } else {
        let bits = input.bits(start + column);
        let first = match fold {
            Fold::Best => select(is_nan(bits, dtype), comptime!(mask(dtype)), sort_key(bits, dtype) ^ flip),
            _ => widen(bits, dtype),
        };
        (first, column as u32)
    }
}

/// The pair of two pairs, `(a, b)` and `(c, d)`.
#[cube]
fn merge(a: u32, b: u32, c: u32, d: u32, #[comptime] fold: Fold) -> (u32, u32) {
    let first = match fold {
        Fold::IntegerSum => a + c,
        Fold::FloatSum => u32::reinterpret(f32::reinterpret(a) + f32::reinterpret(c)),
        Fold::Best => a.max(c),
    };
    let second = match fold {
        Fold::Best => select(a == c, b.min(d), select(a > c, b, d)),
        _ => b + d + u32::cast_from(first < a),
    };
    (first, second)
}

#[cube]
fn take_indices(pairs: &Array<u32>, output: &mut Array<u32>) {
    if ABSOLUTE_POS < output.len() {
        output[ABSOLUTE_POS] = pairs[2 * ABSOLUTE_POS + 1];
    }
}

#[cube]
fn take_values(pairs: &Array<u32>, input: &Strided, output: &mut Array<u32>, len: usize) {
    let lanes = comptime!(lanes(input.dtype));
    if ABSOLUTE_POS < output.len() {
        let mut word = 0u32;
        for lane in 0..lanes {
            let row = ABSOLUTE_POS * lanes + lane;
            word |= place(input.bits(row * len + pairs[2 * row + 1] as usize), lane, input.dtype);
        }
        output[ABSOLUTE_POS] = word;
    }
}

#[cube]
fn divide_sums(pairs: &Array<u32>, output: &mut Array<f32>, divisor: f32, #[comptime] fold: Fold) {
    if ABSOLUTE_POS < output.len() {
        let low = pairs[2 * ABSOLUTE_POS];
        // No sum of 2^31 elements of 32 bits reaches 2^63, so it may be read with a sign.
        let sum = match fold {
            Fold::FloatSum => f32::reinterpret(low),
            _ => pair_to_f32(low, pairs[2 * ABSOLUTE_POS + 1], true),
        };
        output[ABSOLUTE_POS] = select(divisor == 1.0, sum, sum / divisor);
    }
}
