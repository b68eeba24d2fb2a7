//! Turns a strided view into dense, row-major elements, whole or a block at a time.

use std::ops::Range;

use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::limits::MAX_RANK;
use ocelli_core::{HostData, Layout, Primitive, Result};

use crate::cpu::{Cpu, Input};
use crate::prefetch::prefetch;
use crate::{jobs, pool};

/// Elements in a block: the operands of one step stay in the first-level cache.
const BLOCK: usize = 2048;
/// Rows this long are used where they lie; shorter ones cost less to pack than to visit one by one.
const LONG_ROW: usize = 128;
/// The side of the squares in which a transposed view is turned: an AVX2 vector of `f32`.
const TILE: usize = 8;
/// Rows of a transposed view that are gathered together, so that a fetched cache line of `f32` is used whole.
const BAND: usize = 2 * TILE;
/// How many columns ahead a transposed view is prefetched, as each is a cache miss that no hardware foresees.
const COLUMNS_AHEAD: isize = 4 * TILE as isize;
/// An output this short is made on the stack, because `HostData` then needs one allocation for it and not two.
const TINY: usize = 8;
/// Bounds the memory that a band of very long rows takes.
const MAX_BAND_BLOCK: usize = 1 << 16;
/// Elements per thread from which a pass over memory gains more than waking the thread costs.
pub(crate) const GRAIN: usize = 1 << 18;

/// The elements of `view` in row-major order: shared if they lie so already, and copied otherwise.
pub(crate) fn dense(cpu: &Cpu, view: Input<'_>) -> Attempt<HostData> {
    if view.layout.is_contiguous() {
        return Ok(view.buffer.slice(view.layout.span())?);
    }
    copy(cpu, view)
}

/// A new buffer with the elements of `view` in row-major order.
pub(crate) fn copy(cpu: &Cpu, view: Input<'_>) -> Attempt<HostData> {
    match_dtype!(view.dtype, T in all => {
        let source = Strided::<T>::new(view)?;
        Ok(produce(cpu, view.layout.len(), 1, 1, &|start, output| {
            source.gather(start, output);
            Ok(())
        })?)
    }, _ => Err(Stop::UNSUPPORTED))
}

/// Fills the part of an output that begins at the given index.
pub(crate) type Fill<'a, T> = dyn Fn(usize, &mut [T]) -> Result<()> + Sync + 'a;

/// Makes an output of `len` elements, each worth `cost` copied ones. Threads take parts of whole `unit`s.
pub(crate) fn produce<T: Primitive>(
    cpu: &Cpu,
    len: usize,
    unit: usize,
    cost: usize,
    fill: &Fill<'_, T>,
) -> Result<HostData> {
    if let Some(output) = [T::ZERO; TINY].get_mut(..len) {
        fill(0, output)?;
        return HostData::from_slice(output);
    }
    let mut output = pool::take(len)?;
    match cpu.threads(len.saturating_mul(cost), GRAIN) {
        1 => fill(0, &mut output)?,
        threads => {
            let part = len.div_ceil(threads).next_multiple_of(unit);
            jobs::run(output.chunks_mut(part).enumerate(), |(index, output)| fill(index * part, output))?;
        }
    }
    Ok(pool::share(output))
}

/// The size and stride of the axis that is `back` places from the end, as if axes of size 1 stood before the first.
pub(crate) fn axis_from_end(layout: &Layout, back: usize) -> (usize, isize) {
    layout.rank().checked_sub(back + 1).map_or((1, 0), |axis| (layout.shape()[axis], layout.strides()[axis]))
}

/// A position in row-major order, and where it lies in a layout.
pub(crate) struct Cursor<'a> {
    layout: &'a Layout,
    /// The index on each axis, the last axis first.
    index: [usize; MAX_RANK],
    pub(crate) offset: isize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(layout: &'a Layout, mut position: usize) -> Self {
        let mut cursor = Self { layout, index: [0; MAX_RANK], offset: layout.offset() as isize };
        for (index, (size, stride)) in cursor.index.iter_mut().zip(layout.shape().iter().zip(layout.strides()).rev()) {
            (*index, position) = (position % size, position / size);
            cursor.offset += *index as isize * stride;
        }
        cursor
    }

    /// How many indices are left on the axis `back` places from the end, the current one included.
    #[inline]
    pub(crate) fn left(&self, back: usize) -> usize {
        axis_from_end(self.layout, back).0 - self.index[back]
    }

    /// Moves along the axis `back` places from the end, at most to its end, where it carries over.
    #[inline]
    pub(crate) fn advance(&mut self, back: usize, mut steps: usize) {
        for back in back..self.layout.rank() {
            let (size, stride) = axis_from_end(self.layout, back);
            self.index[back] += steps;
            self.offset += steps as isize * stride;
            if self.index[back] < size {
                return;
            }
            self.offset -= size as isize * stride;
            (self.index[back], steps) = (0, 1);
        }
    }
}

/// A view's elements, with its axes merged as far as they go.
pub(crate) struct Strided<'a, T> {
    values: &'a [T],
    layout: Layout,
}

