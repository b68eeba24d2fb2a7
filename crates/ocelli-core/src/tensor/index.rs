//! Sorting, picking by indices, and joining.

use super::Tensor;
use crate::backend::Backend;
use crate::error::{ensure, named};
use crate::raw::RawTensor;
use crate::{Bool, DType, Int, Result, TensorKind};

/// The direction of a sort. NaN is the greatest value, and equal values keep their order in both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum SortOrder {
    /// The least value first.
    Ascending,
    /// The greatest value first.
    Descending,
}

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// The `i32` indices that sort `axis`.
    #[doc = example!("
let x = Tensor::from_vec(vec![5, 9, 5], [3], &device)?;
assert_eq!(x.argsort(0, SortOrder::Descending)?.to_vec::<usize>()?, [1, 0, 2]);
")]
    pub fn argsort(&self, axis: usize, order: SortOrder) -> Result<Tensor<B, D, Int>> {
        Tensor::from_operation("argsort", || self.raw.argsort(axis, order == SortOrder::Descending, None))
    }

    /// The elements, sorted along `axis`.
    #[doc = example!("
let x = Tensor::from_vec(vec![5, 9, 2], [3], &device)?;
assert_eq!(x.sort(0, SortOrder::Ascending)?.to_vec::<i32>()?, [2, 5, 9]);
")]
    pub fn sort(&self, axis: usize, order: SortOrder) -> Result<Self> {
        Self::from_operation("sort", || self.raw.gather(axis, &self.argsort(axis, order)?.raw))
    }

    /// The `k` greatest elements along `axis`, in descending order, and their `i32` indices. Fails if there are fewer.
    #[doc = example!("
let (values, indices) = Tensor::from_vec(vec![5, 9, 2], [3], &device)?.top_k(0, 2)?;
assert_eq!((values.to_vec::<i32>()?, indices.to_vec::<usize>()?), (vec![9, 5], vec![1, 0]));
")]
    pub fn top_k(&self, axis: usize, k: usize) -> Result<(Self, Tensor<B, D, Int>)> {
        named("top_k", || {
            let indices = self.raw.argsort(axis, true, Some(k))?;
            Ok((Self::new(self.raw.gather(axis, &indices)?), Tensor::new(indices)))
        })
    }

    /// The slices of `axis` at `indices`, which may repeat and be of any integer dtype.
    ///
    /// An index outside the axis is an error, so the least and the greatest index are read back from the device.
    #[doc = example!("
let rows = Tensor::arange(0, 6, 1, &device)?.reshape([3, 2])?;
let picked = rows.select(0, &Tensor::from_vec(vec![2usize, 0], [2], &device)?)?;
assert_eq!(picked.to_vec::<i32>()?, [4, 5, 0, 1]);
")]
    pub fn select(&self, axis: usize, indices: &Tensor<B, 1, Int>) -> Result<Self> {
        named("select", || self.gather(axis, &Tensor::new(self.raw.along(axis, &indices.raw)?)))
    }

    /// The elements at `indices` along `axis`, as NumPy's `take_along_axis`. The other axes broadcast.
    ///
    /// An index outside the axis is an error, so the least and the greatest index are read back from the device.
    #[doc = example!("
let x = Tensor::from_vec(vec![1, 4, 3, 2], [2, 2], &device)?;
assert_eq!(x.gather(1, &x.argmax_axis(1)?)?.to_vec::<i32>()?, [4, 3]);
")]
    pub fn gather(&self, axis: usize, indices: &Tensor<B, D, Int>) -> Result<Self> {
        Self::from_operation("gather", || {
            self.raw.check_indices(axis, &indices.raw)?;
            self.raw.gather(axis, &indices.raw.cast(DType::I32)?)
        })
    }

    /// As [`gather`](Self::gather), but an `i32` index outside the axis gives zero, and nothing is read back.
    ///
    /// This follows the fixed-capacity operations, whose indices are padded with -1.
    #[doc = example!("
let x = Tensor::from_vec(vec![7, 8], [2], &device)?;
assert_eq!(x.gather_padded(0, &Tensor::from_vec(vec![1, -1], [2], &device)?)?.to_vec::<i32>()?, [8, 0]);
")]
    pub fn gather_padded(&self, axis: usize, indices: &Tensor<B, D, Int>) -> Result<Self> {
        Self::from_operation("gather_padded", || self.raw.gather(axis, &indices.raw))
    }

    /// Joins one or more tensors end to end along `axis`, the only one on which their shapes may differ.
    #[doc = example!("
let x = Tensor::arange(0, 2, 1, &device)?;
assert_eq!(Tensor::concat([&x, &x], 0)?.to_vec::<i32>()?, [0, 1, 0, 1]);
")]
    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>, axis: usize) -> Result<Self> {
        let parts: Vec<_> = parts.into_iter().map(|part| &part.raw).collect();
        Self::from_operation("concat", || RawTensor::concat(&parts, axis))
    }

    /// Joins one or more tensors of one shape along a new `axis`. `R` is `D + 1`.
    #[doc = example!("
let x = Tensor::arange(0, 2, 1, &device)?;
assert_eq!(Tensor::stack::<2>([&x, &x], 1)?.to_vec::<i32>()?, [0, 0, 1, 1]);
")]
    pub fn stack<'a, const R: usize>(
        parts: impl IntoIterator<Item = &'a Self>,
        axis: usize,
    ) -> Result<Tensor<B, R, K>> {
        Tensor::from_operation("stack", || {
            let parts: Vec<_> = parts.into_iter().map(|part| &part.raw).collect();
            for part in &parts {
                ensure!(part.shape() == parts[0].shape(), Shape, "the shapes of {} and {part} differ", parts[0]);
            }
            let layers = parts.iter().map(|part| part.unsqueeze(axis)).collect::<Result<Vec<_>>>()?;
            RawTensor::concat(&layers.iter().collect::<Vec<_>>(), axis)
        })
    }
}

impl<B: Backend, const D: usize> Tensor<B, D, Bool> {
    /// The `i32` coordinates `[count, rank]` of the true elements, in row-major order. The count is read back.
    #[doc = example!("
let mask = Tensor::from_vec(vec![false, true, true, false], [2, 2], &device)?;
assert_eq!(mask.nonzero()?.to_vec::<usize>()?, [0, 1, 1, 0]);
")]
    pub fn nonzero(&self) -> Result<Tensor<B, 2, Int>> {
        Tensor::from_operation("nonzero", || self.raw.nonzero(self.raw.count_true()?.scalar()?.cast::<u32>() as usize))
    }

    /// The first `capacity` rows of [`nonzero`](Self::nonzero), padded with -1, and the true count, which may be
    /// greater. Nothing is read back.
    #[doc = example!("
let (rows, count) = Tensor::from_vec(vec![false, true], [2], &device)?.nonzero_padded(2)?;
assert_eq!((rows.to_vec::<i32>()?, count.item::<usize>()?), (vec![1, -1], 1));
")]
    pub fn nonzero_padded(&self, capacity: usize) -> Result<(Tensor<B, 2, Int>, Tensor<B, 0, Int>)> {
        named("nonzero_padded", || {
            let count = self.raw.count_true()?;
            Ok((Tensor::new(self.raw.nonzero(capacity)?), Tensor::new(count)))
        })
    }
}
