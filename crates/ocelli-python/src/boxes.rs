//! Non-maximum suppression, and the other operations on boxes.

use ocelli::prelude::*;
use ocelli::{ANY_RANK, AnyKind, Decay, Metric, Placement};
use pyo3::prelude::*;

use crate::arguments::{Count, Named};
use crate::array::{Any, Array, Given, Of};
use crate::error::{detached, invalid};

crate::functions!(
    nms,
    nms_padded,
    nms_multiclass,
    merge_boxes,
    soft_nms,
    box_iou,
    convert_boxes,
    box_corners,
    scale_boxes
);

/// The keywords that all forms of NMS share.
pub(crate) type Options = (f64, Option<f64>, Option<Count>, Option<Count>, Named<BoxFormat>, Named<Metric>);

pub(crate) fn resolve((iou, score, top_k, max, Named(format), Named(metric)): Options) -> NmsOptions {
    let mut options = NmsOptions::iou(iou).format(format).metric(metric);
    options = score.map_or(options, |score| options.score(score));
    options = top_k.map_or(options, |count| options.top_k(count.0));
    max.map_or(options, |count| options.max(count.0))
}

#[pyfunction]
fn nms(py: Python<'_>, boxes: Array, scores: Array, classes: Option<Array>, options: Options) -> PyResult<Given> {
    detached(py, || {
        let ([corners, scores], classes) = scored(&boxes, &scores, classes, options.4.0)?;
        boxes.give_indices(match classes {
            Some(classes) => corners.nms_by_class(&scores, &classes, resolve(options))?,
            None => corners.nms(&scores, resolve(options))?,
        })
    })
}

#[pyfunction]
fn nms_padded(
    py: Python<'_>,
    boxes: Array,
    scores: Array,
    classes: Option<Array>,
    options: Options,
) -> PyResult<(Given, Given)> {
    detached(py, || {
        let ([corners, scores], classes) = scored(&boxes, &scores, classes, options.4.0)?;
        let kept = match classes {
            Some(classes) => corners.nms_by_class_padded(&scores, &classes, resolve(options))?,
            None => corners.nms_padded(&scores, resolve(options))?,
        };
        Ok((boxes.give_indices(kept.indices().clone())?, boxes.give_indices(kept.counts().clone())?))
    })
}

#[pyfunction]
fn nms_multiclass(
    py: Python<'_>,
    boxes: Array,
    scores: Array,
    max_per_class: Option<Count>,
    options: Options,
) -> PyResult<Given> {
    detached(py, || {
        let ([corners, scores], _) = scored(&boxes, &scores, None, options.4.0)?;
        boxes.give_indices(corners.nms_multiclass(&scores, max_per_class.map(|count| count.0), resolve(options))?)
    })
}

#[pyfunction]
fn merge_boxes(
    py: Python<'_>,
    boxes: Array,
    scores: Array,
    classes: Option<Array>,
    options: Options,
) -> PyResult<(Given, Given)> {
    detached(py, || {
        let ([corners, scores], classes) = scored(&boxes, &scores, classes, options.4.0)?;
        let merged = match classes {
            Some(classes) => corners.merge_boxes_by_class(&scores, &classes, resolve(options))?,
            None => corners.merge_boxes(&scores, resolve(options))?,
        };
        let (grown, kept) = (merged.boxes().clone(), merged.indices().clone());
        drop(merged);
        Ok((boxes.give(grown)?, boxes.give_indices(kept)?))
    })
}

#[pyfunction]
fn soft_nms(
    py: Python<'_>,
    boxes: Array,
    scores: Array,
    classes: Option<Array>,
    method: &str,
    sigma: f64,
    options: Options,
) -> PyResult<(Given, Given)> {
    detached(py, || {
        let decay = match method {
            "gaussian" => Decay::Gaussian { sigma },
            "linear" => Decay::Linear,
            _ => return Err(invalid(format!("the method is \"gaussian\" or \"linear\", not {method:?}"))),
        };
        let ([corners, scores], classes) = scored(&boxes, &scores, classes, options.4.0)?;
        let rescored = match classes {
            Some(classes) => corners.soft_nms_by_class(&scores, &classes, decay, resolve(options))?,
            None => corners.soft_nms(&scores, decay, resolve(options))?,
        };
        let (kept, scores) = (rescored.indices().clone(), rescored.scores().clone());
        drop(rescored);
        Ok((boxes.give_indices(kept)?, boxes.give(scores)?))
    })
}

#[pyfunction]
fn box_iou(
    py: Python<'_>,
    boxes: Array,
    others: Array,
    format: Named<BoxFormat>,
    metric: Named<Metric>,
) -> PyResult<Given> {
    detached(py, || {
        let first = rows(boxes.tensor()?, format.0)?;
        let [first, second] = alike([first.clone(), rows(others.beside(&first)?, format.0)?])?;
        boxes.give(first.box_overlap(&second, format.0, metric.0)?)
    })
}

#[pyfunction]
fn convert_boxes(py: Python<'_>, boxes: Array, from: Named<BoxFormat>, to: Named<BoxFormat>) -> PyResult<Given> {
    detached(py, || {
        let [floats] = alike([rows(boxes.tensor()?, from.0)?])?;
        boxes.give(floats.convert_boxes(from.0, to.0)?)
    })
}

#[pyfunction]
fn box_corners(py: Python<'_>, boxes: Array) -> PyResult<Given> {
    detached(py, || {
        let [floats] = alike([rows(boxes.tensor()?, BoxFormat::Rotated)?])?;
        boxes.give(floats.box_corners::<ANY_RANK>()?)
    })
}

#[pyfunction]
fn scale_boxes(
    py: Python<'_>,
    boxes: Array,
    scale: f64,
    corner: [Count; 2],
    size: [Count; 2],
    format: Named<BoxFormat>,
) -> PyResult<Given> {
    detached(py, || {
        let ([floats], size) = (alike([rows(boxes.tensor()?, format.0)?])?, size.map(|side| side.0));
        // The way back does not depend on the canvas's size.
        let mut placement = Placement::new(size, size)?;
        (placement.scale, placement.left, placement.top) = (scale, corner[0].0, corner[1].0);
        boxes.give(floats.scale_boxes(format.0, placement)?)
    })
}

/// Boxes and their scores in one type of float, and their classes.
fn scored(
    boxes: &Array,
    scores: &Array,
    classes: Option<Array>,
    format: BoxFormat,
) -> Result<([Any; 2], Option<Of<Int>>)> {
    let boxes = rows(boxes.tensor()?, format)?;
    // NumPy takes an empty list for floats.
    let ids = |classes: Any| if classes.is_empty() { classes.cast::<i32>() } else { classes.typed() };
    let (scores, classes) = (scores.beside(&boxes)?, classes.map(|classes| ids(classes.beside(&boxes)?)).transpose()?);
    Ok((alike([boxes, scores])?, classes))
}

/// Gives an empty list its columns.
pub(crate) fn rows(boxes: Any, format: BoxFormat) -> Result<Any> {
    if boxes.shape() == [0] { boxes.reshape::<ANY_RANK>(vec![0, format.columns()]) } else { Ok(boxes) }
}

/// Widens all to `f64` if any holds that or integers, as lists do.
pub(crate) fn alike<const N: usize>(mut tensors: [Any; N]) -> Result<[Any; N]> {
    if tensors.iter().any(|tensor| tensor.dtype() == DType::F64 || tensor.dtype().is_int()) {
        for tensor in &mut tensors {
            *tensor = tensor.cast_to::<AnyKind>(DType::F64)?;
        }
    }
    Ok(tensors)
}
