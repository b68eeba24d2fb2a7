//! Growing labels into the background.
//!
//! Lengths are brought to a unit in which their squares are whole numbers, so every backend decides alike.

use super::steps::{ROUNDS_PER_LOOK, either_side};
use super::window::window;
use super::{compute, volumes};
use crate::backend::{Backend, SegmentOp};
use crate::compose::{Step, full, read_flag};
use crate::distance::checked_spacing;
use crate::error::ensure;
use crate::host::try_collect;
use crate::label::Labelled;
use crate::raw::RawTensor;
use crate::reference::{Input, integers};
use crate::{AnyKind, DType, HostData, Int, Result, Scalar, Tensor, TensorKind};

/// The units in the finest step, where the steps have no coarser one in common. Rounding then moves a squared step by at
/// most 2e-6 of itself.
const UNITS_PER_STEP: f64 = 512.0;
/// The longest distance in units. Its square leaves room in an `i64` for the sums that backends make.
const MAX_UNITS: f64 = (1 << 30) as f64;

/// Growing the labels of an integer image.
pub trait ExpandLabels<B: Backend, const D: usize, K: TensorKind>: Labelled {
    /// Gives each 0 the nearest label within the Euclidean `distance`, inclusive, and the lowest on a tie.
    ///
    /// `spacing` is as for [`distance_transform`](Tensor::distance_transform), and settles the axes. The result is exact
    /// if it is whole numbers. Otherwise, lengths within 1e-5 of each other may count as equal or be in the wrong order,
    /// alike on every backend. The distance may be infinite.
    ///
    /// # Errors
    ///
    /// [As for any operation](Tensor#errors): `InvalidArgument` for a negative or NaN distance, and `Limit` if both it and
    /// the image's diagonal are more than 2^30 times the steps' greatest common divisor. Where they are not whole
    /// numbers, 1/512 of the finest step serves as one.
    #[doc = example!("
let labels = Tensor::from_vec(vec![8, 0, 3, 0, 0], [1, 5], &device)?;
assert_eq!(labels.expand_labels(1.0, [1.0, 1.0])?.to_vec::<i32>()?, [8, 3, 3, 3, 0]);
")]
    fn expand_labels(&self, distance: f64, spacing: impl AsRef<[f64]>) -> Result<Tensor<B, D, K>> {
        Tensor::from_operation("expand_labels", || run(self.image(), distance, spacing.as_ref()))
    }
}

impl<B: Backend, const D: usize> ExpandLabels<B, D, Int> for Tensor<B, D, Int> {}
impl<B: Backend, const D: usize> ExpandLabels<B, D, AnyKind> for Tensor<B, D, AnyKind> {}

fn run(labels: &RawTensor, distance: f64, spacing: &[f64]) -> Result<RawTensor> {
    ensure!(labels.dtype.is_int(), DType, "it takes integer labels, not {labels}; label or cast it first");
    ensure!(distance >= 0.0, InvalidArgument, "the distance must be 0 or more, not {distance}");
    let steps = checked_spacing(spacing)?;
    let [images] = volumes([labels], spacing.len())?;
    let sides = &images.shape()[1..];
    // An axis along which no label can move has no say in the unit.
    let moving = || (0..3).filter(|&axis| sides[axis] > 1 && steps[axis] <= distance);
    let unit = common_unit(moving().map(|axis| steps[axis]));
    let diagonal = moving().map(|axis| sides[axis] as f64 * steps[axis]).fold(0.0, f64::hypot);
    let units = distance.min(diagonal) / unit;
    ensure!(
        units <= MAX_UNITS,
        Limit,
        "the distance {distance} is too long to be measured in {labels} with steps as unlike as {spacing:?}"
    );
    let mut limit = (units * units) as u64;
    // The square of a rounded root, such as that of 3, may fall short.
    limit += u64::from(((limit + 1) as f64).sqrt() <= units && units < MAX_UNITS);
    let mut weights = [limit + 1; 3];
    for axis in moving() {
        let step = steps[axis] / unit;
        let square = if step.fract() == 0.0 { (step as u64).pow(2) } else { (step * step).round() as u64 };
        weights[axis] = square.min(limit + 1);
    }
    compute(SegmentOp::ExpandLabels { weights, limit }, [&images], labels.shape(), labels.dtype)
}

/// The greatest length that divides all `steps`, unless that is tiny and they are not whole numbers.
fn common_unit(steps: impl Iterator<Item = f64> + Clone) -> f64 {
    fn divisor(a: f64, b: f64) -> f64 {
        if b == 0.0 { a } else { divisor(b, a % b) }
    }
    let exact = steps.clone().reduce(divisor).unwrap_or(1.0);
    if exact.fract() == 0.0 { exact } else { exact.max(steps.fold(f64::INFINITY, f64::min) / UNITS_PER_STEP) }
}

/// Takes the axes in turn. A round moves each label one element on, and adds the next odd number to its square.
///
/// So the rounds follow the distance in elements, or the farthest that any label has to go if that is less.
pub(super) fn compose(labels: &RawTensor, weights: [u64; 3], limit: u64) -> Result<RawTensor> {
    let (far, [_, greatest]) = (limit + 1, Scalar::extremes(labels.dtype));
    let zero: Step<0> = full(labels, [], if 2 * far <= i32::MAX as u64 { DType::I32 } else { DType::I64 }, 0)?;
    let mut labels = Step::<4>::new(labels.clone());
    let mut squares = labels.not_equal(0)?.if_else(&zero, far)?;
    for (axis, weight) in (1..4).zip(weights) {
        let reach = (limit / weight).isqrt().min(labels.shape()[axis] as u64 - 1);
        for round in 1..=reach {
            let (old_squares, old_labels) = (squares.clone(), labels.clone());
            let offered = either_side(&squares.add((2 * round - 1) * weight)?, axis, 1, far)?;
            squares = squares.minimum(&offered[0])?.minimum(&offered[1])?;
            labels = squares.equal(&old_squares)?.if_else(&labels, greatest)?;
            for (square, label) in offered.iter().zip(either_side(&old_labels, axis, 1, 0)?) {
                labels = squares.equal(square)?.if_else(&labels.minimum(label)?, &labels)?;
            }
            let has_changed = || squares.not_equal(&old_squares)?.or(labels.not_equal(&old_labels)?);
            if round < reach && round.is_multiple_of(ROUNDS_PER_LOOK as u64) && !read_flag(&has_changed()?)? {
                break;
            }
        }
    }
    Ok(squares.less(far)?.if_else(&labels, 0)?.raw)
}

/// A squared distance is a sum over the axes, so the least (square, label) can be sought along one axis after another.
pub(super) fn reference(labels: Input<'_>, weights: [u64; 3], limit: u64) -> Result<HostData> {
    let mut nearest = try_collect(integers(labels)?.into_iter().map(|label| (label != 0).then_some((0, label))))?;
    for (axis, weight) in weights.into_iter().enumerate() {
        let mut reach = [0; 3];
        reach[axis] = (limit / weight).isqrt() as usize;
        let via = |(other, offset): (usize, [usize; 3])| {
            nearest[other].map(|(square, label)| (square + weight * (offset[axis] as u64).pow(2), label))
        };
        let least = |index| window(labels.dims(), index, reach).filter_map(via).min();
        nearest = try_collect((0..nearest.len()).map(|index| least(index).filter(|&(square, _)| square <= limit)))?;
    }
    let found = nearest.into_iter().map(|nearest| Scalar::Int(nearest.map_or(0, |(_, label)| label)));
    HostData::from_scalars(labels.dtype, found)
}
