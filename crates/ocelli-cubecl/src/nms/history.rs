//! What the chunks have kept so far: for each image the count after each chunk, and then the kept ranks.
//!
//! Each word is written once, so a launch can read what earlier ones wrote while it adds its own.

use cubecl::prelude::*;

use super::Batch;

/// The words for one image.
#[cube]
pub(super) fn words(batch: Batch) -> usize {
    batch.chunks + batch.capacity
}

/// Where the count after `chunk` lies.
#[cube]
pub(super) fn count_slot(image: usize, chunk: usize, batch: Batch) -> usize {
    image * words(batch) + chunk
}

/// Where the rank of the result's box at `position` lies.
#[cube]
pub(super) fn rank_slot(image: usize, position: usize, batch: Batch) -> usize {
    image * words(batch) + batch.chunks + position
}

/// The boxes that the chunks before `chunk` have kept.
#[cube]
pub(super) fn kept_before(history: &Array<u32>, image: usize, chunk: usize, batch: Batch) -> usize {
    let mut count = 0u32;
    if chunk > 0 {
        count = history[count_slot(image, chunk - 1, batch)];
    }
    count as usize
}
