//! Existing label images: their table and their filters.

use ocelli::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{self, Count};
use crate::array::{Array, Given};
use crate::error::detached;

crate::functions!(fill_holes);

#[pyfunction]
fn fill_holes(py: Python<'_>, mask: Array, connectivity: Option<Count>) -> PyResult<Given> {
    detached(py, || {
        let flags = mask.mask()?.into_any();
        mask.give(flags.fill_holes(arguments::connectivity(connectivity, Connectivity::Four, &flags)?)?)
    })
}
