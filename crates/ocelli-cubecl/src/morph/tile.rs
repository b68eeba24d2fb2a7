//! The kernel that runs a program of [`plan`](super::plan) on each tile.
//!
//! A cube keeps its tile's running minimum in registers, and two tables in shared memory: a step reads the front one
//! and writes the other, so it needs one barrier. A table is addressed as one string of bits, so that a single offset
//! is a move along both axes. What then wraps around a row's end lands in cells that no tap reads.

use cubecl::prelude::*;
use ocelli_core::backend::{Attempt, MorphSpec, Stop, match_dtype};
use ocelli_core::{Border, DType};

use super::lanes::{self, Order, least, to_keys, to_values};
use crate::argument::scalars;
use crate::bits::{BITS, funnel, low_bits, packed_from, unpack_nibble};
use crate::launch::UNITS;

/// The words that a unit writes, so that a margin is shared by a tile of 32 by 32 words.
const WORDS_PER_UNIT: usize = 4;
pub(super) const TILE_WORDS: usize = WORDS_PER_UNIT * UNITS;

/// A kind of step and its operands.
pub(super) type Step = [u32; STEP_WORDS];
const STEP_WORDS: usize = 4;

/// Fills the table from the image, at signed offsets from the tile: planes, rows and elements.
pub(super) const LOAD: u32 = 0;
/// Makes each cell the minimum of itself and what lies this many bits on.
pub(super) const WIDEN: u32 = 1;
/// Takes the table, from this many bits on, into the tile's minimum.
pub(super) const TAP: u32 = 2;

scalars! {
    /// The image, its tiles and their tables.
    pub(super) struct Tiles {
        /// The planes of all images.
        planes: usize,
        depth: usize,
        height: usize,
        width: usize,
        channels: usize,
        /// The elements from one row of the input to the next.
        pitch: usize,
        /// The words in a row of the output.
        row_words: usize,
        columns: usize,
        rows: usize,
        table_columns: usize,
        table_rows: usize,
        /// 1 if a Bool input has a byte for each element, and not a bit.
        reads_bytes: u32,
        /// The same for the output, whose rows must then be whole words.
        writes_bytes: u32,
    }
}

scalars! {
    /// What lies outside the image.
    pub(super) struct Margin {
        is_constant: u32,
        /// The constant, in each lane.
        value: u32,
        /// A pattern's period is `copies * size - shortfall`. With no copies, the nearest element stands.
        copies: i32,
        shortfall: i32,
    }
}

impl Margin {
    pub(super) fn new(dtype: DType, spec: &MorphSpec) -> Attempt<Self> {
        let (copies, shortfall) = match spec.border {
            Border::Constant | Border::Replicate => (0, 0),
            Border::Wrap => (1, 0),
            Border::Reflect => (2, 0),
            Border::Reflect101 => (2, 2),
            _ => return Err(Stop::UNSUPPORTED),
        };
        let mut bytes = [0; 8];
        match_dtype!(
            dtype, T in all => bytes[..dtype.size()].copy_from_slice(bytemuck::bytes_of(&spec.border_value.cast::<T>())),
            _ => return Err(Stop::UNSUPPORTED)
        );
        let value = lanes::splat(u64::from_le_bytes(bytes) as u32, lanes::width(dtype));
        Ok(Self { is_constant: (spec.border == Border::Constant).into(), value, copies, shortfall })
    }
}

/// The index that stands for `index`, which is at least `-size`.
#[cube]
fn source(index: i32, size: usize, margin: Margin) -> usize {
    let size = size as i32;
    let mut inside = index.clamp(0i32, size - 1);
    if margin.copies != 0 && inside != index {
        let period = (margin.copies * size - margin.shortfall).max(1i32);
        let phase = (index + period) % period;
        inside = select(phase < size, phase, period - phase - i32::cast_from(margin.shortfall == 0));
    }
    inside as usize
}

/// A word of the input's elements from `index` on.
#[cube]
fn elements_from(image: &Array<u32>, index: usize, tiles: Tiles, #[comptime] bits: u32) -> u32 {
    if comptime!(bits == 1) {
        if tiles.reads_bytes != 0 { packed_from(image, index) } else { lanes_from(image, index, bits) }
    } else {
        lanes_from(image, index, bits)
    }
}

