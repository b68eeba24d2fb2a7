//! Words of 64 bits that stand for 64 elements, the lowest bit for the first.

use fearless_simd::{SimdIntElement, prelude::*};

/// The elements in a word.
pub(crate) const WORD: usize = 64;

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

/// As [`equal_bits`], where a slice has fewer than 64 elements.
#[cold]
#[inline(never)]
pub(crate) fn equal_bits_at_end<T: PartialEq>(a: &[T], b: &[T]) -> u64 {
    a.iter().zip(b).rev().fold(0, |bits, (a, b)| bits << 1 | u64::from(a == b))
}

/// The positions of the set bits, from the lowest up.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lowest
        },
    )
}

/// Bit `i` says whether `bytes[at + i]` is not zero. The bits from `end` on are clear.
///
/// Where `bytes` goes on past `end`, the word is read whole, which is faster.
#[inline(always)]
pub(crate) fn nonzero_bits<S: Simd>(simd: S, bytes: &[u8], at: usize, end: usize) -> u64 {
    !equal_bits(simd, &bytes[at..], &[0; WORD]) & lowest_bits(end - at)
}

/// A word with its lowest `count` bits set, or all.
#[inline(always)]
pub(crate) fn lowest_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count.min(WORD) as u32)
}
