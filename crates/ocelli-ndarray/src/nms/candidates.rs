//! The boxes of one problem, laid out for vectors.

use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::bounds::Block;
use super::boxes::Boxes;
use super::entry::Entry;
use super::real::{LANES, Real};
use super::rule::Rule;
use crate::pool::Scratch;
use crate::simd::dispatch;

/// The key of a box that is kept or suppressed, and of a lane without a box. No score has it.
pub(super) const DECIDED: u32 = u32::MAX;

/// The bounds and keys of some entries, each at its entry's position. Copies of the last box fill up the last block.
#[derive(Default)]
pub(super) struct Candidates<T: Real> {
    blocks: Scratch<Block<T>>,
    keys: Scratch<[u32; LANES]>,
    /// How many blocks are in use. The others are left from a larger problem.
    used: usize,
}

impl<T: Real> Candidates<T> {
    /// Replaces the boxes by those of `entries`.
    pub fn load<B: Boxes<Real = T>>(&mut self, rule: &Rule<'_, B>, entries: &[Entry]) -> Result<()> {
        let used = entries.len().div_ceil(LANES);
        self.blocks.reused(used)?;
        self.keys.reused(used)?;
        self.used = used;
        dispatch!(rule.level, simd => self.fill(simd, rule.boxes, entries));
        self.keys[..used].as_flattened_mut()[entries.len()..].fill(DECIDED);
        Ok(())
    }

    #[inline(always)]
    fn fill<S: Simd, B: Boxes<Real = T>>(&mut self, simd: S, boxes: &B, entries: &[Entry]) {
        let (whole, rest) = entries.as_chunks::<LANES>();
        let last = rest.last().map(|last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(last)));
        for ((entries, block), keys) in whole.iter().chain(&last).zip(&mut *self.blocks).zip(&mut *self.keys) {
            let mut indices = [0; LANES];
            for lane in 0..LANES {
                (keys[lane], indices[lane]) = (entries[lane].key(), entries[lane].index());
            }
            boxes.bounds(simd, indices).store(block);
        }
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block<T>] {
        &self.blocks[..self.used]
    }

    #[inline(always)]
    pub fn keys(&self) -> &[u32] {
        self.keys[..self.used].as_flattened()
    }

    #[inline(always)]
    pub fn blocks_and_keys_mut(&mut self) -> (&[Block<T>], &mut [[u32; LANES]]) {
        (&self.blocks[..self.used], &mut self.keys[..self.used])
    }

    /// Moves the entries whose boxes are undecided to the front, and returns their number.
    pub fn retain_undecided(&self, entries: &mut [Entry]) -> usize {
        let mut len = 0;
        for (position, &key) in (0..entries.len()).zip(self.keys()) {
            entries[len] = entries[position];
            len += usize::from(key != DECIDED);
        }
        len
    }
}
