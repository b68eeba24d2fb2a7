//! The overlap of each pair of masks.

use super::set_pixels;
use crate::backend::{MaskOp, Op};
use crate::compose::{Step, full};
use crate::error::{bail, ensure};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::Input;
use crate::{Bool, DType, Float, HostData, Metric, Result};

/// The most elements in the matrices of one strip, unless a single row has more: enough to fill a GPU, in 64 MiB.
const MAX_STRIP: usize = 1 << 24;

pub(super) fn overlap(own: &RawTensor, others: &RawTensor, metric: Metric) -> Result<RawTensor> {
    own.check_alike(others)?;
    let ([batch @ .., rows, height, width], [_, _, _, ..]) = (own.shape(), others.shape()) else {
        bail!(Shape, "it takes masks [.., N, H, W], not {own} and {others}");
    };
    let axis = batch.len();
    let agree = own.rank() == others.rank() && own.shape_with(axis, 0) == others.shape_with(axis, 0);
    ensure!(agree, Shape, "the masks {own} and {others} may differ only in their number");
    own.check_indexable(height * width, "pixels in one mask")?;
    let columns = others.shape()[axis];
    let shape = [batch, &[*rows, columns]].concat();
    if own.layout.is_empty() || others.layout.is_empty() {
        return own.filled(&shape, DType::F32, 0);
    }
    let images = batch.iter().product();
    let (own, others) =
        (own.reshape(&[images, *rows, *height, *width])?, others.reshape(&[images, columns, *height, *width])?);
    let op = Op::Mask(MaskOp::Overlap { metric });
    let [overlaps] = own.compute_many(&op, &[own.view(), others.view()], [(&shape, DType::F32)])?;
    Ok(overlaps)
}

/// The intersections are a matrix product for each row of pixels. The rows are summed a strip at a time.
pub(super) fn compose(own: &Step<4, Bool>, others: &Step<4, Bool>, metric: Metric) -> Result<Step<3, Float>> {
    let ([images, rows, height, width], columns) = (own.dims(), others.shape()[1]);
    let per_row = (images * rows).saturating_mul(columns).saturating_add(images * (rows + columns) * width);
    let step = (MAX_STRIP / per_row).max(1);
    let mut shared: Step<3> = full(&own.raw, [images, rows, columns], DType::I64, 0)?;
    for top in (0..height).step_by(step) {
        let strip = |masks: &Step<4, Bool>| masks.slice(2, top..height.min(top + step))?.cast::<i32>();
        let products = strip(own)?.permute([0, 2, 1, 3])?.matmul(&strip(others)?.permute([0, 2, 3, 1])?)?;
        shared = shared.add(products.sum_axis(1)?.squeeze::<3>(1)?)?;
    }
    let areas = |masks: &Step<4, Bool>| masks.sum_axis(3)?.sum_axis(2)?.squeeze::<3>(3);
    let (own, others) = (areas(own)?, areas(others)?.permute([0, 2, 1])?);
    let whole = match metric {
        Metric::Iou => own.add(others)?.sub(&shared)?,
        Metric::Ios => own.minimum(others)?,
    };
    quotient(&shared, &whole)
}

/// `part as f32 / whole as f32` of `i64` counts with `part <= whole`, or 0 for 0 over 0.
///
/// A GPU's division may be a few steps off, and suppression must not depend on that. So this is long division to 60
/// bits. One more bit says whether anything remained, and the cast then rounds as IEEE's division does.
fn quotient(part: &Step<3>, whole: &Step<3>) -> Result<Step<3, Float>> {
    const DIGIT: i64 = 1 << 30;
    let rounded = |counts: &Step<3>| counts.cast::<f32>()?.cast::<i64>();
    let (dividend, whole) = (rounded(part)?.mul(DIGIT)?, rounded(whole)?);
    let rest = dividend.rem(&whole)?.mul(DIGIT)?;
    let digits = dividend.div(&whole)?.affine(DIGIT, rest.div(&whole)?)?;
    digits.affine(2, rest.rem(&whole)?.minimum(1)?)?.cast::<f32>()?.mul(0.5f64.powi(61))
}

pub(super) fn reference(own: Input<'_>, others: Input<'_>, metric: Metric) -> Result<HostData> {
    let ([images, rows, height, width], columns) = (own.dims(), others.layout.shape()[1]);
    let (own, others, len) = (set_pixels(own)?, set_pixels(others)?, height * width);
    let entry = |index: usize| {
        let (row, column) = (index / columns, index / (rows * columns) * columns + index % columns);
        of_pair(&own[row * len..][..len], &others[column * len..][..len], metric)
    };
    Ok(try_collect((0..images * rows * columns).map(entry))?.into())
}

/// The reference's overlap of two masks.
pub(super) fn of_pair(a: &[bool], b: &[bool], metric: Metric) -> f32 {
    let count = |counts: fn(bool, bool) -> bool| a.iter().zip(b).filter(|&(&a, &b)| counts(a, b)).count();
    let whole = match metric {
        Metric::Iou => count(|a, b| a || b),
        Metric::Ios => count(|a, _| a).min(count(|_, b| b)),
    };
    count(|a, b| a && b) as f32 / whole.max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Reference, Tensor};

    #[test]
    fn long_division_gives_the_quotient_of_floats_bit_for_bit() -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut count = || i64::from(rng.i32(0..) >> rng.u32(..31));
        let (mut parts, mut wholes) = (vec![0, 1, i32::MAX.into()], vec![0, i32::MAX.into(), i32::MAX.into()]);
        for (a, b) in (0..3000).map(|_| (count(), count())) {
            parts.push(a.min(b));
            wholes.push(a.max(b));
        }
        let step = |counts: &[i64]| Tensor::from_slice(counts, [1, 1, counts.len()], &Reference::device().erase());
        let expected: Vec<_> = parts.iter().zip(&wholes).map(|(&a, &b)| a as f32 / b.max(1) as f32).collect();
        assert_eq!(quotient(&step(&parts)?, &step(&wholes)?)?.to_vec::<f32>()?, expected);
        Ok(())
    }
}
