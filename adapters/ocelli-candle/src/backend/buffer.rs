//! How Ocelli's dtypes and strided views are held in candle's tensors.

use std::ops::Range;

use candle_core::{self as candle, Device, Tensor};
use ocelli_core::backend::{View, match_dtype};
use ocelli_core::{DType, HostData, Layout, Result};

use crate::{failed, host};

/// A buffer of the [`Candle`](crate::Candle) backend: a flat tensor of candle's.
#[derive(Clone, Debug)]
pub struct Buffer {
    flat: Tensor,
    dtype: DType,
}

/// The dtype that holds `dtype`. Bool is 0 or 1, a `u64` keeps its bits, and other integers keep their values.
pub(super) fn holder(dtype: DType) -> candle::DType {
    match dtype {
        DType::Bool | DType::U8 => candle::DType::U8,
        DType::U32 => candle::DType::U32,
        DType::F16 => candle::DType::F16,
        DType::BF16 => candle::DType::BF16,
        DType::F32 => candle::DType::F32,
        DType::F64 => candle::DType::F64,
        _ => candle::DType::I64,
    }
}

impl Buffer {
    /// Takes values of `dtype`. Integers must lie in its range, and floats are rounded to it.
    pub(super) fn new(tensor: &Tensor, dtype: DType) -> candle::Result<Self> {
        Ok(Self { flat: tensor.to_dtype(holder(dtype))?.contiguous()?.flatten_all()?, dtype })
    }

    pub(super) fn upload(data: HostData, device: &Device) -> Result<Self> {
        let (dtype, len) = (data.dtype(), data.len());
        let held = match_dtype!(
            dtype, T in [u16, u64, i8, i16, i32] => Vec::from_iter(data.as_slice::<T>()?.iter().map(|&x| x as i64)).into(),
            _ => data
        );
        Ok(Self { flat: host::to_tensor(held, &[len], device)?, dtype })
    }

    pub(super) fn download(&self, range: Range<usize>) -> Result<HostData> {
        let held = host::to_data(&self.flat.narrow(0, range.start, range.len()).map_err(failed)?)?;
        match_dtype!(
            self.dtype, T in [u16, u64, i8, i16, i32] => Ok(Vec::from_iter(held.as_slice::<i64>()?.iter().map(|&x| x as T)).into()),
            _ => if self.dtype == DType::Bool { held.as_bool() } else { Ok(held) }
        )
    }

    pub(super) fn describe(&self) -> (DType, usize) {
        (self.dtype, self.flat.elem_count())
    }

    pub(super) fn is_on_cpu(&self) -> bool {
        self.flat.device().is_cpu()
    }
}

/// The elements of a view. They are shared if they are dense but for broadcasting.
///
/// candle takes no strides from outside, and has no negative ones, so any other view is gathered by its offsets.
pub(super) fn tensor(View { buffer, layout, .. }: View<'_, Buffer>) -> candle::Result<Tensor> {
    let axes = layout.shape().iter().zip(layout.strides());
    let shape: Vec<_> = axes.map(|(&size, &stride)| if stride == 0 { size.min(1) } else { size }).collect();
    let [stored] =
        Layout::coalesce([Layout::new(&shape, layout.strides(), layout.offset()).map_err(candle::Error::wrap)?]);
    let elements = if stored.is_contiguous() {
        buffer.flat.narrow(0, stored.offset(), stored.len())?
    } else {
        let device = buffer.flat.device();
        let mut offsets = Tensor::new(&[stored.offset() as i64], device)?;
        for (&size, &stride) in stored.shape().iter().zip(stored.strides()) {
            let steps = Tensor::from_iter((0..size as i64).map(|index| index * stride as i64), device)?;
            offsets = offsets.unsqueeze(1)?.broadcast_add(&steps)?.flatten_all()?;
        }
        buffer.flat.gather(&offsets, 0)?
    };
    elements.reshape(shape)?.broadcast_as(layout.shape())
}
