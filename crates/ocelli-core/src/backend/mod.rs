//! What a backend implements, and what it is handed.
//!
//! Three methods of [`Backend`] and an empty `impl VisionBackend` make a complete, correct backend: whatever it
//! declines is computed on the host. With the [primitives](Op::is_primitive), core composes all the rest on the
//! device. Each further kernel makes an operation native, and faster.
//!
//! Core validates every call first, and so promises a backend that:
//!
//! - the inputs have the ranks, shapes and dtypes that the operation states, and lie inside their buffers;
//! - no input and no output is empty;
//! - options are valid and fully resolved.
//!
//! Inputs may have any offset and any strides, zero and negative ones too. Outputs are dense and row-major, start at
//! element 0 of their buffer, and may be followed by spare elements. Buffers are never written after they are returned.
//!
//! # Later releases
//!
//! They add variants to [`Op`], [`DType`] and the enums inside specs. Decline in each `_` arm, and core composes what
//! is new, or has the host compute it. No spec and no variant of `Op` gains a field that changes a result.

mod boxes;
mod frame;
mod label;
mod mask;
mod morph;
mod nms;
mod op;
mod region;
mod segment;
mod wrapper;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use boxes::BoxOp;
pub use frame::{FilterSpec, FrameOp, WarpSpec, Weights};
pub use label::{LabelSpec, Labels, StatsColumns, StatsSpec};
pub use mask::MaskOp;
pub use morph::{Block, Chord, Extremum, Footprint, MorphSpec};
pub use nms::{Kept, NmsInput, NmsSpec};
pub use op::{BinaryOp, CompareOp, Op, ReduceOp, ScatterOp, UnaryOp};
pub use region::RegionOp;
pub use segment::SegmentOp;
pub use wrapper::Wrapper;

#[doc(inline)]
pub use crate::__match_dtype as match_dtype;
pub use crate::device::DynBuffer;
pub use crate::host::read_in_place;
use crate::{Counters, DType, DeviceInfo, Error, HostData, Layout, Result};

