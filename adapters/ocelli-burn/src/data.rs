//! Burn's bytes as host data that shares them.

use std::sync::Arc;

use burn_tensor::kind::Basic;
use burn_tensor::{self as burn, BoolStore, Bytes};
use bytemuck::Pod;
use ocelli_core::{Error, ErrorKind, HostData, Layout, Primitive, Result, bf16, f16};

/// The stored elements of a tensor, and its layout over them.
pub(crate) fn take<const D: usize, K: Basic>(tensor: burn::Tensor<D, K>) -> Result<(HostData, Layout)> {
    #[cfg(feature = "flex")]
    if let Some(flex) = flex_primitive(tensor.clone()) {
        let layout = flex.layout();
        let layout = Layout::new(layout.shape(), layout.strides(), layout.start_offset())?;
        // Flex copies before it writes to memory that is shared.
        return Ok((share(flex.data_arc(), flex.dtype())?, layout));
    }
    let (bytes, shape, dtype) = tensor.try_into_data().map_err(failed)?.into_parts();
    Ok((share(Arc::new(bytes), dtype)?, Layout::contiguous(&shape)?))
}

#[cfg(feature = "flex")]
fn flex_primitive<const D: usize, K: Basic>(tensor: burn::Tensor<D, K>) -> Option<burn_flex::FlexTensor> {
    use burn_dispatch::BackendTensor::{Bool, Float, Int};
    use burn_dispatch::{DispatchKindConversion, DispatchTensor};

    match <DispatchTensor as DispatchKindConversion<burn_flex::Flex>>::try_into_backend(tensor.into_dispatch()) {
        Ok(Float(flex) | Int(flex) | Bool(flex)) => Some(flex),
        _ => None,
    }
}

fn share(bytes: Arc<Bytes>, dtype: burn::DType) -> Result<HostData> {
    use burn::DType::*;

    match dtype {
        F64 => elements::<f64>(bytes),
        F32 | Flex32 => elements::<f32>(bytes),
        F16 => elements::<f16>(bytes),
        BF16 => elements::<bf16>(bytes),
        I64 => elements::<i64>(bytes),
        I32 => elements::<i32>(bytes),
        I16 => elements::<i16>(bytes),
        I8 => elements::<i8>(bytes),
        U64 => elements::<u64>(bytes),
        U32 => elements::<u32>(bytes),
        U16 => elements::<u16>(bytes),
        U8 => elements::<u8>(bytes),
        Bool(BoolStore::U32) => Ok(Vec::from_iter(bytes.as_chunks().0.iter().map(|&flag| flag != [0; 4])).into()),
        Bool(_) => elements::<u8>(bytes)?.as_bool(),
        QFloat(_) => Err(Error::new(ErrorKind::DType, "the tensor is quantized; dequantize it first")),
    }
}

/// Shares the bytes, unless they are not aligned for `T`, as those of a file may be.
fn elements<T: Primitive + Pod>(bytes: Arc<Bytes>) -> Result<HostData> {
    struct Owner(Arc<Bytes>);

    impl<T: Pod> AsRef<[T]> for Owner {
        fn as_ref(&self) -> &[T] {
            bytemuck::cast_slice(&self.0)
        }
    }

    match bytemuck::try_cast_slice::<u8, T>(&bytes) {
        Ok(_) => Ok(HostData::from_owner::<T>(Owner(bytes))),
        Err(_) => HostData::from_bytes(T::DTYPE, &bytes),
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Backend, format!("Burn failed: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_is_read_however_its_device_stores_it() -> Result<()> {
        let stored =
            [(Bytes::from_elems(vec![0u32, 256]), BoolStore::U32), (Bytes::from_elems(vec![0u8, 255]), BoolStore::U8)];
        for (bytes, store) in stored {
            assert_eq!(share(Arc::new(bytes), burn::DType::Bool(store))?.as_slice::<bool>()?, [false, true]);
        }
        Ok(())
    }
}
