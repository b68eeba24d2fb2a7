//! Bilinear sampling along an affine map, of which a resize is a case.

mod compose;
mod reference;

use std::ops::Range;

pub(super) use compose::compose;
pub(super) use reference::reference;

use super::FrameOptions;
use super::pixels::{check_blendable, handed, run};
use crate::axes::{spatial_axes, with_channels};
use crate::backend::{FrameOp, WarpSpec};
use crate::error::ensure;
use crate::limits::MAX_WARP_REACH;
use crate::raw::RawTensor;
use crate::{Border, DType, Result, Scalar};

type Matrix = [[f64; 3]; 2];

/// Warps every image by the one matrix, or if `is_batch` gives the result a first axis of the matrices.
pub(super) fn warp_affine(
    image: &RawTensor,
    matrices: &[Matrix],
    is_batch: bool,
    size: [usize; 2],
    options: FrameOptions,
) -> Result<RawTensor> {
    check_blendable(image)?;
    let (border, fill) = options.outside(Border::Constant, image.dtype)?;
    let is_known = matches!(border, Border::Constant | Border::Replicate);
    ensure!(is_known, InvalidArgument, "a warp's border is Constant or Replicate, not {border:?}");
    let spatial = spatial_axes(image, 2, options.channels)?;
    let (batch, channels) = (&image.shape()[..spatial.start], &image.shape()[spatial.end..]);
    let (sources, inner) = batch.split_first().filter(|_| is_batch).map_or((1, batch), |(&first, rest)| (first, rest));
    let count = matrices.len();
    ensure!(
        sources == 1 || sources == count,
        Shape,
        "for {count} matrices, the first axis of {image} must be {count} or 1"
    );

    let shape = [&[count][..usize::from(is_batch)], inner, &size, channels].concat();
    let spec = spec(image.dtype, matrices, size, (border == Border::Constant).then_some(fill))?;
    if image.layout.is_empty() {
        ensure!(spec.fill.is_some() || shape.contains(&0), Shape, "{image} has no pixel to make {size:?} from");
        return image.filled(&shape, image.dtype, fill);
    }
    let [images, _, height, width, channels] = with_channels(image, spatial);
    run(FrameOp::Warp(spec), &image.reshape(&[sources, images / sources, height, width, channels])?, &shape)
}

/// Resizes the `spatial` axes of an image, which is empty only if the result is.
pub(crate) fn resize(image: &RawTensor, spatial: Range<usize>, size: [usize; 2]) -> Result<RawTensor> {
    check_blendable(image)?;
    let shape = [&image.shape()[..spatial.start], &size, &image.shape()[spatial.end..]].concat();
    let [images, _, height, width, channels] = with_channels(image, spatial);
    if [height, width] == size {
        return Ok(image.clone());
    }
    if shape.contains(&0) {
        return image.filled(&shape, image.dtype, 0);
    }
    let op = FrameOp::Warp(scaling(image.dtype, [height, width], size)?);
    run(op, &image.reshape(&[1, images, height, width, channels])?, &shape)
}

/// The warp that resizes with half-pixel centres.
pub(super) fn scaling(dtype: DType, from: [usize; 2], to: [usize; 2]) -> Result<WarpSpec> {
    let [y, x] = [0, 1].map(|axis| from[axis] as f64 / to[axis] as f64);
    spec(dtype, &[[[x, 0.0, (x - 1.0) / 2.0], [0.0, y, (y - 1.0) / 2.0]]], to, None)
}

fn spec(dtype: DType, matrices: &[Matrix], size: [usize; 2], fill: Option<Scalar>) -> Result<WarpSpec> {
    let fits = size.iter().all(|&side| side <= MAX_WARP_REACH);
    ensure!(fits, Limit, "a side of {size:?} is more than {MAX_WARP_REACH}");
    let bits = match handed(dtype) {
        DType::U8 | DType::I8 => WarpSpec::BYTE_BITS,
        DType::U16 | DType::I16 => WarpSpec::SHORT_BITS,
        // The maps' own rounding adds up along both sides. Left in, it would move an output off a pixel's centre.
        DType::F64 => (WarpSpec::UNIT_BITS - 2 - (size[0] + size[1] + 1).ilog2()).max(f32::MANTISSA_DIGITS),
        _ => f32::MANTISSA_DIGITS,
    };
    let in_units = |entry: f64| (entry * (1u64 << WarpSpec::UNIT_BITS) as f64).round() as i64;
    // With half a step more, rounding a position down gives the nearest.
    let half_step = (1 << (WarpSpec::UNIT_BITS - bits)) / 2;
    let mut maps = Vec::new();
    maps.try_reserve_exact(matrices.len())?;
    for matrix in matrices {
        let is_finite = matrix.as_flattened().iter().all(|entry| entry.is_finite());
        ensure!(is_finite, InvalidArgument, "the matrix {matrix:?} is not finite");
        let [height, width] = size.map(|side| side.max(1) as f64);
        let reach = matrix.map(|[x, y, shift]| x.abs() * width + y.abs() * height + shift.abs());
        let is_near = reach.iter().all(|&reach| reach <= MAX_WARP_REACH as f64);
        ensure!(is_near, Limit, "over {size:?}, the matrix {matrix:?} reaches farther than {MAX_WARP_REACH} pixels");
        maps.push(matrix.map(|[x, y, shift]| [in_units(x), in_units(y), in_units(shift) + half_step]));
    }
    Ok(WarpSpec { maps, size, fill, bits })
}
