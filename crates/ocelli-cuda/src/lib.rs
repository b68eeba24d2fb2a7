//! Ocelli's CUDA backend.
//!
//! It builds without CUDA. To open a device it needs NVIDIA's driver and the NVRTC library, because kernels are compiled
//! when they are first used. [`CudaTensor`] shares memory with PyTorch and other libraries, without a copy.

// `sys` wraps NVIDIA's two libraries. `compile` turns a kernel into an image for the card, and `memory` and `staging`
// hold its buffers. `driver` joins these for the shared kernels, and `interop` for an application.
mod compile;
mod driver;
mod interop;
mod memory;
mod staging;
mod sys;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use interop::{CudaMemory, CudaStream, CudaTensor, CudaView};
use ocelli_core::{Device, DeviceInfo, Error, ErrorKind, Result, Tensor};
use ocelli_cubecl::{Gpu, Owner};

use crate::driver::CudaDriver;
use crate::sys::card::{self, Card};

/// The process that started the CUDA driver.
static OWNER: Owner = Owner::nobody();

/// The CUDA backend. A clone shares the card, and counts its own work from zero.
#[derive(Clone)]
pub struct Cuda {
    gpu: Gpu,
    driver: Arc<CudaDriver>,
    index: usize,
}

impl ocelli_core::backend::Wrapper for Cuda {
    type Inner = Gpu;

    fn inner(&self) -> &Gpu {
        &self.gpu
    }
}

impl Cuda {
    /// Opens the first card, and runs a small kernel on it. Every call gives the same device.
    ///
    /// Fails with [`ErrorKind::Unavailable`] if the driver, a card or NVRTC is missing, if they do not fit each other,
    /// and in a process that was forked after its parent had opened a card.
    ///
    /// ```
    /// match ocelli_cuda::Cuda::device() {
    ///     Ok(device) => println!("{}", device.info()),
    ///     Err(missing) => println!("{missing}"),
    /// }
    /// ```
    pub fn device() -> Result<Device<Self>> {
        Self::open(0)
    }

    /// Opens the card with CUDA's ordinal `index`.
    pub fn open(index: usize) -> Result<Device<Self>> {
        /// Each card's device, and whether it has passed its trial. A card that is full now may pass it later.
        static OPENED: Mutex<BTreeMap<usize, (Device<Cuda>, bool)>> = Mutex::new(BTreeMap::new());
        let cards = card::count()?;
        if index >= cards {
            return Err(unavailable(format!("there is no CUDA device {index}, as the driver finds {cards}")));
        }
        let does_not_open = |cause| unavailable(format!("CUDA device {index} does not open: {cause}"));
        let mut opened = lock(&OPENED);
        let (device, has_passed) = match opened.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert((Device::new(Self::new(index).map_err(does_not_open)?), false)),
        };
        if !*has_passed {
            device.backend().try_out().map_err(does_not_open)?;
            *has_passed = true;
        }
        Ok(device.clone())
    }

    /// Opens every card. Fails if there is none, or if one does not open.
    pub fn devices() -> Result<Vec<Device<Self>>> {
        (0..card::count()?.max(1)).map(Self::open).collect()
    }

    /// CUDA's ordinal of the card.
    pub fn index(&self) -> usize {
        self.index
    }

    fn new(index: usize) -> Result<Self> {
        let card = Card::get(index)?;
        let driver = Arc::new(CudaDriver::new(&card)?);
        let info = DeviceInfo::new("cuda", card.name)
            .with("compute capability", format!("{}.{}", card.capability / 10, card.capability % 10))
            .with("driver", format!("CUDA {}", card.driver))
            .with("compiler", &driver.compiler);
        Ok(Self { gpu: Gpu::new(driver.clone(), info), driver, index })
    }

    /// Takes the whole way from a kernel's source to its result once, on a clone so that nothing is counted.
    fn try_out(&self) -> Result<()> {
        let numbers = Tensor::from_vec(vec![1u32, 2, 3], [3], &Device::new(self.clone()))?;
        match numbers.flip(0)?.contiguous()?.to_vec::<u32>()?[..] {
            [3, 2, 1] => Ok(()),
            _ => Err(unavailable("a first kernel gives a wrong result".into())),
        }
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.gpu.fmt(f)
    }
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
