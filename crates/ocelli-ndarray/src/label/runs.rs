//! Packs a block into bits, 64 elements to a word, and numbers its runs.
//!
//! A *run* is a longest stretch of equal, non-zero elements in a row. [`numbering`](super::numbering) reads the tables.
//!
//! Numbers go up from 1 in row-major order, except that a row equal to the one above takes that row's numbers, and so
//! needs no joining. That makes upright stripes over four times as fast.
//!
//! A blank row lies before and after each plane, so a word's neighbours are at fixed offsets, without edge cases.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use fearless_simd::{SimdIntElement, prelude::*};
use fearless_simd_macros::simd;
use ocelli_core::{DType, Result};

use super::block::Block;
use super::numbering::{CHUNK, Chunk, Row, chunk};
use crate::bits::{WORD, equal_bits, lowest_bits, nonzero_bits};
use crate::pool::Scratch;
use crate::prefetch::{AHEAD, prefetch_beyond, prefetch_run};

/// The runs of a block. Each table has an entry per word.
pub(super) struct Runs {
    /// The elements in a row.
    pub width: usize,
    /// The rows in a plane.
    height: usize,
    /// The words in a row.
    pub row_words: usize,
    /// The words from a plane to the next.
    pub plane_words: usize,
    /// Which elements are not zero.
    pub filled: Scratch<u64>,
    /// Which elements begin a run.
    pub starts: Scratch<u64>,
    /// The number of the last run that begins before the word.
    pub runs_before: Scratch<u32>,
    /// A mask has none, as any two of its filled elements are equal.
    equal: Option<Equal>,
    /// The greatest run number.
    pub count: usize,
}

/// Which elements equal the one a row back, and which the one a plane back.
struct Equal {
    above: Scratch<u64>,
    behind: Scratch<u64>,
}

/// Which elements of a chunk are linked to those of an earlier row: equal to them, and filled.
pub(super) struct Links<'a> {
    equal: &'a Chunk,
    earlier_filled: &'a Chunk,
}

impl Links<'_> {
    #[inline(always)]
    pub fn word(&self, at: usize) -> u64 {
        self.equal[at] & self.earlier_filled[at]
    }
}

impl Runs {
    #[simd]
    pub fn find<S: Simd>(simd: S, block: Block<'_>) -> Result<Self> {
        let Block { images, depth, height, width, .. } = block;
        let (planes, row_words) = (images * depth, width.div_ceil(WORD));
        let plane_words = (height + 1) * row_words;
        let words = planes * plane_words + row_words + CHUNK;
        let bits = || {
            let mut bits = Scratch::new(words)?;
            (0..=planes).for_each(|plane| bits[plane * plane_words..][..row_words].fill(0));
            Result::<_>::Ok(bits)
        };
        let (filled, starts, runs_before) = (bits()?, bits()?, Scratch::new(words)?);
        let mut runs =
            Self { width, height, row_words, plane_words, filled, starts, runs_before, equal: None, count: 0 };
        if block.dtype == DType::Bool {
            runs.pack_mask(simd, block.bytes, planes * height);
            return Ok(runs);
        }
        let mut equal = Equal { above: bits()?, behind: bits()? };
        match block.dtype.size() {
            1 => runs.pack_values::<S, u8>(simd, block, &mut equal),
            2 => runs.pack_values::<S, u16>(simd, block, &mut equal),
            4 => runs.pack_values::<S, u32>(simd, block, &mut equal),
            _ => runs.pack_values::<S, u64>(simd, block, &mut equal),
        }
        runs.equal = Some(equal);
        Ok(runs)
    }

    #[inline(always)]
    pub fn is_mask(&self) -> bool {
        self.equal.is_none()
    }

