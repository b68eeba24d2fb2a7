//! The types of coordinates, and their vectors.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8, mask32x8};
use ocelli_core::Primitive;

/// The boxes in a vector, at every level. A search meets so few that a wider one would be mostly empty.
pub(super) const LANES: usize = 8;

pub(super) type Vector<S, T> = <T as Real>::Vector<S>;
pub(super) type Mask<S, T> = <Vector<S, T> as SimdBase<S>>::Mask;

/// `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Primitive + Pod + Into<f64> {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Mask: Into<mask32x8<S>>>;

    const EPSILON: Self;
    const MIN_POSITIVE: Self;
    const INFINITY: Self;

    fn rounded(value: f64) -> Self;

    fn narrowed<S: Simd>(values: Self::Vector<S>) -> f32x8<S>;

    #[inline(always)]
    fn widened(self) -> f64 {
        self.into()
    }

    /// The lesser of two numbers, in one instruction.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if self > other { self } else { other }
    }
}

impl Real for f32 {
    type Vector<S: Simd> = f32x8<S>;

    const EPSILON: Self = Self::EPSILON;
    const MIN_POSITIVE: Self = Self::MIN_POSITIVE;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn narrowed<S: Simd>(values: f32x8<S>) -> f32x8<S> {
        values
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;

    const EPSILON: Self = Self::EPSILON;
    const MIN_POSITIVE: Self = Self::MIN_POSITIVE;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn narrowed<S: Simd>(values: f64x8<S>) -> f32x8<S> {
        let (low, high) = values.split();
        low.narrow(high)
    }
}

/// Whether no value is infinite or NaN. Without an early exit, this is a vector loop.
#[inline(always)]
pub(super) fn all_finite<T: Real>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & (value.greater(-value) < T::INFINITY))
}
