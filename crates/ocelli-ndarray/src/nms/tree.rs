//! A static tree over candidates, in which kept boxes strike out those that they suppress.
//!
//! It is a packed Hilbert R-tree (Kamel and Faloutsos, "On packing R-trees", 1993) whose nodes are tested a vector of
//! children at a time. Unlike a grid, it has no cell size to get wrong: its size is linear in the boxes, wherever and
//! however large they are.
//!
//! At usual thresholds, a box suppresses only boxes whose centre is near its own, so the tree holds points. Kept
//! boxes of like size are far apart, or one would have suppressed the other, so a point is found only a few times for
//! each scale of box, and the whole search is about linear.
//!
//! A batch of boxes goes down the tree together, level by level. Their cache misses then overlap, and hardly a branch
//! depends on where a box lies.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::curve::{arrange, member};
use super::reach::{Reach, centre, tier};
use super::shape::{BLOCK, Block, Real, Rect, Shape, Vector, column, overlapping, places, put};
use super::sort::item;
use crate::pool::Scratch;

/// The children of a node: three levels hold half a million boxes.
const FANOUT: usize = 32;
/// The boxes that are searched for together: few, as a search is wasted if an earlier box of its batch strikes its box.
pub(super) const BATCH: usize = 32;
/// How many children of a node are noted without a branch. Few searches meet more.
const USUAL_CHILDREN: usize = 3;

/// The columns of its children's bounds.
type Node<T> = [[T; FANOUT]; 4];

pub(super) struct Tree<'a, B: Shape> {
    shapes: &'a [B],
    threshold: f64,
    reach: Reach<B::Real>,
    /// For each slot of each leaf, an entry whose item is the box's place in `shapes`.
    members: Scratch<u64>,
    /// The slot of each box. Those that the tree does not hold share one past the last leaf.
    slots: Scratch<u32>,
    leaves: Scratch<Block<B::Real>>,
    /// A bit for each slot.
    struck: Scratch<u16>,
    /// From the leaves' parents up to the root.
    levels: Vec<Scratch<Node<B::Real>>>,
    /// What a batch has reached on one level and on the next, each as `node * BATCH + search`.
    frontiers: [Scratch<u32>; 2],
}

impl<'a, B: Shape> Tree<'a, B> {
    /// Holds the shapes from `first` on.
    pub fn new(level: Level, shapes: &'a [B], first: usize, threshold: f64) -> Result<Self> {
        let mut members = Scratch::new(shapes.len() - first)?;
        let (mut len, mut least_area) = (0, B::Real::INFINITY);
        for (place, shape) in shapes.iter().enumerate().filter(|(_, shape)| !shape.is_inert()) {
            least_area = least_area.lesser(shape.area());
            members[len] = member(0, place);
            len += usize::from(place >= first);
        }
        let (held, reach) = (&mut members[..len], Reach::new::<B>(threshold, least_area));
        if let Reach::Touching = reach {
            held.iter_mut().for_each(|held| *held = member(tier(shapes[item(*held)].rect()), item(*held)));
        }
        arrange(level, held, |place| centre(shapes[place].rect()))?;

        let leaf_count = len.div_ceil(BLOCK);
        let (mut leaves, mut slots) = (Scratch::new(leaf_count)?, Scratch::new(shapes.len())?);
        slots.fill((leaf_count * BLOCK) as u32);
        held.iter().zip(0..).for_each(|(&member, slot)| slots[item(member)] = slot);
        let mut parents = empty_nodes(leaf_count)?;
        for (index, (leaf, members)) in leaves.iter_mut().zip(held.chunks(BLOCK)).enumerate() {
            // A loop this short keeps all of a leaf's cache misses in flight.
            let mut gathered = [B::zeroed(); BLOCK];
            gathered.iter_mut().zip(members).for_each(|(shape, &member)| *shape = shapes[item(member)]);
            gathered.iter().enumerate().for_each(|(at, shape)| put(leaf, at, shape));
            let bounds = gathered[..members.len()].iter().map(|shape| reach.held(shape.rect()));
            adopt(&mut parents, index, bounds.fold(nothing(), union));
        }

        let mut levels = Vec::new();
        while parents.len() > 1 {
            let children = parents;
            parents = empty_nodes(children.len())?;
            for (index, node) in children.iter().enumerate() {
                // Backward, so that the unused children come first.
                let bounds = (0..FANOUT).rev().map(|at| node.each_ref().map(|column| column[at]));
                adopt(&mut parents, index, bounds.fold(nothing(), union));
            }
            levels.push(children);
        }
        levels.push(parents);

        let mut struck = Scratch::new(leaf_count + 1)?;
        struck.fill(0);
        let frontier = || Scratch::new(BATCH * (leaf_count + 1) + USUAL_CHILDREN);
        let frontiers = [frontier()?, frontier()?];
        Ok(Self { shapes, threshold, reach, members, slots, leaves, struck, levels, frontiers })
    }

    /// Whether a kept box has suppressed the box at `place`.
    #[inline(always)]
    pub fn is_struck(&self, place: usize) -> bool {
        is_set(&self.struck, self.slots[place] as usize)
    }

