//! powerboxes, with its plain suppression and with its R-tree.

use anyhow::Result;
use ocelli_benches::boxes::Boxes;
use ocelli_benches::compare::{Contender, Entry, Task};
use powerboxesrs::nms::{nms_slice, rtree_nms_slice};

/// Beyond this the plain suppression takes many seconds, and the R-tree is far ahead.
const MAX_PLAIN_BOXES: usize = 50_000;

pub fn enter(task: &Task) -> Result<Entry<'_>> {
    let Task::Nms { boxes, iou } = task else { return Ok(Entry::Absent) };
    let mut calls = vec![nms(boxes, *iou, rtree_nms_slice)];
    if boxes.scores.len() <= MAX_PLAIN_BOXES {
        calls.push(nms(boxes, *iou, nms_slice));
    }
    Ok(Entry::Calls(calls))
}

fn nms(boxes: &Boxes, iou: f64, suppress: fn(&[f32], &[f64], f64, f64) -> Vec<usize>) -> Contender<'_> {
    let inputs = |class: Boxes| (class.corners, class.scores.into_iter().map(f64::from).collect::<Vec<_>>());
    Contender::new(
        move || Ok(boxes.by_class().into_iter().map(inputs).collect()),
        move |(corners, scores)| Ok((suppress(corners.as_flattened(), &scores, iou, 0.0), scores)),
        |(kept, scores)| Ok(kept.into_iter().map(|at| scores[at] as f32).collect()),
    )
}
