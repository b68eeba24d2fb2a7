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
use ocelli_core::{DType, Result};

pub(super) use self::join::label;
use super::block::Block;
use super::runs::{CHUNK, Row, pack_row};
use crate::bits::WORD;
use crate::pool::Scratch;

/// Narrower images are faster row by row, which joins many rows at once.
const MIN_WIDTH: usize = 256;

/// Whether the images of `block` are labelled by pairs, if neighbours differ on at most `max_steps` axes.
pub(super) fn suit(block: Block<'_>, max_steps: usize) -> bool {
    block.dtype == DType::Bool && block.depth == 1 && max_steps > 1 && block.width >= MIN_WIDTH && block.height > 1
}

/// The runs of one image. Each table has an entry per word of a pair.
pub(super) struct Pairs {
    /// The elements in a row.
    pub width: usize,
    /// The pairs in the image. If its height is odd, the last has a blank bottom row.
    len: usize,
    /// Which elements are not zero.
    top: Scratch<u64>,
    bottom: Scratch<u64>,
    /// Which columns begin a run.
    starts: Scratch<u64>,
    heads: Scratch<u64>,
    /// The number of the last run that begins before the word.
    runs_before: Scratch<u32>,
    /// The greatest run number.
    pub count: usize,
}

impl Pairs {
    #[simd]
    pub fn find<S: Simd>(simd: S, Block { bytes, height, width, .. }: Block<'_>) -> Result<Self> {
        let (len, row_words) = (height.div_ceil(2), width.div_ceil(WORD));
        let (pitch, words) = (1 + row_words, (1 + len) * (1 + row_words) + CHUNK);
        let (mut top, mut bottom) = (Scratch::new(words)?, Scratch::new(words)?);
        let (mut starts, mut heads, mut runs_before) = (Scratch::new(words)?, Scratch::new(words)?, Scratch::new(words)?);
        top[..pitch].fill(0);
        bottom[..pitch].fill(0);
        let (mut count, mut runs_above) = (0, 0);
        for pair in 0..len {
            let first = (1 + pair) * pitch + 1;
            let (top_above, top) = top[first - pitch..].split_at_mut(pitch);
            let (bottom_above, bottom) = bottom[first - pitch..].split_at_mut(pitch);
            (top_above[row_words], bottom_above[row_words]) = (0, 0);
            let (top, bottom) = (&mut top[..row_words], &mut bottom[..row_words]);
            pack_row(simd, &bytes[2 * pair * width..], width, top);
            match 2 * pair + 1 < height {
                true => pack_row(simd, &bytes[(2 * pair + 1) * width..], width, bottom),
                false => bottom.fill(0),
            }
            let (starts, heads) = (&mut starts[first..][..row_words], &mut heads[first..][..row_words]);
            let counts = &mut runs_before[first..][..row_words];
            let (mut end, mut going_on, mut is_headless) = (count, 0, false);
            for at in 0..row_words {
                let (filled, only_bottom) = (top[at] | bottom[at], bottom[at] & !top[at]);
                let firsts = filled & !(filled << 1 | going_on);
                // From each start, the carry of an addition runs to the head.
                let (sum, carry) = only_bottom.carrying_add(firsts, is_headless);
                (starts[at], heads[at], counts[at]) = (firsts, sum & !only_bottom, end);
                (end, going_on, is_headless) = (end + firsts.count_ones(), filled >> (WORD - 1), carry);
            }
            heads[row_words - 1] |= u64::from(is_headless) << (WORD - 1);
            let runs = end - count;
            let is_top = |row: &[u64]| row[..row_words] == *top;
            if runs > 0 && runs == runs_above && is_top(bottom) && is_top(bottom_above) && is_top(top_above) {
                runs_before.copy_within(first - pitch..first - 1, first);
            } else {
                count = end;
            }
            runs_above = runs;
        }
        Ok(Self { width, len, top, bottom, starts, heads, runs_before, count: count as usize })
    }

    /// The words of a pair, from 0 for the first.
    #[inline(always)]
    fn words(&self, pair: usize) -> Range<usize> {
        let pitch = 1 + self.width.div_ceil(WORD);
        (1 + pair) * pitch + 1..(2 + pair) * pitch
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
