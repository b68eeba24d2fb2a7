//! Weighted sums of `u8` in lanes of 16 bits, which take half the loads of floats.
//!
//! Two terms of equal weight, as a Gaussian has them, are added first. A dot product with the weight and a zero then
//! widens the even lanes, and one with a zero and the weight the odd ones, so nothing is shuffled.

use fearless_simd::prelude::*;
use ocelli_core::DType;
use ocelli_core::backend::{Attempt, FilterSpec, Weights};

use super::{Pass, Place, Rounding};
use crate::cpu::Cpu;
use crate::frame::sweep::Codec;
use crate::ops::vectorized;
use crate::simd::dispatch;

/// The vectors that are summed at once, each in two registers.
const VECTORS: usize = 4;
/// A sum has 24 bits, so with this many of them behind the point its whole part fits a lane.
const MIN_BITS: u32 = 10;

struct Term {
    place: Place,
    twin: Option<Place>,
    /// The weight in the low half, and in the high one.
    halves: [u32; 2],
}

pub(super) struct Shorts {
    terms: Vec<Term>,
    shift: u32,
}

impl Shorts {
    /// Whether the sums of a spec that is not wide can be taken so.
    pub(super) fn suits(dtype: DType, spec: &FilterSpec) -> bool {
        let fits = |weight: &f64| weight.abs() * f64::from(1 << spec.bits) <= i16::MAX.into();
        dtype == DType::U8 && spec.bits >= MIN_BITS && spec.passes.iter().flat_map(|pass| &pass.values).all(fits)
    }
}

impl Pass for Shorts {
    type Lane = i16;

    fn new(weights: &Weights, channels: usize, rounding: Option<Rounding>) -> Self {
        let Rounding { bits, scale } = rounding.expect("bytes are integers");
        let mut taps: Vec<_> = weights.taps().collect();
        taps.sort_by(|a, b| a.1.total_cmp(&b.1));
        let term = |pair: &[([usize; 3], f64)]| {
            let weight = u32::from((pair[0].1 * f64::from(1 << bits)) as i16 as u16);
            let twin = pair.get(1).map(|&(cell, _)| Place::new(cell, channels));
            Term { place: Place::new(pair[0].0, channels), twin, halves: [weight, weight << 16] }
        };
        let terms = taps.chunk_by(|a, b| a.1 == b.1).flat_map(|equal| equal.chunks(2)).map(term).collect();
        Self { terms, shift: (f64::from(bits) - scale.log2()) as u32 }
    }

    fn codec(dtype: DType) -> Attempt<Codec<i16>> {
        Ok(if dtype == DType::U8 { Codec::converting::<u8>(store) } else { Codec::plain() })
    }

    #[inline(never)]
    fn apply(&self, cpu: &Cpu, lanes: &[i16], starts: &[usize], output: &mut [i16]) {
        dispatch!(cpu.level(), simd => self.sum(simd, lanes, starts, output));
    }
}

impl Shorts {
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, lanes: &[i16], starts: &[usize], output: &mut [i16]) {
        let (len, size) = (S::i16s::LEN, VECTORS * S::i16s::LEN);
        for (block, output) in output.chunks_exact_mut(size).enumerate() {
            let mut sums = [[S::i32s::splat(simd, 1 << (self.shift - 1)); 2]; VECTORS];
            for term in &self.terms {
                let mut values = load(simd, lanes, term.place.among(starts) + block * size);
                if let Some(twin) = term.twin {
                    for (value, twin) in values.iter_mut().zip(load(simd, lanes, twin.among(starts) + block * size)) {
                        *value += twin;
                    }
                }
                for (half, &weight) in term.halves.iter().enumerate() {
                    let weight: S::i16s = S::u32s::splat(simd, weight).bitcast();
                    for (sums, value) in sums.iter_mut().zip(values) {
                        sums[half] += value.pairwise_dot_product(weight);
                    }
                }
            }
            for (index, [low, high]) in sums.into_iter().enumerate() {
                let both: S::i16s = (((low >> self.shift) & 0xffff) | ((high >> self.shift) << 16)).bitcast();
                both.store_slice(&mut output[index * len..][..len]);
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &[i16], start: usize) -> [S::i16s; VECTORS] {
    let (len, mut values) = (S::i16s::LEN, [S::i16s::splat(simd, 0); VECTORS]);
    let lanes = &lanes[start..start + VECTORS * len];
    for (index, value) in values.iter_mut().enumerate() {
        *value = S::i16s::from_slice(simd, &lanes[index * len..][..len]);
    }
    values
}

fn store(cpu: &Cpu, lanes: &[i16], bytes: &mut [u8]) {
    vectorized(
        cpu,
        #[inline(always)]
        || bytes.iter_mut().zip(lanes).for_each(|(byte, &lane)| *byte = lane.clamp(0, 255) as u8),
    );
}
