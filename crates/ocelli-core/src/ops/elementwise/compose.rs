//! The elementwise primitives that frameworks lack or define otherwise, from those that all of them have.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::backend::{BinaryOp, UnaryOp};
use crate::compose::{Recipe, Step, read_flag};
use crate::raw::RawTensor;
use crate::{ANY_RANK, Bool, DType, Float, Result, Scalar};

type Floats = Step<ANY_RANK, Float>;
type Ints = Step<ANY_RANK>;
type Flags = Step<ANY_RANK, Bool>;

pub(crate) fn unary(op: UnaryOp) -> Option<Recipe<'static, RawTensor>> {
    match op {
        UnaryOp::Sigmoid => Recipe::from_primitives(|x| widened(x, |x| reciprocal(&x[0].neg()?.exp()?.add(1)?))),
        UnaryOp::Round => Recipe::from_primitives(|x| widened(x, |x| round(&x[0]))),
        _ => None,
    }
}

pub(crate) fn binary(op: BinaryOp) -> Option<Recipe<'static, RawTensor>> {
    match op {
        BinaryOp::SaturatingSub => Recipe::from_primitives(|x| saturating_sub(&x[0], &x[1])),
        BinaryOp::Atan2 => Recipe::from_primitives(|x| widened(x, |x| atan2(&x[0], &x[1]))),
        BinaryOp::Rem => Recipe::from_primitives(|x| {
            if x[0].dtype.is_float() {
                return widened(x, |x| float_rem(&x[0], &x[1]));
            }
            let (a, b) = (Ints::new(x[0].clone()), Ints::new(x[1].clone()));
            Ok(b.not_equal(0)?.if_else(&a.sub(a.div(&b)?.mul(&b)?)?, 0)?.raw)
        }),
        _ => None,
    }
}

/// Takes the steps in the working precision, and rounds once at the end.
fn widened(inputs: &[RawTensor], steps: fn(&[Floats]) -> Result<Floats>) -> Result<RawTensor> {
    let dtype = inputs[0].dtype;
    let wide = inputs.iter().map(|input| input.cast(dtype.working_float()).map(Floats::new));
    steps(&wide.collect::<Result<Vec<_>>>()?)?.raw.cast(dtype)
}

fn reciprocal(x: &Floats) -> Result<Floats> {
    Floats::new(x.raw.filled(&[], x.dtype(), 1)?).div(x)
}

/// Whether the sign bit is set, which for a zero shows in its reciprocal.
fn is_negative(x: &Floats) -> Result<Flags> {
    x.less(0)?.or(reciprocal(x)?.less(0)?)
}

fn with_sign_of(x: &Floats, magnitude: &Floats) -> Result<Floats> {
    is_negative(x)?.if_else(&magnitude.neg()?, magnitude)
}

/// From `whole` on a float has no fraction, so adding it rounds to the nearest even number.
fn round(x: &Floats) -> Result<Floats> {
    let whole = 1.0 / if x.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    let size = x.abs()?;
    size.less(whole)?.if_else(&with_sign_of(x, &size.add(whole)?.sub(whole)?)?, x)
}

/// Clamps `a` to where the difference fits.
fn saturating_sub(a: &RawTensor, b: &RawTensor) -> Result<RawTensor> {
    match a.dtype {
        DType::Bool => a.binary(BinaryOp::And, (&b.unary(UnaryOp::Not)?).into()),
        dtype if dtype.is_float() => a.binary(BinaryOp::Sub, b.into()),
        dtype => {
            let ([least, greatest], a, b) = (Scalar::extremes(dtype), Ints::new(a.clone()), Ints::new(b.clone()));
            Ok(a.maximum(b.maximum(0)?.add(least)?)?.minimum(b.minimum(0)?.add(greatest)?)?.sub(&b)?.raw)
        }
    }
}

/// Finds the angle in the first octant, and mirrors it out.
///
/// Each step adds the tangent of the error, which cubes it: three take the first guess's 0.22 to below 2⁻⁵³.
fn atan2(y: &Floats, x: &Floats) -> Result<Floats> {
    let (rise, run) = (y.abs()?, x.abs()?);
    let (short, long) = (rise.minimum(&run)?, rise.maximum(&run)?);
    // Two zeros have the slope 0, and two infinities 1.
    let slope = short.equal(&long)?.if_else(&long.greater(0)?.cast_to(x.dtype())?, short.div(&long)?)?;
    let mut angle: Floats = slope.clone();
    for _ in 0..3 {
        let (sin, cos) = (angle.sin()?, angle.cos()?);
        angle = angle.add(slope.mul(&cos)?.sub(&sin)?.div(slope.mul(&sin)?.add(&cos)?)?)?;
    }
    let angle = rise.greater(&run)?.if_else(&angle.neg()?.add(FRAC_PI_2)?, &angle)?;
    with_sign_of(y, &is_negative(x)?.if_else(&angle.neg()?.add(PI)?, &angle)?)
}

/// Long division in binary, where each subtraction is exact. It takes two rounds for each bit of the greatest quotient.
fn float_rem(a: &Floats, b: &Floats) -> Result<Floats> {
    let (size, divisor) = (a.abs()?, b.abs()?);
    let mut rest = size.less(f64::INFINITY)?.and(divisor.greater(0)?)?.if_else(&size, f64::NAN)?;
    let mut multiple = divisor.clone();
    loop {
        let doubled = multiple.mul(2)?;
        let fits = doubled.less_equal(&rest)?;
        multiple = fits.if_else(&doubled, &multiple)?;
        if !read_flag(&fits)? {
            break;
        }
    }
    loop {
        rest = rest.greater_equal(&multiple)?.if_else(&rest.sub(&multiple)?, &rest)?;
        multiple = multiple.mul(0.5)?.maximum(&divisor)?;
        if !read_flag(&rest.greater_equal(&divisor)?)? {
            return with_sign_of(a, &rest);
        }
    }
}
