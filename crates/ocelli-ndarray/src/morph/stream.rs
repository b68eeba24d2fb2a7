//! Feeds an image through a [`Plan`], a few rows at a time.
//!
//! The padded rows of all planes of all images form one stream, so an offset in height or depth is a delay of some
//! rows. Each line of the plan is a ring of as many rows as its taps look back, and all rings lie in one arena. Memory
//! is thus set by the element and one row, or one plane for an element with depth.
//!
//! Narrow rows go in groups, which a step treats as one long row. What a shifted tap then reads from a neighbouring
//! row lands only in the padding, where no output depends on it.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::Level;
use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType, Result};

use super::column::{self, Column};
use super::plan::{Plan, Tap, Term};
use super::vector::vector_bytes;
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::Scratch;
use crate::prefetch::CACHE_LINE;

/// The size of a group of rows: long enough to hide the start of a step. Half measured slower, twice alike.
const GROUP_BYTES: usize = 4096;
/// From this many vectors on, a row is given a further one to start aligned, which adds at most an eighth.
const ALIGNED_ROW_VECTORS: usize = 8;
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

    /// Writes the minimum of the taps, for `rows` of their group, to the start of `output`.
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

/// Where a row and its border lie in the slot that holds them.
pub(super) struct Slot {
    /// The elements of a row.
    pub len: usize,
    /// The words before the row.
    pub margin: usize,
    /// The words of a slot: whole vectors, of which one fits after the margin.
    pub pitch: usize,
    /// The elements of a pixel.
    pub channels: usize,
    /// Unless the border is constant: the position of each pixel of the border, and of the pixel that it repeats.
    pub repeats: Vec<(usize, usize)>,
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

/// A line's place in the arena, in words. A copy of its first rows follows it, so a group can be read across the end.
struct Ring {
    start: usize,
    len: usize,
    copied: usize,
}

/// One pass over images of one shape and dtype.
pub(super) struct Stream {
    pub level: Level,
    pub slot: Slot,
    /// The part of the footprint that is applied on the way in, and that the plan therefore lacks.
    pub column: Option<Column>,
    /// The rows of all planes of all images.
    pub rows: usize,
    threads: usize,
    depth: Axis,
    height: Axis,
    border: Border,
    plan: Plan,
    rings: Vec<Ring>,
    group_rows: usize,
    /// The elements in a word.
    packing: usize,
    arena_words: usize,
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
        let width = Axis::new(width, ends.chain([0]));

        let term = |chord: &Chord| {
            let back = depth.last.abs_diff(chord.z) * height.padded() + height.last.abs_diff(chord.y);
            Term { width: Reverse(chord.width), tap: Tap { line: 0, back, shift: chord.x } }
        };
        let plan = Plan::new(chords.iter().map(term).collect(), height.padded());

        let (word_bytes, packing) = if dtype == DType::Bool { (8, 64) } else { (dtype.size(), 1) };
        let lanes = vector_bytes(cpu.level()) / word_bytes;
        let slot = Slot::new(width, channels, border, packing, lanes);
        let together = if column.is_some() { column::ROWS } else { 1 };
        let group_rows = (GROUP_BYTES / (slot.pitch * word_bytes)).max(1).next_multiple_of(together);
        let group_rows = group_rows.min(images * depth.padded() * height.padded());

        let mut history = vec![0; plan.lines()];
        plan.taps.iter().for_each(|tap| history[tap.line] = tap.back.max(history[tap.line]));
        // No tap is shifted by more than a slot, so a spare one at each end keeps every load inside the arena.
        let mut end = slot.pitch;
        let ring = |history: usize| {
            let len = (history + group_rows).next_multiple_of(group_rows) * slot.pitch;
            let copied = if history == 0 { 0 } else { (group_rows - 1) * slot.pitch };
            end += len + copied;
            Ring { start: end - len - copied, len, copied }
        };
        let rings = history.into_iter().map(ring).collect();
        let arena_words = end + slot.pitch + lanes;

        let row_work = slot.pitch * word_bytes * plan.taps.len() + slot.len * dtype.size() * TRANSFER_TAPS;
        let threads = cpu.threads(rows.saturating_mul(row_work), GRAIN);
        let level = cpu.level();
        Self {
            level,
            slot,
            column,
            rows,
            threads,
            depth,
            height,
            border,
            plan,
            rings,
            group_rows,
            packing,
            arena_words,
        }
    }

    /// Fills `output`, whose rows the threads share in bands.
    pub fn run<K: Kernels>(&self, kernels: &K, output: &mut [K::Output]) -> Result<()> {
        let row_len = output.len() / self.rows;
        if self.threads == 1 {
            return self.run_band(kernels, 0..self.rows, output);
        }
        let band_rows = self.rows.div_ceil(self.threads);
        let bands = (0..).step_by(band_rows).zip(output.chunks_mut(band_rows * row_len));
        jobs::run(bands, |(first, band)| self.run_band(kernels, first..first + band.len() / row_len, band)).map(drop)
    }

