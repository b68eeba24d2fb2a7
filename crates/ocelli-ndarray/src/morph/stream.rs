//! Feeds an image through a [`Plan`], a few rows at a time.
//!
//! The padded rows of all planes of all images form one stream, so an offset in height or depth is a delay of some
//! rows. Memory is thus set by the element and one row, or one plane for an element with depth.
//!
//! Narrow rows go in groups, which a step treats as one long row. What a shifted tap then reads from a neighbouring
//! row lands only in the padding, where no output depends on it.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::Level;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType, Result};

use super::arena::{Cursors, Rings};
use super::chain;
use super::column::Column;
use super::plan::{Plan, Step, Tap, Term};
use super::slot::{Format, Slot};
use super::vector::vector_bytes;
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::CACHE_LINE;

/// The size of a group of rows: long enough to hide the start of a step. Half measured slower, twice alike.
const GROUP_BYTES: usize = 4096;
/// What reading and writing a byte of the image costs, in taps: about a plain copy from the last cache.
const TRANSFER_TAPS: usize = 6;
/// The bytes times taps that pay for waking a thread: about 0.15 ms.
const GRAIN: usize = 10 << 20;

/// The vector loops of one representation of elements. Positions in the arena count elements; ranges count words.
pub(super) trait Kernels: Sync {
    /// What the arena holds.
    type Word: Pod + Send;
    /// What the output holds.
    type Output: Send;

    /// A word of the constant border.
    fn outside(&self) -> Self::Word;

    /// Fills whole `slots` with the input's rows from `first` on. A constant border is there already, and stays.
    fn load(&self, first: usize, slots: &mut [Self::Word]);

    /// Writes the minimum of the taps to `target`.
    fn reduce(&self, arena: &mut [Self::Word], taps: &[usize], target: Range<usize>);

    /// Finishes the last step and the links, whose taps are given, for `rows` of their group, to the start of `output`.
    ///
    /// It may spoil the rest of `output`, and the group of slots at `spare`.
    fn store(
        &self,
        arena: &mut [Self::Word],
        taps: &[usize],
        spare: usize,
        rows: Range<usize>,
        output: &mut [Self::Output],
    );
}

/// An axis of the image, and the offsets that the footprint has along it.
#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    first: isize,
    last: isize,
}

impl Axis {
    fn new(size: usize, offsets: impl Iterator<Item = isize>) -> Self {
        let (first, last) = offsets.fold((isize::MAX, isize::MIN), |(first, last), at| (first.min(at), last.max(at)));
        Self { size, first, last }
    }

    /// How far the output trails the input.
    fn lag(self) -> usize {
        self.first.abs_diff(self.last)
    }

    fn padded(self) -> usize {
        self.size + self.lag()
    }
}

/// One pass over images of one shape and dtype.
pub(super) struct Stream {
    pub level: Level,
    pub slot: Slot,
    /// The part of the footprint that is applied on the way in, and that the plan therefore lacks.
    pub column: Option<Column>,
    pub plan: Plan,
    /// The rows of all planes of all images.
    pub rows: usize,
    threads: usize,
    depth: Axis,
    height: Axis,
    border: Border,
    rings: Rings,
    group_rows: usize,
}

impl Stream {
    pub fn new(cpu: &Cpu, dims: [usize; 5], dtype: DType, chords: &[Chord], border: Border) -> Self {
        let [images, depth, height, width, channels] = dims;
        let rows = images * depth * height;
        let (column, chord) = Column::split(chords, dims, dtype, border).unzip();
        let chords = if chord.is_some() { chord.as_slice() } else { chords };
        let depth = Axis::new(depth, chords.iter().map(|chord| chord.z));
        let height = Axis::new(height, chords.iter().map(|chord| chord.y));
        let ends = chords.iter().flat_map(|chord| [chord.x, chord.x + chord.width as isize - 1]);
        let Axis { first: left, last: right, .. } = Axis::new(width, ends.chain([0]));

        let term = |chord: &Chord| {
            let back = depth.last.abs_diff(chord.z) * height.padded() + height.last.abs_diff(chord.y);
            Term { width: Reverse(chord.width), tap: Tap { line: 0, back, shift: chord.x } }
        };
        let slides = chain::limits(cpu.level(), dtype, width, channels);
        let plan = Plan::new(chords.iter().map(term).collect(), height.padded(), slides);

        let (word_bytes, packing) = if dtype == DType::Bool { (8, 64) } else { (dtype.size(), 1) };
        let format = Format { packing, lanes: vector_bytes(cpu.level()) / word_bytes };
        let slot = Slot::new(width, channels, [left, right].map(isize::unsigned_abs), border, format);
        let group_rows = (GROUP_BYTES / (slot.pitch * word_bytes)).min(images * depth.padded() * height.padded());
        let group_rows =
            group_rows.max(format.lanes.div_ceil(slot.pitch)).next_multiple_of(column.map_or(1, Column::rows));
        let rings = Rings::new(&plan, &slot, group_rows, format);

        let taps = plan.taps.len() + plan.links.len() + column.map_or(0, Column::taps);
        let row_work = slot.pitch * word_bytes * taps + slot.len * dtype.size() * TRANSFER_TAPS;
        let threads = cpu.threads(rows.saturating_mul(row_work), GRAIN);
        Self { level: cpu.level(), slot, column, rows, threads, depth, height, border, plan, rings, group_rows }
    }

