//! Reads views a block at a time, as bytes: the walk is compiled once, and only the loop on a block has a dtype.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use smallvec::SmallVec;

use super::gather::Bytes;
use super::turn::Turn;
use super::{Cursor, axis_from_end};
use crate::cpu::{Cpu, Input};
use crate::prefetch::CACHE_LINE;

/// Elements in a block: the operands of one step stay in the first-level cache.
const BLOCK: usize = 2048;
/// Rows this long are used where they lie; shorter ones cost less to pack than to visit one by one.
const LONG_ROW: usize = 128;
/// Bounds the memory that a band of very long rows takes.
const MAX_BAND_BYTES: usize = 4 << 20;

/// Gives dense slices of a view: the elements themselves where they lie side by side, and else a packed copy.
pub(crate) struct Reader<'a> {
    source: Bytes<'a>,
    /// Words, so that any element is aligned.
    packed: Vec<u64>,
    /// The bytes that were packed last.
    filled: usize,
    /// If those only repeat one row: where they began in the buffer, and how much of that row was left.
    repeated: Option<(isize, usize)>,
}

impl<'a> Reader<'a> {
    pub fn new(cpu: &Cpu, view: Input<'a>) -> Self {
        Self { source: Bytes::new(cpu, view), packed: Vec::new(), filled: 0, repeated: None }
    }

    /// How many elements are best read at once from `start`.
    fn block(&self, start: usize) -> usize {
        let Bytes { size, ref layout, turn, .. } = self.source;
        if let Some(Turn { columns, .. }) = turn {
            let rows = (CACHE_LINE / size).max(BLOCK / columns).min(MAX_BAND_BYTES / size / columns);
            if rows > 0 {
                return rows * columns - start % columns;
            }
        }
        match axis_from_end(layout, 0) {
            (width, 1) if width >= LONG_ROW => width - start % width,
            // Whole rows, so that the blocks of a row that repeats are all alike.
            (width @ ..LONG_ROW, _) => BLOCK - BLOCK % width,
            _ => BLOCK,
        }
    }

    /// The bytes of the elements in `range`.
    pub fn read(&mut self, range: Range<usize>) -> &[u8] {
        let Bytes { bytes, size, ref layout, .. } = self.source;
        let (cursor, len) = (Cursor::new(layout, range.start), range.len() * size);
        let words = len.div_ceil(size_of::<u64>());
        let ((width, along), (_, across)) = (axis_from_end(layout, 0), axis_from_end(layout, 1));
        if along == 1 && range.len() <= cursor.left(0) {
            return &bytes[cursor.offset as usize * size..][..len];
        }
        // A number, or a row that repeats, is packed only once.
        let repeats = across == 0 && range.len() <= cursor.left(0) + (cursor.left(1) - 1) * width;
        let repeated = repeats.then(|| (cursor.offset, if along == 0 { 0 } else { cursor.left(0) }));
        if !repeats || repeated != self.repeated || len > self.filled {
            self.packed.resize(words.max(self.packed.len()), 0);
            self.source.gather(range.start, &mut cast_slice_mut(&mut self.packed)[..len]);
            (self.filled, self.repeated) = (len, repeated);
        }
        &cast_slice_mut(&mut self.packed)[..len]
    }
}

/// The bytes of a block of up to three views.
pub(crate) type Blocks<'a> = [&'a [u8]; 3];

/// Calls `each` with the positions and the elements of successive blocks of `range`, in views of one shape.
pub(crate) fn for_each_block(
    cpu: &Cpu,
    views: &[Input<'_>],
    mut range: Range<usize>,
    each: &mut dyn FnMut(Range<usize>, Blocks<'_>),
) {
    if views.iter().all(|view| view.layout.is_contiguous()) {
        let mut blocks = Blocks::default();
        for (block, view) in blocks.iter_mut().zip(views) {
            let (offset, size) = (view.layout.offset(), view.dtype.size());
            *block = &view.buffer.as_bytes()[(offset + range.start) * size..(offset + range.end) * size];
        }
        return each(range, blocks);
    }
    let mut readers: SmallVec<[_; 3]> = views.iter().map(|&view| Reader::new(cpu, view)).collect();
    while !range.is_empty() {
        let len = readers.iter().fold(range.len(), |len, reader| len.min(reader.block(range.start)));
        let (positions, mut blocks) = (range.start..range.start + len, Blocks::default());
        for (block, reader) in blocks.iter_mut().zip(&mut readers) {
            *block = reader.read(positions.clone());
        }
        each(positions, blocks);
        range.start += len;
    }
}
