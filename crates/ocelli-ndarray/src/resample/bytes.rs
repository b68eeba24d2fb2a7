//! Stretches rows of `u8` by 16-bit dot products, without storing the pairs.
//!
//! Unless the rows shrink more than about four times, the pairs of four outputs lie within sixteen bytes. One load and
//! one shuffle then fill a block of a vector.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ocelli_core::Result;

use super::sample::Sample;
use crate::pool::Scratch;
use crate::simd::{BLOCK_BYTES, dispatch, load_blocks};

/// The outputs of a block.
const QUAD: usize = 4;

pub(super) struct Blocks {
    /// Where each block is loaded.
    starts: Scratch<usize>,
    /// For each output: the places of its pair in the block, and their weights, in 16 bits each.
    shuffles: Scratch<[u16; 2]>,
    weights: Scratch<[u16; 2]>,
}

impl Blocks {
    /// The bytes that must follow a row.
    pub const SLACK: usize = BLOCK_BYTES;

    /// Takes the places of each output's pair in a row, and the second one's weight. The outputs fill whole vectors.
    /// `None` if the pairs lie too far apart.
    pub fn new(pairs: &[[usize; 2]], shares: &[i32]) -> Result<Option<Self>> {
        let (mut starts, mut shuffles) = (Scratch::new(pairs.len() / QUAD)?, Scratch::new(pairs.len())?);
        for ((start, shuffles), pairs) in starts.iter_mut().zip(shuffles.chunks_mut(QUAD)).zip(pairs.chunks(QUAD)) {
            *start = pairs.as_flattened().iter().fold(usize::MAX, |least, &place| least.min(place));
            for (index, &place) in shuffles.as_flattened_mut().iter_mut().zip(pairs.as_flattened()) {
                if place - *start >= BLOCK_BYTES {
                    return Ok(None);
                }
                *index = (place - *start) as u16;
            }
        }
        let mut weights = Scratch::new(pairs.len())?;
        weights.iter_mut().zip(shares).for_each(|(pair, &share)| *pair = [(u8::UNIT - share) as u16, share as u16]);
        Ok(Some(Self { starts, shuffles, weights }))
    }

    #[inline(never)]
    pub fn stretch(&self, level: Level, row: &[u8], samples: &mut [i32]) {
        dispatch!(level, simd => self.dot(simd, row, samples));
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, row: &[u8], samples: &mut [i32]) {
        let (len, last) = (S::i32s::LEN, row.len().checked_sub(BLOCK_BYTES).expect("slack follows the row"));
        let tables = self.shuffles.chunks_exact(len).zip(self.weights.chunks_exact(len));
        for ((samples, starts), (shuffle, weights)) in
            samples.chunks_exact_mut(len).zip(self.starts.chunks_exact(len / QUAD)).zip(tables)
        {
            let blocks = load_blocks(simd, row, |block| starts[block].min(last));
            let shuffle = S::u16s::from_slice(simd, shuffle.as_flattened()).to_bytes();
            let pairs: S::i16s = blocks.swizzle_dyn_within_blocks(shuffle).bitcast();
            let weights = S::u16s::from_slice(simd, weights.as_flattened()).cast_signed();
            (pairs & 0xff).pairwise_dot_product(weights).store_slice(samples);
        }
    }
}