#[cube]
fn lanes_from(words: &Array<u32>, index: usize, #[comptime] bits: u32) -> u32 {
    let lanes = comptime!(BITS / bits as usize);
    let shift = (index % lanes) as u32 * bits;
    let mut word = words[index / lanes];
    if shift != 0 {
        word = funnel(word, words[index / lanes + 1], shift);
    }
    word
}

/// A word of the elements from `x` on in the row that starts at `row`, with the border where the row has none.
#[cube]
fn row_word(image: &Array<u32>, row: usize, x: i32, tiles: Tiles, margin: Margin, #[comptime] bits: u32) -> u32 {
    let lanes = comptime!((32 / bits) as i32);
    let len = (tiles.width * tiles.channels) as i32;
    let before = (-x).clamp(0i32, lanes) as u32 * bits;
    let inside = low_bits((len - x).clamp(0i32, lanes) as u32 * bits) & !low_bits(before);
    let mut word = (elements_from(image, row + x.clamp(0i32, len - 1) as usize, tiles, bits) << (before & 31)) & inside;
    if margin.is_constant != 0 {
        word |= margin.value & !inside;
    } else {
        let mut outside = !inside & comptime!(lanes::splat(1, bits));
        while outside != 0 {
            let shift = outside.trailing_zeros();
            // A row's length is added so that the quotient is rounded down.
            let element = (x + (shift / bits) as i32 + len) as usize;
            let pixel = source((element / tiles.channels) as i32 - tiles.width as i32, tiles.width, margin);
            let value = elements_from(image, row + pixel * tiles.channels + element % tiles.channels, tiles, bits);
            word |= (value & comptime!(u32::MAX >> (32 - bits))) << shift;
            outside &= outside - 1;
        }
    }
    word
}

/// Where a table starts: `z` planes after the tile's own, in the row `y`, at the element `x`.
#[derive(CubeType, Clone, Copy)]
struct Corner {
    plane: usize,
    z: i32,
    y: i32,
    x: i32,
}

/// Fills the table that starts at `table` with keys.
#[cube]
#[expect(clippy::too_many_arguments, reason = "a kernel takes everything as a parameter")]
fn load_table(
    image: &Array<u32>,
    tables: &mut SharedMemory<u32>,
    table: usize,
    corner: Corner,
    tiles: Tiles,
    margin: Margin,
    order: Order,
    #[comptime] bits: u32,
) {
    let lanes = comptime!(BITS / bits as usize);
    let z = (corner.plane % tiles.depth) as i32 + corner.z;
    let source_z = source(z, tiles.depth, margin);
    let first_row = (corner.plane / tiles.depth * tiles.depth + source_z) * tiles.height;
    let is_constant_plane = margin.is_constant != 0 && source_z as i32 != z;
    let last_x = (tiles.width * tiles.channels) as i32 - lanes as i32;

    // A unit steps from cell to cell without dividing.
    let row_step = UNITS / tiles.table_columns;
    let column_step = UNITS % tiles.table_columns;
    let mut row = UNIT_POS as usize / tiles.table_columns;
    let mut column = UNIT_POS as usize % tiles.table_columns;
    while row < tiles.table_rows {
        let y = corner.y + row as i32;
        let x = corner.x + (column * lanes) as i32;
        let has_row = y >= 0 && y < tiles.height as i32;
        let word = if is_constant_plane || (margin.is_constant != 0 && !has_row) {
            margin.value
        } else if has_row && x >= 0 && x <= last_x {
            elements_from(image, (first_row + y as usize) * tiles.pitch + x as usize, tiles, bits)
        } else {
            row_word(image, (first_row + source(y, tiles.height, margin)) * tiles.pitch, x, tiles, margin, bits)
        };
        tables[table + row * tiles.table_columns + column] = to_keys(word, order, bits);
        let wraps = column + column_step >= tiles.table_columns;
        column = column + column_step - select(wraps, tiles.table_columns, 0usize);
        row += row_step + usize::cast_from(wraps);
    }
}

