//! Erosion and dilation, on tiles in shared memory whose words hold 1, 2, 4 or 32 elements.
//!
//! The host turns a footprint into a short program ([`plan`]), and one kernel per element size runs it ([`tile`]).
//!
//! A pass is one launch, which reads each element once, with a tile's margin, and writes it once. A box takes one more
//! launch for its depth, and one more if its margin does not fit shared memory. Any other footprint that does not fit
//! reads the image once per piece. Each distinct pass uploads its program, at 16 bytes a step.
//!
//! Between passes every row starts a word, and Bool is packed into bits. So a whole sequence takes one more launch at
//! its end if rows are not whole words, or for Bool one at each end. An image that is not dense is copied first.

mod lanes;
mod plan;
mod tile;

use cubecl::prelude::*;
use ocelli_core::backend::{Attempt, MorphSpec};
use ocelli_core::{DType, Error, ErrorKind, Layout, Result};

use self::lanes::Order;
use self::plan::{Shape, Stage};
use self::tile::{Margin, Tiles};
use crate::argument::Const;
use crate::bits::{BITS, funnel, packed_word, unpack_nibble};
use crate::element::decline_wide;
use crate::gpu::{Input, MAX_LEN};
use crate::launch::{Grid, UNITS};
use crate::{Buffer, Gpu};

/// The most elements along an axis, so that a coordinate with an offset and a period added is still an `i32`.
const MAX_SIDE: usize = 1 << 28;

pub(crate) fn morph(gpu: &Gpu, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<Buffer> {
    let dtype = image.dtype;
    decline_wide(dtype)?;
    let [images, depth, height, width, channels] = image.dims();
    let (rows, row_len) = (images * depth * height, width * channels);
    let shape = Shape::new(row_len, height, channels, lanes::width(dtype), gpu.limits.shared_bytes);
    let padded_len = shape.row_words * shape.lanes();
    if depth.max(height).max(row_len) > MAX_SIDE || rows * padded_len > MAX_LEN {
        let message = format!("{:?} is too large for morphology on a GPU", image.layout.shape());
        return Err(Error::new(ErrorKind::Limit, message).into());
    }
    let padded_rows = || gpu.alloc(DType::U32, rows * shape.row_words);

    let (mut current, mut pitch) = (gpu.dense(image)?, row_len);
    if dtype == DType::Bool {
        let mut bits = padded_rows()?;
        gpu.launch(pack::expand, Grid::units(bits.len), (&current, &mut bits, row_len))?;
        (current, pitch) = (bits, padded_len);
    }
    for repeats in passes.chunk_by(PartialEq::eq) {
        let spec = &repeats[0];
        let (order, margin) = (Order::new(dtype, spec.extremum), Margin::new(dtype, spec)?);
        let stages = plan::stages(&spec.footprint, &shape);
        let programs = stages.iter().map(|stage| gpu.table(stage.steps.as_flattened())).collect::<Result<Vec<_>>>()?;
        for (Stage { table, launches, .. }, program) in repeats.iter().flat_map(|_| stages.iter().zip(&programs)) {
            let tiles = Tiles {
                planes: images * depth,
                depth,
                height,
                width,
                channels,
                pitch,
                row_words: shape.row_words,
                columns: shape.tile.columns,
                rows: shape.tile.rows,
                table_columns: table.columns,
                table_rows: table.rows,
            };
            let cubes = tiles.planes * height.div_ceil(tiles.rows) * tiles.row_words.div_ceil(tiles.columns);
            let mut output = padded_rows()?;
            for steps in launches {
                let (bits, capacity) = (Const(shape.lane_bits), Const(shape.capacity));
                let arguments =
                    (&current, program, &mut output, steps.start, steps.end, tiles, margin, order, bits, capacity);
                gpu.launch(tile::run_program::expand, Grid::cubes(cubes, UNITS), arguments)?;
            }
            (current, pitch) = (output, padded_len);
        }
    }

    if dtype == DType::Bool {
        let mut bools = gpu.alloc(dtype, rows * row_len)?;
        gpu.launch(unpack::expand, Grid::units(bools.words()), (&current, &mut bools, row_len))?;
        return Ok(bools);
    }
    let padded = Buffer { dtype, len: rows * pitch, ..current };
    Ok(gpu.dense(padded.view(&Layout::new(&[rows, row_len], &[pitch as isize, 1], 0)?))?)
}

#[cube]
fn pack(bools: &Array<u32>, bits: &mut Array<u32>, row_len: usize) {
    if ABSOLUTE_POS < bits.len() {
        bits[ABSOLUTE_POS] = packed_word(bools, ABSOLUTE_POS, row_len);
    }
}

#[cube]
fn unpack(bits: &Array<u32>, bools: &mut Array<u32>, row_len: usize) {
    if ABSOLUTE_POS < bools.len() {
        let first = 4 * ABSOLUTE_POS;
        let mut nibble = bits_from(bits, first, row_len);
        for lane in row_len - first % row_len..4 {
            nibble = (nibble & !(1u32 << lane as u32)) | ((bits_from(bits, first + lane, row_len) & 1) << lane as u32);
        }
        bools[ABSOLUTE_POS] = unpack_nibble(nibble);
    }
}

/// The packed elements from the row-major `index` on. Those past the end of its row are anything.
#[cube]
fn bits_from(bits: &Array<u32>, index: usize, row_len: usize) -> u32 {
    let x = index % row_len;
    let word = index / row_len * row_len.div_ceil(BITS) + x / BITS;
    funnel(bits[word], bits[word + 1], (x % BITS) as u32)
}
