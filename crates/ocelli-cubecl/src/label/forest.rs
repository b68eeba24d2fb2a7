//! A union-find that all units change at once, without locks.
//!
//! A parent only ever falls, by an atomic minimum. So there is no cycle, each loop ends whatever other units do, and a
//! root is the least node of its tree.

use cubecl::prelude::*;

/// The node of a word's run. Nodes are ordered as the runs' first pixels are.
#[cube]
pub(super) fn node(word: usize, run: u32) -> u32 {
    ((word as u32) << 5) | run
}

/// The word of a node.
#[cube]
pub(super) fn word_of(node: u32) -> usize {
    (node >> 5) as usize
}

/// Which of its word's runs a node is.
#[cube]
pub(super) fn run_of(node: u32) -> u32 {
    node & 31
}

/// Where a node's parent is stored. All first runs come first, so words of few runs touch little memory.
#[cube]
pub(super) fn slot(node: u32, words: usize) -> usize {
    run_of(node) as usize * words + word_of(node)
}

/// The root of a node. Each node on the way is pointed at its grandparent (path splitting).
#[cube]
pub(super) fn find(parents: &mut Array<Atomic<u32>>, start: u32, words: usize) -> u32 {
    let mut node = start;
    let mut parent = parents[slot(node, words)].load();
    while parent != node {
        let grandparent = parents[slot(parent, words)].load();
        if grandparent != parent {
            parents[slot(node, words)].fetch_min(grandparent);
        }
        node = parent;
        parent = grandparent;
    }
    node
}

/// Puts two nodes into one tree.
#[cube]
pub(super) fn unite(parents: &mut Array<Atomic<u32>>, first: u32, second: u32, words: usize) {
    let mut a = find(parents, first, words);
    let mut b = find(parents, second, words);
    while a != b {
        let greater = a.max(b);
        b = a.min(b);
        // If another unit has given the root a parent meanwhile, that parent is still to be joined.
        let previous = parents[slot(greater, words)].fetch_min(b);
        a = select(previous == greater, b, previous);
    }
}
