//! The greedy order within one chunk of candidates.
//!
//! Bit `b` of the matrix's word `[w, i]` tells whether candidate `32 w + b` would suppress the later candidate `i`.
//! Only the lower triangle's live rows are written. A cube then settles 32 candidates at a time, so a chain of boxes
//! that each overlap the next takes no longer than any other input.

use cubecl::prelude::*;

use super::overlap::{Outline, Test, collide};
use super::{Batch, DROPPED, LIVE, MAX_CHUNK};
use crate::bits::{BITS, low_bits};
use crate::launch::UNITS;

/// Where the word `[word, row]` of an image's matrix lies. Neighbouring units take neighbouring rows.
#[cube]
fn cell(image: usize, word: usize, row: usize, batch: Batch) -> usize {
    let side = batch.chunk.min(batch.candidates);
    (image * side.div_ceil(BITS) + word) * side + row
}

/// Fills the matrix of the chunk from the rank `start` on. All units of a cube read the same 32 boxes.
#[cube]
#[expect(clippy::too_many_arguments, reason = "a kernel takes everything as a parameter")]
pub(super) fn find_overlaps(
    records: &Array<u32>,
    states: &Array<u32>,
    counts: &Array<u32>,
    matrix: &mut Array<u32>,
    batch: Batch,
    start: usize,
    test: Test,
    #[comptime] is_rotated: bool,
) {
    let side = batch.chunk.min(batch.candidates);
    let groups = side.div_ceil(UNITS);
    let row = CUBE_POS % groups * UNITS + UNIT_POS as usize;
    let word = CUBE_POS / groups % side.div_ceil(BITS);
    let image = CUBE_POS / groups / side.div_ceil(BITS);
    let first = image * batch.candidates + start;
    let is_wanted = image < batch.images && (counts[image] as usize) < batch.capacity && word * BITS <= row;
    if is_wanted && start + row < batch.candidates && states[first + row] == LIVE {
        let own = Outline::read(records, first + row, is_rotated);
        // The exact test has a loop of its own, which runs only as often as one unit of a warp needs it.
        let mut near = 0u32;
        for bit in 0..BITS {
            let other = first + word * BITS + bit;
            if states[other] == LIVE {
                near |= u32::cast_from(own.may_collide(Outline::read(records, other, is_rotated), test)) << bit as u32;
            }
        }
        near &= low_bits((row - word * BITS).min(BITS) as u32);
        let mut hits = 0u32;
        while near != 0 {
            let bit = near.trailing_zeros();
            hits |= u32::cast_from(collide(records, first + word * BITS + bit as usize, first + row, test, is_rotated))
                << bit;
            near &= near - 1;
        }
        matrix[cell(image, word, row, batch)] = hits;
    }
}

/// Appends the chunk's survivors to an image's result, and leaves the count before them in `earlier_counts`.
#[cube]
#[expect(clippy::too_many_arguments, reason = "a kernel takes everything as a parameter")]
pub(super) fn resolve(
    matrix: &Array<u32>,
    states: &Array<u32>,
    order: &Array<u32>,
    indices: &mut Array<u32>,
    kept_ranks: &mut Array<u32>,
    counts: &mut Array<u32>,
    earlier_counts: &mut Array<u32>,
    batch: Batch,
    start: usize,
) {
    let mut kept = SharedMemory::<u32>::new(MAX_CHUNK / BITS);
    // For each candidate of the word in turn: who in that word would suppress it, or all bits if it is out already.
    let mut blockers = SharedMemory::<u32>::new(BITS);
    let image = CUBE_POS;
    if image >= batch.images {
        terminate!();
    }
    let first = image * batch.candidates + start;
    let len = batch.chunk.min(batch.candidates - start);
    let earlier = counts[image];
    let mut count = earlier as usize;

    for group in range_stepped(0usize, len, UNITS) {
        if count >= batch.capacity || states[first + group] == DROPPED {
            break;
        }
        let row = group + UNIT_POS as usize;
        let mut hits = u32::cast_from(row >= len || states[first + row] != LIVE);
        if hits == 0 {
            for word in 0..group / BITS {
                hits |= matrix[cell(image, word, row, batch)] & kept[word];
            }
        }
        for word in group / BITS..len.min(group + UNITS).div_ceil(BITS) {
            let rivals = matrix[cell(image, word, row, batch)];
            let is_own = word == row / BITS;
            if is_own {
                blockers[row % BITS] = select(hits == 0, rivals, u32::MAX);
            }
            sync_cube();
            if UNIT_POS == 0 {
                let mut chosen = 0u32;
                for lane in 0..BITS {
                    let with_this = chosen | (1u32 << lane as u32);
                    chosen = select(blockers[lane] & with_this == 0, with_this, chosen);
                }
                kept[word] = chosen;
            }
            sync_cube();
            let chosen = kept[word];
            let lane = (row % BITS) as u32;
            let position = count + (chosen & low_bits(lane)).count_ones() as usize;
            if is_own && (chosen >> lane) & 1 != 0 && position < batch.capacity {
                indices[image * batch.capacity + position] = order[image * batch.boxes + start + row];
                kept_ranks[image * batch.capacity + position] = (start + row) as u32;
            }
            hits |= rivals & chosen;
            count += chosen.count_ones() as usize;
        }
    }
    // Every unit must have read the old count by now.
    sync_storage();
    if UNIT_POS == 0 {
        earlier_counts[image] = earlier;
        counts[image] = count.min(batch.capacity) as u32;
    }
}
