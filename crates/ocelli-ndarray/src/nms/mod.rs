//! Non-maximum suppression and pairwise IoU.
//!
//! [`rank`] orders an image's candidates, this module splits them by class, and [`greedy`] suppresses within a class.

mod classes;
mod curve;
mod greedy;
mod pairwise;
mod rank;
mod reach;
mod rotated;
mod shape;
mod sort;
#[cfg(test)]
mod tests;
mod tree;

use ocelli_core::backend::{Attempt, Kept, NmsInput, NmsSpec, Stop, match_dtype};
use ocelli_core::{BoxFormat, HostData, Result};
use rayon::prelude::*;

use self::classes::{Classes, shares};
use self::greedy::Greedy;
pub(crate) use self::pairwise::box_iou;
use self::rank::Ranking;
use self::rotated::Rotated;
use self::shape::{Real, Rect, Shape};
use self::sort::{item, same_key};
use crate::cpu::Cpu;
use crate::dense::dense;
use crate::jobs;
use crate::pool::{self, Scratch};

/// The boxes that pay for waking a thread: about 0.1 ms.
const GRAIN: usize = 2000;
/// By how much the candidates that are tried outnumber the capacity, and grow if they do not fill it. The tries that
/// fail then add at most a third to the last.
const GROWTH: usize = 4;

/// Suppresses overlapping boxes in each image of a batch.
pub(crate) fn nms(cpu: &Cpu, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
    match_dtype!(input.boxes.dtype, T in [f32, f64] => match spec.format {
        BoxFormat::Xyxy | BoxFormat::Xywh | BoxFormat::Cxcywh => batch::<T, Rect<T>>(cpu, input, spec),
        BoxFormat::Rotated => batch::<T, Rotated>(cpu, input, spec),
        _ => Err(Stop::UNSUPPORTED),
    }, _ => Err(Stop::UNSUPPORTED))
}

fn batch<T: Real, B: Shape>(cpu: &Cpu, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
    let [images, len] = input.scores.dims();
    let (boxes, scores) = (dense(cpu, input.boxes)?, dense(cpu, input.scores)?);
    let (boxes, scores) = (boxes.as_slice::<T>()?, scores.as_slice::<T>()?);
    let classes = input.classes.map(|classes| dense(cpu, classes)).transpose()?;

    let (mut indices, mut counts) = (pool::take::<i32>(images * spec.capacity)?, pool::take::<i32>(images)?);
    let suppress = |(index, (kept, count)): (usize, (&mut [i32], &mut i32))| -> Result<()> {
        let range = index * len..(index + 1) * len;
        let boxes = &boxes[range.start * B::COLUMNS..range.end * B::COLUMNS];
        let classes = classes.as_ref().map(|classes| Classes::new(classes, range.clone())).transpose()?;
        let found = Image { cpu, spec, boxes, scores: &scores[range], classes }.suppress::<B>(kept)?;
        kept[found..].fill(-1);
        *count = found as i32;
        Ok(())
    };
    if images > 1 && cpu.threads(images * len, GRAIN) > 1 {
        indices.par_chunks_mut(spec.capacity).zip(&mut counts).enumerate().try_for_each(suppress)?;
    } else {
        indices.chunks_mut(spec.capacity).zip(&mut counts).enumerate().try_for_each(suppress)?;
    }
    Ok(Kept { indices: pool::share(indices), counts: pool::share(counts) })
}

struct Image<'a, T> {
    cpu: &'a Cpu,
    spec: &'a NmsSpec,
    boxes: &'a [T],
    scores: &'a [T],
    classes: Option<Classes<'a>>,
}

impl<T: Real> Image<'_, T> {
    /// Writes the kept boxes' indices, and returns their number.
    ///
    /// A box's fate depends only on better ones, so a small capacity is tried on the best few candidates first.
    fn suppress<B: Shape>(&self, kept: &mut [i32]) -> Result<usize> {
        let mut ranking = Ranking::new(self.cpu.level(), self.boxes, self.scores, self.spec.score_threshold)?;
        let limit = ranking.len().min(self.spec.top_k);
        let mut tried = kept.len();
        loop {
            tried = if tried <= limit / (2 * GROWTH) { tried * GROWTH } else { limit };
            let ranked = ranking.best(tried)?;
            let found = match self.classes {
                Some(classes) => self.suppress_by_class::<B>(ranked, classes, kept)?,
                None => self.greedy::<B>().suppress(&self.shapes(ranked, item)?, kept)?,
            };
            if found == kept.len() || tried == limit {
                kept[..found].iter_mut().for_each(|kept| *kept = item(ranked[*kept as usize]) as i32);
                return Ok(found);
            }
        }
    }

    /// Writes the ranks of the kept boxes, and returns their number.
    fn suppress_by_class<B: Shape>(&self, ranked: &[u64], classes: Classes<'_>, kept: &mut [i32]) -> Result<usize> {
        let mut members = classes.group(self.cpu.level(), ranked)?;
        let threads = self.cpu.threads(ranked.len(), GRAIN);
        let survivors = jobs::run(shares(&mut members, threads), |share| self.thin::<B>(share, ranked, kept.len()))?;

        let mut is_kept = Scratch::<u8>::new(ranked.len())?;
        is_kept.fill(0);
        survivors.into_iter().flatten().for_each(|&member| is_kept[item(member)] = 1);
        let mut found = 0;
        for (rank, &is_kept) in (0..).zip(&*is_kept) {
            let Some(next) = kept.get_mut(found) else { break };
            *next = rank;
            found += usize::from(is_kept);
        }
        Ok(found)
    }

    /// The first `capacity` kept members of each of some whole classes.
    fn thin<'m, B: Shape>(&self, members: &'m mut [u64], ranked: &[u64], capacity: usize) -> Result<&'m [u64]> {
        let shapes = self.shapes::<B>(members, |member| item(ranked[item(member)]))?;
        let (mut greedy, mut places) = (self.greedy(), Scratch::new(capacity.min(members.len()))?);
        let (mut start, mut len) = (0, 0);
        while let Some(class) = members[start..].chunk_by(same_key).next() {
            let end = start + class.len();
            let found = greedy.suppress(&shapes[start..end], &mut places)?;
            for &place in &places[..found] {
                members[len] = members[start + place as usize];
                len += 1;
            }
            start = end;
        }
        Ok(&members[..len])
    }

    fn greedy<B: Shape>(&self) -> Greedy<B> {
        Greedy::new(self.cpu.level(), self.spec.iou_threshold)
    }

    /// The box at each entry's `index`.
    fn shapes<B: Shape>(&self, entries: &[u64], index: impl Fn(u64) -> usize) -> Result<Scratch<B>> {
        let mut shapes = Scratch::<B>::new(entries.len())?;
        let (boxes, format) = (self.boxes, self.spec.format);
        for (shape, &entry) in shapes.iter_mut().zip(entries) {
            let start = index(entry) * B::COLUMNS;
            *shape = B::new(&boxes[start..start + B::COLUMNS], format);
        }
        Ok(shapes)
    }
}
