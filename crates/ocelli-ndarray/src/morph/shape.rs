//! The sizes of a pass: those of its images, and how far a footprint reaches beyond them.

use ocelli_core::backend::Chord;
use ocelli_core::{Border, DType};

use super::slot::{Format, Slot};
use crate::bits::WORD;
use crate::cpu::Cpu;
use crate::simd::vector_bytes;

/// All that a pass needs to know of its images, but for their values.
#[derive(Clone, Copy)]
pub(super) struct Images<'a> {
    pub cpu: &'a Cpu,
    /// `[N, D, H, W, C]`.
    pub dims: [usize; 5],
    pub dtype: DType,
    pub border: Border,
}

impl Images<'_> {
    pub fn bytes(&self) -> usize {
        self.dims.iter().product::<usize>() * self.dtype.size()
    }

    /// The size of what the arena holds: a number, or the packed bits of a mask.
    pub fn word_bytes(&self) -> usize {
        if self.dtype == DType::Bool { WORD / 8 } else { self.dtype.size() }
    }

    pub fn format(&self) -> Format {
        let packing = if self.dtype == DType::Bool { WORD } else { 1 };
        Format { packing, lanes: vector_bytes(self.cpu.level()) / self.word_bytes() }
    }

    /// The extent of `chords`, of which there is at least one.
    pub fn extent(&self, chords: &[Chord]) -> Extent {
        let [_, depth, height, width, _] = self.dims;
        let ends = chords.iter().flat_map(|chord| [chord.x, chord.x + chord.width as isize - 1]);
        Extent {
            depth: Axis::new(depth, chords.iter().map(|chord| chord.z)),
            height: Axis::new(height, chords.iter().map(|chord| chord.y)),
            width: Axis::new(width, ends),
        }
    }

    pub fn slot(&self, extent: Extent) -> Slot {
        Slot::new(self.dims[3], self.dims[4], extent.sides(), self.border, self.format())
    }

    /// The bytes of the rows that a stream must keep for a footprint of this extent.
    pub fn window_bytes(&self, extent: Extent) -> usize {
        let ([.., width, channels], [left, right]) = (self.dims, extent.sides());
        let (_, pitch) = self.format().margin_and_pitch(width * channels, left * channels, right * channels);
        extent.window_rows().saturating_mul(pitch * self.word_bytes())
    }
}

/// The least box around a footprint.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub depth: Axis,
    pub height: Axis,
    pub width: Axis,
}

impl Extent {
    /// How many padded rows lie between the box's first row and its last.
    pub fn window_rows(self) -> usize {
        self.depth.lag().saturating_mul(self.height.padded()).saturating_add(self.height.lag())
    }

    /// The pixels of the border that are read to the left and to the right of a row.
    fn sides(self) -> [usize; 2] {
        [self.width.first.min(0), self.width.last.max(0)].map(isize::unsigned_abs)
    }
}

/// An axis of the image, and the offsets that the footprint has along it.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub size: usize,
    pub first: isize,
    pub last: isize,
}

impl Axis {
    fn new(size: usize, offsets: impl Iterator<Item = isize>) -> Self {
        let (first, last) = offsets.fold((isize::MAX, isize::MIN), |(first, last), at| (first.min(at), last.max(at)));
        Self { size, first, last }
    }

    /// How far the output trails the input.
    pub fn lag(self) -> usize {
        self.first.abs_diff(self.last)
    }

    pub fn padded(self) -> usize {
        self.size + self.lag()
    }
}
