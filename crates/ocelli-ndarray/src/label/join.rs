//! Joins the runs that touch, finding their contacts with bit operations on many words at once.
//!
//! A row meets up to four earlier rows. For each, a pass marks one bit per pair of runs that must be joined, and the
//! union-find sees only those. A contact is left out if other contacts imply it: one across a corner where an element
//! between the two is equal to either, and one with the plane behind where the rows above close a square with it.
//! So the unions are about as many as the runs, whatever the connectivity.

use std::ops::Range;

use fearless_simd::{prelude::*, u64x8};
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::block::Block;
use super::forest::{singletons, unite};
use super::runs::{LANES, Runs, WORD, run_at};
use crate::pool::Scratch;

/// The words whose contacts are found before they are joined: a bit of a `u64` for each.
const CHUNK: usize = 64;

/// Where the earlier row lies.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Above,
    Behind,
    BehindAbove,
    BehindBelow,
}

/// The union-find of the runs, where neighbours differ on at most `max_steps` axes.
#[simd]
pub(super) fn join<S: Simd>(simd: S, runs: &Runs, block: Block<'_>, max_steps: usize) -> Result<Scratch<u32>> {
    let [images, depth, height, width] = block.dims;
    let (row, plane) = (runs.row_words, runs.plane_words);
    let mut parents = singletons(runs.count)?;
    let above = Pass { runs, block, side: Side::Above, words: row, elements: width, slants: max_steps > 1 };
    above.join(simd, row..images * depth * plane, &mut parents);

    let area = height * width;
    let behind = [
        (Side::Behind, 1, plane, area),
        (Side::BehindAbove, 2, plane + row, area + width),
        (Side::BehindBelow, 2, plane - row, area - width),
    ];
    for (side, steps, words, elements) in behind {
        if depth > 1 && steps <= max_steps {
            let pass = Pass { side, words, elements, slants: steps < max_steps, ..above };
            for image in 0..images {
                pass.join(simd, (image * depth + 1) * plane + row..(image + 1) * depth * plane, &mut parents);
            }
        }
    }
    Ok(parents)
}

/// Joins rows to the earlier rows on one side.
#[derive(Clone, Copy)]
struct Pass<'a> {
    runs: &'a Runs,
    block: Block<'a>,
    side: Side,
    /// How many words earlier the other row is.
    words: usize,
    /// How many elements earlier it is.
    elements: usize,
    /// Whether elements one column apart are neighbours too.
    slants: bool,
}

/// The contacts in a chunk of words, each marked at a column `x`.
struct Contacts {
    /// Between both rows at `x`.
    straight: [u64; CHUNK],
    /// Between this row at `x` and the other at `x - 1`.
    leading: [u64; CHUNK],
    /// Between this row at `x - 1` and the other at `x`.
    trailing: [u64; CHUNK],
}

