//! Peaks.

use ocelli_core::{PeakOptions, Segmentation};

use self::Call::*;
use super::{random_shape, relief};
use crate::draw::masks::EMPTY;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Peaks(Vec<usize>, PeakOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let Peaks(min_distance, options) = self;
        one(inputs.tensor(0)?.peaks(min_distance, *options))
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let all = PeakOptions::default();
    let near = Peaks(vec![1, 1], all);
    for dtype in dtypes(|_| true) {
        cases.odd(&near, inputs![draw.spiked(dtype, &[6, 9], 0.5)]);
    }
    for min_distance in [&[0, 0][..], &[0, 3], &[5, 2], &[usize::MAX; 2], &[1, 1, 1], &[2, 0, 4]] {
        cases.odd(&Peaks(min_distance.into(), all), inputs![draw.below(DType::U8, &[2, 3, 7, 11], 40)]);
    }
    for options in [all.threshold(20.5), all.threshold(300), all.max(0), all.max(3), all.threshold(37).max(2)] {
        cases.dense(&Peaks(vec![1, 2], options), inputs![draw.below(DType::U8, &[3, 7, 11], 40)]);
    }
    cases.dense(&Peaks(vec![1, 1], all.max(2)), inputs![draw.plain(DType::F32, &[9, 70])]);
    // A plateau has a peak only if the threshold is below it, though it be the dtype's least value.
    for call in [&near, &Peaks(vec![1, 1], all.threshold(-1))] {
        cases.dense(call, inputs![host::filled(DType::U8, &[3, 4], 0)]);
    }
    cases.dense(&near, inputs![host::filled(DType::F32, &[3, 4], f32::NAN)]);
    cases.dense(&near, inputs![draw.plain(DType::F32, EMPTY[1])]);

    cases.refused(&near, inputs![draw.plain(DType::U8, &[8, 8, 1])]);
    cases.refused(&Peaks(vec![1], all), inputs![draw.plain(DType::U8, &[3, 4])]);
    cases.refused(&Peaks(vec![1, 1], all.threshold(f32::NAN)), inputs![draw.plain(DType::U8, &[3, 4])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (rank, dtype) = (draw.pick(&[2, 2, 3]), draw.dtype(|_| true));
    let (shape, all) = (random_shape(draw, rank, budget), PeakOptions::default());
    let options = draw.pick(&[all, all.threshold(draw.number(dtype))]);
    let options = draw.pick(&[options, options.max(draw.magnitude(50))]);
    let image = if draw.chance(0.5) { relief(draw, dtype, &shape) } else { draw.values(dtype, &shape) };
    (Peaks((0..rank).map(|_| draw.magnitude(40) - 1).collect(), options), inputs![image])
}
