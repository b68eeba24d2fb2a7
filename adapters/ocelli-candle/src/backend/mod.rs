//! A backend of primitives alone. It calls only methods of candle's `Tensor`, in the dtypes that its GPU kernels have.

mod axes;
mod buffer;
mod cast;
mod elementwise;
mod integers;

use std::ops::Range;

pub use buffer::Buffer;
use candle_core::{self as candle, Tensor, WithDType};
use ocelli_core::backend::{Attempt, Op, ScatterOp, Stop, View};
use ocelli_core::{AnyTensor, Backend, DType, Device, DeviceInfo, HostData, Result, VisionBackend};

use crate::{failed, host};

/// The backend that computes with candle, so that Ocelli's operations run wherever candle's tensors live.
///
/// Every operation stays on candle's device but `pow`, and on Metal those that need `f64`. They are composed of many
/// passes, so on the CPU and on CUDA Ocelli's own backends are far faster. It has run only on candle's CPU device, where
/// memory that is refused aborts the process.
///
/// ```
/// use ocelli::prelude::*;
/// use ocelli_candle::{Candle, candle_core, from_candle, into_candle};
///
/// let mask = candle_core::Tensor::new(&[[1u8, 0, 1]], &candle_core::Device::Cpu)?;
/// let device = Device::new(Candle::new(mask.device()));
/// let found = from_candle::<_, 2, Int>(&mask, &device)?.connected_components(Connectivity::Four)?;
/// assert_eq!(into_candle(found.labels().cast::<i64>()?, mask.device())?.to_vec2::<i64>()?, [[1, 0, 2]]);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Candle {
    device: candle::Device,
}

impl Candle {
    /// The backend on candle's `device`. Make one [`Device`] of it and clone that, as tensors of two do not mix.
    pub fn new(device: &candle::Device) -> Self {
        Self { device: device.clone() }
    }

    /// candle's device.
    pub fn device(&self) -> &candle::Device {
        &self.device
    }

    /// Wraps a tensor that is on the backend's device.
    pub(crate) fn share(tensor: &Tensor, device: &Device<Self>) -> Result<AnyTensor<Self>> {
        let dtype = host::dtype_of(tensor)?;
        let buffer = Buffer::new(&tensor.detach(), dtype).map_err(failed)?;
        AnyTensor::from_buffer(buffer, tensor.dims(), dtype, device)
    }

    /// A view as candle's tensor of `dtype`.
    pub(crate) fn unshare(view: View<'_, Buffer>, dtype: candle::DType) -> Result<Tensor> {
        buffer::tensor(view).and_then(|tensor| tensor.to_dtype(dtype)).map_err(failed)
    }
}

impl Backend for Candle {
    type Buffer = Buffer;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("candle", format!("{:?}", self.device.location()))
    }

    fn upload(&self, data: HostData) -> Result<Buffer> {
        Buffer::upload(data, &self.device)
    }

    fn download(&self, buffer: &Buffer, range: Range<usize>) -> Result<HostData> {
        buffer.download(range)
    }

    fn compute(&self, op: &Op, inputs: &[View<'_, Buffer>]) -> Attempt<Buffer> {
        let needs_f64 = *op == Op::Cast(DType::F64) || inputs.iter().any(|input| input.dtype == DType::F64);
        if !op.is_primitive() || needs_f64 && self.device.is_metal() {
            return Err(Stop::UNSUPPORTED);
        }
        route(op, inputs).map_err(failed)?.ok_or(Stop::UNSUPPORTED)
    }

    fn describe_buffer(&self, buffer: &Buffer) -> Option<(DType, usize)> {
        Some(buffer.describe())
    }

    fn sync(&self) -> Result<()> {
        self.device.synchronize().map_err(failed)
    }
}

impl VisionBackend for Candle {}

/// Computes a primitive, or gives `None` for one that is left to core.
///
/// candle's cumulative sum is quadratic, and on a GPU its sort is unstable and takes only short rows.
fn route(op: &Op, inputs: &[View<'_, Buffer>]) -> candle::Result<Option<Buffer>> {
    let x = |index: usize| buffer::tensor(inputs[index]);
    let dtype = inputs[0].dtype;
    let (output, dtype) = match *op {
        Op::Copy => (Some(x(0)?.force_contiguous()?), dtype),
        Op::Cast(to) => (Some(cast::cast(&x(0)?, dtype, to)?), to),
        Op::Unary(op) => (elementwise::unary(op, &x(0)?, dtype)?, dtype),
        Op::Binary(op) => (elementwise::binary(op, &x(0)?, &x(1)?, dtype)?, dtype),
        Op::Compare(op) => (elementwise::compare(op, &x(0)?, &x(1)?, dtype)?, DType::Bool),
        Op::Where => (Some(x(0)?.where_cond(&x(1)?, &x(2)?)?), inputs[1].dtype),
        Op::Reduce { op, axes } => (axes::reduce(op, &x(0)?, axes, dtype)?, op.output_dtype(dtype)),
        Op::ArgSort { descending } if inputs[0].buffer.is_on_cpu() => {
            (Some(axes::arg_sort(&x(0)?, descending, dtype)?), DType::I32)
        }
        Op::Gather { axis } => (Some(axes::gather(&x(0)?, &x(1)?, axis)?), dtype),
        Op::Scatter { axis, op: ScatterOp::Set } => (Some(axes::scatter(&x(0)?, &x(1)?, &x(2)?, axis)?), dtype),
        Op::Scatter { axis, op: ScatterOp::Add } => {
            (Some(axes::scatter_add(&x(0)?, &x(1)?, &x(2)?, axis, dtype)?), dtype)
        }
        Op::Concat { axis } => {
            let parts = (0..inputs.len()).map(x).collect::<candle::Result<Vec<_>>>()?;
            (Some(Tensor::cat(&parts, axis)?), dtype)
        }
        Op::MatMul => (Some(axes::matmul(&x(0)?, &x(1)?, dtype)?), dtype),
        _ => return Ok(None),
    };
    output.map(|output| Buffer::new(&output, dtype)).transpose()
}

/// `value` in the dtype, shape and device of `like`. It stores one element.
fn constant(like: &Tensor, value: impl WithDType) -> candle::Result<Tensor> {
    let one = Tensor::new(value, &candle::Device::Cpu)?.to_dtype(like.dtype())?;
    one.to_device(like.device())?.broadcast_as(like.shape())
}
