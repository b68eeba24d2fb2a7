//! Gives each run of [`Pairs`] the number of its component.
//!
//! The order of the runs is not that of their first elements, so they cannot be the nodes of the union-find. Instead a run
//! that touches one above takes its node, and any other is *fresh* and gets the next node, in the order of the heads:
//!
//! ```text
//! for each pair:
//!     for each chunk of 64 words:
//!         mark the contacts of the top row with the row above
//!         give a node to each run that has a head in the top row, but no mark in that word
//!         give each other such run the node at its first mark
//!         unite the nodes at all further marks
//!     give a node to each run without an element in the top row
//! ```

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::Pairs;
use crate::bits::{lowest_bits, set_bits};
use crate::label::forest::{SPARE, near, number, unite};
use crate::label::runs::{CHUNK, Chunk, Numbering, chunk};
use crate::pool::Scratch;
use std::cell::Cell;

/// The label of each run, and how many components there are.
#[simd]
pub(in crate::label) fn label<S: Simd>(simd: S, pairs: &Pairs) -> Result<(Scratch<u32>, usize)> {
    let (mut nodes, mut parents) = (Scratch::new(1 + pairs.count + SPARE)?, Scratch::new(1 + pairs.count)?);
    let mut joiner = Joiner { nodes: Cell::from_mut(&mut nodes[..]).as_slice_of_cells(), parents: &mut parents, last_node: 0 };
    let (mut marks, mut last_run) = ([Marks { words: 0, bits: [0; CHUNK] }; 3], 0);
    for pair in 0..pairs.len {
        let words = pairs.words(pair);
        let pitch = 1 + words.len();
        // A blank or repeated pair has no runs of its own.
        let end = pairs.runs_before[words.end - 1] + pairs.starts[words.end - 1].count_ones();
        if std::mem::replace(&mut last_run, end) == end {
            continue;
        }
        for first in words.clone().step_by(CHUNK) {
            let (this, above) = (Numbers::new(pairs, first), Numbers::new(pairs, first - pitch));
            let [fresh, firsts, others] = &mut marks;
            mark_tops(simd, pairs, first, pitch, words.end - first, [fresh, firsts, others]);
            joiner.begin(fresh, &this);
            joiner.inherit(firsts, &this, &above);
            joiner.unite(others, &this, &above);
        }
        for first in words.clone().step_by(CHUNK) {
            mark_bottoms(simd, pairs, first, words.end - first, &mut marks[0]);
            joiner.begin(&marks[0], &Numbers::new(pairs, first));
        }
    }
    let last_node = joiner.last_node as usize;
    let count = number(&mut parents, 1..last_node + 1);
    let numbers = &parents[..];
    let (groups, rest) = nodes[1..=pairs.count].as_chunks_mut::<8>();
    for group in groups { for node in group { *node = numbers[*node as usize]; } }
    rest.iter_mut().for_each(|node| *node = numbers[*node as usize]);
    Ok((nodes, count))
}

#[derive(Clone, Copy)]
struct Marks {
    /// A bit for each word that has a mark. The other words' bits mean nothing.
    words: u64,
    bits: Chunk,
}

