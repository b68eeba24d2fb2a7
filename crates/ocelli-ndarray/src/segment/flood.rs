//! Reconstruction by erosion: lowers each level to the least of its neighbours', but never below its floor.
//!
//! The unit of work is a *block*, one vector of the flat grid. A visit lowers it as far as the blocks around it allow,
//! and marks as *stale* those that touch an element that has changed. A block that is not stale cannot be lowered.
//!
//! Sweeps forward and backward visit the stale blocks (as Vincent, 1993, does with elements), which settles a usual
//! picture in a few visits to each. But on winding paths many levels could pass one block in turn. So the sweeps have a
//! budget, after which changes are passed on lowest first, as in Dijkstra's algorithm. Each then makes an element final,
//! and the time is O(n log n) at worst.
//!
//! Threads settle slabs of the grid, whose margins they leave as they are. One thread then goes on from those seams.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::grid::{Grid, MAX_LANES};
use super::keys::Key;
use crate::bits::{WORD, equal_bits, lowest_bits, set_bits};
use crate::jobs;
use crate::pool::{self, Scratch};
use crate::simd::dispatch;

/// The budget of the sweeps, in visits to each block.
const SWEEP_VISITS: usize = 24;

/// Lowers `levels`, none of which is below its `floor`, until nothing changes.
pub(super) fn flood<K: Key>(grid: &Grid<'_>, levels: &mut [K], floor: &[K]) -> Result<()> {
    let settle = |levels: &mut [K], floor: &[K], stale: &mut dyn Iterator<Item = Range<usize>>| dispatch!(grid.cpu.level(), simd => settle(simd, grid, levels, floor, stale));
    let (len, slab) = (levels.len(), levels.len().div_ceil(grid.threads).next_multiple_of(MAX_LANES));
    jobs::for_each_chunk(levels, slab, &|start, levels| {
        settle(levels, &floor[start..], &mut std::iter::once(0..levels.len()))
    })?;
    let mut seams = (slab..len).step_by(slab).map(|cut| cut.saturating_sub(grid.margin)..len.min(cut + grid.margin));
    if slab < len { settle(levels, floor, &mut seams) } else { Ok(()) }
}

/// Floods what lies between the margins of `levels`, where only the `stale` elements may be too high for now.
#[simd]
fn settle<S: Simd, K: Key>(
    simd: S,
    grid: &Grid<'_>,
    levels: &mut [K],
    floor: &[K],
    stale: &mut dyn Iterator<Item = Range<usize>>,
) -> Result<()> {
    let lanes = K::Native::<S>::LEN;
    let (blocks, margin) = (levels.len() / lanes, grid.margin / lanes);
    let mut flags = pool::zeroed(blocks.next_multiple_of(WORD))?;
    stale.for_each(|elements| flags[elements.start / lanes..elements.end / lanes].fill(1));
    let (open, contacts) = (margin..blocks.saturating_sub(margin), contacts(grid, lanes));
    let mut flood = Flood { levels, floor, grid, contacts: &contacts, open, stale: &mut flags };
    if flood.sweep(simd) { Ok(()) } else { flood.finish_in_order(simd) }
}

/// Another block, or a block itself, that a change can make stale.
struct Contact {
    /// In blocks.
    offset: isize,
    /// The lanes that have a neighbour there.
    lanes: u64,
}

fn contacts(grid: &Grid<'_>, lanes: usize) -> Vec<Contact> {
    let mut contacts = vec![Contact { offset: 0, lanes: 0 }];
    for step in grid.neighbours.iter().map(|neighbour| neighbour.in_grid) {
        let (nearer, shift) = (step.div_euclid(lanes as isize), step.rem_euclid(lanes as isize));
        let all = lowest_bits(lanes);
        // A visit settles the block along its own row.
        let parts = [(nearer, all >> shift), (nearer + 1, all ^ all >> shift)].into_iter();
        for (offset, lanes) in parts.filter(|&(offset, lanes)| lanes != 0 && (offset, step.abs()) != (0, 1)) {
            match contacts.iter_mut().find(|contact| contact.offset == offset) {
                Some(contact) => contact.lanes |= lanes,
                None => contacts.push(Contact { offset, lanes }),
            }
        }
    }
    contacts
}

struct Flood<'a, K> {
    levels: &'a mut [K],
    floor: &'a [K],
    grid: &'a Grid<'a>,
    contacts: &'a [Contact],
    /// The blocks between the margins.
    open: Range<usize>,
    /// 1 for each stale block.
    stale: &'a mut [u8],
}

