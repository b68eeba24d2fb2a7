//! Turns labelled runs into the label image and into statistics.
//!
//! Eight neighbouring elements lie in at most eight runs with consecutive numbers. So one load fetches their labels,
//! and one shuffle, chosen by their bits, puts each in its place. The cost does not depend on the runs' lengths.

use std::ops::Range;

use fearless_simd::{i32x8, mask32x16, prelude::*, u8x32, u32x4, u32x8, u32x16};
use fearless_simd_macros::simd;

use super::forest::{SPARE, near};
use super::runs::{Numbering, Runs};
use crate::bits::{WORD, set_bits};
use crate::prefetch::prefetch_run;
use crate::region::Region;

/// The elements of one shuffle.
const GROUP: usize = 8;
/// The words that are sorted at once into plain ones, of one label, and mixed ones: 8 KiB of labels.
const PIECE: usize = 32;

/// The bytes of a vector of labels.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Lanes([u8; 4 * GROUP]);

/// For each pattern of a group's bits: the shuffle that moves on to the next label after each set bit.
static SHUFFLES: [Lanes; 1 << GROUP] = {
    let mut table = [Lanes([0; _]); _];
    let mut index = 0;
    while index < size_of_val(&table) {
        let (lasts, byte) = (index / size_of::<Lanes>(), index % size_of::<Lanes>());
        table[lasts].0[byte] = 4 * (lasts & ((1 << (byte / 4)) - 1)).count_ones() as u8 + byte as u8 % 4;
        index += 1;
    }
    table
};

/// For each pattern of a mask's group: its shuffle, with the top bit set in the empty elements.
static MASK_SHUFFLES: [Lanes; 1 << GROUP] = {
    let mut table = [Lanes([0x80; _]); _];
    let mut index = 0;
    while index < size_of_val(&table) {
        let (filled, byte) = (index / size_of::<Lanes>(), index % size_of::<Lanes>());
        if filled >> (byte / 4) & 1 == 1 {
            table[filled].0[byte] = SHUFFLES[filled & !(filled >> 1)].0[byte];
        }
        index += 1;
    }
    table
};

/// Writes `rows`, where run `i` has the label `labels[i]`.
#[inline(always)]
pub(super) fn paint<S: Simd>(simd: S, runs: &Runs, labels: &[u32], rows: Range<usize>, output: &mut [u32]) {
    match runs.is_mask() {
        true => paint_rows::<S, true>(simd, runs, labels, rows, output),
        false => paint_rows::<S, false>(simd, runs, labels, rows, output),
    }
}

#[simd]
fn paint_rows<S: Simd, const MASK: bool>(
    simd: S,
    runs: &Runs,
    labels: &[u32],
    rows: Range<usize>,
    mut output: &mut [u32],
) {
    let (filled, starts, runs_before, tail) =
        (&runs.filled[..], &runs.starts[..], &runs.runs_before[..], runs.width % WORD);
    for Range { mut start, end } in runs.stretches(rows) {
        let end = end - usize::from(tail > 0);
        while start < end {
            let len = PIECE.min(end - start);
            let piece = output.split_off_mut(..len * WORD).expect("the output holds every row");
            paint_piece::<S, MASK>(simd, labels, &filled[start..], &starts[start..], &runs_before[start..], piece);
            start += len;
        }
        if tail > 0 {
            let word = Word::new(labels, filled[end], starts[end], runs_before[end]);
            prefetch_run(output, PIECE * WORD, WORD);
            // The last groups spill into the next row, which is painted later.
            if let Some(output) = output.first_chunk_mut() {
                word.paint::<S, MASK>(simd, tail, output);
            } else {
                let mut last = [0; WORD];
                word.paint::<S, MASK>(simd, tail, &mut last);
                output[..tail].copy_from_slice(&last[..tail]);
            }
            output = &mut output[tail..];
        }
    }
}

/// Paints first the words of one value and then the others, because no branch could foresee which a word is.
#[inline(always)]
fn paint_piece<S: Simd, const MASK: bool>(
    simd: S,
    labels: &[u32],
    filled: &[u64],
    starts: &[u64],
    runs_before: &[u32],
    output: &mut [u32],
) {
    let words = output.as_chunks_mut::<WORD>().0;
    let inside = (1 << words.len()) - 1;
    let mixed = mixed_words::<S, MASK>(simd, &filled[..PIECE], &starts[..PIECE]) & inside;
    // With few plain words, it is faster to write all in order.
    let mixed = if mixed.count_ones() as usize * 4 >= words.len() * 3 { inside } else { mixed };
    let (filled, starts, runs_before) = (&filled[..words.len()], &starts[..words.len()], &runs_before[..words.len()]);
    // Each word asks for one of the next piece, in the order in which those lie.
    let mut ahead = PIECE * WORD * 5 / 4;
    for at in set_bits(!mixed & inside) {
        prefetch_run(words.as_flattened(), ahead, WORD);
        ahead += WORD;
        let label =
            S::u32s::splat(simd, labels[runs_before[at] as usize + (starts[at] & 1) as usize] & filled[at] as u32);
        for values in words[at].chunks_exact_mut(S::u32s::LEN) {
            label.store_slice(values);
        }
    }
    for at in set_bits(mixed) {
        prefetch_run(words.as_flattened(), ahead, WORD);
        ahead += WORD;
        Word::new(labels, filled[at], starts[at], runs_before[at]).paint::<S, MASK>(simd, WORD, &mut words[at]);
    }
}

