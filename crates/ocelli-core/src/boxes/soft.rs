//! Soft-NMS: an overlap lowers a score, and does not remove the box.

use crate::backend::ScatterOp::Set;
use crate::backend::{Backend, BoxOp, NmsSpec};
use crate::compose::{Step, full, indices, read_flag};
use crate::error::ensure;
use crate::nms::compose::{MAX_PAIRS, is_before};
use crate::nms::suppress::Batch;
use crate::raw::RawTensor;
use crate::reference::filled;
use crate::{ANY_RANK, DType, Float, HostData, Int, NmsOptions, Result, Scalar, Tensor, nms};

/// By what [soft-NMS](crate::Boxes::soft_nms) multiplies the score of a box that a better one overlaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Decay {
    /// `exp(-overlap² / sigma)`. The IoU threshold plays no part.
    Gaussian {
        /// Within 1e-12..=1e12; the paper has 0.5.
        sigma: f64,
    },
    /// `1 - overlap`, where the overlap is greater than the IoU threshold.
    Linear,
}

/// The result of [soft-NMS](crate::Boxes::soft_nms), on the device.
///
/// For one image it has a row for each of the `K` kept boxes, whose count was read back. For a batch, each shape begins
/// with `B`, and `K` is the capacity of [`nms_padded`](crate::Nms::nms_padded).
#[must_use]
pub struct Rescored<B> {
    indices: Tensor<B, ANY_RANK, Int>,
    scores: Tensor<B, ANY_RANK>,
    counts: Tensor<B, ANY_RANK, Int>,
}

clone_and_debug!(Rescored<B> { indices, scores, counts });

impl<B: Backend> Rescored<B> {
    pub(super) fn new([indices, scores, counts]: [RawTensor; 3]) -> Self {
        Self { indices: Tensor::new(indices), scores: Tensor::new(scores), counts: Tensor::new(counts) }
    }

    /// `i32` `[K]`: the indices in the order taken, padded with -1.
    pub fn indices(&self) -> &Tensor<B, ANY_RANK, Int> {
        &self.indices
    }

    /// `[K]`: those boxes' new scores, which never rise, padded with 0.
    pub fn scores(&self) -> &Tensor<B, ANY_RANK> {
        &self.scores
    }

    /// `i32`: how many boxes each image kept.
    pub fn counts(&self) -> &Tensor<B, ANY_RANK, Int> {
        &self.counts
    }
}

/// The fields of [`Rescored`].
pub(super) fn rescore(
    boxes: &RawTensor,
    scores: &RawTensor,
    classes: Option<&RawTensor>,
    decay: Decay,
    options: NmsOptions,
) -> Result<[RawTensor; 3]> {
    let least = options.score.unwrap_or(0.0);
    let batch = Batch::new(boxes, scores, classes, options.score(least))?;
    ensure!(
        least >= 0.0,
        InvalidArgument,
        "the score threshold {least} is negative, but a negative score cannot decay"
    );
    if let Decay::Gaussian { sigma } = decay {
        ensure!((1e-12..=1e12).contains(&sigma), InvalidArgument, "sigma is {sigma}, but must be within 1e-12..=1e12");
    }
    let op = BoxOp::SoftNms { spec: batch.spec.clone(), metric: batch.metric, decay };
    let (kept, scores) = batch.compute(op, batch.spec.capacity, scores.dtype)?;
    let extent = batch.extent(&kept.counts)?;
    Ok([extent.fit(&kept.indices, -1)?, extent.fit(&scores, 0)?, batch.as_given(kept.counts)?])
}

