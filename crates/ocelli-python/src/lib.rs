//! The private module `ocelli._native`. The defaults, the types and the docs are in `python/ocelli`.
//!
//! A function takes each array as an [`array::Array`], works inside [`error::detached`], and returns what its first
//! array [gives](array::Array::give). There is one module of functions for each of the Python package's.

#![allow(clippy::too_many_arguments, reason = "each keyword of a Python function is an argument")]

mod arguments;
mod array;
mod blocks;
mod boxes;
mod device;
mod dlpack;
mod error;
mod frame;
mod label;
mod mask;
mod morph;
mod region;
mod segment;
mod tensor;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // A fallback is reported to Python's `logging`. That fails only if it is set up already.
    let _ = pyo3_log::try_init();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    let arrays = [device::register, tensor::register, blocks::register];
    let images = [label::register, morph::register, region::register, segment::register, frame::register];
    let detections = [boxes::register, mask::register];
    arrays.into_iter().chain(images).chain(detections).try_for_each(|register| register(module))
}

/// Defines a module's `register`, which adds the listed functions and a class to the native module.
macro_rules! functions {
    ($($function:ident),* $(; $class:ty)?) => {
        pub(crate) fn register(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
            $(pyo3::types::PyModuleMethods::add_function(module, pyo3::wrap_pyfunction!($function, module)?)?;)*
            $(pyo3::types::PyModuleMethods::add_class::<$class>(module)?;)?
            Ok(())
        }
    };
}
use functions;
