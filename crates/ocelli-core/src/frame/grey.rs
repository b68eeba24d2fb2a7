//! Colour to grey.

use super::pixels::{check_blendable, ends, rounded, rounded_quotient, run};
use crate::backend::FrameOp;
use crate::compose::Step;
use crate::error::ensure;
use crate::layout::Axes;
use crate::raw::RawTensor;
use crate::reference::{Input, floats};
use crate::{ANY_RANK, AnyKind, Channels, DType, HostData, Result, Scalar};

/// The shares of red, green and blue in ITU-R BT.601.
const THOUSANDTHS: [f64; 3] = [299.0, 587.0, 114.0];

pub(super) fn to_grey(image: &RawTensor, channels: Channels) -> Result<RawTensor> {
    check_blendable(image)?;
    let (back, form) = if channels == Channels::Last { (1, "[.., H, W, C]") } else { (3, "[.., C, H, W]") };
    let is_colour = image.rank() >= 3 && matches!(image.shape()[image.rank() - back], 3 | 4);
    ensure!(is_colour, Shape, "it takes {form} with 3 or 4 channels, not {image}");
    let (axis, mut shape) = (image.rank() - back, Axes::from(image.shape()));
    shape.remove(axis);
    run(FrameOp::Grey, &image.move_axis(axis, image.rank() - 1)?, &shape)
}

pub(super) fn compose(image: &RawTensor) -> Result<RawTensor> {
    let (dtype, last) = (image.dtype, image.rank() - 1);
    let (working, scale) = if dtype.is_float() { (dtype, 1000.0) } else { (DType::I32, 1.0) };
    let mut sums = Step::<ANY_RANK, AnyKind>::new(image.filled(&[], working, 0)?);
    for (index, share) in THOUSANDTHS.into_iter().enumerate() {
        let channel = image.slice(last, index..index + 1)?.reshape(&image.shape()[..last])?;
        sums = Step::<ANY_RANK, AnyKind>::new(channel.cast(working)?).affine(share / scale, &sums)?;
    }
    if dtype.is_float() { Ok(sums.raw) } else { rounded_quotient(&sums, 1000, ends(dtype))?.raw.cast(dtype) }
}

pub(super) fn reference(image: Input<'_>) -> Result<HostData> {
    let (dtype, values) = (image.dtype, floats(image)?);
    // Whole thousandths keep the ties of integers exact, but would overflow the largest floats.
    let scale = if dtype.is_float() { 1000.0 } else { 1.0 };
    let grey = |pixel: &[f64]| {
        let sum: f64 = pixel.iter().zip(THOUSANDTHS).map(|(value, share)| share / scale * value).sum();
        Scalar::Float(rounded(sum / (1000.0 / scale), dtype, 1))
    };
    HostData::from_scalars(dtype, values.chunks_exact(image.layout.shape()[image.layout.rank() - 1]).map(grey))
}
