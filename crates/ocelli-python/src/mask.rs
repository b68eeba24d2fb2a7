//! A model's masks.

use ocelli::prelude::*;
use ocelli::{ANY_RANK, AnyKind, Contour, Metric, Rle};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

use crate::arguments::{Count, Named};
use crate::array::{Any, Array, Given, host, reals};
use crate::boxes::{Options, alike, resolve, rows};
use crate::error::{detached, invalid};

crate::functions!(mask_iou, mask_nms, masks_to_boxes, upsample_masks, rle_encode, rle_decode, contours, simplify);

fn pixels(masks: &Bound<'_, PyAny>) -> PyResult<Array> {
    masks.extract().map(Array::with_bools_as_bytes)
}

#[pyfunction]
fn mask_iou(
    py: Python<'_>,
    #[pyo3(from_py_with = pixels)] masks: Array,
    #[pyo3(from_py_with = pixels)] others: Array,
    metric: Named<Metric>,
) -> PyResult<Given> {
    detached(py, || {
        let first = masks.tensor()?;
        masks.give(first.mask_iou::<ANY_RANK>(&others.beside(&first)?, metric.0)?)
    })
}

#[pyfunction]
fn mask_nms(
    py: Python<'_>,
    #[pyo3(from_py_with = pixels)] masks: Array,
    scores: Array,
    options: Options,
) -> PyResult<Given> {
    detached(py, || {
        let pixels = masks.tensor()?;
        let [scores] = alike([scores.beside(&pixels)?])?;
        match pixels.rank() {
            4 => masks.give_indices(pixels.mask_nms_padded(&scores, resolve(options))?.indices().clone()),
            _ => masks.give_indices(pixels.mask_nms(&scores, resolve(options))?),
        }
    })
}

#[pyfunction]
fn masks_to_boxes(py: Python<'_>, #[pyo3(from_py_with = pixels)] masks: Array) -> PyResult<Given> {
    detached(py, || masks.give(masks.tensor()?.masks_to_boxes::<ANY_RANK>()?))
}

#[pyfunction]
fn upsample_masks(
    py: Python<'_>,
    logits: Array,
    size: [Count; 2],
    boxes: Option<Array>,
    threshold: f64,
) -> PyResult<Given> {
    detached(py, || {
        let (maps, size) = (logits.tensor()?, size.map(|side| side.0));
        logits.give(match boxes {
            Some(boxes) => {
                let [boxes] = alike([rows(boxes.beside(&maps)?, BoxFormat::Xyxy)?])?;
                maps.upsample_masks_in_boxes(size, &boxes, threshold)?
            }
            None => maps.upsample_masks(size, threshold)?,
        })
    })
}

/// The masks' shape, and the string of each.
#[pyfunction]
fn rle_encode(py: Python<'_>, #[pyo3(from_py_with = pixels)] masks: Array) -> PyResult<(Vec<usize>, Vec<String>)> {
    detached(py, || {
        let pixels = masks.tensor()?;
        Ok((pixels.shape().to_vec(), pixels.rle_encode()?.iter().map(Rle::to_compressed).collect::<Result<_>>()?))
    })
}

/// The forms in which COCO's files and pycocotools hold run lengths.
#[derive(FromPyObject)]
enum Counts {
    #[pyo3(annotation = "str")]
    Text(PyBackedStr),
    #[pyo3(annotation = "bytes")]
    Bytes(PyBackedBytes),
    #[pyo3(annotation = "list[int]")]
    Lengths(Vec<i64>),
}

#[pyfunction]
fn rle_decode(py: Python<'_>, rles: Vec<([Count; 2], Counts)>) -> PyResult<Given> {
    detached(py, || {
        let read = |(size, counts): &([Count; 2], Counts)| {
            let size = size.map(|side| side.0);
            match counts {
                Counts::Text(text) => Rle::from_compressed(size, text.as_bytes()),
                Counts::Bytes(text) => Rle::from_compressed(size, text),
                Counts::Lengths(lengths) => Rle::from_counts(size, lengths.iter().copied()),
            }
        };
        Given::numpy(Tensor::from_rles(&rles.iter().map(read).collect::<Result<Vec<_>>>()?, &host()?)?.into_any())
    })
}

/// The masks' shape, all points in one array, and for each mask where its contours start in that, and the last ends.
#[pyfunction]
fn contours(
    py: Python<'_>,
    #[pyo3(from_py_with = pixels)] masks: Array,
    holes: bool,
) -> PyResult<(Vec<usize>, Given, Vec<Vec<usize>>)> {
    detached(py, || {
        let (pixels, mut points) = (masks.tensor()?, Vec::new());
        let images = if holes { pixels.contours_with_holes()? } else { pixels.contours()? };
        points.try_reserve_exact(images.iter().flatten().map(|contour| contour.points.len()).sum())?;
        let add = |contours: &Vec<Contour>| {
            let start = points.len();
            let ends = contours.iter().map(|contour| {
                points.extend_from_slice(&contour.points);
                points.len()
            });
            std::iter::once(start).chain(ends).collect()
        };
        let bounds = images.iter().map(add).collect();
        let shape = [points.len(), 2];
        Ok((pixels.shape().to_vec(), Given::from_vec(points.into_flattened(), &shape)?, bounds))
    })
}

#[pyfunction]
fn simplify(py: Python<'_>, polygon: Array, epsilon: f64) -> PyResult<Given> {
    detached(py, || {
        let points = polygon.tensor()?;
        if !matches!(points.shape(), [_, 2] | [_, 1, 2] | [0]) {
            return Err(invalid(format!("a polygon is [K, 2], not {:?}", points.shape())));
        }
        let kept = ocelli::simplify(reals(&points)?.as_chunks().0, epsilon)?;
        let shape = vec![kept.len(), 2];
        Given::numpy(Any::from_data(kept.into_flattened().into(), shape, &host()?)?.cast_to::<AnyKind>(points.dtype())?)
    })
}
