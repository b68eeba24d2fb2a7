//! Copies views whose elements lie side by side along another axis than the last, such as a transposed matrix or a volume
//! in Fortran order.
//!
//! The copy is seen as a matrix: that axis gives its rows, and all later axes together its columns. It is made a square
//! tile at a time, so that both sides move in whole cache lines whatever their strides.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, SimdIntElement};
use ocelli_core::{Layout, Result};

use super::{Cursor, axis_from_end};
use crate::prefetch::prefetch_run;
use crate::simd::{BLOCK_BYTES, dispatch};

/// With fewer rows or columns, too much of a tile is empty.
const MIN_SIDE: usize = 8;

/// How a view is turned.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The axis of the rows, in places from the end.
    pub back: usize,
    is_flipped: bool,
    pub columns: usize,
}

impl Turn {
    /// `None` where it would not pay.
    pub fn new(layout: &Layout) -> Option<Self> {
        let back = (0..layout.rank()).find(|&back| axis_from_end(layout, back).1.unsigned_abs() == 1)?;
        let (rows, stride) = axis_from_end(layout, back);
        let columns = layout.shape()[layout.rank() - back..].iter().product();
        // A value that only repeats along a row fills that faster.
        let pays = rows.min(columns) >= MIN_SIDE && axis_from_end(layout, 0).1 != 0;
        pays.then_some(Self { back, is_flipped: stride < 0, columns })
    }

    /// How many whole rows to turn at the start of some row-major `positions`, which `cursor` is at.
    pub fn rows(&self, cursor: &Cursor<'_>, positions: Range<usize>) -> Option<usize> {
        let rows = cursor.left(self.back).min(positions.len() / self.columns);
        (rows >= MIN_SIDE && positions.start.is_multiple_of(self.columns)).then_some(rows)
    }

    /// Fills whole rows from `cursor` on. `SIDE` elements make a cache line.
    pub fn fill<T: SimdIntElement + Pod, const SIDE: usize>(
        &self,
        level: Level,
        values: &[T],
        mut cursor: Cursor<'_>,
        output: &mut [T],
    ) {
        let (rows, [mut tile, mut turned]) = (output.len() / self.columns, [[[T::zeroed(); SIDE]; SIDE]; 2]);
        for left in (0..self.columns).step_by(SIDE) {
            let (width, mut starts) = (SIDE.min(self.columns - left), [0; SIDE]);
            for start in &mut starts[..width] {
                *start = cursor.offset as usize - if self.is_flipped { rows - 1 } else { 0 };
                cursor.advance(0, 1);
            }
            for top in (0..rows).step_by(SIDE) {
                let height = SIDE.min(rows - top);
                for (column, start) in tile.iter_mut().zip(&starts[..width]) {
                    prefetch_run(values, start + top + 3 * SIDE, SIDE);
                    copy::<T, SIDE>(&values[start + top..], column, height);
                }
                dispatch!(level, [as_sse2], simd => transpose(simd, &tile, [width, height], &mut turned));
                for (row, y) in turned.iter().zip(top..top + height) {
                    let y = if self.is_flipped { rows - 1 - y } else { y };
                    prefetch_run(output, y * self.columns + left + 2 * SIDE, SIDE);
                    copy::<T, SIDE>(row, &mut output[y * self.columns + left..], width);
                }
            }
        }
    }
}

/// For RGB pictures on their side, two copies that are faster than one: the view with each row's channels apart, which
/// can be turned, and the view of that copy with them together again.
pub(super) fn by_way_of_planes(layout: &Layout) -> Result<Option<[Layout; 2]>> {
    let [(3, 1), (MIN_SIDE.., _), (MIN_SIDE.., across @ (3 | -3))] = [0, 1, 2].map(|back| axis_from_end(layout, back))
    else {
        return Ok(None);
    };
    let last = layout.rank() - 1;
    let swap = Vec::from_iter((0..last - 1).chain([last, last - 1]));
    // The channels go the way of the rows, so that both make one axis.
    let flip = |layout: Layout| if across < 0 { layout.flip(last - 1) } else { Ok(layout) };
    let planes = flip(layout.permute(&swap)?)?;
    Ok(Some([planes, flip(Layout::contiguous(planes.shape())?)?.permute(&swap)?]))
}

/// Copies `len` elements. The `USUAL` number needs no call.
#[inline(always)]
fn copy<T: Copy, const USUAL: usize>(source: &[T], target: &mut [T], len: usize) {
    // In line, the compiler would make one call of both cases.
    #[inline(never)]
    fn by_call<T: Copy>(source: &[T], target: &mut [T]) {
        target.copy_from_slice(source);
    }
    match (source.first_chunk::<USUAL>(), target.first_chunk_mut()) {
        (Some(source), Some(target)) if len == USUAL => *target = *source,
        _ => by_call(&source[..len], &mut target[..len]),
    }
}

/// Transposes at least a corner of `width` by `height`, in squares of as many vectors as each has lanes. Interleaving the
/// first half of those with the second, once for each bit of an index, swaps the row and the column of every element.
#[inline(always)]
fn transpose<S: Simd, T: SimdIntElement, const SIDE: usize>(
    simd: S,
    tile: &[[T; SIDE]; SIDE],
    [width, height]: [usize; 2],
    turned: &mut [[T; SIDE]; SIDE],
) {
    type Block<S, T> = <<T as SimdIntElement>::Native<S> as SimdBase<S>>::Block;
    let lanes = Block::<S, T>::LEN;
    for left in (0..width).step_by(lanes) {
        for top in (0..height).step_by(lanes) {
            let (from, to) = (&tile[left..][..lanes], &mut turned[top..][..lanes]);
            let mut vectors = [Block::<S, T>::from_slice(simd, &from[0][top..][..lanes]); BLOCK_BYTES];
            for lane in 1..lanes {
                vectors[lane] = Block::<S, T>::from_slice(simd, &from[lane][top..][..lanes]);
            }
            for _ in 0..lanes.ilog2() {
                let before = vectors;
                for lane in 0..lanes / 2 {
                    (vectors[2 * lane], vectors[2 * lane + 1]) = before[lane].interleave(before[lane + lanes / 2]);
                }
            }
            for lane in 0..lanes {
                vectors[lane].store_slice(&mut to[lane][left..][..lanes]);
            }
        }
    }
}
