//! Reads boxes where the caller has them.

use fearless_simd::prelude::*;
use ocelli_core::backend::Attempt;
use ocelli_core::{BoxFormat, HostData, Metric, Result};

use super::bounds::Bounds;
use super::real::{LANES, Real, Vector};
use crate::cpu::{Cpu, Input};
use crate::dense::{axis_from_end, copy};

/// Rows that lie further apart have a cache line each, so that packing them pays.
const MAX_STRIDE: isize = 16;

/// The rows of each image, not copied if they are only some columns of a table that also has scores and classes.
pub(super) struct Table {
    data: HostData,
    len: usize,
    columns: usize,
    image_stride: usize,
    stride: usize,
}

impl Table {
    /// Takes `[N, columns]` or `[B, N, columns]`.
    pub fn new(cpu: &Cpu, boxes: Input<'_>) -> Attempt<Self> {
        let [(columns, step), (len, stride), (_, image_stride)] =
            [0, 1, 2].map(|back| axis_from_end(boxes.layout, back));
        Ok(if step == 1 && (0..=MAX_STRIDE).contains(&stride) && image_stride >= 0 {
            let data = boxes.buffer.slice(boxes.layout.span())?;
            Self { data, len, columns, image_stride: image_stride as usize, stride: stride as usize }
        } else {
            Self { data: copy(cpu, boxes)?, len, columns, image_stride: len * columns, stride: columns }
        })
    }

    pub fn rows<T: Real>(&self, image: usize) -> Result<Rows<'_, T>> {
        let Self { len, columns, image_stride, stride, .. } = *self;
        Ok(Rows { values: &self.data.as_slice()?[image * image_stride..], len, columns, stride })
    }
}

/// The coordinates of one image's boxes.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    values: &'a [T],
    pub len: usize,
    columns: usize,
    stride: usize,
}

impl<'a, T> Rows<'a, T> {
    /// The `count` rows from `first` on, with whatever lies between them.
    #[inline(always)]
    pub fn span(&self, first: usize, count: usize) -> &'a [T] {
        &self.values[first * self.stride..][..(count - 1) * self.stride + self.columns]
    }

    #[inline(always)]
    pub fn row<const COLUMNS: usize>(&self, index: usize) -> &'a [T; COLUMNS] {
        self.values[index * self.stride..].first_chunk().expect("the row is inside")
    }
}

/// The overlap of two boxes, each given by its list and its index there.
pub(super) type TrueOverlap<B> = fn(&B, usize, &B, usize, Metric) -> f64;

/// The boxes of one image, by index.
pub(super) trait Boxes: Sync {
    /// The type in which they are compared.
    type Real: Real;
    /// The overlap of two boxes that are not inert, if they do not fill their bounds.
    const TRUE_OVERLAP: Option<TrueOverlap<Self>>;

    /// A box with a coordinate that is not finite comes out inert.
    fn bounds<S: Simd>(&self, simd: S, indices: [usize; LANES]) -> Bounds<S, Self::Real>;
}

/// Boxes that fill their bounds, in any format.
pub(super) struct Upright<'a, T> {
    pub rows: Rows<'a, T>,
    pub format: BoxFormat,
}

impl<T: Real> Boxes for Upright<'_, T> {
    type Real = T;
    const TRUE_OVERLAP: Option<TrueOverlap<Self>> = None;

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, indices: [usize; LANES]) -> Bounds<S, T> {
        let mut rows = [[T::ZERO; 4]; LANES];
        for (row, index) in rows.iter_mut().zip(indices) {
            *row = *self.rows.row(index);
        }
        let [a, b, c, d] = transposed::<S, T>(simd, &rows);
        let half = T::rounded(0.5);
        let (low, high) = match self.format {
            BoxFormat::Xywh => ([a, b], [a + c, b + d]),
            BoxFormat::Cxcywh => ([a - c * half, b - d * half], [a + c * half, b + d * half]),
            // Whichever operand a processor gives for a NaN, both corners get it, and the box has no area.
            _ => ([a.min(c), b.min(d)], [a.max(c), b.max(d)]),
        };
        Bounds { low, high, area: (high[0] - low[0]) * (high[1] - low[1]) }
    }
}

#[inline(always)]
fn transposed<S: Simd, T: Real>(simd: S, rows: &[[T; 4]; LANES]) -> [Vector<S, T>; 4] {
    let mut pairs = [Vector::<S, T>::splat(simd, T::ZERO); 4];
    for (pair, rows) in pairs.iter_mut().zip(rows.as_flattened().chunks_exact(LANES)) {
        *pair = SimdBase::from_slice(simd, rows);
    }
    let (first, second) = (pairs[0].deinterleave(pairs[1]), pairs[2].deinterleave(pairs[3]));
    let ((a, c), (b, d)) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
    [a, b, c, d]
}
