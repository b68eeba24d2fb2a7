//! Suppression from primitives: sort the candidates, and settle them a block at a time.
//!
//! The best few that still wait are compared with all that do. Within the block, "kept unless a kept one before it
//! overlaps" is repeated until nothing changes, and each repetition settles at least one more box. The kept ones then
//! thin out the rest. Time follows the kept boxes times the candidates, and memory the candidates.

use std::ops::Range;

use super::iou::compose::{Overlaps, is_finite, precise};
use crate::backend::ScatterOp::Set;
use crate::backend::{Kept, NmsSpec};
use crate::compose::{Step, full, indices, read_count, read_flag};
use crate::raw::RawTensor;
use crate::{Bool, DType, Float, Metric, Result, SortOrder};

/// The pairs that a block makes, unless one box alone makes more: enough to fill a GPU, in a few megabytes.
pub(crate) const MAX_PAIRS: usize = 1 << 20;
/// The most boxes of an image in a block, which bounds the repetitions that settle it.
const MAX_BLOCK: usize = 256;

pub(crate) fn compose(inputs: &[RawTensor], spec: &NmsSpec) -> Result<Kept<RawTensor>> {
    let boxes = Step::new(precise(&inputs[0], spec.format)?);
    Problem { boxes, ..Problem::new(inputs, spec, Metric::Iou) }.suppress(None)
}

/// The indices `[B, top_k]` of each image's best scores that are numbers above the threshold, and then -1.
pub(crate) fn visiting_order(scores: &Step<2, Float>, threshold: Option<f64>, top_k: usize) -> Result<Step<2>> {
    let takes_part = threshold.map_or_else(|| scores.equal(scores), |threshold| scores.greater(threshold))?;
    let order = scores.argsort(1, SortOrder::Descending)?;
    Ok(Lists::new(&order, top_k)?.with(&order, &takes_part.gather_padded(1, &order)?)?.indices)
}

