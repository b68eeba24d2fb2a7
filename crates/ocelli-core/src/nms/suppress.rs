//! Validates a call of NMS or of one of its variants, and hands it down as a batch.

use smallvec::SmallVec;

use super::{Metric, NmsOptions, check_columns};
use crate::backend::{BoxOp, DynBuffer, Kept, NmsSpec, Op, View};
use crate::error::{bail, ensure};
use crate::limits::MAX_INDEXED;
use crate::raw::RawTensor;
use crate::{DType, Result};

/// The kept indices of one image.
pub(super) fn exact(
    boxes: &RawTensor,
    scores: &RawTensor,
    classes: Option<&RawTensor>,
    options: NmsOptions,
) -> Result<RawTensor> {
    ensure!(boxes.rank() != 3, Shape, "the boxes {boxes} are a batch, which takes the padded form");
    let batch = Batch::new(boxes, scores, classes, options)?;
    let kept = batch.suppress()?;
    batch.extent(&kept.counts)?.fit(&kept.indices, -1)
}

/// The kept indices of each image, padded to the capacity that the options ask for.
pub(super) fn padded(
    boxes: &RawTensor,
    scores: &RawTensor,
    classes: Option<&RawTensor>,
    options: NmsOptions,
) -> Result<Kept<RawTensor>> {
    let batch = Batch::new(boxes, scores, classes, options)?;
    let Kept { indices, counts } = batch.suppress()?;
    Ok(Kept { indices: batch.padded.fit(&indices, -1)?, counts })
}

/// A valid call. Its spec has the least capacity that holds any result, which may be 0.
pub(crate) struct Batch {
    /// `[B, N, columns]`.
    pub(crate) boxes: RawTensor,
    /// `[B, N]`, as the classes are.
    pub(crate) scores: RawTensor,
    classes: Option<RawTensor>,
    pub(crate) spec: NmsSpec,
    pub(crate) metric: Metric,
    /// Whether the caller's boxes have no batch axis.
    is_one_image: bool,
    padded: Extent,
}

impl Batch {
    pub(crate) fn new(
        boxes: &RawTensor,
        scores: &RawTensor,
        classes: Option<&RawTensor>,
        options: NmsOptions,
    ) -> Result<Self> {
        let NmsOptions { iou, score, top_k, max, format, metric } = options;
        options.check()?;
        ensure!(matches!(boxes.rank(), 2 | 3), Shape, "the boxes {boxes} are neither [N, columns] nor [B, N, columns]");
        check_columns(boxes, format)?;
        boxes.check_alike(scores)?;
        let (per_box, is_one_image) = (&boxes.shape()[..boxes.rank() - 1], boxes.rank() == 2);
        ensure!(scores.shape() == per_box, Shape, "the boxes {boxes} need scores {per_box:?}, not {scores}");
        if let Some(classes) = classes {
            boxes.check_same_device(classes)?;
            ensure!(classes.shape() == per_box, Shape, "the boxes {boxes} need classes {per_box:?}, not {classes}");
        }
        let (images, len) = (if is_one_image { 1 } else { per_box[0] }, per_box[per_box.len() - 1]);
        boxes.check_indexable(len, "boxes in one image")?;

        let top_k = top_k.map_or(len, |top_k| top_k.min(len));
        let capacity = max.map_or(top_k, |max| max.min(top_k));
        let rounded = |value: f64| if boxes.dtype == DType::F32 { f64::from(value as f32) } else { value };
        // Casting between integers of one width wraps, so distinct ids stay distinct.
        let ids = |classes: &RawTensor| classes.cast(if classes.dtype.size() == 8 { DType::I64 } else { DType::I32 });
        Ok(Self {
            boxes: boxes.reshape(&[images, len, format.columns()])?,
            scores: scores.reshape(&[images, len])?,
            classes: classes.map(|classes| ids(classes)?.reshape(&[images, len])).transpose()?,
            spec: NmsSpec { format, iou_threshold: rounded(iou), score_threshold: score.map(rounded), top_k, capacity },
            metric,
            is_one_image,
            padded: Extent::Padded(max.unwrap_or(len)),
        })
    }

