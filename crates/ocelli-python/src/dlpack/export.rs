//! A tensor's memory, for another library to take.

use dlpark::ffi::DLDevice;
use dlpark::metadata::Dynamic;
use dlpark::python::ExportRequest;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use ocelli::backend::match_dtype;
use ocelli::{DType, HostData, Layout, Result};
use pyo3::prelude::*;

use super::DTYPES;
use crate::array::{Any, is_on_host};
use crate::error::{invalid, raise};

/// What a library's `from_dlpack` is called on.
#[pyclass(frozen, module = "ocelli._native")]
pub(crate) struct Export {
    place: Place,
    dtype: DType,
    layout: Layout,
    flags: DlpackFlags,
}

enum Place {
    /// The data, and the address of its first element.
    Host(HostData, usize),
    #[cfg(feature = "cuda")]
    Cuda(ocelli::AnyTensor<ocelli::Cuda>),
}

impl Export {
    /// A tensor of any device, on the host in memory that nothing else shares.
    pub(crate) fn downloaded(tensor: Any) -> Result<Self> {
        let (dtype, layout) = (tensor.dtype(), Layout::contiguous(tensor.shape())?);
        let (data, address) = own_data(tensor)?;
        Ok(Self { place: Place::Host(data, address), dtype, layout, flags: DlpackFlags::empty() })
    }

    /// A tensor on its device, in memory that nothing else shares.
    pub(crate) fn writable(tensor: Any) -> Result<Self> {
        if is_on_host(&tensor) {
            return Self::downloaded(tensor);
        }
        Ok(Self { flags: DlpackFlags::empty(), ..Self::read_only(&apart(tensor)?)? })
    }

    /// A tensor where it lies, if its elements are dense. Some libraries take no negative strides.
    pub(crate) fn read_only(tensor: &Any) -> Result<Self> {
        let (dtype, layout) = (tensor.dtype(), Layout::contiguous(tensor.shape())?);
        let place = match tensor.contiguous()? {
            #[cfg(feature = "cuda")]
            dense if dense.downcast::<ocelli::Cuda>().is_ok() => Place::Cuda(dense.downcast()?),
            dense if is_on_host(&dense) => {
                let data = dense.to_data()?;
                let address = data.with_bytes(<[u8]>::as_ptr)?.expose_provenance();
                Place::Host(data, address)
            }
            _ => return Err(invalid("a tensor on this device cannot be shared; read it with `numpy.asarray`")),
        };
        Ok(Self { place, dtype, layout, flags: DlpackFlags::READ_ONLY })
    }

    fn device(&self) -> DLDevice {
        match &self.place {
            Place::Host(..) => DLDevice::CPU,
            #[cfg(feature = "cuda")]
            Place::Cuda(tensor) => DLDevice::cuda(tensor.device().backend().index() as i32),
        }
    }

    fn managed<M: ManagedTensorBase>(&self, request: &ExportRequest<'_>, py: Python<'_>) -> PyResult<Managed<M>> {
        #[cfg(not(feature = "cuda"))]
        let _ = (request, py);
        let shape = Dynamic::new(self.layout.shape(), self.layout.strides());
        let header = shape.prepare_as::<M>().map_err(|error| raise(invalid(error)))?;
        let (mut managed, address) = match &self.place {
            Place::Host(data, address) => (header.initialize(Box::new(data.clone())), *address),
            #[cfg(feature = "cuda")]
            Place::Cuda(tensor) => {
                let view = super::cuda::lend(py, tensor, request)?;
                let address = view.memory().pointer as usize;
                (header.initialize(Box::new(view)), address)
            }
        };
        let dtype = DTYPES.iter().find(|(known, _)| *known == self.dtype).expect("DLPack has every dtype").1;
        managed.set_data(std::ptr::with_exposed_provenance_mut(address)).set_dtype(dtype).set_device(self.device());
        managed.set_flags(self.flags).expect("the flags claim no copy");
        // SAFETY: The header owns what keeps the memory, which is flagged unless nothing else shares it.
        Ok(unsafe { managed.finish() })
    }
}

#[pymethods]
impl Export {
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    pub(crate) fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        let (legacy, versioned) = (|| self.managed(&request, py), || self.managed(&request, py));
        request.export_zero_copy(py, self.device(), self.flags, legacy, versioned)
    }

    pub(crate) fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device().device_type.0, self.device().device_id)
    }
}

/// The tensor in dense memory that no other tensor and no argument shares. That seldom needs a copy.
pub(crate) fn apart(tensor: Any) -> Result<Any> {
    #[cfg(feature = "cuda")]
    if let Ok(on_card) = tensor.downcast::<ocelli::Cuda>() {
        drop(tensor);
        return Ok(ocelli::CudaTensor::into_unshared(on_card)?.erase());
    }
    // No library shares the memory of any other GPU.
    if !is_on_host(&tensor) {
        return Ok(tensor);
    }
    let (shape, device) = (tensor.shape().to_vec(), tensor.device());
    Any::from_data(own_data(tensor)?.0, shape, &device)
}

/// The elements in memory of their own, and the address at which they may be written.
fn own_data(tensor: Any) -> Result<(HostData, usize)> {
    let mut data = tensor.to_data()?;
    drop(tensor);
    let address = match_dtype!(data.dtype(), T in all => data.make_mut::<T>()?.as_mut_ptr().expose_provenance(), _ => unreachable!());
    Ok((data, address))
}
