//! Affine warps, and resizing with channels.

use ocelli_core::Border::{Constant, Replicate, Wrap};
use ocelli_core::Interpolation::{self, Bilinear, Nearest};
use ocelli_core::{ANY_RANK, Channels, FrameOptions, Frames};

use self::Call::*;
use super::{SHARE_OF_BUDGET, any_pictures, is_blendable, outside};
use crate::room::*;

type Matrix = [[f64; 3]; 2];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    WarpAffine(Matrix, [usize; 2], FrameOptions),
    WarpAffineBatch(Vec<Matrix>, [usize; 2], FrameOptions),
    ResizeWith([usize; 2], Interpolation, Channels),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let image = inputs.tensor(0)?;
        one(match *self {
            WarpAffine(matrix, size, options) => image.warp_affine(matrix, size, options),
            WarpAffineBatch(ref matrices, size, options) => {
                image.warp_affine_batch::<ANY_RANK>(matrices, size, options)
            }
            ResizeWith(size, interpolation, channels) => image.resize_with(size, interpolation, channels),
        })
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        match self {
            ResizeWith(_, Nearest, _) => Tolerance::BITS,
            // A grey picture of floats takes the plain resize.
            ResizeWith(..) => crate::ops::resize::bilinear_tolerance(judged),
            _ => super::blended(judged, 4, 1.0),
        }
    }
}

/// A map that often runs along an axis, and that crosses the edges of a picture of `shape`.
fn matrix(draw: &Draw, shape: &[usize]) -> Matrix {
    let factor = || draw.pick(&[0.0, 1.0, -1.0, 3.0 * draw.unit() - 1.5, draw.unit() / 9.0]);
    let side = shape.iter().copied().max().unwrap_or(0) as f64;
    [(); 2].map(|()| [factor(), factor(), draw.pick(&[0.0, -0.5, side * (draw.unit() - 0.3)])])
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let turned = [[0.8, -0.45, 1.3], [0.45, 0.8, -2.6]];
    for dtype in dtypes(is_blendable) {
        cases.odd(&WarpAffine(turned, [7, 19], outside(Constant)), inputs![draw.plain(dtype, &[8, 13, 3])]);
        cases.odd(&ResizeWith([9, 5], Bilinear, Channels::Last), inputs![draw.plain(dtype, &[2, 4, 11, 2])]);
    }
    for border in [Constant, Replicate] {
        for shape in [&[9, 40][..], &[1, 1], &[6, 20, 4], &[3, 5, 5]] {
            let matrices = (0..3).map(|_| matrix(draw, shape)).collect();
            cases.dense(&WarpAffineBatch(matrices, [5, 37], outside(border)), inputs![draw.plain(DType::U8, shape)]);
        }
    }
    let first = FrameOptions::default().channels(Channels::First);
    for images in [1, 2] {
        let each = WarpAffineBatch(vec![turned, [[1.0, 0.0, 0.5], [0.0, 1.0, 0.0]]], [4, 6], first);
        cases.odd(&each, inputs![draw.plain(DType::F32, &[images, 3, 5, 6])]);
    }
    // On whole positions, no neighbour's NaN takes part.
    let shifted = WarpAffine([[1.0, 0.0, -1.0], [0.0, 1.0, 1.0]], [4, 9], first);
    cases.dense(&shifted, inputs![draw.among(DType::F32, &[4, 9], &[1.0, 2.0, f64::NAN])]);
    cases.dense(&shifted, inputs![draw.plain(DType::U8, &[0, 3])]);
    cases.dense(&ResizeWith([3, 14], Bilinear, Channels::First), inputs![draw.plain(DType::U8, &[2, 7, 6])]);
    cases.odd(&ResizeWith([3, 14], Nearest, Channels::Last), inputs![draw.plain(DType::I32, &[7, 6, 3])]);

    cases.refused(&shifted, inputs![draw.plain(DType::I32, &[3, 4])]);
    cases.refused(&WarpAffine(turned, [2, 2], outside(Wrap)), inputs![draw.plain(DType::U8, &[3, 4])]);
    cases.refused(&WarpAffine([[1e30; 3]; 2], [2, 2], first), inputs![draw.plain(DType::U8, &[3, 4])]);
    cases.refused(&WarpAffineBatch(vec![turned; 2], [2, 2], first), inputs![draw.plain(DType::U8, &[3, 4, 5])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (shape, options) = (any_pictures(draw, budget), outside(draw.pick(&[Constant, Replicate])));
    let size = draw.shape(2, draw.magnitude(budget.div_ceil(SHARE_OF_BUDGET)));
    let size = [size[0], size[1]];
    let call = match draw.size(0..=2) {
        0 => WarpAffine(matrix(draw, &shape), size, options),
        1 => WarpAffineBatch(vec![matrix(draw, &shape), matrix(draw, &shape)], size, options),
        _ => ResizeWith(size, draw.pick(&[Bilinear, Bilinear, Nearest]), Channels::Last),
    };
    (call, inputs![draw.plain(draw.dtype(is_blendable), &shape)])
}
