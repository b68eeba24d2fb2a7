//! Non-maximum suppression of masks.

use super::{overlap, set_pixels};
use crate::backend::ScatterOp;
use crate::compose::{Step, full, indices, read_flag};
use crate::raw::RawTensor;
use crate::reference::{Input, elements, filled};
use crate::{Bool, DType, HostData, Metric, Result};

/// The masks of an image that are settled together. Their overlaps with all others are held at once.
const BLOCK: usize = 64;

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
