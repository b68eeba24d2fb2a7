//! Sorting, and taking the greatest elements.

use crate::backend::{Backend, Op};
use crate::compose::{Step, indices};
use crate::error::{ensure, named};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, compare, is_nan, scalars, sort};
use crate::{AnyKind, DType, HostData, Int, Result, Tensor, TensorKind};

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
}

impl RawTensor {
    /// The first `count` indices that sort `axis`.
    pub(crate) fn argsort(&self, axis: usize, descending: bool, count: Option<usize>) -> Result<Self> {
        let (size, last) = (self.layout.size(axis)?, self.rank() - 1);
        self.check_indexable(size, "elements to sort")?;
        let k = count.unwrap_or(size);
        ensure!(k <= size, Shape, "axis {axis} of {self} has fewer than {k} elements");
        let lanes = self.move_axis(axis, last)?;
        let shape = lanes.shape_with(last, k);
        if descending && k < size {
            return self.compute(&Op::TopK { k }, &[lanes.view()], &shape, DType::I32)?.move_axis(last, axis);
        }
        let order = self.compute(&Op::ArgSort { descending }, &[lanes.view()], lanes.shape(), DType::I32)?;
        order.slice(last, 0..k)?.move_axis(last, axis)
    }
}

/// Batcher's bitonic network, in which every comparison puts the earlier element first, so that a partner past the end
/// can be left out. Ties go by index, which makes it stable. It takes about `log² n / 2` rounds.
pub(crate) fn compose(input: &RawTensor, descending: bool) -> Result<RawTensor> {
    let len = input.shape()[input.rank() - 1];
    let lanes = Step::<2, AnyKind>::new(input.reshape(&[input.layout.len() / len, len])?);
    let is_less = |a: &Step<2, AnyKind>, b: &Step<2, AnyKind>| a.less(b)?.or(a.equal(a)?.and(b.not_equal(b)?)?);
    let (places, mut order) = (indices(input, [1, len], 1)?, indices(input, lanes.dims(), 1)?);
    let mut exchange = |partners: Step<2>| -> Result<()> {
        let partners = partners.less(len)?.if_else(&partners, &places)?;
        let other = order.gather_padded(1, &partners)?;
        let (mine, theirs) = (lanes.gather_padded(1, &order)?, lanes.gather_padded(1, &other)?);
        let (a, b) = if descending { (&mine, &theirs) } else { (&theirs, &mine) };
        let other_is_first = is_less(a, b)?.or(is_less(b, a)?.not()?.and(other.less(&order)?)?)?;
        order = other_is_first.equal(places.less(&partners)?)?.if_else(&other, &order)?;
        Ok(())
    };
    for merge in 0..len.next_power_of_two().ilog2() {
        for reach in (0..=merge).rev().map(|stage| 1i32 << stage) {
            // Partners lie in the two halves of a block: mirrored as a merge begins, and after that shifted.
            let shift = places.div(reach)?.rem(2)?.affine(-2, 1)?.mul(reach)?;
            let mirror = || places.rem(reach)?.affine(-2, reach - 1)?.add(&shift);
            exchange(places.add(if reach == 1 << merge { mirror()? } else { shift.clone() })?)?;
        }
    }
    Ok(order.raw)
}

pub(crate) fn reference(input: Input<'_>, descending: bool) -> Result<HostData> {
    let (values, size) = (scalars(input)?, input.layout.shape()[input.layout.rank() - 1]);
    let mut order = try_collect((0..values.len()).map(|index| index % size))?;
    for (order, lane) in order.chunks_mut(size).zip(values.chunks(size)) {
        sort(order, &|first, second| {
            let (a, b) = (lane[first], lane[second]);
            let ascending = compare(a, b).unwrap_or(is_nan(a).cmp(&is_nan(b)));
            if descending { ascending.reverse() } else { ascending }
        });
    }
    Ok(try_collect(order.into_iter().map(|index| index as i32))?.into())
}
