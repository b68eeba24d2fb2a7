//! Opening devices, by type or by name.

use ocelli_core::{Device, Dyn, Error, ErrorKind, Result};
use ocelli_ndarray::Cpu;

/// The names that [`open`] and [`devices`] know, whether or not this build has their backends.
pub const BACKENDS: &[&str] = &["cpu", "wgpu", "cuda"];

/// The CPU. Fails only if the environment variable `OCELLI_SIMD` names no instruction set.
pub fn cpu() -> Result<Device<Cpu>> {
    Cpu::device()
}

/// The best device of the backend that is named at run time.
///
/// The error says whether the name is unknown, the backend is not built in, or it has no device.
///
/// ```
/// assert_eq!(ocelli::open("cpu")?, ocelli::cpu()?);
/// # Ok::<(), ocelli::Error>(())
/// ```
pub fn open(backend: &str) -> Result<Device<Dyn>> {
    match backend {
        "cpu" => Ok(cpu()?.erase()),
        _ => Err(missing(backend)),
    }
}

/// Every device of the named backend, the best first. It fails as [`open`] does.
pub fn devices(backend: &str) -> Result<Vec<Device<Dyn>>> {
    open(backend).map(|device| vec![device])
}

fn missing(backend: &str) -> Error {
    if BACKENDS.contains(&backend) {
        let message = format!("the {backend} backend is not built in; build with the feature `{backend}`");
        return Error::new(ErrorKind::Unavailable, message);
    }
    Error::new(
        ErrorKind::InvalidArgument,
        format!("there is no backend {backend:?}; choose from {}", BACKENDS.join(", ")),
    )
}
