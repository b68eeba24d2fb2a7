//! Cases for fuzzing, in which the operation, its options, and each input's dtype, shape and arrangement are random.
//!
//! A case is given `room`: about how many elements it may have. Where the reference's work grows faster than the input,
//! the input is made smaller, so that the time of every case is in proportion to its room.

mod boxes;
mod morphology;
mod regions;
mod tensors;

use ocelli_core::{DType, Value};

use super::draw::Draw;
use super::{Inputs, dtypes};
use crate::arrangement::Arrangement;
use crate::case::{Contents, Expected, Input};
use crate::host::Host;
use crate::operation::Operation;
use crate::{Case, Family};

/// The least room. One case in `n` has `n²` times as much, so that most are quick and yet the large ones get the time.
const LEAST_ROOM: f64 = 100.0;

type Call = (Operation, Inputs);

impl Family {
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
        let room = ((LEAST_ROOM / draw.unit().powi(2)) as usize).min(max_elements);
        let room = if draw.chance(0.1) { draw.magnitude(room) } else { room.max(1) };
        let (operation, inputs) = match self {
            Self::Storage => tensors::storage(draw, room),
            Self::Arithmetic => tensors::arithmetic(draw, room),
            Self::Logic => tensors::logic(draw, room),
            Self::Casts => tensors::casts(draw, room),
            Self::Reductions => tensors::reductions(draw, room),
            Self::Indexing => tensors::indexing(draw, room),
            Self::Labelling => regions::labelling(draw, room),
            Self::Regions => regions::regions(draw, room),
            Self::Images => regions::images(draw, room),
            Self::Morphology => morphology::morphology(draw, room),
            Self::Boxes => boxes::boxes(draw, room),
        };
        let inputs = inputs.into_iter().map(|value| Input::new(value, draw.arrangement())).collect();
        let mut case = Contents { operation, inputs, expected: Expected::Refusal };
        if let Ok(outputs) = case.reference(Value::clone) {
            case.expected = Expected::Remembered(outputs.into_iter().map(|(_, output)| output).collect());
        }
        Case(case)
    }
}

impl Draw {
    fn chance(&self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// A number in `1..=most`, each octave being as likely as any other.
    fn magnitude(&self, most: usize) -> usize {
        ((most as f64 + 1.0).powf(self.unit()) as usize).clamp(1, most.max(1))
    }

    fn dtype(&self, admits: impl Fn(DType) -> bool) -> DType {
        self.pick(&dtypes(admits).collect::<Vec<_>>())
    }

    fn arrangement(&self) -> Arrangement {
        match self.size(0..=9) {
            0..=3 => Arrangement::Dense,
            4 | 5 => Arrangement::Scrambled(self.size(0..=u32::MAX as usize) as u64),
            _ => self.pick(&Arrangement::ODD),
        }
    }

    /// A shape of about `room` elements and any proportions. Many sides are beside a power of two, and a few are 0.
    fn shape(&self, rank: usize, room: usize) -> Vec<usize> {
        let weights: Vec<_> = (0..rank).map(|_| self.unit() + f64::EPSILON).collect();
        let total: f64 = weights.iter().sum();
        let side = |weight: &f64| {
            let side = ((room.max(1) as f64).powf(weight / total)).round() as usize;
            match self.size(0..=199) {
                0 => 0,
                1..=50 => ((1 << side.ilog2()) + self.size(0..=2) - 1).max(1),
                _ => side,
            }
        };
        weights.iter().map(side).collect()
    }

    /// The shape of an image with `rank` axes, or of a batch of them.
    fn images(&self, rank: usize, room: usize) -> Vec<usize> {
        if self.chance(0.7) {
            return self.shape(rank, room);
        }
        let images = self.magnitude(room.isqrt());
        [vec![images], self.shape(rank, room / images)].concat()
    }

    /// Ordinary values, among which none, a few or many are at the edges of the dtype.
    fn values(&self, dtype: DType, shape: &[usize]) -> Host {
        self.spiked(dtype, shape, self.pick(&[0.0, 0.001, 0.1, 0.7]))
    }

    /// A mask that may be almost all true, or almost all false.
    fn any_mask(&self, shape: &[usize]) -> Host {
        let rare = 1.0 / self.magnitude(4 * shape.iter().product::<usize>()) as f64;
        self.mask(shape, self.pick(&[rare, 1.0 - rare, self.unit()]))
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
