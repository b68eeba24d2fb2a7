//! The watershed from markers, by [four rules](crate::Segmentation::watershed) that leave one answer.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::steps::{Ranking, among_neighbours, flat, until_stable};
use super::window::{neighbours, spread};
use super::{compute, volumes};
use crate::Reconstruction::Erosion;
use crate::backend::SegmentOp;
use crate::compose::{Step, full, indices, read_flag};
use crate::error::ensure;
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, beats, compare, elements, integers, scalars};
use crate::{AnyKind, Bool, Border, Connectivity, DType, HostData, Result, Scalar, ScatterOp, SortOrder};

pub(super) fn run(
    image: &RawTensor,
    markers: &RawTensor,
    mask: Option<&RawTensor>,
    connectivity: Connectivity,
) -> Result<RawTensor> {
    let mask = mask.map_or_else(|| image.filled(image.shape(), DType::Bool, true), |mask| Ok(mask.clone()))?;
    let inputs = volumes([image, markers, &mask], connectivity.spatial_rank())?;
    if image.dtype.is_float() {
        let values = Step::<4, AnyKind>::new(inputs[0].clone());
        let is_refused = values.not_equal(&values)?.and(Step::<4, Bool>::new(inputs[2].clone()))?;
        ensure!(!read_flag(&is_refused)?, InvalidArgument, "the image {image} holds NaN; leave it out with a mask");
    }
    compute(SegmentOp::Watershed { connectivity }, inputs.each_ref(), image.shape(), markers.dtype)
}

/// Finds the levels by reconstruction and the steps by relaxation, and then jumps along pointers to the markers.
///
/// An element has fewer steps than its level has elements. So the number of elements of lower level, plus its steps, is
/// one `i32` key with the order of (level, steps). The rounds follow the longest path, and then the widest plateau.
pub(super) fn compose([image, markers, mask]: [&RawTensor; 3], connectivity: Connectivity) -> Result<RawTensor> {
    let (mask, markers) = (Step::<4, Bool>::new(mask.clone()), Step::<4>::new(markers.clone()));
    let markers = mask.if_else(&markers, 0)?;
    let (is_marker, dims, [_, greatest]) = (markers.not_equal(0)?, mask.dims(), Scalar::extremes(image.dtype));
    let floor = mask.if_else(&Step::<4, AnyKind>::new(image.clone()), greatest)?;
    let op = SegmentOp::Reconstruct { connectivity, method: Erosion };
    let levels = compute(op, [&is_marker.if_else(&floor, greatest)?.raw, &floor.raw], &dims, image.dtype)?;

    const UNREACHED: i32 = i32::MAX;
    let least_around = |keys: &Step<4>| among_neighbours(keys, connectivity, Erosion);
    let lower = count_lower(&flat(&Step::new(levels))?)?.reshape(dims)?;
    let has_no_steps = least_around(&lower)?.less(&lower)?.and(&mask)?.or(&is_marker)?;
    let is_open = mask.xor(&has_no_steps)?;
    let keys = until_stable(has_no_steps.if_else(&lower, UNREACHED)?, |keys| {
        let least = least_around(keys)?;
        least.less(keys)?.and(&is_open)?.if_else(&least.add(1)?, keys)
    })?;

    let Ranking { order, places } = Ranking::new(&flat(&keys)?, SortOrder::Ascending)?;
    let parents = order.gather_padded(1, &flat(&least_around(&places.reshape(dims)?)?)?)?;
    let is_root = flat(&keys.equal(UNREACHED)?.or(&is_marker)?)?;
    let parents = is_root.if_else(&indices(image, parents.dims(), 1)?, parents)?;
    let roots = until_stable(parents, |parents| parents.gather_padded(1, parents))?;
    Ok(flat(&markers)?.gather_padded(1, &roots)?.reshape(dims)?.raw)
}

/// For each element, how many of its row are less.
fn count_lower(rows: &Step<2, AnyKind>) -> Result<Step<2>> {
    let Ranking { order, places } = Ranking::new(rows, SortOrder::Ascending)?;
    let sorted = rows.gather_padded(1, &order)?;
    let before = sorted.pad([[0, 0], [1, 0]], Border::Replicate)?.slice(1, ..rows.shape()[1])?;
    let groups = Step::<2>::new(sorted.not_equal(before)?.raw.cumsum(1, DType::I32)?);
    let none: Step<2> = full(&rows.raw, rows.dims(), DType::I32, i32::MAX)?;
    let starts = none.scatter_padded(1, &groups, indices(&rows.raw, rows.dims(), 1)?, ScatterOp::Min)?;
    starts.gather_padded(1, &groups.gather_padded(1, &places)?)
}

pub(super) fn reference([image, markers, mask]: [Input<'_>; 3], connectivity: Connectivity) -> Result<HostData> {
    let (dims, values, inside) = (image.dims(), scalars(image)?, elements::<bool>(mask)?);
    let (mut labels, all) = (integers(markers)?, 0..values.len());
    let is_marker = try_collect(all.clone().map(|index| inside[index] && labels[index] != 0))?;

    // Rule 1. What has no level is not reached.
    let mut levels = try_collect(all.clone().map(|index| is_marker[index].then_some(values[index])))?;
    spread(dims, connectivity, |from, to| {
        let Some(level) = levels[from].filter(|_| inside[to]) else { return false };
        let offered = if beats(values[to], level, Greater) { values[to] } else { level };
        levels[to].is_none_or(|old| beats(offered, old, Less)).then(|| levels[to] = Some(offered)).is_some()
    })?;
    let by_level = |a: usize, b: usize| compare(levels[a]?, levels[b]?);

    // Rule 2.
    let has_lower = |index| neighbours(dims, index, connectivity).any(|other| by_level(other, index) == Some(Less));
    let mut steps =
        try_collect(all.clone().map(|index| if is_marker[index] || has_lower(index) { 0 } else { all.end }))?;
    spread(dims, connectivity, |from, to| {
        let offered = steps[from] + 1;
        (by_level(from, to) == Some(Equal) && offered < steps[to]).then(|| steps[to] = offered).is_some()
    })?;

    // Rules 3 and 4. `min_by` takes the first of equals.
    let parent = |index: usize| {
        let reached = neighbours(dims, index, connectivity).filter(|&other| by_level(other, index).is_some());
        reached.min_by(|&a, &b| by_level(a, b).unwrap_or(Equal).then(steps[a].cmp(&steps[b])))
    };
    let parents = try_collect(all.clone().map(|index| parent(index).filter(|_| !is_marker[index])))?;
    all.filter(|&index| !is_marker[index]).for_each(|index| labels[index] = 0);
    spread(dims, connectivity, |from, to| {
        (parents[to] == Some(from) && labels[to] != labels[from]).then(|| labels[to] = labels[from]).is_some()
    })?;
    HostData::from_scalars(markers.dtype, labels.into_iter().map(Scalar::Int))
}
