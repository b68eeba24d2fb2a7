//! Turns labelled runs into the label image and into statistics.
//!
//! Eight neighbouring elements lie in at most eight runs with consecutive numbers. So one load fetches their labels,
//! and one shuffle, chosen by their start bits, puts each in its place. The cost does not depend on the runs' lengths.

use std::ops::Range;

use fearless_simd::{mask32x8, prelude::*, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::forest::SPARE;
use super::runs::{Runs, WORD, run_at};
use crate::region::Region;

/// The elements of one shuffle.
const GROUP: usize = 8;

/// For the start bits of a group's elements but the first: the bytes of each element's label among those fetched.
static SHUFFLES: [[u8; 4 * GROUP]; 1 << (GROUP - 1)] = {
    let mut shuffles = [[0; 4 * GROUP]; _];
    let mut index = 0;
    while index < shuffles.len() * 4 * GROUP {
        let (starts, byte) = (index / (4 * GROUP), index % (4 * GROUP));
        shuffles[starts][byte] = (4 * (starts & ((1 << (byte / 4)) - 1)).count_ones() as usize + byte % 4) as u8;
        index += 1;
    }
    shuffles
};

/// Fills `output` with the rows from `first_row` on, where run `i` has the label `labels[i]`.
#[simd]
pub(super) fn paint<S: Simd>(simd: S, runs: &Runs, labels: &[u32], first_row: usize, output: &mut [u32]) {
    let width = runs.width;
    let (filled, starts, ranks) = (&runs.filled[..], &runs.starts[..], &runs.ranks[..]);
    for (row, words) in runs.words(first_row..first_row + output.len() / width).enumerate() {
        let words = filled[words.clone()].iter().zip(&starts[words.clone()]).zip(&ranks[words]);
        for (column, ((&filled, &starts), &rank)) in words.enumerate() {
            let labels: &[u32; SPARE] = labels[rank as usize..].first_chunk().expect("spare entries end the table");
            let (x, rest) = (column * WORD, &mut output[row * width + column * WORD..]);
            if x + WORD <= width {
                let groups = rest[..WORD].as_chunks_mut::<GROUP>().0;
                if starts == 0 && filled.wrapping_add(1) <= 1 {
                    groups.fill([labels[0] & filled as u32; GROUP]);
                    continue;
                }
                for (group, output) in groups.iter_mut().enumerate() {
                    *output = *spread(simd, labels, filled, starts, group);
                }
                continue;
            }
            // A row's last group spills into the next row, which is painted later.
            for group in 0..(width - x).div_ceil(GROUP).min(WORD / GROUP) {
                let (values, rest) = (spread(simd, labels, filled, starts, group), &mut rest[group * GROUP..]);
                match rest.first_chunk_mut() {
                    Some(output) => *output = *values,
                    None => rest.copy_from_slice(&values.as_slice()[..rest.len()]),
                }
            }
        }
    }
}

/// The labels of a word's `group`. `labels` begins at the word's rank.
#[inline(always)]
fn spread<S: Simd>(simd: S, labels: &[u32; SPARE], filled: u64, starts: u64, group: usize) -> u32x8<S> {
    let bit = group * GROUP;
    let first = (starts << (WORD - 1 - bit)).count_ones() as usize;
    let shuffle = u8x32::load_array_ref(simd, &SHUFFLES[(starts >> (bit + 1)) as usize % SHUFFLES.len()]);
    let values = u32x8::from_slice(simd, &labels[first..first + GROUP]).swizzle_dyn(shuffle);
    values & mask32x8::from_bitmask(simd, filled >> bit).to_vector().cast_unsigned()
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
    [origin, height]: [usize; 2],
    regions: &mut [Region],
) {
    let (mut y, mut z) = (origin % height, origin / height);
    for words in runs.words(rows) {
        let words = runs.filled[words.clone()].iter().zip(&runs.starts[words.clone()]).zip(&runs.ranks[words]);
        for (column, ((&filled, &starts), &rank)) in words.enumerate() {
            // A run that crosses words is added in pieces.
            let (mut firsts, mut lasts) = (starts | filled & 1, filled & !((filled & !starts) >> 1));
            while firsts != 0 {
                let [left, right] = [firsts, lasts].map(|bits| (column * WORD) as u32 + bits.trailing_zeros());
                let label = labels[run_at(rank, starts, firsts) as usize];
                regions[label as usize - 1].add(left, right, y as u32, z as u32);
                (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            }
        }
        (y, z) = if y + 1 == height { (0, z + 1) } else { (y + 1, z) };
    }
}
