//! Copying a view into dense, row-major memory. Its reference is the `dense` that all others begin with.

use crate::backend::{Backend, Op};
use crate::raw::RawTensor;
use crate::{Result, Tensor, TensorKind};

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// The tensor with dense, row-major elements: itself if they lie so already, and otherwise a copy.
    #[doc = example!("
let reversed = Tensor::arange(0, 3, 1, &device)?.flip(0)?;
assert!(reversed.contiguous()?.view().layout.is_contiguous());
")]
    pub fn contiguous(&self) -> Result<Self> {
        Self::from_operation("contiguous", || self.raw.contiguous())
    }

    /// Whether another tensor uses the same buffer, as a clone or a view does. An adapter asks before it hands the
    /// buffer to a library that may write it.
    #[doc = example!("
let numbers = Tensor::arange(0, 3, 1, &device)?;
assert!(numbers.flip(0)?.shares_buffer() && !numbers.neg()?.shares_buffer());
")]
    pub fn shares_buffer(&self) -> bool {
        self.raw.buffer.is_shared()
    }
}

impl RawTensor {
    pub(crate) fn contiguous(&self) -> Result<Self> {
        if self.layout.is_contiguous() {
            return Ok(self.clone());
        }
        self.compute(&Op::Copy, &[self.view()], self.shape(), self.dtype)
    }

    /// A part of a larger tensor in a buffer of its own, so that it does not keep the rest alive. That is not worth a
    /// trip to the host, so it stays a view if the backend cannot copy.
    pub(crate) fn detached(&self) -> Result<Self> {
        if self.layout.is_empty() {
            return self.filled(self.shape(), self.dtype, 0);
        }
        match self.device.copy(self.view())? {
            Some(copy) => self.output(copy.into(), self.shape(), self.dtype),
            None => Ok(self.clone()),
        }
    }
}
