//! Gives each run of [`Pairs`] the number of its component.
//!
//! Runs are not in the order of their first elements, so they cannot be the nodes of the union-find. Instead, a run
//! takes the node of one that it touches above. Any other is *fresh* and gets the next node, in the order of the heads:
//!
//! ```text
//! for each pair:
//!     for each chunk of 64 words:
//!         mark the contacts of the top row with the row above
//!         give a new node to each run that has its head in the top row, and no contact in that word
//!         give each other such run the node above its first contact
//!         unite the nodes at all further contacts
//!     give a new node to each run that lies in the bottom row alone
//! ```
//!
//! **Invariant.** The least node of a set belongs to the run with its first element.

use std::cell::Cell;
use std::mem::replace;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::Pairs;
use crate::bits::{WORD, lowest_bits, set_bits};
use crate::label::forest::{SPARE, look_up, near, number, unite};
use crate::label::numbering::{CHUNK, Chunk, Numbers, chunk, each_mark};
use crate::pool::Scratch;

/// The label of each run, and how many components there are.
#[simd]
pub(in crate::label) fn label<S: Simd>(simd: S, pairs: &Pairs) -> Result<(Scratch<u32>, usize)> {
    let (mut labels, mut parents) = (Scratch::new(1 + pairs.count + SPARE)?, Scratch::new(1 + pairs.count)?);
    let of_runs = Cell::from_mut(&mut labels[..]).as_slice_of_cells();
    let mut nodes = Nodes { of_runs, parents: &mut parents, last: 0 };
    let (mut marks, mut last_run) = ([Marks { words: 0, bits: [0; CHUNK] }; 3], 0);
    let numbers = |first| Numbers::new(&pairs.runs_before, &pairs.starts, first);
    for pair in 0..pairs.len {
        let words = pairs.words(pair);
        // A blank or repeated pair has no runs of its own.
        let end = pairs.runs_before[words.end - 1] + pairs.starts[words.end - 1].count_ones();
        if replace(&mut last_run, end) == end {
            continue;
        }
        for first in words.clone().step_by(CHUNK) {
            let (this, above) = (numbers(first), numbers(first - pairs.pitch));
            mark_tops(simd, pairs, first, words.end - first, &mut marks);
            let [fresh, firsts, others] = &marks;
            nodes.begin(fresh, this);
            nodes.inherit(firsts, this, above);
            nodes.unite(others, this, above);
        }
        for first in words.clone().step_by(CHUNK) {
            mark_bottoms(simd, pairs, first, words.end - first, &mut marks[0]);
            nodes.begin(&marks[0], numbers(first));
        }
    }
    let all_nodes = 1..nodes.last as usize + 1;
    let count = number(&mut parents, all_nodes);
    look_up(&mut labels[1..=pairs.count], &parents);
    Ok((labels, count))
}

/// Marks the fresh runs with a head in the top row, the first contacts of the others, and all further contacts, in at
/// most `len` words from `first`.
///
/// A contact is marked as in [`contacts`](crate::label::contacts). From each head, the carry of an addition runs to the
/// first contact, or else to the end of the run or of the word:
///
/// ```text
/// either row    # # # # # . # # . .
/// heads         . ^ . . . . ^ . . .
/// contacts      . . ^ . ^ . . . . .
/// fresh         . . . . . . . . ^ .
/// firsts        . . ^ . . . . . . .
/// ```
#[inline(always)]
fn mark_tops<S: Simd>(simd: S, pairs: &Pairs, first: usize, len: usize, [fresh, firsts, others]: &mut [Marks; 3]) {
    let (tops, tops_before) = (chunk(&pairs.top, first), chunk(&pairs.top, first - 1));
    let earlier = first - pairs.pitch;
    let (aboves, aboves_before) = (chunk(&pairs.bottom, earlier), chunk(&pairs.bottom, earlier - 1));
    let (bottoms, heads) = (chunk(&pairs.bottom, first), chunk(&pairs.heads, first));
    (fresh.words, firsts.words, others.words) = (0, 0, 0);
    for at in vectors::<S>(len) {
        let (top, above) = (load(simd, tops, at), load(simd, aboves, at));
        let top_left = top << 1 | load(simd, tops_before, at) >> LAST;
        let above_left = above << 1 | load(simd, aboves_before, at) >> LAST;
        let contacts = top & !top_left & (above | above_left) | above & !above_left & (top | top_left);
        let path = (top | load(simd, bottoms, at)) & !contacts;
        let sum = path + (load(simd, heads, at) & top);
        fresh.set::<S>(at, sum & !path & !contacts | path & !sum & (1 << LAST));
        firsts.set::<S>(at, contacts & sum);
        others.set::<S>(at, contacts & !sum);
    }
    for marks in [fresh, firsts, others] {
        marks.words &= lowest_bits(len);
    }
}

