//! One number of any dtype, and its conversions.

use std::fmt;

use crate::dtype::each_dtype;
use crate::error::bail;
use crate::{DType, Primitive, Result};

/// One value of any dtype, held without loss. Every primitive number converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An integer of any width and sign.
    Int(i128),
    /// A float of any width.
    Float(#[cfg_attr(feature = "serde", serde(with = "crate::serialization::float_text"))] f64),
}

impl Scalar {
    /// Converts as Rust's `as` does: integers wrap, floats saturate, NaN gives 0, and any value but 0 is true.
    ///
    /// ```
    /// # use ocelli_core::Scalar;
    /// assert_eq!(Scalar::from(300.7).cast::<u8>(), 255);
    /// assert_eq!(Scalar::from(300).cast::<u8>(), 44);
    /// ```
    #[inline]
    pub fn cast<T: Primitive>(self) -> T {
        T::cast_from(self)
    }

    /// Converts to a type that the value fits. A float may be rounded, but not to infinity; the rest must be exact.
    ///
    /// ```
    /// # use ocelli_core::Scalar;
    /// assert_eq!(Scalar::from(7.0).fit::<u8>()?, 7);
    /// assert!(Scalar::from(7.5).fit::<u8>().is_err());
    /// # Ok::<(), ocelli_core::Error>(())
    /// ```
    #[inline]
    pub fn fit<T: Primitive>(self) -> Result<T> {
        let converted: T = self.cast();
        let back: Self = converted.into();
        let fits = match (self, back) {
            (_, Self::Float(back)) => back.is_finite() || !self.cast::<f64>().is_finite(),
            (Self::Float(value), _) => value.fract() == 0.0 && value as i128 == back.whole(),
            _ => self.whole() == back.whole(),
        };
        if !fits {
            bail!(DType, "{self} does not fit {}", T::DTYPE);
        }
        Ok(converted)
    }

    /// As [`fit`](Self::fit), for a run-time dtype.
    pub(crate) fn fit_dtype(self, dtype: DType) -> Result<Self> {
        each_dtype!(dtype, T => self.fit::<T>().map(Self::from))
    }

    /// The least and the greatest value of `dtype`, infinities included.
    pub(crate) fn extremes(dtype: DType) -> [Self; 2] {
        if dtype == DType::Bool {
            return [false, true].map(Self::from);
        }
        [f64::NEG_INFINITY, f64::INFINITY].map(|end| each_dtype!(dtype, T => Self::from(end).cast::<T>().into()))
    }

    /// The value as an integer, truncated toward zero.
    #[inline]
    pub(crate) fn whole(self) -> i128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => fmt::Display::fmt(value, f),
            Self::Int(value) => fmt::Display::fmt(value, f),
            Self::Float(value) => fmt::Debug::fmt(value, f),
        }
    }
}

macro_rules! scalar_from {
    ($($type:ty),+ => |$value:ident| $scalar:expr) => {$(
        impl From<$type> for Scalar {
            #[inline]
            fn from($value: $type) -> Self {
                $scalar
            }
        }
    )+};
}

scalar_from!(bool => |value| Self::Bool(value));
scalar_from!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |value| Self::Int(value as i128));
scalar_from!(half::f16, half::bf16, f32 => |value| Self::Float(value.into()));
scalar_from!(f64 => |value| Self::Float(value));
