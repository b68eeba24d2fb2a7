//! Hides a buffer's type.

use std::any::Any;
use std::sync::Arc;

use crate::{Error, ErrorKind, HostData, Result};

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

    /// Whether a clone exists.
    pub(crate) fn is_shared(&self) -> bool {
        match &self.0 {
            Shared::Host(data) => data.is_shared(),
            Shared::Other(buffer) => Arc::strong_count(buffer) > 1,
        }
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
