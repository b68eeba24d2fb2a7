//! Boxes to suppress. Their corners are whole numbers, so that every library computes the same areas.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use ocelli::prelude::*;

/// Candidates for suppression.
#[derive(Clone, Default)]
pub struct Boxes {
    /// `x1, y1, x2, y2`.
    pub corners: Vec<[f32; 4]>,
    /// Positive and all different, so that the order is settled and a score names its box.
    pub scores: Vec<f32>,
    /// One for each box, or none.
    pub classes: Vec<u32>,
}

impl Boxes {
    /// What a detector proposes: `count` boxes, scattered around `objects` in a square picture.
    ///
    /// The objects' sizes are spread evenly over the logarithms of `sizes`.
    pub fn detections(count: usize, objects: usize, picture: f32, sizes: Range<f32>) -> Self {
        let mut rng = Rng::with_seed(0);
        let object = |_| {
            let size = sizes.start * (sizes.end / sizes.start).powf(rng.f32());
            [(); 2].map(|()| (picture * rng.f32(), size * (0.7 + 0.6 * rng.f32())))
        };
        let objects: Vec<_> = (0..objects).map(object).collect();
        let candidate = |index: usize| {
            let error = 0.05 + 0.45 * rng.f32();
            let [[x1, x2], [y1, y2]] = objects[index % objects.len()].map(|(centre, size)| {
                let [start, end] = [-0.5, 0.5].map(|edge| centre + size * (edge + error * (rng.f32() - rng.f32())));
                [start.floor(), end.floor() + 1.0]
            });
            [x1, y1, x2, y2]
        };
        Self::with_random_scores((0..count).map(candidate).collect())
    }

    /// Gives the boxes of each of the `objects` of [`detections`](Self::detections) a class, and one in four another.
    pub fn with_classes(self, objects: usize, classes: u32) -> Self {
        let mut rng = Rng::with_seed(0);
        let class = |index| if rng.u8(..4) == 0 { rng.u32(..classes) } else { (index % objects) as u32 % classes };
        Self { classes: (0..self.scores.len()).map(class).collect(), ..self }
    }

    /// `count` boxes in `piles` on a grid. Suppression keeps one of each pile.
    pub fn piles(count: usize, piles: usize) -> Self {
        let (columns, mut rng) = (piles.isqrt(), Rng::with_seed(0));
        let square = |index: usize| {
            let [x, y] = [index % piles % columns, index % piles / columns].map(|cell| cell * 24 + rng.usize(..3));
            [x, y, x + 20, y + 20].map(|coordinate| coordinate as f32)
        };
        Self::with_random_scores((0..count).map(square).collect())
    }

    fn with_random_scores(corners: Vec<[f32; 4]>) -> Self {
        let mut scores: Vec<_> = (1..=corners.len()).map(|rank| rank as f32 / corners.len() as f32).collect();
        Rng::with_seed(1).shuffle(&mut scores);
        Self { corners, scores, classes: Vec::new() }
    }

    /// The boxes of each class that has any, for libraries that know no classes.
    pub fn by_class(&self) -> Vec<Self> {
        let Some(&last) = self.classes.iter().max() else { return vec![self.clone()] };
        let mut groups = vec![Self::default(); last as usize + 1];
        for ((&corners, &score), &class) in self.corners.iter().zip(&self.scores).zip(&self.classes) {
            groups[class as usize].corners.push(corners);
            groups[class as usize].scores.push(score);
        }
        groups.retain(|group| !group.scores.is_empty());
        groups
    }

    /// The corners and the scores.
    pub fn tensors(&self, device: &Device<Cpu>) -> Result<(Tensor<Cpu, 2>, Tensor<Cpu, 1>)> {
        let count = self.scores.len();
        let corners = Tensor::from_slice(self.corners.as_flattened(), [count, 4], device)?;
        Ok((corners, Tensor::from_slice(&self.scores, [count], device)?))
    }
}