/// A place that holds buffers, and may compute on them.
pub trait Backend: Send + Sync + 'static {
    /// A flat, immutable array of one dtype on the device.
    type Buffer: Send + Sync + 'static;

    /// Describes the device.
    fn info(&self) -> DeviceInfo;

    /// Moves host data to the device. The data may be empty.
    ///
    /// The `Vec` of [`Tensor::from_vec`](crate::Tensor::from_vec) arrives unshared, so [`HostData::into_vec`] takes it
    /// without a copy.
    fn upload(&self, data: HostData) -> Result<Self::Buffer>;

    /// Returns the elements in `range`, once the work that writes them is done.
    fn download(&self, buffer: &Self::Buffer, range: Range<usize>) -> Result<HostData>;

    /// Computes a tensor operation. Each variant of [`Op`] states its inputs and its output.
    fn compute(&self, op: &Op, inputs: &[View<'_, Self::Buffer>]) -> Attempt<Self::Buffer> {
        let _ = (op, inputs);
        Err(Stop::UNSUPPORTED)
    }

    /// As [`compute`](Self::compute), for the variants of [`Op`] that say so. They may have several outputs.
    fn compute_many(&self, op: &Op, inputs: &[View<'_, Self::Buffer>]) -> Attempt<Vec<Self::Buffer>> {
        let _ = (op, inputs);
        Err(Stop::UNSUPPORTED)
    }

    /// The dtype and the number of elements of a buffer, against which
    /// [`Tensor::from_buffer`](crate::Tensor::from_buffer) checks its caller. With `None`, the caller is trusted.
    fn describe_buffer(&self, buffer: &Self::Buffer) -> Option<(DType, usize)> {
        let _ = buffer;
        None
    }

    /// Waits until all work given to the device is done, and reports any that failed.
    fn sync(&self) -> Result<()> {
        Ok(())
    }

    /// The totals of what core cannot see: launches, allocations, and transfers made inside an operation.
    ///
    /// Core counts its own calls of [`upload`](Self::upload) and [`download`](Self::download), and adds these.
    fn counters(&self) -> Counters {
        Counters::default()
    }
}

/// The vision operations. Every method declines unless it is overridden.
pub trait VisionBackend: Backend {
    /// Labels the connected components of each image in `[N, D, H, W]`, which is Bool or of an integer dtype.
    ///
    /// Neighbours join when they are equal and not zero. An image has at most `i32::MAX` elements.
    fn label(&self, image: View<'_, Self::Buffer>, spec: &LabelSpec) -> Attempt<Labels<Self::Buffer>> {
        let _ = (image, spec);
        Err(Stop::UNSUPPORTED)
    }

    /// Takes the statistics of `i32` labels `[N, D, H, W]` that were made earlier. Labels are never negative.
    ///
    /// The spec always has a capacity here. Labels above it are left out.
    fn measure(&self, labels: View<'_, Self::Buffer>, spec: &StatsSpec) -> Attempt<StatsColumns<Self::Buffer>> {
        let _ = (labels, spec);
        Err(Stop::UNSUPPORTED)
    }

    /// Erodes or dilates `[N, D, H, W, C]`, of any dtype, once. The output has the input's shape and dtype.
    fn morph(&self, image: View<'_, Self::Buffer>, spec: &MorphSpec) -> Attempt<Self::Buffer> {
        let _ = (image, spec);
        Err(Stop::UNSUPPORTED)
    }

    /// Applies two or more passes of [`morph`](Self::morph) in turn, for a backend that gains by fusing them.
    ///
    /// Declining is no fallback: core then runs the passes one by one on the same device.
    fn morph_sequence(&self, image: View<'_, Self::Buffer>, passes: &[MorphSpec]) -> Attempt<Self::Buffer> {
        let _ = (image, passes);
        Err(Stop::UNSUPPORTED)
    }

    /// Suppresses overlapping boxes in each image of a batch.
    fn nms(&self, input: NmsInput<'_, Self::Buffer>, spec: &NmsSpec) -> Attempt<Kept<Self::Buffer>> {
        let _ = (input, spec);
        Err(Stop::UNSUPPORTED)
    }
}

/// A tensor as a backend sees it.
#[derive(Debug)]
pub struct View<'a, Buffer> {
    /// The buffer, which other tensors may share.
    pub buffer: &'a Buffer,
    /// The type of the buffer's elements.
    pub dtype: DType,
    /// Where the tensor's elements lie in the buffer.
    pub layout: &'a Layout,
}

impl<Buffer> Clone for View<'_, Buffer> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Buffer> Copy for View<'_, Buffer> {}

impl<Buffer> View<'_, Buffer> {
    /// The shape, as an array to take apart: `let [n, d, h, w] = image.dims();`.
    ///
    /// # Panics
    ///
    /// If `N` is not the rank, which each operation states.
    #[inline]
    pub fn dims<const N: usize>(&self) -> [usize; N] {
        self.layout.shape().try_into().expect("the operation states the rank")
    }
}

/// The result of an operation that a backend may decline.
pub type Attempt<T> = Result<T, Stop>;

/// Why a backend returned no result.
#[derive(Clone, Debug)]
pub enum Stop {
    /// It does not do this, for the given reason. Core then tries dense inputs, a composition on the same device, and
    /// last the host, under the device's [`FallbackPolicy`](crate::FallbackPolicy).
    Declined(Cow<'static, str>),
    /// It tried and failed. A failure never falls back.
    Failed(Error),
}

impl Stop {
    /// Declines an operation or a dtype that the backend has no code for.
    pub const UNSUPPORTED: Self = Self::Declined(Cow::Borrowed("it has no kernel for this"));
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declined(reason) => write!(f, "declined: {reason}"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Stop {}
