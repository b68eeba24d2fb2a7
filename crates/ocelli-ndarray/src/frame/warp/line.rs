//! Where the pixels of an output row lie along one axis of a warp's input.

use std::ops::Range;

use ocelli_core::backend::WarpSpec;
use ocelli_core::limits::MAX_WARP_REACH;

/// The positions `start + step * index`, in the units of a [`WarpSpec`].
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub start: i64,
    pub step: i64,
}

impl Line {
    /// Past the row's end, it wraps.
    #[inline(always)]
    pub fn at(self, index: usize) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(index as i64))
    }

    /// The same line without its first `count` outputs.
    pub fn skip(self, count: usize) -> Self {
        Self { start: self.at(count), ..self }
    }

    /// Those of the first `len` outputs whose positions, rounded down, are among `pixels`.
    pub fn within(self, pixels: Range<i64>, len: usize) -> Range<usize> {
        let [low, high] = [pixels.start, pixels.end].map(|pixel| in_units(pixel) - self.start);
        if (low..high).contains(&0) && (low..high).contains(&(self.at(len - 1) - self.start)) {
            return 0..len;
        }
        let [first, end] = match self.step {
            0 => [0; 2],
            1.. => [low, high].map(|distance| (distance - 1).div_euclid(self.step) + 1),
            _ => [high, low].map(|distance| (-distance).div_euclid(-self.step) + 1),
        };
        let first = first.clamp(0, len as i64);
        first as usize..end.clamp(first, len as i64) as usize
    }
}

/// The position of a pixel, or for a very far one another that no warp reaches.
#[inline]
pub(super) fn in_units(pixel: i64) -> i64 {
    pixel.min(MAX_WARP_REACH as i64 + 2) << WarpSpec::UNIT_BITS
}
