//! From a model's small maps of logits to masks of the picture's size.

use std::ops::Range;

use super::as_stack;
use crate::backend::{Backend, MaskOp, Op};
use crate::compose::{Step, indices};
use crate::error::ensure;
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, elements};
use crate::{AnyKind, Bool, DType, Float, HostData, Interpolation, Quantized, Real, Reference, Result, Scalar, Tensor};

/// The most floats in a strip of the output, unless a single row has more: enough to fill a GPU, in 16 MiB.
const MAX_STRIP: usize = 1 << 22;

/// Turns logits `[.., h, w]` into masks of another size, without a float image of that size. They are blended in `f32`.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `InvalidArgument` for a NaN threshold, and `Shape` unless each map has a box,
/// or for a batch that seems to have channels last, as in [labelling](crate::ConnectedComponents).
pub trait UpsampleMasks<B: Backend, const D: usize>: Real<B> {
    /// True where the [bilinear](Interpolation::Bilinear) resize to `[height, width]` is above `threshold`.
    ///
    /// A value within 1e-5 of the threshold may go either way.
    #[doc = example!("
let logits = Tensor::from_vec(vec![-1.0f32, 7.0], [1, 2], &device)?;
assert_eq!(logits.upsample_masks([1, 4], 0.0)?.to_vec::<bool>()?, [false, true, true, true]);
")]
    fn upsample_masks(&self, size: [usize; 2], threshold: f64) -> Result<Tensor<B, D, Bool>> {
        Tensor::from_operation("upsample_masks", || upsample(&self.widen()?, size, None, threshold))
    }

    /// As [`upsample_masks`](Self::upsample_masks), where each mask is false outside its box in `[.., 4]`.
    ///
    /// A box is `x1, y1, x2, y2` in the output's coordinates, and holds the pixels with `x1 <= x + 0.5 < x2` and
    /// `y1 <= y + 0.5 < y2`. So one with a NaN or with swapped corners holds none.
    #[doc = example!("
let logits = Tensor::from_vec(vec![-1.0f32, 7.0], [1, 1, 2], &device)?;
let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 3.2, 1.0], [1, 4], &device)?;
assert_eq!(logits.upsample_masks_in_boxes([1, 4], &boxes, 0.0)?.to_vec::<bool>()?, [false, true, true, false]);
")]
    fn upsample_masks_in_boxes(
        &self,
        size: [usize; 2],
        boxes: &impl Real<B>,
        threshold: f64,
    ) -> Result<Tensor<B, D, Bool>> {
        Tensor::from_operation("upsample_masks_in_boxes", || {
            upsample(&self.widen()?, size, Some(&boxes.widen()?), threshold)
        })
    }
}

impl<B: Backend, const D: usize> UpsampleMasks<B, D> for Tensor<B, D, Float> {}
impl<B: Backend, const D: usize> UpsampleMasks<B, D> for Tensor<B, D, AnyKind> {}
impl<B: Backend, const D: usize> UpsampleMasks<B, D> for Quantized<B, D> {}

fn upsample(logits: &RawTensor, size: [usize; 2], boxes: Option<&RawTensor>, threshold: f64) -> Result<RawTensor> {
    ensure!(!threshold.is_nan(), InvalidArgument, "the threshold is NaN");
    let (stack, [height, width]) = (as_stack(logits)?, size);
    let (count, batch) = (stack.shape()[0], &logits.shape()[..logits.rank() - 2]);
    if let Some(boxes) = boxes {
        logits.check_same_device(boxes)?;
        let expected = [batch, &[4]].concat();
        ensure!(boxes.shape() == expected, Shape, "the logits {logits} need boxes {expected:?}, not {boxes}");
    }
    let shape = [batch, &size].concat();
    logits.check_indexable(height.saturating_mul(width), "pixels to make in one mask")?;
    if shape.contains(&0) {
        return logits.filled(&shape, DType::Bool, 0);
    }
    ensure!(!logits.layout.is_empty(), Shape, "{logits} has no pixel to make {size:?} from");

    let row = |values: [usize; 4]| logits.vector(DType::I32, values.into_iter().map(Scalar::from));
    let windows = match boxes {
        None => row([0, 0, width, height])?.broadcast_to(&[count, 4])?,
        Some(boxes) => {
            let edges = first_pixels(&Step::new(boxes.reshape(&[count, 4])?))?;
            edges.clamp(0, Step::<1>::new(row([width, height, width, height])?))?.raw
        }
    };
    let (stack, op) = (stack.cast(DType::F32)?, Op::Mask(MaskOp::Upsample { size, threshold: threshold as f32 }));
    let [masks] = stack.compute_many(&op, &[stack.view(), windows.view()], [(&shape, DType::Bool)])?;
    Ok(masks)
}

