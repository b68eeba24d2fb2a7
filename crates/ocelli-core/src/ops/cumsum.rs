//! Cumulative sums.

use crate::backend::{Backend, BinaryOp, Op, ReduceOp};
use crate::raw::RawTensor;
use crate::reference::{Input, plus, scalars};
use crate::{DType, HostData, Result, Tensor, TensorKind};

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// The sum of the elements up to and including each one along `axis`, in the dtype of [`sum`](Self::sum).
    #[doc = example!("
let x = Tensor::from_vec(vec![200u8, 100, 1], [3], &device)?;
assert_eq!(x.cumsum(0)?.to_vec::<u64>()?, [200, 300, 301]);
")]
    pub fn cumsum(&self, axis: usize) -> Result<Tensor<B, D, K::Sum>> {
        Tensor::from_operation("cumsum", || self.raw.cumsum(axis, ReduceOp::Sum.output_dtype(self.dtype())))
    }
}

impl RawTensor {
    /// The inclusive sums along `axis`. `dtype` is that of a sum, or a 32-bit integer's own, or `i32` for a mask.
    pub(crate) fn cumsum(&self, axis: usize, dtype: DType) -> Result<Self> {
        let last = self.rank().saturating_sub(1);
        let lanes = self.move_axis(axis, last)?;
        let op = if (self.dtype, dtype) == (DType::Bool, DType::I32) { Op::RunningCount } else { Op::CumSum { dtype } };
        self.compute(&op, &[lanes.view()], lanes.shape(), dtype)?.move_axis(last, axis)
    }
}

/// Hillis and Steele's scan. After the pass that reaches back by `d`, each element is the sum of the last `2d`.
pub(crate) fn compose(input: &RawTensor, dtype: DType) -> Result<RawTensor> {
    let last = input.rank() - 1;
    let (mut sums, len) = (input.cast(dtype)?, input.shape()[last]);
    for reach in (0..len.next_power_of_two().ilog2()).map(|pass| 1 << pass) {
        let tail = sums.slice(last, reach..len)?.binary(BinaryOp::Add, (&sums.slice(last, 0..len - reach)?).into())?;
        sums = RawTensor::concat(&[&sums.slice(last, 0..reach)?, &tail], last)?;
    }
    Ok(sums)
}

pub(crate) fn reference(input: Input<'_>, dtype: DType) -> Result<HostData> {
    let mut sums = scalars(input)?;
    for lane in sums.chunks_mut(input.layout.shape()[input.layout.rank() - 1]) {
        for index in 1..lane.len() {
            lane[index] = plus(lane[index - 1], lane[index]);
        }
    }
    HostData::from_scalars(dtype, sums.into_iter())
}
