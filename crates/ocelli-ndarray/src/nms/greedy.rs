//! The greedy rule: it chooses among [`peel`], [`search`] and [`Tiling`], and joins what classes and tiles keep.
//!
//! Everything here takes entries in any order in which equal keys are in the order of their indices, and may reorder or
//! overwrite them. It writes the best kept entries in order until `room` is full, and returns their number.

use fearless_simd::Level;
use ocelli_core::Result;

use super::boxes::Boxes;
use super::candidates::{Candidates, Keep};
use super::classes::Classes;
use super::grid::search;
use super::groups::{Groups, Share};
use super::peel::peel;
use super::reach::Reach;
use super::sort::sort;
use super::tiles::{Tile, Tiling};
use crate::cpu::Cpu;
use crate::jobs;
use crate::simd::dispatch;

/// The boxes that pay for waking a thread: about 0.2 ms.
pub(super) const GRAIN: usize = 4000;
/// Boxes are loaded anew for a grid if more than one in so many is gone.
const STALE: usize = 8;

/// Which of an image's boxes suppress which.
pub(super) struct Rule<'a, B: Boxes> {
    cpu: &'a Cpu,
    pub level: Level,
    pub boxes: &'a B,
    pub threshold: f64,
    pub reach: Reach<B::Real>,
}

/// Decides what it can of the group with the given number. Moves the other entries to the front, and returns their number.
type Decide<'a, T> = dyn Fn(usize, &mut [u64], &mut Candidates<T>, &mut Keep<'_>) -> Result<usize> + Sync + 'a;

impl<'a, B: Boxes> Rule<'a, B> {
    pub fn new(cpu: &'a Cpu, boxes: &'a B, threshold: f64) -> Self {
        Self { cpu, level: cpu.level(), boxes, threshold, reach: Reach::new(threshold, B::TRUE_IOU.is_none()) }
    }

    pub fn suppress(&self, entries: &mut [u64], classes: Option<Classes<'_>>, room: &mut [u64]) -> Result<usize> {
        let mut kept = Keep::new(room);
        // No IoU is greater than 1, rounded or not.
        if self.threshold >= 1.0 {
            self.keep_best(entries, &mut kept)?;
        } else if let Some(classes) = classes {
            let (mut groups, capacity) = (classes.group(entries)?, kept.spare());
            let [found, _] = self.each_group(&mut groups, entries, capacity, &|_, class, candidates, kept| {
                self.one_class(class, candidates, kept).map(|()| 0)
            })?;
            self.keep_best(&mut entries[..found], &mut kept)?;
        } else {
            self.one_class(entries, &mut Candidates::new(0)?, &mut kept)?;
        }
        Ok(kept.len())
    }

    fn keep_best(&self, entries: &mut [u64], kept: &mut Keep<'_>) -> Result<()> {
        sort(self.level, entries)?;
        kept.extend(entries);
        Ok(())
    }

    fn one_class(&self, entries: &mut [u64], candidates: &mut Candidates<B::Real>, kept: &mut Keep<'_>) -> Result<()> {
        let Some((tiling, mut groups)) = Tiling::split(self, entries)? else {
            return self.whole(entries, candidates, kept);
        };
        let [found, in_doubt] =
            self.each_group(&mut groups, entries, kept.spare(), &|tile, entries, candidates, kept| {
                candidates.load(self.level, self.boxes, entries)?;
                self.search(Some(&tiling.tile(tile)), entries, candidates, kept)
            })?;
        let in_doubt = &mut groups.entries[..in_doubt];
        sort(self.level, in_doubt)?;
        let mut late = Keep::new(&mut entries[found..][..kept.spare().min(in_doubt.len())]);
        self.whole(in_doubt, candidates, &mut late)?;
        let found = found + late.len();
        self.keep_best(&mut entries[..found], kept)
    }

    /// Peels for as long as that pays, then searches a grid for as long as that serves, and so on.
    fn whole(&self, mut entries: &mut [u64], candidates: &mut Candidates<B::Real>, kept: &mut Keep<'_>) -> Result<()> {
        while entries.len() > 1 && !kept.is_full() {
            candidates.load(self.level, self.boxes, entries)?;
            let peeled =
                dispatch!(self.level, simd => peel(simd, self.boxes, self.threshold, entries, candidates, kept));
            if peeled.left == 0 {
                return Ok(());
            }
            let mut len = entries.len();
            if !peeled.is_slow || len - peeled.left > len / STALE {
                len = candidates.retain(entries);
            }
            if peeled.is_slow {
                if len < entries.len() {
                    candidates.load(self.level, self.boxes, &entries[..len])?;
                }
                len = self.search(None, &mut entries[..len], candidates, kept)?;
            }
            entries = &mut entries[..len];
        }
        kept.extend(entries);
        Ok(())
    }

    fn search(
        &self,
        tile: Option<&Tile<B::Real>>,
        entries: &mut [u64],
        candidates: &Candidates<B::Real>,
        kept: &mut Keep<'_>,
    ) -> Result<usize> {
        dispatch!(self.level, simd => search(simd, self, tile, entries, candidates, kept))
    }

    /// Lets each group keep up to `capacity` boxes. Returns how many entries are then kept, which are at the front of
    /// `spare`, and how many are undecided, which are at the front of the groups' own.
    fn each_group(
        &self,
        groups: &mut Groups,
        spare: &mut [u64],
        capacity: usize,
        decide: &Decide<'_, B::Real>,
    ) -> Result<[usize; 2]> {
        let threads = self.cpu.threads(spare.len(), GRAIN);
        let shares = jobs::run(groups.shares(threads, spare), |share: Share<'_>| {
            let (mut candidates, mut found, mut left) = (Candidates::new(0)?, 0, 0);
            for (number, at) in share.groups() {
                let mut kept = Keep::new(&mut share.spare[found..][..capacity.min(at.len())]);
                let undecided = decide(number, &mut share.entries[at.clone()], &mut candidates, &mut kept)?;
                share.entries.copy_within(at.start..at.start + undecided, left);
                (found, left) = (found + kept.len(), left + undecided);
            }
            Ok((share.start, found, left))
        })?;
        Ok(shares.into_iter().fold([0, 0], |[all_found, all_left], (start, found, left)| {
            spare.copy_within(start..start + found, all_found);
            groups.entries.copy_within(start..start + left, all_left);
            [all_found + found, all_left + left]
        }))
    }
}
