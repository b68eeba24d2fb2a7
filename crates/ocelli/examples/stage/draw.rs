//! Draws the examples' results.

#![allow(dead_code, reason = "each example draws only some kinds of result")]

use std::path::Path;

use anyhow::{Context, Result};
use image::{Pixel, Rgb, RgbImage};

/// A saturated colour. Hues step by the golden ratio, which keeps any few consecutive ones far apart.
pub fn colour(index: usize) -> Rgb<u8> {
    let hue = index as f64 * 0.618_034;
    Rgb([0.0, 2.0, 1.0].map(|third| ((((hue + third / 3.0).fract() * 6.0 - 3.0).abs() - 1.0) * 255.0) as u8))
}

/// Mixes `colour` into `pixel`, half and half.
pub fn tint(pixel: &mut Rgb<u8>, colour: Rgb<u8>) {
    pixel.apply2(&colour, u8::midpoint);
}

/// Tints each pixel whose label is not 0 in the colour of that label.
pub fn labels(canvas: &mut RgbImage, labels: &[usize]) {
    for (pixel, &label) in canvas.pixels_mut().zip(labels).filter(|&(_, &label)| label > 0) {
        tint(pixel, colour(label));
    }
}

/// Draws the outline of a polygon, two pixels wide.
pub fn outline(canvas: &mut RgbImage, corners: &[[f32; 2]], colour: Rgb<u8>) {
    let longest = (canvas.width() + canvas.height()) as f32;
    for (&[x0, y0], &[x1, y1]) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let steps = (x1 - x0).hypot(y1 - y0).ceil().clamp(1.0, longest);
        for along in (0..=steps as u32).map(|step| step as f32 / steps) {
            for [right, down] in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
                let (x, y) = (x0 + (x1 - x0) * along + right, y0 + (y1 - y0) * along + down);
                if let Some(pixel) = canvas.get_pixel_mut_checked(x as u32, y as u32) {
                    *pixel = colour;
                }
            }
        }
    }
}

/// Writes the picture, and says where.
pub fn save(picture: &RgbImage, path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}
