//! Makes the weights of a filter, and rounds them so that sums of integers are exact.

use super::pixels::ends;
use crate::backend::{FilterSpec, Weights};
use crate::error::bail;
use crate::raw::RawTensor;
use crate::{Border, DType, Result, Scalar};

/// How far rounding its weights may move the result of a pass. Three passes and two roundings to quarters then stay
/// within 1.
const MAX_ERROR: f64 = 0.25;

/// A Gaussian along `axis` of `[D, H, W]`, on which the image is `side` long.
///
/// A weight that lies farther out than that joins a near one which always reads the same pixel, so that the work is
/// bounded by the image.
pub(super) fn gaussian(sigma: f64, axis: usize, side: usize, border: Border) -> Weights {
    let radius = (4.0 * sigma + 0.5) as isize;
    let reach = radius.min(side as isize);
    let mut values = vec![0.0; 2 * reach as usize + 1];
    for offset in -radius..=radius {
        let cell = match border.period(side) {
            Some(period) if offset.abs() > reach => (offset + reach).rem_euclid(period as isize),
            _ => offset.clamp(-reach, reach) + reach,
        };
        values[cell as usize] += if offset == 0 { 1.0 } else { (-0.5 * (offset as f64 / sigma).powi(2)).exp() };
    }
    let total: f64 = values.iter().sum();
    values.iter_mut().for_each(|weight| *weight /= total);
    Weights { shape: std::array::from_fn(|other| if other == axis { values.len() } else { 1 }), values }
}

/// The spec of `passes` over `image`. For integers it has the narrowest sums that leave the weights enough bits.
pub(super) fn spec(image: &RawTensor, passes: Vec<Weights>, border: Border, fill: Scalar) -> Result<FilterSpec> {
    if image.dtype.is_float() {
        return Ok(FilterSpec { passes, border, fill, bits: 0, is_wide: image.dtype == DType::F64 });
    }
    let [least, greatest] = ends(image.dtype);
    let span = (greatest - least) as f64;
    let gain = passes.iter().map(|pass| pass.values.iter().map(|weight| weight.abs()).sum()).fold(1.0, f64::max);
    let steps = if passes.len() > 1 { f64::from(FilterSpec::STEPS) } else { 1.0 };
    // A sum may start from the half that rounds it.
    let whole_bits = ((span * gain + MAX_ERROR + 0.5) * steps).log2().ceil() as u32;
    for (is_wide, digits) in [(false, f32::MANTISSA_DIGITS), (true, f64::MANTISSA_DIGITS)] {
        let Some(bits) = digits.checked_sub(whole_bits) else { continue };
        let fixed: Vec<_> = passes.iter().map(|pass| in_fixed_point(pass, bits)).collect();
        if passes.iter().zip(&fixed).all(|(exact, fixed)| span * error(exact, fixed) <= MAX_ERROR) {
            return Ok(FilterSpec { passes: fixed, border, fill, bits, is_wide });
        }
    }
    bail!(Limit, "weights that add up to {gain:e} in magnitude are too large for {image}; cast it to floats first")
}

/// The weights as multiples of `2^-bits`. The largest makes up for the others, so that a flat image keeps its level.
fn in_fixed_point(exact: &Weights, bits: u32) -> Weights {
    let unit = (1u64 << bits) as f64;
    let round = |weight: f64| (weight * unit).round() / unit;
    let mut values: Vec<_> = exact.values.iter().copied().map(round).collect();
    let missing = round(exact.values.iter().sum()) - values.iter().sum::<f64>();
    let cells = values.iter_mut().zip(&exact.values);
    if let Some((largest, _)) = cells.max_by(|(_, a), (_, b)| a.abs().total_cmp(&b.abs())) {
        *largest += missing;
    }
    Weights { shape: exact.shape, values }
}

/// The most that the sums by two sets of weights can differ, on values in a range of length 1 that holds 0.
fn error(exact: &Weights, fixed: &Weights) -> f64 {
    let excess = |a: &Weights, b: &Weights| a.values.iter().zip(&b.values).map(|(a, b)| (a - b).max(0.0)).sum::<f64>();
    excess(exact, fixed).max(excess(fixed, exact))
}
