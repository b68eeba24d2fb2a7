//! Tensors over an application's memory on the card, and tensors' memory lent to it, ordered with its streams.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::{fmt, ptr};

use ocelli_core::{DType, Device, Error, ErrorKind, Layout, Result, Tensor, TensorKind};
use ocelli_cubecl::Buffer;

use crate::Cuda;
use crate::memory::{Heap, Keeper};
use crate::sys::stream::Stream;
use crate::sys::transfer;

/// A stream of the application's, in the card's primary context.
#[derive(Clone, Copy)]
pub struct CudaStream(Stream);

impl CudaStream {
    /// CUDA's legacy default stream, which PyTorch and CuPy use unless they are given another.
    // SAFETY: The null handle names that stream, which is always there.
    pub const DEFAULT: Self = unsafe { Self::from_raw(ptr::null_mut()) };

    /// The stream of a `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// The stream must outlive every use of this value, and every [`CudaView`] that is made for it. With the handle of
    /// the per-thread default stream, such a view must stay on its thread.
    pub const unsafe fn from_raw(handle: *mut c_void) -> Self {
        // SAFETY: The caller keeps the stream alive.
        Self(unsafe { Stream::from_raw(handle) })
    }
}

impl fmt::Debug for CudaStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CudaStream({:?})", self.0.raw())
    }
}

/// Where elements lie on a card, as PyTorch's `data_ptr()`, `shape` and `stride()` say it.
#[derive(Clone, Copy, Debug)]
pub struct CudaMemory<'a> {
    /// The address of the element at index 0 of every axis.
    pub pointer: u64,
    /// The type of the elements.
    pub dtype: DType,
    /// The size of each axis.
    pub shape: &'a [usize],
    /// The step along each axis, in elements. It may be zero or negative.
    pub strides: &'a [isize],
}

/// Shares memory on the card with another library, with no copy and no wait on the host.
///
/// ```
/// use ocelli_core::{Float, Tensor};
/// use ocelli_cuda::{Cuda, CudaStream, CudaTensor};
///
/// # let Ok(device) = Cuda::device() else { return Ok(()) };
/// let lent = Tensor::from_vec(vec![1.0f32, 4.0], [2], &device)?.to_cuda_view(CudaStream::DEFAULT)?;
/// let lent = std::sync::Arc::new(lent);
/// // SAFETY: The view keeps the memory, and nothing writes it.
/// let tensor: Tensor<_, 1, Float> =
///     unsafe { Tensor::from_cuda_memory(lent.memory(), lent.clone(), CudaStream::DEFAULT, &device) }?;
/// assert_eq!(tensor.to_vec::<f32>()?, [1.0, 4.0]);
/// # Ok::<(), ocelli_core::Error>(())
/// ```
pub trait CudaTensor: Sized + sealed::Sealed {
    /// A tensor over `memory`, as it is after the work that `stream` has queued so far.
    ///
    /// `owner` is dropped once the tensor and its views are gone and the work that reads them is done: in a later call
    /// on the device, on any thread, and at the latest in the next `sync`.
    ///
    /// Kernels read whole 32-bit words, so they may read and ignore up to three bytes on either side of the elements.
    /// Only if those lie outside the allocation are the elements copied, on the card.
    ///
    /// Fails if the pointer is not aligned to the dtype, or if the elements do not lie in one allocation on this card.
    ///
    /// # Safety
    /// The memory must stay allocated until `owner` is dropped, and a Bool must be 0 or 1. Nothing may write the memory
    /// while Ocelli's work reads it: write it only after `owner` is dropped, or after the tensor's last use, on a stream
    /// that a later [`to_cuda_view`](Self::to_cuda_view) has ordered.
    unsafe fn from_cuda_memory(
        memory: CudaMemory<'_>,
        owner: impl Send + Sync + 'static,
        stream: CudaStream,
        device: &Device<Cuda>,
    ) -> Result<Self>;

    /// Lends the elements for reading, and makes the later work of `stream` wait for all that the device has queued.
    fn to_cuda_view(&self, stream: CudaStream) -> Result<CudaView>;

    /// The tensor in dense memory that nothing else uses: itself if it lies so already, and otherwise a copy.
    ///
    /// A view of it may be written once the tensor is dropped, so another library can take it for its own.
    fn into_unshared(self) -> Result<Self>;
}

mod sealed {
    pub trait Sealed {}

    impl<const D: usize, K> Sealed for ocelli_core::Tensor<crate::Cuda, D, K> {}
}

impl<const D: usize, K: TensorKind> CudaTensor for Tensor<Cuda, D, K> {
    unsafe fn from_cuda_memory(
        memory: CudaMemory<'_>,
        owner: impl Send + Sync + 'static,
        stream: CudaStream,
        device: &Device<Cuda>,
    ) -> Result<Self> {
        let (cuda, keeper) = (device.backend(), Box::new(owner));
        (cuda.gpu.enter(|| cuda.import(memory, keeper, stream.0)))
            .and_then(|(buffer, layout)| Self::from_strided_buffer(buffer, layout, memory.dtype, device))
            .map_err(|error| error.during("from_cuda_memory"))
    }

