//! Bilinear blends of `u8` pixels with up to four channels, by 16-bit dot products.
//!
//! A pixel and its right neighbour lie within eight bytes, so an output takes two loads. A shuffle sets each channel
//! beside that of the neighbour, and one dot product for each row then weighs all channels. Sixteen bytes of a vector
//! serve four outputs:
//!
//! ```text
//! loaded    r g b R G B . .  r g b R G B . .    two outputs' pixels, and their NEIGHBOURS
//! paired    r R  g G  b B  . .                  as 16 bits, for each output
//! summed    r    g    b    .                    as 32 bits, with the row below
//! packed    rrrr gggg bbbb ....                 of four outputs, and shuffled to rgb rgb rgb rgb
//! ```

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use ocelli_core::backend::WarpSpec;

use super::line::Line;
use crate::cpu::Cpu;
use crate::simd::dispatch;

/// The bits of a weight.
const BITS: u32 = 14;
/// The bytes of one load.
const LOAD: usize = size_of::<u64>();
/// The bytes within which vectors are shuffled, and the outputs that those serve.
const BLOCK: usize = 16;
const QUAD: usize = 4;
/// Outputs that are located before any is blended, so that their loads do not wait for their addresses.
const CHUNK: usize = 128;

pub(super) struct Blender {
    columns: usize,
    channels: usize,
    /// Puts a pair of channels in the low bytes of two words, and that of the next output in their high bytes.
    pairing: [u8; BLOCK],
    /// Turns four outputs from channel by channel to pixel by pixel.
    unpacking: [u8; BLOCK],
}

/// For each output of a chunk, where its first pixel is, and the pairs of weights for the upper and the lower row.
struct Taps {
    corners: [u32; CHUNK],
    weights: [[u32; CHUNK]; 2],
}

impl Blender {
    /// `None` unless positions and offsets in such an image fit 32 bits.
    pub fn new([rows, columns, channels]: [usize; 3], bits: u32) -> Option<Self> {
        let fits = rows.max(columns) < 1 << (u32::BITS - BITS) && u32::try_from(rows * columns * channels).is_ok();
        (fits && bits == BITS && 2 * channels <= LOAD && cfg!(target_endian = "little")).then(|| Self {
            columns,
            channels,
            pairing: std::array::from_fn(|at| {
                (at % 2 * LOAD + at / 2 % 2 * channels + (at / 4).min(channels - 1)) as u8
            }),
            unpacking: std::array::from_fn(|at| (at % channels * QUAD + at / channels % QUAD) as u8),
        })
    }

    /// The columns from which a load stays inside the row.
    pub fn inner_columns(&self) -> i64 {
        (self.columns + 1).saturating_sub(LOAD.div_ceil(self.channels)) as i64
    }

    /// Fills the outputs from `first` on, which lie in the inner columns and above the last row.
    #[inline(never)]
    pub fn blend(&self, cpu: &Cpu, pixels: &[u8], lines: [Line; 2], first: usize, output: &mut [u8]) {
        if !output.is_empty() {
            dispatch!(cpu.level(), simd => self.chunks(simd, pixels, lines, first, output));
        }
    }

