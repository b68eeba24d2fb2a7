//! Tensors over another library's memory.

use std::ptr::{NonNull, slice_from_raw_parts_mut};

use dlpark::DlpackFlags;
use dlpark::ffi::DLDeviceType;
use dlpark::python::{ImportRequest, ImportedDlpack};
use ocelli::backend::match_dtype;
use ocelli::{DType, Error, ErrorKind, HostData, Layout, Primitive, Result};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{DTYPES, apart};
use crate::array::{Any, host, is_on_host};
use crate::error::{invalid, raise};

/// Bools are checked where they lie while their span is at most this many times their number. Past it a copy reads less.
const MAX_SPAN_TO_CHECK: usize = 16;

/// A tensor as another library stores it.
pub(crate) struct Imported {
    /// Bools are `u8` here, as they may hold any byte.
    pub(crate) stored: Any,
    pub(crate) is_bool: bool,
}

impl From<Any> for Imported {
    fn from(stored: Any) -> Self {
        Self { stored, is_bool: false }
    }
}

impl Imported {
    /// The tensor in its own dtype.
    pub(crate) fn checked(&self) -> Result<Any> {
        let bytes = &self.stored;
        if !self.is_bool {
            return Ok(bytes.clone());
        }
        if is_on_host(bytes)
            && let (data, layout) = bytes.to_strided()?
            && data.len() / MAX_SPAN_TO_CHECK <= layout.len()
        {
            return Any::from_strided(data.as_bool()?, layout, &bytes.device());
        }
        bytes.cast_to(DType::Bool)
    }
}

/// Takes an object with `__dlpack__`, or a capsule of memory on the host.
pub(crate) fn import(object: &Bound<'_, PyAny>) -> PyResult<Imported> {
    let request = ImportRequest::new(object.as_borrowed()).map_err(|error| unshared(object, error))?;
    if !object.is_instance_of::<PyCapsule>()
        && let Ok(device) = request.device()
        && device.device_type == DLDeviceType::CUDA
    {
        #[cfg(feature = "cuda")]
        return super::cuda::import(object.py(), request).map_err(|error| unshared(object, error));
        #[cfg(not(feature = "cuda"))]
        ocelli::open("cuda").map_err(raise)?;
    }
    let foreign = request.import(None, None).map_err(|error| unshared(object, error))?;
    Foreign::new(foreign).and_then(Foreign::into_host_tensor).map_err(raise)
}

/// A library refuses with `BufferError` what DLPack cannot describe, such as a sparse array.
fn unshared(object: &Bound<'_, PyAny>, error: PyErr) -> PyErr {
    match error.is_instance_of::<PyBufferError>(object.py()) {
        true => PyTypeError::new_err(format!("the array cannot be shared: {}", error.value(object.py()))),
        false => error,
    }
}

/// Another library's elements.
pub(super) struct Foreign {
    /// Keeps the memory.
    pub(super) owner: ImportedDlpack,
    pub(super) device: dlpark::ffi::DLDevice,
    /// The address of the element at index 0 of every axis.
    pub(super) origin: *mut u8,
    pub(super) dtype: DType,
    /// It counts from the lowest element.
    pub(super) layout: Layout,
}

// SAFETY: The owner may be used and dropped on any thread, and the pointer is to the memory that it keeps.
unsafe impl Send for Foreign {}
// SAFETY: As above.
unsafe impl Sync for Foreign {}

impl Foreign {
    pub(super) fn new(owner: ImportedDlpack) -> Result<Self> {
        let tensor = owner.validate().map_err(invalid)?;
        let Some(&(dtype, _)) = DTYPES.iter().find(|(_, known)| known.matches(tensor.dtype())) else {
            return Err(Error::new(ErrorKind::DType, "an array must hold bools, integers, or floats of 16 to 64 bits"));
        };
        let shape: Vec<_> = tensor.shape().iter().map(|&size| size as usize).collect();
        let strides: Vec<_> = tensor.strides_or_compact().map_err(invalid)?.iter().map(|&step| step as isize).collect();
        let backwards = shape.iter().zip(&strides).filter(|&(_, &stride)| stride < 0);
        let below = backwards.map(|(size, stride)| size.saturating_sub(1).saturating_mul(stride.unsigned_abs()));
        let layout = Layout::new(&shape, &strides, below.fold(0, usize::saturating_add))?;
        if tensor.data_ptr().is_null() && !layout.is_empty() {
            return Err(invalid("the array has no memory"));
        }
        let origin = tensor.data_ptr().cast::<u8>().cast_mut().wrapping_add(tensor.byte_offset() as usize);
        Ok(Self { device: tensor.device(), origin, dtype, layout, owner })
    }

