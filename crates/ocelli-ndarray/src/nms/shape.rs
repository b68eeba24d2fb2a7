//! Boxes in the form that the vector loops take, and the IoU of one box with a block of others.

use bytemuck::{Pod, Zeroable};
use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;
use ocelli_core::{BoxFormat, Element, Primitive};

/// The boxes in a block: one vector at the widest level.
pub(super) const BLOCK: usize = 16;

/// `f32` or `f64`.
pub(super) trait Real: SimdFloatElement + Primitive + Pod + Into<f64> {
    const EPSILON: Self;
    const MIN_POSITIVE: Self;
    const INFINITY: Self;

    fn rounded(value: f64) -> Self;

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
    const EPSILON: Self = Self::EPSILON;
    const MIN_POSITIVE: Self = Self::MIN_POSITIVE;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as Self
    }
}

impl Real for f64 {
    const EPSILON: Self = Self::EPSILON;
    const MIN_POSITIVE: Self = Self::MIN_POSITIVE;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

/// Whether no value is infinite or NaN. Without an early exit, this is a vector loop.
#[inline(always)]
pub(super) fn all_finite<T: Real>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & (value.greater(-value) < T::INFINITY))
}

/// A box.
pub(super) trait Shape: Copy + Zeroable + Send + Sync + 'static {
    /// The type in which it is compared.
    type Real: Real;
    /// The numbers in a row of the input.
    const COLUMNS: usize;
    /// The IoU of two boxes that do not fill their [`rect`](Self::rect)s, for which [`ious`] is only an upper bound.
    const TRUE_IOU: Option<fn(&Self, &Self) -> f64>;

    /// Takes a row of finite numbers.
    fn new<T: Real>(row: &[T], format: BoxFormat) -> Self;

    /// The upright bounds.
    fn rect(&self) -> Rect<Self::Real>;

    fn area(&self) -> Self::Real;

    /// Whether its IoU with any box is 0 or NaN, as that of the zeroed box is.
    #[inline(always)]
    fn is_inert(&self) -> bool {
        let ([x1, _, x2, _], area) = (self.rect(), self.area());
        !(x2 > x1 && area > Self::Real::ZERO && area < Self::Real::INFINITY)
    }
}

/// `[x1, y1, x2, y2]`.
pub(super) type Rect<T> = [T; 4];

impl<R: Real> Shape for Rect<R> {
    type Real = R;
    const COLUMNS: usize = 4;
    const TRUE_IOU: Option<fn(&Self, &Self) -> f64> = None;

    #[inline(always)]
    fn new<T: Real>(row: &[T], format: BoxFormat) -> Self {
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| R::rounded(row[column].into()));
        let half = R::rounded(0.5);
        match format {
            BoxFormat::Xywh => [a, b, a + c, b + d],
            BoxFormat::Cxcywh => [a - c * half, b - d * half, a + c * half, b + d * half],
            _ => [a.lesser(c), b.lesser(d), c.greater(a), d.greater(b)],
        }
    }

    #[inline(always)]
    fn rect(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn area(&self) -> R {
        let [x1, y1, x2, y2] = *self;
        (x2 - x1) * (y2 - y1)
    }
}

/// The columns of some boxes' [`Rect`]s, then their areas. Unused places are zero.
pub(super) type Block<T> = [[T; BLOCK]; 5];

#[inline(always)]
pub(super) fn put<B: Shape>(block: &mut Block<B::Real>, place: usize, shape: &B) {
    let [x1, y1, x2, y2] = shape.rect();
    block.iter_mut().zip([x1, y1, x2, y2, shape.area()]).for_each(|(column, value)| column[place] = value);
}

/// The IoU of `shape` with the vector of boxes from `at` on, each step rounded once.
#[inline(always)]
pub(super) fn ious<S: Simd, B: Shape>(simd: S, shape: &B, block: &Block<B::Real>, at: usize) -> Vector<S, B::Real> {
    let ([x1, y1, x2, y2], area, zero) = (shape.rect(), shape.area(), B::Real::ZERO);
    let width = column(simd, &block[2], at).min(x2) - column(simd, &block[0], at).max(x1);
    let height = column(simd, &block[3], at).min(y2) - column(simd, &block[1], at).max(y1);
    let areas = column(simd, &block[4], at);
    let mut shared = width.max(zero) * height.max(zero);
    if B::TRUE_IOU.is_some() {
        shared = shared.min(areas).min(area);
    }
    shared / ((areas + area) - shared)
}

/// A bit for each box of `block` whose IoU with `shape`, or the bound on it, is greater than `threshold`.
#[inline(always)]
pub(super) fn overlapping<S: Simd, B: Shape>(simd: S, shape: &B, block: &Block<B::Real>, threshold: B::Real) -> u16 {
    let mut found = 0;
    for index in 0..BLOCK / Vector::<S, B::Real>::LEN {
        let at = index * Vector::<S, B::Real>::LEN;
        found |= ious(simd, shape, block, at).simd_gt(threshold).to_bitmask() << at;
    }
    found as u16
}

/// Whether [`overlapping`] finds any box.
#[inline(always)]
pub(super) fn overlaps_any<S: Simd, B: Shape>(simd: S, shape: &B, block: &Block<B::Real>, threshold: B::Real) -> bool {
    let mut found = ious(simd, shape, block, 0).simd_gt(threshold);
    for index in 1..BLOCK / Vector::<S, B::Real>::LEN {
        found |= ious(simd, shape, block, index * Vector::<S, B::Real>::LEN).simd_gt(threshold);
    }
    found.any_true()
}

pub(super) type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

/// The vector of `values` from `at` on.
#[inline(always)]
pub(super) fn column<S: Simd, T: Real>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    Vector::<S, T>::from_slice(simd, &values[at..at + Vector::<S, T>::LEN])
}

/// The places of the set bits, from the lowest.
#[inline(always)]
pub(super) fn places(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let place = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(place as usize)
    })
}
