//! Bilinear blends of `f32` pixels with one channel: located in vectors, fetched in pairs, and weighed in vectors.

use fearless_simd::prelude::*;

use super::line::Line;
use super::scalar::{blend, float_weights};
use super::taps::{self, CHUNK, Taps, Walk};
use crate::cpu::Cpu;
use crate::simd::dispatch;

/// The bits of a fraction.
const BITS: u32 = 24;

/// An image's shape, and room for a chunk of outputs.
pub(super) struct Blender {
    shape: [usize; 3],
    corners: [u32; CHUNK],
    fractions: [[f32; CHUNK]; 2],
    /// For the upper and the lower row, each pixel and its neighbour.
    pairs: [[[f32; 2]; CHUNK]; 2],
    blends: [f32; CHUNK],
}

impl Blender {
    pub fn new(shape: [usize; 3], bits: u32) -> Option<Self> {
        (shape[2] == 1 && bits == BITS && taps::fits(shape)).then_some(Self {
            shape,
            corners: [0; _],
            fractions: [[0.0; _]; _],
            pairs: [[[0.0; _]; _]; _],
            blends: [0.0; _],
        })
    }

    /// Fills outputs that lie [inside](super::Place::Inside).
    #[inline(never)]
    pub fn blend(&mut self, cpu: &Cpu, pixels: &[f32], lines: [Line; 2], output: &mut [f32]) {
        dispatch!(cpu.level(), [as_avx2, as_sse2], simd => self.chunks(simd, pixels, lines, output));
    }

    #[inline(always)]
    fn chunks<S: Simd>(&mut self, simd: S, pixels: &[f32], lines: [Line; 2], output: &mut [f32]) {
        let Self { shape, corners, fractions: [us, vs], pairs: [uppers, lowers], blends } = self;
        let (len, mut walk) = (S::u32s::LEN, Walk::<S, BITS>::new(simd, lines, *shape));
        let lower = &pixels[shape[1]..];
        let upper = &pixels[..lower.len()];
        for output in output.chunks_mut(CHUNK) {
            let count = output.len().min(CHUNK);
            let vectors = (0..count.div_ceil(len)).map(|vector| vector * len..(vector + 1) * len);
            for at in vectors.clone() {
                let Taps { corners: own, fractions: [u, v] } = walk.next();
                own.store_slice(&mut corners[at.clone()]);
                share::<S>(u).store_slice(&mut us[at.clone()]);
                share::<S>(v).store_slice(&mut vs[at]);
            }
            for at in 0..count {
                let pair = corners[at] as usize..corners[at] as usize + 2;
                uppers[at].copy_from_slice(&upper[pair.clone()]);
                lowers[at].copy_from_slice(&lower[pair]);
            }
            // This sum is finite only if all blends are.
            let mut total = S::f32s::splat(simd, 0.0);
            for at in vectors {
                let (u, v) = (S::f32s::from_slice(simd, &us[at.clone()]), S::f32s::from_slice(simd, &vs[at.clone()]));
                let blend = between::<S>(across(simd, &uppers[at.clone()], u), across(simd, &lowers[at.clone()], u), v);
                blend.store_slice(&mut blends[at]);
                total += blend;
            }
            output.copy_from_slice(&blends[..count]);
            if !total.abs().simd_lt(f32::INFINITY).all_true() {
                // A difference may have overflowed, or a value without weight may be the cause.
                for (at, output) in output.iter_mut().enumerate().filter(|(_, output)| !output.is_finite()) {
                    let ([a, b], [c, d]) = (uppers[at], lowers[at]);
                    *output = blend([a, b, c, d], float_weights(us[at].into(), vs[at].into()));
                }
            }
        }
    }
}

#[inline(always)]
fn share<S: Simd>(fractions: S::u32s) -> S::f32s {
    fractions.cast_signed().to_float::<S::f32s>() / (1 << BITS) as f32
}

/// Blends a vector's `pairs` of neighbours.
#[inline(always)]
fn across<S: Simd>(simd: S, pairs: &[[f32; 2]], shares: S::f32s) -> S::f32s {
    let (low, high) = pairs.as_flattened().split_at(S::f32s::LEN);
    let (left, right) = S::f32s::from_slice(simd, low).deinterleave(S::f32s::from_slice(simd, high));
    between::<S>(left, right, shares)
}

/// The values at `shares` of the way from `a` to `b`, which are exact at both ends and where the two are equal.
#[inline(always)]
fn between<S: Simd>(a: S::f32s, b: S::f32s, shares: S::f32s) -> S::f32s {
    shares.simd_eq(1.0).select(b, a + shares * (b - a))
}
