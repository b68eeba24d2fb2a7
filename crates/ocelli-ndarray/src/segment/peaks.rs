//! Peaks, by elimination in growing windows.
//!
//! Whole rows are first compared with their neighbours, which leaves few candidates. Each of those is then compared with
//! windows that grow until one beats it or has the full reach. The survivors of a window lie farther apart than its
//! radius, so each size of window costs a bounded number of passes over the image: the time is O(n log reach) at worst.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{DType, HostData, Primitive};

use super::keys::dense_as;
use crate::bits::{WORD, equal_bits, set_bits};
use crate::cpu::{Cpu, Input};
use crate::dense::{dense, produce};
use crate::simd::dispatch;

/// The ratio of one window's radius to the last one's. With 3, a small reach takes one or two windows.
const GROWTH: usize = 3;
/// What an element costs, in copied ones.
const COST: usize = 4;

pub(super) fn peaks(cpu: &Cpu, image: Input<'_>, candidates: Input<'_>, reach: [usize; 3]) -> Attempt<HostData> {
    // `f32` holds every narrower value, so these need no loops of their own.
    let dtype = if image.dtype.size() < 4 && image.dtype != DType::U8 { DType::F32 } else { image.dtype };
    let (values, candidates) = (dense_as(cpu, image, dtype)?, dense(cpu, candidates)?);
    let (candidates, [_, sides @ ..]) = (candidates.as_slice::<bool>()?, image.dims::<4>());
    let mut steps: Vec<_> = (0..27).map(|n| [n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1]).collect();
    steps.retain(|step: &[isize; 3]| *step != [0; 3] && (0..3).all(|axis| step[axis].unsigned_abs() <= reach[axis]));
    // The nearest neighbours eliminate the most.
    steps.sort_by_key(|step| step.iter().map(|step| step.abs()).sum::<isize>());
    match_dtype!(dtype, T in [u8, f32, f64, i32, u32, i64, u64] => {
        let images = Images { values: values.as_slice::<T>()?, sides, reach, steps: &steps };
        Ok(produce::<bool>(cpu, candidates.len(), sides[2], COST, &|start, output| {
            output.copy_from_slice(&candidates[start..][..output.len()]);
            dispatch!(cpu.level(), simd => images.eliminate(simd, start, output));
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

impl<T: Primitive + Pod> Images<'_, T> {
    /// Clears the candidates that are beaten, in the rows that begin at `start`.
    #[simd]
    fn eliminate<S: Simd>(&self, simd: S, start: usize, candidates: &mut [bool]) {
        let [depth, height, width] = self.sides;
        for (row, candidates) in (start / width..).zip(candidates.chunks_exact_mut(width)) {
            let (z, y) = (row / height % depth, row % height);
            let mut is_any_left = true;
            for &step @ [dz, dy, dx] in self.steps {
                if is_any_left && z.wrapping_add_signed(dz) < depth && y.wrapping_add_signed(dy) < height {
                    let (first, other) = (usize::from(dx < 0), row.wrapping_add_signed(dz * height as isize + dy));
                    let own = &self.values[row * width + first..][..width - dx.unsigned_abs()];
                    let rivals = &self.values[other * width + usize::from(dx > 0)..];
                    is_any_left = strike(&mut candidates[first..], own, rivals, step < [0; 3]);
                    is_any_left |= candidates[0] | candidates[width - 1];
                }
            }
            if !is_any_left {
                continue;
            }
            for first in (0..width).step_by(WORD) {
                for x in set_bits(equal_bits::<S, u8>(simd, cast_slice(&candidates[first..]), &[1; WORD])) {
                    candidates[first + x] = self.is_unbeaten(row * width + first + x, [z, y, first + x]);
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

/// Clears the candidates whose `own` value loses to the rival's, and returns whether any of them is left.
#[inline(always)]
fn strike<T: Primitive>(candidates: &mut [bool], own: &[T], rivals: &[T], rival_is_earlier: bool) -> bool {
    let mut is_any_left = false;
    for ((candidate, &own), &rival) in candidates.iter_mut().zip(own).zip(rivals) {
        *candidate &= !((rival > own) | rival_is_earlier & (rival == own));
        is_any_left |= *candidate;
    }
    is_any_left
}