    fn to_cuda_view(&self, stream: CudaStream) -> Result<CudaView> {
        let (device, view) = (self.device(), self.view());
        let Cuda { gpu, driver, .. } = device.backend();
        let start = gpu.enter(|| stream.0.follow(driver.stream).and(driver.heap.address(view.buffer.memory())));
        let start = start.map_err(|error| error.during("to_cuda_view"))?;
        let pointer = start + (view.layout.offset() * view.dtype.size()) as u64;
        Ok(CudaView { pointer, dtype: view.dtype, layout: *view.layout, stream, device, _buffer: view.buffer.clone() })
    }

    fn into_unshared(self) -> Result<Self> {
        let (dense, device) = (self.contiguous()?, self.device());
        drop(self);
        let (view, Cuda { gpu, driver, .. }) = (dense.view(), device.backend());
        if dense.is_empty() || (!dense.shares_buffer() && Heap::is_unshared(view.buffer.memory())) {
            return Ok(dense);
        }
        let copy = gpu.enter(|| {
            let (copy, size) = (gpu.alloc(view.dtype, dense.len())?, view.dtype.size());
            let source = driver.heap.address(view.buffer.memory())? + (view.layout.offset() * size) as u64;
            transfer::copy(driver.heap.address(copy.memory())?, source, dense.len() * size, driver.stream)
                .map(|()| copy)
        })?;
        Self::from_strided_buffer(copy, Layout::contiguous(dense.shape())?, view.dtype, &device)
    }
}

impl Cuda {
    /// The buffer starts at the word of the lowest element, and ends with the word of the highest.
    fn import(&self, memory: CudaMemory<'_>, keeper: Keeper, stream: Stream) -> Result<(Buffer, Layout)> {
        let (CudaMemory { pointer, dtype, shape, strides }, driver) = (memory, &self.driver);
        let (size, invalid) = (dtype.size() as u64, |message| Error::new(ErrorKind::InvalidArgument, message));
        // As if the buffer were all memory, from the address 0.
        let whole = Layout::new(shape, strides, (pointer / size) as usize)?;
        if whole.is_empty() {
            return Ok((self.gpu.alloc(dtype, 0)?, whole));
        }
        if !pointer.is_multiple_of(size) {
            return Err(invalid(format!("the pointer {pointer:#x} is not aligned for {dtype}")));
        }
        let Some(allocation) = driver.context.allocation_at(pointer)? else {
            return Err(invalid(format!("the pointer {pointer:#x} is not to memory on this card")));
        };
        let [low, high] = [whole.span().start, whole.span().end].map(|element| (element as u64).saturating_mul(size));
        if low < allocation.start || high > allocation.end {
            let message = format!("the shape {shape:?} with strides {strides:?} leaves the pointer's allocation");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let (start, end) = (low / 4 * 4, high.next_multiple_of(4));
        let (len, layout) =
            (((high - start) / size) as usize, Layout::new(shape, strides, ((pointer - start) / size) as usize)?);

        // From here on the keeper outlives the application's queued work too.
        driver.stream.follow(stream)?;
        let borrowed = self.gpu.adopt(driver.heap.borrow(start, (end - start) as usize, keeper), dtype, len)?;
        if allocation.start <= start && end <= allocation.end {
            return Ok((borrowed, layout));
        }
        let copy = self.gpu.alloc(dtype, len)?;
        transfer::copy(driver.heap.address(copy.memory())? + (low - start), low, (high - low) as usize, driver.stream)?;
        Ok((copy, layout))
    }
}

/// A tensor's memory, lent to one stream. Drop it when all work that reads the memory is queued there.
///
/// The memory is not reused before that work is done. It must not be written, as other tensors may share it,
/// unless it comes from [`into_unshared`](CudaTensor::into_unshared).
#[must_use = "the memory is lent only until the view is dropped"]
pub struct CudaView {
    pointer: u64,
    dtype: DType,
    layout: Layout,
    stream: CudaStream,
    device: Device<Cuda>,
    _buffer: Buffer,
}

impl CudaView {
    /// Where the elements lie. The strides are the tensor's: call `contiguous` first for dense rows.
    pub fn memory(&self) -> CudaMemory<'_> {
        CudaMemory {
            pointer: self.pointer,
            dtype: self.dtype,
            shape: self.layout.shape(),
            strides: self.layout.strides(),
        }
    }
}

impl Drop for CudaView {
    /// The buffer is freed in the order of the device's stream, so that stream first waits for the reader's.
    fn drop(&mut self) {
        let driver = &self.device.backend().driver;
        if let Ok(_entered) = driver.context.enter() {
            let _ = driver.stream.follow(self.stream.0).or_else(|_| self.stream.0.wait());
        }
    }
}

impl fmt::Debug for CudaView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaView").field(&self.memory()).field(&self.stream).finish()
    }
}
