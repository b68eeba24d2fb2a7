//! Arrays of any library as arguments, and results as arrays of the same library.

use std::sync::Arc;

use ocelli::{ANY_RANK, AnyKind, AnyTensor, Bool, Cpu, DType, Device, Dyn, Error, ErrorKind, Result, TensorKind};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};
use pyo3::{IntoPyObjectExt, intern};

use crate::dlpack::{self, Export, Imported};
use crate::tensor::Tensor;

pub(crate) type Any = AnyTensor<Dyn>;
pub(crate) type Of<K> = ocelli::Tensor<Dyn, ANY_RANK, K>;

/// An array argument, where it lies.
pub(crate) struct Array {
    pub(crate) imported: Imported,
    library: Library,
}

/// Whose arrays a call returns.
#[derive(Clone)]
enum Library {
    Ocelli,
    NumPy,
    /// The library's `from_dlpack`.
    Other(Arc<Py<PyAny>>),
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static ADOPT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if let Ok(tensor) = object.cast_exact::<Tensor>() {
            return Ok(Self { imported: tensor.get().0.clone().into(), library: Library::Ocelli });
        }
        // Asking NumPy for its capsule at once halves the cost of a small call.
        if object.get_type().is(NDARRAY.import(py, "numpy", "ndarray")?) {
            let newest = PyDict::new(py);
            newest.set_item(intern!(py, "max_version"), (1, 0))?;
            match object.call_method(intern!(py, "__dlpack__"), (), Some(&newest)) {
                Ok(capsule) => return Ok(Self { imported: dlpack::import(&capsule)?, library: Library::NumPy }),
                Err(error) if !error.is_instance_of::<PyBufferError>(py) => return Err(error),
                Err(_) => {}
            }
        }
        let adopted = ADOPT.import(py, "ocelli._libraries", "adopt")?.call1((object,))?;
        let (array, from_dlpack): (Bound<'_, PyAny>, Option<Py<PyAny>>) = adopted.extract()?;
        let imported = dlpack::import(&array)?;
        let library = match from_dlpack {
            Some(from_dlpack) => Library::Other(from_dlpack.into()),
            None if is_on_host(&imported.stored) => Library::NumPy,
            None => Library::Ocelli,
        };
        Ok(Self { imported, library })
    }
}

impl Array {
    pub(crate) fn tensor(&self) -> Result<Any> {
        self.imported.checked()
    }

    /// For a call that takes every byte but 0 as true: bools stay bytes, which saves the pass that checks them.
    pub(crate) fn with_bools_as_bytes(mut self) -> Self {
        self.imported.is_bool = false;
        self
    }

    /// The tensor as a mask, in which every integer but 0 is true.
    pub(crate) fn mask(&self) -> Result<Of<Bool>> {
        as_mask(self.tensor()?)
    }

    /// A further argument on the device of the `first`. One on the host is uploaded, but none is ever downloaded.
    pub(crate) fn beside<const D: usize, K: TensorKind>(&self, first: &ocelli::Tensor<Dyn, D, K>) -> Result<Any> {
        let (tensor, device) = (self.tensor()?, first.device());
        // Devices that differ only in their policy share their memory.
        let may_move = tensor.device() != device && (is_on_host(&tensor) || tensor.device().info() == device.info());
        if may_move { tensor.to_device(&device) } else { Ok(tensor) }
    }

    /// A result as an array of this one's library. It is copied only if something else still shares it.
    pub(crate) fn give<const D: usize, K: TensorKind>(&self, result: ocelli::Tensor<Dyn, D, K>) -> Result<Given> {
        let result = result.into_any();
        match &self.library {
            Library::Ocelli => Tensor::apart(result).map(Given::Tensor),
            Library::NumPy => Given::numpy(result),
            Library::Other(from_dlpack) => Ok(Given::Other(Export::writable(result)?, from_dlpack.clone())),
        }
    }

    /// As [`give`](Self::give), as `int64`.
    pub(crate) fn give_indices<const D: usize, K: TensorKind>(
        &self,
        indices: ocelli::Tensor<Dyn, D, K>,
    ) -> Result<Given> {
        self.give(indices.cast_to::<AnyKind>(DType::I64)?)
    }
}

/// The numbers of a small argument of any dtype and device, on the host.
pub(crate) fn reals(numbers: &Any) -> Result<Vec<f64>> {
    numbers.to_device(&host()?)?.cast::<f64>()?.into_vec()
}

/// A result that is ready to become a Python array.
pub(crate) enum Given {
    Tensor(Tensor),
    NumPy(Export),
    Other(Export, Arc<Py<PyAny>>),
}

impl Given {
    /// A tensor of any device as a NumPy array.
    pub(crate) fn numpy(tensor: Any) -> Result<Self> {
        Export::downloaded(tensor).map(Self::NumPy)
    }

    /// Values that were made on the host, as a NumPy array.
    pub(crate) fn from_vec<T: ocelli::Primitive>(values: Vec<T>, shape: &[usize]) -> Result<Self> {
        Self::numpy(Any::from_data(values.into(), shape, &host()?)?)
    }
}

impl<'py> IntoPyObject<'py> for Given {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static FROM_DLPACK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match self {
            Self::Tensor(tensor) => tensor.into_bound_py_any(py),
            Self::NumPy(export) => FROM_DLPACK.import(py, "numpy", "from_dlpack")?.call1((export,)),
            Self::Other(export, from_dlpack) => from_dlpack.bind(py).call1((export,)),
        }
    }
}

pub(crate) fn host() -> Result<Device<Dyn>> {
    Ok(ocelli::cpu()?.erase())
}

pub(crate) fn is_on_host(tensor: &Any) -> bool {
    tensor.device().downcast::<Cpu>().is_ok()
}

/// A tensor as a mask. Floats are refused, as they are likely to be scores or probabilities.
pub(crate) fn as_mask(tensor: Any) -> Result<Of<Bool>> {
    if tensor.dtype().is_float() {
        let message = format!("a mask holds bools or integers, not {}; compare it with a threshold", tensor.dtype());
        return Err(Error::new(ErrorKind::DType, message));
    }
    tensor.cast::<bool>()
}
