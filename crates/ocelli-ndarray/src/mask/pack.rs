//! Packs masks to bits, 64 pixels to a comparison.

use fearless_simd::Simd;
use ocelli_core::{HostData, Result};

use super::Stack;
use crate::bits::{WORD, equal_bits, nonzero_words};
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::prefetch::prefetch_beyond;
use crate::simd::dispatch;

pub(super) fn pack(cpu: &Cpu, masks: &Stack) -> Result<HostData> {
    let (pixels, width, row_len) = (masks.pixels.as_bytes(), masks.width, masks.width.div_ceil(8));
    // Rows of whole bytes leave no gaps, so they are packed as one.
    let is_seamless = width.is_multiple_of(8);
    produce(cpu, masks.count * masks.height * row_len, row_len, 2, &|start, output: &mut [u8]| {
        let (step, len) = if is_seamless { (output.len(), 8 * output.len()) } else { (row_len, width) };
        for (row, y) in output.chunks_mut(step).zip(start / row_len..) {
            dispatch!(cpu.level(), simd => pack_row(simd, &pixels[y * width..], len, row));
        }
        Ok(())
    })
}

/// Packs the first `len` of `pixels`.
#[inline(always)]
fn pack_row<S: Simd>(simd: S, pixels: &[u8], len: usize, bytes: &mut [u8]) {
    let (whole, rest) = bytes.split_at_mut(len / WORD * 8);
    for (word, pixels) in whole.as_chunks_mut().0.iter_mut().zip(pixels.as_chunks::<WORD>().0) {
        prefetch_beyond(pixels);
        *word = (!equal_bits(simd, pixels, &[0; WORD])).to_le_bytes();
    }
    if let Some(word) = nonzero_words(simd, &pixels[8 * whole.len()..], len % WORD).next() {
        rest.copy_from_slice(&word.to_le_bytes()[..rest.len()]);
    }
}
