//! Finds the number of the run at any bit, from tables with an entry per word.
//!
//! No list of runs is made. Each word has the count of the runs before it, and the number of the run at a bit is that
//! count plus the starts up to that bit:
//!
//! ```text
//! values    0 7 7 0 7 2 2 0     with 4 runs before this word
//! filled    . # # . # # # .
//! starts    . # . . # # . .
//! run         5 5   6 7 7
//! ```

/// The words that joining takes at once: a bit of a `u64` for each. As many spare ones end each table.
pub(super) const CHUNK: usize = 64;

/// Loops over a chunk have a fixed length and no bounds checks, and so are compiled to vector instructions.
pub(super) type Chunk = [u64; CHUNK];

/// The chunk of a table at word `first`.
#[inline(always)]
pub(super) fn chunk<T>(table: &[T], first: usize) -> &[T; CHUNK] {
    table[first..].first_chunk().expect("a spare chunk ends each table")
}

/// The tables from the first word of a row on.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub filled: &'a [u64],
    pub starts: &'a [u64],
    pub runs_before: &'a [u32],
}

impl Row<'_> {
    /// The same from some `words` further on.
    #[inline(always)]
    pub fn skip(self, words: usize) -> Self {
        Self { filled: &self.filled[words..], starts: &self.starts[words..], runs_before: &self.runs_before[words..] }
    }
}

/// What gives the run of each element in one word.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    pub runs_before: u32,
    pub starts: u64,
}

impl Numbering {
    /// The number of the last run that begins at or before the lowest set bit of `bits`.
    #[inline(always)]
    pub fn run_at(self, bits: u64) -> u32 {
        self.run_left_of(bits, 0)
    }

    /// The same for the element some `columns` to the left of that bit.
    #[inline(always)]
    pub fn run_left_of(self, bits: u64, columns: usize) -> u32 {
        self.runs_before + self.starts_up_to(bits, columns) as u32
    }

    /// How many runs begin in this word, up to that element.
    #[inline(always)]
    pub fn starts_up_to(self, bits: u64, columns: usize) -> usize {
        let up_to_lowest = bits ^ bits.wrapping_sub(1);
        (self.starts & up_to_lowest >> columns).count_ones() as usize
    }
}

/// The [`Numbering`] of each word of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub runs_before: &'a [u32; CHUNK],
    pub starts: &'a Chunk,
}

impl<'a> Numbers<'a> {
    /// Those from word `first` on.
    #[inline(always)]
    pub fn new(runs_before: &'a [u32], starts: &'a [u64], first: usize) -> Self {
        Self { runs_before: chunk(runs_before, first), starts: chunk(starts, first) }
    }

    #[inline(always)]
    pub fn word(self, at: usize) -> Numbering {
        // The remainder only spares the bounds checks.
        Numbering { runs_before: self.runs_before[at % CHUNK], starts: self.starts[at % CHUNK] }
    }
}

/// A word for each of `marks` in turn, whose lowest set bit it is.
#[inline(always)]
pub(super) fn each_mark(mut marks: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let rest = (marks != 0).then_some(marks);
            marks &= marks.wrapping_sub(1);
            rest
        },
    )
}
