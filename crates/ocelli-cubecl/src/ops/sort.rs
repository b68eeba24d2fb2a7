//! A stable sort of rows of keys, in few launches.
//!
//! One launch sorts runs of a tile in shared memory with a bitonic network (Batcher, 1968), by key and then by index.
//! Each further launch merges up to eight runs: an element's place is the sum of its ranks in all of them, each found
//! by a binary search. So 2,048 keys take one launch, 16,384 two, and a million four.

use cubecl::prelude::*;
use ocelli_core::{DType, Result};

use super::map::sort_keys;
use super::row_len;
use crate::argument::scalars;
use crate::gpu::Input;
use crate::launch::{Grid, UNITS};
use crate::{Buffer, Gpu};

/// The keys that a cube sorts: with their indices they fill the 16 KiB of shared memory that every device has.
const TILE: usize = 2048;

/// The most runs merged at once. More would save a launch, and cost each element a search. Not tuned on a card.
const MAX_WAYS: usize = 8;

/// Rows in ascending order of their keys. Of equal keys the lower index is first.
pub(crate) struct Sorted {
    /// `u32` `[rows, len]`.
    pub(crate) keys: Buffer,
    /// `i32` `[rows, len]`: where in its row each key was.
    pub(crate) indices: Buffer,
}

impl Sorted {
    fn alloc(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { keys: gpu.alloc(DType::U32, len)?, indices: gpu.alloc(DType::I32, len)? })
    }
}

scalars! {
    /// Rows that are cut into runs, the last of which may be shorter.
    struct Runs {
        rows: usize,
        row_len: usize,
        len: usize,
    }
}

pub(super) fn arg_sort(gpu: &Gpu, input: Input<'_>, descending: bool) -> Result<Buffer> {
    let len = row_len(input);
    Ok(sort_rows(gpu, sort_keys(gpu, input, descending)?, input.layout.len() / len, len)?.indices)
}

/// Sorts the `u32` keys `[rows, len]`.
pub(crate) fn sort_rows(gpu: &Gpu, keys: Buffer, rows: usize, len: usize) -> Result<Sorted> {
    let mut runs = Runs { rows, row_len: len, len: len.next_power_of_two().min(TILE) };
    let mut sorted = Sorted::alloc(gpu, rows * len)?;
    let tiles = Grid::cubes((rows * len.next_multiple_of(runs.len)).div_ceil(TILE), UNITS);
    gpu.launch(sort_tiles::expand, tiles, (&keys, &mut sorted.keys, &mut sorted.indices, runs))?;
    drop(keys);
    while runs.len < len {
        let ways = ways(len.div_ceil(runs.len));
        let mut merged = Sorted::alloc(gpu, rows * len)?;
        let arguments = (&sorted.keys, &sorted.indices, &mut merged.keys, &mut merged.indices, runs, ways);
        gpu.launch(merge_runs::expand, Grid::units(rows * len), arguments)?;
        sorted = merged;
        runs.len *= ways;
    }
    Ok(sorted)
}

/// The fewest runs to merge at once that still take the fewest launches.
fn ways(runs: usize) -> usize {
    let launches = (runs - 1).ilog(MAX_WAYS) + 1;
    (2..MAX_WAYS).find(|ways| ways.pow(launches) >= runs).unwrap_or(MAX_WAYS)
}

/// Rows are padded to whole runs, whose length is a power of two, so a tile may hold many short rows.
#[cube]
fn sort_tiles(input: &Array<u32>, keys: &mut Array<u32>, indices: &mut Array<u32>, runs: Runs) {
    let unit = UNIT_POS as usize;
    let pitch = runs.row_len.div_ceil(runs.len) * runs.len;
    let mut tile_keys = SharedMemory::<u32>::new(TILE);
    let mut tile_indices = SharedMemory::<u32>::new(TILE);
    // A last tile that is not full is sorted only as far as it holds rows.
    let filled = (runs.rows * pitch - (CUBE_POS * TILE).min(runs.rows * pitch)).min(TILE);
    for slot in range_stepped(unit, filled, UNITS) {
        let row = (CUBE_POS * TILE + slot) / pitch;
        let column = (CUBE_POS * TILE + slot) % pitch;
        tile_keys[slot] = select(column < runs.row_len, input[row * runs.row_len + column], 0xffff_ffffu32);
        tile_indices[slot] = column as u32;
    }
    sync_cube();

    // The first step of a stage pairs mirrored slots, so that every comparator points the same way.
    let mut sorted = 1usize;
    while sorted < runs.len {
        let mut step = sorted;
        while step > 0 {
            let partner = select(step == sorted, 2 * step - 1, step);
            for pair in range_stepped(unit, filled / 2, UNITS) {
                let low = 2 * pair - (pair & (step - 1));
                let high = low ^ partner;
                let low_key = tile_keys[low];
                let high_key = tile_keys[high];
                let low_index = tile_indices[low];
                let high_index = tile_indices[high];
                if low_key > high_key || (low_key == high_key && low_index > high_index) {
                    tile_keys[low] = high_key;
                    tile_keys[high] = low_key;
                    tile_indices[low] = high_index;
                    tile_indices[high] = low_index;
                }
            }
            sync_cube();
            step /= 2;
        }
        sorted *= 2;
    }

    for slot in range_stepped(unit, filled, UNITS) {
        let row = (CUBE_POS * TILE + slot) / pitch;
        let column = (CUBE_POS * TILE + slot) % pitch;
        if column < runs.row_len {
            keys[row * runs.row_len + column] = tile_keys[slot];
            indices[row * runs.row_len + column] = tile_indices[slot];
        }
    }
}

#[cube]
fn merge_runs(
    keys: &Array<u32>,
    indices: &Array<u32>,
    merged_keys: &mut Array<u32>,
    merged_indices: &mut Array<u32>,
    runs: Runs,
    ways: usize,
) {
    if ABSOLUTE_POS < runs.rows * runs.row_len {
        let key = keys[ABSOLUTE_POS];
        let column = ABSOLUTE_POS % runs.row_len;
        let row_end = ABSOLUTE_POS - column + runs.row_len;
        let own_start = ABSOLUTE_POS - column % runs.len;
        let first = own_start - column / runs.len % ways * runs.len;
        let mut place = first + column % runs.len;
        for way in 0..ways {
            let start = first + way * runs.len;
            if start != own_start && start < row_end {
                // An equal key goes before this one if it is in an earlier run.
                place += count_below(keys, start, (start + runs.len).min(row_end), key, start < own_start);
            }
        }
        merged_keys[place] = key;
        merged_indices[place] = indices[ABSOLUTE_POS];
    }
}

/// How many of the ascending `values` in `start..end` are below `bound`, or equal to it if `or_equal`.
#[cube]
pub(super) fn count_below(values: &Array<u32>, start: usize, end: usize, bound: u32, or_equal: bool) -> usize {
    let mut low = start;
    let mut high = end;
    while low < high {
        let middle = low + (high - low) / 2;
        let value = values[middle];
        if value < bound || (or_equal && value == bound) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low - start
}
