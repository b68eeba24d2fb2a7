//! Suppresses rows of boxes, scores and classes on the device, in the way that the flags choose.

use std::f64::consts::TAU;

use anyhow::Result;
use ocelli::{ANY_RANK, AnyKind, AnyTensor, BoxFormat, Boxes, DType, Dyn, Float, Int, Nms, Tensor};

use super::{ANGLE, AngleUnit, Args};

type Indices = Tensor<Dyn, ANY_RANK, Int>;

/// What is left of one image's rows, or of a batch's with padding.
pub(super) struct Kept {
    pub indices: Indices,
    /// The kept rows, if scores or boxes change.
    pub changed: Option<AnyTensor<Dyn>>,
}

pub(super) fn suppress(
    args: &Args,
    rows: &AnyTensor<Dyn>,
    format: BoxFormat,
    class_dtype: Option<DType>,
) -> Result<Kept> {
    let (last, coordinates, options) = (rows.rank() - 1, format.columns(), args.nms_options(format));
    let column = |index: usize| rows.slice(last, index..=index)?.squeeze::<ANY_RANK>(last);
    let real = match rows.dtype() {
        DType::F16 if args.angles == Some(AngleUnit::Degrees) => DType::F32,
        dtype if dtype.is_float() => dtype,
        _ => DType::F64,
    };
    let mut boxes = rows.slice(last, ..coordinates)?.cast_to::<Float>(real)?;
    let scores = column(coordinates)?.cast_to::<Float>(real)?;
    if args.angles == Some(AngleUnit::Degrees) {
        let factors = Tensor::from_vec(vec![1.0, 1.0, 1.0, 1.0, TAU / 360.0], [ANGLE + 1], &rows.device())?;
        boxes = boxes.mul(factors.cast_to::<Float>(real)?)?;
    }
    let classes: Option<Indices> = class_dtype.map(|dtype| column(coordinates + 1)?.cast_to(dtype)).transpose()?;

    if let Some(decay) = args.decay() {
        let kept = match classes {
            Some(classes) => boxes.soft_nms_by_class(&scores, &classes, decay, options)?,
            None => boxes.soft_nms(&scores, decay, options)?,
        };
        return with_columns(rows, kept.indices(), coordinates, &kept.scores().unsqueeze(last)?);
    }
    if args.merge {
        let merged = match classes {
            Some(classes) => boxes.merge_boxes_by_class(&scores, &classes, options)?,
            None => boxes.merge_boxes(&scores, options)?,
        };
        return with_columns(rows, merged.indices(), 0, merged.boxes());
    }
    let indices = match (rows.rank(), classes) {
        (2, None) => boxes.nms(&scores, options)?.typed()?,
        (2, Some(classes)) => boxes.nms_by_class(&scores, &classes, options)?.typed()?,
        (_, None) => boxes.nms_padded(&scores, options)?.indices().typed()?,
        (_, Some(classes)) => boxes.nms_by_class_padded(&scores, &classes, options)?.indices().typed()?,
    };
    Ok(Kept { indices, changed: None })
}

/// The `rows` at `indices`, in which `new` takes the place of the columns from `first` on.
fn with_columns(rows: &AnyTensor<Dyn>, indices: &Indices, first: usize, new: &Tensor<Dyn, ANY_RANK>) -> Result<Kept> {
    let (last, new) = (rows.rank() - 1, new.clone().into_any());
    let old = rows.gather_padded(last - 1, &indices.unsqueeze(last)?)?.cast_to::<AnyKind>(new.dtype())?;
    let changed =
        Tensor::concat([&old.slice(last, ..first)?, &new, &old.slice(last, first + new.shape()[last]..)?], last)?;
    Ok(Kept { indices: indices.clone(), changed: Some(changed) })
}
