//! Packs masks to bits, 64 pixels to a comparison.

use std::array::from_fn;
use std::cell::Cell;

use fearless_simd::Simd;
use ocelli_core::{HostData, Result};

use super::{STREAMS, Stack, streams};
use crate::bits::{WORD, equal_bits, nonzero_bits};
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::simd::dispatch;

pub(super) fn pack(cpu: &Cpu, masks: &Stack) -> Result<HostData> {
    let (pixels, width, row_len) = (masks.pixels.as_bytes(), masks.width, masks.width.div_ceil(8));
    produce(cpu, masks.count * masks.height * row_len, row_len, 2, &|start, output: &mut [u8]| {
        dispatch!(cpu.level(), simd => pack_rows(simd, &pixels[start / row_len * width..], width, output));
        Ok(())
    })
}

#[inline(always)]
fn pack_rows<S: Simd>(simd: S, pixels: &[u8], width: usize, output: &mut [u8]) {
    let (row_len, words) = (width.div_ceil(8), width / WORD);
    // A group may hold a row twice.
    let output = Cell::from_mut(output).as_slice_of_cells();
    let write =
        |cells: &[Cell<u8>], bits: u64| cells.iter().zip(bits.to_le_bytes()).for_each(|(cell, byte)| cell.set(byte));
    for rows in streams(output.len() / row_len) {
        let sources: [_; STREAMS] = from_fn(|at| &pixels[rows[at] * width..].as_chunks::<WORD>().0[..words]);
        let targets: [_; STREAMS] = from_fn(|at| &output[rows[at] * row_len..].as_chunks::<8>().0[..words]);
        for word in 0..words {
            for (source, target) in sources.iter().zip(targets) {
                write(&target[word], !equal_bits(simd, &source[word], &[0; WORD]));
            }
        }
        if !width.is_multiple_of(WORD) {
            for y in rows {
                let bits = nonzero_bits(simd, &pixels[y * width..], words * WORD, width);
                write(&output[y * row_len..][8 * words..row_len], bits);
            }
        }
    }
}
