//! `ocelli.Tensor`, an array that stays on its device from call to call.

use ocelli::{DType, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::array::{Any, Array, Given, is_on_host};
use crate::device::Device;
use crate::dlpack::{self, Export};
use crate::error::detached;

crate::functions!(asarray; Tensor);

/// An immutable array on one of Ocelli's devices. `ocelli.asarray` makes one, and `numpy.asarray` reads it.
#[pyclass(frozen, module = "ocelli")]
pub(crate) struct Tensor(pub(crate) Any);

impl Tensor {
    /// A result, which shares no memory with another library's array.
    pub(crate) fn apart(result: Any) -> Result<Self> {
        dlpack::apart(result).map(Self)
    }
}

#[pymethods]
impl Tensor {
    /// The size of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.0.rank()
    }

    /// The name of the elements' type, as NumPy and PyTorch spell it.
    #[getter]
    fn dtype(&self) -> String {
        let bits = 8 * self.0.dtype().size();
        match self.0.dtype() {
            DType::Bool => "bool".into(),
            DType::BF16 => "bfloat16".into(),
            dtype if dtype.is_float() => format!("float{bits}"),
            dtype if dtype.is_signed() => format!("int{bits}"),
            _ => format!("uint{bits}"),
        }
    }

    /// The device that holds the elements.
    #[getter]
    fn device(&self) -> Device {
        Device(self.0.device())
    }

    fn __repr__(&self) -> String {
        format!("<ocelli.Tensor {}{:?} on {}>", self.dtype(), self.0.shape(), self.0.device().info().backend)
    }

    /// NumPy casts the result to `dtype` itself.
    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__(&self, py: Python<'_>, dtype: Option<Py<PyAny>>, copy: Option<bool>) -> PyResult<Given> {
        let _ = dtype;
        match copy {
            Some(false) if !is_on_host(&self.0) => Err(PyValueError::new_err("a tensor on a GPU is read by a copy")),
            Some(false) => detached(py, || Export::read_only(&self.0).map(Given::NumPy)),
            _ => detached(py, || Given::numpy(self.0.clone())),
        }
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        // The first version of DLPack cannot say that memory is read-only.
        let is_copied = copy.unwrap_or(max_version.is_none_or(|(major, _)| major == 0));
        let export =
            detached(py, || if is_copied { Export::writable(self.0.clone()) } else { Export::read_only(&self.0) })?;
        export.__dlpack__(py, stream, max_version, dl_device, None)
    }

    fn __dlpack_device__(&self, py: Python<'_>) -> PyResult<(u32, i32)> {
        Ok(detached(py, || Export::read_only(&self.0))?.__dlpack_device__())
    }
}

#[pyfunction]
fn asarray(py: Python<'_>, array: Array, device: Option<&Device>) -> PyResult<Tensor> {
    detached(py, || {
        let tensor = array.tensor()?;
        device.map_or(Ok(tensor.clone()), |device| tensor.to_device(&device.0)).map(Tensor)
    })
}
