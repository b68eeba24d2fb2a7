//! The type in which each dtype is blended.

use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use ocelli_core::Primitive;
use ocelli_core::backend::WarpSpec;

use crate::ops::number::convert;

/// A pixel's value. Blends of integers are exact in its lanes, for shares as fine as a [`WarpSpec`] has them.
pub(crate) trait Sample: Primitive + Pod {
    type Lane: Primitive + Pod + Add<Output = Self::Lane> + Sub<Output = Self::Lane> + Mul<Output = Self::Lane>;

    /// The whole weight along one axis.
    const UNIT: Self::Lane;

    /// The value of a sum that is weighted along both axes.
    fn from_sum(sum: Self::Lane) -> Self;

    /// The blend midway between two values above and two below.
    #[inline(always)]
    fn mean(values: [Self; 4]) -> Self {
        if const { !Self::DTYPE.is_float() } {
            return convert((values.map(convert::<Self, i32>).iter().sum::<i32>() + 2) >> 2);
        }
        let ([a, b, c, d], half) = (values.map(convert::<Self, Self::Lane>), convert(0.5));
        Self::from_sum((a * half + b * half) * half + (c * half + d * half) * half)
    }
}

macro_rules! samples {
    ($($($type:ty),+ => $lane:ty, $unit:expr, |$sum:ident| $value:expr;)+) => {$($(
        impl Sample for $type {
            type Lane = $lane;
            const UNIT: $lane = $unit;

            #[inline(always)]
            fn from_sum($sum: $lane) -> Self {
                $value
            }
        }
    )+)+};
}

samples! {
    u8, i8 => i32, 1 << WarpSpec::BYTE_BITS, |sum| rounded_byte(sum) as Self;
    u16, i16 => f64, 1.0, |sum| rounded_short(sum, Self::MIN.into()) as Self ^ Self::MIN;
    f32 => f32, 1.0, |sum| sum;
    f64 => f64, 1.0, |sum| sum;
}

#[inline(always)]
fn rounded_byte(sum: i32) -> i32 {
    (sum + (1 << (2 * WarpSpec::BYTE_BITS - 1))) >> (2 * WarpSpec::BYTE_BITS)
}

/// How far the rounded `sum` lies above `least`, in the low 16 bits. A cast would not be vectorised.
///
/// From 2^16 to 2^17, those are the leading bits of a mantissa, and the other 36 hold any fraction of a sum exactly.
#[inline(always)]
fn rounded_short(sum: f64, least: f64) -> u64 {
    (sum + (65536.5 - least)).to_bits() >> (2 * WarpSpec::SHORT_BITS)
}
