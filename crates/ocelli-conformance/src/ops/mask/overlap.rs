//! The boxes and overlaps of masks, and suppression by them.

use ocelli_core::Metric::{self, Ios, Iou};
use ocelli_core::{ANY_RANK, AnyKind, Masks, NmsOptions};

use self::Call::*;
use super::{any_masks, as_integers, cases_of_masks};
use crate::room::*;

/// The most masks of an image in a random case, as the reference compares every pair of them.
const MOST_MASKS: usize = 70;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    MasksToBoxes,
    MaskIou(Metric),
    /// A batch takes the padded form.
    MaskNms(NmsOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let masks = inputs.tensor(0)?;
        match *self {
            MasksToBoxes => one(masks.masks_to_boxes::<ANY_RANK>()),
            MaskIou(metric) => one(masks.mask_iou::<ANY_RANK>(inputs.tensor(1)?, metric)),
            MaskNms(options) if masks.rank() < 4 => one(masks.mask_nms(inputs.tensor(1)?, options)),
            MaskNms(options) => {
                let kept = masks.mask_nms_padded(inputs.tensor(1)?, options)?;
                Ok(vec![named("indices", kept.indices()), named("counts", kept.counts())])
            }
        }
    }
}

/// Masks `[N, 1, W]` that are each the given span of a row.
fn spans(width: usize, spans: &[[usize; 2]]) -> Host {
    let pixels = spans.iter().flat_map(|&[start, end]| (0..width).map(move |x| (start..end).contains(&x)));
    host::tensor(DType::Bool, &[spans.len(), 1, width], pixels)
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    cases_of_masks(cases, draw, &MasksToBoxes);
    let masks = |shape: &[usize]| draw.mask(shape, 0.5);
    let scores = |shape: &[usize]| draw.plain(DType::F32, shape);
    let falling = |count: usize| host::tensor(DType::F32, &[count], (0..count).rev());
    // Overlaps of exactly 1/2 and 1/3, a mask inside another, two empty ones, and spans in different words.
    let row = || spans(200, &[[0, 4], [0, 2], [2, 6], [0, 0], [0, 0], [60, 200], [130, 190], [63, 65]]);
    for metric in [Iou, Ios] {
        cases.dense(&MaskIou(metric), inputs![row(), row()]);
        cases.odd(&MaskIou(metric), inputs![masks(&[2, 3, 5, 7]), masks(&[2, 4, 5, 7])]);
        for threshold in [0.0, 1.0 / 3.0, 0.5, 1.0] {
            cases.dense(&MaskNms(NmsOptions::iou(threshold).metric(metric)), inputs![row(), falling(8)]);
        }
    }
    cases.in_every_arrangement(&MaskIou(Iou), inputs![masks(&[3, 4, 9]), masks(&[2, 4, 9])]);
    let bytes = || as_integers(draw, &masks(&[4, 3, 9]), DType::U8);
    cases.odd(&MaskIou(Iou), inputs![bytes(), bytes()]);

    let options = NmsOptions::iou(0.35);
    cases.in_every_arrangement(&MaskNms(options), inputs![masks(&[2, 5, 3, 6]), scores(&[2, 5])]);
    cases.odd(&MaskNms(options), inputs![bytes(), draw.plain(DType::F16, &[4])]);
    for options in [options, options.top_k(9), options.score(0.0), options.max(2), options.max(0), options.max(20)] {
        cases.odd(&MaskNms(options), inputs![masks(&[1, 16, 3, 5]), draw.spiked(DType::F32, &[1, 16], 0.5)]);
    }
    // Chains of four, in which each mask overlaps the next. One lies across the end of a block.
    let chains: Vec<_> = (2..70).map(|index| index + index / 4).map(|start| [start, start + 2]).collect();
    cases.dense(&MaskNms(NmsOptions::iou(0.3)), inputs![spans(90, &chains), falling(68)]);

    for shape in [[0, 3, 3], [2, 0, 3]] {
        cases.dense(&MaskIou(Iou), inputs![masks(&shape), masks(&with_side(&shape, 0, 3))]);
        cases.dense(&MaskNms(options), inputs![masks(&shape), scores(&shape[..1])]);
    }
    cases.refused(&MaskIou(Iou), inputs![masks(&[2, 3, 4]), masks(&[2, 4, 3])]);
    cases.refused(&MaskIou(Iou), inputs![masks(&[3, 4]), masks(&[3, 4])]);
    cases.refused(&MaskNms(options), inputs![masks(&[2, 3, 4]), scores(&[3])]);
    cases.refused(&MaskNms(NmsOptions::iou(2.0)), inputs![masks(&[2, 3, 4]), scores(&[2])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (count, metric) = (draw.magnitude(budget.min(MOST_MASKS)), draw.pick(&[Iou, Ios]));
    let batch = draw.pick(&[&[][..], &[], &[1], &[3]]);
    let size = draw.shape(2, budget / count / count.isqrt());
    let masks = |count: usize| any_masks(draw, &[batch, &[count], &size].concat());
    match draw.size(0..=2) {
        0 => (MasksToBoxes, inputs![any_masks(draw, &draw.unambiguous_images(2, budget))]),
        1 => {
            let own = masks(count);
            let others = masks(draw.magnitude(count)).cast_to::<AnyKind>(own.dtype()).expect("any dtype casts");
            (MaskIou(metric), inputs![own, others])
        }
        _ => {
            let all = NmsOptions::iou(draw.pick(&[0.0, 0.25, 0.5, draw.unit()])).metric(metric);
            let limit = draw.size(0..=count + 1);
            let options = draw.pick(&[all, all, all.score(0.0), all.top_k(limit), all.max(limit)]);
            (
                MaskNms(options),
                inputs![masks(count), draw.values(draw.dtype(DType::is_float), &[batch, &[count]].concat())],
            )
        }
    }
}
