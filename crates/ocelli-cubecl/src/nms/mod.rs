//! Non-maximum suppression, with the filter, the sort and the selection all on the device.
//!
//! Candidates are sorted by score, and from then on known by their *rank*. They are taken a chunk at a time: one
//! launch finds which of the chunk's boxes overlap ([`chunk`]), one resolves the greedy order among them, and one lets
//! the boxes that were kept remove all later candidates ([`sweep`]). Only the chunk has a matrix, so memory is linear,
//! and a box that is removed costs nothing more.
//!
//! | launches | bytes |
//! |---|---|
//! | one for the keys, and the sort's | a box and a score in, and 4 out, per box |
//! | one to put the candidates in order | a box in, and 24 out (48 if rotated), per candidate |
//! | three per chunk of up to 4,096, and two for the last | 1 MiB of matrix out and in, and 24 in per later candidate |
//! | with more than four chunks, one more and a second sort | 16 in and 4 out per candidate |
//!
//! The IoU of all pairs takes three launches, and writes 4 bytes per pair.

mod chunk;
mod overlap;
mod rotated;
mod sweep;

use cubecl::prelude::*;
use ocelli_core::backend::{Attempt, Kept, NmsInput, NmsSpec, Stop};
use ocelli_core::{BoxFormat, DType};

use self::overlap::{CLASS, Test, describe, fields, is_finite_box};
use crate::argument::{Const, scalars};
use crate::element::{decline_wide, is_nan, sort_key};
use crate::gpu::Input;
use crate::launch::{Grid, UNITS};
use crate::ops::sort::sort_rows;
use crate::strided::Strided;
use crate::{Buffer, Gpu};

/// The most candidates of a chunk. A longer one takes fewer launches and more pairs. Not tuned on a card.
const MAX_CHUNK: usize = 4096;

/// The bits of the matrices of a whole batch, 32 MiB, beyond which chunks are made shorter.
const MATRIX_BITS: usize = 1 << 28;

/// With more chunks than this, candidates are also sorted by place. The sort costs about as many launches as they do.
const UNPLACED_CHUNKS: usize = 4;

/// The key of a box that takes no part. It is after that of every score.
const NO_KEY: u32 = u32::MAX;

// The states of a candidate. Those that were dropped have the last ranks.
const LIVE: u32 = 0;
const SUPPRESSED: u32 = 1;
const DROPPED: u32 = 2;

scalars! {
    /// The sizes of a call, per image.
    struct Batch {
        images: usize,
        boxes: usize,
        candidates: usize,
        capacity: usize,
        /// The candidates in a chunk: a multiple of [`UNITS`].
        chunk: usize,
    }
}

pub(crate) fn nms(gpu: &Gpu, input: NmsInput<'_, Buffer>, spec: &NmsSpec) -> Attempt<Kept<Buffer>> {
    let NmsInput { boxes, scores, classes, .. } = input;
    decline_wide(boxes.dtype)?;
    classes.map_or(Ok(()), |classes| decline_wide(classes.dtype))?;
    let (format, is_rotated) = (known(spec.format)?, spec.format == BoxFormat::Rotated);
    let [images, len] = scores.dims();
    let (candidates, capacity) = (spec.top_k, spec.capacity);
    let affordable = (MATRIX_BITS / images).isqrt().clamp(UNITS, MAX_CHUNK) / UNITS * UNITS;
    let chunks = candidates.div_ceil(affordable);
    let batch =
        Batch { images, boxes: len, candidates, capacity, chunk: candidates.div_ceil(chunks).next_multiple_of(UNITS) };

    let mut kept = Kept { indices: gpu.alloc(DType::I32, images * capacity)?, counts: gpu.alloc(DType::I32, images)? };
    let mut keys = gpu.alloc(DType::U32, images * len)?;
    // Nothing is filtered by a NaN, which no real threshold is.
    let floor = (spec.score_threshold.unwrap_or(f64::NAN) as f32).to_bits();
    let arguments = (boxes, scores, &mut keys, &mut kept.indices, &mut kept.counts, floor, spec.format.columns());
    gpu.launch(begin::expand, Grid::units(images * len), arguments)?;
    let sorted = sort_rows(gpu, keys, images, len)?;

    let mut records = gpu.alloc(DType::U32, images * candidates * fields(is_rotated))?;
    let mut states = gpu.alloc(DType::U32, images * candidates)?;
    let (ids, id_mask) = classes.map_or((Input { dtype: DType::I32, ..scores }, 0), |ids| (ids, u32::MAX));
    let arguments =
        (boxes, ids, &sorted.keys, &sorted.indices, &mut records, &mut states, batch, id_mask, Const(format));
    gpu.launch(rank::expand, Grid::units(images * candidates), arguments)?;
    let places = (chunks > UNPLACED_CHUNKS).then(|| sweep::places(gpu, &records, batch, is_rotated)).transpose()?;

    let test = Test { threshold: (spec.iou_threshold as f32).abs().to_bits(), zero: 0 };
    let side = batch.chunk.min(candidates);
    let mut matrix = gpu.alloc(DType::U32, images * side * side.div_ceil(32))?;
    let mut kept_ranks = gpu.alloc(DType::U32, images * capacity)?;
    let mut earlier_counts = gpu.alloc(DType::U32, images)?;
    for start in (0..candidates).step_by(batch.chunk) {
        let grid = Grid::cubes(images * side.div_ceil(32) * side.div_ceil(UNITS), UNITS);
        let arguments = (&records, &states, &kept.counts, &mut matrix, batch, start, test, Const(is_rotated));
        gpu.launch(chunk::find_overlaps::expand, grid, arguments)?;

        let Kept { indices, counts } = &mut kept;
        let arguments =
            (&matrix, &states, &sorted.indices, indices, &mut kept_ranks, counts, &mut earlier_counts, batch, start);
        gpu.launch(chunk::resolve::expand, Grid::cubes(images, UNITS), arguments)?;

        if start + batch.chunk < candidates {
            let rest = sweep::Rest::new(batch, start + batch.chunk, places.is_some());
            let (places, counts) = (places.as_ref().unwrap_or(&sorted.indices), &kept.counts);
            let arguments = (
                &records,
                places,
                &kept_ranks,
                &earlier_counts,
                counts,
                &mut states,
                batch,
                rest,
                test,
                Const(is_rotated),
            );
            gpu.launch(
                sweep::suppress_rest::expand,
                Grid::cubes(images * rest.groups * rest.shares, UNITS),
                arguments,
            )?;
        }
    }
    Ok(kept)
}

