//! Ocelli's call for each task.

use anyhow::{Context, Result};
use ocelli::prelude::*;
use ocelli::{AnyKind, ComponentStats, Stats, TensorKind};

use super::task::turn;
use super::{Answer, Contender, Step, Task};
use crate::pictures::Images;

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
            let images = tensor(images, device)?;
            Contender::once(move |()| Ok(images.erode(element, MorphOptions::default())?), pixels)
        }
        Task::Open { images, element } => {
            let images = tensor(images, device)?;
            Contender::once(move |()| Ok(images.open(element, MorphOptions::default())?), pixels)
        }
        Task::Frame(picture, step) => {
            let (image, size) = (tensor(picture, device)?, [picture.shape[1], picture.shape[2]]);
            let [mirrored, replicated] =
                [Border::Reflect101, Border::Replicate].map(|it| FrameOptions::default().border(it));
            let apply = move |()| {
                Ok(match *step {
                    Step::Blur(sigma) => image.gaussian_blur([sigma as f64; 2], mirrored)?,
                    Step::Correlate(weights) => image.correlate(&weights.map(|row| row.map(f64::from)), mirrored)?,
                    Step::Median(side) => image.median(side, replicated)?,
                    Step::Turn(angle) => image.warp_affine(turn(picture, angle), size, replicated)?,
                    Step::Resize(size) => image.resize_with(size, Interpolation::Bilinear, Channels::Last)?,
                    Step::Grey => image.to_grey::<3>(Channels::Last)?.unsqueeze(3)?,
                })
            };
            Contender::once(apply, pixels)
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

fn tensor(images: &Images, device: &Device<Cpu>) -> Result<Tensor<Cpu, 4, AnyKind>> {
    Ok(Tensor::from_data(images.pixels.clone(), images.shape, device)?)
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
