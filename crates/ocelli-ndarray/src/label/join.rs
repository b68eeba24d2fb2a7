//! Joins the runs that touch into sets: the first scan of He, Chao and Suzuki's "A run-based two-scan labeling
//! algorithm" (2008), with bit operations in place of their walk along two lists of runs.
//!
//! ```text
//! each run is a set of its own
//! for each band of rows:
//!     for each side on which the connectivity has earlier neighbours, "above" first:
//!         for each chunk of 64 words:
//!             mark the contacts with the rows on that side
//!             for each mark: unite the two runs that it names
//! ```
//!
//! An image has one side, and a volume up to four. [`contacts`](super::contacts) does the marking, and says what a
//! contact is.
//!
//! **Invariant.** A run's parent in the [`forest`](super::forest) is never a later run, and no union has touched a run
//! before its row meets the row above.
//!
//! **Cost.** Linear in the words, and about one union for each run.

use std::cell::Cell;
use std::mem::take;
use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::block::Block;
use super::contacts::{Contacts, EARLIER_LEFT, Finder, Pair, STRAIGHT, Shift, Side, THIS_LEFT, marked_words};
use super::forest::{ancestor, near, singletons, splice, unite};
use super::numbering::{CHUNK, Chunk, Numbering, Numbers, each_mark};
use super::runs::Runs;
use crate::bits::{WORD, equal_bits, lowest_bits, set_bits};
use crate::pool::Scratch;

/// The words of a band, whose tables stay in the L2 cache from one side to the next. Without bands, a volume of 400³
/// takes a quarter longer.
const BAND_WORDS: usize = 16 * CHUNK;
/// The most pairs of runs that wait to be united.
const SIFTED: usize = 4 * WORD;

/// The union-find of the runs, where neighbours differ on at most `max_steps` axes.
#[simd]
pub(super) fn join<S: Simd>(simd: S, runs: &Runs, block: Block<'_>, max_steps: usize) -> Result<Scratch<u32>> {
    let (row, plane) = (runs.row_words, runs.plane_words);
    let mut parents = singletons(runs.count)?;
    let mut continues_row = Scratch::new(row + CHUNK)?;
    continues_row.fill(1);
    continues_row.iter_mut().step_by(row).for_each(|first_word| *first_word = 0);
    let finder = |side: Side| Finder {
        runs,
        block,
        side,
        has_diagonals: side.steps() < max_steps,
        continues_row: &continues_row,
    };

    // A plane's words begin with a blank row, so its second row is the first that has one above.
    if block.depth == 1 {
        join_side(simd, &finder(Side::Above), 2 * row..block.images * plane, &mut parents);
        return Ok(parents);
    }
    let band = BAND_WORDS.next_multiple_of(row);
    for image in 0..block.images {
        let (front, end) = (image * block.depth * plane, (image + 1) * block.depth * plane);
        join_side(simd, &finder(Side::Above), front + 2 * row..front + plane, &mut parents);
        for first in (front + plane + row..end).step_by(band) {
            for side in Side::ALL.into_iter().filter(|side| side.steps() <= max_steps) {
                join_side(simd, &finder(side), first..end.min(first + band), &mut parents);
            }
        }
    }
    Ok(parents)
}

/// Unites the runs in `words`, which are whole rows, with those on the finder's side.
#[simd]
fn join_side<S: Simd>(simd: S, finder: &Finder<'_>, words: Range<usize>, parents: &mut [u32]) {
    let (mut contacts, mut pairs) = (Contacts::new(), [[0; 2]; _]);
    for first in words.clone().step_by(CHUNK) {
        let wanted = lowest_bits(words.end - first);
        finder.find(simd, first, wanted, &mut contacts);
        let numbers = finder.numbers(first);

        let marked = marked_words(simd, &contacts.straight) & wanted;
        if finder.side == Side::Above {
            for at in set_bits(marked & !numbers.repeated(simd, marked)) {
                attach(parents, contacts.straight[at % CHUNK], numbers.word(at));
            }
        } else if finder.has_diagonals {
            unite_sifted(parents, marked, &contacts.straight, numbers, &mut pairs);
        } else {
            for at in set_bits(marked) {
                unite_each(parents, contacts.straight[at % CHUNK], STRAIGHT, numbers.word(at));
            }
        }
        if finder.has_shifted_marks() {
            for (marks, shift) in [(&contacts.earlier_left, EARLIER_LEFT), (&contacts.this_left, THIS_LEFT)] {
                for at in set_bits(marked_words(simd, marks) & wanted) {
                    unite_each(parents, marks[at], shift, numbers.word(at));
                }
            }
        }
    }
}

