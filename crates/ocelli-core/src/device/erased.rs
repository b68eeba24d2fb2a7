//! Hides a backend's type, so that core is compiled once and a program can choose its backend at run time.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::call::Call;
use crate::backend::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View,
    VisionBackend,
};
use crate::{Counters, DeviceInfo, Error, ErrorKind, HostData, Result};

/// Any backend, chosen at run time. [`Device::erase`](crate::Device::erase) makes its devices.
pub struct Dyn(pub(super) Box<dyn ErasedBackend>);

impl Dyn {
    pub(super) fn new(backend: impl VisionBackend) -> Self {
        Self(Box::new(Erased(backend)))
    }

    /// The backend as a `B`, which is its own type or `Dyn`.
    pub(crate) fn downcast<B: Backend>(&self) -> Option<&B> {
        self.0.inner().downcast_ref().or_else(|| (self as &dyn Any).downcast_ref())
    }
}

impl fmt::Debug for Dyn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dyn({})", self.info())
    }
}

/// The buffer of any backend.
#[derive(Clone, Debug)]
pub struct DynBuffer(Shared);

#[derive(Clone, Debug)]
enum Shared {
    /// Host data is shared already, which saves each small CPU result an allocation.
    Host(HostData),
    Other(Arc<dyn Any + Send + Sync>),
}

impl DynBuffer {
    #[inline]
    pub(crate) fn new<T: Any + Send + Sync>(buffer: T) -> Self {
        let mut buffer = Some(buffer);
        let any: &mut dyn Any = &mut buffer;
        if let Some(host) = any.downcast_mut().and_then(Option::take) {
            return Self(Shared::Host(host));
        }
        let erased = any.downcast_mut().and_then(Option::take);
        erased.unwrap_or_else(|| Self(Shared::Other(Arc::new(buffer.expect("nothing took it")))))
    }

    /// The buffer as a `T`, which is its own type or `DynBuffer`.
    #[inline]
    pub(crate) fn downcast<T: Any>(&self) -> Result<&T> {
        let foreign = || Error::new(ErrorKind::DeviceMismatch, "the buffer belongs to another backend");
        let own = match &self.0 {
            Shared::Host(data) => (data as &dyn Any).downcast_ref(),
            Shared::Other(buffer) => buffer.downcast_ref(),
        };
        own.or_else(|| (self as &dyn Any).downcast_ref()).ok_or_else(foreign)
    }
}

pub(super) trait ErasedBackend: VisionBackend<Buffer = DynBuffer> {
    fn inner(&self) -> &dyn Any;
}

struct Erased<B>(B);

impl<B: VisionBackend> ErasedBackend for Erased<B> {
    fn inner(&self) -> &dyn Any {
        &self.0
    }
}

impl<B: VisionBackend> Erased<B> {
    #[inline]
    fn forward<C: Call + ?Sized>(&self, call: &C, inputs: &[View<'_, DynBuffer>]) -> Attempt<C::Output<DynBuffer>> {
        let mut typed = SmallVec::<[_; 3]>::new();
        for &View { buffer, dtype, layout } in inputs {
            typed.push(View { buffer: buffer.downcast()?, dtype, layout });
        }
        Ok(C::convert(call.run(&self.0, &typed)?, |buffer| Ok(DynBuffer::new(buffer)))?)
    }

    fn store(&self, data: HostData) -> Result<DynBuffer> {
        self.0.upload(data).map(DynBuffer::new)
    }

    fn load(&self, buffer: &DynBuffer, range: Range<usize>) -> Result<HostData> {
        self.0.download(buffer.downcast()?, range)
    }
}

impl Dyn {
    #[inline]
    fn forward<C: Call + ?Sized>(&self, call: &C, inputs: &[View<'_, DynBuffer>]) -> Attempt<C::Output<DynBuffer>> {
        call.run(&*self.0, inputs)
    }

    fn store(&self, data: HostData) -> Result<DynBuffer> {
        self.0.upload(data)
    }

    fn load(&self, buffer: &DynBuffer, range: Range<usize>) -> Result<HostData> {
        self.0.download(buffer, range)
    }
}

/// Implements both backend traits for a wrapper that has `store`, `load` and `forward`.
macro_rules! forwarding_backend {
    ($wrapper:ident $(<$B:ident>)?) => {
        impl$(<$B: VisionBackend>)? Backend for $wrapper$(<$B>)? {
            type Buffer = DynBuffer;

            fn info(&self) -> DeviceInfo {
                self.0.info()
            }

            fn upload(&self, data: HostData) -> Result<DynBuffer> {
                self.store(data)
            }

            fn download(&self, buffer: &DynBuffer, range: Range<usize>) -> Result<HostData> {
                self.load(buffer, range)
            }

            #[inline]
            fn compute(&self, op: &Op, inputs: &[View<'_, DynBuffer>]) -> Attempt<DynBuffer> {
                self.forward(op, inputs)
            }

            fn sync(&self) -> Result<()> {
                self.0.sync()
            }

            fn counters(&self) -> Counters {
                self.0.counters()
            }
        }

        impl$(<$B: VisionBackend>)? VisionBackend for $wrapper$(<$B>)? {
            fn label(&self, image: View<'_, DynBuffer>, spec: &LabelSpec) -> Attempt<Labels<DynBuffer>> {
                self.forward(spec, &[image])
            }

            fn measure(&self, labels: View<'_, DynBuffer>, spec: &StatsSpec) -> Attempt<StatsColumns<DynBuffer>> {
                self.forward(spec, &[labels])
            }

            fn morph(&self, image: View<'_, DynBuffer>, spec: &MorphSpec) -> Attempt<DynBuffer> {
                self.forward(spec, &[image])
            }

            fn morph_sequence(&self, image: View<'_, DynBuffer>, passes: &[MorphSpec]) -> Attempt<DynBuffer> {
                self.forward(passes, &[image])
            }

            fn nms(&self, input: NmsInput<'_, DynBuffer>, spec: &NmsSpec) -> Attempt<Kept<DynBuffer>> {
                match input.classes {
                    Some(classes) => self.forward(spec, &[input.boxes, input.scores, classes]),
                    None => self.forward(spec, &[input.boxes, input.scores]),
                }
            }
        }
    };
}

forwarding_backend!(Erased<B>);
forwarding_backend!(Dyn);
