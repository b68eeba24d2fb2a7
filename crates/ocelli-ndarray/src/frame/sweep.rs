//! Slides a window over pictures, for a filter that works first along rows and then down columns.
//!
//! An image is cut into strips, so narrow that the rows under the window stay in the first-level cache. Going down a
//! strip, each input row is padded, made into *lanes* of the filter's type, and filtered *across* into the oldest slot
//! of a ring. The slots are then filtered *down* into one output row. So a row is read once for each strip and thread,
//! and a filter sees only whole blocks of lanes: no borders, dtypes or tails.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{Border, DType, HostData, Primitive, Result};

use crate::cpu::Cpu;
use crate::dense::produce;
use crate::jobs;
use crate::ops::number::convert;
use crate::ops::vectorized;
use crate::pool::Scratch;
use crate::prefetch::{CACHE_LINE, prefetch_run};

/// A filter is asked for whole blocks of this size: eight AVX2 vectors.
const BLOCK_BYTES: usize = 256;
/// The ring's share of a first-level cache of 32 KiB.
const RING_BYTES: usize = 20 << 10;
/// How many rows ahead a strip is prefetched, as its pieces are too short for the hardware to follow.
const ROWS_AHEAD: usize = 2;
/// Stands for the constant border in the table of margins.
const OUTSIDE: usize = usize::MAX;

/// Moves elements between the bytes of a dtype and lanes.
pub(super) struct Codec<L> {
    pub dtype: DType,
    pub load_one: fn(&[u8], usize) -> L,
    pub load: fn(&Cpu, &[u8], &mut [L]),
    pub store: fn(&Cpu, &[L], &mut [u8]),
}

impl<L: Primitive + Pod> Codec<L> {
    /// For the lanes' own dtype.
    pub fn plain() -> Self {
        Self {
            dtype: L::DTYPE,
            load_one: |bytes, index| cast_slice(bytes)[index],
            load: |_, bytes, lanes| cast_slice_mut(lanes).copy_from_slice(bytes),
            store: |_, lanes, bytes| bytes.copy_from_slice(cast_slice(lanes)),
        }
    }

    /// For a dtype whose values the lanes hold exactly.
    pub fn converting<T: Primitive + Pod>(store: fn(&Cpu, &[L], &mut [u8])) -> Self {
        let load = |cpu: &Cpu, bytes: &[u8], lanes: &mut [L]| {
            vectorized(
                cpu,
                #[inline(always)]
                || lanes.iter_mut().zip(cast_slice::<u8, T>(bytes)).for_each(|(lane, &value)| *lane = convert(value)),
            );
        };
        Self { dtype: T::DTYPE, load_one: |bytes, index| convert::<T, L>(cast_slice(bytes)[index]), load, store }
    }
}

/// Fills a slot from a padded row.
pub(super) type Across<'a, L> = dyn Fn(&[L], &mut [L]) + Sync + 'a;
/// Fills an output row from the ring, given where the slot of each of the window's rows starts.
pub(super) type Down<'a, L> = dyn Fn(&[L], &[usize], &mut [L]) + Sync + 'a;

pub(super) struct Sweep<'a, L> {
    pub cpu: &'a Cpu,
    /// The height, width and channels of each image.
    pub image: [usize; 3],
    /// The height and width of the window, which is anchored at `size / 2`.
    pub window: [usize; 2],
    pub border: Border,
    pub fill: L,
    pub input: Codec<L>,
    pub output: Codec<L>,
    /// With the lanes that it makes for each output. Without it, a slot holds the padded row.
    pub across: Option<(&'a Across<'a, L>, usize)>,
    pub down: &'a Down<'a, L>,
}

