//! Holds the rows that a plan still needs: a ring for each of its lines, all in one block of memory.

use std::ops::Range;

use super::chain::MAX_HALO;
use super::plan::{Plan, Tap};
use super::slot::{Format, Slot};

/// A line's place in the arena, in words. A copy of its first rows follows it, so a group can be read across the end.
#[derive(Clone, Copy)]
struct Ring {
    start: usize,
    len: usize,
    copied: usize,
}

/// Where the rings lie.
pub(super) struct Rings {
    /// The size of the arena.
    pub words: usize,
    lines: Vec<Ring>,
    /// The words of a group of rows.
    group: usize,
    packing: usize,
    /// Where each tap begins, in elements.
    taps: Vec<usize>,
    /// The taps on lines of more than one group, and the positions that they go round.
    circuits: Vec<(usize, Range<usize>)>,
}

impl Rings {
    /// Lays out the lines of `plan` for groups of `group_rows`.
    pub fn new(plan: &Plan, slot: &Slot, group_rows: usize, Format { packing, lanes }: Format) -> Self {
        // No tap is shifted by more than a slot, so a spare one at each end keeps every load inside the arena.
        let spare = slot.pitch.next_multiple_of(lanes) + (1 + MAX_HALO) * lanes;
        let (group, mut end) = (group_rows * slot.pitch, spare);
        let ring = |history: usize| {
            let len = (history + group_rows).next_multiple_of(group_rows) * slot.pitch;
            let ring = Ring { start: end, len, copied: if history == 0 { 0 } else { group - slot.pitch } };
            // Less than a vector is written as a whole one.
            end += (ring.len + ring.copied).next_multiple_of(lanes);
            ring
        };
        let lines: Vec<_> = plan.histories().into_iter().map(ring).collect();

        let (mut taps, mut circuits) = (Vec::with_capacity(plan.taps.len()), Vec::new());
        for &Tap { line, back, shift } in &plan.taps {
            let start = (lines[line].start * packing).wrapping_add_signed(shift * slot.channels as isize);
            let end = start + lines[line].len * packing;
            circuits.extend((lines[line].len > group).then_some((taps.len(), start..end)));
            taps.push(if back == 0 { start } else { end - back * slot.pitch * packing });
        }
        Self { words: end + spare, lines, group, packing, taps, circuits }
    }

    /// The words of the input's line.
    pub fn input(&self) -> Range<usize> {
        self.lines[0].start..self.lines[0].start + self.lines[0].len
    }
}

/// Where the current group is written in each line, in words, and where each tap reads it, in elements.
pub(super) struct Cursors<'a> {
    rings: &'a Rings,
    pub heads: Vec<usize>,
    pub taps: Vec<usize>,
}

impl<'a> Cursors<'a> {
    pub fn new(rings: &'a Rings) -> Self {
        Self { rings, heads: rings.lines.iter().map(|ring| ring.start).collect(), taps: rings.taps.clone() }
    }

    /// Renews the copy of a line's first rows, if the group just written holds them.
    #[inline]
    pub fn renew_copy<T: Copy>(&self, arena: &mut [T], line: usize) {
        let Ring { start, len, copied } = self.rings.lines[line];
        if copied > 0 && self.heads[line] == start {
            arena.copy_within(start..start + copied, start + len);
        }
    }

    /// Moves on to the next group.
    pub fn advance(&mut self) {
        let &Rings { ref lines, group, packing, ref circuits, .. } = self.rings;
        for (head, ring) in self.heads.iter_mut().zip(lines) {
            *head = if *head + group < ring.start + ring.len { *head + group } else { ring.start };
        }
        let (taps, step) = (&mut self.taps[..], group * packing);
        for &(tap, Range { start, end }) in circuits {
            let next = taps[tap] + step;
            taps[tap] = if next < end { next } else { next - (end - start) };
        }
    }
}
