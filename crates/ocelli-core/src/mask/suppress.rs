//! Non-maximum suppression of masks.

use super::{overlap, set_pixels};
use crate::backend::{Kept, MaskOp, Op, ScatterOp};
use crate::compose::{Step, full, indices, read_flag};
use crate::error::ensure;
use crate::nms::compose::visiting_order;
use crate::nms::suppress::Extent;
use crate::raw::RawTensor;
use crate::reference::{Input, elements, filled};
use crate::{Bool, DType, HostData, Metric, NmsOptions, Result};

/// The masks of an image that are settled together. Their overlaps with all others are held at once.
const BLOCK: usize = 64;

/// The kept indices of one image.
pub(super) fn exact(masks: &RawTensor, scores: &RawTensor, options: NmsOptions) -> Result<RawTensor> {
    ensure!(masks.rank() != 4, Shape, "the masks {masks} are a batch, which takes the padded form");
    let Kept { indices, counts } = suppress(masks, scores, options)?;
    Extent::Exact(counts.scalar()?.whole() as usize).fit(&indices, -1)
}

/// The kept indices of each image, padded to the capacity that the options ask for.
pub(super) fn padded(masks: &RawTensor, scores: &RawTensor, options: NmsOptions) -> Result<Kept<RawTensor>> {
    let Kept { indices, counts } = suppress(masks, scores, options)?;
    let capacity = options.max.unwrap_or(scores.shape()[scores.rank() - 1]);
    Ok(Kept { indices: Extent::Padded(capacity).fit(&indices, -1)?, counts })
}

/// Indices `[B, capacity]` and counts `[B]`, with the least capacity that holds any result.
fn suppress(masks: &RawTensor, scores: &RawTensor, options: NmsOptions) -> Result<Kept<RawTensor>> {
    options.check()?;
    masks.check_same_device(scores)?;
    ensure!(matches!(masks.rank(), 3 | 4), Shape, "the masks {masks} are neither [N, H, W] nor [B, N, H, W]");
    let (per_mask, size) = masks.shape().split_at(masks.rank() - 2);
    ensure!(scores.shape() == per_mask, Shape, "the masks {masks} need scores {per_mask:?}, not {scores}");
    masks.check_indexable(size[0] * size[1], "pixels in one mask")?;
    let (images, count) = (if masks.rank() == 3 { 1 } else { per_mask[0] }, per_mask[per_mask.len() - 1]);
    let top_k = options.top_k.map_or(count, |top_k| top_k.min(count));
    let capacity = options.max.map_or(top_k, |max| max.min(top_k));
    let outputs @ [indices, counts] = [(&[images, capacity][..], DType::I32), (&[images], DType::I32)];
    if images * capacity == 0 {
        return Ok(Kept {
            indices: masks.filled(indices.0, indices.1, -1)?,
            counts: masks.filled(counts.0, counts.1, 0)?,
        });
    }
    // Masks without pixels overlap as little as clear ones do.
    let masks = match masks.layout.is_empty() {
        true => masks.filled(&[images, count, 1, 1], masks.dtype, 0)?,
        false => masks.reshape(&[images, count, size[0], size[1]])?,
    };
    let threshold = options.score.map(|score| if scores.dtype == DType::F32 { f64::from(score as f32) } else { score });
    let order = visiting_order(&Step::new(scores.reshape(&[images, count])?), threshold, top_k)?;
    let order = Extent::Padded(count).fit(&order.raw, -1)?;
    let op = Op::Mask(MaskOp::Suppress { metric: options.metric, threshold: options.iou as f32, capacity });
    let [indices, counts] = masks.compute_many(&op, &[masks.view(), order.view()], outputs)?;
    Ok(Kept { indices, counts })
}

/// Settles a block of the order at a time, and its kept masks then thin out the rest.
///
/// Within a block, "kept unless a kept one before it overlaps" is repeated until nothing changes. Each repetition
/// settles at least one more mask.
pub(super) fn compose(
    masks: &Step<4, Bool>,
    order: &Step<2>,
    metric: Metric,
    threshold: f32,
    capacity: usize,
) -> Result<Vec<RawTensor>> {
    let [images, count] = order.dims();
    let places = indices(&order.raw, [1, 1, count], 2)?;
    let mut is_kept = order.greater(-1)?;
    for first in (0..count).step_by(BLOCK) {
        let block = first..count.min(first + BLOCK);
        let leaders = masks.gather_padded(1, &order.slice(1, block.clone())?.reshape([images, block.len(), 1, 1])?)?;
        let overlaps = overlap::compose(&leaders, masks, metric)?.gather_padded(2, &order.unsqueeze(1)?)?;
        let is_later = places.slice(2, block.clone())?.permute([0, 2, 1])?.less(&places)?;
        let (hits, waiting) = (overlaps.greater(threshold)?.and(is_later)?, is_kept.clone());
        loop {
            let winners = is_kept.slice(1, block.clone())?;
            is_kept = waiting.and(hits.and(winners.unsqueeze::<3>(2)?)?.any_axis(1)?.squeeze::<2>(1)?.not()?)?;
            if !read_flag(&is_kept.slice(1, block.clone())?.xor(winners)?)? {
                break;
            }
        }
    }
    let ranks = Step::<2>::new(is_kept.raw.cumsum(1, DType::I32)?);
    let padding: Step<2> = full(&order.raw, [images, capacity], DType::I32, -1)?;
    let kept = padding.scatter_padded(1, &is_kept.if_else(&ranks, 0)?.sub(1)?, order, ScatterOp::Set)?;
    Ok(vec![kept.raw, ranks.max_axis(1)?.minimum(capacity)?.raw])
}

pub(super) fn reference(
    masks: Input<'_>,
    order: Input<'_>,
    metric: Metric,
    threshold: f32,
    capacity: usize,
) -> Result<Vec<HostData>> {
    let ([images, count, height, width], pixels) = (masks.dims(), set_pixels(masks)?);
    let (mut indices, mut counts) = (filled(-1i32, images * capacity)?, filled(0i32, images)?);
    for (image, order) in elements::<i32>(order)?.chunks(count).enumerate() {
        let mask = |index: i32| &pixels[(image * count + index as usize) * height * width..][..height * width];
        let (kept, mut len) = (&mut indices[image * capacity..][..capacity], 0);
        for &candidate in order.iter().filter(|&&index| index >= 0) {
            let suppresses = |&earlier: &i32| overlap::of_pair(mask(earlier), mask(candidate), metric) > threshold;
            if len < capacity && !kept[..len].iter().any(suppresses) {
                kept[len] = candidate;
                len += 1;
            }
        }
        counts[image] = len as i32;
    }
    Ok(vec![indices.into(), counts.into()])
}
