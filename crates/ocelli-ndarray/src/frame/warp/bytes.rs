//! Bilinear blends of `u8` pixels with up to four channels, by 16-bit dot products.
//!
//! A pixel and its right neighbour lie within eight bytes, so an output takes two loads. A shuffle sets each channel
//! beside that of the neighbour, and one dot product for each row then weighs all channels. Sixteen bytes of a vector
//! serve four outputs:
//!
//! ```text
//! loaded    r g b R G B . .  r g b R G B . .    two outputs' pixels, and their NEIGHBOURS
//! paired    r R  g G  b B  . .                  as 16 bits, for each output
//! summed    r    g    b    .                    as 32 bits, and blended with the row below
//! packed    rrrr gggg bbbb ....                 of four outputs, and shuffled to rgb rgb rgb rgb
//! ```
//!
//! That would waste most of a vector on one channel, whose four values for each output are fetched as one word instead.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use ocelli_core::backend::WarpSpec;

use super::line::Line;
use super::taps::{self, CHUNK, Taps, Walk};
use crate::cpu::Cpu;
use crate::simd::{BLOCK_BYTES as BLOCK, QUAD, dispatch};

/// The bits of a weight.
const BITS: u32 = WarpSpec::BYTE_BITS;
/// The bytes of one load.
const LOAD: usize = size_of::<u64>();

/// An image's shape, and room for a chunk of outputs.
pub(super) struct Blender {
    shape: [usize; 3],
    /// For the upper and the lower row: puts a pair of channels in the low bytes of two words, and that of the next
    /// output in their high bytes.
    pairings: [[u8; BLOCK]; 2],
    /// Turns four outputs from channel by channel to pixel by pixel.
    unpacking: [u8; BLOCK],
    corners: [u32; CHUNK],
    /// The pairs of weights along a row, and the weights of the lower row.
    weights: [[u32; CHUNK]; 2],
    blended: [u8; QUAD * CHUNK + BLOCK],
}

impl Blender {
    /// `None` unless positions and offsets in such an image fit 32 bits, and a load fits a row.
    pub fn new(shape @ [rows, columns, channels]: [usize; 3]) -> Option<Self> {
        let fits = rows.max(columns) < 1 << (u32::BITS - BITS) && taps::fits(shape);
        let suits = (2 * channels..=columns * channels).contains(&LOAD);
        (fits && suits && cfg!(target_endian = "little")).then(|| {
            let pairing = |at: usize| at % 2 * LOAD + at / 2 % 2 * channels + (at / 4).min(channels - 1);
            Self {
                shape,
                pairings: [0, LOAD - 2 * channels].map(|spare| std::array::from_fn(|at| (spare + pairing(at)) as u8)),
                unpacking: std::array::from_fn(|at| (at % channels * QUAD + at / channels % QUAD) as u8),
                corners: [0; _],
                weights: [[0; _]; _],
                blended: [0; _],
            }
        })
    }

    /// Fills outputs that lie [inside](super::Place::Inside).
    #[inline(never)]
    pub fn blend(&mut self, cpu: &Cpu, pixels: &[u8], lines: [Line; 2], output: &mut [u8]) {
        dispatch!(cpu.level(), simd => self.chunks(simd, pixels, lines, output));
    }

    #[inline(always)]
    fn chunks<S: Simd>(&mut self, simd: S, pixels: &[u8], lines: [Line; 2], output: &mut [u8]) {
        let ([_, columns, channels], len) = (self.shape, S::u32s::LEN);
        let mut walk = Walk::new(simd, lines, self.shape);
        for output in output.chunks_mut(CHUNK * channels) {
            let count = (output.len() / channels).next_multiple_of(len).min(CHUNK);
            for at in (0..count / len).map(|vector| vector * len) {
                let Taps { corners, fractions: [u, v] } = walk.next(BITS);
                corners.store_slice(&mut self.corners[at..][..len]);
                ((S::u32s::splat(simd, 1 << BITS) - u) | (u << 16)).store_slice(&mut self.weights[0][at..][..len]);
                v.store_slice(&mut self.weights[1][at..][..len]);
            }
            // The upper row's loads begin with their pixels and the lower row's end with them, so none leaves the image.
            let lower = &pixels[columns * channels - if channels == 1 { 0 } else { LOAD - 2 * channels }..];
            let rows = [&pixels[..lower.len()], lower];
            match channels {
                1 => self.weigh_grey(simd, rows, count, output),
                _ => self.weigh_channels(simd, rows, count, output),
            }
        }
    }

