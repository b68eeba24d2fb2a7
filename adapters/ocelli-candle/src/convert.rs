//! Tensors from candle and back, on any of Ocelli's devices.

use candle_core::{self as candle, Storage};
use ocelli_core::{AnyTensor, Backend, Device, HostData, Result, Tensor, TensorKind};

use crate::host::{self, each_shared};
use crate::{Candle, failed};

/// Calls `borrower` with candle's tensor on `device`. Fails unless it has the rank `D` and the kind `K`.
///
/// A tensor on the CPU is [lent](HostData::lend) in any layout, so Ocelli's CPU backend copies nothing. candle's lock on
/// its memory is held meanwhile, so `borrower` must not change it in place. Other tensors go as by [`from_candle`].
///
/// The [crate's example](crate) shows it.
pub fn with_tensor<B: Backend, const D: usize, K: TensorKind, R>(
    tensor: &candle::Tensor,
    device: &Device<B>,
    borrower: impl FnOnce(Tensor<B, D, K>) -> Result<R>,
) -> Result<R> {
    if !tensor.device().is_cpu() || candle_at(device, tensor.device()).is_some() {
        return borrower(from_candle(tensor, device)?);
    }
    let (dtype, layout) = (host::dtype_of(tensor)?, host::layout_of(tensor)?);
    let Storage::Cpu(storage) = &*tensor.storage_and_layout().0 else { unreachable!("the tensor is on the CPU") };
    let borrower = |data| borrower(Tensor::from_strided(data, layout, device)?);
    each_shared!(dtype, T => HostData::lend(storage.as_slice::<T>().map_err(failed)?, borrower))
}

/// candle's tensor on `device`. Fails unless it has the rank `D` and the kind `K`; a mask of candle's is `u8`.
///
/// On a [`Candle`] device over the tensor's own, it stays there. It is shared if it is contiguous and not `i16` or `i32`,
/// so a later change in place shows in both. To any other device it is copied through the host.
///
/// ```
/// # use ocelli::prelude::*;
/// # use ocelli_candle::{candle_core, from_candle};
/// let scores = candle_core::Tensor::new(&[0.5f32, 0.9], &candle_core::Device::Cpu)?;
/// let scores: Tensor<_, 1> = from_candle(&scores, &ocelli::cpu()?)?;
/// assert_eq!(scores.argmax()?.item::<usize>()?, 1);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn from_candle<B: Backend, const D: usize, K: TensorKind>(
    tensor: &candle::Tensor,
    device: &Device<B>,
) -> Result<Tensor<B, D, K>> {
    let convert = || match candle_at(device, tensor.device()) {
        Some(candle) => Candle::share(tensor, &candle)?.to_device(device)?.typed(),
        None => AnyTensor::from_data(host::to_data(tensor)?, tensor.dims(), device)?.typed(),
    };
    convert().map_err(|error| error.during("from_candle"))
}

/// The tensor as candle's, on `device`. Bool becomes `u8`. Fails for `i8`, `u16` and `u64`, which candle lacks.
///
/// From CPU to CPU, a dense tensor that is its buffer's only user gives that memory away. From a [`Candle`] device over
/// `device`, a tensor stays there, and a dense one is shared unless it is `i16` or `i32`. Others go through the host.
///
/// candle has few kernels for `i32`, and takes no such indices, so cast labels and indices to `i64` or `u32` first.
///
/// The [crate's example](crate) shows it.
pub fn into_candle<B: Backend, const D: usize, K: TensorKind>(
    tensor: Tensor<B, D, K>,
    device: &candle::Device,
) -> Result<candle::Tensor> {
    let convert = || {
        let dtype = host::to_dtype(tensor.dtype())?;
        if let Some(candle) = candle_at(&tensor.device(), device) {
            return Candle::unshare(tensor.to_device(&candle)?.view(), dtype);
        }
        let (data, shape) = (tensor.to_data()?, tensor.shape().to_vec());
        drop(tensor);
        host::to_tensor(data, &shape, device)
    };
    convert().map_err(|error| error.during("into_candle"))
}

/// `device` with its backend's type, if that is candle on `place`.
fn candle_at<B: Backend>(device: &Device<B>, place: &candle::Device) -> Option<Device<Candle>> {
    device.erase().downcast::<Candle>().ok().filter(|device| device.backend().device().same_device(place))
}