    /// Lets each box of `batch` in turn, unless it is struck out by then, strike out those that it suppresses.
    #[inline(always)]
    pub fn strike<S: Simd>(&mut self, simd: S, batch: &[i32]) {
        let (mut shapes, mut sought, mut slots) = ([B::zeroed(); BATCH], [nothing(); BATCH], [0; BATCH]);
        let [reached, children] = &mut self.frontiers;
        let (mut reached, mut children, mut len) = (&mut **reached, &mut **children, 0);
        for (search, &place) in batch.iter().enumerate() {
            let shape = self.shapes[place as usize];
            (shapes[search], slots[search]) = (shape, self.slots[place as usize] as usize);
            sought[search] = self.reach.sought(shape.rect());
            reached[len] = search as u32;
            len += usize::from(!shape.is_inert());
        }

        for level in self.levels.iter().rev() {
            let (level, mut found) = (&**level, 0);
            for &pair in &reached[..len] {
                let (node, search) = (pair as usize / BATCH, pair as usize % BATCH);
                let met = meeting(simd, &level[node], &sought[search]);
                found += note(met, node * FANOUT * BATCH + search, &mut children[found..]);
            }
            (reached, children, len) = (children, reached, found);
        }

        let (leaves, struck, threshold) = (&*self.leaves, &mut *self.struck, B::Real::rounded(self.threshold));
        for &pair in &reached[..len] {
            let (leaf, search) = (pair as usize / BATCH, pair as usize % BATCH);
            let (shape, slot) = (&shapes[search], slots[search]);
            let itself = u16::from(slot / BLOCK == leaf) << (slot % BLOCK);
            let if_kept = u16::from(is_set(struck, slot)).wrapping_sub(1);
            let mut hits = overlapping(simd, shape, &leaves[leaf], threshold) & !itself & if_kept;
            if let Some(iou) = B::TRUE_IOU {
                for at in places(hits & !struck[leaf]) {
                    let other = item(self.members[leaf * BLOCK + at]);
                    let suppresses = other > batch[search] as usize && iou(shape, &self.shapes[other]) > self.threshold;
                    hits ^= u16::from(!suppresses) << at;
                }
            }
            // IoU is symmetric, so this never hits a box that was kept earlier.
            struck[leaf] |= hits;
            if struck[leaf] == u16::MAX {
                // Large boxes, which mostly fall early, would otherwise be met by every small one that they cover.
                adopt(&mut self.levels[0], leaf, nothing());
            }
        }
    }
}

#[inline(always)]
fn is_set(bits: &[u16], slot: usize) -> bool {
    bits[slot / BLOCK] >> (slot % BLOCK) & 1 != 0
}

/// Writes `first + child * BATCH` for each child that was `met`, and returns their number. It may write a few more.
#[inline(always)]
fn note(mut met: u64, first: usize, pairs: &mut [u32]) -> usize {
    let count = met.count_ones() as usize;
    let mut next = |pair: &mut u32| {
        *pair = (first + met.trailing_zeros() as usize * BATCH) as u32;
        met &= met.wrapping_sub(1);
    };
    pairs[..USUAL_CHILDREN].iter_mut().for_each(&mut next);
    if count > USUAL_CHILDREN {
        pairs[USUAL_CHILDREN..count].iter_mut().for_each(next);
    }
    count
}

/// A bit for each child of `node` that meets the bounds.
#[inline(always)]
fn meeting<S: Simd, T: Real>(simd: S, node: &Node<T>, &[x1, y1, x2, y2]: &Rect<T>) -> u64 {
    let mut found = 0;
    for index in 0..FANOUT / Vector::<S, T>::LEN {
        let at = index * Vector::<S, T>::LEN;
        let across = column(simd, &node[0], at).simd_le(x2) & column(simd, &node[2], at).simd_ge(x1);
        let down = column(simd, &node[1], at).simd_le(y2) & column(simd, &node[3], at).simd_ge(y1);
        found |= (across & down).to_bitmask() << at;
    }
    found
}

/// Bounds that meet nothing, not even infinite ones, and that vanish as the first operand of a [`union`].
#[inline]
fn nothing<T: Real>() -> Rect<T> {
    [T::rounded(f64::NAN); 4]
}

/// The bounds of both, or `second` if `first` is [`nothing`].
#[inline]
fn union<T: Real>(first: Rect<T>, second: Rect<T>) -> Rect<T> {
    [first[0].lesser(second[0]), first[1].lesser(second[1]), first[2].greater(second[2]), first[3].greater(second[3])]
}

/// The parents of so many children, which are yet to be adopted. There is at least one.
fn empty_nodes<T: Real>(children: usize) -> Result<Scratch<Node<T>>> {
    let mut nodes = Scratch::new(children.div_ceil(FANOUT).max(1))?;
    nodes.fill(nothing().map(|value| [value; FANOUT]));
    Ok(nodes)
}

#[inline]
fn adopt<T: Real>(parents: &mut [Node<T>], child: usize, bounds: Rect<T>) {
    parents[child / FANOUT].iter_mut().zip(bounds).for_each(|(column, value)| column[child % FANOUT] = value);
}
