//! Turns labelled runs into the label image.
//!
//! Eight neighbouring elements lie in at most eight runs with consecutive numbers. So one load fetches their labels,
//! and one shuffle, chosen by their bits, puts each in its place. The cost does not depend on the runs' lengths.

use std::ops::Range;

use fearless_simd::{mask32x16, prelude::*, u8x32, u32x4, u32x8, u32x16};
use fearless_simd_macros::simd;
use ocelli_core::Result;

use super::forest::{SPARE, near};
use super::numbering::Row;
use super::pairs::Pairs;
use super::runs::Runs;
use crate::bits::{WORD, set_bits};
use crate::pool::Scratch;
use crate::prefetch::prefetch_run;

/// The elements of one shuffle.
const GROUP: usize = 8;
/// The words that are sorted at once into plain ones, of one label, and mixed ones: 8 KiB of labels. A pair has
/// half of them in each row.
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
    let tail = runs.width % WORD;
    for Range { mut start, end } in runs.stretches(rows) {
        let end = end - usize::from(tail > 0);
        while start < end {
            let len = PIECE.min(end - start);
            let piece = output.split_off_mut(..len * WORD).expect("the output holds every row");
            paint_piece::<S, MASK, 1>(simd, labels, [runs.row_at(start)], [piece], PIECE * WORD * 5 / 4);
            start += len;
        }
        if tail > 0 {
            let word = Word::new(labels, [runs.filled[end]], runs.starts[end], runs.runs_before[end]);
            prefetch_run(output, PIECE * WORD, WORD);
            // The last groups spill into the next row, which is painted later.
            if let Some(output) = output.first_chunk_mut() {
                word.paint::<S, MASK>(simd, tail, [output]);
            } else {
                let mut last = [0; WORD];
                word.paint::<S, MASK>(simd, tail, [&mut last]);
                output[..tail].copy_from_slice(&last[..tail]);
            }
            output = &mut output[tail..];
        }
    }
}

/// As [`paint`], for `rows` that begin with the top of a pair.
#[simd]
pub(super) fn paint_pairs<S: Simd>(
    simd: S,
    pairs: &Pairs,
    labels: &[u32],
    rows: Range<usize>,
    output: &mut [u32],
) -> Result<()> {
    let (width, whole) = (pairs.width, pairs.width / WORD);
    // It stands in for the row that the last pair lacks if the height is odd.
    let mut beyond_last = Scratch::new(rows.len() % 2 * width)?;
    for (row, output) in rows.step_by(2).zip(output.chunks_mut(2 * width)) {
        let (top, bottom) = output.split_at_mut(width);
        let bottom = if bottom.is_empty() { &mut beyond_last } else { bottom };
        let (upper, lower) = (pairs.row(row), pairs.row(row + 1));
        for start in (0..whole).step_by(PIECE / 2) {
            let piece = start * WORD..whole.min(start + PIECE / 2) * WORD;
            let ahead = if piece.end < whole * WORD { piece.len() } else { 2 * width - piece.start };
            let outputs = [&mut top[piece.clone()], &mut bottom[piece]];
            paint_piece::<S, true, 2>(simd, labels, [upper.skip(start), lower.skip(start)], outputs, ahead);
        }
        if let tail @ 1.. = width % WORD {
            let filled = [upper.filled[whole], lower.filled[whole]];
            let (word, mut last) =
                (Word::new(labels, filled, upper.starts[whole], upper.runs_before[whole]), [[0; WORD]; 2]);
            word.paint::<S, true>(simd, tail, last.each_mut());
            for (output, last) in [top, bottom].into_iter().zip(&last) {
                prefetch_run(output, 2 * width + whole * WORD, WORD);
                output[whole * WORD..].copy_from_slice(&last[..tail]);
            }
        }
    }
    Ok(())
}

