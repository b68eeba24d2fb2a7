//! The regions of an existing label image in chunks: their tables, which travel as bytes, and their filter.

use ocelli::{Components, RegionProperty, RegionTable, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::check_unchanged;
use crate::arguments::PerAxis;
use crate::array::{Array, Given};
use crate::error::{detached, invalid};
use crate::region;

crate::functions!(mergeable_properties, chunk_table, merge_tables, table_columns, retain_regions);

#[pyfunction]
fn mergeable_properties() -> Vec<&'static str> {
    RegionProperty::ALL.iter().filter(|property| property.is_mergeable()).map(|property| property.name()).collect()
}

/// The table of a chunk whose first element is at `origin`.
#[pyfunction]
fn chunk_table(
    py: Python<'_>,
    labels: Array,
    image: Option<Array>,
    properties: Vec<String>,
    spacing: PerAxis<f64>,
    origin: Vec<u64>,
) -> PyResult<Vec<u8>> {
    detached(py, || encode(&region::table(&labels, image, Some(properties), spacing, None)?.shift(origin)?))
}

#[pyfunction]
fn merge_tables(py: Python<'_>, tables: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    detached(py, || encode(&merged(&tables)?))
}

#[pyfunction]
fn table_columns(py: Python<'_>, tables: Vec<PyBackedBytes>) -> PyResult<Vec<(String, Given)>> {
    detached(py, || region::columns(&merged(&tables)?))
}

/// Merges by halves, as each merge sorts all its rows.
fn merged(tables: &[PyBackedBytes]) -> Result<RegionTable> {
    match tables.split_at(tables.len() / 2) {
        (_, []) => Err(invalid("there is no table to merge")),
        ([], [table]) => postcard::from_bytes(table).map_err(invalid),
        (first, second) => merged(first)?.merge(merged(second)?),
    }
}

fn encode(table: &RegionTable) -> Result<Vec<u8>> {
    postcard::to_allocvec(table).map_err(invalid)
}

/// The labels with only some of their ids. `keep` has a flag for each, in rising order.
#[pyfunction]
fn retain_regions(py: Python<'_>, labels: Array, keep: Array) -> PyResult<Given> {
    detached(py, || {
        let (ids, keep) = (labels.tensor()?, keep.mask()?);
        let regions = Components::from_labels(&ids, ids.rank())?;
        check_unchanged(regions.count()?, keep.len())?;
        labels.give(regions.retain(&keep.reshape([1, keep.len()])?)?.id_image()?)
    })
}
