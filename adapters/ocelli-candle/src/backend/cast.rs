//! Casts as Rust's `as`, and the dtypes in which floats are computed.

use candle_core::DType::{F32, F64, I64};
use candle_core::{Result, Tensor};
use ocelli_core::DType;

use super::{constant, integers};

/// Floats in their working precision, which is `f32` for the halves.
pub(super) fn widen(x: &Tensor) -> Result<Tensor> {
    x.to_dtype(if x.dtype() == F64 { F64 } else { F32 })
}

/// Floats in the widest type of their device, as candle adds them in one long chain.
pub(super) fn widen_to_sum(x: &Tensor) -> Result<Tensor> {
    x.to_dtype(if x.device().is_metal() { F32 } else { F64 })
}

pub(super) fn cast(x: &Tensor, from: DType, to: DType) -> Result<Tensor> {
    let float = if to == DType::F64 { F64 } else { F32 };
    match to {
        DType::Bool => x.ne(0u8),
        _ if to.is_float() && from == DType::U64 => integers::unsigned_to_float(x, float),
        _ if to.is_float() => if from.is_float() { widen(x)? } else { x.clone() }.to_dtype(float),
        _ if from.is_float() => saturate(&widen(x)?, to),
        _ => integers::wrap(&x.to_dtype(I64)?, to),
    }
}

fn saturate(x: &Tensor, to: DType) -> Result<Tensor> {
    let x = x.eq(x)?.where_cond(x, &constant(x, 0u8)?)?;
    let whole = x.to_dtype(I64)?;
    if to == DType::U64 {
        let top = constant(&x, 2f64.powi(63))?;
        return x.lt(&top)?.where_cond(&whole.maximum(0i64)?, &integers::flip_sign(&x.sub(&top)?.to_dtype(I64)?)?);
    }
    let greatest = i64::MAX >> (64 - 8 * to.size() - usize::from(!to.is_signed()));
    whole.clamp(if to.is_signed() { -greatest - 1 } else { 0 }, greatest)
}
