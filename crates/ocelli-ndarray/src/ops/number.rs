//! Ocelli's arithmetic on one element, in forms that the compiler can vectorise.

use bytemuck::Pod;
use ocelli_core::Primitive;

/// An integer, whose arithmetic wraps, or a float.
pub(super) trait Number: Primitive + Pod {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn remainder(self, other: Self) -> Self;
    fn saturating_minus(self, other: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
}

macro_rules! numbers {
    ($($type:ty),+: |$a:ident, $b:ident| $methods:tt) => {
        $(numbers!(@one $type, $a, $b, $methods);)+
    };
    (@one $type:ty, $a:ident, $b:ident, { $($binary:ident: $two:expr),+; $($unary:ident: $one:expr),+ }) => {
        impl Number for $type {
            $(#[inline(always)]
            fn $binary(self, $b: Self) -> Self {
                let $a = self;
                $two
            })+
            $(#[inline(always)]
            fn $unary(self) -> Self {
                let $a = self;
                $one
            })+
        }
    };
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64: |a, b| {
    plus: a.wrapping_add(b),
    minus: a.wrapping_sub(b),
    times: a.wrapping_mul(b),
    over: if b == 0 { 0 } else { a.wrapping_div(b) },
    remainder: a.checked_rem(b).unwrap_or(0),
    saturating_minus: a.saturating_sub(b);
    negated: a.wrapping_neg(),
    magnitude: a.abs_diff(0) as Self
});

numbers!(f32, f64: |a, b| {
    plus: a + b,
    minus: a - b,
    times: a * b,
    over: a / b,
    remainder: a % b,
    saturating_minus: a - b;
    negated: -a,
    magnitude: a.abs()
});

#[inline(always)]
pub(crate) fn is_nan<T: Primitive>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// `value`, or NaN if `witness` is one. Giving `witness` itself would let the compiler turn a running extremum into
/// masked stores, which take three times as long on Zen 3.
#[inline(always)]
fn unless_nan<T: Primitive>(witness: T, value: T) -> T {
    if is_nan(witness) { convert(f32::NAN) } else { value }
}

/// The lesser of the two; NaN wins.
#[inline(always)]
pub(super) fn minimum<T: Primitive>(a: T, b: T) -> T {
    unless_nan(b, if b < a { b } else { a })
}

/// The greater of the two; NaN wins.
#[inline(always)]
pub(super) fn maximum<T: Primitive>(a: T, b: T) -> T {
    unless_nan(b, if b > a { b } else { a })
}

/// `value as U`. The detour through `Scalar` is folded away.
#[inline(always)]
pub(crate) fn convert<T: Primitive, U: Primitive>(value: T) -> U {
    value.into().cast()
}
