//! Upsampling logits to masks.

use ocelli_core::{AnyKind, Interpolation, UpsampleMasks as _};

use self::Call::*;
use crate::arrangement::Arrangement::{self, Broadcast, Dense};
use crate::room::*;

/// The most outputs of a random case. Among more, every threshold would have a value too near it.
const MOST_OUTPUTS: usize = 20_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    UpsampleMasks([usize; 2], f64),
    UpsampleMasksInBoxes([usize; 2], f64),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let logits = inputs.tensor(0)?;
        one(match *self {
            UpsampleMasks(size, threshold) => logits.upsample_masks(size, threshold),
            UpsampleMasksInBoxes(size, threshold) => logits.upsample_masks_in_boxes(size, inputs.tensor(1)?, threshold),
        })
    }
}

/// A threshold in the widest gap between the middling values, as one within 1e-5 of it may go either way.
fn clear_threshold(logits: &Host, size: [usize; 2]) -> f64 {
    // One arrangement changes the logits.
    let resized = |arrangement: Arrangement| {
        arrangement.fit(logits)?.cast_to::<AnyKind>(DType::F64)?.resize(size, Interpolation::Bilinear)?.to_vec::<f64>()
    };
    let mut values: Vec<_> = [Dense, Broadcast].into_iter().flat_map(resized).flatten().collect();
    values.retain(|value| value.abs() < 1.0);
    values.extend([-1.0, 1.0]);
    values.sort_by(f64::total_cmp);
    let widest = values.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
    widest.map_or(0.0, |gap| gap[0].midpoint(gap[1]))
}

/// A call on random logits of `shape`, and perhaps on boxes that reach past the picture.
fn case(draw: &Draw, dtype: DType, shape: &[usize], size: [usize; 2], has_boxes: bool) -> (Call, Inputs) {
    let logits = draw.plain(dtype, shape);
    let threshold = clear_threshold(&logits, size);
    if !has_boxes {
        return (UpsampleMasks(size, threshold), inputs![logits]);
    }
    // Quarters of pixels, so that many edges lie on a pixel's centre.
    let edge = |at: usize| (4.0 * size[1 - at % 2] as f64 * (draw.unit() + [-0.4, 0.3][at / 2 % 2])).round() / 4.0;
    let shape = [&shape[..shape.len() - 2], &[4]].concat();
    let boxes = host::tensor(dtype, &shape, (0..shape.iter().product()).map(edge));
    (UpsampleMasksInBoxes(size, threshold), inputs![logits, boxes])
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    for (dtype, has_boxes) in dtypes(DType::is_float).flat_map(|dtype| [(dtype, false), (dtype, true)]) {
        let (call, inputs) = case(draw, dtype, &[2, 1, 3, 5], [7, 18], has_boxes);
        cases.odd(&call, inputs);
    }
    for (shape, size) in [([1, 1], [3, 5]), ([9, 30], [4, 7]), ([4, 6], [4, 6]), ([2, 9], [3, 130]), ([2, 2], [0, 3])] {
        let (call, inputs) = case(draw, DType::F32, &shape, size, true);
        cases.dense(&call, inputs);
    }
    let (call, inputs) = case(draw, DType::F32, &[3, 4, 6], [9, 13], true);
    cases.in_every_arrangement(&call, inputs);

    let (in_boxes, level) =
        (UpsampleMasksInBoxes([4, 6], 0.0), |shape, value: f64| host::filled(DType::F32, shape, value));
    let (far, nan) = (f64::INFINITY, f64::NAN);
    let odd_boxes = [[-far, -far, far, far], [nan, 0.0, 5.0, 4.0], [4.0, 3.0, 1.0, 1.0], [0.5, 1.5, 2.5, 3e38]];
    for value in [1.0, 0.0, nan] {
        let boxes = host::tensor(DType::F32, &[4, 4], odd_boxes.concat());
        cases.dense(&in_boxes, inputs![level(&[4, 2, 2], value), boxes]);
    }
    cases.dense(&in_boxes, inputs![level(&[0, 2, 2], 1.0), level(&[0, 4], 1.0)]);
    cases.refused(&in_boxes, inputs![level(&[2, 2, 2], 1.0), level(&[3, 4], 1.0)]);
    cases.refused(&UpsampleMasks([2, 2], 0.0), inputs![level(&[0, 2], 1.0)]);
    cases.refused(&UpsampleMasks([1 << 16, 1 << 16], 0.0), inputs![level(&[2, 2], 1.0)]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let budget = budget.min(MOST_OUTPUTS);
    let shape = draw.unambiguous_images(2, draw.magnitude(budget));
    let size = draw.shape(2, budget / shape[..shape.len() - 2].iter().product::<usize>().max(1));
    case(draw, draw.dtype(DType::is_float), &shape, [size[0], size[1]], draw.chance(0.6))
}
