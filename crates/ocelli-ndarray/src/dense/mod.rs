//! Turns a strided view into dense, row-major elements, whole or a block at a time.

mod cursor;
mod gather;
mod reader;
mod shuffle;
#[cfg(test)]
mod tests;
mod turn;

use bytemuck::cast_slice_mut;
use ocelli_core::backend::{Attempt, Stop, match_dtype};
use ocelli_core::{DType, HostData, Primitive, Result};

pub(crate) use self::cursor::{Cursor, axis_from_end};
use self::gather::Bytes;
pub(crate) use self::reader::{Blocks, Reader, for_each_block};
use crate::cpu::{Cpu, Input};
use crate::jobs::{self, Fill};
use crate::pool;

/// An output this short is made on the stack, because `HostData` then needs one allocation for it and not two.
const TINY: usize = 8;
/// Elements per thread from which a pass over memory gains more than waking the thread costs.
pub(crate) const GRAIN: usize = 1 << 18;

/// The elements of `view` in row-major order: shared if they lie so already, and copied otherwise.
pub(crate) fn dense(cpu: &Cpu, view: Input<'_>) -> Attempt<HostData> {
    if view.layout.is_contiguous() {
        return Ok(view.buffer.slice(view.layout.span())?);
    }
    copy(cpu, view)
}

/// Makes the check that [`HostData::as_bool`] has put off, so that a want of memory for its copy is an error here, and
/// no panic in `as_bytes`. Labelling and morphology read the flags as they are.
#[inline]
pub(crate) fn check_flags(view: &Input<'_>) -> Result<()> {
    if view.dtype == DType::Bool { view.buffer.with_bytes(|_| ()) } else { Ok(()) }
}

/// A new buffer with the elements of `view` in row-major order.
pub(crate) fn copy(cpu: &Cpu, view: Input<'_>) -> Attempt<HostData> {
    let len = view.layout.len();
    if view.dtype == DType::Bool {
        check_flags(&view)?;
        // Not every byte is a `bool`, so masks cannot be gathered in place.
        return Ok(produce(cpu, len, 1, 1, &|start, output: &mut [bool]| {
            for_each_block(cpu, &[view], start..start + output.len(), &mut |positions, [bytes, ..]| {
                output[positions.start - start..].iter_mut().zip(bytes).for_each(|(flag, &byte)| *flag = byte != 0);
            });
            Ok(())
        })?);
    }
    let source = Bytes::new(cpu, view);
    if let Some([planes, pixels]) = turn::by_way_of_planes(&source.layout)? {
        let buffer = &copy(cpu, Input { layout: &planes, ..view })?;
        return copy(cpu, Input { buffer, layout: &pixels, ..view });
    }
    match_dtype!(view.dtype, T in numbers => {
        Ok(produce::<T>(cpu, len, 1, 1, &|start, output| {
            source.gather(start, cast_slice_mut(output));
            Ok(())
        })?)
    }, _ => Err(Stop::UNSUPPORTED))
}

/// Makes an output of `len` elements, each worth `cost` copied ones. Threads take parts of whole `unit`s.
#[inline(never)]
pub(crate) fn produce<T: Primitive>(
    cpu: &Cpu,
    len: usize,
    unit: usize,
    cost: usize,
    fill: &Fill<'_, T>,
) -> Result<HostData> {
    if let Some(output) = [T::ZERO; TINY].get_mut(..len) {
        fill(0, output)?;
        return HostData::from_slice(output);
    }
    let mut output = pool::take(len)?;
    match cpu.threads(len.saturating_mul(cost), GRAIN) {
        1 => fill(0, &mut output)?,
        threads => jobs::for_each_chunk(&mut output, len.div_ceil(threads).next_multiple_of(unit), fill)?,
    }
    Ok(pool::share(output))
}
