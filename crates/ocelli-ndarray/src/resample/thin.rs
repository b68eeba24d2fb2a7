//! Shrinks rows by a whole number of times, as most letterboxes of video do.
//!
//! Every output then lies on a pixel or midway between some. So the means are taken at every place of a row, which needs
//! no weights, and the outputs are picked from those.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use ocelli_core::Result;

use super::bilinear::Tap;
use super::picker::Picker;
use super::sample::Sample;
use crate::cpu::Cpu;
use crate::ops::vectorized;
use crate::pool::Scratch;

/// The most pixels for an output, beyond which the unused means cost more than picking first.
const MAX_STEP: usize = 6;

pub(super) struct Thinner<'a, T: Sample> {
    cpu: &'a Cpu,
    /// All rows of all images.
    pixels: &'a [T],
    pitch: usize,
    /// The places in a row among which the outputs are picked.
    span: Range<usize>,
    /// From a value to the one that it is averaged with, which may be itself.
    gap: usize,
    picker: Picker,
    means: Scratch<T>,
}

impl<'a, T: Sample> Thinner<'a, T> {
    /// `None` unless all columns lie [midway](Tap::is_midway) in the same way, and near enough to each other.
    pub fn new(
        cpu: &'a Cpu,
        pixels: &'a [T],
        [width, channels]: [usize; 2],
        outputs: usize,
        column: &dyn Fn(usize) -> Tap,
    ) -> Result<Option<Self>> {
        let ([first, last], gap) = ([0, outputs - 1].map(column), |tap: Tap| tap.sources[1] - tap.sources[0]);
        let is_near = gap(first) == 0 || first.sources[0].abs_diff(last.sources[0]) <= MAX_STEP * outputs;
        if !(is_near && (0..outputs).map(column).all(|tap| tap.is_midway() && gap(tap) == gap(first))) {
            return Ok(None);
        }
        let ends = [first, last].map(|tap| tap.sources[0] * channels);
        let span = ends[0].min(ends[1])..ends[0].max(ends[1]) + channels;
        let picker = Picker::of_pixels(cpu.level(), [outputs, channels], size_of::<T>(), &|x| {
            column(x).sources[0] - span.start / channels
        })?;
        let (pitch, gap, means) = (width * channels, gap(first) * channels, Scratch::new(span.len())?);
        Ok(Some(Self { cpu, pixels, pitch, span, gap, picker, means }))
    }

    /// Fills the output row that lies midway between the input's `rows`.
    pub fn fill(&mut self, rows: Tap, output: &mut [T]) {
        let [above, below] = rows.sources.map(|row| &self.pixels[row * self.pitch + self.span.start..]);
        if self.gap == 0 && rows.sources[0] == rows.sources[1] {
            return self.picker.pick(cast_slice(above), cast_slice_mut(output));
        }
        vectorized(
            self.cpu,
            #[inline(always)]
            || average([above, &above[self.gap..], below, &below[self.gap..]], &mut self.means),
        );
        self.picker.pick(cast_slice(&self.means), cast_slice_mut(output));
    }
}

#[inline(always)]
fn average<T: Sample>([a, b, c, d]: [&[T]; 4], means: &mut [T]) {
    for ((((mean, &a), &b), &c), &d) in means.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *mean = T::mean([a, b, c, d]);
    }
}