/// Takes many boxes in each round: those of the best few that no better one acts on. Scores only fall, so theirs are
/// final. A box that is taken or dropped has the score 0.
pub(super) fn compose(problem: &nms::compose::Problem<'_>, decay: Decay) -> Result<Vec<RawTensor>> {
    /// The most boxes of an image that a round looks at. In a crowd, few of them are free to be taken.
    const MAX_BLOCK: usize = 64;
    let NmsSpec { iou_threshold, score_threshold, capacity, .. } = *problem.spec;
    let (like, shape @ [images, len]) = (&problem.scores.raw, problem.scores.dims());
    let block = 1 << (MAX_PAIRS / (images * len)).clamp(1, MAX_BLOCK).min(len).ilog2();
    let (all, candidates) = (indices(like, shape, 1)?, problem.candidates()?);
    let mut finals: Step<2, Float> = full(like, shape, like.dtype, 0)?;
    let mut scores = finals.scatter_padded(1, &candidates, problem.scores.gather_padded(1, &candidates)?, Set)?;
    loop {
        let (best_scores, best) = scores.top_k(1, block)?;
        let overlaps = problem.overlaps(&best, &all)?.quotients()?;
        let (acts, factors) = match decay {
            Decay::Gaussian { sigma } => (overlaps.greater(0)?, overlaps.sqr()?.mul(-1.0 / sigma)?.exp()?),
            Decay::Linear => (overlaps.greater(iou_threshold)?, overlaps.neg()?.add(1)?),
        };
        let acts = problem.within_classes(&acts, &best, &all)?;
        let must_wait = acts.gather_padded(2, &best.unsqueeze(1)?)?.and(is_before(&best, &best)?)?.any_axis(1)?;
        let is_taken = best_scores.greater(0)?.and(must_wait.squeeze::<2>(1)?.not()?)?;
        let taken = is_taken.if_else(&best, -1)?;
        finals = finals.scatter_padded(1, &taken, best_scores, Set)?;

        let mut factors = acts.and(is_taken.unsqueeze::<3>(2)?)?.if_else(&factors, 1)?;
        while let half @ 1.. = factors.shape()[1] / 2 {
            factors = factors.slice(1, ..half)?.mul(factors.slice(1, half..)?)?;
        }
        let lowered = scores.mul(factors.squeeze::<2>(1)?)?.scatter_padded(1, &taken, 0, Set)?;
        scores = lowered.greater(score_threshold.unwrap_or(0.0))?.if_else(&lowered, 0)?;

        let next = scores.max_axis(1)?;
        if !read_flag(&next.greater(0)?.and(finals.greater(&next)?.sum_axis(1)?.less(capacity)?)?)? {
            break;
        }
    }
    let (scores, order) = finals.top_k(1, capacity)?;
    let is_kept = scores.greater(0)?;
    Ok(vec![is_kept.if_else(&order, -1)?.raw, is_kept.sum_axis(1)?.cast::<i32>()?.raw, scores.raw])
}

pub(super) fn reference(problem: &nms::reference::Problem<'_>, decay: Decay) -> Result<Vec<HostData>> {
    let NmsSpec { iou_threshold, score_threshold, capacity, .. } = *problem.spec;
    let round = |value: f64| if problem.dtype == DType::F32 { f64::from(value as f32) } else { value };
    let factor = |overlap: f64| match decay {
        Decay::Gaussian { sigma } => (-overlap * overlap / sigma).exp(),
        Decay::Linear if overlap > iou_threshold => 1.0 - overlap,
        Decay::Linear => 1.0,
    };
    let (mut indices, mut finals) =
        (filled(-1i32, problem.images * capacity)?, filled(0.0, problem.images * capacity)?);
    let (mut scores, mut counts) = (problem.scores.clone(), filled(0i32, problem.images)?);
    for (image, count) in counts.iter_mut().enumerate() {
        let mut remaining = problem.candidates(image);
        for place in image * capacity..(image + 1) * capacity {
            let better = |&a: &usize, &b: &usize| scores[b].total_cmp(&scores[a]).then(a.cmp(&b));
            let Some(best) = remaining.iter().copied().min_by(better) else { break };
            (indices[place], finals[place], *count) = ((best % problem.len) as i32, scores[best], *count + 1);
            remaining.retain(|&other| {
                scores[other] = round(scores[other] * factor(problem.overlap(best, other)));
                other != best && score_threshold.is_some_and(|threshold| scores[other] > threshold)
            });
        }
    }
    Ok(vec![
        indices.into(),
        counts.into(),
        HostData::from_scalars(problem.dtype, finals.into_iter().map(Scalar::from))?,
    ])
}
