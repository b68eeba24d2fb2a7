//! Maps numbers to signed integer keys of their own size.
//!
//! The map is one to one and puts the winner first, so twelve dtypes and both extrema need four minimum loops, and
//! every result is an input's own bits.

use bytemuck::Pod;
use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;
use ocelli_core::backend::{Extremum, match_dtype};
use ocelli_core::{DType, Primitive, Scalar};

/// A signed integer.
pub(super) trait Key: SimdIntElement + Primitive + Pod + Ord + Into<i64> {}

impl<K: SimdIntElement + Primitive + Pod + Ord + Into<i64>> Key for K {}

/// The map from a number's bits to its key: `(bits ^ (magnitude if negative) ^ flip) + nans`, wrapping.
#[derive(Clone, Copy)]
pub(super) struct Order<K> {
    /// For floats, all bits but the sign: negative floats count the other way.
    magnitude: K,
    /// The sign bit for unsigned integers, inverted for a dilation.
    flip: K,
    /// For floats, the number of NaNs of one sign. Adding it wraps those at the losing end round to the winning one.
    nans: K,
    /// The key of the constant border.
    pub outside: K,
}

impl<K: Key> Order<K> {
    pub fn new(dtype: DType, extremum: Extremum, outside: K) -> Self {
        let sign = -1i64 << (8 * size_of::<K>() - 1);
        let digits = match_dtype!(dtype, E in floats => E::MANTISSA_DIGITS, _ => 1);
        let nans = (1 << (digits - 1)) - 1;
        let magnitude = if dtype.is_float() { !sign } else { 0 };
        let flip = if dtype.is_signed() { 0 } else { sign } ^ if extremum == Extremum::Max { !0 } else { 0 };
        let [magnitude, flip, nans] = [magnitude, flip, nans].map(|bits| Scalar::from(bits).cast());
        let order = Self { magnitude, flip, nans, outside };
        Self { outside: order.key(outside), ..order }
    }

    /// For floats, the order of their bits as integers, whose keys take a fifth of the work. It agrees with this one
    /// among the [plain](Self::are_plain) floats and the border.
    pub fn of_plain_floats(self, outside: K) -> Option<Self> {
        let order = Self { magnitude: K::ZERO, nans: K::ZERO, ..self };
        let is_number = wide(outside) & wide(self.magnitude) <= self.infinity();
        (self.is_float() && is_number).then(|| Self { outside: order.key(outside), ..order })
    }

    /// Whether no float is a NaN or has its sign set, as in most pictures.
    #[inline(always)]
    pub fn are_plain(self, floats: &[K]) -> bool {
        let (least, greatest) =
            floats.iter().fold((K::ZERO, K::ZERO), |(least, greatest), &bits| (least.min(bits), greatest.max(bits)));
        least == K::ZERO && wide(greatest) <= self.infinity()
    }

    #[inline(always)]
    fn infinity(self) -> i64 {
        wide(self.magnitude) - wide(self.nans)
    }

    /// The key of one number.
    #[inline]
    pub fn key(self, bits: K) -> K {
        let [bits, magnitude, flip, nans] = [bits, self.magnitude, self.flip, self.nans].map(wide);
        Scalar::from((bits ^ (bits >> 63 & magnitude) ^ flip).wrapping_add(nans)).cast()
    }

    /// The key that never wins.
    #[inline(always)]
    pub fn last() -> K {
        Scalar::from(i64::MAX >> (64 - 8 * size_of::<K>())).cast()
    }

    /// No float is as small as a byte, so bytes need no test.
    #[inline(always)]
    fn is_float(self) -> bool {
        size_of::<K>() > 1 && self.nans != K::ZERO
    }

    #[inline(always)]
    pub fn encode<S: Simd, const N: usize>(self, mut block: [K::Native<S>; N]) -> [K::Native<S>; N] {
        if self.is_float() {
            for bits in &mut block {
                *bits = (self.fold_negatives::<S>(*bits) ^ self.flip) + self.nans;
            }
        } else {
            for bits in &mut block {
                *bits ^= self.flip;
            }
        }
        block
    }

    #[inline(always)]
    pub fn decode<S: Simd, const N: usize>(self, mut block: [K::Native<S>; N]) -> [K::Native<S>; N] {
        if self.is_float() {
            for keys in &mut block {
                *keys = self.fold_negatives::<S>((*keys - self.nans) ^ self.flip);
            }
        } else {
            for keys in &mut block {
                *keys ^= self.flip;
            }
        }
        block
    }

    #[inline(always)]
    fn fold_negatives<S: Simd>(self, bits: K::Native<S>) -> K::Native<S> {
        bits ^ ((bits >> (8 * size_of::<K>() as u32 - 1)) & self.magnitude)
    }
}

#[inline(always)]
fn wide<K: Key>(bits: K) -> i64 {
    bits.into()
}
