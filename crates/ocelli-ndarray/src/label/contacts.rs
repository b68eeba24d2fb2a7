//! Finds where the runs of a row touch those of an earlier row, with bit operations on 64 words at once.
//!
//! A *contact* is a pair of runs that are neighbours and have the same value. It is marked by one bit, in a column where
//! both runs can be looked up. Two runs that overlap first do so where one of them starts. So in a mask
//!
//! ```text
//! earlier row    . # # # . . . # # . . .
//! this row       # # . # # . . . . # # .
//! straight       . ^ . ^ . . . . . . . .     (starts of one row) & (filled of the other)
//! diagonal       . . . . . . . . . ^ . .     a run starts just after one in the other row has ended
//! ```
//!
//! **Invariant.** The marked contacts join the same runs as all contacts would. One is left out only if contacts
//! between nearer neighbours, or in earlier rows, imply it. Call two elements *linked* if they share a face, are filled
//! and are equal. The two rules are:
//!
//! - Neighbours that share no face need no mark if an element between them is linked to either, as it then touches the
//!   other. An element without such a link is *exposed*.
//! - A contact with the plane behind needs no mark if, in some column, both elements are linked to those above them.
//!   The four form a square, whose top edge is a contact of earlier rows.
//!
//! **Cost.** A few dozen vector operations for each word and side. The marks are about as many as the runs, whatever the
//! connectivity.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::block::Block;
use super::numbering::{CHUNK, Chunk, Numbers, chunk};
use super::runs::Runs;
use crate::bits::{WORD, equal_bits, set_bits};

/// Where the earlier row lies: "above" is a row back, and "behind" a plane back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Above,
    Behind,
    BehindAbove,
    BehindBelow,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Above, Self::Behind, Self::BehindAbove, Self::BehindBelow];

    /// On how many axes the two rows differ.
    #[inline(always)]
    pub fn steps(self) -> usize {
        match self {
            Self::Above | Self::Behind => 1,
            Self::BehindAbove | Self::BehindBelow => 2,
        }
    }

    /// How far back the earlier row lies, given the distances from row to row and from plane to plane.
    #[inline(always)]
    fn distance(self, row: usize, plane: usize) -> usize {
        match self {
            Self::Above => row,
            Self::Behind => plane,
            Self::BehindAbove => plane + row,
            Self::BehindBelow => plane - row,
        }
    }
}

/// Something of this row, and the same of the earlier row.
#[derive(Clone, Copy)]
pub(super) struct Pair<T> {
    pub this: T,
    pub earlier: T,
}

/// How many columns to the left of its mark each element of a contact lies.
pub(super) type Shift = Pair<usize>;

pub(super) const STRAIGHT: Shift = Pair { this: 0, earlier: 0 };
pub(super) const EARLIER_LEFT: Shift = Pair { this: 0, earlier: 1 };
pub(super) const THIS_LEFT: Shift = Pair { this: 1, earlier: 0 };

/// The marks in one chunk of words.
pub(super) struct Contacts {
    /// Those of the shift [`STRAIGHT`].
    ///
    /// In a mask, they include the diagonal ones. The row whose run has ended is empty at the mark, so the last run that
    /// started there is the right one.
    pub straight: Chunk,
    /// Those of [`EARLIER_LEFT`] and [`THIS_LEFT`], if [`Finder::has_shifted_marks`].
    pub earlier_left: Chunk,
    pub this_left: Chunk,
    /// The exposed elements. The first word is the last of the chunk before.
    exposed: Pair<[u64; 1 + CHUNK]>,
}

impl Contacts {
    #[inline(always)]
    pub fn new() -> Self {
        let exposed = Pair { this: [0; _], earlier: [0; _] };
        Self { straight: [0; _], earlier_left: [0; _], this_left: [0; _], exposed }
    }
}

/// Finds the contacts with the rows on one side.
pub(super) struct Finder<'a> {
    pub runs: &'a Runs,
    pub block: Block<'a>,
    pub side: Side,
    /// Whether elements one column apart are neighbours too.
    pub has_diagonals: bool,
    /// For the words of a row and a chunk more: 1, or 0 where a row starts and the word before belongs to another.
    pub continues_row: &'a [u64],
}

