//! Soft-NMS (Bodla and others, 2017), in which a taken box lowers only the scores of its neighbours.
//!
//! The boxes wait in a queue, best first, and are not moved when their scores fall. A box that comes to the front with
//! an old score goes back in with its new one.
//!
//! **Invariant.** Scores only fall, so no box is better than its place in the queue says. A box at the front whose
//! score is up to date is therefore the best.
//!
//! **Cost.** One search for each taken box, and at most one step of a heap for each pair that overlaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ocelli_core::{Metric, Result};

use crate::nms::{Entry, Image, Neighbours, Real};
use crate::pool::Scratch;

/// A box with a positive score. The better of two is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scored {
    /// The bits of the score as an `f64`, which rise with it.
    bits: u64,
    index: Reverse<u32>,
    position: u32,
}

/// Writes the taken boxes' `indices` and new `scores`, and returns their number. Without a `sigma`, the decay is linear.
pub(super) fn rescore<T: Real>(
    image: &Image<'_, T>,
    metric: Metric,
    sigma: Option<f64>,
    indices: &mut [i32],
    scores: &mut [T],
) -> Result<usize> {
    let (entries, mut taken) = (image.ranked()?, Vec::new());
    taken.try_reserve_exact(entries.len())?;
    let threshold = if sigma.is_some() { 0.0 } else { image.spec.iou_threshold };
    image.for_each_class(&entries, metric, threshold, &mut |class, neighbours| {
        take_class(image, sigma, class, neighbours, &mut taken)
    })?;

    // Each class is taken from its best to its worst, and so are all together.
    taken.sort_unstable_by(|a, b| b.cmp(a));
    for ((index, score), taken) in indices.iter_mut().zip(scores).zip(&taken) {
        (*index, *score) = (taken.index.0 as i32, T::rounded(f64::from_bits(taken.bits)));
    }
    Ok(taken.len().min(indices.len()))
}

/// Adds the boxes that are taken from one class. The queue is the rest of the sorted class, and a heap of the others.
fn take_class<T: Real>(
    image: &Image<'_, T>,
    sigma: Option<f64>,
    class: &[Entry],
    neighbours: &mut dyn Neighbours,
    taken: &mut Vec<Scored>,
) -> Result<()> {
    let (least, end) = (image.spec.score_threshold.unwrap_or(0.0), taken.len() + image.spec.capacity);
    let scored = |position: usize, score: T| Scored {
        bits: score.widened().to_bits(),
        index: Reverse(class[position].index() as u32),
        position: position as u32,
    };
    let mut scores = Scratch::<T>::new(class.len())?;
    scores.iter_mut().zip(class).for_each(|(score, entry)| *score = image.scores[entry.index()]);
    let mut sorted =
        (0..class.len()).map(|position| scored(position, image.scores[class[position].index()])).peekable();
    let mut lowered = BinaryHeap::new();
    lowered.try_reserve_exact(class.len())?;

    while taken.len() < end
        && let Some(front) = sorted.next_if(|next| Some(next) > lowered.peek()).or_else(|| lowered.pop())
    {
        let position = front.position as usize;
        if !neighbours.remains(position) {
            continue;
        }
        let current = scored(position, scores[position]);
        if current != front {
            lowered.push(current);
            continue;
        }
        taken.push(front);
        neighbours.take(position, &mut |other, overlap| {
            let factor = sigma.map_or(1.0 - overlap, |sigma| (-overlap * overlap / sigma).exp());
            scores[other] = T::rounded(scores[other].widened() * factor);
            scores[other].widened() > least
        });
    }
    Ok(())
}