    /// Indices `[B, capacity]` and counts `[B]`.
    pub(crate) fn suppress(&self) -> Result<Kept<RawTensor>> {
        if self.metric != Metric::Iou || self.is_empty() {
            return Ok(self.suppress_with_places()?.0);
        }
        let (images, kept) = (self.images(), self.boxes.device.run(&self.spec, &self.inputs())?);
        Ok(Kept {
            indices: self.boxes.output(kept.indices, &[images, self.spec.capacity], DType::I32)?,
            counts: self.boxes.output(kept.counts, &[images], DType::I32)?,
        })
    }

    /// The outputs of [`BoxOp::Suppress`].
    pub(crate) fn suppress_with_places(&self) -> Result<(Kept<RawTensor>, RawTensor)> {
        let op = BoxOp::Suppress { spec: self.spec.clone(), metric: self.metric };
        self.compute(op, self.scores.shape()[1], DType::I32)
    }

    /// Runs an operation whose third output is `[B, columns]`. If none can be kept, that is -1 throughout.
    pub(crate) fn compute(&self, op: BoxOp, columns: usize, dtype: DType) -> Result<(Kept<RawTensor>, RawTensor)> {
        let (images, like) = (self.images(), &self.boxes);
        let shapes: [&[usize]; 3] = [&[images, self.spec.capacity], &[images], &[images, columns]];
        let [indices, counts, third] = if self.is_empty() {
            let integers = |output: usize, value: i32| like.filled(shapes[output], DType::I32, value);
            [integers(0, -1)?, integers(1, 0)?, like.filled(shapes[2], dtype, -1)?]
        } else {
            let outputs = [(shapes[0], DType::I32), (shapes[1], DType::I32), (shapes[2], dtype)];
            like.compute_many(&Op::Boxes(op), &self.inputs(), outputs)?
        };
        Ok((Kept { indices, counts }, third))
    }

    /// Exact results for one image, whose count is read back, and padded ones for a batch.
    pub(crate) fn extent(&self, counts: &RawTensor) -> Result<Extent> {
        Ok(if self.is_one_image { Extent::Exact(counts.scalar()?.whole() as usize) } else { self.padded })
    }

    /// A result `[B, ..]`, without that axis if the caller's boxes have none.
    pub(crate) fn as_given(&self, result: RawTensor) -> Result<RawTensor> {
        if self.is_one_image { result.reshape(&result.shape()[1..]) } else { Ok(result) }
    }

    fn images(&self) -> usize {
        self.scores.shape()[0]
    }

    fn is_empty(&self) -> bool {
        self.images() == 0 || self.spec.capacity == 0
    }

    fn inputs(&self) -> SmallVec<[View<'_, DynBuffer>; 3]> {
        [&self.boxes, &self.scores].into_iter().chain(&self.classes).map(RawTensor::view).collect()
    }
}

/// How many rows a result has for the kept boxes of an image.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// `[count, ..]`, for one image.
    Exact(usize),
    /// `[B, capacity, ..]`.
    Padded(usize),
}

impl Extent {
    /// Cuts or pads a backend's table `[B, capacity, ..]`.
    pub(crate) fn fit(self, table: &RawTensor, padding: i32) -> Result<RawTensor> {
        let rows = table.shape()[1];
        match self {
            Self::Exact(count) => {
                let used = table.slice(1, 0..count)?.reshape(&table.shape_with(1, count)[1..])?;
                if 2 * count < rows { used.detached() } else { Ok(used) }
            }
            Self::Padded(capacity) if capacity == rows => Ok(table.clone()),
            Self::Padded(capacity) if capacity > MAX_INDEXED => {
                bail!(Limit, "a padded result has at most {MAX_INDEXED} rows, but `max` is {capacity}")
            }
            Self::Padded(capacity) => RawTensor::concat(
                &[table, &table.filled(&table.shape_with(1, capacity - rows), table.dtype, padding)?],
                1,
            ),
        }
    }
}
