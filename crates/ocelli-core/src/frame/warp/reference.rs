//! A warp as its spec reads.

use crate::backend::WarpSpec;
use crate::frame::pixels::rounded;
use crate::reference::{Input, floats};
use crate::{HostData, Result, Scalar};

pub(crate) fn reference(image: Input<'_>, spec: &WarpSpec) -> Result<HostData> {
    let ([sources, images, rows, columns, channels], [height, width]) = (image.dims(), spec.size);
    let (values, unit) = (floats(image)?, (1u64 << spec.bits) as f64);
    let blend = |index: usize| {
        let (plane, y, x) =
            (index / channels / width / height, index / channels / width % height, index / channels % width);
        // The pixel at or before the position, and how far beyond it that lies.
        let locate = |coordinate: usize, side: usize| {
            let [along, down, shift] = spec.maps[plane / images][coordinate];
            let steps = (along * x as i64 + down * y as i64 + shift) >> (WarpSpec::UNIT_BITS - spec.bits);
            let (pixel, share) = (steps >> spec.bits, steps.rem_euclid(1 << spec.bits) as f64 / unit);
            let is_clamped = spec.fill.is_none() && !(0..side as i64 - 1).contains(&pixel);
            if is_clamped { (pixel.clamp(0, side as i64 - 1), 0.0) } else { (pixel, share) }
        };
        let ((left, u), (top, v)) = (locate(0, columns), locate(1, rows));
        let weights = [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v];
        let pixel = |x: i64, y: i64| match spec.fill {
            Some(fill) if !(0..columns as i64).contains(&x) || !(0..rows as i64).contains(&y) => fill.cast(),
            _ => {
                values[((plane % (sources * images) * rows + y as usize) * columns + x as usize) * channels
                    + index % channels]
            }
        };
        let taps = (0..4).zip(weights).filter(|&(_, weight)| weight != 0.0);
        let sum = taps.map(|(corner, weight)| weight * pixel(left + corner % 2, top + corner / 2)).sum();
        Scalar::Float(rounded(sum, image.dtype, 1))
    };
    HostData::from_scalars(image.dtype, (0..spec.maps.len() * images * height * width * channels).map(blend))
}
