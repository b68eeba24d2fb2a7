//! The host types that go into and come out of tensors, and their form in a buffer.

use std::fmt::{Debug, Display};

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};
use half::{bf16, f16};
use num_complex::Complex;

use crate::error::ensure;
use crate::host::try_collect;
use crate::{Bool, DType, Error, ErrorKind, Float, HostData, Int, Result, Scalar};

/// A host type that goes to a device and comes back unchanged.
///
/// These are the [`Primitive`] types; `usize` and `isize`, stored in 64 bits; and `Complex<f32>` and `Complex<f64>`,
/// stored as pairs of floats in a [`ComplexTensor`](crate::ComplexTensor).
pub trait Element: Stored + Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The [`TensorKind`](crate::TensorKind) of its tensors; `Complex<Float>` for complex numbers.
    type Kind;
    /// The dtype in which it is stored.
    const DTYPE: DType;
    /// Zero, or false.
    const ZERO: Self;
    /// One, or true.
    const ONE: Self;
}

/// An [`Element`] that a buffer holds as it is. There is one for each [`DType`].
pub trait Primitive:
    Element + CastFrom + PartialOrd + Default + Display + Into<Scalar> + NoUninit + CheckedBitPattern + Zeroable
{
}

/// Seals [`Element`], and moves its values into and out of a buffer.
///
/// The methods are `#[inline]` so that a program compiles them only for the types that it uses.
pub(crate) trait Stored: Sized {
    fn store(values: Vec<Self>) -> Result<HostData>;

    fn load(data: HostData) -> Result<Vec<Self>>;
}

/// Seals [`Primitive`], and carries out [`Scalar::cast`].
pub(crate) trait CastFrom {
    fn cast_from(value: Scalar) -> Self;
}

/// Takes the values of `data` as `T`, from any dtype of the same kind, provided that none changes.
fn load_primitive<T: Primitive>(data: HostData) -> Result<Vec<T>> {
    let from = data.dtype();
    if from == T::DTYPE {
        return data.into_vec();
    }
    let same_kind = from.is_int() == T::DTYPE.is_int() && from.is_float() == T::DTYPE.is_float();
    ensure!(same_kind, DType, "{from} values cannot be read as {}; cast them first", T::DTYPE);
    let mut values = Vec::new();
    values.try_reserve_exact(data.len())?;
    for index in 0..data.len() {
        let value = data.scalar(index);
        let converted = value.cast::<T>();
        let unchanged = value == converted.into() || value.cast::<f64>().is_nan();
        ensure!(unchanged, DType, "the {from} value {value} does not fit {}", T::DTYPE);
        values.push(converted);
    }
    Ok(values)
}

macro_rules! element {
    ($type:ty, $kind:ty, $dtype:ident, $zero:expr, $one:expr) => {
        impl Element for $type {
            type Kind = $kind;
            const DTYPE: DType = DType::$dtype;
            const ZERO: Self = $zero;
            const ONE: Self = $one;
        }
    };
}

macro_rules! primitive {
    ($type:ty, $kind:ty, $dtype:ident, $zero:expr, $one:expr, |$value:ident| $cast:expr) => {
        element!($type, $kind, $dtype, $zero, $one);

        impl Primitive for $type {}

        impl CastFrom for $type {
            #[inline]
            fn cast_from($value: Scalar) -> Self {
                $cast
            }
        }

        impl Stored for $type {
            #[inline]
            fn store(values: Vec<Self>) -> Result<HostData> {
                Ok(values.into())
            }

            #[inline]
            fn load(data: HostData) -> Result<Vec<Self>> {
                load_primitive(data)
            }
        }
    };
}

macro_rules! native_numbers {
    ($kind:ty: $($type:ty => $dtype:ident),+) => {$(
        primitive!($type, $kind, $dtype, 0 as $type, 1 as $type, |value| match value {
            Scalar::Bool(value) => u8::from(value) as Self,
            // The same result, but a float from 128 bits is a slow library call.
            Scalar::Int(value) => i64::try_from(value).map_or_else(|_| value as Self, |value| value as Self),
            Scalar::Float(value) => value as Self,
        });
    )+};
}

native_numbers!(Int: u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
native_numbers!(Float: f32 => F32, f64 => F64);
primitive!(bool, Bool, Bool, false, true, |value| match value {
    Scalar::Float(value) => value != 0.0,
    _ => value.whole() != 0,
});
// Through `f32`, as a GPU does it. `half`'s own `from_f64` rounds once or twice, depending on the processor.
primitive!(f16, Float, F16, f16::ZERO, f16::ONE, |value| f16::from_f32(value.cast()));
primitive!(bf16, Float, BF16, bf16::ZERO, bf16::ONE, |value| bf16::from_f32(value.cast()));

macro_rules! pointer_sized {
    ($type:ty, $stored:ty, $dtype:ident) => {
        element!($type, Int, $dtype, 0, 1);

        impl Stored for $type {
            #[inline]
            fn store(values: Vec<Self>) -> Result<HostData> {
                Ok(try_collect(values.into_iter().map(|value| value as $stored))?.into())
            }

            #[inline]
            fn load(data: HostData) -> Result<Vec<Self>> {
                let misfit =
                    |value| Error::new(ErrorKind::DType, format!("{value} does not fit {}", stringify!($type)));
                let narrow = |value: $stored| Self::try_from(value).map_err(|_| misfit(value));
                load_primitive(data)?.into_iter().map(narrow).collect()
            }
        }
    };
}

pointer_sized!(usize, u64, U64);
pointer_sized!(isize, i64, I64);

macro_rules! complex {
    ($part:ty, $dtype:ident) => {
        element!(Complex<$part>, Complex<Float>, $dtype, Complex::new(0.0, 0.0), Complex::new(1.0, 0.0));

        impl Stored for Complex<$part> {
            #[inline]
            fn store(values: Vec<Self>) -> Result<HostData> {
                Ok(try_collect(values.iter().map(|value| [value.re, value.im]))?.into_flattened().into())
            }

            #[inline]
            fn load(data: HostData) -> Result<Vec<Self>> {
                let parts = load_primitive::<$part>(data)?;
                try_collect(parts.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)))
            }
        }
    };
}

complex!(f32, F32);
complex!(f64, F64);
