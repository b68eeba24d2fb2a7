//! Blends a pixel at a time in `f64`, which is exact for integers.

use ocelli_core::Primitive;
use ocelli_core::backend::WarpSpec;

use super::line::Line;
use crate::ops::number::convert;

/// Lifts any 16-bit integer above 0, where a cast rounds down.
const LIFT: i32 = 1 << 15;

/// One image.
pub(super) struct Source<'a, T> {
    pub pixels: &'a [T],
    /// The width and the height, in the order of the lines.
    pub sides: [i64; 2],
    pub channels: usize,
    pub fill: Option<T>,
    pub bits: u32,
}

impl<T: Primitive> Source<'_, T> {
    /// Fills outputs that lie [inside](super::Place::Inside).
    pub fn inside(&self, lines: [Line; 2], output: &mut [T]) {
        match self.channels {
            1 => self.inside_with(1, lines, output),
            channels => self.inside_with(channels, lines, output),
        }
    }

    #[inline(always)]
    fn inside_with(&self, channels: usize, lines: [Line; 2], output: &mut [T]) {
        let (pitch, last) = (self.sides[0] as usize * channels, self.sides.map(|side| side - 2));
        for (index, output) in output.chunks_exact_mut(channels).enumerate() {
            let ([x, y], weights) = self.locate(lines, index, last);
            let window = &self.pixels[y as usize * pitch + x as usize * channels..][..pitch + 2 * channels];
            let (upper, lower) = (&window[..2 * channels], &window[pitch..][..2 * channels]);
            for at in 0..channels {
                output[at] = blend([upper[at], upper[channels + at], lower[at], lower[channels + at]], weights);
            }
        }
    }

    /// Fills outputs of which some neighbours do not exist.
    pub fn at_edge(&self, lines: [Line; 2], output: &mut [T]) {
        let ([width, height], fill) = (self.sides, self.fill.unwrap_or(T::ZERO));
        // A pixel that is outside starts past the end.
        let start = |x: i64, y: i64| match (0..width).contains(&x) & (0..height).contains(&y) {
            true => (y * width + x) as usize * self.channels,
            false => self.pixels.len(),
        };
        for (index, output) in output.chunks_exact_mut(self.channels).enumerate() {
            let ([x, y], weights) = self.locate(lines, index, self.sides);
            let [a, b, c, d] = [start(x, y), start(x + 1, y), start(x, y + 1), start(x + 1, y + 1)];
            for (at, output) in output.iter_mut().enumerate() {
                let value = |start: usize| self.pixels.get(start + at).copied().unwrap_or(fill);
                *output = blend([value(a), value(b), value(c), value(d)], weights);
            }
        }
    }

    /// The pixel at or before an output, but not past the `last`, and the weights of it and its neighbours.
    #[inline(always)]
    fn locate(&self, lines: [Line; 2], index: usize, last: [i64; 2]) -> ([i64; 2], [f64; 4]) {
        let [x, y] = lines.map(|line| line.at(index) >> (WarpSpec::UNIT_BITS - self.bits));
        let pixel = [(x >> self.bits).min(last[0]), (y >> self.bits).min(last[1])];
        let share = |steps: i64, pixel: i64| (steps - (pixel << self.bits)) as f64 * (1.0 / (1i64 << self.bits) as f64);
        let (u, v) = (share(x, pixel[0]), share(y, pixel[1]));
        (pixel, [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v])
    }
}

/// The weighted sum, to which a value without weight adds nothing.
#[inline(always)]
fn blend<T: Primitive>(values: [T; 4], weights: [f64; 4]) -> T {
    let term = |corner: usize| weights[corner] * convert::<T, f64>(values[corner]);
    let sum = (term(0) + term(1)) + (term(2) + term(3));
    if const { !T::DTYPE.is_float() } {
        return convert((sum + (f64::from(LIFT) + 0.5)) as i32 - LIFT);
    }
    convert(if sum.is_nan() { without_zeros(values.map(convert), weights) } else { sum })
}

/// The sum of the terms that have a weight.
#[cold]
fn without_zeros(values: [f64; 4], weights: [f64; 4]) -> f64 {
    (0..4).filter(|&corner| weights[corner] != 0.0).map(|corner| weights[corner] * values[corner]).sum()
}
