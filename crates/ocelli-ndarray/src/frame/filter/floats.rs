//! Weighted sums in floats, at one multiply-add and at most one load for each weight and vector.
//!
//! They serve integers too. Core has rounded their weights so that every partial sum is exact, and so the order of the
//! terms and fused multiply-adds change nothing.

use std::array::from_fn;
use std::collections::BTreeMap;

use bytemuck::{Pod, cast_slice_mut};
use fearless_simd::prelude::*;
use ocelli_core::backend::{Attempt, Stop, Weights, match_dtype};
use ocelli_core::{DType, Primitive};

use super::{Pass, Place, Rounding};
use crate::cpu::Cpu;
use crate::frame::sweep::Codec;
use crate::ops::number::convert;
use crate::ops::vectorized;
use crate::simd::dispatch;

/// Sums in flight: two multiply-adds a cycle, each of which takes four.
const SUMS: usize = 8;
/// Taps that are a whole number of vectors apart read the same vectors, for neighbouring sums. Along a row, where loads
/// are not aligned, loading those once takes half the time.
const TEETH: usize = 4;
const PITCH: usize = 8;
/// Adding this to a small whole `f32` leaves its two's complement in the low bits.
const LOW_BITS: f32 = (3 << 22) as f32;

pub(super) trait Lane: Primitive + Pod + SimdFloatElement {}
impl Lane for f32 {}
impl Lane for f64 {}

pub(super) struct Floats<L> {
    /// Taps that lie [`PITCH`] lanes apart in a row, and the others.
    combs: Vec<(Place, [L; TEETH])>,
    taps: Vec<(Place, [L; 1])>,
    is_rounded: bool,
}

impl<L: Lane> Pass for Floats<L> {
    type Lane = L;

    fn new(weights: &Weights, channels: usize, rounding: Option<Rounding>) -> Self {
        let scale = rounding.map_or(1.0, |rounding| rounding.scale);
        let tap = |(cell, weight): (_, f64)| (Place::new(cell, channels), convert(weight * scale));
        let mut rest: BTreeMap<Place, L> = weights.taps().map(tap).collect();
        let (mut combs, mut taps) = (Vec::new(), Vec::new());
        while let Some((place, weight)) = rest.pop_first() {
            let tooth = |tooth: usize| Place { lane: place.lane + tooth * PITCH, ..place };
            if (1..TEETH).all(|index| rest.contains_key(&tooth(index))) {
                combs.push((place, from_fn(|index| rest.remove(&tooth(index)).unwrap_or(weight))));
            } else {
                taps.push((place, [weight]));
            }
        }
        Self { combs, taps, is_rounded: rounding.is_some() }
    }

    fn codec(dtype: DType) -> Attempt<Codec<L>> {
        match_dtype!(dtype, T in [u8, i8, u16, i16] => Ok(Codec::converting::<T>(store::<T, L>)),
            _ => Some(Codec::plain()).filter(|plain| plain.dtype == dtype).ok_or(Stop::UNSUPPORTED))
    }

    #[inline(never)]
    fn apply(&self, cpu: &Cpu, lanes: &[L], starts: &[usize], output: &mut [L]) {
        dispatch!(cpu.level(), [as_avx2, as_sse2], simd => self.sum(simd, lanes, starts, output));
    }
}

impl<L: Lane> Floats<L> {
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, lanes: &[L], starts: &[usize], output: &mut [L]) {
        let (len, half) = (L::Native::<S>::LEN, convert::<f32, L>(if self.is_rounded { 0.5 } else { 0.0 }));
        for (block, output) in output.chunks_exact_mut(SUMS * len).enumerate() {
            let mut sums = [L::Native::<S>::splat(simd, half); SUMS];
            for &(place, weights) in &self.combs {
                add(simd, &lanes[place.among(starts) + block * SUMS * len..], weights, &mut sums);
            }
            for &(place, weights) in &self.taps {
                add(simd, &lanes[place.among(starts) + block * SUMS * len..], weights, &mut sums);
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

/// Adds the terms of `N` taps, of which the first is at the start of `lanes`.
#[inline(always)]
fn add<S: Simd, L: Lane, const N: usize>(simd: S, lanes: &[L], weights: [L; N], sums: &mut [L::Native<S>; SUMS]) {
    let len = L::Native::<S>::LEN;
    let lanes = &lanes[..SUMS * len + (N - 1) * PITCH];
    for (tooth, weight) in weights.into_iter().enumerate() {
        let weight = L::Native::<S>::splat(simd, weight);
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = L::Native::<S>::from_slice(simd, &lanes[index * len + tooth * PITCH..][..len]).mul_add(weight, *sum);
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
