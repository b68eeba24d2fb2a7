//! What the operations on pictures share: their dtypes, their call, and the rounding of integers.

use crate::backend::{FrameOp, Op};
use crate::compose::Step;
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{AnyKind, DType, Result, Scalar};

/// Checks that blends of the image's values can be exact to one step, which 64 bits cannot give wider integers.
pub(super) fn check_blendable(image: &RawTensor) -> Result<()> {
    let is_blendable = image.dtype.is_float() || (image.dtype.is_int() && image.dtype.size() <= 2);
    ensure!(is_blendable, DType, "it blends floats, or integers of 8 or 16 bits, not {image}; cast it first");
    Ok(())
}

/// The dtype in which a backend is handed pictures of `dtype`.
pub(super) fn handed(dtype: DType) -> DType {
    match dtype {
        DType::Bool => DType::U8,
        DType::F16 | DType::BF16 => DType::F32,
        _ => dtype,
    }
}

/// Runs `op` on `image`, for a result of its dtype. The image is empty only if `shape` is.
pub(super) fn run(op: FrameOp, image: &RawTensor, shape: &[usize]) -> Result<RawTensor> {
    if shape.contains(&0) {
        return image.filled(shape, image.dtype, 0);
    }
    let input = image.cast(handed(image.dtype))?;
    let [output] = image.compute_many(&Op::Frame(op), &[input.view()], [(shape, input.dtype)])?;
    output.cast(image.dtype)
}

/// The least and the greatest value of an integer dtype of up to 16 bits.
pub(super) fn ends(dtype: DType) -> [i64; 2] {
    Scalar::extremes(dtype).map(Scalar::cast)
}

/// `sums / unit` of integers, rounded and saturated. Division truncates, so it is done on what lies above `least`.
pub(super) fn rounded_quotient<const D: usize>(
    sums: &Step<D, AnyKind>,
    unit: i64,
    [least, greatest]: [i64; 2],
) -> Result<Step<D, AnyKind>> {
    let above_least = sums.clamp(least * unit, greatest * unit)?.add(unit / 2 - least * unit)?.div(unit)?;
    if least == 0 { Ok(above_least) } else { above_least.add(least) }
}

/// A reference's result for `dtype`: integers are rounded to `1 / steps`, and a cast then saturates them.
pub(super) fn rounded(value: f64, dtype: DType, steps: u32) -> f64 {
    if dtype.is_float() { value } else { (value * f64::from(steps) + 0.5).floor() / f64::from(steps) }
}
