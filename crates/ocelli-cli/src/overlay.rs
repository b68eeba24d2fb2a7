//! Draws each component in its own colour over the input.

use anyhow::{Result, bail};
use ocelli::backend::match_dtype;
use ocelli::{DType, Scalar};

use crate::files::{Array, Picture, Pixels, zeroed};

/// How much of a pixel is the component's colour: enough to tell neighbours apart, with the input still visible.
const OPACITY: f64 = 0.55;

/// The golden ratio's fraction. Stepping the hue by it keeps any few consecutive labels far apart.
const HUE_STEP: f64 = 0.618_033_988_749_895;

/// An RGB picture of row-major `labels` over `input`, which has their shape and is drawn in grey.
pub fn draw(input: &Pixels, labels: &Array) -> Result<Picture> {
    let [pages, height, width, _] = Picture::from_planes(labels.clone())?.shape;
    let greys = match input {
        Pixels::Array(array) => greys(array)?,
        Pixels::Picture(picture) => greys(&picture.grey()?)?,
    };
    let mut pixels = zeroed::<u8>(labels.data.len() * 3)?;
    let targets = pixels.as_chunks_mut().0.iter_mut().zip(labels.data.as_slice::<i32>()?);
    for ((pixel, &label), grey) in targets.zip(greys) {
        *pixel = match label {
            0 => [grey; 3],
            _ => colour(label).map(|tint| (f64::from(grey) * (1.0 - OPACITY) + tint * OPACITY).round() as u8),
        };
    }
    Ok(Picture { data: pixels.into(), shape: [pages, height, width, 3], alpha: false })
}

/// The values in row-major order: `u8` as it is, and any other dtype stretched to 0..=255.
fn greys(input: &Array) -> Result<Vec<u8>> {
    let dtype = input.data.dtype();
    let mut greys = zeroed(input.layout.len())?;
    match_dtype!(dtype, T in all => {
        let stored = input.data.as_slice::<T>()?;
        let values = input.layout.offsets().map(|offset| Scalar::from(stored[offset]).cast::<f64>());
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
