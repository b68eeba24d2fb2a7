//! The operations on pictures.

pub(crate) mod blur;
pub(crate) mod letterbox;
pub(crate) mod median;
pub(crate) mod warp;

use ocelli_core::{Border, Channels, FrameOptions};

use crate::room::*;

/// A random case has this share of its budget, as the references visit a window for each element.
const SHARE_OF_BUDGET: usize = 16;

fn is_blendable(dtype: DType) -> bool {
    dtype.is_float() || (dtype.is_int() && dtype.size() <= 2)
}

/// Options with channels last, and with a fill if the border takes one.
fn outside(border: Border) -> FrameOptions {
    let options = FrameOptions::default().channels(Channels::Last).border(border);
    if border == Border::Constant { options.fill(1) } else { options }
}

/// The shape of a grey picture, a colour one or a batch of those.
fn any_pictures(draw: &Draw, budget: usize) -> Vec<usize> {
    let (size, channels) = (draw.shape(2, budget.div_ceil(SHARE_OF_BUDGET)), draw.size(1..=5));
    draw.pick(&[size.clone(), [&size[..], &[channels]].concat(), [&[2], &size[..], &[channels]].concat()])
}

/// The bound on a sum of so many `terms` whose weights add up to at most `gain` in magnitude.
fn blended(judged: &Judged<'_>, terms: usize, gain: f64) -> Tolerance {
    // The fill is 1.
    let greatest = host::greatest_magnitude(judged.input).max(1.0);
    judged.absolute(judged.summed(terms).of_magnitude * judged.epsilon() * gain * greatest)
}
