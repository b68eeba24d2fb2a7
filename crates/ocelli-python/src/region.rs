//! Instances: splitting objects, and the table and the filters of existing label images.

use ocelli::prelude::*;
use ocelli::{ANY_RANK, Dyn, RegionProperty, RegionTable, RegionTableOptions};
use pyo3::prelude::*;

use crate::arguments::{self, Count, PerAxis};
use crate::array::{Any, Array, Given, host};
use crate::error::detached;

crate::functions!(fill_holes, split_touching, regionprops_table, drop_small, keep_largest, clear_border);

type Existing = Components<Dyn, ANY_RANK>;

#[pyfunction]
fn fill_holes(py: Python<'_>, mask: Array, connectivity: Option<Count>, max_area: Option<Count>) -> PyResult<Given> {
    detached(py, || {
        let flags = mask.mask()?.into_any();
        let connectivity = arguments::connectivity(connectivity, Connectivity::Four, &flags)?;
        mask.give(match max_area {
            Some(Count(max_area)) => flags.fill_small_holes(connectivity, max_area)?,
            None => flags.fill_holes(connectivity)?,
        })
    })
}

#[pyfunction]
fn split_touching(
    py: Python<'_>,
    image: Array,
    min_distance: PerAxis<Count>,
    connectivity: Option<Count>,
    spacing: PerAxis<f64>,
) -> PyResult<Given> {
    detached(py, || {
        let tensor = image.tensor()?;
        let connectivity = arguments::connectivity(connectivity, Connectivity::Eight, &tensor)?;
        let rank = connectivity.spatial_rank();
        let min_distance: Vec<usize> = on_each_axis(min_distance, rank).iter().map(|count| count.0).collect();
        let labels = tensor.split_touching(connectivity, min_distance, on_each_axis(spacing, rank))?.into_labels();
        image.give(labels)
    })
}

#[pyfunction]
fn regionprops_table(
    py: Python<'_>,
    labels: Array,
    image: Option<Array>,
    properties: Option<Vec<String>>,
    spacing: PerAxis<f64>,
    ndim: Option<Count>,
) -> PyResult<Vec<(String, Given)>> {
    detached(py, || columns(&table(&labels, image, properties, spacing, ndim)?))
}

pub(crate) fn table(
    labels: &Array,
    image: Option<Array>,
    properties: Option<Vec<String>>,
    spacing: PerAxis<f64>,
    ndim: Option<Count>,
) -> Result<RegionTable> {
    let (components, rank) = existing(labels, ndim)?;
    let mut options = RegionTableOptions::default().spacing(on_each_axis(spacing, rank));
    if let Some(names) = properties {
        options = options.properties(names.iter().map(|name| name.parse()).collect::<Result<Vec<RegionProperty>>>()?);
    }
    match image {
        Some(image) => components.region_table_with_image(&image.beside(components.labels())?, options),
        None => components.region_table(options),
    }
}

/// A table's columns as NumPy arrays, in order.
pub(crate) fn columns(table: &RegionTable) -> Result<Vec<(String, Given)>> {
    let column = |(name, data)| Ok((name, Given::numpy(Any::from_data(data, vec![table.len()], &host()?)?)?));
    table.columns()?.into_iter().map(column).collect()
}

#[pyfunction]
fn drop_small(py: Python<'_>, labels: Array, min_area: Count, ndim: Option<Count>) -> PyResult<Given> {
    filtered(py, &labels, ndim, |all| all.drop_small(min_area.0))
}

#[pyfunction]
fn keep_largest(
    py: Python<'_>,
    labels: Array,
    count: Count,
    classes: Option<Array>,
    ndim: Option<Count>,
) -> PyResult<Given> {
    filtered(py, &labels, ndim, |all| match classes {
        Some(classes) => all.keep_largest_per_class(count.0, &classes.beside(all.labels())?),
        None => all.keep_largest(count.0),
    })
}

#[pyfunction]
fn clear_border(py: Python<'_>, labels: Array, ndim: Option<Count>) -> PyResult<Given> {
    filtered(py, &labels, ndim, Existing::clear_border)
}

fn filtered(
    py: Python<'_>,
    labels: &Array,
    ndim: Option<Count>,
    filter: impl FnOnce(&Existing) -> Result<Existing> + Send,
) -> PyResult<Given> {
    detached(py, || labels.give(filter(&existing(labels, ndim)?.0)?.id_image()?))
}

/// The components of a label image, and its spatial rank: the one that was given, or else its own.
fn existing(labels: &Array, ndim: Option<Count>) -> Result<(Existing, usize)> {
    let ids = labels.tensor()?;
    let rank = ndim.map_or(ids.rank(), |ndim| ndim.0);
    Ok((Components::from_labels(&ids, rank)?, rank))
}

/// For a call whose spatial rank is settled by another argument.
fn on_each_axis<T: Copy>(numbers: PerAxis<T>, rank: usize) -> Vec<T> {
    match numbers {
        PerAxis::One(number) => vec![number; rank],
        PerAxis::Each(numbers) => numbers,
    }
}
