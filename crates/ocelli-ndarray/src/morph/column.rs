//! Takes a rectangle's vertical minimum straight from the image, several rows at a time.
//!
//! Successive windows share most of their rows. Those are read once, and the others give running minima that stay in
//! registers, as in van Herk's method. The stream is then left with one chord, and keeps no earlier rows.

use std::array::from_fn;
use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType};

use super::order::{Key, Order};
use super::slot::Slot;
use super::vector::{load_block, store, window};

/// The windows that are taken together: the more, if they all share a row.
const FEW: usize = 4;
const MANY: usize = 8;
/// Above these, the stream's tables are faster.
const HEIGHTS: RangeInclusive<usize> = FEW - 1..=64;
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

    /// How many rows it makes at once.
    pub fn rows(self) -> usize {
        if self.height < MANY - 1 { FEW } else { MANY }
    }

    /// About how many vectors it loads for each that it makes.
    pub fn taps(self) -> usize {
        1 + self.height / self.rows()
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
        let plane = &input[(first - first % self.plane_rows) * slot.len..];
        let rows = self.rows();
        let sources = &mut [&input[..0]; *HEIGHTS.end() + MANY - 1][..self.height + rows - 1];
        for (slots, y) in slots.chunks_mut(rows * slot.pitch).zip((first % self.plane_rows..).step_by(rows)) {
            let top = y as isize + self.top;
            // In place of the constant stands the nearest row, which is in the same window and so changes nothing.
            for (source, y) in sources.iter_mut().zip(top..) {
                let nearest = y.clamp(0, self.plane_rows as isize - 1) as usize;
                let y = if y == nearest as isize {
                    nearest
                } else {
                    self.border.source(y, self.plane_rows).unwrap_or(nearest)
                };
                *source = window(plane, y * slot.len, slot.len);
            }
            match rows {
                FEW => least_of_windows::<S, K, FEW>(simd, order, slot, sources, slots),
                _ => least_of_windows::<S, K, MANY>(simd, order, slot, sources, slots),
            }
            for (padded, top) in slots.chunks_mut(slot.pitch).zip(top..) {
                if self.border == Border::Constant && (top < 0 || top as usize + self.height > self.plane_rows) {
                    padded[slot.margin..][..slot.len].iter_mut().for_each(|key| *key = order.outside.min(*key));
                }
            }
        }
    }
}

type Keys<S, K> = [<K as fearless_simd::SimdIntElement>::Native<S>; VECTORS];

/// Writes the minima of up to `ROWS` successive windows over `sources`.
#[inline(always)]
fn least_of_windows<S: Simd, K: Key, const ROWS: usize>(
    simd: S,
    order: Order<K>,
    slot: &Slot,
    sources: &[&[K]],
    slots: &mut [K],
) {
    let (size, len) = (VECTORS * K::Native::<S>::LEN, slot.len);
    // The first rows are in the upper windows only, and the last rows in the lower ones. With one length for them all,
    // the compiler checks each position once and not once per row.
    let shared = &sources[ROWS - 1..sources.len() - (ROWS - 1)];
    let upper: [&[K]; ROWS] = from_fn(|row| &sources[row][..len]);
    let lower: [&[K]; ROWS] = from_fn(|row| &sources[sources.len() - ROWS + row][..len]);
    let mut slots = slots.chunks_exact_mut(slot.pitch);
    let targets: [&mut [K]; ROWS] = from_fn(|_| slots.next().map_or(&mut [][..], |row| &mut row[slot.margin..]));
    let neutral = [K::Native::<S>::splat(simd, Order::<K>::last()); VECTORS];
    for at in (0..len).step_by(size) {
        let at = at.min(len - size);
        let block = at..at + size;
        let mut above = [neutral; ROWS];
        for row in shared {
            above[ROWS - 1] = lesser::<S, K>(above[ROWS - 1], keys(simd, order, &row[block.clone()]));
        }
        for row in (0..ROWS - 1).rev() {
            above[row] = lesser::<S, K>(above[row + 1], keys(simd, order, &upper[row][block.clone()]));
        }
        let mut below = neutral;
        for row in 0..ROWS {
            if row > 0 {
                below = lesser::<S, K>(below, keys(simd, order, &lower[row][block.clone()]));
            }
            if let Some(target) = targets[row].get_mut(block.clone()) {
                store(lesser::<S, K>(above[row], below), target);
            }
        }
    }
}

/// This is no closure, because one might not be inlined into the instruction set's function.
#[inline(always)]
fn keys<S: Simd, K: Key>(simd: S, order: Order<K>, values: &[K]) -> Keys<S, K> {
    order.encode::<S, _>(load_block(simd, values))
}

#[inline(always)]
fn lesser<S: Simd, K: Key>(a: Keys<S, K>, b: Keys<S, K>) -> Keys<S, K> {
    [a[0].min(b[0]), a[1].min(b[1])]
}
