//! What stands for a box while it is sorted, grouped and decided.

use bytemuck::Zeroable;

/// A key that rises as the box's score falls, and the box's index, in one number.
///
/// So entries sort from the best box to the worst, and of two with the same score the earlier comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Zeroable)]
pub(crate) struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub fn new(key: u32, index: usize) -> Self {
        Self(u64::from(key) << 32 | index as u64)
    }

    #[inline(always)]
    pub fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The entries of the kept boxes, best first, up to a capacity.
pub(super) struct KeptList<'a> {
    memory: &'a mut [Entry],
    len: usize,
}

impl<'a> KeptList<'a> {
    /// An empty list that can fill `memory`.
    pub fn new(memory: &'a mut [Entry]) -> Self {
        Self { memory, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many more entries it can take.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.memory.len() - self.len
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.room() == 0
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.memory[self.len] = entry;
        self.len += 1;
    }

    /// Pushes as many of the entries as there is room for.
    pub fn extend(&mut self, entries: &[Entry]) {
        let count = entries.len().min(self.room());
        self.memory[self.len..][..count].copy_from_slice(&entries[..count]);
        self.len += count;
    }
}
