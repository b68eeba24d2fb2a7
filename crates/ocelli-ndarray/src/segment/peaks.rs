//! Peaks, by elimination in growing windows.
//!
//! The candidates are first compared with their neighbours, 64 at a time, which leaves few. Each of those is then compared
//! with windows that grow until one beats it or has the full reach. The survivors of a window lie farther apart than its
//! radius, so each size of window costs a bounded number of passes over the image: the time is O(n log reach) at worst.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{DType, HostData};

use super::keys::dense_as;
use crate::bits::{WORD, lowest_bits, nonzero_bits, set_bits};
use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::simd::{Lane, dispatch};

/// The ratio of one window's radius to the last one's. With 3, a small reach takes one or two windows.
const GROWTH: usize = 3;
/// What an element costs, in copied ones.
const COST: usize = 4;

pub(super) fn peaks(cpu: &Cpu, image: Input<'_>, candidates: Input<'_>, reach: [usize; 3]) -> Attempt<HostData> {
    // `f32` holds every narrower value, so these need no loops of their own.
    let dtype = if image.dtype.size() < 4 && image.dtype != DType::U8 { DType::F32 } else { image.dtype };
    let (values, candidates) = (dense_as(cpu, image, dtype)?, dense(cpu, candidates)?);
    let (candidates, [_, sides @ ..]) = (candidates.as_bytes(), image.dims::<4>());
    let mut steps: Vec<_> = (0..27).map(|n| [n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1]).collect();
    steps.retain(|step: &[isize; 3]| *step != [0; 3] && (0..3).all(|axis| step[axis].unsigned_abs() <= reach[axis]));
    // The nearest neighbours eliminate the most.
    steps.sort_by_key(|step| step.iter().map(|step| step.abs()).sum::<isize>());
    match_dtype!(dtype, T in [u8, f32, f64, i32, u32, i64, u64] => {
        let images = Images { values: values.as_slice::<T>()?, sides, reach, steps: &steps };
        Ok(produce::<bool>(cpu, candidates.len(), sides[2], COST, &|start, output| {
            output.fill(false);
            dispatch!(cpu.level(), simd => images.find(simd, candidates, start, output));
            Ok(())
        })?)
    }, _ => Err(Stop::UNSUPPORTED))
}

struct Images<'a, T> {
    values: &'a [T],
    sides: [usize; 3],
    reach: [usize; 3],
    /// To the neighbours that are within reach.
    steps: &'a [[isize; 3]],
}

impl<T: Lane> Images<'_, T> {
    /// Sets the candidates that are unbeaten, in the rows that begin at `start`.
    #[simd]
    fn find<S: Simd>(&self, simd: S, candidates: &[u8], start: usize, output: &mut [bool]) {
        let [depth, height, width] = self.sides;
        for (row, output) in (start / width..).zip(output.chunks_exact_mut(width)) {
            let (z, y) = (row / height % depth, row % height);
            for x in (0..width).step_by(WORD) {
                let mut alive = nonzero_bits(simd, &candidates[row * width..], x, width);
                for &step @ [dz, dy, dx] in self.steps {
                    if alive == 0 {
                        break;
                    }
                    if z.wrapping_add_signed(dz) < depth && y.wrapping_add_signed(dy) < height {
                        // The first and the last of a row each lack a neighbour.
                        let (skipped, len) = (usize::from(dx < 0 && x == 0), width - x - usize::from(dx > 0));
                        let own = row * width + x + skipped;
                        let rival = own.wrapping_add_signed((dz * height as isize + dy) * width as isize + dx);
                        let beaten = beaten_bits(simd, &self.values[own..], &self.values[rival..], step < [0; 3]);
                        alive &= !(beaten << skipped & lowest_bits(len));
                    }
                }
                for x in set_bits(alive).map(|bit| x + bit) {
                    output[x] = self.is_unbeaten(row * width + x, [z, y, x]);
                }
            }
        }
    }

    /// Whether an element that has beaten its neighbours beats all within reach.
    #[inline(always)]
    fn is_unbeaten(&self, index: usize, place: [usize; 3]) -> bool {
        let ([_, height, width], own, mut radius) = (self.sides, self.values[index], 1);
        let origin = index - (place[0] * height + place[1]) * width - place[2];
        while self.reach.iter().any(|&reach| radius < reach) {
            radius = radius.saturating_mul(GROWTH);
            let [planes, rows, columns]: [Range<usize>; 3] = std::array::from_fn(|axis| {
                let radius = radius.min(self.reach[axis]);
                place[axis].saturating_sub(radius)..self.sides[axis].min(place[axis] + radius + 1)
            });
            for z in planes {
                for y in rows.clone() {
                    let first = origin + (z * height + y) * width + columns.start;
                    let rivals = &self.values[first..][..columns.len()];
                    let (earlier, later) = rivals.split_at(index.saturating_sub(first).min(rivals.len()));
                    if earlier.iter().fold(false, |any, &rival| any | (rival >= own))
                        || later.iter().fold(false, |any, &rival| any | (rival > own))
                    {
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// Bit `i` says whether `own[i]` loses to `rivals[i]`. It is clear where either slice has ended.
#[inline(always)]
fn beaten_bits<S: Simd, T: Lane>(simd: S, own: &[T], rivals: &[T], rivals_are_earlier: bool) -> u64 {
    let (Some(own), Some(rivals)) = (own.first_chunk::<WORD>(), rivals.first_chunk::<WORD>()) else {
        return beaten_bits_at_end(own, rivals, rivals_are_earlier);
    };
    let (lanes, mut bits) = (T::Vector::<S>::LEN, 0);
    for at in (0..WORD / lanes).map(|vector| vector * lanes) {
        let own = T::Vector::<S>::from_slice(simd, &own[at..at + lanes]);
        let rivals = T::Vector::<S>::from_slice(simd, &rivals[at..at + lanes]);
        bits |= if rivals_are_earlier { rivals.simd_ge(own) } else { rivals.simd_gt(own) }.to_bitmask() << at;
    }
    bits
}

#[cold]
fn beaten_bits_at_end<T: PartialOrd>(own: &[T], rivals: &[T], rivals_are_earlier: bool) -> u64 {
    let beaten = own.iter().zip(rivals).map(|(own, rival)| rival > own || rivals_are_earlier && rival == own);
    beaten.rev().fold(0, |bits, is_beaten| bits << 1 | u64::from(is_beaten))
}