/// A bit for each word whose elements are not all alike.
#[inline(always)]
fn mixed_words<S: Simd, const MASK: bool>(simd: S, filled: &[u64], starts: &[u64]) -> u64 {
    let (lanes, mut bits) = (S::u64s::LEN, 0);
    for vector in 0..PIECE / lanes {
        let at = vector * lanes..(vector + 1) * lanes;
        let partly_filled = (S::u64s::from_slice(simd, &filled[at.clone()]) + 1) & !1;
        let later_starts = S::u64s::from_slice(simd, &starts[at.clone()]) & if MASK { 0 } else { !1 };
        bits |= (partly_filled | later_starts).simd_ne(0).to_bitmask() << at.start;
    }
    bits
}

/// What it takes to paint 64 elements.
struct Word<'a> {
    /// From the label of the first run in the word on.
    labels: &'a [u32; SPARE],
    filled: u64,
    /// Which elements end a run.
    lasts: u64,
}

impl<'a> Word<'a> {
    #[inline(always)]
    fn new(labels: &'a [u32], filled: u64, starts: u64, runs_before: u32) -> Self {
        let continuing = filled & !starts;
        let first = runs_before as usize + (!continuing & 1) as usize;
        Self { labels: near(labels, first), filled, lasts: filled & !(continuing >> 1) }
    }

    /// Writes the groups that hold the first `len` elements.
    #[inline(always)]
    fn paint<S: Simd, const MASK: bool>(&self, simd: S, len: usize, output: &mut [u32; WORD]) {
        if S::u32s::LEN == 2 * GROUP {
            for (pair, values) in output.as_chunks_mut().0.iter_mut().enumerate() {
                if pair * 2 * GROUP >= len {
                    break;
                }
                *values = *self.two_groups(simd, pair * 2 * GROUP);
            }
            return;
        }
        for (group, values) in output.as_chunks_mut().0.iter_mut().enumerate() {
            if group * GROUP >= len {
                break;
            }
            *values = *self.group::<S, MASK>(simd, group);
        }
    }

    /// The 16 elements from `bit` on. Vectors this wide can count bits, and so need no table.
    #[inline(always)]
    fn two_groups<S: Simd>(&self, simd: S, bit: usize) -> u32x16<S> {
        let labels = &self.labels[(self.lasts << 1 << (WORD - 1 - bit)).count_ones() as usize..];
        let runs = (u32x16::from_fn(simd, |lane| (1 << lane) - 1) & (self.lasts >> bit) as u32).count_ones();
        let bytes = runs * u32::from_ne_bytes([4; 4]) + u32::from_ne_bytes([0, 1, 2, 3]);
        let values = u32x16::from_slice(simd, &labels[..2 * GROUP]).swizzle_dyn(bytes.to_bytes());
        mask32x16::from_bitmask(simd, self.filled >> bit).select(values, u32x16::splat(simd, 0))
    }

    #[inline(always)]
    fn group<S: Simd, const MASK: bool>(&self, simd: S, group: usize) -> u32x8<S> {
        let bit = group * GROUP;
        let labels = &self.labels[(self.lasts << 1 << (WORD - 1 - bit)).count_ones() as usize..];
        let own = u8x32::load_array_ref(simd, &MASK_SHUFFLES[usize::from((self.filled >> bit) as u8)].0);
        if MASK {
            // A mask has gaps between its runs, so four labels are enough.
            return pick(u32x4::from_slice(simd, &labels[..4]), own);
        }
        let shuffle = u8x32::load_array_ref(simd, &SHUFFLES[usize::from((self.lasts >> bit) as u8)].0);
        let is_filled = own.bitcast::<i32x8<S>>().simd_ge(0);
        u32x8::from_slice(simd, &labels[..GROUP]).swizzle_dyn(shuffle) & is_filled.to_vector().cast_unsigned()
    }
}

/// The bytes of `labels` that `shuffle` names, and zero where its top bit is set.
#[inline(always)]
fn pick<S: Simd>(labels: u32x4<S>, shuffle: u8x32<S>) -> u32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = labels.simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_shuffle_epi8};
        fearless_simd::kernel!(
            #[inline(always)]
            fn shuffled(avx2: Avx2, bytes: __m256i, shuffle: __m256i) -> __m256i {
                _mm256_shuffle_epi8(bytes, shuffle)
            }
        );
        return shuffled(avx2, u32x8::block_splat(labels).into(), shuffle.into()).simd_into(labels.simd);
    }
    let (low, high) = shuffle.split();
    labels.swizzle_dyn_precise(low).combine(labels.swizzle_dyn_precise(high))
}

/// Adds the runs of `rows` to the region of their label, `regions[label - 1]`.
///
/// The first of them is row `origin` of an image whose planes have `height` rows.
#[simd]
pub(super) fn tally<S: Simd>(
    _: S,
    runs: &Runs,
    labels: &[u32],
    rows: Range<usize>,
    origin: usize,
    height: usize,
    regions: &mut [Region],
) {
    let (mut y, mut z) = (origin % height, origin / height);
    for words in runs.words(rows) {
        let words = runs.filled[words.clone()].iter().zip(&runs.starts[words.clone()]).zip(&runs.runs_before[words]);
        for (column, ((&filled, &starts), &runs_before)) in words.enumerate() {
            // A run that crosses words is added in pieces.
            let (mut firsts, mut lasts) = (starts | filled & 1, filled & !((filled & !starts) >> 1));
            while firsts != 0 {
                let [left, right] = [firsts, lasts].map(|bits| (column * WORD) as u32 + bits.trailing_zeros());
                let label = labels[Numbering { runs_before, starts }.run_at(firsts) as usize];
                regions[label as usize - 1].add(left, right, y as u32, z as u32);
                (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            }
        }
        (y, z) = if y + 1 == height { (0, z + 1) } else { (y + 1, z) };
    }
}
