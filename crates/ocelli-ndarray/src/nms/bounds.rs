//! The upright bounds of a vector of boxes, in memory and in registers, and their overlap.
//!
//! A box is *inert* if its IoU with any box is 0 or NaN: it has no area, or one that is not finite. It suppresses none,
//! and none suppresses it. An array of two is always by axis, x and then y.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use ocelli_core::Metric;

use super::real::{LANES, Mask, Real, Vector};

/// The upright bounds of one box, and the area of the box itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Rect<T> {
    pub low: [T; 2],
    pub high: [T; 2],
    pub area: T,
}

/// [`Bounds`] in memory: the columns `x1`, `y1`, `x2`, `y2` and the area.
#[derive(Clone, Copy, Zeroable)]
#[repr(align(32))]
pub(super) struct Block<T>([[T; LANES]; 5]);

impl<T: Real> Block<T> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Rect<T> {
        let [x1, y1, x2, y2, area] = &self.0;
        Rect { low: [x1[lane], y1[lane]], high: [x2[lane], y2[lane]], area: area[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, Rect { low: [x1, y1], high: [x2, y2], area }: Rect<T>) {
        self.0.iter_mut().zip([x1, y1, x2, y2, area]).for_each(|(column, value)| column[lane] = value);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Bounds<S, T> {
        let [x1, y1, x2, y2, area] = &self.0;
        Bounds {
            low: [SimdBase::from_slice(simd, x1), SimdBase::from_slice(simd, y1)],
            high: [SimdBase::from_slice(simd, x2), SimdBase::from_slice(simd, y2)],
            area: SimdBase::from_slice(simd, area),
        }
    }

    /// The box in one lane, in every lane.
    #[inline(always)]
    pub fn splat<S: Simd>(&self, simd: S, lane: usize) -> Bounds<S, T> {
        let Rect { low: [x1, y1], high: [x2, y2], area } = self.get(lane);
        Bounds {
            low: [SimdBase::splat(simd, x1), SimdBase::splat(simd, y1)],
            high: [SimdBase::splat(simd, x2), SimdBase::splat(simd, y2)],
            area: SimdBase::splat(simd, area),
        }
    }
}

/// A [`Rect`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct Bounds<S: Simd, T: Real> {
    pub low: [Vector<S, T>; 2],
    pub high: [Vector<S, T>; 2],
    pub area: Vector<S, T>,
}

impl<S: Simd, T: Real> Bounds<S, T> {
    /// Stores as all zeros each box that is inert.
    #[inline(always)]
    pub fn store(&self, block: &mut Block<T>) {
        let is_wide = self.size(0).simd_gt(T::ZERO);
        let is_active = is_wide & self.area.simd_gt(T::ZERO) & self.area.simd_lt(T::INFINITY);
        let zero = Vector::<S, T>::splat(self.area.token(), T::ZERO);
        let ([x1, y1], [x2, y2]) = (self.low, self.high);
        for (column, values) in block.0.iter_mut().zip([x1, y1, x2, y2, self.area]) {
            is_active.select(values, zero).store_slice(column);
        }
    }

    #[inline(always)]
    pub fn size(&self, axis: usize) -> Vector<S, T> {
        self.high[axis] - self.low[axis]
    }

    #[inline(always)]
    pub fn centre(&self, axis: usize) -> Vector<S, T> {
        self.low[axis] * T::rounded(0.5) + self.high[axis] * T::rounded(0.5)
    }

    /// The overlap, each step rounded once. For boxes that do not fill their bounds, it is an upper bound on theirs.
    ///
    /// For boxes that are apart it may be negative or NaN in place of 0, which is above no threshold either.
    #[inline(always)]
    pub fn overlap(&self, other: &Self, metric: Metric, fill_bounds: bool) -> Vector<S, T> {
        let width = self.high[0].min(other.high[0]) - self.low[0].max(other.low[0]);
        let height = self.high[1].min(other.high[1]) - self.low[1].max(other.low[1]);
        let mut shared = width.max(T::ZERO) * height;
        if !fill_bounds {
            shared = shared.min(self.area).min(other.area);
        }
        shared / if metric == Metric::Ios { self.area.min(other.area) } else { (self.area + other.area) - shared }
    }

    /// Which boxes have a width and a height in `range`.
    #[inline(always)]
    pub fn is_sized(&self, SizeRange { above, up_to }: SizeRange<T>) -> Mask<S, T> {
        let (width, height) = (self.size(0), self.size(1));
        width.simd_gt(above[0]) & width.simd_le(up_to[0]) & height.simd_gt(above[1]) & height.simd_le(up_to[1])
    }
}

/// The widths and heights that are greater than `above`, and no greater than `up_to`.
#[derive(Clone, Copy)]
pub(super) struct SizeRange<T> {
    pub above: [T; 2],
    pub up_to: [T; 2],
}
