//! Follows row-major order through a layout.

use ocelli_core::Layout;
use ocelli_core::limits::MAX_RANK;

/// The size and stride of the axis that is `back` places from the end, as if axes of size 1 stood before the first.
pub(crate) fn axis_from_end(layout: &Layout, back: usize) -> (usize, isize) {
    layout.rank().checked_sub(back + 1).map_or((1, 0), |axis| (layout.shape()[axis], layout.strides()[axis]))
}

/// A position in row-major order, and where it lies in a layout.
#[derive(Clone)]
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
