//! Packs a mask with 8 neighbours two rows at a time, which halves the runs to be joined.
//!
//! In a *pair* of rows, any two elements in the same or in adjacent columns are neighbours. So each stretch of columns
//! that are filled in either row is connected, and is one run. The idea is that of Lee, Allegretti, Bolelli and Grana,
//! "Fast run-based connected components labeling for bitonal images" (2021).
//!
//! ```text
//! top        . . # . . . . # #
//! bottom     # # . . # # . # .
//! starts     ^ . . . ^ . . ^ .
//! heads      . . ^ . . . ^ ^ .
//! ```
//!
//! A run's *head* is its first element in the top row or, if it has none there, the column after its end. At the end of
//! the last word, that is the last column. Heads give the row-major order of the runs' first elements.
//!
//! Runs are numbered as in [`runs`](super::runs), where four equal rows in two pairs count as a repeat. A blank pair lies
//! before the image, and a blank word before each pair.

mod join;

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::Result;

pub(super) use self::join::label;
use super::block::Block;
use super::numbering::{CHUNK, Row};
use super::runs::pack_row;
use crate::bits::WORD;
use crate::pool::Scratch;

/// Narrower images are as fast or faster row by row, which joins many rows at once.
pub(super) const MIN_WIDTH: usize = 224;

/// The runs of one image. Each table has an entry per word of a pair.
pub(super) struct Pairs {
    /// The elements in a row.
    pub width: usize,
    /// The pairs in the image. If its height is odd, the last row is both rows of the last pair.
    len: usize,
    /// The words from a pair to the next.
    pitch: usize,
    /// Which elements are not zero.
    top: Scratch<u64>,
    bottom: Scratch<u64>,
    /// Which columns begin a run.
    starts: Scratch<u64>,
    /// Which columns are the head of one.
    heads: Scratch<u64>,
    /// The number of the last run that begins before the word.
    runs_before: Scratch<u32>,
    /// The greatest run number.
    pub count: usize,
}

impl Pairs {
    #[simd]
    pub fn find<S: Simd>(simd: S, Block { bytes, height, width, .. }: Block<'_>) -> Result<Self> {
        let (len, pitch) = (height.div_ceil(2), 1 + width.div_ceil(WORD));
        let words = (1 + len) * pitch + CHUNK;
        let table = || Scratch::new(words);
        let (top, bottom, starts, heads, runs_before) = (table()?, table()?, table()?, table()?, Scratch::new(words)?);
        let mut pairs = Self { width, len, pitch, top, bottom, starts, heads, runs_before, count: 0 };
        pairs.top[..pitch].fill(0);
        pairs.bottom[..pitch].fill(0);
        let mut runs_above = 0;
        for pair in 0..len {
            let (words, [upper, lower]) = (pairs.words(pair), [2 * pair, (2 * pair + 1).min(height - 1)]);
            (pairs.top[words.start - 1], pairs.bottom[words.start - 1]) = (0, 0);
            pack_row(simd, &bytes[upper * width..], width, &mut pairs.top[words.clone()]);
            pack_row(simd, &bytes[lower * width..], width, &mut pairs.bottom[words.clone()]);
            let runs = pairs.number_runs(words.clone());
            if runs > 0 && runs == runs_above && pairs.repeats(words.clone()) {
                pairs.runs_before.copy_within(words.start - pitch..words.end - pitch, words.start);
            } else {
                pairs.count += runs;
            }
            runs_above = runs;
        }
        Ok(pairs)
    }

    /// Fills the other tables for the packed `words` of a pair, and returns how many runs it has.
    #[inline(always)]
    fn number_runs(&mut self, words: Range<usize>) -> usize {
        let (top, bottom) = (&self.top[words.clone()], &self.bottom[words.clone()]);
        let (starts, heads) = (&mut self.starts[words.clone()], &mut self.heads[words.clone()]);
        let runs_before = &mut self.runs_before[words];
        let (mut count, mut going_on, mut is_headless) = (self.count as u32, 0, false);
        for at in 0..top.len() {
            let (filled, only_bottom) = (top[at] | bottom[at], bottom[at] & !top[at]);
            let firsts = filled & !(filled << 1 | going_on);
            // From each start, the carry of an addition runs to the head.
            let (sum, carry) = only_bottom.carrying_add(firsts, is_headless);
            (starts[at], heads[at], runs_before[at]) = (firsts, sum & !only_bottom, count);
            (count, going_on, is_headless) = (count + firsts.count_ones(), filled >> (WORD - 1), carry);
        }
        heads[top.len() - 1] |= u64::from(is_headless) << (WORD - 1);
        count as usize - self.count
    }

    /// Whether the pair at `words` and the one above are four equal rows.
    fn repeats(&self, words: Range<usize>) -> bool {
        let above = words.start - self.pitch..words.end - self.pitch;
        let others = [&self.bottom[words.clone()], &self.bottom[above.clone()], &self.top[above]];
        others.iter().all(|&row| *row == self.top[words.clone()])
    }

    /// The words of a pair, from 0 for the first.
    #[inline(always)]
    fn words(&self, pair: usize) -> Range<usize> {
        (1 + pair) * self.pitch + 1..(2 + pair) * self.pitch
    }

    /// The number of the last run before those of a row.
    pub fn before_row(&self, row: usize) -> usize {
        self.runs_before[self.words(row / 2).start] as usize
    }

    /// The tables from a row on.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let (filled, first) = (if row.is_multiple_of(2) { &self.top } else { &self.bottom }, self.words(row / 2).start);
        Row { filled: &filled[first..], starts: &self.starts[first..], runs_before: &self.runs_before[first..] }
    }
}
