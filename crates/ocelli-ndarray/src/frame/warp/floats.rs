//! Bilinear blends of `f32` pixels with one channel: located in vectors, fetched in pairs, and weighed in vectors.

use fearless_simd::prelude::*;

use super::line::Line;
use super::scalar::{float_weights, weighted};
use super::taps::{self, CHUNK, Taps, Walk};
use crate::cpu::Cpu;
use crate::simd::dispatch_up_to_avx2;

/// The bits of a fraction.
const BITS: u32 = 24;

/// An image's shape, and room for a chunk of outputs.
pub(super) struct Blender {
    shape: [usize; 3],
    corners: [u32; CHUNK],
    fractions: [[u32; CHUNK]; 2],
    /// For the upper and the lower row, each pixel and its neighbour.
    pairs: [[[f32; 2]; CHUNK]; 2],
}

impl Blender {
    pub fn new(shape: [usize; 3], bits: u32) -> Option<Self> {
        (shape[2] == 1 && bits == BITS && taps::fits(shape)).then_some(Self {
            shape,
            corners: [0; _],
            fractions: [[0; _]; _],
            pairs: [[[0.0; _]; _]; _],
        })
    }

    /// Fills outputs that lie [inside](super::Place::Inside). Returns whether they are right, which a NaN need not be.
    #[inline(never)]
    pub fn blend(&mut self, cpu: &Cpu, pixels: &[f32], lines: [Line; 2], output: &mut [f32]) -> bool {
        dispatch_up_to_avx2!(cpu.level(), simd => self.chunks(simd, pixels, lines, output))
    }

    #[inline(always)]
    fn chunks<S: Simd>(&mut self, simd: S, pixels: &[f32], lines: [Line; 2], output: &mut [f32]) -> bool {
        let Self { shape, corners, fractions: [us, vs], pairs: [uppers, lowers] } = self;
        let (len, mut walk, mut has_nan) = (S::u32s::LEN, Walk::<S, BITS>::new(simd, lines, *shape), false);
        let lower = &pixels[shape[1]..];
        let upper = &pixels[..lower.len()];
        for output in output.chunks_mut(CHUNK) {
            let count = output.len().min(CHUNK);
            for at in (0..count.div_ceil(len)).map(|vector| vector * len) {
                let Taps { corners: own, fractions: [u, v] } = walk.next();
                own.store_slice(&mut corners[at..][..len]);
                u.store_slice(&mut us[at..][..len]);
                v.store_slice(&mut vs[at..][..len]);
            }
            for at in 0..count {
                let pair = corners[at] as usize..corners[at] as usize + 2;
                uppers[at].copy_from_slice(&upper[pair.clone()]);
                lowers[at].copy_from_slice(&lower[pair]);
            }
            for at in 0..count {
                let [u, v] = [us[at], vs[at]].map(|steps| f64::from(steps as i32) / f64::from(1 << BITS));
                let ([a, b], [c, d]) = (uppers[at], lowers[at]);
                output[at] = weighted([a, b, c, d], float_weights(u, v)) as f32;
                has_nan |= output[at].is_nan();
            }
        }
        !has_nan
    }
}
