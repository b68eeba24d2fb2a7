//! Reductions over a whole tensor or along one axis.

use std::cmp::Ordering::{Greater, Less};

use crate::backend::{Backend, Op, ReduceOp};
use crate::error::bail;
use crate::layout::Axes;
use crate::raw::RawTensor;
use crate::reference::{Input, beats, scalars, sum};
use crate::{Bool, Float, HostData, Int, Layout, Result, Scalar, Tensor, TensorKind};

macro_rules! folds {
    ($input:literal; $(
        $(#[$doc:meta])*
        $whole:ident, $along:ident: $op:ident from $identity:expr => $kind:ty, $read:ty, $item:literal, $rows:literal;
    )+) => {$(
        $(#[$doc])*
        #[doc = example!(concat!(
            "let x = Tensor::from_vec(vec!", $input, ", [2, 2], &device)?;\n",
            "assert_eq!(x.", stringify!($whole), "()?.item::<", stringify!($read), ">()?, ", $item, ");"
        ))]
        pub fn $whole(&self) -> Result<Tensor<B, 0, $kind>> {
            Tensor::from_operation(stringify!($whole), || self.raw.reduce(ReduceOp::$op, None, $identity))
        }

        #[doc = concat!("As [`", stringify!($whole), "`](Self::", stringify!($whole), "), along `axis`, ")]
        #[doc = "which stays with size 1."]
        #[doc = example!(concat!(
            "let x = Tensor::from_vec(vec!", $input, ", [2, 2], &device)?;\n",
            "assert_eq!(x.", stringify!($along), "(1)?.to_vec::<", stringify!($read), ">()?, ", $rows, ");"
        ))]
        pub fn $along(&self, axis: usize) -> Result<Tensor<B, D, $kind>> {
            Tensor::from_operation(stringify!($along), || self.raw.reduce(ReduceOp::$op, Some(axis), $identity))
        }
    )+};
}

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    folds! {
        "[1, 4, 3, 2]";
        /// The sum, which is 0 for no element.
        ///
        /// Unsigned integers give `u64`, signed ones and Bool `i64`, `f64` gives `f64`, and the other floats `f32`.
        sum, sum_axis: Sum from Some(0.into()) => K::Sum, i64, "10", "[5, 5]";
        /// The mean: `f64` of `f64`, and `f32` of all else. Fails if there is no element.
        ///
        /// On the CPU, the mean of finite values is finite even where their sum is not.
        mean, mean_axis: Mean from None => Float, f32, "2.5", "[2.5, 2.5]";
        /// The least element. NaN wins. Fails if there is no element.
        min, min_axis: Min from None => K, i32, "1", "[1, 2]";
        /// The greatest element. NaN wins. Fails if there is no element.
        max, max_axis: Max from None => K, i32, "4", "[4, 3]";
        /// The row-major `i32` index of the first greatest element. NaN wins. Fails if there is no element.
        argmax, argmax_axis: ArgMax from None => Int, usize, "1", "[1, 0]";
        /// The row-major `i32` index of the first least element. NaN wins. Fails if there is no element.
        argmin, argmin_axis: ArgMin from None => Int, usize, "0", "[0, 1]";
    }
}

impl<B: Backend, const D: usize> Tensor<B, D, Bool> {
    folds! {
        "[true, true, true, false]";
        /// Whether any element is true, which is false for no element.
        any, any_axis: Max from Some(false.into()) => Bool, bool, "true", "[true, true]";
        /// Whether every element is true, which is true for no element.
        all, all_axis: Min from Some(true.into()) => Bool, bool, "false", "[true, false]";
    }
}

impl RawTensor {
    /// The elements with their axes in the order in which they lie, for a step to which the order does not matter.
    pub(crate) fn in_memory_order(&self) -> Result<Self> {
        Ok(match Layout::memory_order(std::slice::from_ref(&*self.layout)) {
            Some(order) => self.with_layout(self.layout.permute(&order)?),
            None => self.clone(),
        })
    }

    /// Folds `axis`, which stays with size 1, or else everything, into rank 0. `identity` is the fold of nothing.
    pub(crate) fn reduce(&self, op: ReduceOp, axis: Option<usize>, identity: Option<Scalar>) -> Result<Self> {
        let moved;
        let (input, axes, shape) = match axis {
            None if self.rank() == 0 => return self.unsqueeze(0)?.reduce(op, None, identity),
            None if op.is_position() => (self, self.rank(), Axes::new()),
            None => {
                moved = self.in_memory_order()?;
                (&moved, self.rank(), Axes::new())
            }
            Some(axis) => {
                moved = self.move_axis(axis, self.rank().saturating_sub(1))?;
                (&moved, 1, self.shape_with(axis, 1))
            }
        };
        let (folded, dtype) = (input.shape().iter().rev().take(axes).product(), op.output_dtype(self.dtype));
        if folded == 0 {
            let Some(identity) = identity else { bail!(Shape, "cannot reduce an empty axis of {self}") };
            return self.filled(&shape, dtype, identity);
        }
        if op.is_position() {
            self.check_indexable(folded, "candidates")?;
        }
        self.compute(&Op::Reduce { op, axes }, &[input.view()], &shape, dtype)
    }
}

pub(crate) fn reference(op: ReduceOp, input: Input<'_>, axes: usize) -> Result<HostData> {
    let folded = input.layout.shape().iter().rev().take(axes).product();
    HostData::from_scalars(op.output_dtype(input.dtype), scalars(input)?.chunks(folded).map(|lane| fold(op, lane)))
}

/// The fold of `values`, or zero if there is none.
pub(crate) fn fold(op: ReduceOp, values: &[Scalar]) -> Scalar {
    let best = |side| {
        (0..values.len()).fold(0, |best, next| if beats(values[next], values[best], side) { next } else { best })
    };
    match op {
        _ if values.is_empty() => Scalar::Int(0),
        ReduceOp::Sum => sum(values.iter().copied()),
        ReduceOp::Mean => mean(values).into(),
        ReduceOp::Min => values[best(Less)],
        ReduceOp::Max => values[best(Greater)],
        ReduceOp::ArgMax => best(Greater).into(),
        ReduceOp::ArgMin => best(Less).into(),
    }
}

/// Finite values have a finite mean: where their sum overflows, they are summed again at a smaller scale.
fn mean(values: &[Scalar]) -> f64 {
    let (total, count) = (sum(values.iter().copied()).cast::<f64>(), values.len() as f64);
    if total.is_finite() {
        return total / count;
    }
    let headroom = 2.0 * values.len().next_power_of_two() as f64;
    values.iter().map(|value| value.cast::<f64>() / headroom).sum::<f64>() / count * headroom
}
