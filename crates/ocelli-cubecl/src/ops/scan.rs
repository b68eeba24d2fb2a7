//! Prefix sums along rows, by reducing and then scanning (Merrill and Grimshaw, 2009).
//!
//! A row is cut into a bounded number of chunks. One launch sums each chunk. In a second, each cube adds up the chunks
//! before its own and then scans it tile by tile, so no cube waits for another. A row of one chunk takes one launch.

use cubecl::prelude::*;
use ocelli_core::{DType, Layout, Result};

use super::row_len;
use crate::argument::scalars;
use crate::gpu::Input;
use crate::launch::{Grid, UNITS};
use crate::strided::Strided;
use crate::{Buffer, Gpu};

/// The values that a unit takes in each tile, so that they share the cost of the barriers. Not tuned on a card.
const VALUES_PER_UNIT: usize = 8;
const TILE: usize = UNITS * VALUES_PER_UNIT;

/// The most chunks of a row: enough cubes to fill a large card, and four sums for each unit to add up.
const MAX_CHUNKS: usize = 4 * UNITS;

/// The longest row that one unit scans alone: most of a cube would be idle on it. Not tuned on a card.
const SHORT_ROW: usize = 64;

/// The units in a group of [`sum_before_unit`]: the square root of a cube.
const GROUP: usize = 16;

/// The sums along each row.
pub(crate) struct Scan {
    /// `i32` `[rows, len]`: the sum of the values before each.
    pub(crate) sums: Buffer,
    /// `i32` `[rows]`: the sum of each row.
    pub(crate) totals: Buffer,
}

scalars! {
    /// Rows of values, each cut into chunks.
    struct Rows {
        count: usize,
        len: usize,
        chunks: usize,
        chunk_len: usize,
        /// 1 if a value is part of its own sum, else 0.
        inclusive: u32,
    }
}

/// The exclusive sums of 32-bit integers `[rows, len]`.
pub(crate) fn exclusive_scan(gpu: &Gpu, values: &Buffer, rows: usize, len: usize) -> Result<Scan> {
    let layout = Layout::contiguous(&[rows, len])?;
    scan(gpu, Input { dtype: DType::U32, ..values.view(&layout) }, len, false)
}

/// The true elements up to and including each one along the last axis.
pub(crate) fn running_count(gpu: &Gpu, mask: Input<'_>) -> Result<Buffer> {
    Ok(scan(gpu, mask, row_len(mask), true)?.sums)
}

/// Scans each `len` Bool or unsigned values in row-major order.
pub(super) fn scan(gpu: &Gpu, values: Input<'_>, len: usize, inclusive: bool) -> Result<Scan> {
    let count = values.layout.len() / len;
    let chunk_len = len.div_ceil(MAX_CHUNKS).max(2 * TILE).next_multiple_of(TILE);
    let rows = Rows { count, len, chunks: len.div_ceil(chunk_len), chunk_len, inclusive: inclusive.into() };
    let (mut sums, mut totals) = (gpu.alloc(DType::I32, count * len)?, gpu.alloc(DType::I32, count)?);
    if len <= SHORT_ROW {
        gpu.launch(scan_short_rows::expand, Grid::units(count), (values, &mut sums, &mut totals, rows))?;
        return Ok(Scan { sums, totals });
    }
    let grid = Grid::cubes(count * rows.chunks, UNITS);
    let mut chunk_sums = gpu.alloc(DType::U32, count * rows.chunks)?;
    if rows.chunks > 1 {
        gpu.launch(sum_chunks::expand, grid, (values, &mut chunk_sums, rows))?;
    }
    gpu.launch(scan_chunks::expand, grid, (values, &chunk_sums, &mut sums, &mut totals, rows))?;
    Ok(Scan { sums, totals })
}

/// The sum of the values of the units before this one, and that of all. All [`UNITS`] units must call it together.
#[cube]
pub(crate) fn sum_before_unit(value: u32) -> (u32, u32) {
    let mut values = SharedMemory::<u32>::new(UNITS);
    let mut groups = SharedMemory::<u32>::new(GROUP);
    let unit = UNIT_POS as usize;
    values[unit] = value;
    sync_cube();
    if unit < GROUP {
        let mut sum = 0u32;
        for member in 0..GROUP {
            let next = values[unit * GROUP + member];
            values[unit * GROUP + member] = sum;
            sum += next;
        }
        groups[unit] = sum;
    }
    sync_cube();
    let mut before = values[unit];
    let mut total = 0u32;
    for group in 0..GROUP {
        let sum = groups[group];
        before += select(group < unit / GROUP, sum, 0u32);
        total += sum;
    }
    (before, total)
}

/// The sum of the values in `start..end`, taking every `step`th.
#[cube]
fn sum_range(values: &Strided, start: usize, end: usize, step: usize) -> u32 {
    let mut sum = 0u32;
    let mut index = start;
    while index < end {
        sum += values.bits(index);
        index += step;
    }
    sum
}

/// Writes the sums for `start..end`, which follow values that add up to `before`, and returns the sum after them.
#[cube]
fn scan_range(values: &Strided, sums: &mut Array<u32>, start: usize, end: usize, before: u32, inclusive: u32) -> u32 {
    let mut sum = before;
    for index in start..end {
        let value = values.bits(index);
        sums[index] = sum + value * inclusive;
        sum += value;
    }
    sum
}

#[cube]
fn scan_short_rows(values: &Strided, sums: &mut Array<u32>, totals: &mut Array<u32>, rows: Rows) {
    if ABSOLUTE_POS < rows.count {
        let start = ABSOLUTE_POS * rows.len;
        totals[ABSOLUTE_POS] = scan_range(values, sums, start, start + rows.len, 0u32, rows.inclusive);
    }
}

#[cube]
fn sum_chunks(values: &Strided, chunk_sums: &mut Array<u32>, rows: Rows) {
    let row = CUBE_POS / rows.chunks;
    if row < rows.count {
        let start = row * rows.len + CUBE_POS % rows.chunks * rows.chunk_len;
        let end = (start + rows.chunk_len).min((row + 1) * rows.len);
        let (_before, total) = sum_before_unit(sum_range(values, start + UNIT_POS as usize, end, UNITS));
        if UNIT_POS == 0 {
            chunk_sums[CUBE_POS] = total;
        }
    }
}

#[cube]
fn scan_chunks(values: &Strided, chunk_sums: &Strided, sums: &mut Array<u32>, totals: &mut Array<u32>, rows: Rows) {
    let row = CUBE_POS / rows.chunks;
    if row < rows.count {
        let unit = UNIT_POS as usize;
        let (_before, earlier) = sum_before_unit(sum_range(chunk_sums, row * rows.chunks + unit, CUBE_POS, UNITS));
        let mut carry = earlier;
        let mut tile = row * rows.len + CUBE_POS % rows.chunks * rows.chunk_len;
        let end = (tile + rows.chunk_len).min((row + 1) * rows.len);
        while tile < end {
            let first = tile + unit * VALUES_PER_UNIT;
            let last = (first + VALUES_PER_UNIT).min(end);
            let (before, total) = sum_before_unit(sum_range(values, first, last, 1usize));
            scan_range(values, sums, first, last, carry + before, rows.inclusive);
            carry += total;
            tile += TILE;
        }
        if unit == 0 && end == (row + 1) * rows.len {
            totals[row] = carry;
        }
    }
}
