//! Soft-NMS. Backends may differ on a close decision, so no case has one.

use ocelli_core::BoxFormat::{self, Rotated, Xyxy};
use ocelli_core::{Boxes, Decay, Metric, Nms, NmsOptions};

use self::Call::*;
use super::{FORMATS, METRICS, any_batch, any_float, odd_boxes, overlaps};
use crate::ops::nms::candidates;
use crate::room::*;

/// How far every decision is from a threshold and from a tie.
const MARGIN: f64 = 1e-4;

/// Classes are a third input, if there is one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    SoftNms(Decay, NmsOptions),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let (&SoftNms(decay, options), boxes, scores) = (self, inputs.tensor(0)?, inputs.tensor(1)?);
        let kept = match inputs.0.len() {
            2 => boxes.soft_nms(scores, decay, options)?,
            _ => boxes.soft_nms_by_class(scores, &inputs.of::<Int>(2)?, decay, options)?,
        };
        Ok(vec![named("indices", kept.indices()), named("scores", kept.scores()), named("counts", kept.counts())])
    }

    /// The cases' scores are at most 1.
    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        judged.absolute(if judged.input.shape().last() == Some(&Rotated.columns()) { 1e-4 } else { 1e-5 })
    }
}

/// The parts of a call, which its options do not give back.
#[derive(Clone, Copy)]
struct Setting {
    /// Of a Gaussian decay, if it is not linear.
    sigma: Option<f64>,
    iou: f64,
    score: f64,
    top_k: usize,
    max: Option<usize>,
    format: BoxFormat,
    metric: Metric,
}

const USUAL: Setting = Setting {
    sigma: Some(0.5),
    iou: 0.3,
    score: 0.05,
    top_k: usize::MAX,
    max: None,
    format: Xyxy,
    metric: Metric::Iou,
};

impl Setting {
    /// The call, and the first inputs from `make` without a close decision.
    fn case(self, make: impl Fn() -> Inputs) -> (Call, Inputs) {
        let options =
            NmsOptions::iou(self.iou).score(self.score).top_k(self.top_k).format(self.format).metric(self.metric);
        let decay = self.sigma.map_or(Decay::Linear, |sigma| Decay::Gaussian { sigma });
        let inputs = std::iter::repeat_with(make).find(|inputs| self.is_clear(inputs).expect("the inputs are valid"));
        (SoftNms(decay, self.max.map_or(options, |max| options.max(max))), inputs.expect("the search has no end"))
    }

    /// Follows soft-NMS, and says whether each decision has its margin. Scores that nothing has lowered may tie.
    fn is_clear(self, inputs: &Inputs) -> Result<bool> {
        let (boxes, scores) = (inputs[0].as_tensor()?, inputs[1].as_tensor()?);
        let classes = inputs.get(2).map(|classes| classes.as_tensor().map(host::scalars)).transpose()?;
        let all = NmsOptions::iou(1.0).score(self.score).top_k(self.top_k).format(self.format);
        let (images, overlaps) = (boxes.nms_padded(scores, all)?.to_vec()?, overlaps(boxes, self.format, self.metric));
        let (len, first) = (scores.shape()[scores.rank() - 1], scores.to_vec::<f64>()?);
        let (mut scores, is_near) = (first.clone(), |a: f64, b: f64| (a - b).abs() < MARGIN);
        for (image, remaining) in images.into_iter().enumerate() {
            let mut remaining = Vec::from_iter(remaining.into_iter().map(|index| image * len + index));
            while let Some(best) = remaining.iter().copied().min_by(|&a, &b| scores[b].total_cmp(&scores[a])) {
                remaining.retain(|&other| other != best);
                for &other in &remaining {
                    let is_apart = classes.as_ref().is_some_and(|classes| classes[best] != classes[other]);
                    let overlap = if is_apart { 0.0 } else { overlaps[best * len + other % len] };
                    let is_lowered = [best, other].iter().any(|&index| scores[index] != first[index]);
                    let is_close = is_lowered && is_near(scores[best], scores[other]);
                    let linear = if overlap > self.iou { 1.0 - overlap } else { 1.0 };
                    scores[other] *= self.sigma.map_or(linear, |sigma| (-overlap * overlap / sigma).exp());
                    if is_close || overlap > 0.0 && (is_near(scores[other], self.score) || is_near(overlap, self.iou)) {
                        return Ok(false);
                    }
                }
                remaining.retain(|&other| scores[other] > self.score);
            }
        }
        Ok(true)
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let linear = Setting { sigma: None, ..USUAL };
    for ((dtype, format), metric) in dtypes(DType::is_float).zip(FORMATS).zip(METRICS.into_iter().cycle()) {
        for setting in [USUAL, linear] {
            let (call, inputs) =
                Setting { format, metric, ..setting }.case(|| candidates(draw, dtype, &[2, 13], format));
            cases.odd(&call, inputs);
        }
    }
    let limits = [Setting { max: Some(0), ..USUAL }, Setting { top_k: 9, max: Some(3), ..USUAL }];
    let shapes = [&[0][..], &[1], &[0, 3], &[2, 0], &[70]].map(|shape| (linear, shape));
    let others = limits.into_iter().chain([Setting { format: Rotated, ..USUAL }]).map(|setting| (setting, &[2, 9][..]));
    for (setting, shape) in shapes.into_iter().chain(others) {
        let (call, inputs) = setting.case(|| candidates(draw, DType::F32, shape, setting.format)[..2].into());
        cases.dense(&call, inputs);
    }
    let scores = || draw.among(DType::F32, &[20], &[f64::NAN, -1.0, 0.3, 0.55, 0.7, 0.9]);
    let (call, inputs) = USUAL.case(|| inputs![odd_boxes(draw, &[20]), scores()]);
    cases.dense(&call, inputs.clone());
    cases.refused(&SoftNms(Decay::Gaussian { sigma: 0.0 }, NmsOptions::default()), inputs.clone());
    cases.refused(&SoftNms(Decay::Linear, NmsOptions::default().score(-1.0)), inputs);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    /// With more pairs, hardly any scene is without a close decision.
    const MAX_PAIRS: usize = 3000;
    let (shape, dtype, count) = (any_batch(draw, MAX_PAIRS.min(5 * budget)), any_float(draw), draw.size(2..=3));
    let setting = Setting {
        sigma: draw.chance(0.5).then(|| 0.1 + draw.unit()),
        iou: 0.9 * draw.unit(),
        score: 0.02 + 0.3 * draw.unit(),
        top_k: draw.pick(&[usize::MAX, usize::MAX, draw.magnitude(60)]),
        max: draw.chance(0.3).then(|| draw.magnitude(60) - 1),
        format: draw.pick(&FORMATS),
        metric: draw.pick(&METRICS),
    };
    setting.case(|| candidates(draw, dtype, &shape, setting.format)[..count].into())
}
