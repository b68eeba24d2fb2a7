//! A stand-in for a model's output: what a segmentation head would give for a picture of ellipses.
//!
//! Six prototypes are the terms of a quadratic in x and y, so that weights can describe any ellipse. The others are
//! waves, which roughen its edge. Every candidate near an ellipse's centre predicts it, with some noise.

use std::array;

use image::{Rgb, RgbImage};
use ocelli::Placement;

/// The height and width of the model's input.
pub const CANVAS: [usize; 2] = [SIDE; 2];
pub const HEAD_SHAPE: [usize; 2] = [FEATURES, 8400];
pub const PROTOTYPES_SHAPE: [usize; 3] = [BASES, SIDE / 4, SIDE / 4];

const SIDE: usize = 640;
const CLASSES: usize = 80;
const BASES: usize = 32;
const FEATURES: usize = 4 + CLASSES + BASES;

#[derive(Clone, Copy)]
pub struct Ellipse {
    pub class: usize,
    centre: [f32; 2],
    radii: [f32; 2],
    angle: f32,
}

/// The objects of a picture of `[height, width]`. The two that cross have nearly one box, so only their classes keep both.
pub fn objects(size: [usize; 2]) -> [Ellipse; 5] {
    let [height, width] = size.map(|side| side as f32);
    let ellipse = |class, [x, y]: [f32; 2], radii: [f32; 2], angle| Ellipse {
        class,
        centre: [x * width, y * height],
        radii: radii.map(|radius| radius * width.min(height)),
        angle,
    };
    [
        ellipse(0, [0.2, 0.25], [0.19, 0.12], 0.5),
        ellipse(0, [0.44, 0.36], [0.11, 0.16], 0.2),
        ellipse(16, [0.75, 0.62], [0.3, 0.1], 0.8),
        ellipse(57, [0.755, 0.63], [0.3, 0.1], -0.8),
        ellipse(79, [0.22, 0.76], [0.14, 0.14], 0.0),
    ]
}

/// The objects in grey, in a picture whose letterbox does not line up with the prototypes' pixels.
pub fn picture() -> RgbImage {
    let objects = objects([580, 1100]);
    let depth = |x, y| objects.iter().map(|object| object.depth([x as f32 + 0.5, y as f32 + 0.5])).fold(0.0, f32::max);
    RgbImage::from_fn(1100, 580, |x, y| Rgb([40 + (180.0 * depth(x, y).sqrt()) as u8; 3]))
}

impl Ellipse {
    /// The ellipse is where `1 - (a·u² + b·u·v + c·v²)` is positive, with `u` and `v` measured from its centre.
    fn quadratic(&self) -> [f32; 3] {
        let ((sin, cos), [p, q]) = (self.angle.sin_cos(), self.radii.map(|radius| radius.powi(-2)));
        [p * cos * cos + q * sin * sin, 2.0 * (p - q) * sin * cos, p * sin * sin + q * cos * cos]
    }

    /// 1 at the centre, 0 on the edge, and negative outside.
    pub fn depth(&self, [x, y]: [f32; 2]) -> f32 {
        let ([a, b, c], u, v) = (self.quadratic(), x - self.centre[0], y - self.centre[1]);
        1.0 - (a * u * u + b * u * v + c * v * v)
    }

    /// The box, the class scores and the prototypes' weights that one candidate predicts.
    fn prediction(&self, confidence: f32, rng: &mut fastrand::Rng) -> [f32; FEATURES] {
        let ([a, b, c], [x, y], [p, q]) = (self.quadratic(), self.centre, self.radii);
        let exact = [x, y, 2.0 * p * q * c.sqrt(), 2.0 * p * q * a.sqrt()];
        let terms = [self.depth([0.0; 2]), 2.0 * a * x + b * y, 2.0 * c * y + b * x, -a, -b, -c];
        array::from_fn(|feature| match feature.checked_sub(4 + CLASSES) {
            None if feature < 4 => exact[feature] + 4.0 * (rng.f32() - 0.5),
            None if feature == 4 + self.class => confidence,
            None => 0.05 * rng.f32(),
            Some(base) => terms.get(base).copied().unwrap_or_else(|| 0.04 * (rng.f32() - 0.5)),
        })
    }
}

/// The head for a picture in this letterbox, row-major in [`HEAD_SHAPE`].
pub fn head(Placement { scale, left, top, picture, .. }: Placement) -> Vec<f32> {
    let (mut rng, scale) = (fastrand::Rng::with_seed(1), scale as f32);
    let ellipses = objects(picture).map(|object @ Ellipse { centre: [x, y], radii, .. }| Ellipse {
        centre: [x * scale + left as f32, y * scale + top as f32],
        radii: radii.map(|radius| radius * scale),
        ..object
    });
    let candidates: Vec<[f32; FEATURES]> = ([8, 16, 32].into_iter().flat_map(centres))
        .map(|point| {
            let deepest = ellipses.iter().max_by(|a, b| a.depth(point).total_cmp(&b.depth(point)));
            let ellipse = deepest.expect("the picture has objects");
            ellipse.prediction(ellipse.depth(point).max(0.0) * (0.7 + 0.25 * rng.f32()), &mut rng)
        })
        .collect();
    (0..FEATURES).flat_map(|feature| candidates.iter().map(move |candidate| candidate[feature])).collect()
}

/// The prototypes, row-major in [`PROTOTYPES_SHAPE`].
pub fn prototypes() -> Vec<f32> {
    let plane = |base: usize| {
        let (down, across) = (base as f32).sin_cos();
        let wave = move |x: f32, y: f32| ((x * across + y * down) * base as f32 / 300.0).sin();
        centres(4).map(move |[x, y]| [1.0, x, y, x * x, x * y, y * y].get(base).copied().unwrap_or(wave(x, y)))
    };
    (0..BASES).flat_map(plane).collect()
}

/// The centres of the input's cells of `stride` pixels, in row-major order.
fn centres(stride: usize) -> impl Iterator<Item = [f32; 2]> {
    let along = move || (0..SIDE / stride).map(move |cell| (cell as f32 + 0.5) * stride as f32);
    along().flat_map(move |y| along().map(move |x| [x, y]))
}
