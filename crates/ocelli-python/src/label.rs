//! Connected components, their statistics, and the steps that lead to them.

use std::collections::BTreeMap;

use ocelli::prelude::*;
use ocelli::{ANY_RANK, ComponentStats, Dyn};
use pyo3::prelude::*;

use crate::arguments::{self, Count, Number, PerAxis};
use crate::array::{Array, Given};
use crate::error::detached;

crate::functions!(label, label_with_stats, min_area_rects, distance_transform, otsu_threshold);

/// The number of components of one image, or an array for a batch.
#[derive(IntoPyObject)]
#[expect(clippy::large_enum_variant, reason = "a call makes one, and hands it on")]
enum Counts {
    One(usize),
    Batch(Given),
}

#[pyfunction]
fn label(py: Python<'_>, image: Array, connectivity: Option<Count>) -> PyResult<(Given, Counts)> {
    detached(py, || {
        let (components, rank) = components(&image, connectivity)?;
        let counts = match components.labels().shape().split_at(components.labels().rank() - rank).0 {
            [] => Counts::One(components.count()?),
            batch => Counts::Batch(image.give(components.counts().reshape::<ANY_RANK>(batch)?)?),
        };
        Ok((image.give(components.into_labels())?, counts))
    })
}

#[pyfunction]
fn label_with_stats(
    py: Python<'_>,
    image: Array,
    connectivity: Option<Count>,
) -> PyResult<(Given, BTreeMap<&'static str, Given>)> {
    detached(py, || {
        let (components, rank) = components(&image, connectivity)?;
        let rows = components.read_stats(StatsOptions::default())?;
        let whole = |values: &mut dyn Iterator<Item = usize>, shape: &[usize]| {
            Given::from_vec(values.map(|value| value as i64).collect(), shape)
        };
        let column = |of: fn(&ComponentStats) -> usize| whole(&mut rows.iter().map(of), &[rows.len()]);
        let corners = rows
            .iter()
            .flat_map(|row| row.bounds)
            .flat_map(|b| [[b.left, b.top, b.front], [b.right, b.bottom, b.back]]);
        let centres = rows.iter().flat_map(|row| row.centroid).flat_map(|c| [c.x, c.y, c.z].into_iter().take(rank));
        let table = BTreeMap::from([
            ("image", column(|row| row.image)?),
            ("label", column(|row| row.label)?),
            ("area", column(|row| row.area)?),
            ("bounds", whole(&mut corners.flat_map(|corner| corner.into_iter().take(rank)), &[rows.len(), 2 * rank])?),
            ("centroid", Given::from_vec(centres.collect(), &[rows.len(), rank])?),
        ]);
        Ok((image.give(components.into_labels())?, table))
    })
}

#[pyfunction]
fn min_area_rects(py: Python<'_>, image: Array, connectivity: Option<Count>) -> PyResult<Given> {
    detached(py, || {
        let components = components(&image, connectivity)?.0;
        let rects = components.min_area_rects()?;
        let shape = [&components.labels().shape()[..components.labels().rank() - 2], &rects.shape()[1..]].concat();
        image.give(rects.reshape::<ANY_RANK>(shape)?)
    })
}

/// The components of an image, and its spatial rank.
fn components(image: &Array, connectivity: Option<Count>) -> Result<(Components<Dyn, ANY_RANK>, usize)> {
    let image = image.tensor()?;
    let connectivity = arguments::connectivity(connectivity, Connectivity::Eight, &image)?;
    Ok((image.connected_components(connectivity)?, connectivity.spatial_rank()))
}

#[pyfunction]
fn distance_transform(py: Python<'_>, mask: Array, spacing: PerAxis<f64>) -> PyResult<Given> {
    detached(py, || {
        let flags = mask.mask()?.into_any();
        mask.give(flags.distance_transform(spacing.of("spacing", &flags)?)?)
    })
}

#[pyfunction]
fn otsu_threshold(py: Python<'_>, image: Array) -> PyResult<Number> {
    detached(py, || image.tensor()?.otsu_threshold().map(Number))
}
