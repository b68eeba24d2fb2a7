//! Draws each component in its own colour over the input.

use anyhow::{Result, bail};
use ocelli::backend::match_dtype;
use ocelli::{DType, Scalar};

use crate::pixels::{Array, Description, Image, zeroed};

/// How much of a pixel is the component's colour: enough to tell neighbours apart, with the input still visible.
const OPACITY: f64 = 0.55;

/// The golden ratio's fraction. Stepping the hue by it keeps any few consecutive labels far apart.
const HUE_STEP: f64 = 0.618_033_988_749_895;

/// An RGB picture of `labels` over `input`, which is drawn in grey.
pub fn draw(input: &Image, labels: Image) -> Result<Image> {
    let colours = input.colours()?;
    let greys = greys(&colours.grey()?, colours.present()?.as_ref())?;
    let (numbers, mut pixels) = (labels.array.row_major()?, zeroed::<u8>(greys.len() * 3)?);
    let targets = pixels.as_chunks_mut().0.iter_mut().zip(numbers.as_slice::<i32>()?);
    for ((pixel, &label), grey) in targets.zip(greys) {
        *pixel = match label {
            0 => [grey; 3],
            _ => colour(label).map(|tint| (f64::from(grey) * (1.0 - OPACITY) + tint * OPACITY).round() as u8),
        };
    }
    let description = Description { axes: labels.description.axes.with_samples(), is_rgb: true, ..labels.description };
    Ok(Image { array: Array::new(pixels, &[labels.array.shape(), &[3]].concat())?, description })
}

/// The values in row-major order: `u8` as it is, any other dtype stretched to 0..=255, and 0 where none is `present`.
fn greys(input: &Array, present: Option<&Array>) -> Result<Vec<u8>> {
    let dtype = input.data.dtype();
    let present = present.map(|present| present.data.as_slice::<bool>()).transpose()?;
    let mut greys = zeroed(input.layout.len())?;
    match_dtype!(dtype, T in all => {
        let stored = input.data.as_slice::<T>()?;
        let values = input.layout.offsets().enumerate().map(|(pixel, offset)| {
            if present.is_none_or(|present| present[pixel]) { Scalar::from(stored[offset]).cast() } else { f64::NAN }
        });
        let finite = values.clone().filter(|value| value.is_finite());
        let (black, white) = match dtype {
            DType::U8 => (0.0, 255.0),
            _ => finite.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value))),
        };
        for (grey, value) in greys.iter_mut().zip(values) {
            *grey = ((value - black) / (white - black) * 255.0).round() as u8;
        }
    }, _ => bail!("{dtype} values cannot be drawn"));
    Ok(greys)
}

/// A saturated colour, with channels in 0..=255.
fn colour(label: i32) -> [f64; 3] {
    let hue = f64::from(label) * HUE_STEP;
    [0.0, 2.0, 1.0].map(|third| ((((hue + third / 3.0).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0)) * 255.0)
}
