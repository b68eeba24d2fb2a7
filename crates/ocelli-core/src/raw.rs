//! The one non-generic tensor. Each operation validates its call on this type, so that the checks are compiled once.

use std::fmt;
use std::sync::{Arc, LazyLock};

use crate::backend::{Backend, DynBuffer, Op, View};
use crate::device::{Many, Outcome, RawDevice};
use crate::error::ensure;
use crate::layout::{Axes, inverse};
use crate::limits::MAX_INDEXED;
use crate::{DType, HostData, Layout, Result, Scalar};

/// A view of a shared buffer. It displays as its dtype and shape, as in `f32[2, 3]`.
#[derive(Clone)]
pub(crate) struct RawTensor {
    pub(crate) device: Arc<RawDevice>,
    pub(crate) buffer: DynBuffer,
    pub(crate) dtype: DType,
    /// Shared, because it is twice the size of the rest, and most results have their operand's.
    pub(crate) layout: Arc<Layout>,
}

/// An operand without its static types.
#[derive(Clone, Copy)]
pub(crate) enum Argument<'a> {
    Tensor(&'a RawTensor),
    Scalar(Scalar),
}

impl<'a> From<&'a RawTensor> for Argument<'a> {
    fn from(tensor: &'a RawTensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl RawTensor {
    pub(crate) fn upload(device: &Arc<RawDevice>, data: HostData, layout: Layout) -> Result<Self> {
        ensure!(layout.span().end <= data.len(), Shape, "{layout:?} reaches past {} elements", data.len());
        // Packing is a pass over the elements, which pays once a quarter of what would be sent is gaps.
        let is_sparse = || layout.span().len() > layout.without_repeats().len() * 4 / 3;
        if !device.backend.holds_host_data && is_sparse() {
            return Self::upload_packed(device, &data, &layout);
        }
        let (dtype, data) = (data.dtype(), data.slice(layout.span())?);
        Ok(Self { device: device.clone(), buffer: device.upload(data)?, dtype, layout: layout.rebased().into() })
    }

    /// Uploads the elements without the gaps between them. They keep their order in memory, so rows are copied whole.
    fn upload_packed(device: &Arc<RawDevice>, data: &HostData, layout: &Layout) -> Result<Self> {
        let order = layout.axes_by_stride();
        let stored = layout.without_repeats().permute(&order)?;
        let packed = Layout::contiguous(stored.shape())?.permute(&inverse(&order))?.broadcast_to(layout.shape())?;
        Self::upload(device, data.packed(&stored)?, packed)
    }

    /// One stored element, broadcast to `shape`.
    pub(crate) fn full(device: &Arc<RawDevice>, shape: &[usize], dtype: DType, value: Scalar) -> Result<Self> {
        let layout = Layout::contiguous(shape)?.repeating_zeroth().into();
        let buffer = device.upload(HostData::from_scalar(dtype, value)?)?;
        Ok(Self { device: device.clone(), buffer, dtype, layout })
    }

    /// As [`full`](Self::full), on this tensor's device.
    pub(crate) fn filled(&self, shape: &[usize], dtype: DType, value: impl Into<Scalar>) -> Result<Self> {
        Self::full(&self.device, shape, dtype, value.into())
    }

    /// A vector of `values` in `dtype`, on this tensor's device.
    pub(crate) fn vector(&self, dtype: DType, values: impl ExactSizeIterator<Item = Scalar>) -> Result<Self> {
        let layout = Layout::contiguous(&[values.len()])?;
        Self::upload(&self.device, HostData::from_scalars(dtype, values)?, layout)
    }

    /// Wraps what a call on this tensor's device returned.
    #[inline]
    pub(crate) fn output(&self, outcome: Outcome, shape: &[usize], dtype: DType) -> Result<Self> {
        let (device, Outcome { buffer, view }) = (self.device.clone(), outcome);
        match view {
            None => Ok(Self { device, buffer, dtype, layout: self.dense_layout(shape)? }),
            Some(layout) => Self { device, buffer, dtype, layout }.reshape(shape),
        }
    }

    /// The row-major layout of `shape`: a shared one where there is one.
    #[inline]
    fn dense_layout(&self, shape: &[usize]) -> Result<Arc<Layout>> {
        static NO_AXES: LazyLock<Arc<Layout>> = LazyLock::new(|| Layout::SCALAR.into());
        if shape.is_empty() {
            return Ok(NO_AXES.clone());
        }
        let is_own = self.shape().iter().eq(shape) && self.layout.offset() == 0 && self.layout.is_contiguous();
        Ok(if is_own { self.layout.clone() } else { Layout::contiguous(shape)?.into() })
    }

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    #[inline]
    pub(crate) fn rank(&self) -> usize {
        self.layout.rank()
    }

    #[inline]
    pub(crate) fn view(&self) -> View<'_, DynBuffer> {
        View { buffer: &self.buffer, dtype: self.dtype, layout: &self.layout }
    }

    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { device: self.device.clone(), buffer: self.buffer.clone(), dtype: self.dtype, layout: layout.into() }
    }

    /// Runs `op` on inputs of one device, or returns an empty tensor where `shape` is empty.
    #[inline]
    pub(crate) fn compute(
        &self,
        op: &Op,
        inputs: &[View<'_, DynBuffer>],
        shape: &[usize],
        dtype: DType,
    ) -> Result<Self> {
        let layout = self.dense_layout(shape)?;
        if layout.is_empty() {
            return self.filled(shape, dtype, 0);
        }
        match self.device.run(op, inputs)? {
            Outcome { buffer, view: None } => Ok(Self { device: self.device.clone(), buffer, dtype, layout }),
            composed => self.output(composed, shape, dtype),
        }
    }

    /// Runs an `op` of [`Backend::compute_many`] on inputs of one device. No input and no output is empty.
    pub(crate) fn compute_many<const N: usize>(
        &self,
        op: &Op,
        inputs: &[View<'_, DynBuffer>],
        outputs: [(&[usize], DType); N],
    ) -> Result<[Self; N]> {
        outputs.iter().try_for_each(|(shape, _)| Layout::contiguous(shape).map(drop))?;
        let outcomes = self.device.run(&Many(op), inputs)?;
        ensure!(outcomes.len() == N, Backend, "{} gave {} outputs, not {N}", op.name(), outcomes.len());
        let mut tensors = std::array::from_fn(|_| self.clone());
        for ((tensor, outcome), (shape, dtype)) in tensors.iter_mut().zip(outcomes).zip(outputs) {
            *tensor = self.output(outcome, shape, dtype)?;
        }
        Ok(tensors)
    }

    /// The stored elements that this view touches, and its layout over them.
    pub(crate) fn download_strided(&self) -> Result<(HostData, Layout)> {
        Ok((self.device.download(&self.buffer, self.dtype, self.layout.span())?, self.layout.rebased()))
    }

    /// The elements in row-major order. A strided view is packed on the device if it can be, and is no fallback if not.
    pub(crate) fn download(&self) -> Result<HostData> {
        if self.layout.is_contiguous() || self.layout.is_empty() {
            return Ok(self.download_strided()?.0);
        }
        if let Some(packed) = self.device.copy(self.view())? {
            return self.device.download(&packed, self.dtype, 0..self.layout.len());
        }
        let (data, layout) = self.download_strided()?;
        data.packed(&layout)
    }

    /// The only element.
    pub(crate) fn scalar(&self) -> Result<Scalar> {
        ensure!(self.layout.len() == 1, Shape, "{self} does not have exactly one element");
        Ok(self.download()?.scalar(0))
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        match self.layout.reshape(shape)? {
            Some(layout) => Ok(self.with_layout(layout)),
            None => self.contiguous()?.reshape(shape),
        }
    }

    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.broadcast_to(shape)?))
    }

    pub(crate) fn slice(&self, axis: usize, range: std::ops::Range<usize>) -> Result<Self> {
        Ok(self.with_layout(self.layout.slice(axis, range, 1)?))
    }

    /// Moves the axis `from` to the position `to`, and keeps the order of the others.
    pub(crate) fn move_axis(&self, from: usize, to: usize) -> Result<Self> {
        self.layout.size(from.max(to))?;
        let mut order: Axes = (0..self.rank()).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        Ok(self.with_layout(self.layout.permute(&order)?))
    }

    pub(crate) fn unsqueeze(&self, axis: usize) -> Result<Self> {
        ensure!(axis <= self.rank(), Shape, "{self} has no place for a new axis {axis}");
        let mut shape = Axes::from(self.shape());
        shape.insert(axis, 1);
        self.reshape(&shape)
    }

    /// The shape with another size on `axis`, which exists.
    pub(crate) fn shape_with(&self, axis: usize, size: usize) -> Axes {
        let mut shape = Axes::from(self.shape());
        shape[axis] = size;
        shape
    }

    #[inline]
    pub(crate) fn check_same_device(&self, other: &Self) -> Result<()> {
        ensure!(
            Arc::ptr_eq(&self.device, &other.device),
            DeviceMismatch,
            "{self} is on {} and {other} is on another device, {}",
            self.device.backend.info(),
            other.device.backend.info()
        );
        Ok(())
    }

    /// Checks that two operands share a device and a dtype.
    #[inline]
    pub(crate) fn check_alike(&self, other: &Self) -> Result<()> {
        self.check_same_device(other)?;
        ensure!(self.dtype == other.dtype, DType, "the dtypes of {self} and {other} differ; cast one of them");
        Ok(())
    }

    #[inline]
    pub(crate) fn check_numeric(&self) -> Result<()> {
        ensure!(self.dtype != DType::Bool, DType, "{self} holds no numbers; cast it first");
        Ok(())
    }

    /// Checks that `i32` can number `count` of this tensor's `items`.
    pub(crate) fn check_indexable(&self, count: usize, items: &str) -> Result<()> {
        ensure!(count <= MAX_INDEXED, Limit, "{self} has {count} {items}, but i32 numbers at most {MAX_INDEXED}");
        Ok(())
    }
}

impl fmt::Display for RawTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape())
    }
}

/// The shape to which both shapes broadcast by NumPy's rule, if there is one.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Axes> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Axes::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            return None;
        }
    }
    Some(shape)
}
