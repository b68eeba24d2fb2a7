//! The sum, mean, minimum or maximum of a second image over each label.
//!
//! Each run is folded in the narrowest type that is exact, and then joins its label's total: an `i128` or an `f64`.

use std::ops::Add;

use ocelli_core::backend::{Attempt, ReduceOp, Stop, match_dtype};
use ocelli_core::{HostData, Primitive, Scalar};

use super::scan::LabelImages;
use crate::pool;

/// Independent folds in a run, so that they overlap and fill a 128-bit vector of any dtype.
const LANES: usize = 16;

pub(super) fn reduce(labels: LabelImages<'_>, values: &HostData, op: ReduceOp) -> Attempt<HostData> {
    let (dtype, output) = (values.dtype(), op.output_dtype(values.dtype()));
    if !matches!(op, ReduceOp::Sum | ReduceOp::Mean | ReduceOp::Min | ReduceOp::Max) {
        return Err(Stop::UNSUPPORTED);
    }
    let of_run: Box<dyn Fn(usize, usize) -> Total + Sync> = match_dtype!(dtype, T in all => {
        let values = values.as_slice::<T>()?;
        Box::new(move |first, end| Total::of(&values[first..end], op))
    }, _ => return Err(Stop::UNSUPPORTED));

    let totals = labels.fold(
        |totals: &mut [Total], image, runs| {
            for run in runs {
                let row = (image * labels.rows + run.row) * labels.width;
                totals[run.slot].merge(&of_run(row + run.left, row + run.end), op);
            }
        },
        |whole, part| whole.merge(part, op),
    )?;
    match_dtype!(output, T in all => {
        let mut results = pool::take::<T>(totals.len())?;
        results.iter_mut().zip(&totals).for_each(|(result, total)| *result = total.result(op, dtype.is_float()).cast());
        Ok(pool::share(results))
    }, _ => Err(Stop::UNSUPPORTED))
}

/// The fold of `count` values. Floats are in `float`, the rest in `whole`, and the other field is 0.
#[derive(Clone, Copy, Default)]
struct Total {
    whole: i128,
    float: f64,
    count: u64,
}

impl Total {
    /// Folds one or more values.
    fn of<T: Primitive>(values: &[T], op: ReduceOp) -> Self {
        let count = values.len() as u64;
        let extreme: Scalar = match op {
            ReduceOp::Min => fold_in_lanes(values, values[0], |value| value, lesser).into(),
            ReduceOp::Max => fold_in_lanes(values, values[0], |value| value, greater).into(),
            _ if T::DTYPE.is_float() => return Self { whole: 0, float: float_sum(values), count },
            _ => return Self { whole: whole_sum(values), float: 0.0, count },
        };
        match extreme {
            Scalar::Float(float) => Self { whole: 0, float, count },
            _ => Self { whole: whole(extreme), float: 0.0, count },
        }
    }

    #[inline]
    fn merge(&mut self, other: &Self, op: ReduceOp) {
        (self.whole, self.float) = match op {
            _ if other.count == 0 => return,
            _ if self.count == 0 => (other.whole, other.float),
            ReduceOp::Min => (lesser(self.whole, other.whole), lesser(self.float, other.float)),
            ReduceOp::Max => (greater(self.whole, other.whole), greater(self.float, other.float)),
            _ => (self.whole + other.whole, self.float + other.float),
        };
        self.count += other.count;
    }

    fn result(&self, op: ReduceOp, of_floats: bool) -> Scalar {
        match op {
            ReduceOp::Mean => Scalar::Float((self.whole as f64 + self.float) / self.count.max(1) as f64),
            _ if of_floats => Scalar::Float(self.float),
            _ => Scalar::Int(self.whole),
        }
    }
}

#[inline]
fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// The lesser value, or NaN if either is.
#[inline]
fn lesser<T: PartialOrd + Copy>(a: T, b: T) -> T {
    if b < a || is_nan(b) { b } else { a }
}

/// The greater value, or NaN if either is.
#[inline]
fn greater<T: PartialOrd + Copy>(a: T, b: T) -> T {
    if b > a || is_nan(b) { b } else { a }
}

#[inline]
fn whole(value: Scalar) -> i128 {
    match value {
        Scalar::Int(value) => value,
        _ => value.cast::<u8>().into(),
    }
}

fn whole_sum<T: Primitive>(values: &[T]) -> i128 {
    if size_of::<T>() == 8 {
        return values.iter().map(|&value| whole(value.into())).sum();
    }
    // Fewer than 2^31 values of 32 bits cannot overflow 64.
    let sum = |values: &[T]| i128::from(values.iter().map(|&value| whole(value.into()) as i64).sum::<i64>());
    values.chunks(1 << 30).map(sum).sum()
}

fn float_sum<T: Primitive>(values: &[T]) -> f64 {
    fold_in_lanes(values, 0.0, |value| Scalar::cast(value.into()), Add::add)
}

/// Folds `values` in any order. `start` must not change the result, however often it is folded in.
#[inline]
fn fold_in_lanes<T: Copy, A: Copy>(values: &[T], start: A, widen: impl Fn(T) -> A, fold: impl Fn(A, A) -> A) -> A {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let result = rest.iter().fold(start, |result, &value| fold(result, widen(value)));
    if chunks.is_empty() {
        return result;
    }
    let mut lanes = [start; LANES];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane = fold(*lane, widen(value)));
    }
    lanes.into_iter().fold(result, fold)
}
