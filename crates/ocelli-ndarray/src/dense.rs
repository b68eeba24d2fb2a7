//! Turns a strided view into dense, row-major elements.

use ocelli_core::HostData;
use ocelli_core::backend::Attempt;
use ocelli_core::backend::match_dtype;

use crate::cpu::{Cpu, Input};
use crate::pool;

/// The elements of `view` in row-major order: shared if they lie so already, and copied otherwise.
pub(crate) fn dense(_cpu: &Cpu, view: Input<'_>) -> Attempt<HostData> {
    if view.layout.is_contiguous() {
        return Ok(view.buffer.slice(view.layout.span())?);
    }
    match_dtype!(view.dtype, T in all => {
        let source = view.buffer.as_slice::<T>()?;
        Ok(pool::share(view.layout.offsets().map(|offset| source[offset]).collect()))
    }, _ => Err(ocelli_core::backend::Stop::UNSUPPORTED))
}
