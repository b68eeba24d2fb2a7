//! Which boxes suppress which: those whose IoU is above the threshold.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Metric;

use super::bounds::Bounds;
use super::boxes::Boxes;
use super::reach::Reach;
use super::real::{Mask, Real};
use crate::bits::set_bits;

/// One image's boxes and their threshold.
pub(super) struct Rule<'a, B: Boxes> {
    pub level: Level,
    pub boxes: &'a B,
    pub threshold: f64,
    /// The threshold in the type of the coordinates.
    rounded: B::Real,
    pub reach: Reach<B::Real>,
}

impl<'a, B: Boxes> Rule<'a, B> {
    pub fn new(level: Level, boxes: &'a B, threshold: f64) -> Self {
        let reach = Reach::new(threshold, B::TRUE_OVERLAP.is_none());
        Self { level, boxes, threshold, rounded: B::Real::rounded(threshold), reach }
    }

    /// Which of `others` the box in every lane of `winner` suppresses, as far as their upright bounds can tell.
    ///
    /// That settles it for upright boxes. For rotated ones it rules out most pairs, and [`confirm`](Self::confirm)
    /// decides the rest.
    #[inline(always)]
    pub fn hits<S: Simd>(&self, winner: &Bounds<S, B::Real>, others: &Bounds<S, B::Real>) -> Mask<S, B::Real> {
        winner.overlap(others, Metric::Iou, B::TRUE_OVERLAP.is_none()).simd_gt(self.rounded)
    }

    /// Those lanes of `hits` whose boxes the one at `winner` truly suppresses. `index` gives the box in a lane.
    #[inline(always)]
    pub fn confirm(&self, winner: usize, mut hits: u8, index: impl Fn(usize) -> usize) -> u8 {
        if let Some(overlap) = B::TRUE_OVERLAP {
            for lane in set_bits(hits.into()) {
                let suppresses = overlap(self.boxes, winner, self.boxes, index(lane), Metric::Iou) > self.threshold;
                hits ^= u8::from(!suppresses) << lane;
            }
        }
        hits
    }
}
