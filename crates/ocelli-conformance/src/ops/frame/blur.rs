//! Linear filters.

use ocelli_core::{Border, Channels, FrameOptions, Frames};

use self::Call::*;
use super::{any_pictures, blended, is_blendable, outside};
use crate::draw::masks::EMPTY;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    GaussianBlur(Vec<f64>, FrameOptions),
    Correlate(Vec<Vec<f64>>, FrameOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        one(match self {
            GaussianBlur(sigma, options) => inputs.tensor(0)?.gaussian_blur(sigma, *options),
            Correlate(weights, options) => inputs.tensor(0)?.correlate(weights, *options),
        })
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        match self {
            GaussianBlur(sigma, _) => blended(judged, sigma.iter().map(|sigma| (8.0 * sigma) as usize + 2).sum(), 1.0),
            Correlate(rows, _) => blended(judged, rows.concat().len(), rows.concat().iter().map(|w| w.abs()).sum()),
        }
    }
}

fn weights(draw: &Draw, [height, width]: [usize; 2]) -> Vec<Vec<f64>> {
    let weight = |_| draw.pick(&[0.0, -1.0, draw.unit() - 0.4, draw.unit() / 7.0]);
    (0..height).map(|_| (0..width).map(weight).collect()).collect()
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let (usual, first) = (FrameOptions::default(), FrameOptions::default().channels(Channels::First));
    let blur = GaussianBlur(vec![0.4, 0.7], usual);
    for dtype in dtypes(is_blendable) {
        cases.odd(&blur, inputs![draw.plain(dtype, &[5, 9, 3])]);
        cases.odd(&Correlate(weights(draw, [2, 3]), first), inputs![draw.plain(dtype, &[2, 5, 9])]);
    }
    for border in BORDERS {
        // Both windows reach past the far side.
        cases.dense(&GaussianBlur(vec![1.2, 0.0], outside(border)), inputs![draw.plain(DType::U8, &[3, 7])]);
        cases.dense(&Correlate(weights(draw, [1, 8]), outside(border)), inputs![draw.plain(DType::F32, &[4, 3, 2])]);
    }
    cases.odd(&GaussianBlur(vec![0.5; 3], usual), inputs![draw.plain(DType::U16, &[4, 5, 6])]);
    cases.dense(&blur, inputs![draw.plain(DType::U8, &[2, 300])]);
    cases.dense(&blur, inputs![draw.plain(DType::U8, EMPTY[1])]);
    // A weight of 0 spreads no NaN.
    let spotted = draw.among(DType::F32, &[4, 9], &[1.0, 2.0, 3.0, f64::NAN]);
    cases.dense(&Correlate(vec![vec![1.0, 0.0, -1.0]], usual), inputs![spotted]);

    cases.refused(&blur, inputs![draw.plain(DType::I32, &[3, 4])]);
    cases.refused(&blur, inputs![draw.plain(DType::U8, &[5, 6, 7])]);
    for call in [GaussianBlur(vec![1.0], usual), GaussianBlur(vec![1.0, -1.0], usual), Correlate(vec![vec![]], usual)] {
        cases.refused(&call, inputs![draw.plain(DType::U8, &[3, 4])]);
    }
    cases.refused(&GaussianBlur(vec![1.0; 2], outside(Border::Wrap).fill(1)), inputs![draw.plain(DType::U8, &[3, 4])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (shape, options) = (any_pictures(draw, budget), outside(draw.pick(&BORDERS)));
    let call = match draw.chance(0.5) {
        true => GaussianBlur(
            (0..draw.size(2..=shape.len().min(3))).map(|_| draw.pick(&[0.0, 0.4, 1.0, 2.3])).collect(),
            options,
        ),
        false => Correlate(weights(draw, [draw.size(1..=4), draw.size(1..=6)]), options),
    };
    (call, inputs![draw.plain(draw.dtype(is_blendable), &shape)])
}
