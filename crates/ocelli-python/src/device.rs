//! Devices, and the threads of the CPU.

use std::collections::BTreeMap;
use std::num::NonZero;

use ocelli::{Cpu, Dyn, Error, ErrorKind, FallbackPolicy, Result};
use pyo3::prelude::*;

use crate::arguments::{Count, Named};
use crate::error::{detached, invalid, raise};

crate::functions!(device, get_num_threads, set_num_threads; Device);

/// A processor or a GPU, with a fallback policy. `ocelli.device` opens one.
#[pyclass(frozen, eq, module = "ocelli")]
#[derive(PartialEq)]
pub(crate) struct Device(pub(crate) ocelli::Device<Dyn>);

#[pymethods]
impl Device {
    /// "cpu", "wgpu" or "cuda".
    #[getter]
    fn backend(&self) -> &'static str {
        self.0.info().backend
    }

    /// Waits until all queued work is done.
    fn sync(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.sync())
    }

    /// How often the device has uploaded, downloaded and fallen back to the host, and the bytes that it has moved.
    fn counters(&self, py: Python<'_>) -> BTreeMap<&'static str, u64> {
        let counters = py.detach(|| self.0.counters());
        BTreeMap::from([
            ("uploads", counters.uploads),
            ("uploaded_bytes", counters.uploaded_bytes),
            ("downloads", counters.downloads),
            ("downloaded_bytes", counters.downloaded_bytes),
            ("fallbacks", counters.fallbacks),
        ])
    }

    fn __repr__(&self) -> String {
        format!("<ocelli.Device {}>", self.0.info())
    }
}

/// The device of a backend with the given place in its list.
pub(crate) fn open(backend: &str, index: usize) -> Result<ocelli::Device<Dyn>> {
    if index == 0 {
        return ocelli::open(backend);
    }
    let missing = || Error::new(ErrorKind::Unavailable, format!("there is no {backend} device {index}"));
    ocelli::devices(backend)?.into_iter().nth(index).ok_or_else(missing)
}

#[pyfunction]
fn device(py: Python<'_>, name: &str, fallback: Option<Named<FallbackPolicy>>) -> PyResult<Device> {
    detached(py, || {
        let (backend, index) = name.split_once(':').unwrap_or((name, "0"));
        let shared = open(backend, index.parse().map_err(|_| invalid(format!("{name:?} does not end in an index")))?)?;
        let Some(Named(policy)) = fallback else { return Ok(Device(shared)) };
        let own = shared.isolated();
        own.set_fallback_policy(policy);
        Ok(Device(own))
    })
}

#[pyfunction]
fn get_num_threads() -> usize {
    Cpu::thread_count()
}

#[pyfunction]
fn set_num_threads(threads: Count) -> PyResult<()> {
    NonZero::new(threads.0).map(Cpu::set_thread_limit).ok_or_else(|| raise(invalid("at least 1 thread is needed")))
}
