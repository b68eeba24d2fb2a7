//! Hands tensors between candle and Ocelli's CUDA backend, on the card and in the order of both streams.
//!
//! This module has been type-checked, but has not run.

#![expect(unsafe_code, reason = "two libraries share a card's memory by its address")]

use candle_core::cuda_backend::cudarc::driver::{DevicePtr, DevicePtrMut, result};
use candle_core::op::BackpropOp;
use candle_core::{self as candle, CudaStorage, Storage};
use ocelli_core::{DType, Device, Error, ErrorKind, Result, Tensor, TensorKind};
use ocelli_cuda::{Cuda, CudaMemory, CudaStream, CudaTensor};

use crate::failed;
use crate::host::{self, each_shared};

/// A tensor over the memory of candle's, in any layout, without a copy. It keeps that memory alive.
///
/// Fails unless `tensor` is on the card of `device`, and has the rank `D` and the kind `K`.
///
/// # Safety
/// Nothing may change `tensor` in place, as `Var::set` and `slice_set` do, until the result and its views are dropped
/// and `device` has been synced.
pub unsafe fn from_candle<const D: usize, K: TensorKind>(
    tensor: &candle::Tensor,
    device: &Device<Cuda>,
) -> Result<Tensor<Cuda, D, K>> {
    let (dtype, layout, owner) = (host::dtype_of(tensor)?, host::layout_of(tensor)?, tensor.detach());
    let Storage::Cuda(storage) = &*tensor.storage_and_layout().0 else { return Err(not_on_cuda(tensor.device())) };
    let stream = storage.device.cuda_stream();
    // This makes the stream wait for a write that another has queued.
    let start = each_shared!(dtype, T => Ok(storage.as_cuda_slice::<T>().map_err(failed)?.device_ptr(&stream).0))?;
    let pointer = start + (layout.offset() * dtype.size()) as u64;
    let memory = CudaMemory { pointer, dtype, shape: layout.shape(), strides: layout.strides() };
    // SAFETY: The stream outlives this call. The owner keeps the memory, and the caller does not write it.
    unsafe { Tensor::from_cuda_memory(memory, owner, CudaStream::from_raw(stream.cu_stream().cast()), device) }
}

/// The tensor as candle's on `device`, with the dtypes of [`into_candle`](crate::into_candle).
///
/// candle frees what its tensors hold, so this takes one copy on the card, and one more for a strided tensor. The host
/// does not wait for them.
pub fn to_candle<const D: usize, K: TensorKind>(
    tensor: &Tensor<Cuda, D, K>,
    device: &candle::Device,
) -> Result<candle::Tensor> {
    let candle::Device::Cuda(card) = device else { return Err(not_on_cuda(device)) };
    if tensor.is_empty() {
        return crate::into_candle(tensor.clone(), device);
    }
    let (stream, dtype) = (card.cuda_stream(), if tensor.dtype() == DType::Bool { DType::U8 } else { tensor.dtype() });
    let dense = tensor.to_device(&Cuda::open(stream.context().ordinal())?)?.contiguous()?;
    // SAFETY: The stream is in the primary context of the tensor's card. It outlives the view, on this thread.
    let view = dense.to_cuda_view(unsafe { CudaStream::from_raw(stream.cu_stream().cast()) })?;
    let storage = each_shared!(dtype, T => {
        let mut copy = card.alloc_zeros::<T>(tensor.len()).map_err(failed)?;
        let ((to, written), bytes) = (copy.device_ptr_mut(&stream), tensor.len() * dtype.size());
        // SAFETY: Both hold that many bytes, and the view keeps its memory until the stream has read it.
        unsafe { result::memcpy_dtod_async(to, view.memory().pointer, bytes, stream.cu_stream()) }.map_err(failed)?;
        drop(written);
        Ok(CudaStorage::wrap_cuda_slice(copy, card.clone()))
    })?;
    Ok(candle::Tensor::from_storage(Storage::Cuda(storage), tensor.shape(), BackpropOp::none(), false))
}

fn not_on_cuda(device: &candle::Device) -> Error {
    Error::new(ErrorKind::DeviceMismatch, format!("candle's device {:?} is no CUDA card", device.location()))
}
