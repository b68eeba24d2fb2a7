//! Drops the boxes that take no part, and gives each of the rest an entry that sorts by falling score.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::boxes::Rows;
use super::entry::Entry;
use super::real::{LANES, Mask, Real, Vector, all_finite};
use super::sort::sort;
use crate::bits::{WORD, set_bits};
use crate::pool::Scratch;
use crate::simd::dispatch;

/// The boxes that are checked together: a few vectors of scores.
const STRETCH: usize = WORD;
/// Up to so many boxes of a stretch are visited one by one. That is as much work as checking all of its coordinates.
const FEW: u32 = 8;

/// The entries of an image's boxes.
pub(super) struct Ranking<'a> {
    level: Level,
    entries: &'a mut [Entry],
    len: usize,
    /// How many entries are in their final place.
    sorted: usize,
}

impl<'a> Ranking<'a> {
    pub fn new<T: Real>(
        level: Level,
        rows: Rows<'_, T>,
        scores: &[T],
        threshold: Option<f64>,
        memory: &'a mut Scratch<Entry>,
    ) -> Result<Self> {
        let entries = memory.reused(scores.len())?;
        let len = dispatch!(level, simd => enter(simd, rows, scores, threshold.map(T::rounded), entries));
        if size_of::<T>() > size_of::<f32>() {
            break_false_ties(level, &mut entries[..len], scores)?;
        }
        Ok(Self { level, entries, len, sorted: 0 })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The best `count` entries, with ties in order. The count never falls from one call to the next.
    pub fn best(&mut self, count: usize) -> Result<&mut [Entry]> {
        if count < self.len {
            self.entries[self.sorted..self.len].select_nth_unstable(count - self.sorted);
        }
        // The entries were made in the order of their indices, which only a selection upsets.
        if count < self.len || self.sorted > 0 {
            sort(self.level, &mut self.entries[self.sorted..count])?;
            self.sorted = count;
        }
        Ok(&mut self.entries[..count])
    }
}

/// Writes an entry for each box that takes part, and returns their number.
///
/// It goes by stretches, because mostly either all boxes of one take part or none does, and both are vector loops.
/// Box by box, a call on detections takes 1.1 to 1.7 times as long.
#[inline(always)]
fn enter<S: Simd, T: Real>(
    simd: S,
    rows: Rows<'_, T>,
    scores: &[T],
    threshold: Option<T>,
    entries: &mut [Entry],
) -> usize {
    let passes = |score: T| threshold.map_or(score >= -T::INFINITY, |threshold| score > threshold);
    let entry = |index: usize, score: T| Entry::new(falling_key(score.widened() as f32), index);
    let mut len = 0;
    for (first, scores) in (0..).step_by(STRETCH).zip(scores.chunks(STRETCH)) {
        if let (Some(threshold), Some(whole)) = (threshold, scores.as_array())
            && !any_above(simd, whole, threshold)
        {
            continue;
        }
        let passing: u32 = scores.iter().map(|&score| u32::from(passes(score))).sum();
        let finite = passing > FEW && all_finite(rows.span(first, scores.len()));
        if finite && passing as usize == scores.len() {
            for (at, (slot, &score)) in entries[len..].iter_mut().zip(scores).enumerate() {
                *slot = entry(first + at, score);
            }
            len += scores.len();
        } else if passing <= FEW {
            let bits = scores.iter().enumerate().fold(0, |bits, (at, &score)| bits | u64::from(passes(score)) << at);
            for at in set_bits(bits) {
                entries[len] = entry(first + at, scores[at]);
                len += usize::from(all_finite(rows.span(first + at, 1)));
            }
        } else {
            for (at, &score) in scores.iter().enumerate() {
                entries[len] = entry(first + at, score);
                len += usize::from(passes(score) & (finite || all_finite(rows.span(first + at, 1))));
            }
        }
    }
    len
}

#[inline(always)]
fn any_above<S: Simd, T: Real>(simd: S, scores: &[T; STRETCH], threshold: T) -> bool {
    let mut any = Mask::<S, T>::splat(simd, false);
    for scores in scores.as_chunks::<LANES>().0 {
        any |= Vector::<S, T>::from_slice(simd, scores).simd_gt(threshold);
    }
    any.any_true()
}

/// A key that rises as the score falls, and is the same for both zeros.
#[inline]
fn falling_key(score: f32) -> u32 {
    let bits = (score + 0.0).to_bits();
    if bits >> 31 == 1 { bits } else { bits ^ (u32::MAX >> 1) }
}

/// Replaces the keys by exact ranks, for scores that may differ by less than a key can tell.
fn break_false_ties<T: Real>(level: Level, entries: &mut [Entry], scores: &[T]) -> Result<()> {
    sort(level, entries)?;
    let falling = |entry: Entry| 0.0 - scores[entry.index()].widened();
    for ties in entries.chunk_by_mut(|a, b| a.key() == b.key()) {
        ties.sort_unstable_by(|&a, &b| falling(a).total_cmp(&falling(b)).then(a.cmp(&b)));
    }
    (0..).zip(entries).for_each(|(rank, ranked)| *ranked = Entry::new(rank, ranked.index()));
    Ok(())
}