impl<'a, T: Primitive> Strided<'a, T> {
    pub(crate) fn new(view: Input<'a>) -> Result<Self> {
        let [layout] = Layout::coalesce([*view.layout]);
        Ok(Self { values: view.buffer.as_slice()?, layout })
    }

    /// Whether the columns lie side by side, as the rows of a dense view do, and the view is at least a tile wide.
    fn is_transposed(&self) -> bool {
        let [(width, along), (_, across)] = [0, 1].map(|back| axis_from_end(&self.layout, back));
        across == 1 && along.unsigned_abs() > 1 && width >= TILE
    }

    /// Copies the elements from the row-major position `start` on.
    pub(crate) fn gather(&self, start: usize, mut output: &mut [T]) {
        let (width, stride) = axis_from_end(&self.layout, 0);
        let (mut cursor, is_transposed) = (Cursor::new(&self.layout, start), self.is_transposed());
        while !output.is_empty() {
            let at = cursor.offset;
            if is_transposed && cursor.left(0) == width && cursor.left(1) >= TILE && output.len() >= TILE * width {
                let rows = BAND.min(cursor.left(1)).min(output.len() / width) / TILE * TILE;
                self.turn(at, output.split_off_mut(..rows * width).expect("the rows fit"));
                cursor.advance(1, rows);
                continue;
            }
            let row = output.split_off_mut(..cursor.left(0).min(output.len())).expect("the row fits");
            match stride {
                0 => row.fill(self.values[at as usize]),
                1 => row.copy_from_slice(&self.values[at as usize..][..row.len()]),
                _ => {
                    row.iter_mut().zip(0..).for_each(|(element, x)| *element = self.values[(at + x * stride) as usize])
                }
            }
            cursor.advance(0, row.len());
        }
    }

    /// Fills whole rows of a transposed view from `corner` on, tile by tile, so that both sides move in runs.
    fn turn(&self, corner: isize, band: &mut [T]) {
        let (width, stride) = axis_from_end(&self.layout, 0);
        let unset = [T::ZERO; TILE];
        // The last tile of a row overlaps the one before it.
        for left in (0..width).step_by(TILE).map(|left| left.min(width - TILE)) {
            for (rows, top) in band.chunks_exact_mut(TILE * width).zip((corner..).step_by(TILE)) {
                let mut columns = [&unset; TILE];
                for (column, x) in columns.iter_mut().zip(left as isize..) {
                    prefetch(self.values, top + (x + COLUMNS_AHEAD) * stride + TILE as isize - 1);
                    *column = self.values[(top + x * stride) as usize..].first_chunk().expect("the tile is inside");
                }
                for y in 0..TILE {
                    rows[y * width + left..][..TILE].copy_from_slice(&columns.map(|column| column[y]));
                }
            }
        }
    }
}

/// Gives dense slices of a view: the elements themselves where they lie side by side, and else a packed copy.
pub(crate) struct Reader<'a, T> {
    source: Strided<'a, T>,
    packed: Vec<T>,
}

impl<'a, T: Primitive> Reader<'a, T> {
    pub(crate) fn new(view: Input<'a>) -> Result<Self> {
        Ok(Self { source: Strided::new(view)?, packed: Vec::new() })
    }

    /// How many elements are best read at once from `start`.
    pub(crate) fn block(&self, start: usize) -> usize {
        match axis_from_end(&self.source.layout, 0) {
            (width, 1) if width >= LONG_ROW => width - start % width,
            (width, _) if self.source.is_transposed() => (BAND * width).clamp(BLOCK, MAX_BAND_BLOCK),
            _ => BLOCK,
        }
    }

    pub(crate) fn read(&mut self, range: Range<usize>) -> &[T] {
        let Strided { values, layout } = &self.source;
        let (cursor, len) = (Cursor::new(layout, range.start), range.len());
        let is_along_row = len <= cursor.left(0);
        match axis_from_end(layout, 0).1 {
            1 if is_along_row => return &values[cursor.offset as usize..][..len],
            // A scalar is packed only once.
            0 if layout.rank() == 1 && self.packed.len() >= len => {}
            _ => {
                self.packed.resize(len.max(self.packed.len()), T::ZERO);
                self.source.gather(range.start, &mut self.packed[..len]);
            }
        }
        &self.packed[..len]
    }
}

/// Calls `each` with the position and the elements of successive blocks of `range` of a view.
pub(crate) fn for_each_block<T: Primitive>(
    view: Input<'_>,
    mut range: Range<usize>,
    each: &mut dyn FnMut(usize, &[T]),
) -> Result<()> {
    if view.layout.is_contiguous() {
        each(range.start, &view.buffer.as_slice()?[view.layout.offset()..][range]);
        return Ok(());
    }
    let mut reader = Reader::new(view)?;
    while !range.is_empty() {
        let end = range.end.min(range.start + reader.block(range.start));
        each(range.start, reader.read(range.start..end));
        range.start = end;
    }
    Ok(())
}
