//! Ocelli's errors as Python's exceptions.

use ocelli::{Error, ErrorKind, Result};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

/// Does `work` without the GIL, and raises its error.
pub(crate) fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(raise)
}

pub(crate) fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::DType => PyTypeError::new_err(message),
        ErrorKind::Shape | ErrorKind::DeviceMismatch | ErrorKind::InvalidArgument | ErrorKind::Limit => {
            PyValueError::new_err(message)
        }
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// An error that is raised as `ValueError`.
pub(crate) fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidArgument, message.to_string())
}
