//! The operations on scored boxes.

pub(crate) mod geometry;
pub(crate) mod merge;
pub(crate) mod multiclass;
pub(crate) mod soft;

use ocelli_core::{BoxFormat, Boxes, Metric, NmsOptions};

use super::nms::ROTATED_MARGIN;
use crate::room::*;

const FORMATS: [BoxFormat; 4] = [BoxFormat::Xyxy, BoxFormat::Xywh, BoxFormat::Cxcywh, BoxFormat::Rotated];
const METRICS: [Metric; 2] = [Metric::Iou, Metric::Ios];

/// The overlap of each pair of boxes within an image, by the reference.
fn overlaps(boxes: &Host, format: BoxFormat, metric: Metric) -> Vec<f64> {
    boxes.box_overlap(boxes, format, metric).and_then(|overlaps| overlaps.to_vec()).expect("the boxes are floats")
}

/// Options for the boxes that come first in `inputs`. For rotated ones, the threshold is raised until no pair is near it.
fn options_for(inputs: &Inputs, format: BoxFormat, metric: Metric, mut threshold: f64) -> NmsOptions {
    if format == BoxFormat::Rotated {
        let overlaps = overlaps(inputs[0].as_tensor().expect("the boxes come first"), format, metric);
        threshold = threshold.clamp(0.01, 0.8);
        while overlaps.iter().any(|overlap| (overlap - threshold).abs() <= ROTATED_MARGIN) {
            threshold += ROTATED_MARGIN;
        }
    }
    NmsOptions::iou(threshold).format(format).metric(metric)
}

/// Swapped corners, negative sizes, no area, areas that overflow, and coordinates that are not finite.
fn odd_boxes(draw: &Draw, shape: &[usize]) -> Host {
    let coordinates = [[-3.0, 0.0, 1.0, 4.0, 5.0, 10.0].repeat(6), vec![f64::NAN, f64::INFINITY, 3e30, -3e30]];
    draw.among(DType::F32, &[shape, &[4]].concat(), &coordinates.concat())
}

fn any_float(draw: &Draw) -> DType {
    if draw.chance(0.6) { DType::F32 } else { draw.dtype(DType::is_float) }
}

/// The shape `[N]` or `[B, N]`, with about so many pairs of boxes within images.
fn any_batch(draw: &Draw, pairs: usize) -> Vec<usize> {
    let images = draw.chance(0.5).then(|| draw.magnitude(6));
    images.into_iter().chain(draw.shape(1, (pairs / images.unwrap_or(1)).isqrt())).collect()
}

/// The options, perhaps with a score threshold and with limits for `len` boxes.
fn with_any_limits(draw: &Draw, mut options: NmsOptions, len: usize) -> NmsOptions {
    for limit in [NmsOptions::top_k, NmsOptions::max] {
        if draw.chance(0.3) {
            options = limit(options, draw.magnitude(2 * len) - 1);
        }
    }
    if draw.chance(0.5) { options.score(draw.unit() - 0.3) } else { options }
}
