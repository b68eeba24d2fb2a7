//! Weighted sums in floats, at one load and one multiply-add for each weight and vector.
//!
//! They serve integers too. Core has rounded their weights so that every partial sum is exact, and so the order of the
//! terms and fused multiply-adds change nothing.

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, Weights, match_dtype};
use ocelli_core::{DType, Primitive};

use super::{Pass, Place, Rounding};
use crate::cpu::Cpu;
use crate::frame::sweep::Codec;
use crate::ops::number::convert;
use crate::ops::vectorized;
use crate::simd::dispatch_up_to_avx2;

/// Sums in flight: two multiply-adds a cycle, each of which takes four.
const SUMS: usize = 8;
/// Adding this to a small whole `f32` leaves its two's complement in the low bits.
const LOW_BITS: f32 = (3 << 22) as f32;

pub(super) trait Lane: Primitive + Pod + SimdFloatElement {}
impl Lane for f32 {}
impl Lane for f64 {}

pub(super) struct Floats<L> {
    taps: Vec<(Place, L)>,
    is_rounded: bool,
}

impl<L: Lane> Pass for Floats<L> {
    type Lane = L;

    fn new(weights: &Weights, channels: usize, rounding: Option<Rounding>) -> Self {
        let scale = rounding.map_or(1.0, |rounding| rounding.scale);
        let tap = |(cell, weight): (_, f64)| (Place::new(cell, channels), convert(weight * scale));
        Self { taps: weights.taps().map(tap).collect(), is_rounded: rounding.is_some() }
    }

    fn codec(dtype: DType) -> Attempt<Codec<L>> {
        match_dtype!(dtype, T in [u8, i8, u16, i16] => Ok(Codec::converting::<T>(store::<T, L>)),
            _ => Some(Codec::plain()).filter(|plain| plain.dtype == dtype).ok_or(Stop::UNSUPPORTED))
    }

    #[inline(never)]
    fn apply(&self, cpu: &Cpu, lanes: &[L], starts: &[usize], output: &mut [L]) {
        dispatch_up_to_avx2!(cpu.level(), simd => self.sum(simd, lanes, starts, output));
    }
}

impl<L: Lane> Floats<L> {
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, lanes: &[L], starts: &[usize], output: &mut [L]) {
        let (len, half) = (L::Native::<S>::LEN, convert::<f32, L>(if self.is_rounded { 0.5 } else { 0.0 }));
        for (block, output) in output.chunks_exact_mut(SUMS * len).enumerate() {
            let mut sums = [L::Native::<S>::splat(simd, half); SUMS];
            for &(place, weight) in &self.taps {
                let start = place.among(starts) + block * SUMS * len;
                let (terms, weight) = (&lanes[start..start + SUMS * len], L::Native::<S>::splat(simd, weight));
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = L::Native::<S>::from_slice(simd, &terms[index * len..][..len]).mul_add(weight, *sum);
                }
            }
            if self.is_rounded {
                for sum in &mut sums {
                    *sum = sum.floor();
                }
            }
            for (index, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut output[index * len..][..len]);
            }
        }
    }
}

/// Saturates whole numbers. A plain cast would too, but is not vectorised.
fn store<T: Primitive + Pod, L: Lane>(cpu: &Cpu, lanes: &[L], bytes: &mut [u8]) {
    vectorized(
        cpu,
        #[inline(always)]
        || {
            let [least, greatest] = [f32::MIN, f32::MAX].map(|end| convert::<T, f32>(convert(end)));
            for (value, &lane) in cast_slice_mut::<u8, T>(bytes).iter_mut().zip(lanes) {
                let whole = convert::<L, f32>(lane);
                let whole = if whole > least { whole } else { least };
                *value = convert((if whole < greatest { whole } else { greatest } + LOW_BITS).to_bits());
            }
        },
    );
}
