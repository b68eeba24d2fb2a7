//! The dtypes that both libraries have, and candle's layouts and host data in Ocelli's terms.

use candle_core::{self as candle, Device, Tensor};
use ocelli_core::{DType, Error, ErrorKind, HostData, Layout, Result};

use crate::failed;

/// Runs generic code with the type of a dtype that candle has too, and fails for any other.
macro_rules! each_shared {
    ($dtype:expr, $T:ident => $body:expr) => {
        ocelli_core::backend::match_dtype!(
            $dtype, $T in [u8, u32, i16, i32, i64, ocelli_core::f16, ocelli_core::bf16, f32, f64] => $body,
            _ => Err($crate::host::lacked_by("candle", $dtype))
        )
    };
}

pub(crate) use each_shared;

pub(crate) fn lacked_by(library: &str, dtype: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::DType, format!("{library} has no {dtype} tensors; cast it first"))
}

/// The dtype in which a result is handed to candle, whose masks are `u8`.
pub(crate) fn to_dtype(dtype: DType) -> Result<candle::DType> {
    let dtype = if dtype == DType::Bool { DType::U8 } else { dtype };
    each_shared!(dtype, T => Ok(<T as candle::WithDType>::DTYPE))
}

pub(crate) fn dtype_of(tensor: &Tensor) -> Result<DType> {
    let is_same = |&dtype: &DType| dtype != DType::Bool && to_dtype(dtype).is_ok_and(|dtype| dtype == tensor.dtype());
    DType::ALL.iter().copied().find(is_same).ok_or_else(|| lacked_by("Ocelli", tensor.dtype().as_str()))
}

pub(crate) fn layout_of(tensor: &Tensor) -> Result<Layout> {
    let strides: Vec<_> = tensor.stride().iter().map(|&stride| stride as isize).collect();
    Layout::new(tensor.dims(), &strides, tensor.layout().start_offset())
}

/// Dense data as candle's tensor. On the CPU that keeps the `Vec`, if nothing else shares it.
pub(crate) fn to_tensor(data: HostData, shape: &[usize], device: &Device) -> Result<Tensor> {
    let dtype = data.dtype();
    if dtype == DType::Bool {
        let bytes: Vec<u8> = bytemuck::cast_vec(data.into_vec::<bool>()?);
        return Tensor::from_vec(bytes, shape, device).map_err(failed);
    }
    each_shared!(dtype, T => Tensor::from_vec(data.into_vec::<T>()?, shape, device).map_err(failed))
}

/// A copy of the elements, in row-major order.
pub(crate) fn to_data(tensor: &Tensor) -> Result<HostData> {
    let (dtype, flat) = (dtype_of(tensor)?, tensor.flatten_all().map_err(failed)?);
    each_shared!(dtype, T => Ok(flat.to_vec1::<T>().map_err(failed)?.into()))
}
