//! Bilinear blends of `f32` and of 16-bit integers, with up to four channels. The values around a chunk of outputs are
//! fetched into rows, which a plain loop then blends in vectors.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use ocelli_core::DType;
use ocelli_core::backend::WarpSpec;

use super::line::Line;
use super::scalar::Source;
use super::taps::{self, CHUNK, Taps, Walk};
use crate::cpu::Cpu;
use crate::ops::number::convert;
use crate::resample::Sample;
use crate::simd::dispatch;

const MAX_CHANNELS: usize = 4;

/// An image's shape, and room for a chunk of outputs.
pub(super) struct Blender<T> {
    shape: [usize; 3],
    corners: [u32; CHUNK],
    /// How far each output lies beyond its corner, along x and y.
    shares: [[f32; CHUNK]; 2],
    /// With one channel: for the upper and the lower row, each pixel and its neighbour.
    pairs: [[[T; 2]; CHUNK]; 2],
    /// With more: for each channel of each output, its shares and the four values around it.
    spread_shares: [[f32; MAX_CHANNELS * CHUNK]; 2],
    neighbours: [[T; MAX_CHANNELS * CHUNK]; 4],
}

impl<T: Sample> Blender<T> {
    /// Other dtypes are rare in pictures, and get no copy of the loops.
    const SUITS: bool = matches!(T::DTYPE, DType::U16 | DType::I16 | DType::F32);
    const BITS: u32 = if T::DTYPE.is_float() { f32::MANTISSA_DIGITS } else { WarpSpec::SHORT_BITS };

    pub fn new(shape: [usize; 3]) -> Option<Self> {
        if !Self::SUITS || shape[2] > MAX_CHANNELS || !taps::fits(shape) {
            return None;
        }
        Some(Self {
            shape,
            corners: [0; _],
            shares: [[0.0; _]; _],
            pairs: [[[T::ZERO; _]; _]; _],
            spread_shares: [[0.0; _]; _],
            neighbours: [[T::ZERO; _]; _],
        })
    }

    /// Fills outputs that lie [inside](super::Place::Inside).
    #[inline(never)]
    pub fn blend(&mut self, cpu: &Cpu, source: &Source<'_, T>, lines: [Line; 2], output: &mut [T]) {
        if Self::SUITS {
            dispatch!(cpu.level(), [as_avx2, as_sse2], simd => self.chunks(simd, source, lines, output));
        }
    }

    #[inline(always)]
    fn chunks<S: Simd>(&mut self, simd: S, source: &Source<'_, T>, lines: [Line; 2], output: &mut [T]) {
        let (channels, len) = (self.shape[2], S::u32s::LEN);
        let mut walk = Walk::new(simd, lines, self.shape);
        for output in output.chunks_mut(CHUNK * channels) {
            let count = (output.len() / channels).min(CHUNK);
            for at in (0..count.div_ceil(len)).map(|vector| vector * len) {
                let Taps { corners, fractions } = walk.next(Self::BITS);
                corners.store_slice(&mut self.corners[at..][..len]);
                for (shares, fractions) in self.shares.iter_mut().zip(fractions) {
                    let own = fractions.cast_signed().to_float::<S::f32s>() / (1 << Self::BITS) as f32;
                    own.store_slice(&mut shares[at..][..len]);
                }
            }
            match channels {
                1 => self.weigh_grey(source.pixels, output),
                _ => self.weigh_channels(source.pixels, output),
            }
        }
        // A difference may have overflowed, or a value without weight may be the cause.
        if const { T::DTYPE.is_float() } && !are_finite(output) {
            for (index, pixel) in output.chunks_exact_mut(channels).enumerate().filter(|(_, pixel)| !are_finite(pixel))
            {
                source.inside(lines.map(|line| line.skip(index)), pixel);
            }
        }
    }

    #[inline(always)]
    fn weigh_grey(&mut self, pixels: &[T], output: &mut [T]) {
        let Self { shape, corners, shares: [us, vs], pairs: [uppers, lowers], .. } = self;
        let lower = &pixels[shape[1]..];
        let (upper, count) = (&pixels[..lower.len()], output.len().min(CHUNK));
        for at in 0..count {
            let pair = corners[at] as usize..corners[at] as usize + 2;
            uppers[at].copy_from_slice(&upper[pair.clone()]);
            lowers[at].copy_from_slice(&lower[pair]);
        }
        for at in 0..count {
            output[at] = bilinear([uppers[at], lowers[at]], us[at], vs[at]);
        }
    }

    /// Each pixel is copied as four channels. Those that it lacks are overwritten by the next.
    #[inline(always)]
    fn weigh_channels(&mut self, pixels: &[T], output: &mut [T]) {
        let Self { shape, corners, shares, spread_shares, neighbours, .. } = self;
        let (channels, pitch) = (shape[2].min(MAX_CHANNELS), shape[1] * shape[2]);
        let len = pixels.len() - pitch - channels;
        let sources =
            [&pixels[..len], &pixels[channels..][..len], &pixels[pitch..][..len], &pixels[pitch + channels..][..len]];
        for at in 0..(output.len() / channels).min(CHUNK) {
            let (from, to) = (corners[at] as usize, at * channels..at * channels + MAX_CHANNELS);
            for (neighbours, source) in neighbours.iter_mut().zip(sources) {
                match source.get(from..from + MAX_CHANNELS) {
                    Some(values) => neighbours[to.clone()].copy_from_slice(values),
                    None => copy_last(&source[from..], &mut neighbours[to.clone()]),
                }
            }
            for (spread, shares) in spread_shares.iter_mut().zip(&*shares) {
                spread[to.clone()].fill(shares[at]);
            }
        }
        let ([a, b, c, d], [us, vs]) = (neighbours, spread_shares);
        for at in 0..output.len().min(MAX_CHANNELS * CHUNK) {
            output[at] = bilinear([[a[at], b[at]], [c[at], d[at]]], us[at], vs[at]);
        }
    }
}

/// Inlined, it would be merged with the usual copy, whose length would then not be constant.
#[cold]
#[inline(never)]
fn copy_last<T: Copy>(values: &[T], room: &mut [T]) {
    room[..values.len()].copy_from_slice(values);
}

#[inline(always)]
fn bilinear<T: Sample>([[a, b], [c, d]]: [[T; 2]; 2], u: f32, v: f32) -> T {
    let (u, v) = (convert(u), convert(v));
    T::from_sum(between::<T>(between::<T>(convert(a), convert(b), u), between::<T>(convert(c), convert(d), u), v))
}

/// The value at a `share` of the way from `a` to `b`, which is exact at both ends and where the two are equal.
#[inline(always)]
fn between<T: Sample>(a: T::Lane, b: T::Lane, share: T::Lane) -> T::Lane {
    select_unpredictable(T::DTYPE.is_float() && share == T::UNIT, b, a + (b - a) * share)
}

#[inline(always)]
fn are_finite<T: Sample>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & (convert::<T, f32>(value).abs() < f32::INFINITY))
}
