//! A complete backend that only holds bytes.

use std::ops::Range;

use ocelli_conformance::Fallback;
use ocelli_core::{Backend, DType, Device, DeviceInfo, HostData, Result, VisionBackend};

pub struct Bytes;

/// Stands for an allocation on your device.
pub struct Memory {
    pub dtype: DType,
    pub bytes: Vec<u8>,
}

impl Backend for Bytes {
    type Buffer = Memory;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("bytes", "plain memory")
    }

    fn upload(&self, data: HostData) -> Result<Memory> {
        Ok(Memory { dtype: data.dtype(), bytes: data.as_bytes().to_vec() })
    }

    fn download(&self, buffer: &Memory, range: Range<usize>) -> Result<HostData> {
        let size = buffer.dtype.size();
        HostData::from_bytes(buffer.dtype, &buffer.bytes[range.start * size..range.end * size])
    }
}

impl VisionBackend for Bytes {}

ocelli_conformance::suite!(Ok(Device::new(Bytes)), Fallback::Any);
