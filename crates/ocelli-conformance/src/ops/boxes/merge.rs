//! Merging, and NMS by the intersection over the smaller area.

use ocelli_core::BoxFormat::{Rotated, Xywh, Xyxy};
use ocelli_core::{Boxes, Metric, Nms, NmsOptions};

use self::Call::*;
use super::{FORMATS, METRICS, any_batch, any_float, odd_boxes, options_for, overlaps, with_any_limits};
use crate::ops::nms::{UPRIGHT, candidates, crowd};
use crate::room::*;

/// Classes are a third input, if there is one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    MergeBoxes(NmsOptions),
    NmsByIos(NmsOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let (boxes, scores) = (inputs.tensor(0)?, inputs.tensor(1)?);
        let classes = (inputs.0.len() > 2).then(|| inputs.of::<Int>(2)).transpose()?;
        let merged = match (self, classes) {
            (&NmsByIos(options), None) => return one(Ok(boxes.nms_padded(scores, options)?.indices().clone())),
            (&NmsByIos(options), Some(classes)) => {
                return one(Ok(boxes.nms_by_class_padded(scores, &classes, options)?.indices().clone()));
            }
            (&MergeBoxes(options), None) => boxes.merge_boxes(scores, options)?,
            (&MergeBoxes(options), Some(classes)) => boxes.merge_boxes_by_class(scores, &classes, options)?,
        };
        Ok(vec![
            named("indices", merged.indices()),
            named("counts", merged.counts()),
            named("suppressors", merged.suppressors()),
            named("boxes", merged.boxes()),
        ])
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let ios = NmsOptions::iou(0.5).metric(Metric::Ios);
    for (dtype, format) in dtypes(DType::is_float).zip(UPRIGHT.into_iter().cycle()) {
        for metric in METRICS {
            let options = NmsOptions::iou(0.3).format(format).metric(metric);
            cases.odd(&MergeBoxes(options), candidates(draw, dtype, &[2, 19], format));
        }
    }
    for format in FORMATS {
        let inputs = candidates(draw, DType::F32, &[33], format);
        cases.odd(&NmsByIos(options_for(&inputs, format, Metric::Ios, 0.5)), inputs);
    }
    // The longest takes a composition more than one round.
    for shape in [&[0][..], &[1], &[0, 3], &[2, 0], &[270]] {
        cases.dense(&MergeBoxes(ios), candidates(draw, DType::F32, shape, Xyxy)[..2].into());
    }
    for options in
        [ios.max(0), ios.max(50), ios.score(0.25).top_k(20).max(4), NmsOptions::iou(0.0), NmsOptions::iou(1.0)]
    {
        cases.dense(&MergeBoxes(options), candidates(draw, DType::F32, &[2, 35], Xyxy));
    }
    for format in [Xyxy, Xywh] {
        let scores = draw.among(DType::F32, &[70], &edges(DType::F32));
        cases.dense(&MergeBoxes(ios.format(format)), inputs![odd_boxes(draw, &[70]), scores]);
    }
    cases.refused(&MergeBoxes(ios.format(Rotated)), candidates(draw, DType::F32, &[3], Rotated));
    close_calls(cases, draw);
}

/// Pairs whose overlap is the threshold or one step above it, which a loosely rounded division gets wrong.
fn close_calls(cases: &mut Cases, draw: &Draw) {
    for scale in [1.0, 1e-15, 1e17].repeat(2) {
        let boxes = crowd(draw, DType::F32, &[2], Xyxy).mul(scale).expect("the boxes are floats");
        let overlap = overlaps(&boxes, Xyxy, Metric::Ios)[1] as f32;
        for threshold in [overlap, overlap.next_down().max(0.0)] {
            let options = NmsOptions::iou(threshold.into()).metric(Metric::Ios);
            cases.dense(&NmsByIos(options), inputs![&boxes, host::tensor(DType::F32, &[2], [2, 1])]);
        }
    }
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let merges = draw.chance(0.6);
    let (format, metric) =
        if merges { (draw.pick(&UPRIGHT), draw.pick(&METRICS)) } else { (draw.pick(&FORMATS), Metric::Ios) };
    let shape = any_batch(draw, if format == Rotated { budget.min(3000) } else { 50 * budget });
    let mut inputs = candidates(draw, any_float(draw), &shape, format);
    inputs.truncate(draw.size(2..=3));
    let options = options_for(&inputs, format, metric, draw.pick(&[0.0, 0.5, 1.0, draw.unit(), draw.unit()]));
    let options = with_any_limits(draw, options, shape[shape.len() - 1]);
    (if merges { MergeBoxes(options) } else { NmsByIos(options) }, inputs)
}
