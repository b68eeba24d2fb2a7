//! Feeds an image through a [`Plan`], a few rows at a time.
//!
//! The padded rows of all planes of all images form one stream, so an offset in height or depth is a delay of some
//! rows. The rows from a footprint's first chord to its last are its window, and must be kept. Memory is thus set by
//! the footprint and one row, or one plane for a footprint with depth.
//!
//! Narrow rows go in groups, which a step treats as one long row. What a shifted tap then reads from a neighbouring
//! row lands only in the padding, where no output depends on it.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::Level;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, Result};

use super::arena::{Cursors, Rings};
use super::chain;
use super::column::Column;
use super::plan::{Plan, Step, Tap, Term};
use super::shape::{Axis, Extent, Images};
use super::slot::Slot;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::CACHE_LINE;

/// The size of a group of rows: long enough to hide the start of a step. Half measured up to a tenth slower.
const GROUP_BYTES: usize = 8192;
/// What reading and writing a byte of the image costs, in taps: about a plain copy from the last cache.
const TRANSFER_TAPS: usize = 6;
/// The bytes times taps that pay for waking a thread: about 0.15 ms.
const GRAIN: usize = 10 << 20;
/// With its tables, a plan may keep this many windows: enough for two long lines that cross. Scattered cells would
/// otherwise take hundreds of tables, of which each keeps a window and saves a few taps.
const MAX_WINDOWS: usize = 3;
/// A plan may always keep this many bytes, which stay in the L2 cache.
const CACHED_BYTES: usize = 512 << 10;
/// Each thread has an arena. Together they may take twice the images and this, so that small ones never cost a thread.
const SPARE_ARENA_BYTES: usize = 16 << 20;

/// The vector loops of one representation of elements. Positions in the arena count elements; ranges count words.
pub(super) trait Kernels: Sync {
    /// What the arena holds.
    type Word: Pod + Send;
    /// What the output holds.
    type Output: Zeroable + Copy + Send + 'static;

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

    /// Replaces each of `output` by the winner of itself and its like in `rivals`.
    fn merge(&self, rivals: &[Self::Output], output: &mut [Self::Output]);
}

/// Applies some chords to images of one shape and dtype.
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
    pub fn new(images: &Images<'_>, chords: &[Chord]) -> Self {
        let Images { cpu, dims: dims @ [count, planes, plane_rows, width, channels], dtype, border } = *images;
        let rows = count * planes * plane_rows;
        let (column, chord) = Column::split(chords, dims, dtype, border).unzip();
        let chords = if chord.is_some() { chord.as_slice() } else { chords };
        let extent @ Extent { depth, height, .. } = images.extent(chords);

        let (format, word_bytes, slot) = (images.format(), images.word_bytes(), images.slot(extent));
        let row_bytes = slot.pitch * word_bytes;
        let group_rows = (GROUP_BYTES / row_bytes).min(count * depth.padded() * height.padded());
        let group_rows =
            group_rows.max(format.lanes.div_ceil(slot.pitch)).next_multiple_of(column.map_or(1, Column::rows));

        let term = |chord: &Chord| {
            let back = depth.last.abs_diff(chord.z) * height.padded() + height.last.abs_diff(chord.y);
            Term { width: Reverse(chord.width), tap: Tap { line: 0, back, shift: chord.x } }
        };
        // Besides its history, a line's ring holds the current group and a copy of one.
        let ring_rows = |history: &usize| history + 2 * group_rows;
        let max_rows = (MAX_WINDOWS * ring_rows(&extent.window_rows())).max(CACHED_BYTES / row_bytes);
        let fits = |histories: &[usize]| histories.iter().map(ring_rows).sum::<usize>() <= max_rows;
        let widest = chords.iter().fold(0, |widest, chord| chord.width.max(widest));
        let slides = chain::limits(cpu.level(), dtype, width, channels, widest);
        let plan = Plan::new(chords.iter().map(term).collect(), height.padded(), slides, fits);
        let rings = Rings::new(&plan, &slot, group_rows, format);

        let taps = plan.taps.len() + plan.links.len() + column.map_or(0, Column::taps);
        let row_work = row_bytes * taps + slot.len * dtype.size() * TRANSFER_TAPS;
        let arenas = images.bytes().saturating_mul(2).saturating_add(SPARE_ARENA_BYTES) / (rings.words * word_bytes);
        let threads = cpu.threads(rows.saturating_mul(row_work), GRAIN).min(arenas.max(1));
        Self { level: cpu.level(), slot, column, rows, threads, depth, height, border, plan, rings, group_rows }
    }

    /// The words of one thread's arena.
    pub fn arena_words(&self) -> usize {
        self.rings.words
    }

    /// Fills `output`, or if it `merges`, keeps what wins in it. The threads share its rows in bands.
    pub fn run<K: Kernels>(&self, kernels: &K, merges: bool, output: &mut [K::Output]) -> Result<()> {
        let row_len = output.len() / self.rows;
        jobs::for_each_chunk(output, self.rows.div_ceil(self.threads) * row_len, &|start, band| {
            self.run_band(kernels, merges, start / row_len..(start + band.len()) / row_len, band)
        })
    }

    /// The row of the stream whose arrival completes a row of the output.
    fn due(&self, row: usize) -> usize {
        let (plane, y) = (row / self.height.size, row % self.height.size);
        let (image, z) = (plane / self.depth.size, plane % self.depth.size);
        (image * self.depth.padded() + z + self.depth.lag()) * self.height.padded() + y + self.height.lag()
    }

    fn run_band<K: Kernels>(
        &self,
        kernels: &K,
        merges: bool,
        band: Range<usize>,
        mut output: &mut [K::Output],
    ) -> Result<()> {
        let mut memory = Scratch::<K::Word>::new(self.rings.words + CACHE_LINE)?;
        let aligned = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<K::Word>();
        let arena = &mut memory[aligned..];
        arena[self.rings.input()].fill(kernels.outside());

        let (pitch, row_len) = (self.slot.pitch, output.len() / band.len());
        let mut rivals = Scratch::new(if merges { self.group_rows * row_len } else { 0 })?;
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
                kernels.store(arena, taps, cursors.heads[last.line], rows, if merges { &mut rivals } else { output });
                if merges {
                    kernels.merge(&rivals[..ready * row_len], &mut output[..ready * row_len]);
                }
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