impl<'a> Finder<'a> {
    /// Marks the contacts of the chunk at word `first`, in the words whose bits are set in `wanted`. The other words'
    /// marks mean nothing.
    ///
    /// `contacts` must be those of the chunk before, unless a row starts at `first`.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, first: usize, wanted: u64, contacts: &mut Contacts) {
        let is_mask = self.runs.is_mask();
        match self.side {
            Side::Above if is_mask => return self.above_in_mask(simd, first, &mut contacts.straight),
            Side::Above | Side::Behind => self.across_faces(simd, first, contacts),
            Side::BehindAbove | Side::BehindBelow => {
                self.across_edges(simd, first, contacts);
                if !is_mask {
                    self.drop_unequal(simd, first, wanted, STRAIGHT, &mut contacts.straight);
                }
            }
        }
        if self.has_diagonals {
            self.diagonal(simd, first, contacts);
        }
        if self.has_shifted_marks() {
            self.drop_unequal(simd, first, wanted, EARLIER_LEFT, &mut contacts.earlier_left);
            self.drop_unequal(simd, first, wanted, THIS_LEFT, &mut contacts.this_left);
        }
    }

    /// Whether there are marks besides the straight ones.
    #[inline(always)]
    pub fn has_shifted_marks(&self) -> bool {
        self.has_diagonals && !self.runs.is_mask()
    }

    /// The chunks of `table` at word `first`, and at the same columns of the earlier rows.
    #[inline(always)]
    fn chunks<T>(&self, table: &'a [T], first: usize) -> Pair<&'a [T; CHUNK]> {
        Pair { this: chunk(table, first), earlier: chunk(table, self.earlier_word(first)) }
    }

    /// What gives the runs in those chunks.
    #[inline(always)]
    pub fn numbers(&self, first: usize) -> Pair<Numbers<'a>> {
        let at = |first| Numbers::new(&self.runs.runs_before, &self.runs.starts, first);
        Pair { this: at(first), earlier: at(self.earlier_word(first)) }
    }

    #[inline(always)]
    fn earlier_word(&self, word: usize) -> usize {
        word - self.side.distance(self.runs.row_words, self.runs.plane_words)
    }

    /// All contacts of a mask with the row above, as in the module's example: a run starts under or beside another.
    ///
    /// The general way joins the same runs, but makes 2-D masks 5 to 8% slower.
    #[simd]
    fn above_in_mask<S: Simd>(&self, _: S, first: usize, marks: &mut Chunk) {
        let (filled, starts) = (self.chunks(&self.runs.filled, first), self.chunks(&self.runs.starts, first));
        if !self.has_diagonals {
            for (at, mark) in marks.iter_mut().enumerate() {
                *mark = starts.this[at] & filled.earlier[at] | starts.earlier[at] & filled.this[at];
            }
            return;
        }
        let before = self.chunks(&self.runs.filled, first - 1);
        let continues_row = chunk(self.continues_row, first % self.runs.row_words);
        for (at, mark) in marks.iter_mut().enumerate() {
            let near_this = filled.this[at] | moved_right(filled.this[at], before.this[at], continues_row[at]);
            let near_earlier =
                filled.earlier[at] | moved_right(filled.earlier[at], before.earlier[at], continues_row[at]);
            *mark = starts.this[at] & near_earlier | starts.earlier[at] & near_this;
        }
    }

    /// The straight contacts and the exposed elements, for rows that share a face.
    #[simd]
    fn across_faces<S: Simd>(&self, _: S, first: usize, Contacts { straight, exposed, .. }: &mut Contacts) {
        let runs = self.runs;
        let (filled, starts) = (self.chunks(&runs.filled, first), self.chunks(&runs.starts, first));
        let links = if self.side == Side::Above { runs.links_above(first) } else { runs.links_behind(first) };
        (exposed.this[0], exposed.earlier[0]) = (exposed.this[CHUNK], exposed.earlier[CHUNK]);
        for (at, mark) in straight.iter_mut().enumerate() {
            exposed.this[1 + at] = filled.this[at] & !links.word(at);
            exposed.earlier[1 + at] = filled.earlier[at] & !links.word(at);
            *mark = links.word(at) & (starts.this[at] | starts.earlier[at]);
        }
        // Without the rule of squares, solid volumes take 1.2 to 1.45 times as long.
        if self.side == Side::Behind {
            let upward = Pair { this: runs.links_above(first), earlier: runs.links_above(self.earlier_word(first)) };
            for (at, mark) in straight.iter_mut().enumerate() {
                *mark = overlaps_without(links.word(at), *mark, upward.this.word(at) & upward.earlier.word(at));
            }
        }
    }

    /// The same for rows that share only an edge. In an image of values, the marked elements may yet differ.
    ///
    /// Two rows lie between them: one in this plane, and the one straight behind this row.
    #[simd]
    fn across_edges<S: Simd>(&self, _: S, first: usize, Contacts { straight, exposed, .. }: &mut Contacts) {
        let (runs, row, earlier) = (self.runs, self.runs.row_words, self.earlier_word(first));
        let (filled, starts) = (self.chunks(&runs.filled, first), self.chunks(&runs.starts, first));
        // Each row's links to the row between that is in its own plane, and to the one in the other plane. A link is
        // found at the later of its two rows.
        let (within, across) = match self.side {
            Side::BehindAbove => (
                Pair { this: runs.links_above(first), earlier: runs.links_above(earlier + row) },
                Pair { this: runs.links_behind(first), earlier: runs.links_behind(first - row) },
            ),
            _ => (
                Pair { this: runs.links_above(first + row), earlier: runs.links_above(earlier) },
                Pair { this: runs.links_behind(first), earlier: runs.links_behind(first + row) },
            ),
        };
        (exposed.this[0], exposed.earlier[0]) = (exposed.this[CHUNK], exposed.earlier[CHUNK]);
        for (at, mark) in straight.iter_mut().enumerate() {
            exposed.this[1 + at] = filled.this[at] & !(within.this.word(at) | across.this.word(at));
            exposed.earlier[1 + at] = filled.earlier[at] & !(within.earlier.word(at) | across.earlier.word(at));
            let both = exposed.this[1 + at] & exposed.earlier[1 + at];
            *mark = both & (starts.this[at] | starts.earlier[at] | !(both << 1));
        }
    }

    /// Marks where a run starts just after one in the other row has ended, if both of those elements are exposed. In an
    /// image of values, they may yet differ.
    #[simd]
    fn diagonal<S: Simd>(&self, _: S, first: usize, contacts: &mut Contacts) {
        let (filled, starts) = (self.chunks(&self.runs.filled, first), self.chunks(&self.runs.starts, first));
        let continues_row = chunk(self.continues_row, first % self.runs.row_words);
        let Contacts { straight, earlier_left, this_left, exposed } = contacts;
        let if_mask = if self.runs.is_mask() { u64::MAX } else { 0 };
        for at in 0..CHUNK {
            let this_ended = moved_right(exposed.this[1 + at], exposed.this[at], continues_row[at])
                & (starts.this[at] | !filled.this[at]);
            let earlier_ended = moved_right(exposed.earlier[1 + at], exposed.earlier[at], continues_row[at])
                & (starts.earlier[at] | !filled.earlier[at]);
            earlier_left[at] = exposed.this[1 + at] & starts.this[at] & earlier_ended;
            this_left[at] = exposed.earlier[1 + at] & starts.earlier[at] & this_ended;
            straight[at] |= (earlier_left[at] | this_left[at]) & if_mask;
        }
    }

    /// Clears the marks whose two elements differ. The tables compare only across faces, so this reads the image.
    #[inline(always)]
    fn drop_unequal<S: Simd>(&self, simd: S, first: usize, wanted: u64, shift: Shift, marks: &mut Chunk) {
        for at in set_bits(marked_words(simd, marks) & wanted) {
            marks[at] = self.equal_ones(first + at, marks[at], shift);
        }
    }

    #[inline(never)]
    fn equal_ones(&self, word: usize, marks: u64, shift: Shift) -> u64 {
        let Block { height, width, .. } = self.block;
        let (first, back) = (self.runs.first_element(word), self.side.distance(width, height * width));
        let is_equal =
            |index: usize| self.block.value(index - shift.this) == self.block.value(index - back - shift.earlier);
        set_bits(marks).fold(0, |equal, bit| equal | u64::from(is_equal(first + bit)) << bit)
    }
}

