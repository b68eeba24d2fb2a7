//! Takes a rectangle's vertical minimum straight from the image, eight rows at a time.
//!
//! Successive windows share most of their rows. Those are read once, and the others give running minima that stay in
//! registers, as in van Herk's method. The stream is then left with one chord, and keeps no earlier rows.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType};

use super::order::{Key, Order};
use super::slot::Slot;
use super::vector::{load_block, store, window};

/// The windows that are taken together.
pub(super) const ROWS: usize = 8;
/// At 51 rows, the stream's tables measured faster on `f32`.
const HEIGHTS: RangeInclusive<usize> = ROWS - 1..=40;
/// The vectors taken from a row at once.
const VECTORS: usize = 2;
/// Shorter rows are better swept in the stream's groups.
const MIN_ROW_BYTES: usize = 256;

/// The vertical side of a flat rectangle that includes the output's own row.
#[derive(Clone, Copy)]
pub(super) struct Column {
    top: isize,
    height: usize,
    /// The rows of a plane.
    plane_rows: usize,
    border: Border,
}

impl Column {
    /// Splits a footprint into a column and a chord, if it is a rectangle that gains by that.
    pub fn split(chords: &[Chord], dims: [usize; 5], dtype: DType, border: Border) -> Option<(Self, Chord)> {
        let ([_, _, plane_rows, width, channels], top, height) = (dims, chords[0], chords.len());
        let suits = dtype != DType::Bool
            && width * channels * dtype.size() >= MIN_ROW_BYTES
            && HEIGHTS.contains(&height)
            && (top.y..top.y + height as isize).contains(&0)
            && chords.iter().zip(top.y..).all(|(&chord, y)| chord == Chord { z: 0, y, ..top });
        suits.then_some((Self { top: top.y, height, plane_rows, border }, Chord { y: 0, ..top }))
    }

    /// Fills `slots` with the minima of the rows from `first` on, which lie in one plane.
    #[inline(always)]
    pub fn load<S: Simd, K: Key>(
        self,
        simd: S,
        order: Order<K>,
        slot: &Slot,
        input: &[K],
        first: usize,
        slots: &mut [K],
    ) {
        let plane = first - first % self.plane_rows;
        let starts = &mut [0; *HEIGHTS.end() + ROWS - 1][..self.height + ROWS - 1];
        for (slots, y) in slots.chunks_mut(ROWS * slot.pitch).zip((first - plane..).step_by(ROWS)) {
            let top = y as isize + self.top;
            // In place of the constant stands the nearest row, which is in the same window and so changes nothing.
            for (start, y) in starts.iter_mut().zip(top..) {
                let nearest = || y.clamp(0, self.plane_rows as isize - 1) as usize;
                *start = (plane + self.border.source(y, self.plane_rows).unwrap_or_else(nearest)) * slot.len;
            }
            least_of_windows(simd, order, slot, input, starts, slots);
            for (padded, top) in slots.chunks_mut(slot.pitch).zip(top..) {
                if self.border == Border::Constant && (top < 0 || top as usize + self.height > self.plane_rows) {
                    padded[slot.margin..][..slot.len].iter_mut().for_each(|key| *key = order.outside.min(*key));
                }
            }
        }
    }
}

type Keys<S, K> = [<K as fearless_simd::SimdIntElement>::Native<S>; VECTORS];

/// Writes the minima of up to eight successive windows over the rows that begin at `starts`.
#[inline(always)]
fn least_of_windows<S: Simd, K: Key>(
    simd: S,
    order: Order<K>,
    slot: &Slot,
    input: &[K],
    starts: &[usize],
    slots: &mut [K],
) {
    let (size, &Slot { len, pitch, margin, .. }) = (VECTORS * K::Native::<S>::LEN, slot);
    // The first rows are in the upper windows only, and the last rows in the lower ones.
    let (upper, rest) = starts.split_at(ROWS - 1);
    let (shared, lower) = rest.split_at(rest.len() - (ROWS - 1));
    let neutral = [K::Native::<S>::splat(simd, Order::<K>::last()); VECTORS];
    for at in (0..len).step_by(size) {
        let at = at.min(len - size);
        let input = &input[at..];
        let mut least = neutral;
        for &start in shared {
            least = lesser::<S, K>(least, keys(simd, order, input, start));
        }
        let mut above = [least; ROWS];
        for row in (0..ROWS - 1).rev() {
            above[row] = lesser::<S, K>(above[row + 1], keys(simd, order, input, upper[row]));
        }
        let (mut below, mut to) = (neutral, &mut slots[margin + at..]);
        store(above[0], to);
        for row in 1..ROWS {
            if to.len() <= pitch {
                break;
            }
            to = &mut to[pitch..];
            below = lesser::<S, K>(below, keys(simd, order, input, lower[row - 1]));
            store(lesser::<S, K>(above[row], below), to);
        }
    }
}

/// The keys at `start`. This is no closure, because one might not be inlined into the instruction set's function.
#[inline(always)]
fn keys<S: Simd, K: Key>(simd: S, order: Order<K>, input: &[K], start: usize) -> Keys<S, K> {
    order.encode::<S, _>(load_block(simd, window(input, start, VECTORS * K::Native::<S>::LEN)))
}

#[inline(always)]
fn lesser<S: Simd, K: Key>(a: Keys<S, K>, b: Keys<S, K>) -> Keys<S, K> {
    [a[0].min(b[0]), a[1].min(b[1])]
}
