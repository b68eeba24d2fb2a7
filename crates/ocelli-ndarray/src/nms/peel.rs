//! Keeps the best box and strikes out all that it suppresses, again and again.
//!
//! The pass that strikes also finds the next best box, so nothing is sorted or indexed. But each pass tests every box,
//! so this pays only while they are few, or while a good share of them falls.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::boxes::Boxes;
use super::candidates::{Candidates, GONE, Keep};
use super::real::{LANES, Real, lanes};
use super::sort::item;

// What a grid costs, in the time that a pass takes for a block. These measured best on detections.
const GRID_COST: usize = 100;
const GRID_COST_PER_BOX: usize = 4;
const GRID_COST_PER_KEPT: usize = 2;
/// How many passes in a row may be in vain.
const TRIES: usize = 2;

/// Why [`peel`] stopped.
pub(super) struct Peeled {
    /// How many boxes are not gone. It is 0 once no more can be kept.
    pub left: usize,
    /// Whether a grid would have been faster.
    pub is_slow: bool,
}

/// Goes on until it no longer pays, or until so many of the `entries` are gone that the rest are better loaded anew.
#[inline(always)]
pub(super) fn peel<S: Simd, B: Boxes>(
    simd: S,
    boxes: &B,
    threshold: f64,
    entries: &[u64],
    candidates: &mut Candidates<B::Real>,
    kept: &mut Keep<'_>,
) -> Peeled {
    let (blocks, keys) = candidates.split_mut();
    let mut best = Best::new(simd);
    for keys in &*keys {
        best.meet(u32x8::from_slice(simd, keys));
    }
    let full_credit = if cfg!(test) { 0 } else { GRID_COST } + TRIES * blocks.len();
    let (mut left, mut credit, rounded) = (entries.len(), full_credit, B::Real::rounded(threshold));
    loop {
        let place = best.place();
        kept.push(entries[place]);
        keys[place / LANES][place % LANES] = GONE;
        let winner = blocks[place / LANES].splat(simd, place % LANES);

        best = Best::new(simd);
        for (index, (block, keys)) in blocks.iter().zip(&mut *keys).enumerate() {
            let old = u32x8::from_slice(simd, keys);
            let mut hits: mask32x8<S> = winner.iou(&block.load(simd), B::TRUE_IOU.is_none()).simd_gt(rounded).into();
            if let Some(iou) = B::TRUE_IOU {
                let mut bits = (hits & old.simd_ne(GONE)).to_bitmask();
                for lane in lanes(bits as u8) {
                    let suppresses =
                        iou(boxes, item(entries[place]), boxes, item(entries[index * LANES + lane])) > threshold;
                    bits ^= u64::from(!suppresses) << lane;
                }
                hits = SimdMask::from_bitmask(simd, bits);
            }
            let new = old | hits.to_vector().cast_unsigned();
            new.store_slice(keys);
            best.meet(new);
        }

        let fallen = std::mem::replace(&mut left, best.count()) - left;
        credit =
            (credit + fallen * GRID_COST_PER_BOX + GRID_COST_PER_KEPT).saturating_sub(blocks.len()).min(full_credit);
        if left == 0 || kept.is_full() {
            return Peeled { left: 0, is_slow: false };
        } else if credit == 0 || left + LANES <= entries.len() / 2 {
            return Peeled { left, is_slow: credit == 0 };
        }
    }
}

/// Finds the first of the least keys, and counts those that are not gone.
struct Best<S: Simd> {
    keys: u32x8<S>,
    places: u32x8<S>,
    next_places: u32x8<S>,
    gone: u32x8<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let (zero, next_places) = (u32x8::splat(simd, 0), u32x8::from_fn(simd, |lane| lane as u32));
        Self { keys: u32x8::splat(simd, GONE), places: zero, next_places, gone: zero }
    }

    #[inline(always)]
    fn meet(&mut self, keys: u32x8<S>) {
        let least = self.keys.min(keys);
        self.places = least.simd_eq(self.keys).select(self.places, self.next_places);
        self.keys = least;
        self.next_places += LANES as u32;
        self.gone -= keys.simd_eq(GONE).to_vector().cast_unsigned();
    }

    #[inline(always)]
    fn place(&self) -> usize {
        let is_worse = self.keys.simd_ne(self.keys.reduce_min());
        (self.places | is_worse.to_vector().cast_unsigned()).reduce_min() as usize
    }

    #[inline(always)]
    fn count(&self) -> usize {
        (self.next_places[0] - self.gone.reduce_sum()) as usize
    }
}
