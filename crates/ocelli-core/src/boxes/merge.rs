//! Greedy merging: suppression, and then the bounds of each kept box's group.

use crate::backend::Backend;
use crate::backend::ScatterOp::{Max, Min};
use crate::compose::Step;
use crate::error::ensure;
use crate::nms::suppress::Batch;
use crate::raw::RawTensor;
use crate::{ANY_RANK, BoxFormat, Float, Int, NmsOptions, Result, Tensor};

/// The result of [merging](crate::Boxes::merge_boxes), on the device.
///
/// For one image it has a row for each of the `K` kept boxes, whose count was read back. For a batch, each shape begins
/// with `B`, and `K` is the capacity of [`nms_padded`](crate::Nms::nms_padded).
#[must_use]
pub struct Merged<B> {
    boxes: Tensor<B, ANY_RANK>,
    indices: Tensor<B, ANY_RANK, Int>,
    counts: Tensor<B, ANY_RANK, Int>,
    suppressors: Tensor<B, ANY_RANK, Int>,
}

clone_and_debug!(Merged<B> { boxes, indices, counts, suppressors });

impl<B: Backend> Merged<B> {
    pub(super) fn new([boxes, indices, counts, suppressors]: [RawTensor; 4]) -> Self {
        let [indices, counts, suppressors] = [indices, counts, suppressors].map(Tensor::new);
        Self { boxes: Tensor::new(boxes), indices, counts, suppressors }
    }

    /// `[K, 4]`: the grown boxes in the input's format, padded with 0.
    pub fn boxes(&self) -> &Tensor<B, ANY_RANK> {
        &self.boxes
    }

    /// `i32` `[K]`: the kept boxes' indices in visiting order, padded with -1.
    pub fn indices(&self) -> &Tensor<B, ANY_RANK, Int> {
        &self.indices
    }

    /// `i32`: how many boxes each image kept.
    pub fn counts(&self) -> &Tensor<B, ANY_RANK, Int> {
        &self.counts
    }

    /// `i32` `[N]`: the index of the kept box that first suppressed each box. A kept box has its own, and a box that a
    /// filter or a limit left out has -1.
    pub fn suppressors(&self) -> &Tensor<B, ANY_RANK, Int> {
        &self.suppressors
    }
}

/// The fields of [`Merged`].
pub(super) fn merge(
    boxes: &RawTensor,
    scores: &RawTensor,
    classes: Option<&RawTensor>,
    options: NmsOptions,
) -> Result<[RawTensor; 4]> {
    let format = options.format;
    ensure!(
        format != BoxFormat::Rotated,
        InvalidArgument,
        "rotated boxes cannot be merged, as only upright ones can grow"
    );
    let batch = Batch::new(boxes, scores, classes, options)?;
    let (kept, places) = batch.suppress_with_places()?;
    let (indices, places) = (Step::<2>::new(kept.indices), Step::<2>::new(places));
    let suppressors = places.greater(-1)?.if_else(&indices.gather_padded(1, &places)?, -1)?;
    let grown = grow(&Step::new(batch.boxes.clone()), format, &indices.unsqueeze(2)?, &places.unsqueeze(2)?)?;
    let extent = batch.extent(&kept.counts)?;
    let (grown, indices) = (extent.fit(&grown.raw, 0)?, extent.fit(&indices.raw, -1)?);
    Ok([grown, indices, batch.as_given(kept.counts)?, batch.as_given(suppressors.raw)?])
}

/// The `kept` boxes, each grown around the boxes that have its place.
fn grow(boxes: &Step<3, Float>, format: BoxFormat, kept: &Step<3>, places: &Step<3>) -> Result<Step<3, Float>> {
    let corners = boxes.convert_boxes(format, BoxFormat::Xyxy)?;
    let own = corners.gather_padded(1, kept)?;
    let corner = |first: usize, op| {
        own.slice(2, first..first + 2)?.scatter_padded(1, places, corners.slice(2, first..first + 2)?, op)
    };
    let grown = Step::concat([&corner(0, Min)?, &corner(2, Max)?], 2)?;
    // Converting there and back would round the boxes that do not grow.
    let has_grown = grown.not_equal(own)?.any_axis(2)?;
    has_grown.if_else(&grown.convert_boxes(BoxFormat::Xyxy, format)?, boxes.gather_padded(1, kept)?)
}
