//! NMS with a score for each class. Each class is an image of a batch that shares its boxes, so a backend's NMS serves.

use crate::backend::ScatterOp::Set;
use crate::compose::Step;
use crate::error::bail;
use crate::nms::check_columns;
use crate::nms::suppress::Batch;
use crate::raw::RawTensor;
use crate::{Bool, DType, Float, NmsOptions, Result, SortOrder};

/// The rows `image, class, box`.
pub(super) fn suppress(
    boxes: &RawTensor,
    scores: &RawTensor,
    max_per_class: Option<usize>,
    options: NmsOptions,
) -> Result<RawTensor> {
    options.check()?;
    check_columns(boxes, options.format)?;
    boxes.check_alike(scores)?;
    let shape @ [images, classes, len] = match (boxes.shape(), scores.shape()) {
        (&[len, _], &[classes, scored]) if len == scored => [1, classes, len],
        (&[images, len, _], &[batch, classes, scored]) if (images, len) == (batch, scored) => [images, classes, len],
        _ => bail!(Shape, "the boxes {boxes} and the scores {scores} are not [B, N, columns] and [B, classes, N]"),
    };
    if scores.layout.is_empty() {
        return boxes.filled(&[0, 3], DType::I32, 0);
    }
    let (columns, scores) = (options.format.columns(), scores.reshape(&shape)?);
    let boxes = boxes.reshape(&[images, 1, len, columns])?.broadcast_to(&[images, classes, len, columns])?;
    let per_class = NmsOptions { max: options.max.into_iter().chain(max_per_class).min(), ..options };

    let kept = kept_by_class(&boxes, &scores, per_class)?;
    let mut is_kept = kept.greater(-1)?;
    if let Some(max) = options.max.filter(|&max| max < kept.len() / images) {
        is_kept = best(&is_kept, &Step::new(scores).gather_padded(2, &kept)?, max)?;
    }
    let places = is_kept.reshape([kept.len()])?.nonzero()?;
    let (indices, list) = (kept.reshape([kept.len(), 1])?.gather_padded(0, &places)?, places.div(kept.shape()[2])?);
    Ok(Step::concat([&list.div(classes)?, &list.rem(classes)?, &indices], 1)?.raw)
}

/// The kept indices `[B, C, K]` of boxes `[B, C, N, columns]`, padded with -1 to the longest list.
///
/// A batch has one axis, and merging two would copy the boxes. So the shorter of them is gone through call by call.
fn kept_by_class(boxes: &RawTensor, scores: &RawTensor, options: NmsOptions) -> Result<Step<3>> {
    let axis = usize::from(scores.shape()[1] < scores.shape()[0]);
    let (mut indices, mut counts) = (Vec::new(), Vec::new());
    for at in 0..scores.shape()[axis] {
        let part = |of: &RawTensor| {
            let part = of.move_axis(axis, 0)?.slice(0, at..at + 1)?;
            part.reshape(&part.shape()[1..])
        };
        let kept = Batch::new(&part(boxes)?, &part(scores)?, None, options)?.suppress()?;
        indices.push(Step::<2>::new(kept.indices));
        counts.push(Step::<1>::new(kept.counts));
    }
    let longest: usize = Step::concat(&counts, 0)?.max()?.item()?;
    let lists = indices.iter().map(|indices| indices.slice(1, ..longest)).collect::<Result<Vec<_>>>()?;
    Step::stack(&lists, axis)
}

/// Which of the kept boxes `[B, C, K]` are among their image's best `count`.
fn best(is_kept: &Step<3, Bool>, scores: &Step<3, Float>, count: usize) -> Result<Step<3, Bool>> {
    let [images, classes, len] = scores.dims();
    let order = scores.reshape([images, classes * len])?.argsort(1, SortOrder::Descending)?;
    let flat = is_kept.reshape(order.dims())?;
    let ranks = Step::<2>::new(flat.gather_padded(1, &order)?.raw.cumsum(1, DType::I32)?);
    let too_late = ranks.greater(count)?.if_else(&order, -1)?;
    flat.scatter_padded(1, &too_late, false, Set)?.reshape(is_kept.dims())
}