    /// Fills `output`, whose rows the threads share in bands.
    pub fn run<K: Kernels>(&self, kernels: &K, output: &mut [K::Output]) -> Result<()> {
        let row_len = output.len() / self.rows;
        jobs::for_each_chunk(output, self.rows.div_ceil(self.threads) * row_len, &|start, band| {
            self.run_band(kernels, start / row_len..(start + band.len()) / row_len, band)
        })
    }

    /// The row of the stream whose arrival completes a row of the output.
    fn due(&self, row: usize) -> usize {
        let (plane, y) = (row / self.height.size, row % self.height.size);
        let (image, z) = (plane / self.depth.size, plane % self.depth.size);
        (image * self.depth.padded() + z + self.depth.lag()) * self.height.padded() + y + self.height.lag()
    }

    fn run_band<K: Kernels>(&self, kernels: &K, band: Range<usize>, mut output: &mut [K::Output]) -> Result<()> {
        let mut memory = Scratch::<K::Word>::new(self.rings.words + CACHE_LINE)?;
        let aligned = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<K::Word>();
        let arena = &mut memory[aligned..];
        arena[self.rings.input()].fill(kernels.outside());

        let (pitch, row_len) = (self.slot.pitch, output.len() / band.len());
        let mut cursors = Cursors::new(&self.rings);
        let (last, steps) = self.plan.steps.split_last().expect("a plan ends in the step that yields the result");

        let (mut row, mut due) = (band.start, self.due(band.start));
        let mut plane_end = (row + 1).next_multiple_of(self.height.size);
        let start = due - self.depth.lag() * self.height.padded() - self.height.lag();
        let end = self.due(band.end - 1) + 1;
        let mut reader = Reader::new(self, start);
        for first in (start..end).step_by(self.group_rows) {
            let count = self.group_rows.min(end - first);
            let group = |line: usize| cursors.heads[line]..cursors.heads[line] + count * pitch;
            reader.read(kernels, count, &mut arena[group(0)]);
            cursors.renew_copy(arena, 0);
            for Step { line, taps } in if due < first + count { steps } else { &steps[..self.plan.tables] } {
                kernels.reduce(arena, &cursors.taps[taps.clone()], group(*line));
                cursors.renew_copy(arena, *line);
            }
            while due < first + count {
                let ready = (first + count - due).min(plane_end - row);
                let (taps, rows) = (&cursors.taps[last.taps.start..], due - first..due - first + ready);
                kernels.store(arena, taps, cursors.heads[last.line], rows, output);
                output = &mut output[ready * row_len..];
                (row, due) = (row + ready, due + ready);
                if row == plane_end {
                    (due, plane_end) = (self.due(row), row + self.height.size);
                }
            }
            cursors.advance();
        }
        Ok(())
    }
}

/// Walks the stream, and finds the input row behind each of its rows.
struct Reader<'a> {
    stream: &'a Stream,
    /// The padded plane, and the padded row in it.
    plane: usize,
    row: usize,
    /// The input's first row of that plane, or `None` for the constant.
    source: Option<usize>,
}

impl<'a> Reader<'a> {
    fn new(stream: &'a Stream, row: usize) -> Self {
        let Stream { depth, height, border, .. } = *stream;
        let (plane, row) = (row / height.padded(), row % height.padded());
        let (image, z) = (plane / depth.padded(), plane % depth.padded());
        let source = border.source(z as isize + depth.first, depth.size);
        Self { stream, plane, row, source: source.map(|z| (image * depth.size + z) * height.size) }
    }

    /// Fills `slots` with the next `count` rows.
    fn read<K: Kernels>(&mut self, kernels: &K, mut count: usize, mut slots: &mut [K::Word]) {
        let Stream { height, border, .. } = *self.stream;
        while count > 0 {
            if self.row == height.padded() {
                *self = Self::new(self.stream, (self.plane + 1) * height.padded());
            }
            let y = self.row as isize + height.first;
            let in_order = if y < 0 { 1 } else { height.size.saturating_sub(y as usize).max(1) };
            let rows = in_order.min(count).min(height.padded() - self.row);
            let (filled, rest) = slots.split_at_mut(rows * self.stream.slot.pitch);
            match self.source.zip(border.source(y, height.size)) {
                Some((plane, y)) => kernels.load(plane + y, filled),
                None => filled.fill(kernels.outside()),
            }
            (self.row, count, slots) = (self.row + rows, count - rows, rest);
        }
    }
}
