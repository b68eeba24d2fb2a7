//! Backends that stand in front of another.

use std::ops::Range;

use super::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View,
    VisionBackend,
};
use crate::{Counters, DType, DeviceInfo, HostData, Result};

/// A type that hands its calls to another backend. It is a [`Backend`] and a [`VisionBackend`] by that alone.
///
/// Those traits' methods decline by default, so a wrapper that is written by hand can forget one and still compile.
///
/// ```
/// # use ocelli_core::{backend::*, *};
/// struct WithoutSorting(Reference);
///
/// impl Wrapper for WithoutSorting {
///     type Inner = Reference;
///
///     fn inner(&self) -> &Reference {
///         &self.0
///     }
///
///     fn intercept(&self, op: &Op, inputs: &[View<'_, HostData>]) -> Attempt<HostData> {
///         if matches!(op, Op::ArgSort { .. }) { Err(Stop::UNSUPPORTED) } else { self.0.compute(op, inputs) }
///     }
/// }
///
/// let device = Device::new(WithoutSorting(Reference));
/// let _ = Tensor::arange(0, 3, 1, &device)?.neg()?.argsort(0, SortOrder::Ascending)?;
/// assert_eq!(device.counters().compositions, 1);
/// # Ok::<(), Error>(())
/// ```
pub trait Wrapper: Send + Sync + 'static {
    /// The backend that does the work.
    type Inner: VisionBackend + ?Sized;

    /// That backend.
    fn inner(&self) -> &Self::Inner;

    /// Stands for [`Backend::compute`]. By default it passes the call on, as all other methods do.
    #[inline]
    fn intercept(&self, op: &Op, inputs: &[View<'_, Buffer<Self>>]) -> Attempt<Buffer<Self>> {
        self.inner().compute(op, inputs)
    }
}

type Buffer<W> = <<W as Wrapper>::Inner as Backend>::Buffer;

#[deny(clippy::missing_trait_methods)]
impl<W: Wrapper> Backend for W {
    type Buffer = Buffer<W>;

    fn info(&self) -> DeviceInfo {
        self.inner().info()
    }

    fn upload(&self, data: HostData) -> Result<Buffer<W>> {
        self.inner().upload(data)
    }

    fn download(&self, buffer: &Buffer<W>, range: Range<usize>) -> Result<HostData> {
        self.inner().download(buffer, range)
    }

    #[inline]
    fn compute(&self, op: &Op, inputs: &[View<'_, Buffer<W>>]) -> Attempt<Buffer<W>> {
        self.intercept(op, inputs)
    }

    fn compute_many(&self, op: &Op, inputs: &[View<'_, Buffer<W>>]) -> Attempt<Vec<Buffer<W>>> {
        self.inner().compute_many(op, inputs)
    }

    fn describe_buffer(&self, buffer: &Buffer<W>) -> Option<(DType, usize)> {
        self.inner().describe_buffer(buffer)
    }

    fn sync(&self) -> Result<()> {
        self.inner().sync()
    }

    fn counters(&self) -> Counters {
        self.inner().counters()
    }
}

#[deny(clippy::missing_trait_methods)]
impl<W: Wrapper> VisionBackend for W {
    fn label(&self, image: View<'_, Buffer<W>>, spec: &LabelSpec) -> Attempt<Labels<Buffer<W>>> {
        self.inner().label(image, spec)
    }

    fn measure(&self, labels: View<'_, Buffer<W>>, spec: &StatsSpec) -> Attempt<StatsColumns<Buffer<W>>> {
        self.inner().measure(labels, spec)
    }

    fn morph(&self, image: View<'_, Buffer<W>>, spec: &MorphSpec) -> Attempt<Buffer<W>> {
        self.inner().morph(image, spec)
    }

    fn morph_sequence(&self, image: View<'_, Buffer<W>>, passes: &[MorphSpec]) -> Attempt<Buffer<W>> {
        self.inner().morph_sequence(image, passes)
    }

    fn nms(&self, input: NmsInput<'_, Buffer<W>>, spec: &NmsSpec) -> Attempt<Kept<Buffer<W>>> {
        self.inner().nms(input, spec)
    }
}