pub(crate) fn box_iou(gpu: &Gpu, first: Input<'_>, second: Input<'_>, format: BoxFormat) -> Attempt<Buffer> {
    decline_wide(first.dtype)?;
    let (format, is_rotated) = (known(format)?, format == BoxFormat::Rotated);
    let [rows, columns] = [first, second].map(|boxes| boxes.layout.shape()[0]);
    let mut output = gpu.alloc(DType::F32, rows * columns)?;
    let records = |boxes: Input<'_>, count: usize| {
        let mut records = gpu.alloc(DType::U32, count * fields(is_rotated))?;
        gpu.launch(describe_all::expand, Grid::units(count), (boxes, &mut records, count, Const(format)))
            .map(|()| records)
    };
    let arguments = (&records(first, rows)?, &records(second, columns)?, &mut output, columns, 0u32, Const(is_rotated));
    gpu.launch(all_pairs::expand, Grid::units(rows * columns), arguments)?;
    Ok(output)
}

/// Declines a format that is newer than these kernels.
fn known(format: BoxFormat) -> Attempt<BoxFormat> {
    match format {
        BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh | BoxFormat::Rotated => Ok(format),
        _ => Err(Stop::UNSUPPORTED),
    }
}

/// Gives each box a key that rises as its score falls, and empties the result.
#[cube]
fn begin(
    boxes: &Strided,
    scores: &Strided,
    keys: &mut Array<u32>,
    indices: &mut Array<i32>,
    counts: &mut Array<u32>,
    floor: u32,
    columns: usize,
) {
    if ABSOLUTE_POS < keys.len() {
        let score = scores.bits(ABSOLUTE_POS);
        let key = sort_key(score, DType::F32);
        let passes = !is_nan(score, DType::F32) && (is_nan(floor, DType::F32) || key > sort_key(floor, DType::F32));
        keys[ABSOLUTE_POS] = select(passes && is_finite_box(boxes, ABSOLUTE_POS, columns), !key, NO_KEY);
    }
    if ABSOLUTE_POS < indices.len() {
        indices[ABSOLUTE_POS] = -1i32;
    }
    if ABSOLUTE_POS < counts.len() {
        counts[ABSOLUTE_POS] = 0u32;
    }
}

/// Writes the record and the state of each rank.
#[cube]
#[expect(clippy::too_many_arguments, reason = "a kernel takes everything as a parameter")]
fn rank(
    boxes: &Strided,
    ids: &Strided,
    keys: &Array<u32>,
    order: &Array<u32>,
    records: &mut Array<u32>,
    states: &mut Array<u32>,
    batch: Batch,
    id_mask: u32,
    #[comptime] format: BoxFormat,
) {
    if ABSOLUTE_POS < states.len() {
        let first = ABSOLUTE_POS / batch.candidates * batch.boxes;
        let entry = first + ABSOLUTE_POS % batch.candidates;
        let index = first + order[entry] as usize;
        describe(boxes, index, records, ABSOLUTE_POS, format);
        records[ABSOLUTE_POS * comptime!(fields(format == BoxFormat::Rotated)) + CLASS] = ids.bits(index) & id_mask;
        states[ABSOLUTE_POS] = select(keys[entry] == NO_KEY, DROPPED, LIVE);
    }
}

#[cube]
fn describe_all(boxes: &Strided, records: &mut Array<u32>, count: usize, #[comptime] format: BoxFormat) {
    if ABSOLUTE_POS < count {
        describe(boxes, ABSOLUTE_POS, records, ABSOLUTE_POS, format);
    }
}

#[cube]
fn all_pairs(
    first: &Array<u32>,
    second: &Array<u32>,
    output: &mut Array<u32>,
    columns: usize,
    zero: u32,
    #[comptime] is_rotated: bool,
) {
    if ABSOLUTE_POS < output.len() {
        output[ABSOLUTE_POS] =
            overlap::iou(first, ABSOLUTE_POS / columns, second, ABSOLUTE_POS % columns, zero, is_rotated);
    }
}