impl<L: Primitive + Pod> Sweep<'_, L> {
    /// Filters dense images. Threads take bands of rows.
    pub fn run(&self, pixels: &HostData) -> Attempt<HostData> {
        let ([_, width, channels], [rows, columns]) = (self.image, self.window);
        // For each lane before a row, and then each after it, the element that it repeats.
        let mut margins = Scratch::new((columns - 1) * channels)?;
        for (lanes, cell) in margins.chunks_exact_mut(channels).zip(-(columns as isize / 2)..) {
            let source = self.border.source(if cell < 0 { cell } else { width as isize + cell }, width);
            lanes.iter_mut().zip(0..).for_each(|(lane, at)| *lane = source.map_or(OUTSIDE, |x| x * channels + at));
        }
        let (bytes, margins, row_len) = (pixels.as_bytes(), &*margins, width * channels);
        match_dtype!(self.output.dtype, T in [u8, i8, u16, i16, f32, f64] => {
            Ok(produce(self.cpu, pixels.len(), row_len, rows + columns, &|start, output: &mut [T]| {
                self.band(bytes, margins, start / row_len, cast_slice_mut(output))
            })?)
        }, _ => Err(Stop::UNSUPPORTED))
    }

    /// Fills the rows from `first_row` on, which count through all images.
    fn band(&self, pixels: &[u8], margins: &[usize], first_row: usize, output: &mut [u8]) -> Result<()> {
        let ([height, width, channels], rows, halo) = (self.image, self.window[0], margins.len());
        let (row_len, block, per_output) =
            (width * channels, BLOCK_BYTES / size_of::<L>(), self.across.map_or(1, |it| it.1));
        let (input_size, output_size) = (self.input.dtype.size(), self.output.dtype.size());
        let widest = (RING_BYTES / BLOCK_BYTES / (rows * per_output) * block).max(halo).max(block);
        let strip = row_len.div_ceil(row_len.div_ceil(widest)).next_multiple_of(block);
        let padded_len = (strip + halo).next_multiple_of(CACHE_LINE / size_of::<L>());
        let slot_len = if self.across.is_some() { per_output * strip } else { padded_len };

        let mut scratch = Scratch::<L>::new(CACHE_LINE + padded_len + strip + rows * slot_len)?;
        // Old contents could be subnormals, which would slow the lanes past a row's end.
        scratch.fill(L::ZERO);
        let aligned = scratch.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let (padded, rest) = scratch[aligned..].split_at_mut(padded_len);
        let (line, ring) = rest.split_at_mut(strip);
        // Twice over, so that the slots from the oldest on are one slice.
        let starts: Vec<_> = (0..2 * rows).map(|slot| slot % rows * slot_len).collect();

        for (image, slab, band) in jobs::slabs(output, first_row, [height, row_len * output_size]) {
            let (image, top, count) = (&pixels[image * height * row_len * input_size..], slab.start, slab.len());
            for left in (0..row_len).step_by(strip) {
                let len = strip.min(row_len - left);
                let lanes = len.next_multiple_of(block);
                for (step, newest) in (0..count + rows - 1).zip((0..rows).cycle()) {
                    let (slot, y) =
                        (&mut ring[starts[newest]..][..slot_len], (top + step) as isize - rows as isize / 2);
                    let target = if self.across.is_some() { &mut *padded } else { &mut *slot };
                    match self.border.source(y, height) {
                        Some(y) => {
                            prefetch_run(
                                image,
                                ((y + ROWS_AHEAD) * row_len + left) * input_size,
                                len * input_size + CACHE_LINE,
                            );
                            let row = &image[y * row_len * input_size..][..row_len * input_size];
                            self.pad(row, margins, left, &mut target[..len + halo]);
                        }
                        None => target.fill(self.fill),
                    }
                    if let Some((across, _)) = self.across {
                        across(padded, &mut slot[..per_output * lanes]);
                    }
                    if let Some(y) = (step + 1).checked_sub(rows) {
                        let start = (y * row_len + left) * output_size;
                        prefetch_run(band, start + ROWS_AHEAD * row_len * output_size, len * output_size + CACHE_LINE);
                        let (slots, output) = (&starts[newest + 1..][..rows], &mut band[start..][..len * output_size]);
                        if self.output.dtype == L::DTYPE && len == lanes {
                            (self.down)(ring, slots, cast_slice_mut(output));
                        } else {
                            (self.down)(ring, slots, &mut line[..lanes]);
                            (self.output.store)(self.cpu, &line[..len], output);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Loads the lanes from `first` on of a row with its margins.
    fn pad(&self, row: &[u8], margins: &[usize], first: usize, lanes: &mut [L]) {
        let ([_, width, channels], size) = (self.image, self.input.dtype.size());
        let (before, after) = margins.split_at(self.window[1] / 2 * channels);
        let (leading, lanes) = lanes.split_at_mut(before.len().saturating_sub(first));
        let start = first.saturating_sub(before.len());
        let (inside, trailing) = lanes.split_at_mut(lanes.len().min(width * channels - start));
        (self.input.load)(self.cpu, &row[start * size..][..inside.len() * size], inside);
        for (lanes, sources) in [(leading, &before[first.min(before.len())..]), (trailing, after)] {
            for (lane, &source) in lanes.iter_mut().zip(sources) {
                *lane = if source == OUTSIDE { self.fill } else { (self.input.load_one)(row, source) };
            }
        }
    }
}
