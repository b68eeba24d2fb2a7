//! Brings every dtype to a signed integer with the same order, and back, so that a kernel is compiled once for each width.

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::{SimdIntElement, prelude::*};
use ocelli_core::backend::{Attempt, Stop, View, match_dtype};
use ocelli_core::{DType, HostData, Layout, Primitive, Result, Scalar};

use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::ops::cast::cast;
use crate::pool;

/// A signed integer.
pub(super) trait Key: SimdIntElement + Primitive + Pod + Into<i64> {
    const LEAST: Self;
    const GREATEST: Self;

    /// A number that is known to fit.
    #[inline(always)]
    fn of(number: impl Into<Scalar>) -> Self {
        number.into().cast()
    }

    /// The vector of `keys` that begins at `at`.
    #[inline(always)]
    fn load<S: Simd>(simd: S, keys: &[Self], at: usize) -> Self::Native<S> {
        Self::Native::<S>::from_slice(simd, &keys[at..][..Self::Native::<S>::LEN])
    }
}

macro_rules! keys {
    ($($type:ty),+) => {$(
        impl Key for $type {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;
        }
    )+};
}

keys!(i8, i16, i32, i64);

/// The map between the bits of a number and its key, which is as wide. The two zeros of a float have one key.
#[derive(Clone, Copy)]
pub(super) struct Order<K> {
    is_float: bool,
    flip: K,
}

impl<K: Key> Order<K> {
    pub fn new(dtype: DType) -> Self {
        Self { is_float: dtype.is_float(), flip: if dtype.is_signed() { K::ZERO } else { K::LEAST } }
    }

    /// The map that gives the greatest number the least key.
    pub fn reversed(self) -> Self {
        Self { flip: !self.flip, ..self }
    }

    #[inline(always)]
    pub fn key(self, bits: K) -> K {
        self.mirror_negatives(bits) ^ self.flip
    }

    #[inline(always)]
    pub fn bits(self, key: K) -> K {
        self.mirror_negatives(key ^ self.flip)
    }

    /// Converts between a float's sign and magnitude, and two's complement.
    #[inline(always)]
    fn mirror_negatives(self, bits: K) -> K {
        if self.is_float & (bits < K::ZERO) { K::LEAST - bits } else { bits }
    }
}

/// The elements of `input` as `dtype`, in row-major order.
pub(super) fn dense_as(cpu: &Cpu, input: Input<'_>, dtype: DType) -> Attempt<HostData> {
    if input.dtype == dtype { dense(cpu, input) } else { cast(cpu, input, dtype) }
}

/// The elements of `buffer` as `dtype`.
pub(super) fn converted(cpu: &Cpu, buffer: &HostData, dtype: DType) -> Attempt<HostData> {
    dense_as(cpu, View { buffer, dtype: buffer.dtype(), layout: &Layout::contiguous(&[buffer.len()])? }, dtype)
}

/// An output of `len` elements, whose bytes `fill` writes.
pub(super) fn from_bytes(
    cpu: &Cpu,
    dtype: DType,
    len: usize,
    fill: &dyn Fn(&mut [u8]) -> Result<()>,
) -> Attempt<HostData> {
    if dtype == DType::Bool {
        return converted(cpu, &from_bytes(cpu, DType::U8, len, fill)?, dtype);
    }
    match_dtype!(dtype, T in numbers => {
        let mut output = pool::take::<T>(len)?;
        fill(cast_slice_mut(&mut output))?;
        Ok(pool::share(output))
    }, _ => Err(Stop::UNSUPPORTED))
}