impl<K: Key> Flood<'_, K> {
    /// Returns whether the budget was enough.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S) -> bool {
        let groups = self.stale.len() / WORD;
        let (mut work, mut is_forward) = (0, true);
        loop {
            let work_before = work;
            for group in 0..groups {
                let first = WORD * if is_forward { group } else { groups - 1 - group };
                loop {
                    let stale = equal_bits(simd, &self.stale[first..], &[1; WORD]);
                    if stale == 0 {
                        break;
                    }
                    work += stale.count_ones() as usize;
                    if work > SWEEP_VISITS * self.stale.len() {
                        return false;
                    }
                    for bit in set_bits(if is_forward { stale } else { stale.reverse_bits() }) {
                        self.visit(simd, first + if is_forward { bit } else { WORD - 1 - bit });
                    }
                }
            }
            if work == work_before {
                return true;
            }
            (work, is_forward) = (work + groups, !is_forward);
        }
    }

    /// Visits the stale blocks around the lowest change that has not been passed on, until there is none.
    #[inline(always)]
    fn finish_in_order<S: Simd>(&mut self, simd: S) -> Result<()> {
        // For each block, its lowest change in the queue. Any other entry of that block is out of date.
        let (mut lowest, mut queue) = (Scratch::<K>::new(self.stale.len())?, BinaryHeap::new());
        lowest.fill(K::GREATEST);
        for block in self.open.clone().filter(|&block| self.stale[block] != 0) {
            queue.try_reserve(1)?;
            queue.push(Reverse((K::LEAST, block)));
            lowest[block] = K::LEAST;
        }
        while let Some(Reverse((level, changed))) = queue.pop() {
            if lowest[changed] != level {
                continue;
            }
            lowest[changed] = K::GREATEST;
            queue.try_reserve(self.contacts.len())?;
            for contact in self.contacts {
                let block = changed.wrapping_add_signed(contact.offset);
                if self.stale[block] != 0
                    && let Some(changes) = self.visit(simd, block)
                    && let level = changes.reduce_min()
                    && level < lowest[block]
                {
                    lowest[block] = level;
                    queue.push(Reverse((level, block)));
                }
            }
        }
        Ok(())
    }

    /// Lowers a block. If any level changes, it returns those that did, and the greatest key in the other lanes.
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, block: usize) -> Option<K::Native<S>> {
        if take(&mut self.stale[block]) == 0 || !self.open.contains(&block) {
            return None;
        }
        let at = block * K::Native::<S>::LEN;
        let (old, floor) = (K::load(simd, self.levels, at), K::load(simd, self.floor, at));
        let mut least = old;
        for neighbour in &self.grid.neighbours {
            least = least.min(K::load(simd, self.levels, at.wrapping_add_signed(neighbour.in_grid)));
        }
        least = least.max(floor);
        if !least.simd_lt(old).any_true() {
            return None;
        }
        let new = flow_left::<S, K>(least, floor).min(flow_left::<S, K>(least.reverse(), floor.reverse()).reverse());
        new.store_slice(&mut self.levels[at..][..K::Native::<S>::LEN]);
        let has_changed = new.simd_lt(old);
        let changed = has_changed.to_bitmask();
        for contact in self.contacts {
            self.stale[block.wrapping_add_signed(contact.offset)] |= u8::from(changed & contact.lanes != 0);
        }
        Some(has_changed.select(new, K::Native::<S>::splat(simd, K::GREATEST)))
    }
}

/// Lowers each lane to what reaches it over the floor from the later ones, by a scan that doubles its reach.
#[inline(always)]
fn flow_left<S: Simd, K: Key>(mut levels: K::Native<S>, floor: K::Native<S>) -> K::Native<S> {
    // The highest floor among the lanes that each has looked at.
    let mut barrier = floor;
    macro_rules! look_ahead {
        ($($reach:literal),+) => {$(
            if const { $reach < K::Native::<S>::LEN } {
                let further = levels.slide::<$reach>(K::GREATEST);
                (levels, barrier) = (levels.min(further.max(barrier)), barrier.max(barrier.slide::<$reach>(K::GREATEST)));
            }
        )+};
    }
    look_ahead!(1, 2, 4, 8, 16, 32);
    let _ = barrier;
    levels
}
