//! A union-find whose root is always its set's least member, so that one forward pass numbers the sets in order.
//!
//! Unions are Rem's, with splicing (Patwary, Blair and Manne, 2010). Node 0 is the background, and joins nothing.

use std::ops::Range;

use ocelli_core::Result;

use crate::pool::Scratch;

/// Spare entries after the last node, so that painting can look at a whole word's labels at once.
pub(super) const SPARE: usize = 72;

/// A table of the background and `nodes` further nodes, each a set of its own.
#[inline(always)]
pub(super) fn singletons(nodes: usize) -> Result<Scratch<u32>> {
    let mut parents = Scratch::new(1 + nodes + SPARE)?;
    parents.iter_mut().enumerate().for_each(|(node, parent)| *parent = node as u32);
    Ok(parents)
}

/// The entries of `table` from `node` on: all that one word's runs can have, so that these need no bounds checks.
#[inline(always)]
pub(super) fn near<T>(table: &[T], node: usize) -> &[T; SPARE] {
    table[node..node + SPARE].as_array().expect("the length is that of the array")
}

/// A node's grandparent, which is mostly its root.
#[inline(always)]
pub(super) fn ancestor(parents: &[u32], node: u32) -> u32 {
    parents[parents[node as usize] as usize]
}

/// Merges the sets of `a` and `b`. No node's parent is ever greater than the node.
///
/// Most unions end at the first step from the two ancestors, so its branches are easier to foresee than the loop's.
#[inline(always)]
pub(super) fn unite(parents: &mut [u32], a: u32, b: u32) {
    let (a, b) = (ancestor(parents, a), ancestor(parents, b));
    if a != b {
        let (low, high) = (a.min(b), a.max(b));
        let above = parents[high as usize];
        parents[high as usize] = above.min(low);
        if above != high {
            splice(parents, above, low);
        }
    }
}

/// The same from any two members, without that first step.
#[inline(always)]
pub(super) fn splice(parents: &mut [u32], mut a: u32, mut b: u32) {
    loop {
        let (parent_a, parent_b) = (parents[a as usize], parents[b as usize]);
        if parent_a == parent_b {
            return;
        }
        let (high, low) = if parent_a > parent_b { (a, b) } else { (b, a) };
        parents[high as usize] = parent_a.min(parent_b);
        (a, b) = (parent_a.max(parent_b), low);
        if a == high {
            return;
        }
    }
}

/// Replaces the parent of each of `nodes` by the number of its set, from 1 up, and returns how many sets there are.
pub(super) fn number(parents: &mut [u32], nodes: Range<usize>) -> usize {
    let (parents, mut next) = (&mut parents[..nodes.end], 1);
    for node in nodes {
        let parent = parents[node] as usize;
        let is_root = parent >= node;
        parents[node] = std::hint::select_unpredictable(is_root, next, parents[parent]);
        next += u32::from(is_root);
    }
    next as usize - 1
}

/// Replaces each of `nodes` by its entry in `numbers`.
#[inline(always)]
pub(super) fn look_up(nodes: &mut [u32], numbers: &[u32]) {
    // Groups of a fixed length are unrolled.
    let (groups, rest) = nodes.as_chunks_mut::<8>();
    let replace = |nodes: &mut [u32]| nodes.iter_mut().for_each(|node| *node = numbers[*node as usize]);
    groups.iter_mut().for_each(|group| replace(group));
    replace(rest);
}
