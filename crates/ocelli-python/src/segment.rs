//! Seeds, and what grows from them.

use ocelli::prelude::*;
use ocelli::{PeakOptions, Reconstruction};
use pyo3::prelude::*;

use crate::arguments::{self, Count, Named, Number, PerAxis};
use crate::array::{Array, Given, as_mask};
use crate::error::detached;

crate::functions!(reconstruct, peaks, watershed, expand_labels);

#[pyfunction]
fn reconstruct(
    py: Python<'_>,
    seed: Array,
    limit: Array,
    connectivity: Option<Count>,
    method: Named<Reconstruction>,
) -> PyResult<Given> {
    detached(py, || {
        let start = seed.tensor()?;
        let connectivity = arguments::connectivity(connectivity, Connectivity::Eight, &start)?;
        seed.give(start.reconstruct(&limit.beside(&start)?, connectivity, method.0)?)
    })
}

#[pyfunction]
fn peaks(
    py: Python<'_>,
    image: Array,
    min_distance: PerAxis<Count>,
    threshold: Option<Number>,
    max: Option<Count>,
) -> PyResult<Given> {
    detached(py, || {
        let (values, options) = (image.tensor()?, PeakOptions::default());
        let options = threshold.map_or(options, |Number(threshold)| options.threshold(threshold));
        let options = max.map_or(options, |Count(max)| options.max(max));
        let reach: Vec<_> = min_distance.of("min_distance", &values)?.iter().map(|reach| reach.0).collect();
        image.give_indices(values.peaks(reach, options)?)
    })
}

#[pyfunction]
fn watershed(
    py: Python<'_>,
    image: Array,
    markers: Array,
    connectivity: Option<Count>,
    mask: Option<Array>,
) -> PyResult<Given> {
    detached(py, || {
        let relief = image.tensor()?;
        let connectivity = arguments::connectivity(connectivity, Connectivity::Four, &relief)?;
        let mask = mask.map(|mask| as_mask(mask.beside(&relief)?)).transpose()?;
        image.give(relief.watershed(&markers.beside(&relief)?.typed()?, mask.as_ref(), connectivity)?)
    })
}

#[pyfunction]
fn expand_labels(py: Python<'_>, labels: Array, distance: f64, spacing: PerAxis<f64>) -> PyResult<Given> {
    detached(py, || {
        let ids = labels.tensor()?;
        labels.give(ids.expand_labels(distance, spacing.of("spacing", &ids)?)?)
    })
}
