//! Making tensors.

use super::{Shape, Tensor};
use crate::backend::Backend;
use crate::error::ensure;
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::{DType, Device, Element, HostData, Layout, Numeric, Primitive, Result, Scalar, TensorKind};

/// The backend gets the very `data`, so that it can take a `Vec` out of it.
fn upload_dense<B>(data: HostData, shape: &[usize], device: &Device<B>) -> Result<RawTensor> {
    let layout = Layout::contiguous(shape)?;
    ensure!(layout.len() == data.len(), Shape, "the shape {shape:?} does not hold {} elements", data.len());
    let (dtype, buffer) = (data.dtype(), device.raw.upload(data)?);
    Ok(RawTensor { device: device.raw.clone(), buffer, dtype, layout: layout.into() })
}

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// Takes `values` in row-major order. The CPU backend keeps the very `Vec`.
    #[doc = example!("
let image = Tensor::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3], &device)?;
assert_eq!(image.dims(), [2, 3]);
")]
    pub fn from_vec<E: Element<Kind = K>>(values: Vec<E>, shape: impl Shape<D>, device: &Device<B>) -> Result<Self> {
        Self::from_operation("from_vec", || upload_dense(E::store(values)?, shape.as_ref(), device))
    }

    /// As [`from_vec`](Self::from_vec), with one copy of `values`.
    pub fn from_slice<E: Element<Kind = K>>(values: &[E], shape: impl Shape<D>, device: &Device<B>) -> Result<Self> {
        let store = || E::store(try_collect(values.iter().copied())?);
        Self::from_operation("from_slice", || upload_dense(store()?, shape.as_ref(), device))
    }

    /// Calls `borrower` with a tensor of `values`, which the CPU backend reads where they lie.
    ///
    /// A tensor that outlives the call and still refers to them gets a copy. For another layout, or a run-time dtype,
    /// use [`HostData::lend`] and [`from_strided`](Self::from_strided).
    #[doc = example!("
let frame = [10u8, 200, 90, 255];
let bright = Tensor::with_slice(&frame, [2, 2], &device, |image| image.greater(127))?;
assert_eq!(bright.to_vec::<bool>()?, [false, true, false, true]);
")]
    pub fn with_slice<E: Primitive<Kind = K>, R>(
        values: &[E],
        shape: impl Shape<D>,
        device: &Device<B>,
        borrower: impl FnOnce(Self) -> Result<R>,
    ) -> Result<R> {
        HostData::lend(values, |data| {
            borrower(Self::from_operation("with_slice", || upload_dense(data, shape.as_ref(), device))?)
        })
    }

    /// As [`from_vec`](Self::from_vec), for data of any owner and of a run-time dtype.
    pub fn from_data(data: HostData, shape: impl Shape<D>, device: &Device<B>) -> Result<Self> {
        Self::from_operation("from_data", || upload_dense(data, shape.as_ref(), device))
    }

    /// Takes data in any layout, such as padded rows or column-major order, and keeps that layout.
    ///
    /// Only where more than a quarter of it would be gaps, as in a narrow crop, is it packed first for a device with memory
    /// of its own. The CPU backend never copies it.
    #[doc = example!("
let padded_rows = HostData::from(vec![1u8, 2, 0, 3, 4, 0]);
let image = Tensor::<_, 2, Int>::from_strided(padded_rows, Layout::new(&[2, 2], &[3, 1], 0)?, &device)?;
assert_eq!(image.to_vec::<u8>()?, [1, 2, 3, 4]);
")]
    pub fn from_strided(data: HostData, layout: Layout, device: &Device<B>) -> Result<Self> {
        Self::from_operation("from_strided", || RawTensor::upload(&device.raw, data, layout))
    }

    /// A tensor whose every element is `value`, which must fit `dtype`. It stores one element, whatever its shape.
    #[doc = example!("
let grey = Tensor::<_, 1, Int>::full([2], 128, DType::U8, &device)?;
assert_eq!(grey.to_vec::<u8>()?, [128, 128]);
")]
    pub fn full(shape: impl Shape<D>, value: impl Into<Scalar>, dtype: DType, device: &Device<B>) -> Result<Self> {
        Self::from_operation("full", || RawTensor::full(&device.raw, shape.as_ref(), dtype, value.into()))
    }

    /// As [`full`](Self::full), with 0 or false.
    #[doc = example!("assert_eq!(Tensor::<_, 1>::zeros([2], DType::F32, &device)?.to_vec::<f32>()?, [0.0, 0.0]);")]
    pub fn zeros(shape: impl Shape<D>, dtype: DType, device: &Device<B>) -> Result<Self> {
        Self::full(shape, 0, dtype, device).map_err(|error| error.during("zeros"))
    }

    /// As [`full`](Self::full), with 1 or true.
    #[doc = example!("assert_eq!(Tensor::<_, 1, Bool>::ones([1], DType::Bool, &device)?.to_vec::<bool>()?, [true]);")]
    pub fn ones(shape: impl Shape<D>, dtype: DType, device: &Device<B>) -> Result<Self> {
        Self::full(shape, 1, dtype, device).map_err(|error| error.during("ones"))
    }

    /// The tensor on `device`, which may be of another backend. It goes through the host unless the two devices
    /// share one backend.
    #[doc = example!("
let other = Device::new(Reference);
assert_eq!(Tensor::arange(0, 3, 1, &device)?.to_device(&other)?.device(), other);
")]
    pub fn to_device<C: Backend>(&self, device: &Device<C>) -> Result<Tensor<C, D, K>> {
        Tensor::from_operation("to_device", || {
            if self.raw.device.backend.is(&device.raw.backend) {
                Ok(RawTensor { device: device.raw.clone(), ..self.raw.clone() })
            } else if self.raw.layout.span().len() <= self.len() {
                let (data, layout) = self.raw.download_strided()?;
                RawTensor::upload(&device.raw, data, layout)
            } else {
                upload_dense(self.raw.download()?, self.shape(), device)
            }
        })
    }
}

impl<B: Backend, K: Numeric> Tensor<B, 1, K> {
    /// The values `start + i * step` that lie before `end`.
    #[doc = example!("assert_eq!(Tensor::arange(5, 0, -2, &device)?.to_vec::<i32>()?, [5, 3, 1]);")]
    pub fn arange<E: Primitive<Kind = K>>(start: E, end: E, step: E, device: &Device<B>) -> Result<Self> {
        Self::from_operation("arange", || {
            let data = arange(E::DTYPE, [start, end, step].map(Into::into))?;
            upload_dense(data.clone(), &[data.len()], device)
        })
    }
}

fn arange(dtype: DType, range: [Scalar; 3]) -> Result<HostData> {
    let [start, end, step] = range.map(Scalar::cast::<f64>);
    let is_valid = step != 0.0 && [start, end, step].iter().all(|value| value.is_finite());
    ensure!(is_valid, InvalidArgument, "{start}..{end} by {step} has no end");
    let indices = |len: usize| Layout::contiguous(&[len]).map(|_| 0..len);
    if dtype.is_float() {
        let indices = indices(((end - start) / step).ceil() as usize)?;
        return HostData::from_scalars(dtype, indices.map(|index| Scalar::Float(start + index as f64 * step)));
    }
    let [start, end, step] = range.map(Scalar::whole);
    let len = ((end - start + step - step.signum()) / step).clamp(0, usize::MAX as i128);
    HostData::from_scalars(dtype, indices(len as usize)?.map(|index| Scalar::Int(start + index as i128 * step)))
}
