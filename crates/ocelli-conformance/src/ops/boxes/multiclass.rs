//! NMS with a score for each class.

use ocelli_core::BoxFormat::{self, Xyxy};
use ocelli_core::{Boxes, Metric, NmsOptions};

use self::Call::*;
use super::{FORMATS, METRICS, any_float, odd_boxes, options_for, with_any_limits};
use crate::ops::nms::crowd;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    NmsMulticlass(Option<usize>, NmsOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let NmsMulticlass(max_per_class, options) = *self;
        one(inputs.tensor(0)?.nms_multiclass(inputs.tensor(1)?, max_per_class, options))
    }
}

/// Boxes, and scores with ties.
fn scene(draw: &Draw, dtype: DType, shape @ [images, _, len]: [usize; 3], format: BoxFormat) -> Inputs {
    let levels = Vec::from_iter((-4..16).map(|level| f64::from(level) / 16.0));
    inputs![crowd(draw, dtype, &[images, len], format), draw.among(dtype, &shape, &levels)]
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let usual = NmsOptions::iou(0.3);
    for (dtype, format) in dtypes(DType::is_float).zip(FORMATS) {
        let inputs = scene(draw, dtype, [2, 3, 17], format);
        cases.odd(&NmsMulticlass(Some(5), options_for(&inputs, format, Metric::Iou, 0.3).score(0.25)), inputs);
    }
    for shape in [[1, 1, 1], [3, 2, 9], [0, 2, 3], [2, 0, 3], [2, 2, 0]] {
        cases.dense(&NmsMulticlass(None, usual), scene(draw, DType::F32, shape, Xyxy));
    }
    for (per_class, options) in [
        (Some(0), usual),
        (None, usual.score(2.0)),
        (Some(3), usual.max(7)),
        (None, usual.top_k(6).max(2).metric(Metric::Ios)),
    ] {
        cases.dense(&NmsMulticlass(per_class, options), scene(draw, DType::F32, [2, 4, 20], Xyxy));
    }
    let scores = || draw.among(DType::F32, &[3, 70], &edges(DType::F32));
    cases.dense(&NmsMulticlass(None, usual.max(90)), inputs![odd_boxes(draw, &[70]), scores()]);
    cases.refused(&NmsMulticlass(None, usual), inputs![odd_boxes(draw, &[3]), scores()]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (format, images, classes) = (draw.pick(&FORMATS), draw.magnitude(4), draw.magnitude(8));
    let pairs = if format == BoxFormat::Rotated { budget.min(3000) } else { 50 * budget };
    let len = draw.shape(1, (pairs / (images * classes)).isqrt())[0];
    let inputs = scene(draw, any_float(draw), [images, classes, len], format);
    let options = with_any_limits(draw, options_for(&inputs, format, draw.pick(&METRICS), draw.unit()), len);
    (NmsMulticlass(draw.chance(0.5).then(|| draw.magnitude(len + 1) - 1), options), inputs)
}
