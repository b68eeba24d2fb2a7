//! Packs a block into bits, 64 elements to a word, and numbers its runs.
//!
//! A run is a longest stretch of equal, non-zero elements in a row. No list of runs is made: the number of the run at
//! a bit is its word's rank plus the count of starts up to that bit. Numbers go up from 1 in row-major order, except
//! that a row equal to the one above takes that row's numbers, and so needs no joining.
//!
//! A blank row lies before and after each plane, so a word's neighbours are at fixed offsets, without edge cases.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use fearless_simd::{SimdIntElement, prelude::*};
use fearless_simd_macros::simd;
use ocelli_core::{DType, Result};

use super::block::Block;
use crate::pool::Scratch;

/// The elements in a word.
pub(super) const WORD: usize = 64;
/// The words that joining loads at once. As many spare ones end each table.
pub(super) const LANES: usize = 8;

/// The runs of a block. Each table has an entry per word.
pub(super) struct Runs {
    /// The elements in a row.
    pub width: usize,
    /// The rows in a plane.
    pub height: usize,
    /// The words in a row.
    pub row_words: usize,
    /// The words from a plane to the next.
    pub plane_words: usize,
    /// Which elements are not zero.
    pub filled: Scratch<u64>,
    /// Which elements begin a run.
    pub starts: Scratch<u64>,
    /// The number of the last run that begins before the word.
    pub ranks: Scratch<u32>,
    /// Which filled elements equal the one above, and the one behind. In a mask, any two filled elements are equal.
    pub equal: Option<[Scratch<u64>; 2]>,
    /// The greatest run number.
    pub count: usize,
}

impl Runs {
    #[simd]
    pub fn find<S: Simd>(simd: S, block: Block<'_>) -> Result<Self> {
        let [images, depth, height, width] = block.dims;
        let (planes, row_words) = (images * depth, width.div_ceil(WORD));
        let plane_words = (height + 1) * row_words;
        let words = planes * plane_words + row_words + LANES;
        let bits = || {
            let mut bits = Scratch::new(words)?;
            (0..=planes).for_each(|plane| bits[plane * plane_words..][..row_words].fill(0));
            Result::<_>::Ok(bits)
        };
        let (filled, starts, ranks) = (bits()?, bits()?, Scratch::new(words)?);
        let equal = if block.dtype == DType::Bool { None } else { Some([bits()?, bits()?]) };
        let mut runs = Self { width, height, row_words, plane_words, filled, starts, ranks, equal, count: 0 };
        match block.dtype.size() {
            _ if block.dtype == DType::Bool => runs.pack_mask(simd, block.bytes, planes),
            1 => runs.pack_values::<S, u8>(simd, block),
            2 => runs.pack_values::<S, u16>(simd, block),
            4 => runs.pack_values::<S, u32>(simd, block),
            _ => runs.pack_values::<S, u64>(simd, block),
        }
        runs.rank(simd, planes);
        Ok(runs)
    }

    /// The first word of a row, counted through all planes.
    #[inline(always)]
    pub fn first_word(&self, row: usize) -> usize {
        (1 + row + row / self.height) * self.row_words
    }

    /// The words of each of `rows`.
    #[inline(always)]
    pub fn words(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (height, row_words) = (self.height, self.row_words);
        let (mut next, mut y) = (self.first_word(rows.start), rows.start % height);
        rows.map(move |_| {
            let first = next;
            (next, y) = if y + 1 == height { (next + 2 * row_words, 0) } else { (next + row_words, y + 1) };
            first..first + row_words
        })
    }

    #[simd]
    fn pack_mask<S: Simd>(&mut self, simd: S, mask: &[u8], planes: usize) {
        let width = self.width;
        for (row, words) in self.words(0..planes * self.height).enumerate() {
            let (elements, mut carry) = (&mask[row * width..], 0);
            let tables = self.filled[words.clone()].iter_mut().zip(&mut self.starts[words]);
            for (word, (filled, starts)) in tables.enumerate() {
                let x = word * WORD;
                let bits = !equal_bits(simd, &elements[x..], &[0; WORD]) & low_bits(width - x);
                (*filled, *starts) = (bits, bits & !(bits << 1 | carry));
                carry = bits >> 63;
            }
        }
    }

