//! Stretches rows whose pairs lie close together, without storing the pairs.
//!
//! If those of four outputs lie within sixteen bytes, one load fills a block of a vector, and shuffles within the blocks
//! do the rest. That holds for `u8` unless the rows shrink more than about four times, and for planes of `f32` that grow
//! by half or more.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::{DType, Result};

use super::sample::Sample;
use crate::pool::Scratch;
use crate::simd::{BLOCK_BYTES, QUAD, dispatch, load_blocks};

pub(super) struct Blocks {
    /// The byte at which each block is loaded.
    starts: Scratch<usize>,
    /// For each output, the bytes of its block at which its pair begin: the first in the low half, and the second above.
    offsets: Scratch<u32>,
}

impl Blocks {
    /// Takes the places of each output's pair in a row. The outputs fill whole vectors. `None` if they do not suit.
    pub fn new<T: Sample>(pairs: &[[usize; 2]]) -> Result<Option<Self>> {
        if !matches!(T::DTYPE, DType::U8 | DType::F32) {
            return Ok(None);
        }
        let (mut starts, mut offsets) = (Scratch::new(pairs.len() / QUAD)?, Scratch::new(pairs.len())?);
        for ((start, offsets), pairs) in starts.iter_mut().zip(offsets.chunks_mut(QUAD)).zip(pairs.chunks(QUAD)) {
            *start = pairs.as_flattened().iter().fold(usize::MAX, |least, &place| least.min(place)) * size_of::<T>();
            for (offset, pair) in offsets.iter_mut().zip(pairs) {
                let [first, second] = pair.map(|place| place * size_of::<T>() - *start);
                if first.max(second) >= BLOCK_BYTES {
                    return Ok(None);
                }
                *offset = (first | second << 16) as u32;
            }
        }
        Ok(Some(Self { starts, offsets }))
    }

    /// Stretches the row at the start of `pixels`, which a block's worth of other values must follow.
    #[inline(always)]
    pub fn stretch<T: Sample>(&self, level: Level, pixels: &[T], shares: &[T::Lane], samples: &mut [T::Lane]) {
        self.blend(level, T::DTYPE.is_float(), cast_slice(pixels), cast_slice(shares), cast_slice_mut(samples));
    }

    /// Takes bits, so that it is compiled once for all dtypes.
    fn blend(&self, level: Level, is_float: bool, bytes: &[u8], shares: &[u32], samples: &mut [u32]) {
        dispatch!(level, simd => match is_float {
            true => self.in_vectors(simd, bytes, shares, samples, of_floats),
            false => self.in_vectors(simd, bytes, shares, samples, of_bytes),
        });
    }

    /// `blend` takes the blocks, the offsets and the bits of the shares, and gives those of the samples.
    #[inline(always)]
    fn in_vectors<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        shares: &[u32],
        samples: &mut [u32],
        blend: impl Fn(S, S::u8s, S::u32s, S::u32s) -> S::u32s,
    ) {
        // No start lies past the last, but saying so spares the bounds checks.
        let (len, last) = (S::u32s::LEN, bytes.len().checked_sub(BLOCK_BYTES).expect("a block follows the row"));
        let tables = self.starts.chunks_exact(len / QUAD).zip(self.offsets.chunks_exact(len));
        for ((samples, shares), (starts, offsets)) in
            samples.chunks_exact_mut(len).zip(shares.chunks_exact(len)).zip(tables)
        {
            let blocks = load_blocks(simd, bytes, |block| starts[block].min(last));
            blend(simd, blocks, S::u32s::from_slice(simd, offsets), S::u32s::from_slice(simd, shares))
                .store_slice(samples);
        }
    }
}

#[inline(always)]
fn of_bytes<S: Simd>(_: S, blocks: S::u8s, offsets: S::u32s, shares: S::u32s) -> S::u32s {
    let pairs: S::i16s = blocks.swizzle_dyn_within_blocks(offsets.to_bytes()).bitcast();
    let weights: S::i16s = ((shares << 16) - shares + u8::UNIT as u32).bitcast();
    (pairs & 0xff).pairwise_dot_product(weights).cast_unsigned()
}

#[inline(always)]
fn of_floats<S: Simd>(simd: S, blocks: S::u8s, offsets: S::u32s, shares: S::u32s) -> S::u32s {
    let (spread, rising) = (u32::from_ne_bytes([1; 4]), u32::from_ne_bytes([0, 1, 2, 3]));
    let left: S::f32s = blocks.swizzle_dyn_within_blocks(((offsets & 0xffff) * spread + rising).to_bytes()).bitcast();
    let right: S::f32s = blocks.swizzle_dyn_within_blocks(((offsets >> 16) * spread + rising).to_bytes()).bitcast();
    let shares: S::f32s = shares.bitcast();
    (left * (S::f32s::splat(simd, 1.0) - shares) + right * shares).bitcast()
}