    /// The dtype of the elements as they are read.
    pub(super) fn stored_dtype(&self) -> DType {
        if self.dtype == DType::Bool { DType::U8 } else { self.dtype }
    }

    pub(super) fn imported(dtype: DType, stored: Any) -> Imported {
        Imported { stored, is_bool: dtype == DType::Bool }
    }

    fn check_on_host(&self) -> Result<()> {
        match self.device.device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => Ok(()),
            DLDeviceType(other) => {
                Err(invalid(format!("the array is on DLPack's device type {other}; move it to the CPU")))
            }
        }
    }

    /// All from the lowest element to the highest, as `T`.
    fn span<T>(&self) -> *mut [T] {
        let (size, len) = (self.dtype.size(), self.layout.span().end);
        let lowest = self.origin.wrapping_sub(self.layout.offset() * size).cast();
        slice_from_raw_parts_mut(
            if len == 0 { NonNull::dangling().as_ptr() } else { lowest },
            len * size / size_of::<T>(),
        )
    }

    fn is_aligned(&self) -> bool {
        self.layout.is_empty() || self.origin.addr().is_multiple_of(self.dtype.size())
    }

    fn into_host_tensor(self) -> Result<Imported> {
        self.check_on_host()?;
        let (dtype, layout) = (self.dtype, self.layout);
        let data = if self.is_aligned() {
            match_dtype!(self.stored_dtype(), T in numbers => HostData::from_owner::<T>(Aligned(self)), _ => unreachable!())
        } else {
            // SAFETY: The owner keeps this memory on the host.
            HostData::from_bytes(dtype, unsafe { &*self.span() })?
        };
        Ok(Self::imported(dtype, Any::from_strided(data, layout, &host()?)?))
    }
}

/// Elements on the host that are aligned for their dtype. They are read only as numbers of its size.
struct Aligned(Foreign);

impl<T: Primitive> AsRef<[T]> for Aligned {
    fn as_ref(&self) -> &[T] {
        // SAFETY: The owner keeps the memory, and any bytes are a number. As in NumPy, a program must not write an array
        // while a call reads it.
        unsafe { &*self.0.span() }
    }
}

/// An argument `out`: a writable array on the host.
pub(crate) struct Output(Foreign);

impl FromPyObject<'_, '_> for Output {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let owner = dlpark::python::from_dlpack(object, None, None).map_err(|error| unshared(&object, error))?;
        let out = Foreign::new(owner).map_err(raise)?;
        if out.check_on_host().is_err() || out.owner.flags().contains(DlpackFlags::READ_ONLY) || !out.is_aligned() {
            return Err(PyValueError::new_err("`out` must be a writable, aligned array on the host"));
        }
        Ok(Self(out))
    }
}

impl Output {
    /// Writes a result. No argument may be read after this, as it may lie in the same memory.
    pub(crate) fn write(self, result: Any) -> Result<()> {
        let (Self(out), dtype) = (self, result.dtype());
        if dtype != out.dtype {
            return Err(Error::new(ErrorKind::DType, format!("the result is {dtype}, but `out` is {}", out.dtype)));
        }
        let result = if dtype == DType::Bool { result.cast_to(DType::U8)? } else { apart(result)? };
        match_dtype!(out.stored_dtype(), T in numbers => {
            // SAFETY: The memory is writable and aligned, any bytes are a number, and the result lies elsewhere.
            result.write_to::<T>(unsafe { &mut *out.span() }, &out.layout)
        }, _ => unreachable!())
    }
}
