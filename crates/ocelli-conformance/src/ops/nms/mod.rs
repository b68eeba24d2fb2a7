//! Non-maximum suppression, and the other operations on boxes.

mod cases;
mod flushed;
mod random;

use ocelli_core::BoxFormat::{self, Cxcywh, Xywh, Xyxy};
use ocelli_core::{Dyn, NmsOptions, Real, Selection};

use self::Call::*;
pub(crate) use self::cases::{candidates, cases, crowd};
pub(crate) use self::random::random;
use super::quantized::Scales;
use crate::room::*;

type Method = fn(Suppression) -> Call;

const METHODS: [Method; 4] = [Nms, NmsByClass, NmsPadded, NmsByClassPadded];
pub(crate) const UPRIGHT: [BoxFormat; 3] = [Xyxy, Xywh, Cxcywh];

/// Backends may disagree on rotated pairs within 1e-4 of the threshold, so no pair is nearer than this.
pub(crate) const ROTATED_MARGIN: f64 = 2e-4;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Nms(Suppression),
    NmsByClass(Suppression),
    NmsPadded(Suppression),
    NmsByClassPadded(Suppression),
    BoxIou(BoxFormat),
    ConvertBoxes(BoxFormat, BoxFormat),
}

/// The arguments of NMS. With `scales`, the boxes and the scores are quantized.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Suppression {
    options: NmsOptions,
    scales: Option<[Scales; 2]>,
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        match *self {
            Nms(ref call) => call.apply(inputs, None, false),
            NmsByClass(ref call) => call.apply(inputs, Some(inputs.of(2)?), false),
            NmsPadded(ref call) => call.apply(inputs, None, true),
            NmsByClassPadded(ref call) => call.apply(inputs, Some(inputs.of(2)?), true),
            BoxIou(format) => one(inputs.tensor(0)?.box_iou(inputs.tensor(1)?, format)),
            ConvertBoxes(from, to) => one(inputs.tensor(0)?.convert_boxes(from, to)),
        }
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        match self {
            BoxIou(BoxFormat::Rotated) => judged.absolute(1e-4),
            BoxIou(_) | ConvertBoxes(..) => judged.computed(),
            Nms(_) | NmsByClass(_) | NmsPadded(_) | NmsByClassPadded(_) => Tolerance::EXACT,
        }
    }

    fn follows_from_flushing(&self, inputs: &[&Host], outputs: &[&Host]) -> bool {
        match self {
            Nms(call) | NmsPadded(call) => flushed::admits_kept(call, inputs, None, outputs),
            NmsByClass(call) | NmsByClassPadded(call) => flushed::admits_kept(call, inputs, Some(inputs[2]), outputs),
            BoxIou(format) => flushed::admits_ious(inputs[0], inputs[1], *format, outputs[0]),
            ConvertBoxes(..) => None,
        }
        .unwrap_or(false)
    }

    fn note(&self, first: &[usize]) -> Option<&'static str> {
        match self {
            Nms(call) | NmsByClass(call) | NmsPadded(call) | NmsByClassPadded(call) if call.scales.is_some() => {
                Some("quantized")
            }
            Nms(_) | NmsByClass(_) | NmsPadded(_) | NmsByClassPadded(_) | BoxIou(_) => {
                (first.last() == Some(&BoxFormat::Rotated.columns())).then_some("rotated")
            }
            ConvertBoxes(..) => None,
        }
    }
}

impl Suppression {
    fn apply(&self, inputs: &Arguments<'_>, classes: Option<Of<Int>>, padded: bool) -> Result<Outputs> {
        match &self.scales {
            None => suppress(inputs.tensor(0)?, inputs.tensor(1)?, classes, self.options, padded),
            Some([boxes, scores]) => {
                suppress(&boxes.quantized(inputs, 0)?, &scores.quantized(inputs, 1)?, classes, self.options, padded)
            }
        }
    }
}

fn suppress(
    boxes: &impl ocelli_core::Nms<Dyn>,
    scores: &impl Real<Dyn>,
    classes: Option<Of<Int>>,
    options: NmsOptions,
    padded: bool,
) -> Result<Outputs> {
    let parts = |kept: Selection<Dyn>| vec![named("indices", kept.indices()), named("counts", kept.counts())];
    match (classes, padded) {
        (None, false) => one(boxes.nms(scores, options)),
        (Some(classes), false) => one(boxes.nms_by_class(scores, &classes, options)),
        (None, true) => boxes.nms_padded(scores, options).map(parts),
        (Some(classes), true) => boxes.nms_by_class_padded(scores, &classes, options).map(parts),
    }
}

/// The IoU of each pair of `boxes`, by the reference.
fn overlaps(boxes: &Host, format: BoxFormat) -> Vec<f64> {
    let pairwise = boxes.box_iou(boxes, format).and_then(|overlaps| overlaps.to_vec());
    pairwise.expect("the boxes are a float matrix")
}
