//! Operations that move elements without looking at them. A unit writes one word.

use cubecl::prelude::*;
use ocelli_core::{DType, Result};

use crate::element::{lanes, place};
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
            output[ABSOLUTE_POS] = select(ABSOLUTE_POS % 2 == 0, low, high);
        } else {
            let lanes = comptime!(lanes(dtype));
            let mut word = 0u32;
            #[unroll]
            for lane in 0..lanes {
                word |= place(input.bits(ABSOLUTE_POS * lanes + lane), lane, dtype);
            }
            output[ABSOLUTE_POS] = word;
        }
    }
}