/// For each coordinate, the first pixel whose centre is not before it. A box with a NaN gives zeros.
fn first_pixels(boxes: &Step<2, Float>) -> Result<Step<2>> {
    // Unlike `ceil(x - 0.5)`, this is exact.
    let whole = boxes.floor()?;
    let pixels = whole.cast::<i32>()?.add(boxes.sub(&whole)?.greater(0.5)?.cast::<i32>()?)?;
    boxes.equal(boxes)?.all_axis(1)?.if_else(&pixels, 0)
}

/// Blends and compares a strip of rows at a time, and then clears what is outside the windows.
pub(super) fn compose(logits: &RawTensor, windows: &RawTensor, size: [usize; 2], threshold: f32) -> Result<RawTensor> {
    let (logits, windows) = (Step::<3, Float>::new(logits.clone()), Step::<2>::new(windows.clone()));
    let ([count, _, columns], [height, width]) = (logits.dims(), size);
    let step = (MAX_STRIP / (count * columns.max(width))).max(1);
    let strip = |top: usize| {
        let rows = blend(&logits, 1, height, top..height.min(top + step))?;
        blend(&rows, 2, width, 0..width)?.greater(threshold)
    };
    let masks = Step::concat(&(0..height).step_by(step).map(strip).collect::<Result<Vec<_>>>()?, 1)?;
    let is_within = |first: usize, side: usize| {
        let places = indices(&logits.raw, [1, side], 1)?;
        let (start, end) = (windows.slice(1, first..=first)?, windows.slice(1, first + 2..=first + 2)?);
        places.greater_equal(start)?.and(places.less(end)?)
    };
    Ok(masks.and(is_within(0, width)?.unsqueeze::<3>(1)?)?.and(is_within(1, height)?.unsqueeze::<3>(2)?)?.raw)
}

/// The `outputs` of resizing `axis` to the length `to`.
fn blend(image: &Step<3, Float>, axis: usize, to: usize, outputs: Range<usize>) -> Result<Step<3, Float>> {
    // Positions in the input are whole numbers of `1 / unit`.
    let (from, unit) = (image.shape()[axis] as i64, 2 * to as i64);
    let position = |output: usize| ((2 * output as i64 + 1) * from - unit / 2).clamp(0, (from - 1) * unit);
    let table = |dtype, entry: &dyn Fn(i64) -> Scalar| {
        image.raw.along(axis, &image.raw.vector(dtype, outputs.clone().map(position).map(entry))?)
    };
    let tap = |step: i64| {
        let sources = table(DType::I32, &|at| (at / unit + step).min(from - 1).into())?;
        let weights = table(DType::F32, &|at| ((at % unit - (1 - step) * unit).abs() as f64 / unit as f64).into())?;
        image.gather_padded(axis, &Step::new(sources))?.mul(Step::<3, Float>::new(weights))
    };
    tap(0)?.add(tap(1)?)
}

pub(super) fn reference(logits: Input<'_>, windows: Input<'_>, size: [usize; 2], threshold: f32) -> Result<HostData> {
    let logits = Tensor::<_, 3>::from_strided(logits.buffer.clone(), *logits.layout, &Reference::device())?;
    // With one channel each, no narrow map is taken for channels last.
    let values = logits.unsqueeze::<4>(1)?.resize(size, Interpolation::Bilinear)?.into_vec::<f32>()?;
    let (windows, [height, width]) = (elements::<i32>(windows)?, size);
    let is_set = |(index, &value): (usize, &f32)| {
        let [left, top, right, bottom] = windows.as_chunks::<4>().0[index / (height * width)].map(|edge| edge as usize);
        value > threshold
            && (left..right).contains(&(index % width))
            && (top..bottom).contains(&(index / width % height))
    };
    Ok(try_collect(values.iter().enumerate().map(is_set))?.into())
}
