//! Takes a short rectangle's vertical minimum straight from the image, four rows at a time.
//!
//! Four successive windows share all but three of their rows, so a window of `h` rows costs `(h + 3) / 4` loads. The
//! stream is then left with one chord, and keeps no earlier rows. That pays where they would not fit the first cache.

use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType};

use super::keys::{Key, Order, encode};
use super::stream::Slot;
use super::vector::{pieces, store, window};
use crate::prefetch::prefetch_run;

/// The windows that are taken together.
pub(super) const ROWS: usize = 4;
/// At 15 rows, the stream's tables measured faster on `f32`.
const MAX_HEIGHT: usize = 9;
/// The vectors taken from a row at once: with more, the four results no longer fit AVX2's registers.
const VECTORS: usize = 2;
/// The first-level data cache of most processors. Where the window's rows fit it, the stream measured faster.
const CACHE_BYTES: usize = 32 << 10;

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
            && height * width * channels * dtype.size() > CACHE_BYTES
            && (ROWS - 1..=MAX_HEIGHT).contains(&height)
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
        for (slots, y) in slots.chunks_mut(ROWS * slot.pitch).zip((first - plane..).step_by(ROWS)) {
            let top = y as isize + self.top;
            // In place of the constant stands the nearest row, which is in the same window and so changes nothing.
            let mut starts = [0; MAX_HEIGHT + ROWS - 1];
            let starts = &mut starts[..self.height + ROWS - 1];
            for (start, y) in starts.iter_mut().zip(top..) {
                let nearest = y.clamp(0, self.plane_rows as isize - 1) as usize;
                *start = (plane + self.border.source(y, self.plane_rows).unwrap_or(nearest)) * slot.len;
            }
            least_of_windows(simd, order, slot, input, starts, slots);
            for (padded, top) in slots.chunks_mut(slot.pitch).zip(top..) {
                let is_constant = |y| self.border.source(y, self.plane_rows).is_none();
                if is_constant(top) || is_constant(top + self.height as isize - 1) {
                    padded[slot.margin..][..slot.len].iter_mut().for_each(|key| *key = order.outside.min(*key));
                }
            }
        }
    }
}

/// Writes the minima of up to four successive windows over the rows that begin at `starts`.
#[inline(always)]
fn least_of_windows<S: Simd, K: Key>(
    simd: S,
    order: Order<K>,
    slot: &Slot,
    input: &[K],
    starts: &[usize],
    slots: &mut [K],
) {
    let &[first, second, third, ref shared @ .., fourth, fifth, sixth] = starts else {
        unreachable!("a window has three rows")
    };
    let size = VECTORS * K::Native::<S>::LEN;
    for at in pieces(slot.len, size) {
        // The rows that the next four windows add, in the order in which they lie.
        prefetch_run(input, sixth + slot.len + ROWS * at, ROWS * size);
        let input = (simd, order, &input[at..]);
        let (third, fourth) = (row(input, third), row(input, fourth));
        let (mut upper, mut lower) = (third, fourth);
        for &start in shared {
            let keys = row(input, start);
            (upper, lower) = (lesser::<S, K>(upper, keys), lesser::<S, K>(lower, keys));
        }
        let (above, below) = (lesser::<S, K>(upper, row(input, second)), lesser::<S, K>(lower, row(input, fifth)));
        let minima = [(above, row(input, first)), (above, fourth), (below, third), (below, row(input, sixth))];
        for (index, (a, b)) in minima.into_iter().enumerate() {
            if index * slot.pitch < slots.len() {
                store(lesser::<S, K>(a, b), &mut slots[index * slot.pitch + slot.margin + at..]);
            }
        }
    }
}

/// The keys at `start`. This is no closure, because one might not be inlined into the instruction set's function.
#[inline(always)]
fn row<S: Simd, K: Key>((simd, order, input): (S, Order<K>, &[K]), start: usize) -> [K::Native<S>; VECTORS] {
    encode::<S, K, VECTORS>(simd, order, window(input, start, VECTORS * K::Native::<S>::LEN))
}

#[inline(always)]
fn lesser<S: Simd, K: Key>(mut a: [K::Native<S>; VECTORS], b: [K::Native<S>; VECTORS]) -> [K::Native<S>; VECTORS] {
    for index in 0..VECTORS {
        a[index] = a[index].min(b[index]);
    }
    a
}