    #[inline(always)]
    fn weigh_grey<S: Simd>(&mut self, simd: S, rows: [&[u8]; 2], count: usize, output: &mut [u8]) {
        let (len, words) = (S::u32s::LEN, &mut self.corners[..count]);
        fetch_grey(rows, words);
        let pairing = S::u8s::from_fn(simd, |at| (at % BLOCK / 4 * 4 + [0, 2, 1, 3][at % 4]) as u8);
        let weights = self.weights[0].chunks_exact(len).zip(self.weights[1].chunks_exact(len));
        for (words, (across, down)) in words.chunks_exact_mut(len).zip(weights) {
            let both: S::u16s = S::u32s::from_slice(simd, words).swizzle_dyn_within_blocks(pairing).bitcast();
            let weights = [S::u32s::from_slice(simd, across), S::u32s::from_slice(simd, down)];
            blend::<S>([both & 0xff, both >> 8], weights).store_slice(words);
        }
        output.iter_mut().zip(&*words).for_each(|(output, &level)| *output = level as u8);
    }

    #[inline(always)]
    fn weigh_channels<S: Simd>(&mut self, simd: S, rows: [&[u8]; 2], count: usize, output: &mut [u8]) {
        let (channels, len) = (self.shape[2], S::u32s::LEN);
        let pairings = [everywhere(simd, self.pairings[0]), everywhere(simd, self.pairings[1])];
        for at in (0..count / len).map(|vector| vector * len) {
            let corners = &self.corners[at..][..len];
            let across = S::u32s::from_slice(simd, &self.weights[0][at..][..len]);
            let down = S::u32s::from_slice(simd, &self.weights[1][at..][..len]);
            // Each block holds four outputs, channel by channel.
            let first = weigh_two::<S, 0>(simd, rows, corners, [across, down], pairings);
            let pixels = first | (weigh_two::<S, 2>(simd, rows, corners, [across, down], pairings) << 16);
            let pixels = pixels.bitcast::<S::u8s>().swizzle_dyn_within_blocks(everywhere(simd, self.unpacking));
            // Each block's spare bytes are overwritten by the next.
            for (quad, block) in pixels.as_slice().chunks_exact(BLOCK).enumerate() {
                self.blended[(at + quad * QUAD) * channels..][..BLOCK].copy_from_slice(block);
            }
        }
        output.copy_from_slice(&self.blended[..output.len()]);
    }
}

/// Replaces each offset by the two pixels there in both rows. Inlined, the loop would be short of registers.
#[inline(never)]
fn fetch_grey([upper, lower]: [&[u8]; 2], words: &mut [u32]) {
    let upper = &upper[..lower.len()];
    for words in words.as_chunks_mut::<QUAD>().0 {
        for word in words {
            let pair = *word as usize..*word as usize + 2;
            let [upper, lower]: [u16; 2] = [upper, lower].map(|row| bytemuck::pod_read_unaligned(&row[pair.clone()]));
            *word = u32::from(upper) | u32::from(lower) << 16;
        }
    }
}

#[inline(always)]
fn everywhere<S: Simd>(simd: S, block: [u8; BLOCK]) -> S::u8s {
    S::u8s::block_splat(u8x16::load_array(simd, block))
}

/// Blends pairs of values in the upper and the lower row, by pairs of weights across and a weight down.
#[inline(always)]
fn blend<S: Simd>([upper, lower]: [S::u16s; 2], [across, down]: [S::u32s; 2]) -> S::u32s {
    let across = across.bitcast::<S::i16s>();
    let (upper, lower) =
        (upper.cast_signed().pairwise_dot_product(across), lower.cast_signed().pairwise_dot_product(across));
    (((upper << BITS) + (lower - upper) * down.cast_signed() + (1 << (2 * BITS - 1))) >> (2 * BITS)).cast_unsigned()
}

/// The outputs `FIRST` and `FIRST + 1` of each block, in the two low bytes of each channel's word.
#[inline(always)]
fn weigh_two<S: Simd, const FIRST: usize>(
    simd: S,
    rows: [&[u8]; 2],
    corners: &[u32],
    weights: [S::u32s; 2],
    pairings: [S::u8s; 2],
) -> S::u32s {
    let mut both = [S::u16s::splat(simd, 0); 2];
    for row in 0..2 {
        let loads = S::u64s::from_fn(
            simd,
            #[inline(always)]
            |lane| {
                let corner = corners[lane / 2 * QUAD + FIRST + lane % 2] as usize;
                bytemuck::pod_read_unaligned(&rows[row][corner..corner + LOAD])
            },
        );
        both[row] = loads.swizzle_dyn_within_blocks(pairings[row]).bitcast();
    }
    let first = blend::<S>([both[0] & 0xff, both[1] & 0xff], of_output::<S>(simd, weights, FIRST));
    first | (blend::<S>([both[0] >> 8, both[1] >> 8], of_output::<S>(simd, weights, FIRST + 1)) << 8)
}

/// The weights of one output of each block, in all its words.
#[inline(always)]
fn of_output<S: Simd>(simd: S, [across, down]: [S::u32s; 2], output: usize) -> [S::u32s; 2] {
    let own = S::u32s::splat(simd, 0x0302_0100 + 0x0404_0404 * output as u32).bitcast::<S::u8s>();
    [across.swizzle_dyn_within_blocks(own), down.swizzle_dyn_within_blocks(own)]
}