/// The inputs of a call.
pub(crate) struct Problem<'a> {
    boxes: Step<3, Float>,
    pub(crate) scores: Step<2, Float>,
    classes: Option<Step<2>>,
    pub(crate) spec: &'a NmsSpec,
    metric: Metric,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(inputs: &[RawTensor], spec: &'a NmsSpec, metric: Metric) -> Self {
        let (boxes, scores) = (Step::new(inputs[0].clone()), Step::new(inputs[1].clone()));
        Self { boxes, scores, classes: inputs.get(2).cloned().map(Step::new), spec, metric }
    }

    /// The outputs of [`BoxOp::Suppress`](crate::backend::BoxOp::Suppress).
    pub(crate) fn suppress_with_places(&self) -> Result<Vec<RawTensor>> {
        let mut places = full(&self.scores.raw, self.scores.dims(), DType::I32, i32::MAX)?;
        let Kept { indices, counts } = self.suppress(Some(&mut places))?;
        Ok(vec![indices, counts, places.less(self.spec.capacity)?.if_else(&places, -1)?.raw])
    }

    /// If given, `places` gets each decided box's place in the list of the kept ones, or that of its suppressor.
    fn suppress(&self, mut places: Option<&mut Step<2>>) -> Result<Kept<RawTensor>> {
        let (capacity, mut waiting) = (self.spec.capacity, self.candidates()?);
        let mut kept = Lists::new(&waiting, capacity)?;
        loop {
            let [images, len] = waiting.dims();
            let block = (MAX_PAIRS / (images * len)).clamp(1, MAX_BLOCK).min(len);
            let (best, present) = (waiting.slice(1, ..block)?, waiting.greater(-1)?);
            let hits = self.overlaps(&best, &waiting)?.exceed(self.spec.iou_threshold)?;
            let hits = self.within_classes(&hits.and(is_before(&best, &waiting)?)?, &best, &waiting)?;
            let spared_by = |winners: &Step<2, Bool>, range: Range<usize>| {
                let is_hit = hits.slice(2, range.clone())?.and(winners.unsqueeze::<3>(2)?)?.any_axis(1)?;
                present.slice(1, range)?.and(is_hit.squeeze::<2>(1)?.not()?)
            };
            let mut winners = present.slice(1, ..block)?;
            loop {
                let next = spared_by(&winners, 0..block)?;
                if !read_flag(&next.xor(&winners)?)? {
                    break;
                }
                winners = next;
            }
            if let Some(places) = &mut places {
                let own = winners.if_else(&kept.lengths(&winners)?.sub(1)?, i32::MAX)?;
                let first_hit = hits.if_else(&own.unsqueeze::<3>(2)?, i32::MAX)?.min_axis(1)?.squeeze::<2>(1)?;
                let suppressed = places.scatter_padded(1, &waiting, first_hit, Set)?;
                **places = suppressed.scatter_padded(1, &winners.if_else(&best, -1)?, own, Set)?;
            }
            kept = kept.with(&best, &winners)?;
            if block == len {
                break;
            }
            let go_on = spared_by(&winners, block..len)?.and(kept.counts.less(capacity)?)?;
            let rest = Lists::new(&waiting, len - block)?.with(&waiting.slice(1, block..)?, &go_on)?;
            match read_count(&rest.counts)? {
                0 => break,
                longest => waiting = rest.indices.slice(1, ..longest)?,
            }
        }
        Ok(Kept { indices: kept.indices.raw, counts: kept.counts.minimum(capacity)?.raw })
    }

    /// The boxes that take part, in visiting order, and then -1.
    pub(crate) fn candidates(&self) -> Result<Step<2>> {
        let scores = is_finite(&self.boxes)?.squeeze::<2>(2)?.if_else(&self.scores, f32::NAN)?;
        visiting_order(&scores, self.spec.score_threshold, self.spec.top_k)
    }

    /// The overlap of each box that `rows` lists with each that `columns` does.
    pub(crate) fn overlaps(&self, rows: &Step<2>, columns: &Step<2>) -> Result<Overlaps> {
        let boxes = |list: &Step<2>| self.boxes.gather_padded(1, &list.unsqueeze(2)?);
        Overlaps::new(&boxes(rows)?, &boxes(columns)?, self.spec.format, self.metric)
    }

    /// Those of the `pairs` from `rows` and `columns` whose boxes have one class.
    pub(crate) fn within_classes(
        &self,
        pairs: &Step<3, Bool>,
        rows: &Step<2>,
        columns: &Step<2>,
    ) -> Result<Step<3, Bool>> {
        let Some(classes) = &self.classes else { return Ok(pairs.clone()) };
        let (own, other) = (classes.gather_padded(1, rows)?, classes.gather_padded(1, columns)?);
        pairs.and(own.unsqueeze::<3>(2)?.equal(other.unsqueeze::<3>(1)?)?)
    }
}

/// Whether each place in the list `rows` comes before each in `columns`.
pub(crate) fn is_before(rows: &Step<2>, columns: &Step<2>) -> Result<Step<3, Bool>> {
    indices(&rows.raw, [1, rows.shape()[1], 1], 1)?.less(indices(&rows.raw, [1, 1, columns.shape()[1]], 2)?)
}

/// A list of boxes for each image.
struct Lists {
    /// `[B, capacity]`, padded with -1.
    indices: Step<2>,
    /// `[B, 1]`: how many were added, whether or not they found room.
    counts: Step<2>,
}

impl Lists {
    /// An empty list for each row of `like`.
    fn new(like: &Step<2>, capacity: usize) -> Result<Self> {
        let table = |columns, value: i32| full(&like.raw, [like.shape()[0], columns], DType::I32, value);
        Ok(Self { indices: table(capacity, -1)?, counts: table(1, 0)? })
    }

    /// How long the lists grow as the chosen ones are added one by one.
    fn lengths(&self, chosen: &Step<2, Bool>) -> Result<Step<2>> {
        Step::<2>::new(chosen.raw.cumsum(1, DType::I32)?).add(&self.counts)
    }

    /// The lists with the chosen ones of `indices` added at their ends.
    fn with(&self, indices: &Step<2>, chosen: &Step<2, Bool>) -> Result<Self> {
        let lengths = self.lengths(chosen)?;
        let places = chosen.if_else(&lengths, 0)?.sub(1)?;
        Ok(Self { indices: self.indices.scatter_padded(1, &places, indices, Set)?, counts: lengths.max_axis(1)? })
    }
}