    #[inline(always)]
    fn chunks<S: Simd>(&self, simd: S, pixels: &[u8], lines: [Line; 2], first: usize, output: &mut [u8]) {
        let (channels, pitch, len) = (self.channels, self.columns * self.channels, S::u32s::LEN);
        let rows = [&pixels[..pixels.len() - pitch], &pixels[pitch..]];
        let pairing = S::u8s::block_splat(u8x16::load_array(simd, self.pairing));
        let unpacking = S::u8s::block_splat(u8x16::load_array(simd, self.unpacking));
        let mut taps = Taps { corners: [0; CHUNK], weights: [[0; CHUNK]; 2] };
        let mut blended = [0; QUAD * CHUNK + BLOCK];
        let (mut xs, mut ys) = (Positions::new(simd, lines[0], first), Positions::new(simd, lines[1], first));
        for output in output.chunks_mut(CHUNK * channels) {
            let vectors = (output.len() / channels).div_ceil(len).min(CHUNK / len);
            for at in (0..vectors).map(|vector| vector * len) {
                let (x, y) = (xs.next(), ys.next());
                let (u, v) = (x & ((1 << BITS) - 1), y & ((1 << BITS) - 1));
                let across = (u * v) >> BITS;
                let (right, below) = (u - across, v - across);
                // The last vector runs past the outputs, and so may leave the image.
                let corners =
                    ((y >> BITS) * pitch as u32 + (x >> BITS) * channels as u32).min((rows[0].len() - LOAD) as u32);
                corners.store_slice(&mut taps.corners[at..][..len]);
                ((S::u32s::splat(simd, 1 << BITS) - u - below) | (right << 16))
                    .store_slice(&mut taps.weights[0][at..][..len]);
                (below | (across << 16)).store_slice(&mut taps.weights[1][at..][..len]);
            }
            for at in (0..vectors).map(|vector| vector * len) {
                let pixels = weigh(simd, rows, &taps, at, pairing).swizzle_dyn_within_blocks(unpacking);
                // Each block's spare bytes are overwritten by the next.
                for (quad, block) in pixels.as_slice().chunks_exact(BLOCK).enumerate() {
                    blended[(at + quad * QUAD) * channels..][..BLOCK].copy_from_slice(block);
                }
            }
            output.copy_from_slice(&blended[..output.len()]);
        }
    }
}

/// One vector of outputs from `at` on. Each block holds four of them, channel by channel.
#[inline(always)]
fn weigh<S: Simd>(simd: S, rows: [&[u8]; 2], taps: &Taps, at: usize, pairing: S::u8s) -> S::u8s {
    let corners = &taps.corners[at..][..S::u32s::LEN];
    let upper = S::u32s::from_slice(simd, &taps.weights[0][at..][..S::u32s::LEN]);
    let lower = S::u32s::from_slice(simd, &taps.weights[1][at..][..S::u32s::LEN]);
    let first = weigh_two::<S, 0>(simd, rows, corners, [upper, lower], pairing);
    (first | (weigh_two::<S, 2>(simd, rows, corners, [upper, lower], pairing) << 16)).bitcast()
}

/// The outputs `FIRST` and `FIRST + 1` of each block, in the two low bytes of each channel's word.
#[inline(always)]
fn weigh_two<S: Simd, const FIRST: usize>(
    simd: S,
    rows: [&[u8]; 2],
    corners: &[u32],
    weights: [S::u32s; 2],
    pairing: S::u8s,
) -> S::i32s {
    let mut sums = [S::i32s::splat(simd, 1 << (BITS - 1)); 2];
    for row in 0..2 {
        let loads = S::u64s::from_fn(
            simd,
            #[inline(always)]
            |lane| {
                let corner = corners[lane / 2 * QUAD + FIRST + lane % 2] as usize;
                bytemuck::pod_read_unaligned(&rows[row][corner..corner + LOAD])
            },
        );
        let both: S::u16s = loads.swizzle_dyn_within_blocks(pairing).bitcast();
        for (index, pairs) in [both & 0xff, both >> 8].into_iter().enumerate() {
            let own = S::u32s::splat(simd, 0x0302_0100 + 0x0404_0404 * (FIRST + index) as u32).bitcast::<S::u8s>();
            let weights: S::i16s = weights[row].swizzle_dyn_within_blocks(own).bitcast();
            sums[index] += pairs.bitcast::<S::i16s>().pairwise_dot_product(weights);
        }
    }
    (sums[0] >> BITS) | ((sums[1] >> BITS) << 8)
}

/// Walks along a line, a vector of outputs at a time.
struct Positions<S: Simd> {
    halves: [S::u64s; 2],
    step: S::u64s,
}

impl<S: Simd> Positions<S> {
    #[inline(always)]
    fn new(simd: S, line: Line, first: usize) -> Self {
        let low = S::u64s::from_fn(simd, |lane| line.at(first + lane) as u64);
        let half_step = S::u64s::splat(simd, line.step.wrapping_mul(S::u64s::LEN as i64) as u64);
        Self { halves: [low, low + half_step], step: half_step + half_step }
    }

    /// The next positions, with `BITS` bits of fraction.
    #[inline(always)]
    fn next(&mut self) -> S::u32s {
        let [low, high] = self.halves;
        self.halves = [low + self.step, high + self.step];
        (low >> (WarpSpec::UNIT_BITS - BITS)).narrow(high >> (WarpSpec::UNIT_BITS - BITS))
    }
}
