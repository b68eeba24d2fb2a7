//! Local maxima that lie apart.

use std::cmp::Ordering::{Equal, Greater};

use super::steps::{Ranking, either_side, flat};
use super::window::window;
use super::{compute, volumes};
use crate::backend::SegmentOp;
use crate::compose::Step;
use crate::error::{bail, ensure};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, compare, elements, is_nan, scalars};
use crate::{AnyKind, Bool, DType, HostData, Result, Scalar, SortOrder};

/// The options of [`peaks`](crate::Segmentation::peaks). The default is every peak above its image's least value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct PeakOptions {
    threshold: Option<Scalar>,
    max: Option<usize>,
}

impl PeakOptions {
    /// Takes only the elements that are [`greater`](crate::Tensor::greater) than `threshold`, which is not NaN.
    pub fn threshold(self, threshold: impl Into<Scalar>) -> Self {
        Self { threshold: Some(threshold.into()), ..self }
    }

    /// Keeps each image's best `count` peaks.
    pub fn max(self, count: usize) -> Self {
        Self { max: Some(count), ..self }
    }
}

pub(super) fn run(image: &RawTensor, min_distance: &[usize], options: PeakOptions) -> Result<RawTensor> {
    let distances = match *min_distance {
        [y, x] => [0, y, x],
        [z, y, x] => [z, y, x],
        _ => bail!(InvalidArgument, "min_distance {min_distance:?} must have 2 or 3 numbers"),
    };
    ensure!(!options.threshold.is_some_and(is_nan), InvalidArgument, "the threshold is NaN");
    image.check_indexable(image.layout.len(), "elements")?;
    let [images] = volumes([image], min_distance.len())?;
    if image.layout.is_empty() {
        return image.filled(&[0, image.rank()], DType::I32, 0);
    }
    let images = Step::<4, AnyKind>::new(images.contiguous()?);
    let rows = flat(&images)?;
    let candidates = match options.threshold {
        Some(threshold) => rows.greater(threshold)?,
        None if image.dtype.is_float() => {
            rows.greater(rows.equal(&rows)?.if_else(&rows, f64::INFINITY)?.min_axis(1)?)?
        }
        None => rows.greater(rows.min_axis(1)?)?,
    };
    let reach = std::array::from_fn(|axis| distances[axis].min(images.shape()[axis + 1] - 1));
    let inputs = [&images.raw, &candidates.reshape(images.dims())?.raw];
    let is_peak = compute(SegmentOp::Peaks { reach }, inputs, image.shape(), DType::Bool)?;

    let found = true_places(&is_peak)?;
    let order = best_first(&rows, &found, options.max)?;
    is_peak.nonzero(found.len())?.gather(0, &order.unsqueeze::<2>(1)?.raw)
}

/// The row-major indices of a mask's true elements.
fn true_places(mask: &RawTensor) -> Result<Step<1>> {
    Step::<1, Bool>::new(mask.reshape(&[mask.layout.len()])?).nonzero()?.squeeze(1)
}

/// The order of the elements `found` in `rows`: by row, and by falling value. Each row keeps at most `max` of them.
fn best_first(rows: &Step<2, AnyKind>, found: &Step<1>, max: Option<usize>) -> Result<Step<1>> {
    let ([count, size], total) = (rows.dims(), found.len());
    let mut order = rows.reshape([count * size])?.gather_padded(0, found)?.argsort(0, SortOrder::Descending)?;
    let max = max.unwrap_or(total).min(total);
    if count == 1 {
        return order.slice(0, ..max);
    }
    let owners = found.div(size)?;
    order = order.gather_padded(0, &owners.gather_padded(0, &order)?.argsort(0, SortOrder::Ascending)?)?;
    if max == total {
        return Ok(order);
    }
    // The owners rise, so an element is among the first `max` of its row if the one so far before it is in another.
    let is_kept = owners.slice(0, max..)?.not_equal(owners.slice(0, ..total - max)?)?.pad_constant([[max, 0]], true)?;
    order.gather_padded(0, &true_places(&is_kept.raw)?)
}

/// Sorts each image, which settles the ties, and looks for the first place within reach. Each round doubles the window.
pub(super) fn compose(image: &RawTensor, candidates: &RawTensor, reach: [usize; 3]) -> Result<RawTensor> {
    let (candidates, [least, _]) = (Step::<4, Bool>::new(candidates.clone()), Scalar::extremes(image.dtype));
    let values = candidates.if_else(&Step::<4, AnyKind>::new(image.clone()), least)?;
    let places = Ranking::new(&flat(&values)?, SortOrder::Descending)?.places.reshape(values.dims())?;
    let mut first = places.clone();
    for (axis, reach) in (1..4).zip(reach) {
        let mut covered = 0;
        while covered < reach {
            let offset = (covered + 1).min(reach - covered);
            let [before, after] = either_side(&first, axis, offset, i32::MAX)?;
            (first, covered) = (first.minimum(before)?.minimum(after)?, covered + offset);
        }
    }
    Ok(first.equal(places)?.and(candidates)?.raw)
}

pub(super) fn reference(image: Input<'_>, candidates: Input<'_>, reach: [usize; 3]) -> Result<HostData> {
    let (values, candidates) = (scalars(image)?, elements::<bool>(candidates)?);
    let is_beaten = |index: usize| {
        window(image.dims(), index, reach).any(|(other, _)| match compare(values[other], values[index]) {
            Some(Equal) => other < index,
            order => order == Some(Greater),
        })
    };
    Ok(try_collect((0..values.len()).map(|index| candidates[index] && !is_beaten(index)))?.into())
}
