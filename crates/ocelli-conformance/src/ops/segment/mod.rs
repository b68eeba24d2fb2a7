//! The operations on seeds, and what grows from them.

pub(crate) mod expand;
pub(crate) mod peaks;
pub(crate) mod reconstruct;
pub(crate) mod watershed;

use crate::room::*;

/// A random case has this share of its budget, as the references walk neighbours and the compositions walk paths.
const SHARE_OF_BUDGET: usize = 16;

fn random_shape(draw: &Draw, rank: usize, budget: usize) -> Vec<usize> {
    draw.unambiguous_images(rank, budget.div_ceil(SHARE_OF_BUDGET))
}

/// The [`edges`] but for NaN.
fn numbers(dtype: DType) -> Vec<Scalar> {
    edges(dtype).into_iter().filter(|value| !value.cast::<f64>().is_nan()).collect()
}

/// An image without NaN: noise, or plateaus of a few values.
fn relief(draw: &Draw, dtype: DType, shape: &[usize]) -> Host {
    match draw.size(0..=2) {
        0 => draw.plain(dtype, shape),
        1 => draw.among(dtype, shape, &numbers(dtype)),
        _ => draw.speckled(dtype, shape, 0.3),
    }
}

/// Labels of any size and sign, on about `share` of the elements.
fn labels(draw: &Draw, dtype: DType, shape: &[usize], share: f64) -> Host {
    let ids = draw.among(dtype, shape, &edges(dtype));
    draw.mask(shape, share).if_else(&ids, 0).expect("the shapes agree")
}
