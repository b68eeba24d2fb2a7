//! Splits entries into groups, by class or by tile, and lets threads decide the groups side by side.

use std::ops::Range;

use ocelli_core::Result;

use super::candidates::Candidates;
use super::entry::{Entry, KeptList};
use super::real::Real;
use super::sort::counts_to_starts;
use crate::cpu::Cpu;
use crate::jobs;
use crate::pool::{self, Scratch};

/// The boxes that pay for waking a thread: about 0.2 ms.
pub(super) const GRAIN: usize = 4000;

/// Decides what it can of a group, given the group's number, its entries, working memory and the list to add to. Moves the
/// entries that it defers to the front, and returns their number.
pub(super) type Decide<'a, T> =
    dyn Fn(usize, &mut [Entry], &mut Candidates<T>, &mut KeptList<'_>) -> Result<usize> + Sync + 'a;

/// What became of some groups' entries. The others are suppressed, or too bad to matter.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub kept: usize,
    pub deferred: usize,
}

/// Entries by group. Within each, they keep their order.
pub(super) struct Groups {
    pub entries: Scratch<Entry>,
    ends: Vec<u32>,
}

impl Groups {
    /// Takes each entry's group, which is less than `count`.
    pub fn new(from: &[Entry], groups: &[u32], count: usize) -> Result<Self> {
        let (mut entries, mut ends) = (Scratch::new(from.len())?, pool::zeroed::<u32>(count)?);
        let (to, cursors) = (&mut *entries, &mut *ends);
        groups[..from.len()].iter().for_each(|&group| cursors[group as usize] += 1);
        counts_to_starts(cursors);
        for (&entry, &group) in from.iter().zip(groups) {
            let cursor = &mut cursors[group as usize];
            to[std::mem::replace(cursor, *cursor + 1) as usize] = entry;
        }
        Ok(Self { entries, ends })
    }

    /// The entries of each group that is not empty.
    pub fn iter(&self) -> impl Iterator<Item = &[Entry]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let groups = starts.zip(&self.ends).map(|(&start, &end)| &self.entries[start as usize..end as usize]);
        groups.filter(|group| !group.is_empty())
    }

    /// Lets each group keep up to `capacity` boxes.
    ///
    /// The kept entries end up at the front of `kept`, which is as long as the groups' own entries, and the deferred
    /// ones at the front of those. Neither are sorted.
    pub fn decide_each<T: Real>(
        &mut self,
        cpu: &Cpu,
        capacity: usize,
        kept: &mut [Entry],
        decide: &Decide<'_, T>,
    ) -> Result<Counts> {
        let shares = self.shares(cpu.threads(kept.len(), GRAIN), kept);
        let outcomes = jobs::run(shares, |share| Ok((share.start, share.decide_each(capacity, decide)?)))?;
        let mut all = Counts::default();
        for (start, counts) in outcomes {
            kept.copy_within(start..start + counts.kept, all.kept);
            self.entries.copy_within(start..start + counts.deferred, all.deferred);
            all = Counts { kept: all.kept + counts.kept, deferred: all.deferred + counts.deferred };
        }
        Ok(all)
    }

    /// At most `count` shares of whole groups, as even as that allows, each with as much of `kept` as it has entries.
    fn shares<'a>(&'a mut self, count: usize, mut kept: &'a mut [Entry]) -> impl Iterator<Item = Share<'a>> {
        let (even, ends, mut entries) = (self.entries.len().div_ceil(count), &*self.ends, &mut *self.entries);
        let (mut first_group, mut start) = (0, 0);
        std::iter::from_fn(move || {
            let wanted = start + even.min(entries.len());
            let last_group = ends.partition_point(|&end| (end as usize) < wanted);
            let len = (!entries.is_empty()).then(|| ends[last_group] as usize - start)?;
            let (entries, kept) = (entries.split_off_mut(..len)?, kept.split_off_mut(..len)?);
            let share = Share { first_group, start, ends: &ends[first_group..=last_group], entries, kept };
            (first_group, start) = (last_group + 1, start + len);
            Some(share)
        })
    }
}

/// The consecutive groups that one thread decides.
struct Share<'a> {
    first_group: usize,
    /// How many entries come before its own.
    start: usize,
    ends: &'a [u32],
    entries: &'a mut [Entry],
    kept: &'a mut [Entry],
}

impl<'a> Share<'a> {
    /// As [`Groups::decide_each`], on this thread.
    fn decide_each<T: Real>(self, capacity: usize, decide: &Decide<'_, T>) -> Result<Counts> {
        let (mut candidates, mut counts) = (Candidates::default(), Counts::default());
        for (group, at) in self.groups() {
            let mut kept = KeptList::new(&mut self.kept[counts.kept..][..capacity.min(at.len())]);
            let deferred = decide(group, &mut self.entries[at.clone()], &mut candidates, &mut kept)?;
            self.entries.copy_within(at.start..at.start + deferred, counts.deferred);
            counts = Counts { kept: counts.kept + kept.len(), deferred: counts.deferred + deferred };
        }
        Ok(counts)
    }

    /// The number of each group that is not empty, and where it is among the share's entries.
    fn groups(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<'a> {
        let (offset, mut start) = (self.start, 0);
        let ends = self.ends.iter().map(move |&end| end as usize - offset);
        let ranges = ends.map(move |end| std::mem::replace(&mut start, end)..end);
        (self.first_group..).zip(ranges).filter(|(_, at)| !at.is_empty())
    }
}
