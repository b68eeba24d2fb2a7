//! Non-maximum suppression and pairwise IoU.
//!
//! [`rank`] drops the boxes that take no part, and makes an [`entry`] of each other's score and index. [`greedy`] decides
//! which entries are kept, and is the place to start reading. The other modules serve it:
//!
//! | modules | job |
//! |---|---|
//! | [`scan`], [`search`] | The two methods: against all boxes, and against neighbours. |
//! | [`grid`], [`layer`], [`reach`] | Where a box's neighbours are. |
//! | [`classes`], [`tiles`], [`groups`] | Smaller problems, for threads and for the cache. |
//! | [`rule`], [`bounds`], [`rotated`] | The overlap, and its test. |
//! | [`boxes`], [`candidates`], [`real`], [`sort`] | Boxes in memory and in vectors, and their order. |
//!
//! The variants of NMS in [`crate::boxes`] use the same grid, through [`neighbours`].
//!
//! A box's *index* is its row in the caller's table. Its *position* is its place in the list of entries at hand.

mod bounds;
mod boxes;
mod candidates;
mod classes;
mod entry;
mod greedy;
mod grid;
mod groups;
mod layer;
mod neighbours;
mod pairwise;
mod rank;
mod reach;
mod real;
mod rotated;
mod rule;
mod scan;
mod search;
mod sort;
#[cfg(test)]
pub(crate) mod tests;
mod tiles;

use ocelli_core::backend::{Attempt, Kept, NmsInput, NmsSpec, Stop, match_dtype};
use ocelli_core::{BoxFormat, HostData, Result};

use self::boxes::{Rows, Table, Upright};
use self::candidates::Candidates;
use self::classes::Classes;
pub(crate) use self::entry::Entry;
use self::entry::KeptList;
use self::greedy::Greedy;
use self::groups::GRAIN;
pub(crate) use self::neighbours::Neighbours;
pub(crate) use self::pairwise::{box_iou, box_overlap};
use self::rank::Ranking;
pub(crate) use self::real::Real;
use self::rotated::Rotated;
use crate::cpu::Cpu;
use crate::dense::dense;
use crate::jobs;
use crate::pool::{self, Scratch};

/// By how much the boxes that are tried outnumber the capacity, and grow if they do not fill it. The tries that fail then
/// add at most a third to the last.
const GROWTH: usize = 4;
/// A batch is cut into so many shares for each thread, so that a busy image holds up few others. It is an estimate.
const SHARES_PER_THREAD: usize = 4;

/// Suppresses overlapping boxes in each image of a batch.
pub(crate) fn nms(cpu: &Cpu, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
    let mut no_table = vec![(); input.scores.layout.shape()[0]];
    match_dtype!(input.boxes.dtype, T in [f32, f64] => {
        each_image::<T, _>(cpu, input, spec, &mut no_table, |image, kept, _, memory| image.suppress(kept, memory))
    }, _ => Err(Stop::UNSUPPORTED))
}

