//! From a text probability map to scored, rotated word boxes, on any backend.
//!
//! The steps are those of Liao et al., "Real-time Scene Text Detection with Differentiable Binarization" (2020).

use ocelli::prelude::*;

/// The probability above which a pixel is text.
const MIN_PROBABILITY: f32 = 0.3;

/// The mean probability above which a region is a word.
const MIN_SCORE: f32 = 0.5;

/// The shortest side of a word's rectangle, in pixels.
const MIN_SIDE: f32 = 3.0;

/// Finds the words in a probability map `[H, W]`, as rows of `cx, cy, w, h, angle, score`.
///
/// The model marks a shrunken word, so each rectangle grows on every side by `unclip * area / perimeter`.
pub fn find_words<B: Backend>(probability: &Tensor<B, 2>, unclip: f32) -> Result<Tensor<B, 2>> {
    let regions = probability.greater(MIN_PROBABILITY)?.connected_components(Connectivity::Eight)?;

    // One row for each region.
    let rects = regions.min_area_rects()?.squeeze::<2>(0)?;
    let scores = regions.mean(probability)?.permute([1, 0])?;
    let (centres, sizes, angles) = (rects.slice(1, ..2)?, rects.slice(1, 2..4)?, rects.slice(1, 4..)?);

    // Half the perimeter divides here, as each size grows at both of its ends.
    let areas = sizes.slice(1, ..1)?.mul(sizes.slice(1, 1..)?)?;
    let grown = sizes.add(areas.mul(unclip)?.div(sizes.sum_axis(1)?)?)?;
    let words = Tensor::concat([&centres, &grown, &angles, &scores], 1)?;

    // Faint regions and slivers stay behind on the device.
    let is_word = scores.greater(MIN_SCORE)?.and(sizes.min_axis(1)?.greater_equal(MIN_SIDE)?)?;
    words.gather_padded(0, &is_word.squeeze::<1>(1)?.nonzero()?)
}
