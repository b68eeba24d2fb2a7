//! Statistics on the host: a row for each component.

use crate::{Dyn, Int, Result, Tensor};

/// One component's statistics on the host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ComponentStats {
    /// The index of its image in the batch.
    pub image: usize,
    /// Its label, from 1. That is not the [id](crate::Components::ids) of an existing label image.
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

/// Columns that were read back, with a row of each for a component or for padding.
pub(super) struct HostColumns {
    area: Vec<i32>,
    bounds: Option<Vec<i32>>,
    sums: Option<Vec<i64>>,
}

impl HostColumns {
    pub(super) fn read<const D: usize, const R: usize>(
        area: Tensor<Dyn, D, Int>,
        bounds: Option<Tensor<Dyn, R, Int>>,
        sums: Option<Tensor<Dyn, R, Int>>,
    ) -> Result<Self> {
        let (bounds, sums) = (bounds.map(Tensor::into_vec).transpose()?, sums.map(Tensor::into_vec).transpose()?);
        Ok(Self { area: area.into_vec()?, bounds, sums })
    }

    /// The components of each image. Their rows are padded to `padded_to`, if that is given, and their z counts from
    /// `planes` times the image's index.
    pub(super) fn rows(
        &self,
        counts: &[usize],
        padded_to: Option<usize>,
        planes: usize,
    ) -> Result<Vec<ComponentStats>> {
        let mut rows = Vec::new();
        rows.try_reserve_exact(counts.iter().sum())?;
        for (image, &count) in counts.iter().enumerate() {
            let first = padded_to.map_or(rows.len(), |columns| image * columns);
            rows.extend((0..count).map(|index| self.row(first + index, image, index + 1, image * planes)));
        }
        Ok(rows)
    }

    fn row(&self, row: usize, image: usize, label: usize, first_z: usize) -> ComponentStats {
        let area = self.area[row] as usize;
        let bounds = self.bounds.as_ref().map(|bounds| {
            let [left, top, front, right, bottom, back] = bounds.as_chunks().0[row].map(|end| end as usize);
            Bounds { left, top, front: front - first_z, right, bottom, back: back - first_z }
        });
        let centroid = self.sums.as_ref().map(|sums| {
            let [x, y, z] = sums.as_chunks().0[row];
            let [x, y, z] = [x, y, z - area as i64 * first_z as i64].map(|sum| sum as f64 / area as f64);
            Centroid { x, y, z }
        });
        ComponentStats { image, label, area, bounds, centroid }
    }
}
