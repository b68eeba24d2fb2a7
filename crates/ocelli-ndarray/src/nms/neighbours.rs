//! Finds the boxes that a box overlaps, and by how much, for the variants of NMS that must know more than whether.
//!
//! Each class gets one [`Grid`]. A search first tests whole blocks with vectors and notes those with a hit, which takes
//! no branch, and then reports the hits one by one. It costs as much as the box has neighbours, gone ones included.

use fearless_simd::prelude::*;
use ocelli_core::{BoxFormat, Metric, Result};

use super::Image;
use super::boxes::{Boxes, Upright};
use super::candidates::Candidates;
use super::entry::Entry;
use super::grid::{Grid, Mark};
use super::rank::Ranking;
use super::real::{LANES, Real};
use super::rotated::Rotated;
use super::rule::Rule;
use super::sort::sort;
use crate::bits::set_bits;
use crate::pool::Scratch;
use crate::simd::dispatch;

/// The boxes of one class, by position. Each remains until it is taken or removed.
pub(crate) trait Neighbours {
    fn remains(&self, position: usize) -> bool;

    /// Takes a box. `meet` gets the position and the overlap of each remaining one whose overlap with it is above the
    /// threshold, and says whether that one still remains.
    fn take(&mut self, position: usize, meet: &mut dyn FnMut(usize, f64) -> bool);
}

/// Works on one class, given its entries.
type Solve<'a> = dyn FnMut(&[Entry], &mut dyn Neighbours) -> Result<()> + 'a;

impl<T: Real> Image<'_, T> {
    /// The entries of the boxes that take part, best first.
    pub fn ranked(&self) -> Result<Scratch<Entry>> {
        let memory = &mut Scratch::default();
        let mut ranking = Ranking::new(self.cpu.level(), self.rows, self.scores, self.spec.score_threshold, memory)?;
        let mut entries = Scratch::new(ranking.len().min(self.spec.top_k))?;
        let best = ranking.best(entries.len())?;
        entries.copy_from_slice(best);
        sort(self.cpu.level(), &mut entries)?;
        Ok(entries)
    }

    /// Calls `solve` for each class of `entries`, within which they keep their order.
    pub fn for_each_class(
        &self,
        entries: &[Entry],
        metric: Metric,
        threshold: f64,
        solve: &mut Solve<'_>,
    ) -> Result<()> {
        match self.spec.format {
            _ if entries.is_empty() => Ok(()),
            BoxFormat::Rotated => {
                let boxes = Rotated::aligned(self.rows, entries.iter().map(|entry| entry.index()))?;
                self.search_each_class(&boxes, entries, metric, threshold, solve)
            }
            format => self.search_each_class(&Upright { rows: self.rows, format }, entries, metric, threshold, solve),
        }
    }

    fn search_each_class<B: Boxes>(
        &self,
        boxes: &B,
        entries: &[Entry],
        metric: Metric,
        threshold: f64,
        solve: &mut Solve<'_>,
    ) -> Result<()> {
        // A box of any size can lie within another, so all that follows from an IoS is that the two touch.
        let rule = Rule::new(self.cpu.level(), boxes, if metric == Metric::Iou { threshold } else { 0.0 });
        let mut candidates = Candidates::default();
        let mut one_class = |entries: &[Entry]| {
            candidates.load(&rule, entries)?;
            let grid = dispatch!(rule.level, simd => Grid::new(simd, &rule, entries, candidates.blocks()))?;
            solve(entries, &mut Search::new(&rule, metric, threshold, entries, grid)?)
        };
        match self.classes {
            Some(classes) => classes.group(entries)?.iter().try_for_each(one_class),
            None => one_class(entries),
        }
    }
}

