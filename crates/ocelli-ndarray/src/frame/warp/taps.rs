//! Locates outputs in the input, a vector at a time.

use fearless_simd::prelude::*;
use ocelli_core::backend::WarpSpec;

use super::line::Line;

/// Outputs that are located before any is blended, so that their loads do not wait for their addresses.
pub(super) const CHUNK: usize = 128;

/// Whether offsets in an image of this shape fit 32 bits.
pub(super) fn fits(shape: [usize; 3]) -> bool {
    u32::try_from(shape.iter().product::<usize>()).is_ok()
}

/// For each lane, the offset of the pixel at or before an output, and how far the output is from it along x and y.
pub(super) struct Taps<S: Simd> {
    pub corners: S::u32s,
    pub fractions: [S::u32s; 2],
}

/// Walks along the lines of outputs that lie [inside](super::Place::Inside).
///
/// Past the outputs, the corners are still those of pixels with all their neighbours.
pub(super) struct Walk<S: Simd> {
    axes: [Axis<S>; 2],
    strides: [u32; 2],
}

impl<S: Simd> Walk<S> {
    #[inline(always)]
    pub fn new(simd: S, [x, y]: [Line; 2], [rows, columns, channels]: [usize; 3]) -> Self {
        let strides = [channels as u32, (columns * channels) as u32];
        Self { axes: [Axis::new(simd, x, columns), Axis::new(simd, y, rows)], strides }
    }

    /// The next outputs, with fractions of so many `bits`.
    #[inline(always)]
    pub fn next(&mut self, bits: u32) -> Taps<S> {
        let ((x, u), (y, v)) = (self.axes[0].next(bits), self.axes[1].next(bits));
        Taps { corners: x * self.strides[0] + y * self.strides[1], fractions: [u, v] }
    }
}

struct Axis<S: Simd> {
    /// The positions of the next outputs.
    halves: [S::u64s; 2],
    step: S::u64s,
    /// The last pixel that has a neighbour.
    last: u32,
}

impl<S: Simd> Axis<S> {
    #[inline(always)]
    fn new(simd: S, line: Line, side: usize) -> Self {
        let low = S::u64s::from_fn(simd, |lane| line.at(lane) as u64);
        let half_step = S::u64s::splat(simd, line.step.wrapping_mul(S::u64s::LEN as i64) as u64);
        Self { halves: [low, low + half_step], step: half_step + half_step, last: side as u32 - 2 }
    }

    /// The next pixels and fractions.
    #[inline(always)]
    fn next(&mut self, bits: u32) -> (S::u32s, S::u32s) {
        let ([low, high], shift) = (self.halves, WarpSpec::UNIT_BITS - bits);
        self.halves = [low + self.step, high + self.step];
        let steps = (low >> shift).narrow(high >> shift);
        // With the short fractions of bytes, the caller sees to it that a whole position fits 32 bits.
        let pixels = match bits <= WarpSpec::BYTE_BITS {
            true => steps >> bits,
            false => (low >> WarpSpec::UNIT_BITS).narrow(high >> WarpSpec::UNIT_BITS),
        };
        let pixels = pixels.min(self.last);
        (pixels, steps - (pixels << bits))
    }
}
