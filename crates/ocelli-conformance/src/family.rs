//! The families of operations, and their cases.

use ocelli_core::Value;

use crate::case::{Contents, Expected, Input};
use crate::cases::Cases;
use crate::draw::Draw;
use crate::ops::{ROOMS, Room};
use crate::{Case, written};

/// The least budget of a random case, in elements. One case in `n` has `n²` times as much, so that most are quick and yet the large ones get the time.
const LEAST_BUDGET: f64 = 100.0;

/// A group of related operations, which one test runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Transfers, making tensors, views and copies.
    Storage,
    /// Elementwise arithmetic, real and complex.
    Arithmetic,
    /// Comparisons, the logic of masks, and `if_else`.
    Logic,
    /// Casts and quantization.
    Casts,
    /// Folds, cumulative sums, the softmax and the matrix product.
    Reductions,
    /// Sorting, picking, scattering, joining and padding.
    Indexing,
    /// Connected components and their statistics.
    Labelling,
    /// Filters, folds and rectangles of components, and filling holes.
    Regions,
    /// Distances, resizing and Otsu's threshold.
    Images,
    /// Erosion, dilation, and what is built from them.
    Morphology,
    /// Non-maximum suppression, IoU and box formats.
    Boxes,
    /// Existing label images: their filters, and the region table.
    Instances,
    /// Reconstruction, peaks, the watershed, and expanding labels.
    Segmentation,
    /// Multi-class and soft NMS, and merging, turning and scaling boxes.
    Detections,
    /// A model's masks: overlaps, bounds, upsampling, RLE and contours.
    Masks,
    /// Filters, warps and the letterbox.
    Frames,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = {
        use Family::*;
        &[
            Storage,
            Arithmetic,
            Logic,
            Casts,
            Reductions,
            Indexing,
            Labelling,
            Regions,
            Images,
            Morphology,
            Boxes,
            Instances,
            Segmentation,
            Detections,
            Masks,
            Frames,
        ]
    };

    /// The family's cases, which are the same on every call: written-out values first, then seeded inputs.
    pub fn cases(self) -> Vec<Case> {
        let seeded = self.rooms().flat_map(|room| {
            // Each room has its own seed, so that a new case leaves those of other rooms as they are.
            let (mut cases, seed) = (Cases::default(), room.name.bytes().map(u64::from).sum());
            (room.cases)(&mut cases, &Draw::new(seed));
            cases.list
        });
        written::cases(self).into_iter().chain(seeded).collect()
    }

    /// A random case for fuzzing, which the arguments determine. Its inputs have up to about `max_elements` each.
    ///
    /// The reference's answer is computed here, once, however many devices then check the case.
    ///
    /// ```
    /// # use ocelli_conformance::{Fallback, Family, Suite};
    /// # let device = ocelli_core::Reference::device();
    /// let suite = Suite::new(&device, Fallback::Never);
    /// for seed in 0..20 {
    ///     suite.check(&Family::Morphology.random_case(seed, 1000))?;
    /// }
    /// # Ok::<(), Box<ocelli_conformance::Failure>>(())
    /// ```
    pub fn random_case(self, seed: u64, max_elements: usize) -> Case {
        let draw = &Draw::new(seed);
        let budget = ((LEAST_BUDGET / draw.unit().powi(2)) as usize).min(max_elements);
        let budget = if draw.chance(0.1) { draw.magnitude(budget) } else { budget.max(1) };
        let rooms: Vec<_> = self.rooms().flat_map(|room| std::iter::repeat_n(room, room.share)).collect();
        let (operation, inputs) = (draw.pick(&rooms).random)(draw, budget);
        let inputs = inputs.into_iter().map(|value| Input::new(value, draw.arrangement())).collect();
        let mut case = Contents::new(operation, inputs, Expected::Refusal);
        if let Ok(outputs) = case.reference(Value::clone) {
            case.expected = Expected::Remembered(outputs.into_iter().map(|(_, output)| output).collect());
        }
        Case(case)
    }

    fn rooms(self) -> impl Iterator<Item = &'static Room> {
        ROOMS.iter().filter(move |room| room.family == self)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn random_cases_are_mostly_valid_and_reach_every_operation_of_the_suite() {
        for family in Family::ALL {
            let cases: Vec<_> = (0..500).map(|seed| family.random_case(seed, 40)).collect();
            let valid: Vec<_> = cases.iter().filter(|case| !matches!(case.0.expected, Expected::Refusal)).collect();
            assert!(valid.len() > 450, "{family:?} has only {} valid cases", valid.len());
            let method = |case: &Case| case.operation().split(' ').take(1).collect::<String>();
            let reached: BTreeSet<_> = valid.into_iter().map(method).collect();
            let all: BTreeSet<_> = family.cases().iter().map(method).collect();
            assert_eq!(all.difference(&reached).next(), None);
        }
    }

    #[test]
    fn a_seed_determines_its_case() {
        let json = |seed| Family::Morphology.random_case(seed, 200).to_json();
        assert_eq!(json(7), json(7));
        assert_ne!(json(7), json(8));
    }
}
