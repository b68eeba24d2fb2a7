//! Greedy suppression as it is defined: each kept box is tested against all others, eight at a time.
//!
//! The pass that suppresses also finds the next best box, so nothing is sorted or indexed. But a pass costs the same
//! however few boxes it decides. So the scan counts by how much it lags behind a grid that decides the same boxes, and
//! gives up when that is too much. Searching a grid from the start takes 1.5 times as long for 300 boxes, and 3 times
//! for 8,400 in five piles.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::boxes::Boxes;
use super::candidates::{Candidates, DECIDED};
use super::entry::{Entry, KeptList};
use super::real::LANES;
use super::rule::Rule;

// What a grid costs, in the time that a pass takes for one block of boxes. These measured best on detections.
const GRID_COST: usize = 100;
const GRID_COST_PER_BOX: usize = 4;
const GRID_COST_PER_KEPT: usize = 2;
/// How many passes in a row may be in vain, so that a stray box or two with the best scores do not end the scan.
const IDLE_PASSES: usize = 2;

/// Why a [`scan`] stopped.
pub(super) enum ScanEnd {
    /// Every box is decided, or no more can be kept.
    Finished,
    /// Over half of the boxes are decided, so the passes will be shorter if the others are loaded anew.
    Halved,
    /// A grid would be faster.
    TooSlow { decided: usize },
}

/// Decides the best of `candidates`, which are the boxes of `entries` and all undecided.
#[inline(always)]
pub(super) fn scan<S: Simd, B: Boxes>(
    simd: S,
    rule: &Rule<'_, B>,
    entries: &[Entry],
    candidates: &mut Candidates<B::Real>,
    kept: &mut KeptList<'_>,
) -> ScanEnd {
    let (blocks, keys) = candidates.blocks_and_keys_mut();
    let mut best = Best::new(simd);
    for keys in &*keys {
        best.meet(u32x8::from_slice(simd, keys));
    }
    let max_lag = GRID_COST + IDLE_PASSES * blocks.len();
    let (mut undecided, mut lag) = (entries.len(), 0usize);
    loop {
        let position = best.position();
        kept.push(entries[position]);
        keys[position / LANES][position % LANES] = DECIDED;
        let winner = blocks[position / LANES].splat(simd, position % LANES);

        best = Best::new(simd);
        for (number, (block, keys)) in blocks.iter().zip(&mut *keys).enumerate() {
            let old = u32x8::from_slice(simd, keys);
            let mut hits: mask32x8<S> = rule.hits(&winner, &block.load(simd)).into();
            if B::TRUE_OVERLAP.is_some() {
                let open = (hits & old.simd_ne(DECIDED)).to_bitmask() as u8;
                let index = |lane: usize| entries[number * LANES + lane].index();
                hits = SimdMask::from_bitmask(simd, rule.confirm(entries[position].index(), open, index).into());
            }
            // A hit is all ones, and so is the key of a decided box.
            let new = old | hits.to_vector().cast_unsigned();
            new.store_slice(keys);
            best.meet(new);
        }

        let grid_cost = (undecided - best.undecided()) * GRID_COST_PER_BOX + GRID_COST_PER_KEPT;
        (undecided, lag) = (best.undecided(), (lag + blocks.len()).saturating_sub(grid_cost));
        if undecided == 0 || kept.is_full() {
            return ScanEnd::Finished;
        } else if lag >= max_lag {
            return ScanEnd::TooSlow { decided: entries.len() - undecided };
        } else if undecided + LANES <= entries.len() / 2 {
            return ScanEnd::Halved;
        }
    }
}

/// Follows the keys of a pass, lane by lane, to find the best undecided box and count the undecided ones.
struct Best<S: Simd> {
    /// The least key so far, and where it first was.
    keys: u32x8<S>,
    positions: u32x8<S>,
    /// Where the next block's keys are.
    next_positions: u32x8<S>,
    decided: u32x8<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let (zero, next_positions) = (u32x8::splat(simd, 0), u32x8::from_fn(simd, |lane| lane as u32));
        Self { keys: u32x8::splat(simd, DECIDED), positions: zero, next_positions, decided: zero }
    }

    /// Takes the keys of the next block.
    #[inline(always)]
    fn meet(&mut self, keys: u32x8<S>) {
        let least = self.keys.min(keys);
        self.positions = least.simd_eq(self.keys).select(self.positions, self.next_positions);
        self.keys = least;
        self.next_positions += LANES as u32;
        // A true lane is -1.
        self.decided -= keys.simd_eq(DECIDED).to_vector().cast_unsigned();
    }

    /// Where the first of the least keys is.
    #[inline(always)]
    fn position(&self) -> usize {
        let is_worse = self.keys.simd_ne(self.keys.reduce_min());
        (self.positions | is_worse.to_vector().cast_unsigned()).reduce_min() as usize
    }

    #[inline(always)]
    fn undecided(&self) -> usize {
        (self.next_positions[0] - self.decided.reduce_sum()) as usize
    }
}