struct Search<'a, B: Boxes> {
    rule: &'a Rule<'a, B>,
    metric: Metric,
    threshold: f64,
    entries: &'a [Entry],
    /// A box that is gone is settled there.
    grid: Grid<B::Real>,
    /// The position of the box in each slot.
    positions: Scratch<u32>,
    /// For each block, a bit for each lane that the search has hit. Between searches, none is set.
    hits: Scratch<u8>,
    /// For each block with a hit, its overlaps as far as upright bounds can tell.
    overlaps: Scratch<[B::Real; LANES]>,
    /// The numbers of those blocks, with room for one more.
    found: Scratch<u32>,
}

impl<'a, B: Boxes> Search<'a, B> {
    fn new(
        rule: &'a Rule<'a, B>,
        metric: Metric,
        threshold: f64,
        entries: &'a [Entry],
        mut grid: Grid<B::Real>,
    ) -> Result<Self> {
        let (mut positions, blocks) = (Scratch::new(grid.slots.len())?, grid.slots.len() / LANES);
        (0..).zip(&*grid.slots).for_each(|(position, &slot)| positions[slot as usize] = position);
        // Copies of the last box fill up the last block.
        (entries.len()..positions.len()).for_each(|copy| grid.set(Mark::Settled, grid.slots[copy] as usize));
        let (mut hits, overlaps, found) = (Scratch::new(blocks)?, Scratch::new(blocks)?, Scratch::new(blocks + 1)?);
        hits.fill(0);
        Ok(Self { rule, metric, threshold, entries, grid, positions, hits, overlaps, found })
    }

    /// Notes the hits of the box in `slot`, and returns the number of their blocks.
    #[inline(always)]
    fn find<S: Simd>(&mut self, simd: S, slot: usize) -> usize {
        let (grid, hits, overlaps, found) = (&self.grid, &mut *self.hits, &mut *self.overlaps, &mut *self.found);
        let (bounds, threshold) =
            (grid.block(slot / LANES).splat(simd, slot % LANES), B::Real::rounded(self.threshold));
        let (metric, mut len) = (self.metric, 0);
        for layer in &grid.layers {
            grid.for_each_run(
                layer,
                layer.windows(simd, &bounds, &self.rule.reach).lane(0),
                #[inline(always)]
                |run| {
                    for block in run {
                        let overlap = bounds.overlap(&grid.block(block).load(simd), metric, B::TRUE_OVERLAP.is_none());
                        let hit = overlap.simd_gt(threshold).to_bitmask() as u8 & grid.unsettled(block);
                        overlap.store_slice(&mut overlaps[block]);
                        found[len] = block as u32;
                        // A block that is met again has its hits already.
                        len += usize::from(std::mem::replace(&mut hits[block], hit) < hit);
                    }
                },
            );
        }
        len
    }
}

impl<B: Boxes> Neighbours for Search<'_, B> {
    fn remains(&self, position: usize) -> bool {
        !self.grid.has(Mark::Settled, self.grid.slots[position] as usize)
    }

    fn take(&mut self, position: usize, meet: &mut dyn FnMut(usize, f64) -> bool) {
        let (own_slot, boxes) = (self.grid.slots[position] as usize, self.rule.boxes);
        self.grid.set(Mark::Settled, own_slot);
        // No overlap is greater than 1, and a pile that suppresses nothing would be searched once for each box.
        let len = if self.threshold < 1.0 { dispatch!(self.rule.level, simd => self.find(simd, own_slot)) } else { 0 };
        for block in self.found[..len].iter().map(|&block| block as usize) {
            for lane in set_bits(std::mem::take(&mut self.hits[block]).into()) {
                let (slot, index) = (block * LANES + lane, |position: usize| self.entries[position].index());
                let other = self.positions[slot] as usize;
                let overlap = match B::TRUE_OVERLAP {
                    Some(overlap) => overlap(boxes, index(position), boxes, index(other), self.metric),
                    None => self.overlaps[block][lane].widened(),
                };
                if overlap > self.threshold && !meet(other, overlap) {
                    self.grid.set(Mark::Settled, slot);
                }
            }
        }
    }
}
