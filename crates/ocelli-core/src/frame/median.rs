//! The median filter.

use std::cmp::Ordering;

use super::FrameOptions;
use super::pixels::{handed, run};
use crate::axes::{spatial_axes, with_channels};
use crate::backend::{BinaryOp, FrameOp};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::reference::{Input, compare, is_nan, scalars};
use crate::{Border, HostData, Result, Scalar};

pub(super) fn median(image: &RawTensor, side: usize, options: FrameOptions) -> Result<RawTensor> {
    ensure!(matches!(side, 3 | 5), InvalidArgument, "the window's side must be 3 or 5, not {side}");
    let (border, fill) = options.outside(Border::Replicate, image.dtype)?;
    let [images, _, height, width, channels] = with_channels(image, spatial_axes(image, 2, options.channels)?);
    let op = FrameOp::Median { side, border, fill: fill.fit_dtype(handed(image.dtype))? };
    run(op, &image.reshape(&[images, height, width, channels])?, image.shape())
}

/// Sorts each window's rows, which the windows above and below share, and then its columns.
///
/// The median of 3x3 is then that of the rising diagonal. That of 5x5 is the median of three: that diagonal's, the
/// greatest of the diagonal before it, and the least of the one after.
pub(super) fn compose(image: &RawTensor, side: usize, border: Border, fill: Scalar) -> Result<RawTensor> {
    let padded = image.pad(&[[0, 0], [side / 2; 2], [side / 2; 2], [0, 0]], border, fill)?;
    let sorted_along = |values: &RawTensor, axis: usize| {
        sorted((0..side).map(|first| values.slice(axis, first..first + image.shape()[axis])).collect::<Result<_>>()?)
    };
    // The three diagonals around the rising one.
    let mut diagonals = [(); 3].map(|()| Vec::new());
    for (column, values) in sorted_along(&padded, 2)?.iter().enumerate() {
        for (row, value) in sorted_along(values, 1)?.into_iter().enumerate() {
            diagonals.get_mut((row + column + 2).wrapping_sub(side)).into_iter().for_each(|it| it.push(value.clone()));
        }
    }
    let [before, rising, after] = diagonals;
    let middle = sorted(rising)?.swap_remove(side / 2);
    if side == 3 {
        return Ok(middle);
    }
    let fold = |op, values: &[RawTensor]| values[1..].iter().try_fold(values[0].clone(), |a, b| a.binary(op, b.into()));
    Ok(sorted(vec![fold(BinaryOp::Maximum, &before)?, middle, fold(BinaryOp::Minimum, &after)?])?.swap_remove(1))
}

/// Sorts a few tensors elementwise, by insertion. A NaN spreads to all of them.
fn sorted(mut values: Vec<RawTensor>) -> Result<Vec<RawTensor>> {
    for upper in (1..values.len()).flat_map(|last| (1..=last).rev()) {
        let exchange = |op| values[upper - 1].binary(op, (&values[upper]).into());
        (values[upper - 1], values[upper]) = (exchange(BinaryOp::Minimum)?, exchange(BinaryOp::Maximum)?);
    }
    Ok(values)
}

pub(super) fn reference(image: Input<'_>, side: usize, border: Border, fill: Scalar) -> Result<HostData> {
    let ([_, height, width, channels], values) = (image.dims(), scalars(image)?);
    let median = |index: usize| {
        let (row, x) = (index / channels / width, index / channels % width);
        let source =
            |centre: usize, cell: usize, size| border.source((centre + cell) as isize - side as isize / 2, size);
        let value = |cell: usize| match (source(row % height, cell / side, height), source(x, cell % side, width)) {
            (Some(y), Some(x)) => values[((row - row % height + y) * width + x) * channels + index % channels],
            _ => fill,
        };
        let mut window: Vec<_> = (0..side * side).map(value).collect();
        window.iter().copied().find(|&value| is_nan(value)).unwrap_or_else(|| {
            window.sort_by(|&a, &b| compare(a, b).unwrap_or(Ordering::Equal));
            window[side * side / 2]
        })
    };
    HostData::from_scalars(image.dtype, (0..values.len()).map(median))
}
