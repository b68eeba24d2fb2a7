//! The box around each mask.

use super::{as_stack, set_pixels};
use crate::backend::{MaskOp, Op};
use crate::compose::{Step, indices};
use crate::raw::RawTensor;
use crate::reference::{Input, filled};
use crate::{Bool, DType, HostData, Result};

pub(super) fn bounds(masks: &RawTensor) -> Result<RawTensor> {
    let stack = as_stack(masks)?;
    let shape = [&masks.shape()[..masks.rank() - 2], &[4]].concat();
    if masks.layout.is_empty() {
        return masks.filled(&shape, DType::I32, 0);
    }
    let [boxes] = stack.compute_many(&Op::Mask(MaskOp::Bounds), &[stack.view()], [(&shape, DType::I32)])?;
    Ok(boxes)
}

/// The first and the last of the columns, and of the rows, that have a pixel.
pub(super) fn compose(masks: &Step<3, Bool>) -> Result<RawTensor> {
    let ends = |across: usize| -> Result<[Step<2>; 2]> {
        let is_used = masks.any_axis(across)?.squeeze::<2>(across)?;
        let places = indices(&masks.raw, is_used.dims(), 1)?;
        Ok([is_used.argmax_axis(1)?, is_used.if_else(&places, 0)?.max_axis(1)?])
    };
    let ([left, right], [top, bottom]) = (ends(1)?, ends(2)?);
    Ok(Step::concat([&left, &top, &right, &bottom], 1)?.raw)
}

pub(super) fn reference(masks: Input<'_>) -> Result<HostData> {
    let [count, height, width] = masks.dims();
    let mut boxes = filled(0i32, count * 4)?;
    for (mask, bounds) in set_pixels(masks)?.chunks(height * width).zip(boxes.as_chunks_mut().0) {
        let set = || (0..mask.len()).filter(|&index| mask[index]);
        let (columns, rows) = (|| set().map(|index| index % width), || set().map(|index| index / width));
        *bounds = [columns().min(), rows().min(), columns().max(), rows().max()].map(|end| end.unwrap_or(0) as i32);
    }
    Ok(boxes.into())
}
