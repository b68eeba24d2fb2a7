//! Integer arithmetic that wraps, in `i64`. No step overflows, as candle would panic in a debug build.
//!
//! Narrow values have room in an `i64`. Those of 64 bits are split into halves that have.

use candle_core::DType::{I64, U8, U32};
use candle_core::{Result, Tensor};
use ocelli_core::DType;

use super::constant;

/// The weight of the high half.
const HALF: i64 = 1 << 32;

fn low_half(x: &Tensor) -> Result<Tensor> {
    x.to_dtype(U32)?.to_dtype(I64)
}

/// The signed high half and the unsigned low one.
fn split(x: &Tensor) -> Result<(Tensor, Tensor)> {
    let low = low_half(x)?;
    Ok((x.sub(&low)?.div(&constant(x, HALF)?)?, low))
}

/// `high * 2³² + low`, wrapped. Either may have outgrown its half.
fn join(high: &Tensor, low: &Tensor) -> Result<Tensor> {
    let (carry, low) = split(low)?;
    wrap(&high.add(&carry)?, DType::I32)?.mul(&constant(high, HALF)?)?.add(&low)
}

/// `x` without its remainder by `step`.
fn truncate(x: &Tensor, step: i64) -> Result<Tensor> {
    x.div(&constant(x, step)?)?.mul(&constant(x, step)?)
}

/// The value of `dtype` that has the low bits of `x`.
pub(super) fn wrap(x: &Tensor, dtype: DType) -> Result<Tensor> {
    match dtype {
        DType::U8 => x.to_dtype(U8),
        DType::U32 => x.to_dtype(U32),
        DType::U64 | DType::I64 => Ok(x.clone()),
        _ => {
            let (low, values) = (low_half(x)?, 1i64 << (8 * dtype.size()));
            let low = if values < HALF { low.sub(&truncate(&low, values)?)? } else { low };
            if dtype.is_signed() {
                low.lt(values / 2)?.where_cond(&low, &low.sub(&constant(x, values)?)?)
            } else {
                Ok(low)
            }
        }
    }
}

/// Applies a function that only adds and subtracts its operands' elements. The result wraps at 64 bits.
pub(super) fn linear(
    operands: &[&Tensor],
    dtype: DType,
    apply: impl Fn(&[Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    if dtype.size() < 8 {
        return apply(&operands.iter().map(|x| x.to_dtype(I64)).collect::<Result<Vec<_>>>()?);
    }
    let (highs, lows): (Vec<_>, Vec<_>) = operands.iter().map(|x| split(x)).collect::<Result<_>>()?;
    join(&apply(&highs)?, &apply(&lows)?)
}

pub(super) fn add(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    wrap(&linear(&[a, b], dtype, |x| x[0].add(&x[1]))?, dtype)
}

pub(super) fn sub(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    wrap(&linear(&[a, b], dtype, |x| x[0].sub(&x[1]))?, dtype)
}

pub(super) fn mul(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    let (a, b) = (a.to_dtype(I64)?, b.to_dtype(I64)?);
    if dtype.size() < 4 || dtype == DType::I32 {
        return wrap(&a.mul(&b)?, dtype);
    }
    // The product of two unsigned halves could overflow, so one borrows from its high half to be signed.
    let ((a_high, a_low), b_low) = (split(&a)?, wrap(&b, DType::I32)?);
    let b_high = split(&b)?.0.add(&b_low.lt(0i64)?.to_dtype(I64)?)?;
    let high = low_half(&a_high.mul(&b_low)?)?.add(&low_half(&a_low.mul(&b_high)?)?)?;
    wrap(&join(&high, &a_low.mul(&b_low)?)?, dtype)
}

pub(super) fn div(a: &Tensor, b: &Tensor, dtype: DType) -> Result<Tensor> {
    if dtype == DType::U64 {
        // Twice the quotient of half the dividend is at most 1 short.
        let half = div(&halve_unsigned(a)?, &b.maximum(0i64)?, DType::I64)?;
        let even = add(&half, &half, dtype)?;
        let is_short = flip_sign(&sub(a, &mul(&even, b, dtype)?, dtype)?)?.ge(&flip_sign(b)?)?;
        return even.add(&is_short.minimum(&b.ne(0i64)?)?.to_dtype(I64)?);
    }
    // A division by 0 or -1 can trap, and gives what the product does.
    let (a, b) = (a.to_dtype(I64)?, b.to_dtype(I64)?);
    let (traps, one) = (b.eq(0i64)?.maximum(&b.eq(-1i64)?)?, constant(&b, 1i64)?);
    mul(&a.div(&traps.where_cond(&one, &b)?)?, &traps.where_cond(&b, &one)?, dtype)
}

/// Flips the top bit, which turns the order of `u64` into that of `i64`, and back.
pub(super) fn flip_sign(x: &Tensor) -> Result<Tensor> {
    let top = constant(x, i64::MIN)?;
    x.lt(0i64)?.where_cond(&x.minimum(-1i64)?.sub(&top)?, &x.maximum(0i64)?.add(&top)?)
}

/// Shifts the bits right by one.
fn halve_unsigned(x: &Tensor) -> Result<Tensor> {
    let (high, low) = split(x)?;
    low_half(&high)?.mul(&constant(x, HALF / 2)?)?.add(&low.div(&constant(x, 2i64)?)?)
}

/// The nearest `float` to a `u64`. One with the top bit is halved, and keeps in its last bit whether any was lost.
pub(super) fn unsigned_to_float(x: &Tensor, float: candle_core::DType) -> Result<Tensor> {
    let sticky = x.ne(&truncate(x, 4)?)?.to_dtype(I64)?;
    let half = truncate(&halve_unsigned(x)?, 2)?.add(&sticky)?.to_dtype(float)?;
    x.lt(0i64)?.where_cond(&half.add(&half)?, &x.to_dtype(float)?)
}
