//! Functions and comparisons of single elements. Those that candle lacks, or rounds otherwise, give `None`.

use candle_core::op::CmpOp;
use candle_core::{Result, Tensor};
use ocelli_core::DType;
use ocelli_core::backend::{BinaryOp, CompareOp, UnaryOp};

use super::cast::widen;
use super::{constant, integers};

/// Values that candle orders as Ocelli orders `x`. Applied twice, this gives `x` back.
pub(super) fn ordered(x: &Tensor, dtype: DType) -> Result<Tensor> {
    if dtype == DType::U64 { integers::flip_sign(x) } else { Ok(x.clone()) }
}

pub(super) fn unary(op: UnaryOp, x: &Tensor, dtype: DType) -> Result<Option<Tensor>> {
    let negated = || integers::sub(&constant(x, 0u8)?, x, dtype);
    Ok(Some(match op {
        UnaryOp::Not => x.eq(0u8)?,
        UnaryOp::Neg if dtype.is_int() => negated()?,
        UnaryOp::Abs if !dtype.is_signed() => x.clone(),
        UnaryOp::Abs if dtype.is_int() => x.maximum(&negated()?)?,
        UnaryOp::Neg => x.neg()?,
        UnaryOp::Abs => x.abs()?,
        UnaryOp::Sqrt => widen(x)?.sqrt()?,
        UnaryOp::Exp => widen(x)?.exp()?,
        UnaryOp::Log => widen(x)?.log()?,
        UnaryOp::Floor => x.floor()?,
        UnaryOp::Ceil => x.ceil()?,
        UnaryOp::Sin => widen(x)?.sin()?,
        UnaryOp::Cos => widen(x)?.cos()?,
        _ => return Ok(None),
    }))
}

pub(super) fn binary(op: BinaryOp, a: &Tensor, b: &Tensor, dtype: DType) -> Result<Option<Tensor>> {
    let extreme = |pick: fn(&Tensor, &Tensor) -> Result<Tensor>| {
        if dtype.is_float() {
            return a.ne(a)?.where_cond(a, &b.ne(b)?.where_cond(b, &pick(a, b)?)?);
        }
        ordered(&pick(&ordered(a, dtype)?, &ordered(b, dtype)?)?, dtype)
    };
    Ok(Some(match op {
        BinaryOp::Minimum | BinaryOp::And => extreme(|a, b| a.minimum(b))?,
        BinaryOp::Maximum | BinaryOp::Or => extreme(|a, b| a.maximum(b))?,
        BinaryOp::Xor => a.ne(b)?,
        BinaryOp::Add if dtype.is_int() => integers::add(a, b, dtype)?,
        BinaryOp::Sub if dtype.is_int() => integers::sub(a, b, dtype)?,
        BinaryOp::Mul if dtype.is_int() => integers::mul(a, b, dtype)?,
        BinaryOp::Div if dtype.is_int() => integers::div(a, b, dtype)?,
        BinaryOp::Add => widen(a)?.add(&widen(b)?)?,
        BinaryOp::Sub => widen(a)?.sub(&widen(b)?)?,
        BinaryOp::Mul => widen(a)?.mul(&widen(b)?)?,
        BinaryOp::Div => widen(a)?.div(&widen(b)?)?,
        _ => return Ok(None),
    }))
}

pub(super) fn compare(op: CompareOp, a: &Tensor, b: &Tensor, dtype: DType) -> Result<Option<Tensor>> {
    let op = match op {
        CompareOp::Equal => CmpOp::Eq,
        CompareOp::NotEqual => CmpOp::Ne,
        CompareOp::Less => CmpOp::Lt,
        CompareOp::LessEqual => CmpOp::Le,
        CompareOp::Greater => CmpOp::Gt,
        CompareOp::GreaterEqual => CmpOp::Ge,
        _ => return Ok(None),
    };
    ordered(a, dtype)?.cmp(&ordered(b, dtype)?, op).map(Some)
}
