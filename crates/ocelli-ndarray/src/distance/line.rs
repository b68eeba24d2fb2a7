//! One axis of the transform: `result[x]` is the least `squares[i] + ((x - i) * step)²` in a line.
//!
//! Where distances are short, a search outward from 32 elements at once stops as soon as the offset alone exceeds the
//! best so far. That costs the distance, so it has a budget. A line that exceeds it takes the lower envelope of the
//! parabolas instead (Felzenszwalb and Huttenlocher, 2012), in linear time. Vector tests first discard most parabolas
//! that cannot be on it.

use fearless_simd::{f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ocelli_core::Result;

/// The elements that search together.
const BLOCK: usize = 32;
/// The offsets tried between two tests for the end.
const STRIDE: usize = 4;
/// The farthest that a search looks.
const MAX_REACH: usize = 128;
/// The budget, as a mean reach. On 1080p masks 24 and 48 were equally fast with AVX2, and 12 up to twice as slow.
const MEAN_REACH: usize = 48;
/// The elements before and after a line that are read with it. They are infinite in `squares`.
pub(super) const MARGIN: usize = MAX_REACH + BLOCK;

/// A parabola of the lower envelope.
#[derive(Clone, Copy)]
struct Piece {
    /// Its position in the line.
    site: f64,
    /// Its height there, in squared steps.
    height: f64,
    /// From where on it is the lowest.
    from: f64,
}

/// Transforms lines along one axis.
pub(super) struct Lines {
    len: usize,
    step: f32,
    /// The squared length of each offset from 1 up.
    offsets: [f32; MAX_REACH + 1],
    /// Whether the last search ran out, and so the next would be in vain.
    far: bool,
    envelope: Vec<Piece>,
}

impl Lines {
    pub fn new(len: usize, step: f32) -> Self {
        let offsets = std::array::from_fn(|index| ((index + 1) as f32 * step) * ((index + 1) as f32 * step));
        Self { len, step, offsets, far: false, envelope: Vec::new() }
    }

    /// Tries the search again from the next line on.
    pub fn retry(&mut self) {
        self.far = false;
    }

    /// `squares` has the line between two margins. `result` has a margin after it, which is overwritten.
    #[simd]
    pub fn transform<S: Simd>(&mut self, simd: S, squares: &[f32], result: &mut [f32]) -> Result<()> {
        self.far = self.far || !self.search(simd, squares, result);
        if self.far {
            self.build_envelope(simd, squares)?;
            self.sample_envelope(simd, &squares[MARGIN..], result);
        }
        Ok(())
    }

    /// Returns whether the budget was enough.
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, squares: &[f32], result: &mut [f32]) -> bool {
        let lanes = f32x16::from_fn(simd, |lane| lane as f32);
        let mut budget = MAX_REACH + self.len.div_ceil(BLOCK) * MEAN_REACH;
        for x in (0..self.len).step_by(BLOCK) {
            let window = &squares[x + BLOCK..][..2 * MAX_REACH + BLOCK];
            let mut best = [load(simd, window, MAX_REACH), load(simd, window, MAX_REACH + 16)];
            if x + BLOCK > self.len {
                // Lanes past the end have nothing to look for.
                let (rest, zero) = ((self.len - x) as f32, f32x16::splat(simd, 0.0));
                best = [lanes.simd_lt(rest).select(best[0], zero), lanes.simd_lt(rest - 16.0).select(best[1], zero)];
            }
            let mut reach = 0;
            while best[0].max(best[1]).simd_gt(self.offsets[reach]).any_true() && reach < self.len {
                if reach > MAX_REACH - STRIDE || reach >= budget {
                    return false;
                }
                for offset in 1..STRIDE + 1 {
                    let square = self.offsets[reach + offset - 1];
                    for (half, best) in best.iter_mut().enumerate() {
                        let before = load(simd, window, MAX_REACH + 16 * half - reach - offset);
                        *best =
                            best.min(before.min(load(simd, window, MAX_REACH + 16 * half + reach + offset)) + square);
                    }
                }
                reach += STRIDE;
            }
            budget -= reach;
            best[0].store_slice(&mut result[x..x + 16]);
            best[1].store_slice(&mut result[x + 16..x + BLOCK]);
        }
        true
    }

    #[inline(always)]
    fn build_envelope<S: Simd>(&mut self, simd: S, squares: &[f32]) -> Result<()> {
        let per_square = f64::from(self.step).powi(-2);
        self.envelope.clear();
        for x in (0..self.len).step_by(64) {
            let window = &squares[x + MARGIN - 64..][..3 * 64];
            let mut sites = 0;
            for at in 0..4 {
                sites |= self.candidates(simd, window, 64 + 16 * at) << (16 * at);
            }
            self.envelope.try_reserve(64)?;
            while sites != 0 {
                let lane = sites.trailing_zeros() as usize;
                sites &= sites - 1;
                let (site, height) = ((x + lane) as f64, f64::from(window[64 + lane]) * per_square);
                let mut from = 0.0;
                while let Some(last) = self.envelope.last() {
                    let crossing = 0.5 * ((height - last.height) / (site - last.site) + (site + last.site));
                    if crossing > last.from {
                        from = crossing;
                        break;
                    }
                    self.envelope.pop();
                }
                self.envelope.push(Piece { site, height, from });
            }
        }
        Ok(())
    }

    /// Which of 16 parabolas may be the lowest anywhere but at their own site.
    ///
    /// One that is no lower than both neighbours is not. Nor is one above the mean of two at equal offsets from it.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, window: &[f32], at: usize) -> u64 {
        /// Exceeds the rounding of the mean, so that no parabola is discarded wrongly.
        const SLACK: f32 = 1.0 + 4.0 * f32::EPSILON;
        let here = load(simd, window, at);
        let mut least_mean = f32x16::splat(simd, f32::MAX / 2.0);
        for offset in [1, 2, 4, 8, 16, 32] {
            let sum = load(simd, window, at - offset) + load(simd, window, at + offset);
            least_mean = least_mean.min(sum * 0.5 + self.offsets[offset - 1]);
        }
        let neighbours = load(simd, window, at - 1).max(load(simd, window, at + 1));
        (here.simd_lt(neighbours) & here.simd_le(least_mean * SLACK)).to_bitmask()
    }

    #[inline(always)]
    fn sample_envelope<S: Simd>(&self, simd: S, squares: &[f32], result: &mut [f32]) {
        let lanes = f32x8::from_fn(simd, |lane| lane as f32);
        if self.envelope.is_empty() {
            result[..self.len].copy_from_slice(&squares[..self.len]);
        }
        let mut x = 0;
        for (index, piece) in self.envelope.iter().enumerate() {
            let end = self.envelope.get(index + 1).map_or(self.len, |next| (next.from.ceil() as usize).min(self.len));
            let (site, height) = (piece.site as isize, squares[piece.site as usize]);
            // The last store spills into the next piece, which is written later.
            while x < end {
                let offsets = (lanes + (x as isize - site) as f32) * self.step;
                let own = f32x8::from_slice(simd, &squares[x..x + 8]);
                own.min(offsets * offsets + height).store_slice(&mut result[x..x + 8]);
                x += 8;
            }
            x = end;
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + 16])
}
