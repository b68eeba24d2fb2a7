//! Resizing.

use ocelli_core::Interpolation::{self, Bilinear, Nearest};

use self::Call::*;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Resize([usize; 2], Interpolation),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let Resize(size, interpolation) = *self;
        one(inputs.tensor(0)?.resize(size, interpolation))
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        if let Resize(_, Bilinear) = self { bilinear_tolerance(judged) } else { Tolerance::BITS }
    }

    fn note(&self, _: &[usize]) -> Option<&'static str> {
        matches!(self, Resize(_, Bilinear)).then_some("bilinear")
    }
}

pub(super) fn bilinear_tolerance(judged: &Judged<'_>) -> Tolerance {
    // The reference rounds each position to `f64`.
    let sides: usize = judged.input.shape().iter().rev().take(2).sum();
    let relative = 128.0 * judged.epsilon() + 2.0 * sides as f64 * f64::EPSILON;
    judged.absolute(relative * host::greatest_magnitude(judged.input))
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let size = || [draw.size(1..=12), draw.size(1..=35)];
    for dtype in dtypes(|_| true) {
        cases.dense(&Resize(size(), Nearest), inputs![draw.spiked(dtype, &size(), 0.3)]);
        cases.odd(&Resize(size(), Nearest), inputs![draw.plain(dtype, &[2, 3, 5, 7])]);
        if dtype.is_float() {
            cases.dense(&Resize(size(), Bilinear), inputs![draw.plain(dtype, &size())]);
            cases.odd(&Resize(size(), Bilinear), inputs![draw.plain(dtype, &[2, 3, 5, 7])]);
        }
    }
    for interpolation in [Nearest, Bilinear] {
        // At 8 to 4, and in the middle of 14 to 41, a centre lies exactly between two pixels.
        for (from, to) in [([8, 6], [4, 3]), ([3, 4], [6, 8]), ([1, 1], [3, 5]), ([7, 9], [1, 1]), ([2, 14], [2, 41])] {
            cases.dense(&Resize(to, interpolation), inputs![draw.plain(DType::F32, &from)]);
        }
        cases.dense(&Resize([3, 701], interpolation), inputs![draw.plain(DType::F32, &[2, 300])]);
        cases.dense(&Resize([0, 3], interpolation), inputs![draw.plain(DType::F32, &[2, 2])]);
        cases.in_every_arrangement(&Resize([11, 17], interpolation), inputs![draw.plain(DType::F32, &[2, 6, 23])]);
    }
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let shape = draw.unambiguous_images(2, budget);
    let size = draw.shape(2, draw.magnitude(budget / shape[..shape.len() - 2].iter().product::<usize>().max(1)));
    let (interpolation, image) = match draw.chance(0.5) {
        true => (Nearest, draw.values(draw.dtype(|_| true), &shape)),
        false => (Bilinear, draw.plain(draw.dtype(DType::is_float), &shape)),
    };
    (Resize([size[0], size[1]], interpolation), inputs![image])
}
