//! An operation that Ocelli does not have: a lookup table for 8-bit images.

use ocelli_core::backend::{Attempt, Stop, View};
use ocelli_core::{ANY_RANK, Backend, DType, Device, Error, ErrorKind, Int, Reference, Result, Tensor};

use super::step_one::{Bytes, Memory};

/// What a backend implements. Like Ocelli's own methods, it declines by default.
pub trait LookupBackend: Backend {
    fn look_up(&self, _image: View<'_, Self::Buffer>, _table: &[u8; 256]) -> Attempt<Self::Buffer> {
        Err(Stop::UNSUPPORTED)
    }
}

impl LookupBackend for Reference {}

impl LookupBackend for Bytes {
    fn look_up(&self, image: View<'_, Memory>, table: &[u8; 256]) -> Attempt<Memory> {
        let bytes = image.layout.offsets().map(|offset| table[usize::from(image.buffer.bytes[offset])]).collect();
        Ok(Memory { dtype: DType::U8, bytes })
    }
}

/// What a user calls.
pub trait Lookup: Sized {
    fn look_up(&self, table: &[u8; 256]) -> Result<Self>;
}

impl<B: LookupBackend, const D: usize> Lookup for Tensor<B, D, Int> {
    fn look_up(&self, table: &[u8; 256]) -> Result<Self> {
        if self.dtype() != DType::U8 {
            return Err(Error::new(ErrorKind::DType, format!("it takes u8, not {}", self.dtype())).during("look_up"));
        }
        let (device, shape) = (self.device(), self.shape());
        let attempt = device
            .backend()
            .look_up(self.view(), table)
            .and_then(|buffer| Ok(Tensor::<B, ANY_RANK, Int>::from_buffer(buffer, shape, DType::U8, &device)?));
        let on_host = || {
            let values = self.to_vec::<u8>()?.into_iter().map(|value| table[usize::from(value)]).collect();
            Tensor::from_vec(values, shape, &device)
        };
        device.or_fallback("look_up", attempt, on_host)?.typed()
    }
}

/// Inverts a reversed row, and counts the fallbacks.
fn invert<B: LookupBackend>(device: &Device<B>) -> Result<(Vec<u8>, u64)> {
    let row = Tensor::from_vec(vec![0u8, 55, 255], [3], device)?.flip(0)?;
    let inverted = row.look_up(&std::array::from_fn(|value| 255 - value as u8))?;
    Ok((inverted.to_vec()?, device.counters().fallbacks))
}

#[test]
fn the_operation_is_native_on_one_backend_and_falls_back_on_another() {
    assert_eq!(invert(&Device::new(Bytes)).unwrap(), (vec![0, 200, 255], 0));
    assert_eq!(invert(&Device::new(Reference)).unwrap(), (vec![0, 200, 255], 1));
}
