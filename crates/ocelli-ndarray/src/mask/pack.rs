//! Packs masks to bits, 64 pixels to a comparison.

use fearless_simd::Simd;
use ocelli_core::{HostData, Result};

use super::{Stack, streams};
use crate::bits::{WORD, equal_bits, nonzero_words};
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
    for rows in streams(output.len() / row_len) {
        let sources = rows.map(|y| &pixels[y * width..].as_chunks::<WORD>().0[..words]);
        for word in 0..words {
            for (source, y) in sources.iter().zip(rows) {
                let bits = !equal_bits(simd, &source[word], &[0; WORD]);
                output[y * row_len + 8 * word..][..8].copy_from_slice(&bits.to_le_bytes());
            }
        }
        for y in rows {
            if let Some(bits) = nonzero_words(simd, &pixels[y * width + words * WORD..], width % WORD).next() {
                let rest = &mut output[y * row_len..][8 * words..row_len];
                rest.copy_from_slice(&bits.to_le_bytes()[..rest.len()]);
            }
        }
    }
}
