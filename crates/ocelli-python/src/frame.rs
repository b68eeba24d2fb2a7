//! Filters and warps of pictures.

use ocelli::ANY_RANK;
use ocelli::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{Count, Named, Number, PerAxis};
use crate::array::{Array, Given, reals};
use crate::error::{detached, invalid};

crate::functions!(gaussian_blur, correlate, median, resize, letterbox, warp_affine, to_grey);

/// The border, the fill and the channels.
type Options = (Named<Border>, Option<Number>, Option<Named<Channels>>);

fn resolve((Named(border), fill, channels): Options) -> FrameOptions {
    let options = FrameOptions::default().border(border);
    let options = fill.map_or(options, |Number(fill)| options.fill(fill));
    channels.map_or(options, |Named(channels)| options.channels(channels))
}

#[pyfunction]
fn gaussian_blur(py: Python<'_>, image: Array, sigma: PerAxis<f64>, options: Options) -> PyResult<Given> {
    detached(py, || {
        let pixels = image.tensor()?;
        let has_channels = options.2.is_some() || matches!(pixels.shape(), [_, _, ..=4]);
        let sigma = match sigma {
            PerAxis::One(sigma) if has_channels => vec![sigma; 2],
            other => other.of("sigma", &pixels)?,
        };
        image.give(pixels.gaussian_blur(sigma, resolve(options))?)
    })
}

#[pyfunction]
fn correlate(py: Python<'_>, image: Array, weights: Array, options: Options) -> PyResult<Given> {
    detached(py, || {
        let weights = weights.tensor()?;
        let &[(1..), width @ (1..)] = weights.shape() else {
            return Err(invalid(format!("the weights have the shape {:?}, but must be a matrix", weights.shape())));
        };
        let values = reals(&weights)?;
        image.give(image.tensor()?.correlate(&Vec::from_iter(values.chunks(width)), resolve(options))?)
    })
}

#[pyfunction]
fn median(py: Python<'_>, image: Array, size: Count, options: Options) -> PyResult<Given> {
    detached(py, || image.give(image.tensor()?.median(size.0, resolve(options))?))
}

#[pyfunction]
fn resize(
    py: Python<'_>,
    image: Array,
    size: [Count; 2],
    interpolation: Named<Interpolation>,
    channels: Option<Named<Channels>>,
) -> PyResult<Given> {
    let channels = channels.map(|channels| channels.0);
    detached(py, || image.give(image.tensor()?.resize_with(size.map(|side| side.0), interpolation.0, channels)?))
}

#[pyfunction]
fn letterbox(
    py: Python<'_>,
    image: Array,
    size: [Count; 2],
    options: Options,
) -> PyResult<(Given, f64, (usize, usize))> {
    detached(py, || {
        let (planes, placement) = image.tensor()?.letterbox(size.map(|side| side.0), resolve(options))?;
        Ok((image.give(planes)?, placement.scale, (placement.left, placement.top)))
    })
}

#[pyfunction]
fn warp_affine(py: Python<'_>, image: Array, matrix: Array, size: [Count; 2], options: Options) -> PyResult<Given> {
    detached(py, || {
        let (pixels, matrix, size) = (image.tensor()?, matrix.tensor()?, size.map(|side| side.0));
        let values = reals(&matrix)?;
        let matrices = values.as_chunks::<3>().0.as_chunks::<2>().0;
        image.give(match matrix.shape() {
            [2, 3] => pixels.warp_affine(matrices[0], size, resolve(options)),
            [_, 2, 3] => pixels.warp_affine_batch::<ANY_RANK>(matrices, size, resolve(options)),
            shape => Err(invalid(format!("the matrix has the shape {shape:?}, but must be [2, 3] or [N, 2, 3]"))),
        }?)
    })
}

#[pyfunction]
fn to_grey(py: Python<'_>, image: Array, channels: Named<Channels>) -> PyResult<Given> {
    detached(py, || image.give(image.tensor()?.to_grey::<ANY_RANK>(channels.0)?))
}
