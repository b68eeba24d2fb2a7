//! The kernels for scored boxes. Their ranking, their overlaps and their grid are those of [`nms`].

mod merge;
mod soft;
#[cfg(test)]
mod tests;

use ocelli_core::backend::{Attempt, BoxOp, NmsInput, Stop, match_dtype};
use ocelli_core::{Decay, HostData, Metric};

use crate::cpu::{Cpu, Input};
use crate::nms::{self, Real, each_image};
use crate::pool;

pub(crate) fn route(cpu: &Cpu, op: &BoxOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    match_dtype!(inputs[0].dtype, T in [f32, f64] => typed::<T>(cpu, op, inputs), _ => Err(Stop::UNSUPPORTED))
}

fn typed<T: Real>(cpu: &Cpu, op: &BoxOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    let candidates = || NmsInput::new(inputs[0], inputs[1], inputs.get(2).copied());
    match *op {
        BoxOp::Overlap { format, metric: metric @ (Metric::Iou | Metric::Ios) } => {
            Ok(vec![nms::box_overlap(cpu, [inputs[0], inputs[1]], format, metric)?])
        }
        BoxOp::Suppress { ref spec, metric: metric @ (Metric::Iou | Metric::Ios) } => {
            let mut places = pool::take(candidates().scores.layout.len())?;
            let kept = each_image::<T, _>(cpu, candidates(), spec, &mut places, |image, kept, places, _| {
                merge::suppress(&image, metric, kept, places)
            })?;
            Ok(vec![kept.indices, kept.counts, pool::share(places)])
        }
        BoxOp::SoftNms { ref spec, metric: metric @ (Metric::Iou | Metric::Ios), decay } => {
            let sigma = match decay {
                Decay::Gaussian { sigma } => Some(sigma),
                Decay::Linear => None,
                _ => return Err(Stop::UNSUPPORTED),
            };
            let mut scores = pool::zeroed::<T>(candidates().scores.layout.shape()[0] * spec.capacity)?;
            let kept = each_image(cpu, candidates(), spec, &mut scores, |image, kept, scores, _| {
                soft::rescore(&image, metric, sigma, kept, scores)
            })?;
            Ok(vec![kept.indices, kept.counts, pool::share(scores)])
        }
        _ => Err(Stop::UNSUPPORTED),
    }
}
