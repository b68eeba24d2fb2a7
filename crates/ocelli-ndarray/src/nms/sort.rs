//! Sorts entries: a 32-bit key and a 32-bit item in one `u64`, so that equal keys sort by item.

use fearless_simd::{Level, dispatch};
use ocelli_core::Result;

use crate::pool::Scratch;

/// Fewer entries are compared instead. It is an estimate: about where the counters outnumber them three to one.
const MIN_RADIX_LEN: usize = 96;
/// The most bits of a digit, so that its counters stay in L1. From 10 to 12 measured alike.
const MAX_DIGIT_BITS: u32 = 12;

#[inline]
pub(super) fn entry(key: u32, item: usize) -> u64 {
    u64::from(key) << 32 | item as u64
}

#[inline]
pub(super) fn item(entry: u64) -> usize {
    entry as u32 as usize
}

#[inline]
pub(super) fn key(entry: u64) -> u32 {
    (entry >> 32) as u32
}

#[inline]
pub(super) fn same_key(first: &u64, second: &u64) -> bool {
    key(*first) == key(*second)
}

/// Sorts by one or two radix passes over the leading bits of the keys' range, and compares only where those tie.
///
/// That is linear for keys that are spread out, and never worse than `n log n`.
pub(super) fn sort(level: Level, entries: &mut [u64]) -> Result<()> {
    if entries.len() < MIN_RADIX_LEN {
        entries.sort_unstable();
        return Ok(());
    }
    let (least, greatest) = dispatch!(level, _ => key_range(entries));
    let range_bits = u32::BITS - (greatest - least).leading_zeros();
    // Two digits give each entry some hundred values, so ties are rare.
    let digit_bits = (entries.len().ilog2() / 2 + 4).min(MAX_DIGIT_BITS);
    let ignored_bits = range_bits.saturating_sub(2 * digit_bits);
    let leading = move |entry: u64| ((key(entry) - least) >> ignored_bits) as usize;

    let mut spare = Scratch::new(entries.len())?;
    if range_bits <= (entries.len().ilog2() + 2).min(MAX_DIGIT_BITS) {
        let mut counts = vec![0; 1 << range_bits];
        entries.iter().for_each(|&entry| counts[leading(entry)] += 1);
        distribute(entries, &mut spare, &mut counts, leading);
        entries.copy_from_slice(&spare);
    } else {
        let digit_bits = (range_bits - ignored_bits).div_ceil(2);
        let low = move |entry| leading(entry) & ((1 << digit_bits) - 1);
        let high = move |entry| leading(entry) >> digit_bits;
        let mut counts = vec![0; 2 << digit_bits];
        let (low_counts, high_counts) = counts.split_at_mut(1 << digit_bits);
        for &entry in &*entries {
            low_counts[low(entry)] += 1;
            high_counts[high(entry)] += 1;
        }
        distribute(entries, &mut spare, low_counts, low);
        distribute(&spare, entries, high_counts, high);
    }

    let mut rest = entries;
    while let Some(at) = rest.windows(2).position(|pair| pair[0] > pair[1]) {
        let ties = |entry: &&u64| leading(**entry) == leading(rest[at]);
        let start = at - rest[..at].iter().rev().take_while(ties).count();
        let end = at + rest[at..].iter().take_while(ties).count();
        rest[start..end].sort_unstable();
        rest = &mut rest[end..];
    }
    Ok(())
}

/// The least and the greatest key.
#[inline(always)]
fn key_range(entries: &[u64]) -> (u32, u32) {
    let keys = entries.iter().map(|&entry| key(entry));
    keys.fold((u32::MAX, 0), |(least, greatest), key| (least.min(key), greatest.max(key)))
}

/// A stable sort by a digit, given how many entries have each value of it.
#[inline]
fn distribute(from: &[u64], to: &mut [u64], counts: &mut [u32], digit: impl Fn(u64) -> usize) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &entry in from {
        let next = &mut counts[digit(entry)];
        let at = std::mem::replace(next, *next + 1);
        to[at as usize] = entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_comparison_sort_however_the_keys_are_spread() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (len, spread, base) = (rng.usize(..700), rng.u32(..32), rng.u32(..));
            let outlier = rng.bool().then(|| entry(rng.u32(..), 0));
            let mut random = |_| entry(base.wrapping_add(rng.u32(..) >> spread), rng.usize(..1000));
            let mut entries: Vec<u64> = (0..len).map(&mut random).chain(outlier).collect();
            let mut expected = entries.clone();
            expected.sort_unstable();
            sort(Level::new(), &mut entries).unwrap();
            assert_eq!(entries, expected);
        }
    }
}
