//! Visits candidates by falling score, and lets each kept box strike out its neighbours in a grid.
//!
//! The boxes are sorted by the cell of their centre, so those within a box's reach are a few runs of blocks. Kept boxes
//! of like size are far apart, or one would have suppressed the other. So a centre is met only a few times for each
//! scale of box, and the whole search is about linear.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use ocelli_core::Result;
use smallvec::{SmallVec, smallvec};

use super::bounds::{Block, Bounds};
use super::boxes::Boxes;
use super::candidates::{Candidates, GONE, Keep};
use super::greedy::Rule;
use super::layer::{Layers, Windows, layers};
use super::real::{LANES, Real, lanes};
use super::sort::{entry, item, sort};
use super::tiles::Tile;
use crate::pool::Scratch;

/// The blocks of boxes whose windows are worked out together, ahead of their searches.
const BATCH: usize = 4;
/// After so many tests of a block for each box, a new grid of only the undecided boxes pays.
const BUDGET: usize = if cfg!(test) { 2 } else { 12 };

/// The mark of a box that is suppressed or visited.
const STRUCK: usize = 0;
/// The mark of a box that one in doubt would suppress.
const IN_DOUBT: usize = 1;

struct Grid<T: Real> {
    layers: Layers<T>,
    /// The first slot of each cell. Inert boxes are in a last cell, which no search meets.
    starts: Scratch<u32>,
    /// The slot of the box at each place among the candidates.
    slots: Scratch<u32>,
    /// The boxes, by slot.
    blocks: Scratch<Block<T>>,
    /// Their indices, if they are needed for the true IoU.
    indices: Scratch<u32>,
    /// For each block and each mark, a bit for each lane.
    marks: Scratch<[u8; 2]>,
}

/// Decides candidates for as long as one grid serves. Moves the undecided entries to the front, and returns their number.
///
/// In a tile, those include the boxes in doubt: those that reach out of it, and those that they would suppress.
#[inline(always)]
pub(super) fn search<S: Simd, B: Boxes>(
    simd: S,
    rule: &Rule<'_, B>,
    tile: Option<&Tile<B::Real>>,
    entries: &mut [u64],
    candidates: &Candidates<B::Real>,
    kept: &mut Keep<'_>,
) -> Result<usize> {
    let (mut order, mut len) = (Scratch::new(entries.len())?, 0);
    for (place, &key) in candidates.keys()[..entries.len()].iter().enumerate() {
        order[len] = entry(key, place);
        len += usize::from(key != GONE);
    }
    let order = &mut order[..len];
    sort(rule.level, order)?;

    let mut grid = Grid::new(simd, rule, entries, candidates.blocks())?;
    let mut batch = Batch::new(grid.layers.len());
    // The undecided entries replace the start of the order.
    let (mut visited, mut undecided, mut tests) = (0, 0, 0);
    while visited < len && tests < BUDGET * len {
        visited += batch.fill(simd, rule, tile, &grid, &order[visited..]);
        for at in 0..batch.len {
            let (slot, entry) = (batch.slots[at] as usize, entries[batch.places[at] as usize]);
            if grid.has(STRUCK, slot) {
                continue;
            }
            grid.marks[slot / LANES][STRUCK] |= 1 << (slot % LANES);
            let mark = if grid.has(IN_DOUBT, slot) | (batch.leaving >> at & 1 != 0) {
                order[undecided] = entry;
                undecided += 1;
                IN_DOUBT
            } else {
                kept.push(entry);
                if kept.is_full() {
                    visited = len;
                    break;
                }
                STRUCK
            };
            tests += grid.mark_neighbours(simd, rule, &batch, at, item(entry), mark);
        }
    }
    for at in visited..len {
        let place = item(order[at]);
        order[undecided] = entries[place];
        undecided += usize::from(!grid.has(STRUCK, grid.slots[place] as usize));
    }
    entries[..undecided].copy_from_slice(&order[..undecided]);
    Ok(undecided)
}

impl<T: Real> Grid<T> {
    #[inline(always)]
    fn new<S: Simd, B: Boxes<Real = T>>(
        simd: S,
        rule: &Rule<'_, B>,
        entries: &[u64],
        from: &[Block<T>],
    ) -> Result<Self> {
        let layers = layers(simd, from, &rule.reach);
        let inert = layers.last().map_or(0, |last| last.ring().end);
        let mut slots = Scratch::new(from.len() * LANES)?;
        slots.fill(inert as u32);
        for layer in &layers {
            for (block, cells) in from.iter().zip(slots.as_chunks_mut().0) {
                layer.place(simd, &block.load(simd), cells);
            }
        }

        // Each cell's cursor is the next cell's start, once it has passed the cell's boxes.
        let mut starts = Scratch::new(inert + 2)?;
        starts.fill(0);
        let cursors = &mut starts[1..];
        slots.iter().for_each(|&cell| cursors[cell as usize] += 1);
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut blocks = Scratch::<Block<T>>::new(from.len())?;
        let to = &mut *blocks;
        for (block, slots) in from.iter().zip(slots.as_chunks_mut::<LANES>().0) {
            for (lane, slot) in slots.iter_mut().enumerate() {
                let cursor = &mut cursors[*slot as usize];
                *slot = std::mem::replace(cursor, *cursor + 1);
                to[*slot as usize / LANES].set(*slot as usize % LANES, block.get(lane));
            }
        }

        let mut indices = Scratch::new(if B::TRUE_IOU.is_some() { slots.len() } else { 0 })?;
        for (place, &slot) in slots[..indices.len()].iter().enumerate() {
            indices[slot as usize] = item(entries[place.min(entries.len() - 1)]) as u32;
        }
        let mut marks = Scratch::new(from.len())?;
        marks.fill([0; 2]);
        Ok(Self { layers, starts, slots, blocks, indices, marks })
    }

