//! Packs masks to bits, 64 pixels to a comparison.

use ocelli_core::{HostData, Result};

use super::Stack;
use crate::bits::nonzero_words;
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::simd::dispatch;

pub(super) fn pack(cpu: &Cpu, masks: &Stack) -> Result<HostData> {
    let (pixels, width, row_len) = (masks.pixels.as_bytes(), masks.width, masks.width.div_ceil(8));
    produce(cpu, masks.count * masks.height * row_len, row_len, 2, &|start, output: &mut [u8]| {
        dispatch!(cpu.level(), simd => {
            for (row, y) in output.chunks_exact_mut(row_len).zip(start / row_len..) {
                let (mut words, (whole, rest)) = (nonzero_words(simd, &pixels[y * width..], width), row.as_chunks_mut());
                for (bytes, word) in whole.iter_mut().zip(&mut words) {
                    *bytes = word.to_le_bytes();
                }
                if let Some(word) = words.next() {
                    rest.copy_from_slice(&word.to_le_bytes()[..rest.len()]);
                }
            }
        });
        Ok(())
    })
}
