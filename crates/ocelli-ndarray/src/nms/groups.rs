//! Splits entries into groups, by class or by tile, and shares those among threads.

use std::ops::Range;

use ocelli_core::Result;

use crate::pool::{self, Scratch};

/// Entries by group. Within each, they keep their order.
pub(super) struct Groups {
    pub entries: Scratch<u64>,
    ends: Vec<u32>,
}

impl Groups {
    /// Takes each entry's group, which is less than `count`.
    pub fn new(from: &[u64], groups: &[u32], count: usize) -> Result<Self> {
        let (mut entries, mut ends) = (Scratch::new(from.len())?, pool::zeroed::<u32>(count)?);
        let (to, cursors) = (&mut *entries, &mut *ends);
        groups[..from.len()].iter().for_each(|&group| cursors[group as usize] += 1);
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for (&entry, &group) in from.iter().zip(groups) {
            let cursor = &mut cursors[group as usize];
            to[std::mem::replace(cursor, *cursor + 1) as usize] = entry;
        }
        Ok(Self { entries, ends })
    }

    /// At most `count` shares of whole groups, as even as that allows, each with as much of `spare` as it has entries.
    pub fn shares<'a>(&'a mut self, count: usize, mut spare: &'a mut [u64]) -> impl Iterator<Item = Share<'a>> {
        let (even, ends, mut entries) = (self.entries.len().div_ceil(count), &*self.ends, &mut *self.entries);
        let (mut first, mut start) = (0, 0);
        std::iter::from_fn(move || {
            let wanted = start + even.min(entries.len());
            let last = ends.partition_point(|&end| (end as usize) < wanted);
            let len = (!entries.is_empty()).then(|| ends[last] as usize - start)?;
            let (entries, spare) = (entries.split_off_mut(..len)?, spare.split_off_mut(..len)?);
            let share = Share { first, start, ends: &ends[first..=last], entries, spare };
            (first, start) = (last + 1, start + len);
            Some(share)
        })
    }
}

/// Some consecutive groups.
pub(super) struct Share<'a> {
    first: usize,
    /// How many entries come before its own.
    pub start: usize,
    ends: &'a [u32],
    pub entries: &'a mut [u64],
    pub spare: &'a mut [u64],
}

impl<'a> Share<'a> {
    /// The number of each group that is not empty, and where it is among the share's entries.
    pub fn groups(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<'a> {
        let (offset, mut start) = (self.start, 0);
        let ends = self.ends.iter().map(move |&end| end as usize - offset);
        (self.first..)
            .zip(ends.map(move |end| std::mem::replace(&mut start, end)..end))
            .filter(|(_, at)| !at.is_empty())
    }
}
