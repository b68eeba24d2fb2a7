//! Arrays that stay on their CUDA card, ordered with the other library's stream.

use std::ptr::without_provenance_mut;

use dlpark::ffi::DLDevice;
use dlpark::python::consumer::stream;
use dlpark::python::{CudaStreamRequest, DlpackStream, ExportRequest, ImportRequest, StreamArg};
use ocelli::{AnyTensor, Cuda, CudaMemory, CudaStream, CudaTensor, CudaView};
use pyo3::prelude::*;

use super::Imported;
use super::import::Foreign;
use crate::device::open;
use crate::error::detached;

/// The producer orders CUDA's legacy default stream after its work, and Ocelli's stream then follows that one.
struct DefaultStream;

// SAFETY: That stream is always there.
unsafe impl DlpackStream for DefaultStream {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(std::ptr::null_mut()))
    }
}

pub(super) fn import(py: Python<'_>, request: ImportRequest<'_>) -> PyResult<Imported> {
    let owner = request.import(Some(&DefaultStream), None)?;
    // The device may drop an earlier owner meanwhile, which takes the GIL.
    detached(py, || {
        let foreign = Foreign::new(owner)?;
        let device = open("cuda", foreign.device.device_id as usize)?.downcast::<Cuda>()?;
        let (dtype, layout) = (foreign.dtype, foreign.layout);
        let (pointer, shape, strides) = (foreign.origin.addr() as u64, layout.shape(), layout.strides());
        let memory = CudaMemory { pointer, dtype: foreign.stored_dtype(), shape, strides };
        // SAFETY: The owner keeps the memory, and bools are taken as bytes. A program must not write an array while a
        // call reads it, and the stream that takes a result waits for those reads.
        let tensor = unsafe { AnyTensor::from_cuda_memory(memory, foreign, CudaStream::DEFAULT, &device) }?;
        Ok(Foreign::imported(dtype, tensor.erase()))
    })
}

/// Lends a tensor to the stream that the consumer names.
pub(super) fn lend(py: Python<'_>, tensor: &AnyTensor<Cuda>, request: &ExportRequest<'_>) -> PyResult<CudaView> {
    let handle = match request.cuda_stream()? {
        CudaStreamRequest::Pointer(handle) => handle,
        // The per-thread default stream is ordered with the legacy one, which unlike it is the same on every thread.
        _ => 0,
    };
    // SAFETY: By DLPack's protocol, the number is a stream of the consumer's, on which it uses the memory.
    detached(py, || tensor.to_cuda_view(unsafe { CudaStream::from_raw(without_provenance_mut(handle)) }))
}
