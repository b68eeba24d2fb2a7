//! A stand-in for a model's output: the blurred ink of a page of print.

use image::GrayImage;

/// How far the blur reaches: across the gaps between letters, but not those between words.
const REACH: isize = 6;

/// Ink covers about a third of a word, so this brings the blurred word near 1.
const GAIN: f32 = 3.0;

/// Blurred ink is not shrunken as a model's map is, so its rectangles need to grow only a little.
pub const UNCLIP: f32 = 0.4;

pub fn picture() -> GrayImage {
    image::load_from_memory(include_bytes!("../../assets/page.png")).expect("the sample decodes").into_luma8()
}

/// The page's ink under a tent filter, as a row-major map within 0..=1.
pub fn probability(page: &GrayImage) -> Vec<f32> {
    let blur = |ink: Vec<u32>, stride: isize| -> Vec<u32> {
        let weighted = |at: usize, step: isize| {
            let neighbour = at.checked_add_signed(step * stride).and_then(|at| ink.get(at));
            neighbour.map_or(0, |ink| ink * (REACH + 1 - step.abs()) as u32)
        };
        (0..ink.len()).map(|at| (-REACH..=REACH).map(|step| weighted(at, step)).sum()).collect()
    };
    let ink = page.iter().map(|&grey| u32::from(!grey)).collect();
    let solid = 255.0 * (REACH + 1).pow(4) as f32;
    blur(blur(ink, 1), page.width() as isize).into_iter().map(|ink| (ink as f32 * GAIN / solid).min(1.0)).collect()
}
