//! The operations on a model's masks.

pub(crate) mod contours;
pub(crate) mod overlap;
pub(crate) mod rle;
pub(crate) mod upsample;

use ocelli_core::{AnyTensor, Connectivity, Dyn, Primitive, Reference};

use crate::draw::masks::{EMPTY, mask, patterns};
use crate::room::*;

/// Masks of any sort, as Bool or as integers that need more than their lowest bit.
fn any_masks(draw: &Draw, shape: &[usize]) -> Host {
    let masks = mask(draw, Connectivity::Eight, shape);
    if draw.chance(0.7) { masks } else { as_integers(draw, &masks, draw.dtype(DType::is_int)) }
}

fn as_integers(draw: &Draw, masks: &Host, dtype: DType) -> Host {
    let values = draw.among(dtype, masks.shape(), &[1, 2, 1 << (8 * dtype.size() - 1), -1].map(Scalar::Int));
    masks.if_else(&values, 0).expect("the shapes are equal")
}

/// The cases of a call that takes nothing but masks.
fn cases_of_masks(cases: &mut Cases, draw: &Draw, call: impl Into<Operation> + Copy) {
    for width in [1, 7, 8, 63, 64, 65, 129] {
        cases.dense(call, inputs![draw.mask(&[draw.size(1..=6), width], 0.3)]);
    }
    let patterns = Host::stack::<3>(&patterns([7, 9]), 0).expect("the patterns are alike");
    cases.dense(call, inputs![patterns.into_any()]);
    cases.in_every_arrangement(call, inputs![draw.mask(&[2, 2, 6, 11], 0.1)]);
    for dtype in [DType::U8, DType::I32] {
        cases.odd(call, inputs![as_integers(draw, &draw.mask(&[3, 5, 21], 0.1), dtype)]);
    }
    for shape in EMPTY {
        cases.dense(call, inputs![draw.mask(shape, 0.5)]);
    }
    for (dtype, shape) in [(DType::F32, &[5, 5][..]), (DType::Bool, &[5]), (DType::Bool, &[5, 6, 1])] {
        cases.refused(call, inputs![draw.plain(dtype, shape)]);
    }
}

/// An output that a call has read to the host.
fn listed<T: Primitive>(name: &'static str, values: Vec<T>) -> Result<(&'static str, AnyTensor<Dyn>)> {
    let shape = vec![values.len()];
    Ok((name, AnyTensor::from_data(values.into(), shape, &Reference::device().erase())?))
}
