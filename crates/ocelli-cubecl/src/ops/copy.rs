//! Operations that move elements without looking at them. A unit writes one word.

use cubecl::prelude::*;
use ocelli_core::{DType, Result};

use crate::argument::scalars;
use crate::element::{lanes, mask, place};
use crate::gpu::Input;
use crate::launch::Grid;
use crate::strided::{Strided, untyped};
use crate::{Buffer, Gpu};

/// A buffer with `word` in each of its words.
pub(crate) fn filled(gpu: &Gpu, dtype: DType, len: usize, word: u32) -> Result<Buffer> {
    let mut output = gpu.alloc(dtype, len)?;
    gpu.launch(fill_words::expand, Grid::units(output.words()), (&mut output, word))?;
    Ok(output)
}

#[cube]
fn fill_words(output: &mut Array<u32>, word: u32) {
    if ABSOLUTE_POS < output.len() {
        output[ABSOLUTE_POS] = word;
    }
}

/// The elements of a view of any dtype, side by side.
pub(crate) fn copy(gpu: &Gpu, input: Input<'_>) -> Result<Buffer> {
    let mut output = gpu.alloc(input.dtype, input.layout.len())?;
    gpu.launch(copy_words::expand, Grid::units(output.words()), (untyped(input), &mut output))?;
    Ok(output)
}

#[cube]
fn copy_words(input: &Strided, output: &mut Array<u32>) {
    let dtype = input.dtype;
    if ABSOLUTE_POS < output.len() {
        if comptime!(dtype.size() == 8) {
            let (low, high) = input.pair(ABSOLUTE_POS / 2);
            output[ABSOLUTE_POS] = select(ABSOLUTE_POS % 2 == 1, high, low);
        } else {
            let lanes = comptime!(lanes(dtype));
            let mut word = 0u32;
            for lane in 0..lanes {
                word |= place(input.bits(ABSOLUTE_POS * lanes + lane), lane, dtype);
            }
            output[ABSOLUTE_POS] = word;
        }
    }
}

scalars! {
    /// A source `[outer, choices, inner]` and its indices `[outer, chosen, inner]`.
    struct Choice {
        choices: usize,
        chosen: usize,
        inner: usize,
    }
}

/// The source's elements at `indices` along `axis`, or zero where an index is outside it.
pub(super) fn gather(gpu: &Gpu, source: Input<'_>, indices: Input<'_>, axis: usize) -> Result<Buffer> {
    let shape = indices.layout.shape();
    let choice =
        Choice { choices: source.layout.shape()[axis], chosen: shape[axis], inner: shape[axis + 1..].iter().product() };
    let mut output = gpu.alloc(source.dtype, indices.layout.len())?;
    gpu.launch(gather_words::expand, Grid::units(output.words()), (untyped(source), indices, &mut output, choice))?;
    Ok(output)
}

#[cube]
fn gather_words(source: &Strided, indices: &Strided, output: &mut Array<u32>, choice: Choice) {
    let lanes = comptime!(lanes(source.dtype));
    if ABSOLUTE_POS < output.len() {
        let mut word = 0u32;
        for lane in 0..lanes {
            let index = ABSOLUTE_POS * lanes + lane;
            // Without its sign, a negative index is too large.
            let chosen = indices.bits(index) as usize;
            if chosen < choice.choices {
                let outer = index / (choice.chosen * choice.inner);
                let bits = source.bits((outer * choice.choices + chosen) * choice.inner + index % choice.inner);
                word |= place(bits, lane, source.dtype);
            }
        }
        output[ABSOLUTE_POS] = word;
    }
}

scalars! {
    /// Where an input's rows go in the output.
    struct Slot {
        rows: usize,
        len: usize,
        /// The most words that one row touches.
        words: usize,
        start: usize,
        pitch: usize,
    }
}

/// The inputs end to end along `axis`, with a launch for each.
pub(super) fn concat(gpu: &Gpu, inputs: &[Input<'_>], axis: usize) -> Result<Buffer> {
    let (dtype, rows) = (inputs[0].dtype, inputs[0].layout.shape()[..axis].iter().product());
    let mut output = gpu.alloc(dtype, inputs.iter().map(|input| input.layout.len()).sum())?;
    let (mut start, pitch) = (0, output.len / rows);
    for &input in inputs {
        let len = input.layout.len() / rows;
        let slot = Slot { rows, len, words: (len - 1).div_ceil(lanes(dtype)) + 1, start, pitch };
        gpu.launch(insert_rows::expand, Grid::units(rows * slot.words), (untyped(input), &mut output, slot))?;
        start += len;
    }
    Ok(output)
}

/// A row's first and last word may hold elements of other rows, so there a unit replaces only its own lanes.
#[cube]
fn insert_rows(input: &Strided, output: &mut Array<Atomic<u32>>, slot: Slot) {
    let lanes = comptime!(lanes(input.dtype));
    let row = ABSOLUTE_POS / slot.words;
    if row < slot.rows {
        let start = row * slot.pitch + slot.start;
        let target = start / lanes + ABSOLUTE_POS % slot.words;
        let mut word = 0u32;
        let mut own = 0u32;
        for lane in 0..lanes {
            let column = target * lanes + lane - start;
            if column < slot.len {
                word |= place(input.bits(row * slot.len + column), lane, input.dtype);
                own |= place(comptime!(mask(input.dtype)), lane, input.dtype);
            }
        }
        if own == u32::MAX {
            output[target].store(word);
        } else if own != 0 {
            output[target].fetch_and(own ^ u32::MAX);
            output[target].fetch_or(word);
        }
    }
}
