//! A result in a form that every library can give, and when two of them agree.

use anyhow::{Result, bail, ensure};

use ocelli::DType;

use super::{Step, Task};

/// How far two distances may differ, relative to their size.
const DISTANCE_TOLERANCE: f32 = 1e-5;
/// How far two filtered floats within 0..=255 may differ. Bytes may by 1, as each library rounds in its own way.
const FRAME_TOLERANCE: f32 = 0.05;

/// The result of a [`Task`].
#[derive(Default)]
pub struct Answer {
    /// The pixels in row-major order, or the scores of the kept boxes.
    pub values: Vec<f32>,
    /// Each component's `area, left, top, right, bottom`, in any order. The bounds are inclusive.
    pub stats: Vec<[i32; 5]>,
}

impl FromIterator<f32> for Answer {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        Self { values: values.into_iter().collect(), stats: Vec::new() }
    }
}

impl Answer {
    /// Fails unless this says the same as Ocelli's answer.
    pub(super) fn check(mut self, ours: &Self, task: &Task) -> Result<()> {
        match task {
            Task::Label { masks, .. } => self.values.chunks_mut(masks.shape[1] * masks.shape[2]).for_each(renumber),
            Task::LabelVolume { .. } => renumber(&mut self.values),
            Task::Nms { boxes, .. } if !boxes.classes.is_empty() => self.values.sort_by(|a, b| b.total_cmp(a)),
            _ => {}
        }
        let (count, our_count) = (self.values.len(), ours.values.len());
        ensure!(count == our_count, "it has {count} values, and Ocelli {our_count}");
        let tolerance = |value: f32| match task {
            Task::Distance(_) => DISTANCE_TOLERANCE * value,
            Task::Frame(_, Step::Median(_)) => 0.0,
            Task::Frame(picture, _) if picture.pixels.dtype() == DType::U8 => 1.0,
            Task::Frame(..) => FRAME_TOLERANCE,
            _ => 0.0,
        };
        let agree =
            |at: usize| (self.values[at] - ours.values[at]).abs() <= tolerance(self.values[at].min(ours.values[at]));
        if let Some(at) = (0..count).find(|&at| !agree(at)) {
            bail!("its value {at} is {}, and Ocelli's {}", self.values[at], ours.values[at]);
        }
        let mut our_stats = ours.stats.clone();
        our_stats.sort_unstable();
        self.stats.sort_unstable();
        ensure!(self.stats == our_stats, "its statistics differ from Ocelli's");
        Ok(())
    }
}

/// Numbers the components in the order of their first pixels, as Ocelli does.
fn renumber(labels: &mut [f32]) {
    let mut numbers = vec![0.0; labels.iter().copied().fold(0.0, f32::max) as usize + 1];
    let mut count = 0.0;
    for label in labels.iter_mut().filter(|label| **label != 0.0) {
        let number = &mut numbers[*label as usize];
        if *number == 0.0 {
            count += 1.0;
            *number = count;
        }
        *label = *number;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boxes::Boxes;
    use crate::pictures::noise;

    fn agree(task: &Task, theirs: &[f32], ours: &[f32]) -> bool {
        Answer::from_iter(theirs.to_vec()).check(&Answer::from_iter(ours.to_vec()), task).is_ok()
    }

    #[test]
    fn labels_may_differ_only_in_their_numbers() {
        let task = Task::Label { masks: noise([1, 4], 0.5), connectivity: 4, stats: false };
        let ours = [1.0, 0.0, 2.0, 2.0];
        assert!(agree(&task, &[7.0, 0.0, 3.0, 3.0], &ours));
        for wrong in [[7.0, 0.0, 7.0, 7.0], [7.0, 0.0, 3.0, 4.0], [7.0, 5.0, 3.0, 3.0]] {
            assert!(!agree(&task, &wrong, &ours));
        }
        let with_stats = Answer { values: ours.to_vec(), stats: vec![[1, 0, 0, 0, 0]] };
        assert!(with_stats.check(&Answer::from_iter(ours), &task).is_err());
    }

    #[test]
    fn distances_may_differ_only_by_rounding() {
        let task = Task::Distance(noise([1, 1], 0.5));
        assert!(agree(&task, &[3.000_001], &[3.0]));
        for wrong in [3.001, f32::NAN, f32::INFINITY] {
            assert!(!agree(&task, &[wrong], &[3.0]) && !agree(&task, &[3.0], &[wrong]));
        }
    }

    #[test]
    fn the_same_boxes_must_be_kept_in_the_same_order() {
        let task = Task::Nms { boxes: Boxes::default(), iou: 0.5 };
        assert!(agree(&task, &[0.9, 0.4], &[0.9, 0.4]));
        assert!(!agree(&task, &[0.4, 0.9], &[0.9, 0.4]) && !agree(&task, &[0.9], &[0.9, 0.4]));
    }
}
