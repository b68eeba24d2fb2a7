//! Complex tensors, built from float tensors, so that a backend needs nothing for them.

use std::ops;

use num_complex::Complex;

use crate::backend::Backend;
use crate::error::{bail, ensure, named};
use crate::raw::{RawTensor, broadcast_shapes};
use crate::{ANY_RANK, DType, Device, Element, Float, Result, Shape, Tensor};

/// Complex numbers of rank `D`, held as floats with a trailing axis of 2: the real and the imaginary part.
#[doc = example!("
let z = ComplexTensor::from_vec(vec![Complex::new(3.0f32, 4.0)], [1], &device)?;
assert_eq!(z.mul(&z.conj()?)?.to_vec::<Complex<f32>>()?, [Complex::new(25.0, 0.0)]);
assert_eq!(z.add(&z)?.div(&z)?.sub(&z)?.to_vec::<Complex<f32>>()?, [Complex::new(-1.0, -4.0)]);
")]
#[must_use]
pub struct ComplexTensor<B, const D: usize> {
    pairs: Part<B>,
}

clone_and_debug!(ComplexTensor < B, D > { pairs });

type Part<B> = Tensor<B, ANY_RANK, Float>;

impl<B: Backend, const D: usize> ComplexTensor<B, D> {
    /// Takes `values` in row-major order.
    pub fn from_vec<E>(values: Vec<E>, shape: impl Shape<D>, device: &Device<B>) -> Result<Self>
    where
        E: Element<Kind = Complex<Float>>,
    {
        named("from_vec", || {
            Ok(Self { pairs: Tensor::from_data(E::store(values)?, [shape.as_ref(), &[2]].concat(), device)? })
        })
    }

    /// Reads `f32` or `f64` floats of rank `D + 1`, whose last axis has size 2, as complex numbers.
    pub fn from_pairs<const R: usize>(pairs: &Tensor<B, R>) -> Result<Self> {
        named("from_pairs", || {
            let raw = &pairs.raw;
            let has_shape = raw.shape().last() == Some(&2) && (D == ANY_RANK || raw.rank() - 1 == D);
            ensure!(has_shape, Shape, "{raw} must have one more axis than the complex tensor, of size 2");
            ensure!(matches!(raw.dtype, DType::F32 | DType::F64), DType, "{raw} is neither f32 nor f64");
            Ok(Self { pairs: pairs.typed()? })
        })
    }

    /// The floats, with their trailing axis of 2.
    pub fn pairs(&self) -> &Tensor<B, ANY_RANK> {
        &self.pairs
    }

    /// The size of each axis, without the trailing one.
    pub fn shape(&self) -> &[usize] {
        &self.pairs.shape()[..self.pairs.rank() - 1]
    }

    /// The elements in row-major order. Fails if a value would change.
    pub fn to_vec<E: Element<Kind = Complex<Float>>>(&self) -> Result<Vec<E>> {
        named("to_vec", || E::load(self.pairs.raw.download()?))
    }

    /// A view of the real parts.
    pub fn re(&self) -> Result<Tensor<B, D>> {
        self.parts()?[0].squeeze(self.shape().len())
    }

    /// A view of the imaginary parts.
    pub fn im(&self) -> Result<Tensor<B, D>> {
        self.parts()?[1].squeeze(self.shape().len())
    }

    /// The conjugate.
    pub fn conj(&self) -> Result<Self> {
        named("conj", || self.parts().and_then(|[re, im]| Self::join(re, im.neg()?)))
    }

    /// `self + other`, which broadcast.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.binary("add", other, || Ok(Self { pairs: self.pairs.add(&other.pairs)? }))
    }

    /// `self - other`, which broadcast.
    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.binary("sub", other, || Ok(Self { pairs: self.pairs.sub(&other.pairs)? }))
    }

    /// `self * other`, which broadcast.
    pub fn mul(&self, other: &Self) -> Result<Self> {
        self.binary("mul", other, || {
            let ([a, b], [c, d]) = (self.parts()?, other.parts()?);
            Self::join(a.mul(&c)?.sub(b.mul(&d)?)?, a.mul(&d)?.add(b.mul(&c)?)?)
        })
    }

    /// `self / other`, which broadcast. A division by zero gives NaN.
    pub fn div(&self, other: &Self) -> Result<Self> {
        self.binary("div", other, || {
            // Both sides are scaled by the divisor's greater part, so that its square neither overflows nor vanishes.
            let scale = other.pairs.abs()?.max_axis(other.shape().len())?;
            let (dividend, divisor) =
                (Self { pairs: self.pairs.div(&scale)? }, Self { pairs: other.pairs.div(&scale)? });
            let norm = divisor.pairs.sqr()?.sum_axis(other.shape().len())?;
            Ok(Self { pairs: dividend.mul(&divisor.conj()?)?.pairs.div(norm)? })
        })
    }

    /// Checks the operands as complex tensors, so that an error shows their shapes and not those of their parts.
    fn binary(&self, name: &'static str, other: &Self, steps: impl FnOnce() -> Result<Self>) -> Result<Self> {
        named(name, || {
            self.pairs.raw.check_alike(&other.pairs.raw)?;
            if broadcast_shapes(self.shape(), other.shape()).is_none() {
                bail!(Shape, "the complex shapes {:?} and {:?} do not broadcast", self.shape(), other.shape());
            }
            steps()
        })
    }

    /// The real and imaginary parts, each with a trailing axis of 1.
    fn parts(&self) -> Result<[Part<B>; 2]> {
        let last = self.shape().len();
        Ok([self.pairs.slice(last, ..1)?, self.pairs.slice(last, 1..)?])
    }

    fn join(re: Part<B>, im: Part<B>) -> Result<Self> {
        Ok(Self { pairs: Tensor::new(RawTensor::concat(&[&re.raw, &im.raw], re.rank() - 1)?) })
    }
}

macro_rules! operators {
    ($($trait:ident::$name:ident),+) => {$(
        impl<B: Backend, const D: usize> ops::$trait for &ComplexTensor<B, D> {
            type Output = Result<ComplexTensor<B, D>>;

            fn $name(self, other: Self) -> Self::Output {
                ComplexTensor::$name(self, other)
            }
        }
    )+};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);
