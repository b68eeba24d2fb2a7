//! The undecided boxes of one class as vectors, and the list of those that are kept.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::bounds::Block;
use super::boxes::Boxes;
use super::real::{LANES, Real};
use super::sort::{item, key};
use crate::pool::Scratch;
use crate::simd::dispatch;

/// The key of a box that is decided, and of a lane without a box. No score has it.
pub(super) const GONE: u32 = u32::MAX;

/// How many blocks ahead boxes are asked for.
const AHEAD: usize = 8;
/// The boxes that fit the second-level cache.
const CACHED_BOXES: usize = 20_000;

/// The bounds and keys of some entries, each at its entry's place. The last box fills up the last block.
pub(super) struct Candidates<T: Real> {
    blocks: Scratch<Block<T>>,
    keys: Scratch<[u32; LANES]>,
    used: usize,
}

impl<T: Real> Candidates<T> {
    /// Makes room for `len` boxes.
    pub fn new(len: usize) -> Result<Self> {
        let blocks = len.div_ceil(LANES);
        Ok(Self { blocks: Scratch::new(blocks)?, keys: Scratch::new(blocks)?, used: 0 })
    }

    /// Replaces the boxes by those of `entries`.
    pub fn load<B: Boxes<Real = T>>(&mut self, level: Level, boxes: &B, entries: &[u64]) -> Result<()> {
        if entries.len() > self.blocks.len() * LANES {
            *self = Self::new(entries.len())?;
        }
        self.used = entries.len().div_ceil(LANES);
        dispatch!(level, simd => self.fill(simd, boxes, entries));
        self.keys[..self.used].as_flattened_mut()[entries.len()..].fill(GONE);
        Ok(())
    }

    #[inline(always)]
    fn fill<S: Simd, B: Boxes<Real = T>>(&mut self, simd: S, boxes: &B, entries: &[u64]) {
        let (whole, rest) = entries.as_chunks::<LANES>();
        let last = rest.last().map(|last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(last)));
        // The boxes of one tile or class lie far apart, if there are many.
        let is_scattered = entries.last().is_some_and(|&last| item(last) > CACHED_BOXES);
        let mut later = whole.get(AHEAD..).filter(|_| is_scattered).unwrap_or_default().iter();
        for ((entries, block), keys) in whole.iter().chain(&last).zip(&mut *self.blocks).zip(&mut *self.keys) {
            later.next().into_iter().flatten().for_each(|&entry| boxes.prefetch(item(entry)));
            let mut indices = [0; LANES];
            for lane in 0..LANES {
                (keys[lane], indices[lane]) = (key(entries[lane]), item(entries[lane]));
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
    pub fn split_mut(&mut self) -> (&[Block<T>], &mut [[u32; LANES]]) {
        (&self.blocks[..self.used], &mut self.keys[..self.used])
    }

    /// Moves the entries whose boxes are not gone to the front, and returns their number.
    pub fn retain(&self, entries: &mut [u64]) -> usize {
        let mut len = 0;
        for (place, &key) in (0..entries.len()).zip(self.keys()) {
            entries[len] = entries[place];
            len += usize::from(key != GONE);
        }
        len
    }
}

/// The entries of the kept boxes, best first, until there is no room for more.
pub(super) struct Keep<'a> {
    room: &'a mut [u64],
    len: usize,
}

impl<'a> Keep<'a> {
    pub fn new(room: &'a mut [u64]) -> Self {
        Self { room, len: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: u64) {
        self.room[self.len] = entry;
        self.len += 1;
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len == self.room.len()
    }

    /// Pushes as many of the entries as there is room for.
    pub fn extend(&mut self, entries: &[u64]) {
        let count = entries.len().min(self.spare());
        self.room[self.len..][..count].copy_from_slice(&entries[..count]);
        self.len += count;
    }

    /// How many more it has room for.
    pub fn spare(&self) -> usize {
        self.room.len() - self.len
    }

    pub fn len(&self) -> usize {
        self.len
    }
}
