//! Draws each component in its own colour over the input.

use anyhow::{Result, bail};
use ocelli::backend::match_dtype;
use ocelli::{DType, HostData, Scalar};

use crate::pixels::{Array, Description, Image, collected, zeroed};

/// How many 256ths of a pixel are the component's colour: enough to tell neighbours apart, with the input still visible.
const OPACITY: u16 = 141;

/// The golden ratio's fraction. Stepping the hue by it keeps any few consecutive labels far apart.
const HUE_STEP: f64 = 0.618_033_988_749_895;

/// An RGB picture of `labels` over `input`, which is drawn in grey.
pub fn draw(input: &Image, labels: Image) -> Result<Image> {
    let colours = input.colours()?;
    let (greys, numbers) = (greys(&colours.grey()?, colours.present()?.as_ref())?, labels.array.row_major()?);
    let mut pixels = zeroed::<u8>(greys.len() * 3)?;
    let mut targets = pixels.as_chunks_mut().0.iter_mut().zip(greys.as_bytes());
    for run in numbers.as_slice::<i32>()?.chunk_by(PartialEq::eq) {
        let (tint, opacity) = if run[0] == 0 { ([0; 3], 0) } else { (colour(run[0]), OPACITY) };
        for (pixel, &grey) in targets.by_ref().take(run.len()) {
            *pixel = tint.map(|tint| ((u16::from(grey) * (256 - opacity) + tint * opacity + 128) >> 8) as u8);
        }
    }
    let description = Description { axes: labels.description.axes.with_samples(), is_rgb: true, ..labels.description };
    Ok(Image { array: Array::new(pixels, &[labels.array.shape(), &[3]].concat())?, description })
}

/// The values in row-major order: `u8` as it is, any other dtype stretched to 0..=255, and 0 where none is `present`.
fn greys(input: &Array, present: Option<&Array>) -> Result<HostData> {
    let (stored, dtype) = (input.row_major()?, input.data.dtype());
    if dtype == DType::U8 && present.is_none() {
        return Ok(stored);
    }
    let present = present.map(|present| present.data.as_slice::<bool>()).transpose()?;
    match_dtype!(dtype, T in all => {
        let values = stored.as_slice::<T>()?.iter().enumerate().map(|(pixel, &value)| {
            if present.is_none_or(|present| present[pixel]) { Scalar::from(value).cast() } else { f64::NAN }
        });
        let (mut black, mut white) = if dtype == DType::U8 { (0.0, 255.0) } else { (f64::MAX, f64::MIN) };
        for value in values.clone().filter(|value| value.is_finite()) {
            (black, white) = (if value < black { value } else { black }, if value > white { value } else { white });
        }
        collected(values.map(|value| ((value - black) / (white - black) * 255.0 + 0.5) as u8))
    }, _ => bail!("{dtype} values cannot be drawn"))
}

/// A saturated colour, with channels in 0..=255.
fn colour(label: i32) -> [u16; 3] {
    let hue = f64::from(label) * HUE_STEP;
    let share = |third: f64| (((hue + third / 3.0).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    [0.0, 2.0, 1.0].map(|third| (share(third) * 255.0 + 0.5) as u16)
}
