//! From a colour picture to a model's input: the letterbox, and grey.

use ocelli_core::Channels::{self, First, Last};
use ocelli_core::{ANY_RANK, FrameOptions, Frames};

use self::Call::*;
use super::{SHARE_OF_BUDGET, any_pictures, blended, is_blendable};
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Letterbox([usize; 2], FrameOptions),
    ToGrey(Channels),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        match *self {
            Letterbox(size, options) => one(inputs.tensor(0)?.letterbox(size, options).map(|(planes, _)| planes)),
            ToGrey(channels) => one(inputs.tensor(0)?.to_grey::<ANY_RANK>(channels)),
        }
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        if let ToGrey(_) = self { blended(judged, 3, 1.0) } else { judged.computed() }
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let (usual, picture) = (FrameOptions::default(), |shape: &[usize]| inputs![draw.plain(DType::U8, shape)]);
    for shape in [&[9, 30, 3][..], &[30, 9, 3], &[12, 16, 3], &[1, 1, 4], &[1, 90], &[2, 5, 7, 1], &[0, 5, 7, 3]] {
        cases.dense(&Letterbox([12, 16], usual), picture(shape));
    }
    cases.in_every_arrangement(&Letterbox([9, 9], usual.fill(0)), picture(&[6, 13, 3]));
    cases.odd(&Letterbox([9, 9], usual.channels(First)), picture(&[3, 6, 13]));
    cases.refused(&Letterbox([9, 9], usual), inputs![draw.plain(DType::F32, &[6, 13, 3])]);
    cases.refused(&Letterbox([0, 9], usual), picture(&[6, 13, 3]));
    cases.refused(&Letterbox([9, 9], usual.fill(256)), picture(&[6, 13, 3]));

    for dtype in dtypes(is_blendable) {
        cases.dense(&ToGrey(Last), inputs![draw.plain(dtype, &[3, 37, 3])]);
    }
    cases.in_every_arrangement(&ToGrey(Last), picture(&[5, 21, 4]));
    cases.odd(&ToGrey(First), picture(&[2, 3, 5, 9]));
    cases.refused(&ToGrey(Last), picture(&[3, 5, 2]));
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    if draw.chance(0.5) {
        let shape = [draw.images(2, budget), vec![draw.size(3..=4)]].concat();
        return (ToGrey(Last), inputs![draw.plain(draw.dtype(is_blendable), &shape)]);
    }
    let size = draw.shape(2, draw.magnitude(budget.div_ceil(SHARE_OF_BUDGET)));
    let options = FrameOptions::default().channels(Last).fill(draw.size(0..=255));
    (Letterbox([size[0], size[1]], options), inputs![draw.plain(DType::U8, &any_pictures(draw, budget))])
}
