//! Makes rows of bilinear samples. Each input row is stretched once, and serves every output row that needs it.

use std::borrow::Cow;

use bytemuck::{cast_slice, cast_slice_mut};
use ocelli_core::Result;

use super::blocks::Blocks;
use super::picker::Picker;
use super::sample::Sample;
use super::thin::Thinner;
use crate::cpu::Cpu;
use crate::ops::number::convert;
use crate::ops::vectorized;
use crate::pool::Scratch;
use crate::simd::{BLOCK_BYTES, MAX_VECTOR_BYTES};

/// The inputs on both sides of an output along one axis, which are neighbours or the same, and the second one's weight.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    pub sources: [usize; 2],
    pub share: f64,
}

impl Tap {
    /// Where an output lies along an axis that is resized, with half-pixel centres.
    pub fn resizing(index: usize, from: usize, to: usize) -> Self {
        // Positions in the input are whole numbers of `1 / unit`.
        let (last, unit) = (from as u64 - 1, 2 * to as u64);
        let position = ((2 * index as u64 + 1) * from as u64).saturating_sub(to as u64).min(last * unit);
        let sources = [position / unit, last.min(position / unit + 1)].map(|source| source as usize);
        Self { sources, share: (position % unit) as f64 / unit as f64 }
    }

    /// The same, counted from so many inputs earlier.
    pub fn after(self, inputs: usize) -> Self {
        Self { sources: self.sources.map(|source| inputs + source), ..self }
    }

    /// Whether both inputs weigh the same.
    pub(super) fn is_midway(self) -> bool {
        self.share == 0.5
    }

    fn weight<T: Sample>(self) -> T::Lane {
        convert(self.share * convert::<T::Lane, f64>(T::UNIT))
    }
}

/// Fills rows of so many `outputs` from `pixels`, which are rows of the `shape` `[width, channels]`. Each output lies at the
/// `row` and the `column` of its indices.
pub(crate) fn bilinear<T: Sample>(
    cpu: &Cpu,
    pixels: &[T],
    shape: [usize; 2],
    [row, column]: [&dyn Fn(usize) -> Tap; 2],
    outputs: usize,
    output: &mut [T],
) -> Result<()> {
    let rows = output.chunks_exact_mut(outputs * shape[1]).enumerate();
    if (0..rows.len()).map(row).all(Tap::is_midway)
        && let Some(mut thinner) = Thinner::new(cpu, pixels, shape, outputs, column)?
    {
        rows.for_each(|(y, output)| thinner.fill(row(y), output));
    } else {
        let mut stretcher = Stretcher::new(cpu, pixels, shape, outputs, column)?;
        rows.for_each(|(y, output)| stretcher.fill(row(y), output));
    }
    Ok(())
}

struct Stretcher<'a, T: Sample> {
    cpu: &'a Cpu,
    /// All rows of all images.
    pixels: &'a [T],
    pitch: usize,
    columns: Columns<T>,
    /// For each output of a row, the weight of the second of its pair.
    shares: Scratch<T::Lane>,
    /// Which input rows are held, and their samples. Neighbouring rows differ in parity, so each has its own place.
    stretched: [(usize, Scratch<T::Lane>); 2],
}

/// How a row is stretched.
enum Columns<T: Sample> {
    /// The pair of values around each output is picked, and then all are blended.
    Pairs {
        picker: Picker,
        pairs: Scratch<[T; 2]>,
    },
    Blocks(Blocks),
}

impl<'a, T: Sample> Stretcher<'a, T> {
    fn new(
        cpu: &'a Cpu,
        pixels: &'a [T],
        [width, channels]: [usize; 2],
        outputs: usize,
        column: &dyn Fn(usize) -> Tap,
    ) -> Result<Self> {
        let used = outputs * channels;
        let len = used.next_multiple_of(MAX_VECTOR_BYTES / size_of::<i32>());
        let (mut places, mut shares) = (Scratch::new(len)?, Scratch::new(len)?);
        for (x, tap) in (0..outputs).map(column).enumerate() {
            for channel in 0..channels {
                places[x * channels + channel] = tap.sources.map(|source| source * channels + channel);
                shares[x * channels + channel] = tap.weight::<T>();
            }
        }
        // Copies of the last output fill up the last vector.
        for spare in used..len {
            (places[spare], shares[spare]) = (places[used - 1], shares[used - 1]);
        }
        let columns = match Blocks::new::<T>(&places)? {
            Some(blocks) => Columns::Blocks(blocks),
            None => {
                let picker = Picker::new(cpu.level(), places.as_flattened(), size_of::<T>())?;
                Columns::Pairs { picker, pairs: Scratch::new(len + MAX_VECTOR_BYTES)? }
            }
        };
        let stretched = [(usize::MAX, Scratch::new(len)?), (usize::MAX, Scratch::new(len)?)];
        Ok(Self { cpu, pixels, pitch: width * channels, columns, shares, stretched })
    }

    /// Fills the output row that lies between the input's `rows`.
    fn fill(&mut self, rows: Tap, output: &mut [T]) {
        rows.sources.into_iter().for_each(|source| self.stretch(source));
        let [above, below] = rows.sources.map(|source| &self.stretched[source % 2].1[..]);
        vectorized(
            self.cpu,
            #[inline(always)]
            || down(above, below, rows.weight::<T>(), output),
        );
    }

    fn stretch(&mut self, source: usize) {
        let ((held, samples), row) = (&mut self.stretched[source % 2], &self.pixels[source * self.pitch..]);
        if std::mem::replace(held, source) == source {
            return;
        }
        match &mut self.columns {
            Columns::Pairs { picker, pairs } => {
                picker.pick(cast_slice(row), cast_slice_mut(pairs));
                vectorized(
                    self.cpu,
                    #[inline(always)]
                    || across(pairs, &self.shares, samples),
                );
            }
            Columns::Blocks(blocks) => {
                let mut row = Cow::from(row);
                if row.len() < self.pitch + BLOCK_BYTES {
                    row.to_mut().extend([T::ZERO; BLOCK_BYTES]);
                }
                blocks.stretch(self.cpu.level(), &row, &self.shares, samples);
            }
        }
    }
}

#[inline(always)]
fn across<T: Sample>(pairs: &[[T; 2]], shares: &[T::Lane], samples: &mut [T::Lane]) {
    for ((sample, &[left, right]), &share) in samples.iter_mut().zip(pairs).zip(shares) {
        *sample = blend::<T>(convert(left), convert(right), share);
    }
}

#[inline(always)]
fn down<T: Sample>(above: &[T::Lane], below: &[T::Lane], share: T::Lane, output: &mut [T]) {
    for ((output, &above), &below) in output.iter_mut().zip(above).zip(below) {
        *output = T::from_sum(blend::<T>(above, below, share));
    }
}

#[inline(always)]
fn blend<T: Sample>(a: T::Lane, b: T::Lane, share: T::Lane) -> T::Lane {
    // The difference of two floats could overflow.
    if const { T::DTYPE.is_float() } { a * (T::UNIT - share) + b * share } else { a * T::UNIT + (b - a) * share }
}