/// Paints whole words of one row, or of a pair: first those of one value and then the others, because no branch could
/// foresee which a word is. Meanwhile it asks for as much of the output, from `ahead` elements on.
#[inline(always)]
fn paint_piece<S: Simd, const MASK: bool, const ROWS: usize>(
    simd: S,
    labels: &[u32],
    rows: [Row<'_>; ROWS],
    outputs: [&mut [u32]; ROWS],
    mut ahead: usize,
) {
    let len = outputs[0].len() / WORD;
    let mut outputs = outputs.map(|output| &mut output.as_chunks_mut::<WORD>().0[..len]);
    let inside = (1 << len) - 1;
    let mixed = mixed_words::<S, MASK, ROWS>(simd, rows) & inside;
    // With few plain words, it is faster to write all in order.
    let mixed = if mixed.count_ones() as usize * 4 >= len * 3 { inside } else { mixed };
    let (starts, runs_before) = (&rows[0].starts[..len], &rows[0].runs_before[..len]);
    let filled = rows.map(|row| &row.filled[..len]);
    for at in set_bits(!mixed & inside) {
        let label = labels[runs_before[at] as usize + (starts[at] & 1) as usize];
        for (words, filled) in outputs.iter_mut().zip(filled) {
            prefetch_run(words.as_flattened(), ahead, WORD);
            let label = S::u32s::splat(simd, label & filled[at] as u32);
            for values in words[at].chunks_exact_mut(S::u32s::LEN) {
                label.store_slice(values);
            }
        }
        ahead += WORD;
    }
    for at in set_bits(mixed) {
        outputs.iter().for_each(|words| prefetch_run(words.as_flattened(), ahead, WORD));
        ahead += WORD;
        let word = Word::new(labels, filled.map(|filled| filled[at]), starts[at], runs_before[at]);
        word.paint::<S, MASK>(simd, WORD, outputs.each_mut().map(|words| &mut words[at]));
    }
}

/// A bit for each word whose elements are not all alike.
#[inline(always)]
fn mixed_words<S: Simd, const MASK: bool, const ROWS: usize>(simd: S, rows: [Row<'_>; ROWS]) -> u64 {
    let (lanes, len, mut bits) = (S::u64s::LEN, PIECE / ROWS, 0);
    for vector in 0..len / lanes {
        let at = vector * lanes..(vector + 1) * lanes;
        let mut signs = S::u64s::from_slice(simd, &rows[0].starts[..len][at.clone()]) & if MASK { 0 } else { !0 };
        for row in rows {
            signs |= S::u64s::from_slice(simd, &row.filled[..len][at.clone()]) + 1;
        }
        // Only a later start, or a word that is neither empty nor full, sets any bit but the lowest.
        bits |= (signs >> 1).simd_ne(0).to_bitmask() << at.start;
    }
    bits
}

/// What it takes to paint 64 columns of one row, or of a pair.
struct Word<'a, const ROWS: usize> {
    /// From the label of the first run in the word on.
    labels: &'a [u32; SPARE],
    /// Which elements of each row are filled.
    rows: [u64; ROWS],
    /// Which columns are filled in any row.
    filled: u64,
    /// Which of those end a run.
    lasts: u64,
}

impl<'a, const ROWS: usize> Word<'a, ROWS> {
    #[inline(always)]
    fn new(labels: &'a [u32], rows: [u64; ROWS], starts: u64, runs_before: u32) -> Self {
        let filled = rows[0] | rows[ROWS - 1];
        let continuing = filled & !starts;
        let first = runs_before as usize + (!continuing & 1) as usize;
        Self { labels: near(labels, first), rows, filled, lasts: filled & !(continuing >> 1) }
    }

    /// Writes the groups that hold the first `len` columns.
    #[inline(always)]
    fn paint<S: Simd, const MASK: bool>(&self, simd: S, len: usize, mut outputs: [&mut [u32; WORD]; ROWS]) {
        let step = S::u32s::LEN.max(GROUP);
        for index in 0..WORD / step {
            let bit = index * step;
            if bit >= len {
                break;
            }
            if step == 2 * GROUP {
                let (labels, zeros) = (self.two_groups(simd, bit), u32x16::splat(simd, 0));
                for (output, filled) in outputs.iter_mut().zip(self.rows) {
                    let values = mask32x16::from_bitmask(simd, filled >> bit).select(labels, zeros);
                    values.store_slice(&mut output[bit..bit + step]);
                }
            } else {
                let labels = self.group::<S, MASK>(simd, bit);
                for (output, filled) in outputs.iter_mut().zip(self.rows) {
                    let values = if MASK && ROWS == 1 { labels } else { kept(labels, filled, bit) };
                    values.store_slice(&mut output[bit..bit + step]);
                }
            }
        }
    }

    /// The labels from that of the first run that does not end before `bit` on.
    #[inline(always)]
    fn labels_at(&self, bit: usize) -> &[u32] {
        &self.labels[(self.lasts << 1 << (WORD - 1 - bit)).count_ones() as usize..]
    }

    /// The labels of the 16 columns from `bit` on, or anything where they are empty. Vectors this wide can count bits, and
    /// so need no table.
    #[inline(always)]
    fn two_groups<S: Simd>(&self, simd: S, bit: usize) -> u32x16<S> {
        let runs = (u32x16::from_fn(simd, |lane| (1 << lane) - 1) & (self.lasts >> bit) as u32).count_ones();
        let bytes = runs * u32::from_ne_bytes([4; 4]) + u32::from_ne_bytes([0, 1, 2, 3]);
        u32x16::from_slice(simd, &self.labels_at(bit)[..2 * GROUP]).swizzle_dyn(bytes.to_bytes())
    }

    /// The same for 8 columns. In a mask, the empty ones are 0.
    #[inline(always)]
    fn group<S: Simd, const MASK: bool>(&self, simd: S, bit: usize) -> u32x8<S> {
        let labels = self.labels_at(bit);
        if MASK {
            // A mask has gaps between its runs, so four labels are enough.
            return pick(u32x4::from_slice(simd, &labels[..4]), shuffle(simd, &MASK_SHUFFLES, self.filled >> bit));
        }
        u32x8::from_slice(simd, &labels[..GROUP]).swizzle_dyn(shuffle(simd, &SHUFFLES, self.lasts >> bit))
    }
}

/// The `labels` of the group at `bit` where `filled` is set, and zero elsewhere. Four groups share one broadcast.
#[inline(always)]
fn kept<S: Simd>(labels: u32x8<S>, filled: u64, bit: usize) -> u32x8<S> {
    let own_bits = u32x8::from_fn(labels.simd, |lane| 1 << (bit % 32 + lane));
    labels & !(own_bits & (filled >> (bit / 32 * 32)) as u32).simd_eq(0).to_vector().cast_unsigned()
}

/// The entry of `table` for the lowest group of `bits`.
#[inline(always)]
fn shuffle<S: Simd>(simd: S, table: &[Lanes; 1 << GROUP], bits: u64) -> u8x32<S> {
    u8x32::load_array_ref(simd, &table[usize::from(bits as u8)].0)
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