impl Marks {
    #[inline(always)]
    fn set<S: Simd>(&mut self, at: usize, bits: S::u64s) {
        bits.store_slice(&mut self.bits[at..at + S::u64s::LEN]);
        self.words |= bits.simd_ne(0).to_bitmask() << at;
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &Chunk, at: usize) -> S::u64s {
    S::u64s::from_slice(simd, &words[at..at + S::u64s::LEN])
}

#[inline(always)]
fn mark_tops<S: Simd>(simd: S, pairs: &Pairs, first: usize, pitch: usize, len: usize, [fresh, firsts, others]: [&mut Marks; 3]) {
    let (tops, top_lefts) = (chunk(&pairs.top, first), chunk(&pairs.top, first - 1));
    let (aboves, above_lefts) = (chunk(&pairs.bottom, first - pitch), chunk(&pairs.bottom, first - pitch - 1));
    let (bottoms, heads) = (chunk(&pairs.bottom, first), chunk(&pairs.heads, first));
    (fresh.words, firsts.words, others.words) = (0, 0, 0);
    for vector in 0..len.min(CHUNK).div_ceil(S::u64s::LEN) {
        let at = vector * S::u64s::LEN % CHUNK;
        let (top, above) = (load(simd, tops, at), load(simd, aboves, at));
        let top_left = top << 1 | load(simd, top_lefts, at) >> 63;
        let above_left = above << 1 | load(simd, above_lefts, at) >> 63;
        let contacts = (top | top_left) & (above | above_left) & !(top_left & above_left) & (top & !top_left | above & !above_left);
        let path = (top | load(simd, bottoms, at)) & !contacts;
        let sum = path + (load(simd, heads, at) & top);
        fresh.set::<S>(at, sum & !path & !contacts | path & !sum & (1 << 63));
        firsts.set::<S>(at, sum & contacts);
        others.set::<S>(at, !sum & contacts);
    }
    for marks in [fresh, firsts, others] {
        marks.words &= lowest_bits(len);
    }
}

#[inline(always)]
fn mark_bottoms<S: Simd>(simd: S, pairs: &Pairs, first: usize, len: usize, fresh: &mut Marks) {
    let (tops, heads) = (chunk(&pairs.top, first), chunk(&pairs.heads, first));
    fresh.words = 0;
    for vector in 0..len.min(CHUNK).div_ceil(S::u64s::LEN) {
        let at = vector * S::u64s::LEN % CHUNK;
        fresh.set::<S>(at, load(simd, heads, at) & !load(simd, tops, at));
    }
    fresh.words &= lowest_bits(len);
}

struct Numbers<'a> {
    runs_before: &'a [u32; CHUNK],
    starts: &'a Chunk,
}

impl<'a> Numbers<'a> {
    #[inline(always)]
    fn new(pairs: &'a Pairs, first: usize) -> Self {
        Self { runs_before: chunk(&pairs.runs_before, first), starts: chunk(&pairs.starts, first) }
    }

    #[inline(always)]
    fn word(&self, at: usize) -> Numbering {
        Numbering { runs_before: self.runs_before[at % CHUNK], starts: self.starts[at % CHUNK] }
    }
}

struct Joiner<'a> {
    /// The node of each run.
    nodes: &'a [Cell<u32>],
    parents: &'a mut [u32],
    last_node: u32,
}

impl Joiner<'_> {
    #[inline(always)]
    fn begin(&mut self, marks: &Marks, this: &Numbers<'_>) {
        for at in set_bits(marks.words) {
            let (mut bits, this) = (marks.bits[at % CHUNK], this.word(at));
            loop {
                self.last_node += 1;
                self.parents[self.last_node as usize] = self.last_node;
                self.nodes[this.run_at(bits) as usize].set(self.last_node);
                bits &= bits - 1;
                if bits == 0 { break; }
            }
        }
    }

    #[inline(always)]
    fn inherit(&mut self, marks: &Marks, this: &Numbers<'_>, above: &Numbers<'_>) {
        for at in set_bits(marks.words) {
            let (mut bits, this, above) = (marks.bits[at % CHUNK], this.word(at), above.word(at));
            let (these, those) = (near(self.nodes, this.runs_before as usize), near(self.nodes, above.runs_before as usize));
            loop {
                these[this.starts_up_to(bits, 0)].set(those[above.starts_up_to(bits, 0)].get());
                bits &= bits - 1;
                if bits == 0 { break; }
            }
        }
    }

    #[inline(always)]
    fn unite(&mut self, marks: &Marks, this: &Numbers<'_>, above: &Numbers<'_>) {
        for at in set_bits(marks.words) {
            let (mut bits, this, above) = (marks.bits[at % CHUNK], this.word(at), above.word(at));
            loop {
                unite(self.parents, self.nodes[this.run_at(bits) as usize].get(), self.nodes[above.run_at(bits) as usize].get());
                bits &= bits - 1;
                if bits == 0 { break; }
            }
        }
    }
}
