//! Copies a strided view's elements into row-major order.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ocelli_core::{Layout, Primitive};

use super::shuffle::{Groups, Shuffle};
use super::{Cursor, axis_from_end};
use crate::cpu::{Cpu, Input};
use crate::prefetch::prefetch;

/// The side of the squares in which a transposed view is turned: an AVX2 vector of `f32`.
const TILE: usize = 8;
/// Rows of a transposed view that are gathered together, so that a fetched cache line of `f32` is used whole.
pub(super) const BAND: usize = 2 * TILE;
/// How many columns ahead a transposed view is prefetched, as each is a cache miss that no hardware foresees.
const COLUMNS_AHEAD: isize = 4 * TILE as isize;
/// Rows below this width, such as a pixel's channels, cost more to visit than to copy, so they are gathered together.
const SHORT_ROW: usize = 16;
/// Short rows that are gathered column by column before the next ones, so that they stay in the first-level cache.
const SHORT_BAND: usize = 128;
/// The elements from which a shuffle pays for its making.
const MIN_SHUFFLED: usize = 256;

/// A view's elements as bytes, so that one loop serves all dtypes of a size.
pub(super) struct Bytes<'a> {
    pub bytes: &'a [u8],
    /// The bytes of an element.
    pub size: usize,
    /// With its axes merged as far as they go.
    pub layout: Layout,
    shuffle: Option<Shuffle>,
}

impl<'a> Bytes<'a> {
    pub fn new(cpu: &Cpu, view: Input<'a>) -> Self {
        let ([layout], size) = (Layout::coalesce([*view.layout]), view.dtype.size());
        let groups = groups(&layout);
        let may_pay = layout.len() >= MIN_SHUFFLED && (groups.len, groups.between) != (1, 1);
        let shuffle = if may_pay { Shuffle::new(cpu.level(), groups, size) } else { None };
        Self { bytes: view.buffer.as_bytes(), size, layout, shuffle }
    }

    /// Copies the elements from the row-major position `start` on to `output`, which is aligned for them.
    pub fn gather(&self, start: usize, output: &mut [u8]) {
        match self.size {
            1 => Strided::<u8>::new(self).gather(start, output),
            2 => Strided::<u16>::new(self).gather(start, cast_slice_mut(output)),
            4 => Strided::<u32>::new(self).gather(start, cast_slice_mut(output)),
            _ => Strided::<u64>::new(self).gather(start, cast_slice_mut(output)),
        }
    }
}

/// Whether the columns lie side by side, as the rows of a dense view do, and the view is at least a tile wide.
pub(super) fn is_transposed(layout: &Layout) -> bool {
    let ((width, along), (_, across)) = (axis_from_end(layout, 0), axis_from_end(layout, 1));
    across == 1 && along.unsigned_abs() > 1 && width >= TILE
}

/// The rows of a view if they are short, and else the elements of one row.
fn groups(layout: &Layout) -> Groups {
    match (axis_from_end(layout, 0), axis_from_end(layout, 1)) {
        ((len @ ..SHORT_ROW, within), (2.., between)) => Groups { len, within, between },
        ((_, between), _) => Groups { len: 1, within: 0, between },
    }
}

/// A view's elements.
struct Strided<'a, T> {
    values: &'a [T],
    layout: &'a Layout,
    shuffle: Option<&'a Shuffle>,
}

impl<'a, T: Primitive + Pod> Strided<'a, T> {
    fn new(source: &'a Bytes<'_>) -> Self {
        Self { values: cast_slice(source.bytes), layout: &source.layout, shuffle: source.shuffle.as_ref() }
    }

    /// Copies the elements from the row-major position `start` on.
    fn gather(&self, start: usize, mut output: &mut [T]) {
        let (width, stride) = axis_from_end(self.layout, 0);
        let (mut cursor, is_transposed) = (Cursor::new(self.layout, start), is_transposed(self.layout));
        let groups = groups(self.layout);
        while !output.is_empty() {
            let at = cursor.offset;
            if is_transposed && cursor.left(0) == width && cursor.left(1) >= TILE && output.len() >= TILE * width {
                let rows = BAND.min(cursor.left(1)).min(output.len() / width) / TILE * TILE;
                self.turn(at, output.split_off_mut(..rows * width).expect("the rows fit"));
                cursor.advance(1, rows);
                continue;
            }
            if groups.len > 1 && cursor.left(0) == width && output.len() >= width {
                let rows = cursor.left(1).min(output.len() / width);
                self.pack(at, groups, output.split_off_mut(..rows * width).expect("the rows fit"));
                cursor.advance(1, rows);
                continue;
            }
            let row = output.split_off_mut(..cursor.left(0).min(output.len())).expect("the row fits");
            match stride {
                0 => row.fill(self.values[at as usize]),
                1 => row.copy_from_slice(&self.values[at as usize..][..row.len()]),
                _ if groups.len == 1 && self.shuffle.is_some() => self.pack(at, groups, row),
                2.. => every_nth(&self.values[at as usize..], stride as usize, row),
                _ => {
                    row.iter_mut().zip(0..).for_each(|(element, x)| *element = self.values[(at + x * stride) as usize])
                }
            }
            cursor.advance(0, row.len());
        }
    }

    /// Fills whole `groups` from `start` on.
    fn pack(&self, start: isize, Groups { len, within, between }: Groups, output: &mut [T]) {
        let shuffled = self.shuffle.map_or(0, |shuffle| {
            shuffle.pack(cast_slice(self.values), start * size_of::<T>() as isize, cast_slice_mut(output))
                / size_of::<T>()
        });
        let mut corner = start + (shuffled / len) as isize * between;
        for band in output[shuffled..].chunks_mut(SHORT_BAND * len) {
            for column in 0..len {
                let mut at = corner + column as isize * within;
                for group in band.chunks_exact_mut(len) {
                    group[column] = self.values[at as usize];
                    at += between;
                }
            }
            corner += SHORT_BAND as isize * between;
        }
    }

    /// Fills whole rows of a transposed view from `corner` on, tile by tile, so that both sides move in runs.
    fn turn(&self, corner: isize, band: &mut [T]) {
        let (width, stride) = axis_from_end(self.layout, 0);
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

/// Copies elements that lie `stride` apart, such as a column of a table, several for each check of the bounds.
fn every_nth<T: Copy>(mut values: &[T], stride: usize, output: &mut [T]) {
    let (groups, _) = output.as_chunks_mut::<TILE>();
    let whole = groups.len().min(values.len() / (TILE * stride));
    for group in &mut groups[..whole] {
        let (near, far) = values.split_at(TILE * stride);
        (*group, values) = (std::array::from_fn(|index| near[index * stride]), far);
    }
    output[whole * TILE..].iter_mut().zip(values.iter().step_by(stride)).for_each(|(to, &value)| *to = value);
}