/// Lets `solve` write each image's kept indices and return their number. It also gets that image's row of `table`.
pub(crate) fn each_image<T: Real, U: Send>(
    cpu: &Cpu,
    input: NmsInput<'_, HostData>,
    spec: &NmsSpec,
    table: &mut [U],
    solve: impl Fn(Image<'_, T>, &mut [i32], &mut [U], &mut Memory<T>) -> Result<usize> + Sync,
) -> Attempt<Kept<HostData>> {
    if !matches!(spec.format, BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh | BoxFormat::Rotated) {
        return Err(Stop::UNSUPPORTED);
    }
    let [images, len] = input.scores.dims();
    let (boxes, scores) = (Table::new(cpu, input.boxes)?, dense(cpu, input.scores)?);
    let scores = scores.as_slice::<T>()?;
    let classes = input.classes.map(|classes| dense(cpu, classes)).transpose()?;

    let (mut indices, mut counts) = (pool::take::<i32>(images * spec.capacity)?, pool::take::<i32>(images)?);
    let threads = cpu.threads(images * len, GRAIN);
    let (share, width) =
        (if threads > 1 { images.div_ceil(threads * SHARES_PER_THREAD) } else { images }, table.len() / images);
    let shares =
        indices.chunks_mut(share * spec.capacity).zip(counts.chunks_mut(share)).zip(table.chunks_mut(share * width));
    jobs::run((0..).step_by(share).zip(shares), |(first, ((indices, counts), table))| {
        let outputs = indices.chunks_mut(spec.capacity).zip(counts).zip(table.chunks_mut(width));
        let memory = &mut Memory::default();
        (first..).zip(outputs).try_for_each(|(index, ((kept, count), row))| {
            let range = index * len..(index + 1) * len;
            let classes = classes.as_ref().map(|classes| Classes::new(classes, range.clone())).transpose()?;
            let found = solve(
                Image { cpu, spec, rows: boxes.rows(index)?, scores: &scores[range], classes },
                kept,
                row,
                memory,
            )?;
            kept[found..].fill(-1);
            *count = found as i32;
            Ok(())
        })
    })?;
    Ok(Kept { indices: pool::share(indices), counts: pool::share(counts) })
}

/// What a thread keeps from one image to the next. For a few boxes, allocating it would take as long as deciding them.
#[derive(Default)]
pub(crate) struct Memory<T: Real> {
    entries: Scratch<Entry>,
    kept: Scratch<Entry>,
    candidates: Candidates<T>,
}

/// One image's inputs.
#[derive(Clone, Copy)]
pub(crate) struct Image<'a, T> {
    cpu: &'a Cpu,
    pub spec: &'a NmsSpec,
    rows: Rows<'a, T>,
    pub scores: &'a [T],
    classes: Option<Classes<'a>>,
}

impl<T: Real> Image<'_, T> {
    /// Writes the kept boxes' indices, and returns their number.
    ///
    /// A box's fate depends only on better ones, so a small capacity is tried on the best few boxes first. For
    /// 100 of 8,400, that is over four times as fast.
    fn suppress(&self, indices: &mut [i32], Memory { entries, kept, candidates }: &mut Memory<T>) -> Result<usize> {
        let mut ranking = Ranking::new(self.cpu.level(), self.rows, self.scores, self.spec.score_threshold, entries)?;
        let limit = ranking.len().min(self.spec.top_k);
        if limit == 0 {
            return Ok(0);
        }
        let kept = kept.reused(indices.len().min(limit))?;
        let mut tried = indices.len();
        let found = loop {
            if tried > limit / (2 * GROWTH) {
                break self.keep(ranking.best(limit)?, candidates, kept)?;
            }
            tried *= GROWTH;
            let mut best = Scratch::new(tried)?;
            best.copy_from_slice(ranking.best(tried)?);
            if self.keep(&mut best, candidates, kept)? == kept.len() {
                break kept.len();
            }
        };
        indices.iter_mut().zip(&kept[..found]).for_each(|(index, &entry)| *index = entry.index() as i32);
        Ok(found)
    }

    /// Writes the kept ones of `entries` to the start of `memory`, as far as it goes, and returns their number.
    fn keep(&self, entries: &mut [Entry], candidates: &mut Candidates<T>, memory: &mut [Entry]) -> Result<usize> {
        let (Self { cpu, spec, rows, classes, .. }, mut kept) = (*self, KeptList::new(memory));
        if spec.format == BoxFormat::Rotated {
            let boxes = Rotated::aligned(rows, entries.iter().map(|entry| entry.index()))?;
            Greedy::new(cpu, &boxes, spec.iou_threshold).suppress(
                entries,
                classes,
                &mut Candidates::default(),
                &mut kept,
            )?;
        } else {
            let boxes = Upright { rows, format: spec.format };
            Greedy::new(cpu, &boxes, spec.iou_threshold).suppress(entries, classes, candidates, &mut kept)?;
        }
        Ok(kept.len())
    }
}
