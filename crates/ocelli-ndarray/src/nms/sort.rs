//! Sorts entries: a 32-bit key and a 32-bit item in one `u64`, so that equal keys sort by item.

use fearless_simd::Level;
use ocelli_core::Result;

use crate::pool::Scratch;
use crate::simd::dispatch;

/// Fewer entries are compared instead. It is an estimate: about where the counters outnumber them three to one.
const MIN_RADIX_LEN: usize = 64;
/// More entries than this, with their spare room, do not fit the second-level cache.
const MAX_CACHED_LEN: usize = if cfg!(test) { 400 } else { 1 << 15 };
/// The most bits of a digit, so that its counters stay in L1. From 10 to 12 measured alike.
const MAX_DIGIT_BITS: u32 = 11;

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

/// Sorts by radix passes over the leading bits of the keys' range, and compares only where those tie.
///
/// That is linear for keys that are spread out, and never worse than `n log n`.
pub(super) fn sort(level: Level, entries: &mut [u64]) -> Result<()> {
    if entries.len() < MIN_RADIX_LEN {
        entries.sort_unstable();
    } else {
        sort_with(level, entries, &mut Scratch::new(entries.len())?);
    }
    Ok(())
}

fn sort_with(level: Level, entries: &mut [u64], spare: &mut [u64]) {
    let (least, greatest) = dispatch!(level, _ => key_range(entries));
    if entries.len() < MIN_RADIX_LEN || least == greatest {
        return entries.sort_unstable();
    }
    let range_bits = u32::BITS - (greatest - least).leading_zeros();
    let leading = |bits: u32| move |entry: u64| ((key(entry) - least) >> range_bits.saturating_sub(bits)) as usize;

    if entries.len() > MAX_CACHED_LEN {
        let bits = ((entries.len() / MAX_CACHED_LEN).ilog2() + 6).min(MAX_DIGIT_BITS);
        let (digit, mut ends, mut start) = (leading(bits), vec![0; 1 << bits], 0);
        entries.iter().for_each(|&entry| ends[digit(entry)] += 1);
        distribute(entries, spare, &mut ends, digit);
        for end in ends {
            let part = std::mem::replace(&mut start, end as usize)..end as usize;
            sort_with(level, &mut spare[part.clone()], &mut entries[part.clone()]);
            entries[part.clone()].copy_from_slice(&spare[part]);
        }
        return;
    }

    // Two digits give each entry some hundred values, so ties are rare.
    let bits = (entries.len().ilog2() / 2 + 4).min(MAX_DIGIT_BITS).min(range_bits.div_ceil(2));
    let (digits, mut counts) = (leading(2 * bits), vec![0; 2 << bits]);
    let (low, high) = (move |entry| digits(entry) & ((1 << bits) - 1), move |entry| digits(entry) >> bits);
    let (low_counts, high_counts) = counts.split_at_mut(1 << bits);
    for &entry in &*entries {
        low_counts[low(entry)] += 1;
        high_counts[high(entry)] += 1;
    }
    distribute(entries, spare, low_counts, low);
    distribute(spare, entries, high_counts, high);
    order_ties(entries, digits);
}

/// Finishes the sort of entries that are in the order of their `digits`.
fn order_ties(mut entries: &mut [u64], digits: impl Fn(u64) -> usize) {
    // Most ties are pairs, which one pass of a bubble sort orders without a branch.
    let mut carried = entries[0];
    for at in 1..entries.len() {
        (entries[at - 1], carried) = (carried.min(entries[at]), carried.max(entries[at]));
    }
    entries[entries.len() - 1] = carried;

    while let Some(at) = entries.windows(2).position(|pair| pair[0] > pair[1]) {
        let ties = |entry: &&u64| digits(**entry) == digits(entries[at]);
        let start = at - entries[..at].iter().rev().take_while(ties).count();
        let end = at + entries[at..].iter().take_while(ties).count();
        entries[start..end].sort_unstable();
        entries = &mut entries[end..];
    }
}

/// The least and the greatest key.
#[inline(always)]
fn key_range(entries: &[u64]) -> (u32, u32) {
    let keys = entries.iter().map(|&entry| key(entry));
    keys.fold((u32::MAX, 0), |(least, greatest), key| (least.min(key), greatest.max(key)))
}

/// A stable sort by a digit, given how many entries have each value of it. Each count becomes where those end.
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