/// A bit for each word that has a mark.
#[inline(always)]
pub(super) fn marked_words<S: Simd>(simd: S, marks: &Chunk) -> u64 {
    !equal_bits(simd, marks, &[0; CHUNK])
}

/// The bits of `word` one column further right. The last of the word `before` comes in if `continues_row` is 1.
#[inline(always)]
fn moved_right(word: u64, before: u64, continues_row: u64) -> u64 {
    word << 1 | before >> (WORD - 1) & continues_row
}

/// Marks the last column of each overlap that holds none of `squares`.
///
/// An overlap begins at one of `firsts`, and goes on through `links` up to the next, or to the word's end. The carry of an
/// addition runs along it and stops at a square:
///
/// ```text
/// links      # # # # . # # # # #
/// firsts     ^ . . . . ^ . . ^ .
/// squares    . . # . . . . . # .
/// result     . . . . . . . ^ . .
/// ```
#[inline(always)]
fn overlaps_without(links: u64, firsts: u64, squares: u64) -> u64 {
    let rest = links & !firsts;
    let (sources, path) = (firsts & !squares, rest & !squares);
    let reached = sources | path & !path.wrapping_add(sources << 1);
    reached & !(rest >> 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlap_is_marked_at_its_end_unless_it_holds_a_square() {
        let bits = |row: &str| row.bytes().rev().fold(0, |bits, column| bits << 1 | u64::from(column != b'.'));
        assert_eq!(overlaps_without(bits("####.#####"), bits("^....^..^."), bits("..#.....#.")), bits(".......^.."));
    }
}