    /// The links of the chunk at word `first` to the rows above.
    #[inline(always)]
    pub fn links_above(&self, first: usize) -> Links<'_> {
        let equal = self.equal.as_ref().map_or(&self.filled, |equal| &equal.above);
        Links { equal: chunk(equal, first), earlier_filled: chunk(&self.filled, first - self.row_words) }
    }

    /// The same to the plane behind.
    #[inline(always)]
    pub fn links_behind(&self, first: usize) -> Links<'_> {
        let equal = self.equal.as_ref().map_or(&self.filled, |equal| &equal.behind);
        Links { equal: chunk(equal, first), earlier_filled: chunk(&self.filled, first - self.plane_words) }
    }

    /// The number of the last run before those of a row.
    pub fn before_row(&self, row: usize) -> usize {
        self.runs_before[self.first_word(row)] as usize
    }

    /// The tables from `word` on.
    #[inline(always)]
    pub fn row_at(&self, word: usize) -> Row<'_> {
        Row { filled: &self.filled, starts: &self.starts, runs_before: &self.runs_before }.skip(word)
    }

    /// The index in the block of a word's first element.
    #[inline(always)]
    pub fn first_element(&self, word: usize) -> usize {
        let blank_rows = 1 + word / self.plane_words;
        (word / self.row_words - blank_rows) * self.width + word % self.row_words * WORD
    }

    /// The first word of a row, counted through all planes.
    #[inline(always)]
    fn first_word(&self, row: usize) -> usize {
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

    /// The words of `rows`, in stretches that leave no gap between their elements: rows, or planes of whole words.
    #[inline(always)]
    pub fn stretches(&self, mut rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (height, row_words, is_whole) = (self.height, self.row_words, self.width.is_multiple_of(WORD));
        let (mut next, mut y) = (self.first_word(rows.start), rows.start % height);
        std::iter::from_fn(move || {
            let count = rows.len().min(if is_whole { height - y } else { 1 });
            let words = next..next + count * row_words;
            rows.start += count;
            (next, y) = if y + count == height { (words.end + row_words, 0) } else { (words.end, y + count) };
            (count > 0).then_some(words)
        })
    }

    /// The bits of a row's last word that belong to the row.
    #[inline(always)]
    fn inside_last_word(&self) -> u64 {
        lowest_bits(self.width - (self.row_words - 1) * WORD)
    }

    #[simd]
    fn pack_mask<S: Simd>(&mut self, simd: S, mask: &[u8], rows: usize) {
        let width = self.width;
        self.pack::<true>(
            rows,
            #[inline(always)]
            |index, _, filled, _| {
                pack_row(simd, &mask[index..], width, filled);
                0
            },
        );
    }

    #[simd]
    fn pack_values<S: Simd, T: SimdIntElement + Pod>(&mut self, simd: S, block: Block<'_>, equal: &mut Equal) {
        let Block { images, depth, height, width, .. } = block;
        let (values, zeros): (&[T], _) = (cast_slice(block.bytes), [T::zeroed(); WORD]);
        let (above, behind) = (&mut equal.above[..], &mut equal.behind[..]);
        let inside_last_word = self.inside_last_word();
        let plane = if depth > 1 { height * width } else { usize::MAX };
        self.pack::<false>(
            images * depth * height,
            #[inline(always)]
            |index, first, filled, equal_next| {
                // The last word also has elements of the next row, so its differences are added apart.
                let (mut differences, mut latest) = (0, 0);
                for (column, (filled, equal_next)) in filled.iter_mut().zip(equal_next).enumerate() {
                    let (index, word) = (index + column * WORD, first + column);
                    let here = &values[index..];
                    prefetch_run(here, AHEAD / size_of::<T>(), WORD);
                    above[word] = if index < width { 0 } else { equal_bits(simd, here, &values[index - width..]) };
                    behind[word] = if index < plane { 0 } else { equal_bits(simd, here, &values[index - plane..]) };
                    (*filled, *equal_next) = (!equal_bits(simd, here, &zeros), equal_bits(simd, here, &here[1..]));
                    (differences, latest) = (differences | latest, *filled & !above[word]);
                }
                differences | latest & inside_last_word
            },
        );
    }

    /// Fills the tables, a row at a time.
    ///
    /// `read(element, word, filled, equal_next)` is given the indices of the row's first element and first word, and
    /// sets the bits of the elements that are not zero. Unless this is a mask, it also sets those of the elements that
    /// equal the next one, and returns anything but 0 if a filled element differs from the one above.
    #[inline(always)]
    fn pack<const MASK: bool>(
        &mut self,
        rows: usize,
        mut read: impl FnMut(usize, usize, &mut [u64], &mut [u64]) -> u64,
    ) {
        let (width, row_words, mut count) = (self.width, self.row_words, 0);
        let inside_last_word = self.inside_last_word();
        let rows = self.words(0..rows);
        let (all_filled, all_starts, all_counts) =
            (&mut self.filled[..], &mut self.starts[..], &mut self.runs_before[..]);
        for (row, Range { start, .. }) in rows.enumerate() {
            let (filled_above, filled) = all_filled[start - row_words..][..2 * row_words].split_at_mut(row_words);
            let (counts_above, counts) = all_counts[start - row_words..][..2 * row_words].split_at_mut(row_words);
            let starts = &mut all_starts[start..][..row_words];
            let (before, mut carry) = (count, 0);
            let mut differences = read(row * width, start, filled, starts);
            filled[row_words - 1] &= inside_last_word;
            for column in 0..row_words {
                let bits = filled[column];
                // The elements whose run goes on if the next is filled. So far, `starts` has what `read` put there.
                let going_on = if MASK { bits } else { bits & starts[column] };
                let firsts = bits & !(going_on << 1 | carry);
                differences |= bits ^ filled_above[column];
                (starts[column], counts[column]) = (firsts, count);
                (count, carry) = (count + firsts.count_ones(), going_on >> 63);
            }
            if differences == 0 && count > before {
                counts.copy_from_slice(counts_above);
                count = before;
            }
        }
        self.count = count as usize;
    }
}

/// Packs the first `width` elements of a mask into `words`, which just hold them.
#[inline(always)]
pub(super) fn pack_row<S: Simd>(simd: S, mask: &[u8], width: usize, words: &mut [u64]) {
    for (word, bytes) in words.iter_mut().zip(mask[..width].as_chunks::<WORD>().0) {
        prefetch_beyond(bytes);
        *word = !equal_bits(simd, bytes, &[0; WORD]);
    }
    if let Some(last) = words.get_mut(width / WORD) {
        *last = nonzero_bits(simd, mask, width / WORD * WORD, width);
    }
}
