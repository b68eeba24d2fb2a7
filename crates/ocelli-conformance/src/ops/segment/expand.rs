//! Expanding labels.

use ocelli_core::ExpandLabels as _;

use self::Call::*;
use super::{labels, random_shape};
use crate::draw::masks::EMPTY;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    /// The distance, and the spacing.
    ExpandLabels(Scalar, Vec<f64>),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let ExpandLabels(distance, spacing) = self;
        one(inputs.tensor(0)?.expand_labels(distance.cast(), spacing))
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let call = |distance: f64, spacing: &[f64]| ExpandLabels(distance.into(), spacing.into());
    let near = call(2.0, &[1.0, 1.0]);
    for dtype in dtypes(DType::is_int) {
        cases.odd(&near, inputs![labels(draw, dtype, &[7, 9], 0.1)]);
    }
    let sparse = |shape: &[usize]| inputs![labels(draw, DType::I32, shape, 0.02)];
    for (distance, spacing) in [(0.0, [1.0, 1.0]), (5.0, [3.0, 2.0]), (2.0, [0.3, 0.7]), (3.0, [1e12, 1.0])] {
        cases.odd(&call(distance, &spacing), sparse(&[2, 9, 12]));
    }
    cases.odd(&call(3f64.sqrt(), &[1.0; 3]), sparse(&[2, 5, 6, 7]));
    cases.dense(&call(f64::INFINITY, &[1.0; 2]), sparse(&[6, 40]));
    // The squares do not fit 32 bits.
    cases.dense(&call(1e5, &[40_001.0, 30_000.0, 50_000.0]), sparse(&[5, 6, 7]));
    for shape in [&[1, 1][..], &[90, 1], EMPTY[1]] {
        cases.dense(&near, sparse(shape));
    }

    for refused in [call(-1.0, &[1.0; 2]), call(f64::NAN, &[1.0; 2]), call(1.0, &[0.0, 1.0]), call(1e13, &[1e12, 1.0])]
    {
        cases.refused(&refused, sparse(&[3, 4]));
    }
    cases.refused(&near, sparse(&[8, 8, 1]));
    cases.refused(&near, inputs![draw.plain(DType::F32, &[3, 4])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (rank, is_whole) = (draw.pick(&[2, 2, 3]), draw.chance(0.7));
    let spacing = (0..rank).map(|_| if is_whole { draw.magnitude(3) as f64 } else { 0.5 + 2.0 * draw.unit() });
    let call = ExpandLabels((draw.magnitude(100) as f64 / 2.0).into(), spacing.collect());
    let (shape, share) = (random_shape(draw, rank, budget), 1.0 / draw.magnitude(500) as f64);
    (call, inputs![labels(draw, draw.dtype(DType::is_int), &shape, share)])
}
