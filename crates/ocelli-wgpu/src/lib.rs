//! Ocelli's wgpu backend.

use std::sync::{Arc, OnceLock};

use cubecl::Runtime;
use cubecl::wgpu::{MemoryConfiguration, RuntimeOptions, WgpuRuntime, WgpuSetup, init_device};
use ocelli_core::{DeviceInfo, Error, ErrorKind, Result};
use ocelli_cubecl::{Client, Gpu};

/// The wgpu backend.
#[derive(Clone, Debug)]
pub struct Wgpu {
    gpu: Gpu,
}

ocelli_cubecl::delegate_backend!(Wgpu);

impl Wgpu {
    /// The backend on the best adapter.
    pub fn new() -> Result<Self> {
        static BEST: OnceLock<Result<Wgpu>> = OnceLock::new();
        let unavailable = |cause: String| Error::new(ErrorKind::Unavailable, cause);
        let open = || {
            let instance = wgpu::Instance::default();
            let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
            let adapter = adapter.map_err(|cause| unavailable(cause.to_string()))?;
            let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
            let opened = pollster::block_on(adapter.request_device(&descriptor));
            let (device, queue) = opened.map_err(|cause| unavailable(cause.to_string()))?;
            let info = adapter.get_info();
            let setup = WgpuSetup { instance, adapter, device, queue, backend: info.backend };
            let options = RuntimeOptions { memory_config: MemoryConfiguration::ExclusivePages, tasks_max: 32 };
            let client = WgpuRuntime::client(&init_device(setup, options));
            Ok(Self { gpu: Gpu::new(Arc::new(Client(client)), DeviceInfo::new("wgpu", info.name)) })
        };
        BEST.get_or_init(open).clone()
    }
}