/// Marks the runs that lie in the bottom row alone.
#[inline(always)]
fn mark_bottoms<S: Simd>(simd: S, pairs: &Pairs, first: usize, len: usize, fresh: &mut Marks) {
    let (tops, heads) = (chunk(&pairs.top, first), chunk(&pairs.heads, first));
    fresh.words = 0;
    for at in vectors::<S>(len) {
        fresh.set::<S>(at, load(simd, heads, at) & !load(simd, tops, at));
    }
    fresh.words &= lowest_bits(len);
}

/// The last column of a word.
const LAST: u32 = WORD as u32 - 1;

/// Where the vectors begin that hold the first `len` words of a chunk. The remainder only spares the bounds checks.
#[inline(always)]
fn vectors<S: Simd>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.min(CHUNK).div_ceil(S::u64s::LEN)).map(|vector| vector * S::u64s::LEN % CHUNK)
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &Chunk, at: usize) -> S::u64s {
    S::u64s::from_slice(simd, &words[at..at + S::u64s::LEN])
}

/// Marks in a chunk, each in a column where its runs can be looked up.
#[derive(Clone, Copy)]
struct Marks {
    /// Which words have any. The bits of the others mean nothing.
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

/// The union-find, and where each run stands in it.
struct Nodes<'a> {
    of_runs: &'a [Cell<u32>],
    parents: &'a mut [u32],
    last: u32,
}

impl Nodes<'_> {
    /// Gives each marked run a new node.
    #[inline(always)]
    fn begin(&mut self, marks: &Marks, this: Numbers<'_>) {
        for at in set_bits(marks.words) {
            let this = this.word(at);
            for mark in each_mark(marks.bits[at % CHUNK]) {
                self.last += 1;
                self.parents[self.last as usize] = self.last;
                self.of_runs[this.run_at(mark) as usize].set(self.last);
            }
        }
    }

    /// Gives each marked run the node of the run above.
    #[inline(always)]
    fn inherit(&mut self, marks: &Marks, this: Numbers<'_>, above: Numbers<'_>) {
        for at in set_bits(marks.words) {
            let (this, above) = (this.word(at), above.word(at));
            let these = near(self.of_runs, this.runs_before as usize);
            let those = near(self.of_runs, above.runs_before as usize);
            for mark in each_mark(marks.bits[at % CHUNK]) {
                these[this.starts_up_to(mark, 0)].set(those[above.starts_up_to(mark, 0)].get());
            }
        }
    }

    /// Unites the node of each marked run with that of the run above.
    #[inline(always)]
    fn unite(&mut self, marks: &Marks, this: Numbers<'_>, above: Numbers<'_>) {
        for at in set_bits(marks.words) {
            let (this, above) = (this.word(at), above.word(at));
            for mark in each_mark(marks.bits[at % CHUNK]) {
                let (a, b) = (&self.of_runs[this.run_at(mark) as usize], &self.of_runs[above.run_at(mark) as usize]);
                unite(self.parents, a.get(), b.get());
            }
        }
    }
}
