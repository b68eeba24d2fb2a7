//! Statistics of components: columns on the device, and rows on the host.

use crate::backend::{Backend, DynBuffer, StatsColumns, StatsSpec};
use crate::error::{ensure, named};
use crate::limits::MAX_INDEXED;
use crate::raw::RawTensor;
use crate::{DType, Int, Layout, Result, Tensor};

/// The statistics of each image's components, as columns on the device.
///
/// A single image is a batch of one. Row `i` is label `i + 1`, and the rows past an image's count are zero.
#[must_use]
pub struct Stats<B> {
    counts: Tensor<B, 1, Int>,
    area: Tensor<B, 2, Int>,
    bounds: Option<Tensor<B, 3, Int>>,
    sums: Option<Tensor<B, 3, Int>>,
}

clone_and_debug!(Stats<B> { counts, area, bounds, sums });

/// One component's statistics on the host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ComponentStats {
    /// The index of its image in the batch.
    pub image: usize,
    /// Its label, from 1.
    pub label: usize,
    /// The number of its elements.
    pub area: usize,
    /// Its bounds, unless they were switched off.
    pub bounds: Option<Bounds>,
    /// Its centroid, unless that was switched off.
    pub centroid: Option<Centroid>,
}

/// The least and greatest coordinates of a component, all inclusive. In 2-D, `front` and `back` are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bounds {
    /// The least x.
    pub left: usize,
    /// The least y.
    pub top: usize,
    /// The least z.
    pub front: usize,
    /// The greatest x.
    pub right: usize,
    /// The greatest y.
    pub bottom: usize,
    /// The greatest z.
    pub back: usize,
}

/// The mean coordinates of a component's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Centroid {
    /// Along the last axis.
    pub x: f64,
    /// Along the axis before it.
    pub y: f64,
    /// Along the depth of a volume; 0 in 2-D.
    pub z: f64,
}

/// Refuses a capacity whose widest column would be past the limits.
pub(super) fn check_capacity(images: usize, capacity: usize) -> Result<()> {
    ensure!(capacity <= MAX_INDEXED, Limit, "the capacity {capacity} is more than i32 numbers");
    Layout::contiguous(&[images, capacity, 6]).map(drop)
}

impl<B: Backend> Stats<B> {
    pub(super) fn new(counts: &RawTensor, columns: StatsColumns<DynBuffer>) -> Result<Self> {
        let [images, capacity] = [counts.layout.len(), columns.capacity];
        let table = |buffer, width, dtype| counts.output(buffer, &[images, capacity, width], dtype).map(Tensor::new);
        Ok(Self {
            counts: Tensor::new(counts.clone()),
            area: Tensor::new(counts.output(columns.area, &[images, capacity], DType::I32)?),
            bounds: columns.bounds.map(|bounds| table(bounds, 6, DType::I32)).transpose()?,
            sums: columns.sums.map(|sums| table(sums, 3, DType::I64)).transpose()?,
        })
    }

    /// The statistics of images without a component.
    pub(super) fn zeros(counts: &RawTensor, capacity: usize, spec: StatsSpec) -> Result<Self> {
        let images = counts.layout.len();
        let table = |width, dtype| counts.filled(&[images, capacity, width], dtype, 0).map(Tensor::new);
        Ok(Self {
            counts: Tensor::new(counts.clone()),
            area: Tensor::new(counts.filled(&[images, capacity], DType::I32, 0)?),
            bounds: spec.bounds.then(|| table(6, DType::I32)).transpose()?,
            sums: spec.sums.then(|| table(3, DType::I64)).transpose()?,
        })
    }

    /// The rows per image: the capacity that was asked for, or else the greatest count, and at least 1.
    pub fn capacity(&self) -> usize {
        self.area.shape()[1]
    }

    /// `i32` `[N]`: each image's true number of components, which may exceed a fixed capacity.
    pub fn counts(&self) -> &Tensor<B, 1, Int> {
        &self.counts
    }

    /// `i32` `[N, capacity]`: the number of elements.
    pub fn area(&self) -> &Tensor<B, 2, Int> {
        &self.area
    }

    /// `i32` `[N, capacity, 6]`: left, top, front, right, bottom and back, unless they were switched off.
    pub fn bounds(&self) -> Option<&Tensor<B, 3, Int>> {
        self.bounds.as_ref()
    }

    /// `i64` `[N, capacity, 3]`: the exact sums of x, y and z, unless the centroid was switched off.
    pub fn coordinate_sums(&self) -> Option<&Tensor<B, 3, Int>> {
        self.sums.as_ref()
    }

    /// Reads a row for each component, by image and label. Fails if an image has more components than the capacity.
    pub fn to_vec(&self) -> Result<Vec<ComponentStats>> {
        named("reading statistics", || {
            let counts = self.counts.to_vec::<usize>()?;
            let (used, capacity) = (counts.iter().copied().max().unwrap_or(0), self.capacity());
            ensure!(used <= capacity, Limit, "an image has {used} components, but the capacity is {capacity}");
            let area = self.area.slice(1, ..used)?.to_vec::<i32>()?;
            let bounds = self.bounds.as_ref().map(|bounds| bounds.slice(1, ..used)?.to_vec::<i32>()).transpose()?;
            let sums = self.sums.as_ref().map(|sums| sums.slice(1, ..used)?.to_vec::<i64>()).transpose()?;
            let describe = |image: usize, index: usize| {
                let row = image * used + index;
                let bounds = bounds.as_ref().map(|bounds| {
                    let [left, top, front, right, bottom, back] = bounds.as_chunks().0[row].map(|end| end as usize);
                    Bounds { left, top, front, right, bottom, back }
                });
                let centroid = sums.as_ref().map(|sums| {
                    let [x, y, z] = sums.as_chunks().0[row].map(|sum| sum as f64 / f64::from(area[row]));
                    Centroid { x, y, z }
                });
                ComponentStats { image, label: index + 1, area: area[row] as usize, bounds, centroid }
            };
            let mut rows = Vec::new();
            rows.try_reserve_exact(counts.iter().sum())?;
            for (image, &count) in counts.iter().enumerate() {
                rows.extend((0..count).map(|index| describe(image, index)));
            }
            Ok(rows)
        })
    }
}
