//! Copies a strided view's elements into row-major order.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{Level, SimdIntElement};
use ocelli_core::Layout;

use super::shuffle::{Groups, Shuffle};
use super::turn::Turn;
use super::{Cursor, axis_from_end};
use crate::cpu::{Cpu, Input};
use crate::simd::dispatch;

/// Rows below this width, such as a pixel's channels, cost more to visit than to copy, so they are gathered together.
const SHORT_ROW: usize = 16;
/// Short rows that are gathered column by column before the next ones, so that they stay in the first-level cache.
const SHORT_BAND: usize = 128;
/// The elements from which a shuffle or a turn pays for its making.
const MIN_PLANNED: usize = 256;

/// A view's elements as bytes, so that one loop serves all dtypes of a size.
pub(super) struct Bytes<'a> {
    level: Level,
    pub bytes: &'a [u8],
    /// The bytes of an element.
    pub size: usize,
    /// With its axes merged as far as they go.
    pub layout: Layout,
    shuffle: Option<Shuffle>,
    pub turn: Option<Turn>,
}

impl<'a> Bytes<'a> {
    pub fn new(cpu: &Cpu, view: Input<'a>) -> Self {
        let ([layout], size) = (Layout::coalesce([*view.layout]), view.dtype.size());
        let groups = groups(&layout);
        let may_pay = layout.len() >= MIN_PLANNED && (groups.len, groups.between) != (1, 1);
        let shuffle = if may_pay { Shuffle::new(cpu.level(), groups, size) } else { None };
        let turn = if may_pay { Turn::new(&layout) } else { None };
        Self { level: cpu.level(), bytes: view.buffer.as_bytes(), size, layout, shuffle, turn }
    }

    /// Copies the elements from the row-major position `start` on to `output`, which is aligned for them.
    pub fn gather(&self, start: usize, output: &mut [u8]) {
        match self.size {
            1 => Strided::<u8>::new(self).gather::<64>(start, output),
            2 => Strided::<u16>::new(self).gather::<32>(start, cast_slice_mut(output)),
            4 => Strided::<u32>::new(self).gather::<16>(start, cast_slice_mut(output)),
            _ => Strided::<u64>::new(self).gather::<8>(start, cast_slice_mut(output)),
        }
    }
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
    level: Level,
    values: &'a [T],
    layout: &'a Layout,
    shuffle: Option<&'a Shuffle>,
    turn: Option<Turn>,
}

impl<'a, T: SimdIntElement + Pod> Strided<'a, T> {
    fn new(source: &'a Bytes<'_>) -> Self {
        let Bytes { level, bytes, layout, shuffle, turn, .. } = source;
        Self { level: *level, values: cast_slice(bytes), layout, shuffle: shuffle.as_ref(), turn: *turn }
    }

    /// Copies the elements from the row-major position `start` on. `LINE` of them make a cache line.
    fn gather<const LINE: usize>(&self, start: usize, mut output: &mut [T]) {
        let ((width, stride), groups) = (axis_from_end(self.layout, 0), groups(self.layout));
        let (mut cursor, end) = (Cursor::new(self.layout, start), start + output.len());
        while !output.is_empty() {
            let at = cursor.offset;
            if let Some(turn) = self.turn
                && let Some(rows) = turn.rows(&cursor, end - output.len()..end)
            {
                let band = output.split_off_mut(..rows * turn.columns).expect("the rows fit");
                turn.fill::<T, LINE>(self.level, self.values, cursor.clone(), band);
                cursor.advance(turn.back, rows);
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
        if (len, between) == (3, 1) {
            let planes = [0, 1, 2].map(|plane| &self.values[(start + plane * within) as usize..]);
            return dispatch!(self.level, [as_avx2, as_sse2], _ => interleave(planes, output.as_chunks_mut().0));
        }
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
}

/// Makes pixels of three planes, such as a model's picture has.
#[inline(always)]
fn interleave<T: Copy>([red, green, blue]: [&[T]; 3], pixels: &mut [[T; 3]]) {
    for (((pixel, &red), &green), &blue) in pixels.iter_mut().zip(red).zip(green).zip(blue) {
        *pixel = [red, green, blue];
    }
}

/// Copies elements that lie `stride` apart, such as a column of a table, several for each check of the bounds.
fn every_nth<T: Copy>(mut values: &[T], stride: usize, output: &mut [T]) {
    const GROUP: usize = 8;
    let (groups, _) = output.as_chunks_mut::<GROUP>();
    let whole = groups.len().min(values.len() / (GROUP * stride));
    for group in &mut groups[..whole] {
        let (near, far) = values.split_at(GROUP * stride);
        (*group, values) = (std::array::from_fn(|index| near[index * stride]), far);
    }
    output[whole * GROUP..].iter_mut().zip(values.iter().step_by(stride)).for_each(|(to, &value)| *to = value);
}