impl Pass<'_> {
    #[simd]
    fn join<S: Simd>(&self, simd: S, words: Range<usize>, parents: &mut [u32]) {
        let runs = self.runs;
        let (filled, starts, ranks) = (&runs.filled[..], &runs.starts[..], &runs.ranks[..]);
        let [above, behind] = runs.equal.as_ref().map_or([filled; 2], |[above, behind]| [above, behind]);
        let bits = Bits { simd, filled, starts, above, behind, row: runs.row_words, plane: runs.plane_words };
        let by_value = runs.equal.is_some();
        let mut contacts = Contacts { straight: [0; CHUNK], leading: [0; CHUNK], trailing: [0; CHUNK] };
        let mut carries = [u64x8::splat(simd, 0); 2];

        for first in words.clone().step_by(CHUNK) {
            let mut busy = self.find(&bits, first, CHUNK.min(words.end - first), &mut carries, &mut contacts);
            while busy != 0 {
                let index = busy.trailing_zeros() as usize;
                busy &= busy - 1;
                let (word, other_word) = (first + index, first + index - self.words);
                let (here, other) = ((ranks[word], starts[word]), (ranks[other_word], starts[other_word]));
                if here == other {
                    continue; // A repeated row: these are the same runs.
                }
                let (mut straight, mut leading, mut trailing) =
                    (contacts.straight[index], contacts.leading[index], contacts.trailing[index]);
                if (leading | trailing) & 1 != 0 && word % runs.row_words == 0 {
                    // The carry came from the end of another row.
                    (leading, trailing) = (leading & !1, trailing & !1);
                }
                if !by_value {
                    // One of the two rows is empty at `x`, so the last run that began there is the one at `x - 1`.
                    straight |= leading | trailing;
                } else if matches!(self.side, Side::BehindAbove | Side::BehindBelow) && straight != 0 {
                    straight = self.confirm(word, straight, [0, 0]);
                }
                if self.side == Side::Above {
                    // This pass is the first, so until its first contact a run is a set of its own.
                    let mut firsts = first_after(here.1, straight);
                    straight &= !firsts;
                    while firsts != 0 {
                        let parent = parents[run_at(other.0, other.1, firsts) as usize];
                        parents[run_at(here.0, here.1, firsts) as usize] = parents[parent as usize];
                        firsts &= firsts - 1;
                    }
                }
                unite_all(parents, straight, here, other, [0, 0]);
                if by_value && leading | trailing != 0 {
                    unite_all(parents, self.confirm(word, leading, [0, 1]), here, other, [0, 1]);
                    unite_all(parents, self.confirm(word, trailing, [1, 0]), here, other, [1, 0]);
                }
            }
        }
    }

    /// Finds the contacts of `count` words from `first` on, and returns a bit for each word that has any.
    #[inline(always)]
    fn find<S: Simd>(
        &self,
        bits: &Bits<'_, S>,
        first: usize,
        count: usize,
        carries: &mut [u64x8<S>; 2],
        contacts: &mut Contacts,
    ) -> u64 {
        let (row, mut busy) = (bits.row, 0);
        for vector in 0..count.div_ceil(LANES).min(CHUNK / LANES) {
            let index = vector * LANES;
            let (word, other) = (first + index, first + index - self.words);
            let (filled, starts) = (bits.load(bits.filled, word), bits.load(bits.starts, word));
            let (other_filled, other_starts) = (bits.load(bits.filled, other), bits.load(bits.starts, other));
            // An element is covered if it equals one that is a step nearer to the other row.
            let (covered, other_covered) = match self.side {
                Side::Above | Side::Behind => {
                    let equal = if self.side == Side::Above { bits.above(word) } else { bits.behind(word) };
                    (equal, equal)
                }
                Side::BehindAbove => {
                    (bits.above(word) | bits.behind(word), bits.above(other + row) | bits.behind(word - row))
                }
                Side::BehindBelow => {
                    (bits.above(word + row) | bits.behind(word), bits.above(other) | bits.behind(word + row))
                }
            };
            let (open, other_open) = (filled & !covered, other_filled & !other_covered);
            let any_starts = starts | other_starts;
            let mut any = match self.side {
                Side::Above => covered & any_starts,
                Side::Behind => {
                    let squares = bits.above(word) & bits.above(other);
                    ends_without(covered, covered & any_starts, squares)
                }
                Side::BehindAbove | Side::BehindBelow => {
                    let both = open & other_open;
                    both & (any_starts | !(both << 1))
                }
            };
            any.store_slice(&mut contacts.straight[index..][..LANES]);
            if self.slants {
                let leading = open & starts & shift_in(other_open, carries[1]) & (other_starts | !other_filled);
                let trailing = other_open & other_starts & shift_in(open, carries[0]) & (starts | !filled);
                leading.store_slice(&mut contacts.leading[index..][..LANES]);
                trailing.store_slice(&mut contacts.trailing[index..][..LANES]);
                *carries = [open, other_open];
                any |= leading | trailing;
            }
            busy |= any.simd_ne(0).to_bitmask() << index;
        }
        busy & u64::MAX >> (CHUNK - count)
    }

    /// Those of `candidates` where the values are equal, at `left` columns before the mark in this row and the other.
    #[inline(never)]
    fn confirm(&self, word: usize, mut candidates: u64, left: [usize; 2]) -> u64 {
        let Runs { row_words, plane_words, width, .. } = *self.runs;
        let row = word / row_words - word / plane_words - 1;
        let (first, mut confirmed) = (row * width + word % row_words * WORD, 0);
        while candidates != 0 {
            let bit = candidates.trailing_zeros();
            let index = first + bit as usize;
            let equal = self.block.value(index - left[0]) == self.block.value(index - self.elements - left[1]);
            confirmed |= u64::from(equal) << bit;
            candidates &= candidates - 1;
        }
        confirmed
    }
}

/// The tables of [`Runs`], read a vector at a time.
struct Bits<'a, S> {
    simd: S,
    filled: &'a [u64],
    starts: &'a [u64],
    above: &'a [u64],
    behind: &'a [u64],
    row: usize,
    plane: usize,
}

impl<S: Simd> Bits<'_, S> {
    #[inline(always)]
    fn load(&self, table: &[u64], word: usize) -> u64x8<S> {
        u64x8::from_slice(self.simd, &table[word..word + LANES])
    }

    /// The elements that are in one component with the one above.
    #[inline(always)]
    fn above(&self, word: usize) -> u64x8<S> {
        self.load(self.above, word) & self.load(self.filled, word - self.row)
    }

    /// The elements that are in one component with the one behind.
    #[inline(always)]
    fn behind(&self, word: usize) -> u64x8<S> {
        self.load(self.behind, word) & self.load(self.filled, word - self.plane)
    }
}

/// Moves each bit one column on, across words. `earlier` holds the words before `words`.
#[inline(always)]
fn shift_in<S: Simd>(words: u64x8<S>, earlier: u64x8<S>) -> u64x8<S> {
    words << 1 | earlier.slide::<{ LANES - 1 }>(words) >> 63
}

/// Cuts the set bits of `stretches` at `firsts`, and marks the end of each piece that holds none of `witnesses`.
///
/// An addition's carry runs along a piece until it meets a witness. A piece that leaves the word ends there.
#[inline(always)]
fn ends_without<S: Simd>(stretches: u64x8<S>, firsts: u64x8<S>, witnesses: u64x8<S>) -> u64x8<S> {
    let rest = stretches & !firsts;
    let (sources, path) = (firsts & !witnesses, rest & !witnesses);
    (sources | path & !(path + (sources << 1))) & !(rest >> 1)
}

/// The first of `contacts` at or after each of `starts`, and before the next.
#[inline(always)]
fn first_after(starts: u64, contacts: u64) -> u64 {
    ((!(starts | contacts)).wrapping_add((starts & !contacts) << 1) | starts) & contacts
}

/// Joins two runs at each of `contacts`. A word is its rank and its starts; `left` is as in [`Pass::confirm`].
#[inline(always)]
fn unite_all(parents: &mut [u32], mut contacts: u64, here: (u32, u64), other: (u32, u64), left: [usize; 2]) {
    while contacts != 0 {
        let through = contacts ^ (contacts - 1);
        let run = here.0 + (here.1 & through >> left[0]).count_ones();
        unite(parents, run, other.0 + (other.1 & through >> left[1]).count_ones());
        contacts &= contacts - 1;
    }
}
