//! Boxes sorted by where their centres lie, so that a box's neighbours are a few runs of consecutive blocks.
//!
//! Each [layer](super::layer) puts its boxes into buckets. A counting sort by bucket gives every box a *slot*, which is
//! its place in the grid's own copy of the bounds.

use std::ops::Range;

use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::bounds::{Block, Bounds, Rect};
use super::boxes::Boxes;
use super::entry::Entry;
use super::layer::{Layer, Layers, Window, layers};
use super::real::{LANES, Real};
use super::rule::Rule;
use super::sort::counts_to_starts;
use crate::pool::Scratch;

/// What a search has found out about a box.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// It is suppressed, or has had its turn.
    Settled,
    /// A deferred box would suppress it, so it cannot be kept yet.
    Deferred,
}

pub(super) struct Grid<T: Real> {
    pub layers: Layers<T>,
    /// The slot of the box at each position among the candidates.
    pub slots: Scratch<u32>,
    /// The first slot of each bucket. Inert boxes are in a last bucket, which no search meets.
    starts: Scratch<u32>,
    /// The boxes, by slot.
    blocks: Scratch<Block<T>>,
    /// Their indices, if they are needed for the true overlap.
    indices: Scratch<u32>,
    /// For each block and each [`Mark`], a bit for each lane.
    marks: Scratch<[u8; 2]>,
}

impl<T: Real> Grid<T> {
    /// Takes the boxes of `entries`, whose bounds are `unsorted`.
    #[inline(always)]
    pub fn new<S: Simd, B: Boxes<Real = T>>(
        simd: S,
        rule: &Rule<'_, B>,
        entries: &[Entry],
        unsorted: &[Block<T>],
    ) -> Result<Self> {
        let layers = layers(simd, unsorted, &rule.reach);
        let inert_bucket = layers.last().map_or(0, |last| last.buckets().end);
        let mut buckets = Scratch::new(unsorted.len() * LANES)?;
        buckets.fill(inert_bucket as u32);
        for layer in &layers {
            for (block, buckets) in unsorted.iter().zip(buckets.as_chunks_mut().0) {
                layer.assign(simd, &block.load(simd), buckets);
            }
        }

        // A bucket's cursor ends up at the start of the next bucket, so the cursors lie one place on.
        let mut starts = Scratch::new(inert_bucket + 2)?;
        starts.fill(0);
        let cursors = &mut starts[1..];
        buckets.iter().for_each(|&bucket| cursors[bucket as usize] += 1);
        counts_to_starts(cursors);
        // Each box's slot takes the place of its bucket.
        let (mut slots, mut blocks) = (buckets, Scratch::<Block<T>>::new(unsorted.len())?);
        let sorted = &mut *blocks;
        for (block, slots) in unsorted.iter().zip(slots.as_chunks_mut::<LANES>().0) {
            for (lane, slot) in slots.iter_mut().enumerate() {
                let cursor = &mut cursors[*slot as usize];
                *slot = std::mem::replace(cursor, *cursor + 1);
                sorted[*slot as usize / LANES].set(*slot as usize % LANES, block.get(lane));
            }
        }

        let mut indices = Scratch::new(if B::TRUE_OVERLAP.is_some() { slots.len() } else { 0 })?;
        for (position, &slot) in slots[..indices.len()].iter().enumerate() {
            // Copies of the last box fill up the last block.
            indices[slot as usize] = entries[position.min(entries.len() - 1)].index() as u32;
        }
        let mut marks = Scratch::new(unsorted.len())?;
        marks.fill([0; 2]);
        Ok(Self { layers, slots, starts, blocks, indices, marks })
    }

    #[inline(always)]
    pub fn rect(&self, slot: usize) -> Rect<T> {
        self.blocks[slot / LANES].get(slot % LANES)
    }

    #[inline(always)]
    pub fn block(&self, number: usize) -> &Block<T> {
        &self.blocks[number]
    }

    /// A bit for each lane of a block that is not settled.
    #[inline(always)]
    pub fn unsettled(&self, block: usize) -> u8 {
        !self.marks[block][Mark::Settled as usize]
    }

    /// Visits the runs of blocks that hold the boxes of a window. Two runs may share a block.
    #[inline(always)]
    pub fn for_each_run(&self, layer: &Layer<T>, window: Window, visit: impl FnMut(Range<usize>)) {
        for_each_run(&self.starts, layer, window, visit);
    }

    #[inline(always)]
    pub fn has(&self, mark: Mark, slot: usize) -> bool {
        self.marks[slot / LANES][mark as usize] >> (slot % LANES) & 1 != 0
    }

    #[inline(always)]
    pub fn set(&mut self, mark: Mark, slot: usize) {
        self.marks[slot / LANES][mark as usize] |= 1 << (slot % LANES);
    }

    /// Marks what a box suppresses, given its bounds, its index and its window in each layer. Returns how many blocks it
    /// tested.
    ///
    /// Whole blocks are tested, as a box from outside the window is simply no hit.
    #[inline(always)]
    pub fn mark_hits<S: Simd, B: Boxes<Real = T>>(
        &mut self,
        simd: S,
        rule: &Rule<'_, B>,
        bounds: &Bounds<S, T>,
        index: usize,
        windows: impl Iterator<Item = Window>,
        mark: Mark,
    ) -> usize {
        let mut tests = 0;
        for (layer, window) in self.layers.iter().zip(windows) {
            for_each_run(
                &self.starts,
                layer,
                window,
                #[inline(always)]
                |run| {
                    tests += run.len();
                    let blocks = self.blocks[run.clone()].iter().zip(&mut self.marks[run.clone()]);
                    for (number, (block, marks)) in blocks.enumerate() {
                        let mut hits = rule.hits(bounds, &block.load(simd)).to_bitmask() as u8;
                        if B::TRUE_OVERLAP.is_some() {
                            let other = |lane: usize| self.indices[(run.start + number) * LANES + lane] as usize;
                            hits = rule.confirm(index, hits & !marks[Mark::Settled as usize], other);
                        }
                        marks[mark as usize] |= hits;
                    }
                },
            );
        }
        tests
    }
}

/// As [`Grid::for_each_run`], given the first slot of each bucket.
#[inline(always)]
fn for_each_run<T: Real>(starts: &[u32], layer: &Layer<T>, window: Window, mut visit: impl FnMut(Range<usize>)) {
    let (Window { mut corner, width, rows }, buckets) = (window, layer.buckets());
    let (starts, len) = (&starts[buckets.start..=buckets.end], buckets.len());
    for _ in 0..rows {
        let (mut first, mut end) = (corner, corner + width);
        // A row that passes the layer's last bucket goes on from its first.
        loop {
            visit(starts[first] as usize / LANES..(starts[end.min(len)] as usize).div_ceil(LANES));
            if end <= len {
                break;
            }
            (first, end) = (0, end - len);
        }
        corner = layer.bucket_below(corner);
    }
}
