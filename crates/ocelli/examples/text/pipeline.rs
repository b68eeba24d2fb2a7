//! From a text probability map to scored word boxes, their polygons and their upright pictures, on any backend.
//!
//! The steps are those of Liao et al., "Real-time Scene Text Detection with Differentiable Binarization" (2020).

use ocelli::prelude::*;

/// The probability above which a pixel is text.
const MIN_PROBABILITY: f32 = 0.3;

/// The mean probability above which a region is a word.
const MIN_SCORE: f32 = 0.5;

/// The shortest side of a word's rectangle, in pixels.
const MIN_SIDE: f32 = 3.0;

/// How far a word's polygon may lie from its region's border, in pixels.
const MAX_DETOUR: f64 = 1.5;

/// The height and width to which each word is stretched, as a recogniser takes it.
pub const CROP: [usize; 2] = [32, 128];

/// The words of one map, on the device.
pub struct Words<B: Backend> {
    /// `[K, 6]`: `cx, cy, w, h, angle, score`.
    pub rows: Tensor<B, 2>,
    /// `[K, 1]`: the index of each word's region among those of the mask.
    regions: Tensor<B, 2, Int>,
    mask: Tensor<B, 2, Bool>,
}

/// Finds the words in a probability map `[H, W]`.
///
/// The model marks a shrunken word, so each rectangle grows on every side by `unclip * area / perimeter`.
pub fn find_words<B: Backend>(probability: &Tensor<B, 2>, unclip: f32) -> Result<Words<B>> {
    let mask = probability.greater(MIN_PROBABILITY)?;
    let regions = mask.connected_components(Connectivity::Eight)?;

    // One row for each region.
    let rects = regions.min_area_rects()?.squeeze::<2>(0)?;
    let scores = regions.mean(probability)?.permute([1, 0])?;
    let (centres, sizes, angles) = (rects.slice(1, ..2)?, rects.slice(1, 2..4)?, rects.slice(1, 4..)?);

    // Half the perimeter divides here, as each size grows at both of its ends.
    let areas = sizes.slice(1, ..1)?.mul(sizes.slice(1, 1..)?)?;
    let grown = sizes.add(areas.mul(unclip)?.div(sizes.sum_axis(1)?)?)?;
    let rows = Tensor::concat([&centres, &grown, &angles, &scores], 1)?;

    // Faint regions and slivers stay behind on the device.
    let is_word = scores.greater(MIN_SCORE)?.and(sizes.min_axis(1)?.greater_equal(MIN_SIDE)?)?;
    let regions = is_word.squeeze::<1>(1)?.nonzero()?;
    Ok(Words { rows: rows.gather_padded(0, &regions)?, regions, mask })
}

/// One word on the host.
pub struct Word {
    /// `cx, cy, w, h, angle`.
    pub rect: [f32; 5],
    pub score: f32,
    /// Around its region, which has not grown.
    pub polygon: Vec<[i32; 2]>,
}

impl<B: Backend> Words<B> {
    /// Reads the words back. For the polygons, the mask comes as a bit for each pixel.
    pub fn read(&self) -> Result<Vec<Word>> {
        let borders = self.mask.contours()?.remove(0);
        let word = |(&[rect @ .., score], region): (&[f32; 6], usize)| {
            Ok(Word { rect, score, polygon: ocelli::simplify(&borders[region].points, MAX_DETOUR)? })
        };
        self.rows.to_vec()?.as_chunks().0.iter().zip(self.regions.to_vec()?).map(word).collect()
    }
}

/// Cuts each word out of the grey `page`, upright, in the size [`CROP`].
pub fn cut_out<B: Backend>(page: &Tensor<B, 2, Int>, words: &[Word]) -> Result<Tensor<B, 3, Int>> {
    let [rows, columns] = CROP.map(|side| side as f64);
    let matrix = |word: &Word| {
        let [x, y, width, height, angle] = word.rect.map(f64::from);
        let ((sin, cos), across, down) = (angle.sin_cos(), width / columns, height / rows);
        // The crop's centre goes to the word's.
        [[across * cos, -down * sin, x], [across * sin, down * cos, y]]
            .map(|[a, b, centre]| [a, b, centre - a * (columns - 1.0) / 2.0 - b * (rows - 1.0) / 2.0])
    };
    let options = FrameOptions::default().border(Border::Replicate);
    page.warp_affine_batch(&words.iter().map(matrix).collect::<Vec<_>>(), CROP, options)
}
