//! The few things that a device must do, so that all else is compiled once and not once per driver.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use cubecl::server::MetadataBindingInfo;
use ocelli_core::{Error, ErrorKind, Result};

use crate::Kernel;

/// Whole 32-bit words on a device. A clone shares them, and the last one drops what the driver keeps for them.
#[derive(Clone, Debug)]
pub struct Memory {
    resource: Arc<dyn Any + Send + Sync>,
    bytes: usize,
}

impl Memory {
    /// The first `bytes` of a driver's resource.
    pub fn new(resource: impl Any + Send + Sync, bytes: usize) -> Self {
        debug_assert!(bytes.is_multiple_of(4));
        Self { resource: Arc::new(resource), bytes }
    }

    /// The size in bytes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether a clone exists.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.resource) > 1
    }

    /// The resource that the driver gave. Fails if another kind of driver made the memory.
    pub fn resource<T: Any>(&self) -> Result<&T> {
        let foreign = || Error::new(ErrorKind::DeviceMismatch, "the buffer belongs to another backend");
        self.resource.downcast_ref().ok_or_else(foreign)
    }
}

/// What one launch passes to its kernel.
#[derive(Debug)]
pub struct Arguments {
    /// The buffers, in the order of the kernel's parameters.
    pub buffers: Vec<Memory>,
    /// The scalars and the buffers' lengths, then their shapes and strides, as CubeCL's compilers lay them out.
    pub info: MetadataBindingInfo,
}

/// What a device can hold and launch.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The bytes in one buffer.
    pub buffer_bytes: u64,
    /// The buffers that one kernel takes.
    pub bindings: usize,
    /// The bytes of shared memory in one cube.
    pub shared_bytes: usize,
    /// The units in one cube.
    pub units: u32,
    /// The cubes along the first and the second axis of a grid.
    pub cubes: [u32; 2],
}

/// A device's memory and its one queue of work.
pub trait Driver: Send + Sync + 'static {
    /// The device's limits.
    fn limits(&self) -> Limits;

    /// Runs `job` once, after all work given before. Jobs may nest. The methods below are called only from a job.
    fn run(&self, job: &mut (dyn FnMut() + Send)) -> Result<()>;

    /// Takes memory of any content. The size is a whole number of words, and within the limit.
    fn allocate(&self, bytes: usize) -> Result<Memory>;

    /// Takes memory of `bytes` as [`allocate`](Self::allocate) does, and starts it with `data`.
    fn write(&self, bytes: usize, data: &[u8]) -> Result<Memory>;

    /// Queues a kernel on a grid of cubes.
    fn launch(&self, kernel: Kernel, cubes: [u32; 2], arguments: Arguments) -> Result<()>;

    /// Waits for the work before, and lends a range of the memory's bytes to `reader`. The range is not empty.
    fn read(&self, memory: &Memory, bytes: Range<usize>, reader: &mut dyn FnMut(&[u8])) -> Result<()>;

    /// Waits for all work.
    fn sync(&self) -> Result<()>;
}