impl Pair<Numbers<'_>> {
    #[inline(always)]
    fn word(self, at: usize) -> Pair<Numbering> {
        Pair { this: self.this.word(at), earlier: self.earlier.word(at) }
    }

    /// Those of `words` whose runs have the same numbers in both rows, as in a repeated row, and so need no joining.
    /// Skipping them makes upright stripes three times as fast.
    #[inline(always)]
    fn repeated<S: Simd>(self, simd: S, words: u64) -> u64 {
        let words = words & equal_bits(simd, self.this.runs_before, self.earlier.runs_before);
        if words == 0 { 0 } else { words & equal_bits(simd, self.this.starts, self.earlier.starts) }
    }
}

/// Unites the two runs at each of a word's `marks`.
#[inline(always)]
fn unite_each(parents: &mut [u32], marks: u64, shift: Shift, Pair { this, earlier }: Pair<Numbering>) {
    for mark in each_mark(marks) {
        unite(parents, this.run_left_of(mark, shift.this), earlier.run_left_of(mark, shift.earlier));
    }
}

/// As [`unite_each`] on each of `words`, where most marks name runs that are already one set.
///
/// Which they are cannot be foreseen, so they are sifted out without a branch. Noise with 26 neighbours otherwise takes
/// 1.35 times as long.
#[inline(always)]
fn unite_sifted(
    parents: &mut [u32],
    words: u64,
    marks: &Chunk,
    numbers: Pair<Numbers<'_>>,
    pairs: &mut [[u32; 2]; SIFTED],
) {
    let mut len = 0;
    for at in set_bits(words) {
        let Pair { this, earlier } = numbers.word(at);
        for mark in each_mark(marks[at % CHUNK]) {
            let (a, b) = (ancestor(parents, this.run_at(mark)), ancestor(parents, earlier.run_at(mark)));
            pairs[len % SIFTED] = [a, b];
            len += usize::from(a != b);
        }
        if len + WORD >= SIFTED || words >> at == 1 {
            pairs[..take(&mut len)].iter().for_each(|&[a, b]| splice(parents, a, b));
        }
    }
}

/// As [`unite_each`], for the straight marks with the row above.
///
/// Until its first mark a run is a set of its own, so it can take an ancestor of the run above as its parent, without a
/// search. Most marks are such, and searching for them too makes text 1.2 times and noise 1.8 times as slow.
#[inline(always)]
fn attach(parents: &mut [u32], marks: u64, numbering @ Pair { this, earlier }: Pair<Numbering>) {
    let firsts = first_of_each_run(this.starts, marks);
    let nodes = Cell::from_mut(parents).as_slice_of_cells();
    let (these, above) = (near(nodes, this.runs_before as usize), near(nodes, earlier.runs_before as usize));
    for mark in each_mark(firsts) {
        let parent = above[earlier.starts_up_to(mark, 0)].get();
        these[this.starts_up_to(mark, 0)].set(nodes[parent as usize].get());
    }
    unite_each(parents, marks & !firsts, STRAIGHT, numbering);
}

/// The first of `marks` at or after each of `starts`, and before the next.
///
/// From each start that has no mark, the carry of an addition runs to the next bit that is set in either:
///
/// ```text
/// starts    . . # . . . # . # .
/// marks     ^ . . . ^ ^ . . ^ ^
/// result    . . . . ^ . . . ^ .
/// ```
#[inline(always)]
fn first_of_each_run(starts: u64, marks: u64) -> u64 {
    let (gaps, unmarked_starts) = (!(starts | marks), starts & !marks);
    (gaps.wrapping_add(unmarked_starts << 1) | starts) & marks
}
