//! Tensors from and to an application's own wgpu buffers, by a copy on the GPU.

use ocelli_core::backend::View;
use ocelli_core::{AnyKind, DType, Device, Error, ErrorKind, Layout, Result, Shape, Tensor, TensorKind};
use ocelli_cubecl::Buffer;
use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT};

use crate::Wgpu;
use crate::driver::create_buffer;

/// Moves elements between tensors and buffers of the same wgpu device, without a trip through the host.
///
/// In a buffer the elements are dense and row-major, and padded to a multiple of 4 bytes. Each direction makes one
/// copy on the GPU, in the queue's order, so neither side sees what the other does with its memory later.
///
/// ```
/// use ocelli_core::{DType, Tensor};
/// use ocelli_wgpu::{Wgpu, WgpuTensor, wgpu::BufferUsages};
///
/// let device = Wgpu::device()?;
/// let buffer = Tensor::from_vec(vec![1.0f32, 4.0], [2], &device)?.to_wgpu_buffer(BufferUsages::COPY_SRC)?;
/// let tensor: Tensor<_, 1> = Tensor::from_wgpu_buffer(&buffer, [2], DType::F32, &device)?;
/// assert_eq!(tensor.to_vec::<f32>()?, [1.0, 4.0]);
/// # Ok::<(), ocelli_core::Error>(())
/// ```
pub trait WgpuTensor<const D: usize>: Sized + sealed::Sealed {
    /// The elements at the start of `buffer`, after all work submitted so far. For Bool, any byte but 0 is true.
    ///
    /// Fails if the buffer is too short, lacks [`BufferUsages::COPY_SRC`], or is mapped or destroyed.
    fn from_wgpu_buffer(
        buffer: &wgpu::Buffer,
        shape: impl Shape<D>,
        dtype: DType,
        device: &Device<Wgpu>,
    ) -> Result<Self>;

    /// A new buffer with `usage` and [`BufferUsages::COPY_DST`], which holds the elements for all work submitted later.
    fn to_wgpu_buffer(&self, usage: BufferUsages) -> Result<wgpu::Buffer>;
}

mod sealed {
    pub trait Sealed {}

    impl<const D: usize, K> Sealed for ocelli_core::Tensor<crate::Wgpu, D, K> {}
}

impl<const D: usize, K: TensorKind> WgpuTensor<D> for Tensor<Wgpu, D, K> {
    fn from_wgpu_buffer(
        buffer: &wgpu::Buffer,
        shape: impl Shape<D>,
        dtype: DType,
        device: &Device<Wgpu>,
    ) -> Result<Self> {
        let import = || {
            let stored = if dtype == DType::Bool { DType::U8 } else { dtype };
            let elements = device.backend().import(buffer, Layout::contiguous(shape.as_ref())?.len(), stored)?;
            Tensor::<_, D, AnyKind>::from_buffer(elements, shape, stored, device)?.cast_to(dtype)
        };
        import().map_err(|error| error.during("from_wgpu_buffer"))
    }

    fn to_wgpu_buffer(&self, usage: BufferUsages) -> Result<wgpu::Buffer> {
        self.device().backend().export(self.view(), usage).map_err(|error| error.during("to_wgpu_buffer"))
    }
}

impl Wgpu {
    fn import(&self, source: &wgpu::Buffer, len: usize, dtype: DType) -> Result<Buffer> {
        let (bytes, size) = (padded_bytes(len, dtype), source.size());
        if size < bytes {
            let message = format!("{len} {dtype} elements take {bytes} bytes, and the buffer has {size}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if !source.usage().contains(BufferUsages::COPY_SRC) {
            return Err(Error::new(ErrorKind::InvalidArgument, "the buffer lacks the usage COPY_SRC"));
        }
        self.gpu.enter(|| {
            let elements = self.gpu.alloc(dtype, len)?;
            self.driver.copy(source, 0, &self.raw(&elements)?, bytes)?;
            Ok(elements)
        })
    }

    fn export(&self, view: View<'_, Buffer>, usage: BufferUsages) -> Result<wgpu::Buffer> {
        self.gpu.enter(|| {
            let (elements, bytes) = (self.gpu.dense(view)?, padded_bytes(view.layout.len(), view.dtype));
            let usage = usage | BufferUsages::COPY_DST;
            let target = self.driver.watch(|| Ok(create_buffer(self.wgpu_device(), bytes, usage)))?;
            self.driver.copy(&self.raw(&elements)?, 0, &target, bytes)?;
            self.driver.check_alive().map(|()| target)
        })
    }
}

fn padded_bytes(len: usize, dtype: DType) -> u64 {
    (len as u64 * dtype.size() as u64).next_multiple_of(COPY_BUFFER_ALIGNMENT)
}
