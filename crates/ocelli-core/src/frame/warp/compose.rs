//! A warp from primitives: positions in 64-bit integers, and four gathers.
//!
//! The fill is a rim of one pixel around the image, to which positions are clamped.

use crate::backend::WarpSpec;
use crate::compose::{Step, full};
use crate::frame::pixels::{ends, rounded_quotient};
use crate::limits::MAX_WARP_REACH;
use crate::raw::RawTensor;
use crate::{AnyKind, Border, DType, Result, Scalar};

/// What broadcasts to `[N, K, M / N, height, width, C]`.
type Grid = Step<6, AnyKind>;

pub(crate) fn compose(image: &RawTensor, spec: &WarpSpec) -> Result<RawTensor> {
    let ([sources, images, rows, columns, channels], [height, width]) = (image.view().dims(), spec.size);
    let (dtype, each, rim) = (image.dtype, spec.maps.len() / sources, usize::from(spec.fill.is_some()));
    let rims = [[0, 0], [0, 0], [rim; 2], [rim; 2], [0, 0]];
    let (padded, pitch) = (image.pad(&rims, Border::Constant, spec.fill.unwrap_or(0.into()))?, columns + 2 * rim);
    let pixels = padded.reshape(&[sources, images, (rows + 2 * rim) * pitch, channels])?;
    image.check_indexable(pixels.shape()[2] + pitch, "pixels to sample")?;

    let unit = 1i64 << spec.bits;
    let integer = if dtype.size() == 1 { DType::I32 } else { DType::I64 };
    let working = if dtype.is_float() { dtype } else { integer };
    let locate = |coordinate: usize, side: usize| -> Result<(Grid, Grid)> {
        let [first, last] = [-(rim as i64), (side + rim - 1).min(MAX_WARP_REACH + 1) as i64];
        let position =
            positions(image, spec, coordinate)?.clamp(first << WarpSpec::UNIT_BITS, last << WarpSpec::UNIT_BITS)?;
        let steps = position.sub(first << WarpSpec::UNIT_BITS)?.div(1i64 << (WarpSpec::UNIT_BITS - spec.bits))?;
        let pixel = steps.div(unit)?;
        Ok((pixel.cast_to(DType::I32)?, pixel.affine(-unit, &steps)?.cast_to(working)?))
    };
    let ((x, u), (y, v)) = (locate(0, columns)?, locate(1, rows)?);
    let corners = y.affine(pitch, &x)?.broadcast_to([sources, 1, each, height, width, 1])?;
    let corners: Step<4, AnyKind> = corners.reshape([sources, 1, each * height * width, 1])?;

    let mut sums: Grid = full(image, [1; 6], working, 0)?;
    for (weight, offset) in weights(&u, &v, unit)?.iter().zip([0, 1, pitch, pitch + 1]) {
        let values = pixels.gather(2, &corners.add(offset)?.raw)?.cast(working)?;
        let values = Grid::new(values.reshape(&[sources, images, each, height, width, channels])?);
        let values = if dtype.is_float() { weight.greater(0)?.if_else(&values, 0)? } else { values };
        sums = values.affine(weight, &sums)?;
    }
    let blends = if dtype.is_float() { sums } else { rounded_quotient(&sums, unit * unit, ends(dtype))? };
    blends.raw.cast(dtype)?.move_axis(2, 1)?.reshape(&[sources * each, images, height, width, channels])
}

/// The input's x or y for each output. An axis along which it never changes stays 1 long, as in a resize.
fn positions(image: &RawTensor, spec: &WarpSpec, coordinate: usize) -> Result<Grid> {
    let (sources, [height, width]) = (image.shape()[0], spec.size);
    let factors = |term: usize| -> Result<Grid> {
        let factors = image.vector(DType::I64, spec.maps.iter().map(|map| map[coordinate][term].into()))?;
        Ok(Grid::new(factors.reshape(&[sources, 1, spec.maps.len() / sources, 1, 1, 1])?))
    };
    let mut positions = factors(2)?;
    for (term, axis, side) in [(1, 3, height), (0, 4, width)] {
        if spec.maps.iter().any(|map| map[coordinate][term] != 0) {
            let outputs = positions.raw.along(axis, &image.vector(DType::I64, (0..side).map(Scalar::from))?)?;
            positions = Grid::new(outputs).affine(factors(term)?, &positions)?;
        }
    }
    Ok(positions)
}

/// The weights of a pixel and of its three neighbours, from shares of `unit`. Those of integers add up to its square.
fn weights(u: &Grid, v: &Grid, unit: i64) -> Result<[Grid; 4]> {
    let sides = |steps: &Grid| -> Result<[Grid; 2]> {
        if steps.dtype().is_int() {
            return Ok([steps.affine(-1, unit)?, steps.clone()]);
        }
        let share = steps.mul(1.0 / unit as f64)?;
        Ok([share.affine(-1, 1)?, share])
    };
    let ([left, right], [above, below]) = (sides(u)?, sides(v)?);
    Ok([left.mul(&above)?, right.mul(&above)?, left.mul(&below)?, right.mul(&below)?])
}
