//! Reading a tensor back to the host.

use super::Tensor;
use crate::backend::Backend;
use crate::error::{ensure, named};
use crate::{Element, HostData, Layout, Result, TensorKind};

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// The elements in row-major order, as any type of the tensor's kind. Fails if a value would change.
    #[doc = example!("
let indices = Tensor::from_vec(vec![3i32, -1], [2], &device)?;
assert_eq!(indices.to_vec::<isize>()?, [3, -1]);
assert!(indices.to_vec::<usize>().is_err());
")]
    pub fn to_vec<E: Element<Kind: TensorKind>>(&self) -> Result<Vec<E>> {
        named("to_vec", || E::load(self.raw.download()?))
    }

    /// As [`to_vec`](Self::to_vec), but without a copy where a dense CPU tensor is its buffer's only user.
    pub fn into_vec<E: Element<Kind: TensorKind>>(self) -> Result<Vec<E>> {
        named("into_vec", || {
            let data = self.raw.download()?;
            drop(self);
            E::load(data)
        })
    }

    /// The only element of a tensor of any rank.
    #[doc = example!("assert_eq!(Tensor::arange(0, 4, 1, &device)?.max()?.item::<i32>()?, 3);")]
    pub fn item<E: Element<Kind: TensorKind>>(&self) -> Result<E> {
        named("item", || {
            ensure!(self.len() == 1, Shape, "{} does not have exactly one element", self.raw);
            Ok(self.to_vec()?[0])
        })
    }

    /// The elements in row-major order and in their own dtype. A dense CPU tensor shares them.
    pub fn to_data(&self) -> Result<HostData> {
        named("to_data", || self.raw.download())
    }

    /// The stored elements that this tensor touches, and its layout over them. A CPU tensor shares them.
    pub fn to_strided(&self) -> Result<(HostData, Layout)> {
        named("to_strided", || self.raw.download_strided())
    }
}
