//! The greedy rule among boxes of one class, in order of falling score.
//!
//! While few boxes are kept, each candidate is tested against them, a block at a time, until the first hit. Once many
//! are, the remaining candidates go into a [`Tree`], and each kept box strikes out its neighbours there. Either way
//! a candidate costs about a constant, and memory is linear.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use ocelli_core::Result;

use super::shape::{BLOCK, Block, Real, Shape, overlapping, overlaps_any, places, put};
use super::tree::{BATCH, Tree};

/// From this many kept boxes on, a tree pays. On detections, 128 was up to half slower. Tests reach it early.
const MANY_KEPT: usize = if cfg!(test) { 40 } else { 320 };
/// Fewer candidates than this do not pay for a tree. From 512 to 1,024 measured alike.
const MANY_LEFT: usize = if cfg!(test) { 40 } else { 512 };

/// Suppresses one class after another.
pub(super) struct Greedy<B: Shape> {
    level: Level,
    threshold: f64,
    /// The boxes that a scan has kept.
    blocks: Vec<Block<B::Real>>,
}

impl<B: Shape> Greedy<B> {
    pub fn new(level: Level, threshold: f64) -> Self {
        Self { level, threshold, blocks: Vec::with_capacity(MANY_KEPT.div_ceil(BLOCK)) }
    }

    /// Writes the places of the kept boxes until `kept` is full, and returns their number.
    pub fn suppress(&mut self, shapes: &[B], kept: &mut [i32]) -> Result<usize> {
        // No IoU is greater than 1, rounded or not.
        if self.threshold >= 1.0 || shapes.len() == 1 {
            return Ok(kept.iter_mut().zip(0..shapes.len()).map(|(kept, place)| *kept = place as i32).count());
        }
        let (visited, found) = dispatch!(self.level, simd => self.scan(simd, shapes, kept));
        if visited == shapes.len() || found == kept.len() {
            return Ok(found);
        }
        let mut tree = Tree::new(self.level, shapes, visited, self.threshold)?;
        Ok(dispatch!(self.level, simd => search(simd, &mut tree, visited..shapes.len(), kept, found)))
    }

    /// Visits candidates for as long as no tree pays. Returns how many it visited, and how many of them it kept.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, shapes: &[B], kept: &mut [i32]) -> (usize, usize) {
        let (blocks, threshold, mut found) = (&mut self.blocks, self.threshold, 0);
        let rounded = B::Real::rounded(threshold);
        blocks.clear();
        'candidates: for (place, &shape) in shapes.iter().enumerate() {
            let shape = &shape;
            for (index, block) in blocks.iter().enumerate() {
                let other = |at: usize| &shapes[kept[index * BLOCK + at] as usize];
                let suppressed = match B::TRUE_IOU {
                    None => overlaps_any(simd, shape, block, rounded),
                    Some(iou) => {
                        places(overlapping(simd, shape, block, rounded)).any(|at| iou(other(at), shape) > threshold)
                    }
                };
                if suppressed {
                    continue 'candidates;
                }
            }
            if found % BLOCK == 0 {
                blocks.push(Block::default());
            }
            put(&mut blocks[found / BLOCK], found % BLOCK, shape);
            kept[found] = place as i32;
            found += 1;
            if found == kept.len() || found >= MANY_KEPT && shapes.len() - place > MANY_LEFT {
                return (place + 1, found);
            }
        }
        (shapes.len(), found)
    }
}

/// Goes on from `found` kept boxes through the candidates in the tree. Returns the number kept in all.
#[inline(always)]
fn search<S: Simd, B: Shape>(
    simd: S,
    tree: &mut Tree<'_, B>,
    mut candidates: Range<usize>,
    kept: &mut [i32],
    mut found: usize,
) -> usize {
    let mut earlier = 0..found;
    while found < kept.len() && !candidates.is_empty() {
        let (mut batch, mut len) = ([0; BATCH], 0);
        for index in earlier.by_ref().take(BATCH) {
            batch[len] = kept[index];
            len += 1;
        }
        let first_new = len;
        while len < BATCH
            && let Some(place) = candidates.next()
        {
            batch[len] = place as i32;
            len += usize::from(!tree.is_struck(place));
        }
        tree.strike(simd, &batch[..len]);
        for &place in &batch[first_new..len] {
            let Some(next) = kept.get_mut(found) else { break };
            *next = place;
            found += usize::from(!tree.is_struck(place as usize));
        }
    }
    found
}