/// The word that starts `offset` bits after a cell, of the table in `front..=last`.
#[cube]
fn table_word(tables: &SharedMemory<u32>, cell: usize, last: usize, offset: u32, #[comptime] bits: u32) -> u32 {
    let index = cell + (offset / 32) as usize;
    let mut word = tables[index.min(last)];
    if comptime!(bits < 32) && offset & 31 != 0 {
        word = funnel(word, tables[(index + 1).min(last)], offset % 32);
    }
    word
}

/// Runs the steps `first_step..end_step`. If `resumes` is 1, `output` holds the result of those before.
#[cube]
#[expect(clippy::too_many_arguments, reason = "a kernel takes everything as a parameter")]
pub(super) fn run_program(
    image: &Array<u32>,
    program: &Array<u32>,
    output: &mut Array<u32>,
    first_step: usize,
    end_step: usize,
    resumes: u32,
    tiles: Tiles,
    margin: Margin,
    order: Order,
    #[comptime] bits: u32,
    #[comptime] capacity: usize,
) {
    let mut tables = SharedMemory::<u32>::new(2 * capacity);
    let across = tiles.row_words.div_ceil(tiles.columns);
    let down = tiles.height.div_ceil(tiles.rows);
    let plane = CUBE_POS / across / down;
    if plane >= tiles.planes {
        terminate!();
    }
    let unit = UNIT_POS as usize;
    let left = CUBE_POS % across * tiles.columns;
    let top = CUBE_POS / across % down * tiles.rows;
    let cells = tiles.table_columns * tiles.table_rows;

    let mut own_cells = Array::<usize>::new(WORDS_PER_UNIT);
    let mut minima = Array::<u32>::new(WORDS_PER_UNIT);
    #[unroll]
    for own in 0..WORDS_PER_UNIT {
        let word = unit + own * UNITS;
        own_cells[own] = word / tiles.columns * tiles.table_columns + word % tiles.columns;
        minima[own] = u32::MAX;
    }

    let mut front = 0usize;
    for step in first_step..end_step {
        let kind = program[STEP_WORDS * step];
        let operand = program[STEP_WORDS * step + 1];
        let last = front + cells - 1;
        if kind == TAP {
            #[unroll]
            for own in 0..WORDS_PER_UNIT {
                minima[own] =
                    least(minima[own], table_word(&tables, front + own_cells[own], last, operand, bits), bits);
            }
        } else {
            let back = capacity - front;
            if kind == WIDEN {
                for cell in range_stepped(unit, cells, UNITS) {
                    let other = table_word(&tables, front + cell, last, operand, bits);
                    tables[back + cell] = least(tables[front + cell], other, bits);
                }
            } else {
                let z = i32::reinterpret(operand);
                let y = top as i32 + i32::reinterpret(program[STEP_WORDS * step + 2]);
                let x = left as i32 * comptime!((32 / bits) as i32) + i32::reinterpret(program[STEP_WORDS * step + 3]);
                load_table(image, &mut tables, back, Corner { plane, z, y, x }, tiles, margin, order, bits);
            }
            sync_cube();
            front = back;
        }
    }

    #[unroll]
    for own in 0..WORDS_PER_UNIT {
        let row = (unit + own * UNITS) / tiles.columns;
        let column = left + (unit + own * UNITS) % tiles.columns;
        if row < tiles.rows && top + row < tiles.height && column < tiles.row_words {
            let image_row = plane * tiles.height + top + row;
            let index = image_row * tiles.row_words + column;
            if resumes != 0 {
                minima[own] = least(minima[own], to_keys(output[index], order, bits), bits);
            }
            let values = to_values(minima[own], order, bits);
            if comptime!(bits == 1) && tiles.writes_bytes != 0 {
                let nibbles = tiles.width * tiles.channels / 4;
                for nibble in 8 * column..nibbles.min(8 * column + 8) {
                    output[image_row * nibbles + nibble] = unpack_nibble(values >> (nibble % 8 * 4) as u32);
                }
            } else {
                output[index] = values;
            }
        }
    }
}
