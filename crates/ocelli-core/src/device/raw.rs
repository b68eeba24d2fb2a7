//! The state that all handles of a device share, and the one path by which core reaches a backend.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::call::Call;
use super::{Dyn, DynBuffer, FallbackPolicy};
use crate::backend::{Attempt, Backend, Stop, View, VisionBackend};
use crate::error::{bail, ensure};
use crate::{Counters, DType, HostData, Reference, Result};

pub(crate) struct RawDevice {
    pub(crate) backend: Dyn,
    state: Mutex<State>,
}

pub(super) struct State {
    pub(super) policy: FallbackPolicy,
    pub(super) host: Arc<dyn VisionBackend<Buffer = HostData>>,
    pub(super) counters: Counters,
    /// The operations whose fallback has been logged.
    warned: HashSet<String>,
}

impl RawDevice {
    pub(super) fn new(backend: Dyn) -> Self {
        let state = State {
            policy: FallbackPolicy::default(),
            host: Arc::new(Reference),
            counters: Counters::default(),
            warned: HashSet::new(),
        };
        Self { backend, state: Mutex::new(state) }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn upload(&self, data: HostData) -> Result<DynBuffer> {
        let bytes = data.len() * data.dtype().size();
        let buffer = self.backend.upload(data)?;
        let counters = &mut self.state().counters;
        counters.uploads += 1;
        counters.uploaded_bytes += bytes as u64;
        Ok(buffer)
    }

    pub(crate) fn download(&self, buffer: &DynBuffer, dtype: DType, range: Range<usize>) -> Result<HostData> {
        let len = range.len();
        if len == 0 {
            return HostData::from_bytes(dtype, &[]);
        }
        let data = self.backend.download(buffer, range)?;
        let as_asked = (data.dtype(), data.len()) == (dtype, len);
        ensure!(as_asked, Backend, "{} returned {data:?} in place of {dtype}[{len}]", self.backend.info());
        let counters = &mut self.state().counters;
        counters.downloads += 1;
        counters.downloaded_bytes += (len * dtype.size()) as u64;
        Ok(data)
    }

    /// Offers a composite operation to the backend; `None` if it declines.
    pub(crate) fn offer<C: Call + ?Sized>(
        &self,
        call: &C,
        inputs: &[View<'_, DynBuffer>],
    ) -> Result<Option<C::Output<DynBuffer>>> {
        match call.run(&self.backend, inputs) {
            Ok(output) => Ok(Some(output)),
            Err(Stop::Declined(_)) => Ok(None),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// Runs an operation on the backend or, if it declines and the policy allows, on the host.
    #[inline]
    pub(crate) fn run<C: Call>(&self, call: &C, inputs: &[View<'_, DynBuffer>]) -> Result<C::Output<DynBuffer>> {
        match call.run(&self.backend, inputs) {
            Ok(output) => Ok(output),
            Err(stop) => {
                // Of conditions, indices and values, the widest is the likeliest reason to decline.
                let widest = inputs.iter().map(|input| input.dtype).max_by_key(|dtype| dtype.size());
                self.permit_fallback(&format!("{} on {}", call.name(), widest.unwrap_or(DType::Bool)), stop)?;
                self.run_on_host(call, inputs)
            }
        }
    }

    /// Applies the policy to an operation that stopped, and counts the fallback that it permits.
    #[cold]
    pub(super) fn permit_fallback(&self, operation: &str, stop: Stop) -> Result<()> {
        let reason = match stop {
            Stop::Declined(reason) => reason,
            Stop::Failed(error) => return Err(error),
        };
        let device = self.backend.info();
        let mut state = self.state();
        if state.policy == FallbackPolicy::Deny {
            bail!(Declined, "{device} declined {operation} ({reason}), and fallback to the host is denied");
        }
        state.counters.fallbacks += 1;
        if state.policy == FallbackPolicy::Warn && state.warned.insert(operation.to_owned()) {
            drop(state);
            log::warn!("{device} declined {operation} ({reason}), so it is computed on the host");
        }
        Ok(())
    }

    #[cold]
    fn run_on_host<C: Call>(&self, call: &C, inputs: &[View<'_, DynBuffer>]) -> Result<C::Output<DynBuffer>> {
        let fetch = |input: &View<'_, DynBuffer>| {
            Ok((self.download(input.buffer, input.dtype, input.layout.span())?, input.layout.rebased()))
        };
        let fetched = inputs.iter().map(fetch).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> =
            fetched.iter().map(|(buffer, layout)| View { buffer, dtype: buffer.dtype(), layout }).collect();
        let host = self.state().host.clone();
        let attempt: Attempt<_> = match call.run(&*host, &views) {
            Err(Stop::Declined(_)) => call.run(&Reference, &views),
            attempt => attempt,
        };
        match attempt {
            Ok(output) => C::convert(output, |data| self.upload(data)),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::Declined(reason)) => bail!(Declined, "the host declined {} too ({reason})", call.name()),
        }
    }
}
