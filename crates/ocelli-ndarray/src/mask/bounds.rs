//! The box around a mask. Each row is ORed together, and only one that has a pixel is searched: outside the columns
//! that other rows have reached.

use std::ops::Range;

use fearless_simd::prelude::*;
use ocelli_core::{HostData, Result};

use super::{STREAMS, Stack, streams};
use crate::bits::{WORD, nonzero_bits};
use crate::cpu::Cpu;
use crate::dense::produce;
use crate::simd::dispatch;

/// The rows and the columns that hold a mask's pixels. Both are `0..0` if it has none.
#[derive(Default)]
pub(super) struct Bounds {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl Bounds {
    #[inline(always)]
    pub(super) fn of<S: Simd>(simd: S, mask: &[u8], width: usize) -> Self {
        let (mut top, mut bottom, mut left, mut right) = (usize::MAX, 0, width, 0);
        for rows in streams(mask.len() / width) {
            let (lanes, mut any) = (S::u8s::LEN, [S::u8s::splat(simd, 0); STREAMS]);
            let sources = rows.map(|y| &mask[y * width..][..width]);
            for x in (0..width / lanes).map(|vector| vector * lanes) {
                for (any, source) in any.iter_mut().zip(sources) {
                    *any |= S::u8s::from_slice(simd, &source[x..x + lanes]);
                }
            }
            for (stream, y) in rows.into_iter().enumerate() {
                let rest = sources[stream][width / lanes * lanes..].iter().fold(0, |any, pixel| any | pixel);
                if (any[stream] | rest).simd_eq(0).all_true() {
                    continue;
                }
                (top, bottom) = (top.min(y), bottom.max(y + 1));
                let from_row = &mask[y * width..];
                for x in (0..left).step_by(WORD) {
                    let word = nonzero_bits(simd, from_row, x, left);
                    if word != 0 {
                        left = x + word.trailing_zeros() as usize;
                        break;
                    }
                }
                for x in (right..width).step_by(WORD) {
                    let word = nonzero_bits(simd, from_row, x, width);
                    if word != 0 {
                        right = x + WORD - word.leading_zeros() as usize;
                    }
                }
            }
        }
        if bottom == 0 { Self::default() } else { Self { rows: top..bottom, columns: left..right } }
    }
}

pub(super) fn bounds(cpu: &Cpu, masks: &Stack) -> Result<HostData> {
    produce(cpu, masks.count * 4, 4, masks.area().div_ceil(16), &|start, output: &mut [i32]| {
        for (edges, index) in output.as_chunks_mut().0.iter_mut().zip(start / 4..) {
            let Bounds { rows, columns } =
                dispatch!(cpu.level(), simd => Bounds::of(simd, masks.mask(index), masks.width));
            *edges = [columns.start, rows.start, columns.end.max(1) - 1, rows.end.max(1) - 1].map(|edge| edge as i32);
        }
        Ok(())
    })
}
