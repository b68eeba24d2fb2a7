//! The work on chunks and faces for `ocelli.dask`, whose modules say how these steps fit together.

mod faces;
mod pieces;
mod regions;

use ocelli::Result;
use pyo3::prelude::*;

use crate::error::invalid;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    [faces::register, pieces::register, regions::register].into_iter().try_for_each(|register| register(module))
}

/// Checks that the second reading of a chunk has as many components as its plan has rows.
fn check_unchanged(count: usize, rows: usize) -> Result<()> {
    let message = "a chunk changed between its two readings; store an input that is random or still being written";
    if count == rows { Ok(()) } else { Err(invalid(message)) }
}

/// Appends a row, with an error where the allocator refuses.
fn push<T>(rows: &mut Vec<T>, row: T) -> Result<()> {
    rows.try_reserve(1)?;
    rows.push(row);
    Ok(())
}
