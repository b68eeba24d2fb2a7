//! Linear filters: a correlation is one pass of weighted sums, and a Gaussian blur is one along each axis.

use super::pixels::{check_blendable, ends, rounded, rounded_quotient, run};
use super::{FrameOptions, weights};
use crate::axes::{spatial_axes, with_channels};
use crate::backend::{FilterSpec, FrameOp, Weights};
use crate::compose::{Step, full};
use crate::error::ensure;
use crate::host::try_collect;
use crate::limits::{MAX_SIGMA, MAX_WEIGHTS};
use crate::raw::RawTensor;
use crate::reference::{Input, floats};
use crate::{AnyKind, Border, DType, HostData, Result, Scalar};

pub(super) fn gaussian_blur(image: &RawTensor, sigmas: &[f64], options: FrameOptions) -> Result<RawTensor> {
    ensure!(matches!(sigmas.len(), 2 | 3), InvalidArgument, "it takes a sigma for each of 2 or 3 axes, not {sigmas:?}");
    for sigma in sigmas {
        ensure!(sigma.is_finite() && *sigma >= 0.0, InvalidArgument, "the sigma {sigma} is negative or not finite");
        ensure!(*sigma <= MAX_SIGMA, Limit, "the sigma {sigma} is more than {MAX_SIGMA}");
    }
    filter(image, sigmas.len(), options, &|sides, border| {
        // The order is depth, width, height: a kernel then makes the last two in one sweep over the rows.
        let axes = [0usize, 2, 1].into_iter().filter_map(|axis| Some((axis, (axis + sigmas.len()).checked_sub(3)?)));
        let passes = axes.map(|(axis, index)| weights::gaussian(sigmas[index], axis, sides[axis], border));
        passes.filter(|pass| pass.values.len() > 1).collect()
    })
}

pub(super) fn correlate(image: &RawTensor, rows: &[&[f64]], options: FrameOptions) -> Result<RawTensor> {
    let (height, width) = (rows.len(), rows.first().map_or(0, |row| row.len()));
    let is_grid = width > 0 && rows.iter().all(|row| row.len() == width);
    ensure!(is_grid, InvalidArgument, "the weights must be one or more rows of one length, which is not 0");
    ensure!(height.saturating_mul(width) <= MAX_WEIGHTS, Limit, "{height}x{width} weights are more than {MAX_WEIGHTS}");
    for &weight in rows.iter().copied().flatten() {
        let float = image.dtype.working_float();
        let is_finite = weight.is_finite() && Scalar::Float(weight).fit_dtype(float).is_ok();
        ensure!(is_finite, InvalidArgument, "the weight {weight:e} is no finite {float}");
    }
    filter(image, 2, options, &|_, _| vec![Weights { shape: [1, height, width], values: rows.concat() }])
}

/// Runs the passes that `passes` makes for the image's `[D, H, W]` and its border.
fn filter(
    image: &RawTensor,
    spatial_rank: usize,
    options: FrameOptions,
    passes: &dyn Fn([usize; 3], Border) -> Vec<Weights>,
) -> Result<RawTensor> {
    check_blendable(image)?;
    let (border, fill) = options.outside(Border::Reflect, image.dtype)?;
    let shape @ [_, depth, height, width, _] =
        with_channels(image, spatial_axes(image, spatial_rank, options.channels)?);
    let passes = if image.layout.is_empty() { Vec::new() } else { passes([depth, height, width], border) };
    if passes.is_empty() {
        return Ok(image.clone());
    }
    run(FrameOp::Filter(weights::spec(image, passes, border, fill)?), &image.reshape(&shape)?, image.shape())
}

/// Each pass, with the steps to which integers are rounded after it.
fn passes(spec: &FilterSpec) -> impl Iterator<Item = (&Weights, u32)> {
    spec.passes.iter().zip((0..spec.passes.len()).rev().map(|later| if later > 0 { FilterSpec::STEPS } else { 1 }))
}

/// Adds up shifted views of the padded image. Integers are counted in whole steps, and their weights in whole units.
pub(super) fn compose(image: &RawTensor, spec: &FilterSpec) -> Result<RawTensor> {
    let (dtype, unit) = (image.dtype, 1i64 << spec.bits);
    let integer = if spec.is_wide { DType::I64 } else { DType::I32 };
    let working = if dtype.is_float() { dtype } else { integer };
    let (mut values, mut steps) = (Step::<5, AnyKind>::new(image.cast(working)?), 1);
    for (weights, next_steps) in passes(spec) {
        let [z, y, x] = weights.shape.map(|side| [side / 2, (side - 1) / 2]);
        let fill = Scalar::Float(spec.fill.cast::<f64>() * steps as f64);
        let padded = values.raw.pad(&[[0, 0], z, y, x, [0, 0]], spec.border, fill)?;
        let mut sums: Step<5, AnyKind> = full(image, values.dims(), working, 0)?;
        for (cell, weight) in weights.taps() {
            let shift =
                |view: RawTensor, (axis, first): (usize, usize)| view.slice(axis, first..first + image.shape()[axis]);
            let shifted = Step::<5, AnyKind>::new((1..).zip(cell).try_fold(padded.clone(), shift)?);
            sums = shifted.affine(weight * unit as f64, &sums)?;
        }
        if dtype.is_int() {
            let next_steps = i64::from(next_steps);
            sums = rounded_quotient(&sums, unit * steps / next_steps, ends(dtype).map(|end| end * next_steps))?;
            steps = next_steps;
        }
        values = sums;
    }
    values.raw.cast(dtype)
}

pub(super) fn reference(image: Input<'_>, spec: &FilterSpec) -> Result<HostData> {
    let [_, depth, height, width, channels] = image.dims();
    let axes = [(depth, height * width * channels), (height, width * channels), (width, channels)];
    let mut values = floats(image)?;
    for (weights, steps) in passes(spec) {
        let neighbour = |index: usize, cell: [usize; 3]| {
            (0..3).filter(|&axis| weights.shape[axis] > 1).try_fold(index, |index, axis| {
                let (side, stride) = axes[axis];
                let here = index / stride % side;
                let there =
                    spec.border.source((here + cell[axis]) as isize - weights.shape[axis] as isize / 2, side)?;
                Some(index - here * stride + there * stride)
            })
        };
        let sum = |index| {
            let term =
                |(cell, weight): (_, f64)| weight * neighbour(index, cell).map_or(spec.fill.cast(), |at| values[at]);
            rounded(weights.taps().map(term).sum(), image.dtype, steps)
        };
        values = try_collect((0..values.len()).map(sum))?;
    }
    HostData::from_scalars(image.dtype, values.into_iter().map(Scalar::Float))
}
