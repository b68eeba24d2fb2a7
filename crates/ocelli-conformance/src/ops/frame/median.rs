//! The median filter.

use ocelli_core::{Channels, FrameOptions, Frames};

use self::Call::*;
use super::{any_pictures, outside};
use crate::draw::masks::EMPTY;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Median(usize, FrameOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let Median(side, options) = *self;
        one(inputs.tensor(0)?.median(side, options))
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let usual = FrameOptions::default();
    for dtype in dtypes(|_| true) {
        cases.odd(&Median(3, usual), inputs![draw.spiked(dtype, &[5, 9, 2], 0.2)]);
    }
    for dtype in [DType::U8, DType::F32] {
        cases.odd(&Median(5, usual.channels(Channels::First)), inputs![draw.spiked(dtype, &[2, 6, 35], 0.05)]);
    }
    for border in BORDERS {
        cases.dense(&Median(5, outside(border)), inputs![draw.plain(DType::U8, &[2, 7])]);
    }
    cases.dense(&Median(3, usual), inputs![draw.plain(DType::U8, EMPTY[1])]);
    cases.refused(&Median(4, usual), inputs![draw.plain(DType::U8, &[3, 4])]);
    cases.refused(&Median(3, usual), inputs![draw.plain(DType::U8, &[5, 6, 7])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let image = draw.values(draw.dtype(|_| true), &any_pictures(draw, budget));
    (Median(draw.pick(&[3, 5]), outside(draw.pick(&BORDERS))), inputs![image])
}
