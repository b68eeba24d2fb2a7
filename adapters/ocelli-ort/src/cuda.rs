//! Hands tensors between ONNX Runtime and Ocelli's CUDA backend, on the card and without a copy.
//!
//! Both functions take the session's stream: the one given to the CUDA provider's `with_compute_stream`. For a session
//! that has a stream of its own, give [`CudaStream::DEFAULT`] to [`from_ort`] after the run has returned, which waits
//! for its work, and sync the device before the run that reads a tensor.
//!
//! This module has been type-checked, but has not run.

#![expect(unsafe_code, reason = "two libraries share a card's memory by its address")]

use ocelli_core::backend::match_dtype;
use ocelli_core::{Device, Error, ErrorKind, Result, Tensor, TensorKind};
use ocelli_cuda::{Cuda, CudaMemory, CudaStream, CudaTensor};
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use ort::value::{DynTensorValueType, DynValueRef, Shape, TensorRefMut, TensorValueTypeMarker, Value, ValueRef};

use crate::{describe, each_dtype, failed};

/// A tensor over the memory of `value`, as it is after the work that `stream` has queued. It keeps the value alive.
///
/// Fails unless `value` is on the card of `device`, and has the rank `D` and the kind `K`.
///
/// # Safety
/// Nothing may write the value, as the next run does to an output of an `IoBinding`, until the result and its views are
/// dropped and `device` has been synced. A Bool must be 0 or 1.
pub unsafe fn from_ort<const D: usize, K: TensorKind>(
    value: Value<impl TensorValueTypeMarker + ?Sized>,
    stream: CudaStream,
    device: &Device<Cuda>,
) -> Result<Tensor<Cuda, D, K>> {
    let (dtype, layout) = describe(value.dtype())?;
    let value = value.into_dyn().downcast::<DynTensorValueType>().map_err(failed)?;
    let memory =
        CudaMemory { pointer: value.data_ptr() as u64, dtype, shape: layout.shape(), strides: layout.strides() };
    // SAFETY: The value keeps the memory, and the caller does not write it.
    unsafe { Tensor::from_cuda_memory(memory, value, stream, device) }
}

/// Calls `borrower` with the tensor as a value on the card `index`, for a session's input. The later work of `stream`
/// waits for the tensor. A strided tensor is copied on the card, and one on another card through the host.
///
/// # Safety
/// The value must only be read, by work that has ended or is queued on `stream` when `borrower` returns. An `IoBinding`
/// keeps its inputs, so it must not run with this one after that.
pub unsafe fn with_ort<const D: usize, K: TensorKind, R>(
    tensor: &Tensor<Cuda, D, K>,
    index: usize,
    stream: CudaStream,
    borrower: impl FnOnce(DynValueRef<'_>) -> R,
) -> Result<R> {
    let view = tensor.to_device(&Cuda::open(index)?)?.contiguous()?.to_cuda_view(stream)?;
    let CudaMemory { pointer, dtype, shape, .. } = view.memory();
    let shape = Shape::new(shape.iter().map(|&size| size as i64));
    let place = MemoryInfo::new(AllocationDevice::CUDA, index as i32, AllocatorType::Device, MemoryType::Default);
    let value = each_dtype!(dtype, T => {
        // SAFETY: The view holds dense elements of this type and shape on that card, and outlives the value.
        let value = unsafe { TensorRefMut::<T>::from_raw(place.map_err(failed)?, pointer as _, shape) };
        Ok(ValueRef::from(value.map_err(failed)?).into_dyn())
    })?;
    Ok(borrower(value))
}
