//! Ocelli's call for each task.

use anyhow::{Context, Result};
use ocelli::prelude::*;
use ocelli::{AnyKind, ComponentStats, Stats, TensorKind};

use super::{Answer, Contender, Task};

pub(super) fn enter<'a>(task: &'a Task, device: &Device<Cpu>) -> Result<Contender<'a>> {
    Ok(match task {
        Task::Label { masks, connectivity, stats: true } => {
            let (masks, connectivity) = (masks.planes::<Bool>(device)?, Connectivity::try_from(*connectivity)?);
            Contender::once(
                move |()| Ok(masks.connected_components_with_stats(connectivity, StatsOptions::default())?),
                |(components, stats)| Ok(Answer { stats: rows(&stats)?, ..pixels(components.into_labels())? }),
            )
        }
        Task::Label { masks: input, connectivity, .. } | Task::LabelVolume { volume: input, connectivity } => {
            let connectivity = Connectivity::try_from(*connectivity)?;
            match input.pixels.dtype() {
                DType::Bool => label(input.planes::<Bool>(device)?, connectivity),
                _ => label(input.planes::<Int>(device)?, connectivity),
            }
        }
        Task::Erode { images, element } => {
            let images = Tensor::<_, 4, AnyKind>::from_data(images.pixels.clone(), images.shape, device)?;
            Contender::once(move |()| Ok(images.erode(element, MorphOptions::default())?), pixels)
        }
        Task::Distance(mask) => {
            let mask = mask.planes::<Bool>(device)?;
            Contender::once(move |()| Ok(mask.distance_transform([1.0, 1.0])?), pixels)
        }
        Task::Nms { boxes, iou } => {
            let ((corners, scores), options) = (boxes.tensors(device)?, NmsOptions::iou(*iou));
            let classes = Tensor::from_slice(&boxes.classes, [boxes.classes.len()], device)?;
            let suppress = move |()| match classes.is_empty() {
                true => Ok(corners.nms(&scores, options)?),
                false => Ok(corners.nms_by_class(&scores, &classes, options)?),
            };
            Contender::once(suppress, |kept| Ok(kept.to_vec::<usize>()?.iter().map(|&at| boxes.scores[at]).collect()))
        }
    })
}

fn label<'a>(input: impl ConnectedComponents<Cpu, 3> + 'a, connectivity: Connectivity) -> Contender<'a> {
    Contender::once(move |()| Ok(input.connected_components(connectivity)?.into_labels()), pixels)
}

fn pixels<const D: usize, K: TensorKind>(result: Tensor<Cpu, D, K>) -> Result<Answer> {
    Ok(Answer::from_iter(result.cast::<f32>()?.into_vec::<f32>()?))
}

fn rows(stats: &Stats<Cpu>) -> Result<Vec<[i32; 5]>> {
    let row = |component: ComponentStats| {
        let bounds = component.bounds.context("the bounds are missing")?;
        Ok([component.area, bounds.left, bounds.top, bounds.right, bounds.bottom].map(|value| value as i32))
    };
    stats.to_vec()?.into_iter().map(row).collect()
}
