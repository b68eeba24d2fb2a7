//! Where boxes lie: their corners, and their place in a picture before its letterbox.

use crate::compose::Step;
use crate::error::ensure;
use crate::nms::check_columns;
use crate::raw::RawTensor;
use crate::{ANY_RANK, BoxFormat, Float, Placement, Result, Scalar};

type Floats = Step<ANY_RANK, Float>;

pub(super) fn corners(boxes: RawTensor) -> Result<RawTensor> {
    check_columns(&boxes, BoxFormat::Rotated)?;
    let (last, boxes) = (boxes.rank() - 1, Floats::new(boxes));
    let column = |index: usize| boxes.slice(last, index..=index);
    let across = column(2)?.mul(constants(&boxes, [-0.5, -0.5, 0.5, 0.5])?)?;
    let down = column(3)?.mul(constants(&boxes, [0.5, -0.5, -0.5, 0.5])?)?;
    let (cos, sin) = (column(4)?.cos()?, column(4)?.sin()?);
    let x = across.mul(&cos)?.sub(down.mul(&sin)?)?.add(column(0)?)?;
    let y = across.mul(sin)?.add(down.mul(cos)?)?.add(column(1)?)?;
    Ok(Floats::stack::<ANY_RANK>([&x, &y], last + 1)?.raw)
}

pub(super) fn scale(boxes: RawTensor, format: BoxFormat, placement: Placement) -> Result<RawTensor> {
    let ([left, top], [height, width]) = ([placement.left, placement.top], placement.picture);
    let ([left, top, width, height], scale) = ([left, top, width, height].map(|pixels| pixels as f64), placement.scale);
    ensure!((1e-12..=1e12).contains(&scale), InvalidArgument, "the scale is {scale}, but must be within 1e-12..=1e12");
    check_columns(&boxes, format)?;
    // Unlike a quotient, a product is the same on every backend.
    let (boxes, by) = (Floats::new(boxes), scale.recip());
    if format == BoxFormat::Rotated {
        let moved = boxes.sub(constants(&boxes, [left, top, 0.0, 0.0, 0.0])?)?;
        return Ok(moved.mul(constants(&boxes, [by, by, by, by, 1.0])?)?.raw);
    }
    let corners =
        boxes.convert_boxes(format, BoxFormat::Xyxy)?.sub(constants(&boxes, [left, top, left, top])?)?.mul(by)?;
    let clipped = corners.clamp(0, constants(&boxes, [width, height, width, height])?)?;
    Ok(clipped.convert_boxes(BoxFormat::Xyxy, format)?.raw)
}

/// A vector with the dtype and the device of `boxes`.
fn constants<const N: usize>(boxes: &Floats, values: [f64; N]) -> Result<Floats> {
    boxes.raw.vector(boxes.dtype(), values.into_iter().map(Scalar::from)).map(Floats::new)
}