    #[simd]
    fn pack_values<S: Simd, T: SimdIntElement + Pod>(&mut self, simd: S, block: Block<'_>) {
        let [images, depth, height, width] = block.dims;
        let values: &[T] = cast_slice(block.bytes);
        let (rows, plane) = (self.words(0..images * depth * height), height * width);
        let Some([above, behind]) = &mut self.equal else { return };
        for (row, words) in rows.enumerate() {
            let mut carry = 0;
            for (column, word) in words.enumerate() {
                let index = row * width + column * WORD;
                let here = &values[index..];
                let filled = !equal_bits(simd, here, &[T::zeroed(); WORD]) & low_bits(width - column * WORD);
                let equals_next = equal_bits(simd, here, &here[1..]);
                (self.filled[word], self.starts[word]) = (filled, filled & !(equals_next << 1 | carry));
                carry = equals_next >> 63;
                above[word] = if row > 0 { filled & equal_bits(simd, here, &values[index - width..]) } else { 0 };
                let deep = depth > 1 && row >= height;
                behind[word] = if deep { filled & equal_bits(simd, here, &values[index - plane..]) } else { 0 };
            }
        }
    }

    #[simd]
    fn rank<S: Simd>(&mut self, _: S, planes: usize) {
        let (row_words, mut count) = (self.row_words, 0);
        let equal_above = self.equal.as_ref().map_or(&self.filled, |[above, _]| above);
        for words in self.words(0..planes * self.height) {
            let (above, before) = (words.start - row_words..words.start, count);
            let (filled, starts) = (&self.filled[words.clone()], &self.starts[words.clone()]);
            let (filled_above, equal) = (&self.filled[above.clone()], &equal_above[words.clone()]);
            for (rank, starts) in self.ranks[words.clone()].iter_mut().zip(starts) {
                *rank = count;
                count += starts.count_ones();
            }
            let differences =
                (0..row_words).map(|word| (filled[word] ^ filled_above[word]) | (filled[word] ^ equal[word]));
            if count > before && differences.fold(0, |any, bits| any | bits) == 0 {
                self.ranks.copy_within(above, words.start);
                count = before;
            }
        }
        self.count = count as usize;
    }
}

/// A word with its lowest `count` bits set, or all. `count` is at least 1.
#[inline(always)]
fn low_bits(count: usize) -> u64 {
    u64::MAX >> WORD.saturating_sub(count)
}

/// Bit `i` says whether `a[i] == b[i]`. It is clear where either slice has ended.
#[inline(always)]
pub(crate) fn equal_bits<S: Simd, T: SimdIntElement>(simd: S, a: &[T], b: &[T]) -> u64 {
    let (Some(a), Some(b)) = (a.first_chunk::<WORD>(), b.first_chunk::<WORD>()) else {
        return equal_bits_at_end(a, b);
    };
    let (lanes, mut bits) = (T::Native::<S>::LEN, 0);
    for vector in 0..WORD / lanes {
        let at = vector * lanes;
        let a = T::Native::<S>::from_slice(simd, &a[at..at + lanes]);
        bits |= a.simd_eq(T::Native::<S>::from_slice(simd, &b[at..at + lanes])).to_bitmask() << at;
    }
    bits
}

#[cold]
#[inline(never)]
fn equal_bits_at_end<T: PartialEq>(a: &[T], b: &[T]) -> u64 {
    a.iter().zip(b).rev().fold(0, |bits, (a, b)| bits << 1 | u64::from(a == b))
}

/// The number of the last run that begins at or before the lowest set bit of `bits`.
#[inline(always)]
pub(super) fn run_at(rank: u32, starts: u64, bits: u64) -> u32 {
    rank + (starts & (bits ^ bits.wrapping_sub(1))).count_ones()
}