    /// The row of the stream whose arrival completes a row of the output.
    fn due(&self, row: usize) -> usize {
        let (plane, y) = (row / self.height.size, row % self.height.size);
        let (image, z) = (plane / self.depth.size, plane % self.depth.size);
        (image * self.depth.padded() + z + self.depth.lag()) * self.height.padded() + y + self.height.lag()
    }

    fn run_band<K: Kernels>(&self, kernels: &K, band: Range<usize>, mut output: &mut [K::Output]) -> Result<()> {
        let mut memory = Scratch::<K::Word>::new(self.arena_words + CACHE_LINE)?;
        let aligned = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<K::Word>();
        let arena = &mut memory[aligned..];
        arena[self.rings[0].start..][..self.rings[0].len].fill(kernels.outside());

        let (pitch, row_len) = (self.slot.pitch, output.len() / band.len());
        let mut cursors = Cursors::new(self);
        let (tables, steps) = self.plan.steps.split_at(self.plan.tables);
        let (last, steps) = steps.split_last().expect("a plan ends in the step that yields the result");

        let (mut row, mut due) = (band.start, self.due(band.start));
        let mut plane_end = (row + 1).next_multiple_of(self.height.size);
        let start = due - self.depth.lag() * self.height.padded() - self.height.lag();
        let end = self.due(band.end - 1) + 1;
        let mut reader = Reader::new(self, start);
        for first in (start..end).step_by(self.group_rows) {
            let count = self.group_rows.min(end - first);
            let group = |line: usize| cursors.heads[line]..cursors.heads[line] + count * pitch;
            reader.read(kernels, count, &mut arena[group(0)]);
            self.rings[0].copy_start(arena, cursors.heads[0]);
            for table in tables {
                kernels.reduce(arena, &cursors.taps[table.taps.clone()], group(table.line));
                self.rings[table.line].copy_start(arena, cursors.heads[table.line]);
            }
            if due < first + count {
                for step in steps {
                    kernels.reduce(arena, &cursors.taps[step.taps.clone()], group(step.line));
                }
            }
            while due < first + count {
                let ready = (first + count - due).min(plane_end - row);
                let (taps, rows) = (&cursors.taps[last.taps.clone()], due - first..due - first + ready);
                kernels.store(arena, taps, cursors.heads[last.line], rows, output);
                output = &mut output[ready * row_len..];
                (row, due) = (row + ready, due + ready);
                if row == plane_end {
                    (due, plane_end) = (self.due(row), row + self.height.size);
                }
            }
            cursors.advance(self);
        }
        Ok(())
    }
}

impl Slot {
    fn new(width: Axis, channels: usize, border: Border, packing: usize, lanes: usize) -> Self {
        let len = width.size * channels;
        let mut margin = (width.first.unsigned_abs() * channels).div_ceil(packing);
        if len / packing >= ALIGNED_ROW_VECTORS * lanes {
            margin = margin.next_multiple_of(lanes);
        }
        let rest = (len + width.last.unsigned_abs() * channels).div_ceil(packing);
        let pitch = (margin + rest.max(lanes)).next_multiple_of(lanes);

        let position = |x: isize| (margin * packing).wrapping_add_signed(x * channels as isize);
        let beyond = (width.first..0).chain((0..width.last).map(|x| x + width.size as isize));
        let repeats = beyond.map_while(|x| Some((position(x), position(border.source(x, width.size)? as isize))));
        Self { len, margin, pitch, channels, repeats: repeats.collect() }
    }
}

impl Ring {
    /// Renews the copy of the first rows, if the group just written at `head` holds them.
    fn copy_start<T: Copy>(&self, arena: &mut [T], head: usize) {
        if self.copied > 0 && head == self.start {
            arena.copy_within(head..head + self.copied, head + self.len);
        }
    }
}

/// Where the current group is written in each line, in words, and where each tap reads it, in elements.
struct Cursors {
    heads: Vec<usize>,
    taps: Vec<usize>,
    /// The positions that each tap goes round.
    circuits: Vec<Range<usize>>,
}

impl Cursors {
    fn new(stream: &Stream) -> Self {
        let place = |tap: &Tap| {
            let ring = &stream.rings[tap.line];
            let start = (ring.start * stream.packing).wrapping_add_signed(tap.shift * stream.slot.channels as isize);
            let end = start + ring.len * stream.packing;
            (if tap.back == 0 { start } else { end - tap.back * stream.slot.pitch * stream.packing }, start..end)
        };
        let (taps, circuits) = stream.plan.taps.iter().map(place).unzip();
        Self { heads: stream.rings.iter().map(|ring| ring.start).collect(), taps, circuits }
    }

    fn advance(&mut self, stream: &Stream) {
        let words = stream.group_rows * stream.slot.pitch;
        for (head, ring) in self.heads.iter_mut().zip(&stream.rings) {
            *head = if *head + words < ring.start + ring.len { *head + words } else { ring.start };
        }
        for (tap, circuit) in self.taps.iter_mut().zip(&self.circuits) {
            let next = *tap + words * stream.packing;
            *tap = if next < circuit.end { next } else { next - (circuit.end - circuit.start) };
        }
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
