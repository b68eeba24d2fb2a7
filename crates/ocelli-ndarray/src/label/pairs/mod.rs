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
use super::runs::{CHUNK, Row};
use crate::bits::{WORD, equal_bits, nonzero_bits};
use crate::pool::Scratch;
use crate::prefetch::prefetch_run;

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
        let (mut count, mut was_doubled) = (0, false);
        for pair in 0..len {
            let (first, upper) = ((1 + pair) * pitch + 1, &bytes[2 * pair * width..]);
            let (lower, absent) = if 2 * pair + 1 < height { (&upper[width..], 0) } else { (upper, u64::MAX) };
            (top[first - 1], bottom[first - 1]) = (0, 0);
            let mut scan = Scan {
                top: &mut top[first..][..row_words],
                bottom: &mut bottom[first..][..row_words],
                starts: &mut starts[first..][..row_words],
                heads: &mut heads[first..][..row_words],
                runs_before: &mut runs_before[first..][..row_words],
                count,
                going_on: 0,
                is_headless: false,
                differences: 0,
            };
            let whole = width / WORD;
            let (uppers, lowers) = (&upper.as_chunks::<WORD>().0[..whole], &lower.as_chunks::<WORD>().0[..whole]);
            for column in 0..whole.min(row_words) {
                let (upper, lower) = (&uppers[column], &lowers[column]);
                prefetch_run(upper, 2 * width, WORD);
                prefetch_run(lower, 2 * width, WORD);
                scan.word(column, !equal_bits(simd, upper, &[0; WORD]), !(equal_bits(simd, lower, &[0; WORD]) | absent));
            }
            if whole < row_words {
                let at = whole * WORD;
                scan.word(whole, nonzero_bits(simd, upper, at, width), nonzero_bits(simd, lower, at, width) & !absent);
            }
            scan.heads[row_words - 1] |= u64::from(scan.is_headless) << (WORD - 1);
            let (end, is_doubled) = (scan.count, scan.differences == 0 && scan.count > count);
            let above = first - pitch..first - 1;
            if is_doubled && was_doubled && top[first..][..row_words] == top[above.clone()] {
                runs_before.copy_within(above, first);
            } else {
                count = end;
            }
            was_doubled = is_doubled;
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

/// Fills the tables of one pair, from left to right.
struct Scan<'a> {
    top: &'a mut [u64],
    bottom: &'a mut [u64],
    starts: &'a mut [u64],
    heads: &'a mut [u64],
    runs_before: &'a mut [u32],
    count: u32,
    /// 1 if the last column so far is filled.
    going_on: u64,
    /// Whether its run still has no head.
    is_headless: bool,
    /// Not 0 once the two rows have differed.
    differences: u64,
}

impl Scan<'_> {
    #[inline(always)]
    fn word(&mut self, at: usize, top: u64, bottom: u64) {
        let (filled, only_bottom) = (top | bottom, bottom & !top);
        let starts = filled & !(filled << 1 | self.going_on);
        // From each start, the carry of an addition runs to the head.
        let (sum, is_headless) = only_bottom.overflowing_add(starts | u64::from(self.is_headless));
        (self.top[at], self.bottom[at], self.starts[at], self.heads[at]) = (top, bottom, starts, sum & !only_bottom);
        self.runs_before[at] = self.count;
        self.count += starts.count_ones();
        (self.going_on, self.is_headless) = (filled >> (WORD - 1), is_headless);
        self.differences |= top ^ bottom;
    }
}