    #[inline(always)]
    fn has(&self, mark: usize, slot: usize) -> bool {
        self.marks[slot / LANES][mark] >> (slot % LANES) & 1 != 0
    }

    /// Marks what the box `at` in the batch, whose index is given, suppresses. Returns how many blocks it tested.
    #[inline(always)]
    fn mark_neighbours<S: Simd, B: Boxes<Real = T>>(
        &mut self,
        simd: S,
        rule: &Rule<'_, B>,
        batch: &Batch<T>,
        at: usize,
        index: usize,
        mark: usize,
    ) -> usize {
        let (group, lane, mut tests) = (at / LANES % BATCH, at % LANES, 0);
        let (bounds, rounded) = (batch.blocks[group].splat(simd, lane), T::rounded(rule.threshold));
        for (layer, windows) in self.layers.iter().zip(&batch.windows) {
            let (ring, windows) = (layer.ring(), &windows[group]);
            let (starts, len) = (&self.starts[ring.start..=ring.end], ring.len());
            let (mut corner, width) = (windows.corner[lane] as usize, windows.width[lane] as usize);
            for _ in 0..windows.rows[lane] {
                let (mut first, mut end) = (corner, corner + width);
                // A run that passes the ring's end goes on from its start.
                loop {
                    let run = starts[first] as usize / LANES..(starts[end.min(len)] as usize).div_ceil(LANES);
                    tests += run.len();
                    let blocks = self.blocks[run.clone()].iter().zip(&mut self.marks[run.clone()]);
                    for (number, (block, marks)) in blocks.enumerate() {
                        let others: Bounds<S, T> = block.load(simd);
                        let mut hits = bounds.iou(&others, B::TRUE_IOU.is_none()).simd_gt(rounded).to_bitmask() as u8;
                        if let Some(iou) = B::TRUE_IOU {
                            for lane in lanes(hits & !marks[STRUCK]) {
                                let other = self.indices[(run.start + number) * LANES + lane] as usize;
                                let suppresses = iou(rule.boxes, index, rule.boxes, other) > rule.threshold;
                                hits ^= u8::from(!suppresses) << lane;
                            }
                        }
                        marks[mark] |= hits;
                    }
                    if end <= len {
                        break;
                    }
                    (first, end) = (0, end - len);
                }
                corner = (corner + layer.pitch as usize) & (len - 1);
            }
        }
        tests
    }
}

/// The next few candidates that are not struck out yet.
struct Batch<T> {
    len: usize,
    places: [u32; BATCH * LANES],
    slots: [u32; BATCH * LANES],
    blocks: [Block<T>; BATCH],
    /// For each layer.
    windows: SmallVec<[[Windows; BATCH]; 1]>,
    /// A bit for each box that reaches out of the tile.
    leaving: u64,
}

impl<T: Real> Batch<T> {
    fn new(layers: usize) -> Self {
        let (places, slots, blocks) = Zeroable::zeroed();
        Self { len: 0, places, slots, blocks, windows: smallvec![Default::default(); layers], leaving: 0 }
    }

    /// Takes candidates from the start of `order`, and returns how many it went through.
    #[inline(always)]
    fn fill<S: Simd, B: Boxes<Real = T>>(
        &mut self,
        simd: S,
        rule: &Rule<'_, B>,
        tile: Option<&Tile<T>>,
        grid: &Grid<T>,
        order: &[u64],
    ) -> usize {
        let (mut len, mut taken) = (0, 0);
        while len < BATCH * LANES && taken < order.len() {
            let place = item(order[taken]);
            let slot = grid.slots[place];
            (self.places[len], self.slots[len]) = (place as u32, slot);
            len += usize::from(!grid.has(STRUCK, slot as usize));
            taken += 1;
        }
        (self.len, self.leaving) = (len, 0);
        for (block, slots) in self.blocks.iter_mut().zip(self.slots.as_chunks::<LANES>().0).take(len.div_ceil(LANES)) {
            for (lane, &slot) in slots.iter().enumerate() {
                block.set(lane, grid.blocks[slot as usize / LANES].get(slot as usize % LANES));
            }
        }
        for (group, block) in self.blocks[..len.div_ceil(LANES)].iter().enumerate() {
            let bounds = block.load(simd);
            for (layer, windows) in grid.layers.iter().zip(&mut self.windows) {
                windows[group] = layer.windows(simd, &bounds, &rule.reach);
            }
            if let Some(tile) = tile {
                self.leaving |= tile.is_left_by(&bounds, &rule.reach).to_bitmask() << (group * LANES);
            }
        }
        taken
    }
}
