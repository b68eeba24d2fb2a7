//! The types that a buffer can hold, as run-time values.

use std::fmt;

/// The type of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum DType {
    /// `bool`: one byte that is 0 or 1.
    Bool,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// IEEE half precision, [`f16`](crate::f16).
    F16,
    /// The upper half of an `f32`, [`bf16`](crate::bf16).
    BF16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl DType {
    /// Every dtype.
    pub const ALL: &[Self] = {
        use DType::*;
        &[Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, BF16, F32, F64]
    };

    /// The size of one element in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether this is an integer type, signed or not.
    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether this type has negative values.
    pub const fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The float type in which values of this type are averaged, and boxes are compared.
    pub(crate) const fn working_float(self) -> Self {
        if matches!(self, Self::F64) { Self::F64 } else { Self::F32 }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Runs generic code with the [`Primitive`](crate::Primitive) type of a run-time [`DType`].
///
/// The set of types is `all`, `numbers`, `ints`, `floats` or a list in brackets. The named sets never grow: a later
/// dtype takes the `_` arm.
///
/// ```
/// use ocelli_core::{DType, backend::match_dtype};
///
/// let bits = |dtype| match_dtype!(dtype, T in ints => Some(T::BITS), _ => None);
/// assert_eq!(bits(DType::I16), Some(16));
/// assert_eq!(bits(DType::F32), None);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __match_dtype {
    ($dtype:expr, $T:ident in [$($type:ty),+] => $body:expr, _ => $otherwise:expr $(,)?) => {{
        let dtype: $crate::DType = $dtype;
        $(if dtype == <$type as $crate::Element>::DTYPE {
            type $T = $type;
            $body
        } else)+ {
            $otherwise
        }
    }};
    ($dtype:expr, $T:ident in ints => $($arms:tt)+) => {
        $crate::__match_dtype!($dtype, $T in [u8, u16, u32, u64, i8, i16, i32, i64] => $($arms)+)
    };
    ($dtype:expr, $T:ident in floats => $($arms:tt)+) => {
        $crate::__match_dtype!($dtype, $T in [$crate::f16, $crate::bf16, f32, f64] => $($arms)+)
    };
    ($dtype:expr, $T:ident in numbers => $($arms:tt)+) => {
        $crate::__match_dtype!(
            $dtype, $T in [u8, u16, u32, u64, i8, i16, i32, i64, $crate::f16, $crate::bf16, f32, f64] => $($arms)+
        )
    };
    ($dtype:expr, $T:ident in all => $($arms:tt)+) => {
        $crate::__match_dtype!(
            $dtype, $T in [bool, u8, u16, u32, u64, i8, i16, i32, i64, $crate::f16, $crate::bf16, f32, f64] => $($arms)+
        )
    };
}

/// As `match_dtype!` over `all`, for this crate, which knows every dtype.
macro_rules! each_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::backend::match_dtype!($dtype, $T in all => $body, _ => unreachable!("`all` lists every dtype"))
    };
}

pub(crate) use each_dtype;
