//! Greedy suppression of one image's boxes. This module picks the methods; each gives the result of
//!
//! ```text
//! while a box is undecided:
//!     keep the best undecided box
//!     suppress each undecided box whose IoU with it is above the threshold
//! ```
//!
//! First the problem is divided, and threads share the parts:
//!
//! - Classes never suppress each other, so each is a problem of its own.
//! - A large scene is cut into [tiles](super::tiles). Each decides the boxes that no other tile can affect, and defers
//!   the rest to one last problem.
//!
//! A problem is then solved by two methods in turns. A [`scan`] tests each kept box against all others, which is fastest
//! for a few boxes or a few dense piles. When that stops paying, a [`search`] tests it only against its neighbours in a
//! grid. When the grid is clogged with decided boxes, the rest start afresh.
//!
//! **Invariant.** Between two methods, no kept box suppresses an undecided one. So the undecided boxes are a problem
//! of the same kind, which any method can take over.
//!
//! **Cost.** A scan is given up once it has lost a few passes against a grid. So the time is about linear in the
//! boxes, as a search's is, and so is the memory.
//!
//! Entries need not be sorted, but those with equal keys must be in the order of their indices. Every function here may
//! reorder or overwrite the entries that it is given.

use ocelli_core::Result;

use super::boxes::Boxes;
use super::candidates::Candidates;
use super::classes::Classes;
use super::entry::{Entry, KeptList};
use super::groups::Groups;
use super::rule::Rule;
use super::scan::{ScanEnd, scan};
use super::search::search;
use super::sort::sort;
use super::tiles::Tiling;
use crate::cpu::Cpu;
use crate::simd::dispatch;

/// Before a search, the boxes that a scan has decided are cleared away only if they are more than one in so many.
/// Always clearing them takes 4 to 11% longer on detections.
const MAX_DECIDED_SHARE: usize = 8;

pub(super) struct Greedy<'a, B: Boxes> {
    cpu: &'a Cpu,
    rule: Rule<'a, B>,
}

impl<'a, B: Boxes> Greedy<'a, B> {
    pub fn new(cpu: &'a Cpu, boxes: &'a B, threshold: f64) -> Self {
        Self { cpu, rule: Rule::new(cpu.level(), boxes, threshold) }
    }

    /// Adds the kept ones of `entries` to `kept`, best first, until it is full. `candidates` is working memory.
    pub fn suppress(
        &self,
        entries: &mut [Entry],
        classes: Option<Classes<'_>>,
        candidates: &mut Candidates<B::Real>,
        kept: &mut KeptList<'_>,
    ) -> Result<()> {
        // No IoU is greater than 1, rounded or not.
        if self.rule.threshold >= 1.0 {
            return self.keep_in_order(entries, kept);
        }
        match classes {
            Some(classes) => self.by_class(classes.group(entries)?, entries, kept),
            None => self.one_class(entries, candidates, kept),
        }
    }

    /// `spare` is working memory for as many entries as the groups have.
    fn by_class(&self, mut classes: Groups, spare: &mut [Entry], kept: &mut KeptList<'_>) -> Result<()> {
        let counts = classes.decide_each(self.cpu, kept.room(), spare, &|_, class, candidates, kept| {
            self.one_class(class, candidates, kept)?;
            Ok(0)
        })?;
        self.keep_in_order(&mut spare[..counts.kept], kept)
    }

    fn one_class(
        &self,
        entries: &mut [Entry],
        candidates: &mut Candidates<B::Real>,
        kept: &mut KeptList<'_>,
    ) -> Result<()> {
        let Some((tiling, mut tiles)) = Tiling::split(&self.rule, entries)? else {
            return self.scan_and_search(entries, candidates, kept);
        };
        // The tiles have their own copy of the entries, so these can take what is kept.
        let counts = tiles.decide_each(self.cpu, kept.room(), entries, &|tile, entries, candidates, kept| {
            candidates.load(&self.rule, entries)?;
            search(&self.rule, Some(&tiling.tile(tile)), entries, candidates, kept)
        })?;

        let deferred = &mut tiles.entries[..counts.deferred];
        sort(self.rule.level, deferred)?;
        let mut kept_late = KeptList::new(&mut entries[counts.kept..][..kept.room().min(deferred.len())]);
        self.scan_and_search(deferred, candidates, &mut kept_late)?;
        let all_kept = counts.kept + kept_late.len();
        self.keep_in_order(&mut entries[..all_kept], kept)
    }

    /// Decides all of `entries`, by each method for as long as it pays.
    fn scan_and_search(
        &self,
        mut entries: &mut [Entry],
        candidates: &mut Candidates<B::Real>,
        kept: &mut KeptList<'_>,
    ) -> Result<()> {
        let rule = &self.rule;
        while entries.len() > 1 && !kept.is_full() {
            candidates.load(rule, entries)?;
            let undecided = match dispatch!(rule.level, simd => scan(simd, rule, entries, candidates, kept)) {
                ScanEnd::Finished => return Ok(()),
                ScanEnd::Halved => candidates.retain_undecided(entries),
                ScanEnd::TooSlow { decided } => {
                    if decided > entries.len() / MAX_DECIDED_SHARE {
                        let undecided = candidates.retain_undecided(entries);
                        entries = &mut entries[..undecided];
                        candidates.load(rule, entries)?;
                    }
                    search(rule, None, entries, candidates, kept)?
                }
            };
            entries = &mut entries[..undecided];
        }
        kept.extend(entries);
        Ok(())
    }

    /// Keeps the best of `entries`, of which none suppresses another.
    fn keep_in_order(&self, entries: &mut [Entry], kept: &mut KeptList<'_>) -> Result<()> {
        sort(self.rule.level, entries)?;
        kept.extend(entries);
        Ok(())
    }
}
