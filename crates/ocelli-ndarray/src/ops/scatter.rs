//! Writing values at indices: the target is copied, and the values go into the copy in row-major order.
//!
//! Seen as `[slabs, size, inner]`, with the indexed axis in the middle, each slab of the target takes the values of one
//! slab `[writes, inner]`. Threads take whole slabs, so no two write one element, and the result does not depend on them.
//! Indices become places in a loop that all dtypes share, which leaves a line to compile for each dtype and operation.

use bytemuck::{Pod, cast_slice};
use ocelli_core::backend::{Attempt, ScatterOp, Stop, match_dtype};
use ocelli_core::{DType, HostData, Primitive};

use super::cast::{cast, cast_all};
use super::each_native;
use super::number::{Number, maximum, minimum};
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, copy, for_each_block};
use crate::{jobs, pool};

/// The places that are worked out at once: they stay in the first-level cache.
const PLACES: usize = 512;
/// The place of a stray index, which is past the end of any output.
const NOWHERE: usize = usize::MAX;
/// What a write at an index costs, in copied elements.
const RANDOM_WRITE: usize = 4;

/// Writes the values, given as bytes, at their places in a part of the output.
type Write<'a, U> = dyn Fn(&mut [U], &[usize], &[u8]) + Sync + 'a;

pub(crate) fn scatter(
    cpu: &Cpu,
    [target, indices, values]: [Input<'_>; 3],
    axis: usize,
    op: ScatterOp,
) -> Attempt<HostData> {
    let shape = target.layout.shape();
    let slab =
        Slab { size: shape[axis], writes: indices.layout.shape()[axis], inner: shape[axis + 1..].iter().product() };
    let job = Scatter { cpu, indices, values, slab };
    if (op, target.dtype) == (ScatterOp::Add, DType::F32) {
        // In `f32`, a sum of ones would stop growing at 2^24.
        let sums = job.apply(cast(cpu, target, DType::F64)?, |sum: f64, value: f32| sum + f64::from(value))?;
        return cast_all(cpu, &sums, DType::F32);
    }
    let output = copy(cpu, target)?;
    match (op, target.dtype) {
        (ScatterOp::Set, DType::Bool) => job.apply(output, |_, value: u8| value != 0),
        (ScatterOp::Set, dtype) => {
            match_dtype!(dtype, T in numbers => job.apply(output, |_, value: T| value), _ => Err(Stop::UNSUPPORTED))
        }
        (ScatterOp::Add, dtype) => each_native!(dtype, T => job.apply(output, T::plus)),
        (ScatterOp::Min, dtype) => each_native!(dtype, T => job.apply(output, minimum::<T>)),
        (ScatterOp::Max, dtype) => each_native!(dtype, T => job.apply(output, maximum::<T>)),
        _ => Err(Stop::UNSUPPORTED),
    }
}

struct Scatter<'a> {
    cpu: &'a Cpu,
    indices: Input<'a>,
    values: Input<'a>,
    slab: Slab,
}

impl Scatter<'_> {
    /// Replaces each indexed element of `output`, which nothing else shares, by `combine` of it and its value.
    #[inline]
    fn apply<T: Pod, U: Primitive>(&self, output: HostData, combine: impl Fn(U, T) -> U + Sync) -> Attempt<HostData> {
        self.share_out(output, &|output, places, values| {
            for (&place, &value) in places.iter().zip(cast_slice(values)) {
                if let Some(element) = output.get_mut(place) {
                    *element = combine(*element, value);
                }
            }
        })
    }

    #[inline(never)]
    fn share_out<U: Primitive>(&self, output: HostData, write: &Write<'_, U>) -> Attempt<HostData> {
        let (mut output, slab_len) = (output.into_vec::<U>()?, self.slab.size * self.slab.inner);
        let threads = self.cpu.threads(self.indices.layout.len().saturating_mul(RANDOM_WRITE), GRAIN);
        let part = output.len().div_ceil(threads).next_multiple_of(slab_len);
        jobs::for_each_chunk(&mut output, part, &|start, part| {
            self.walk(start / slab_len, part.len() / slab_len, &mut |places, values| write(part, places, values));
            Ok(())
        })?;
        Ok(pool::share(output))
    }

    /// Calls `each` with the values of some slabs, and with their places, counted from the first of those slabs.
    fn walk(&self, first_slab: usize, slabs: usize, each: &mut dyn FnMut(&[usize], &[u8])) {
        let (per_slab, mut places) = (self.slab.writes * self.slab.inner, [0; PLACES]);
        let origin = first_slab * per_slab;
        let inputs = [self.indices, self.values];
        for_each_block(self.cpu, &inputs, origin..origin + slabs * per_slab, &mut |positions, [indices, values, _]| {
            let chunks = cast_slice(indices).chunks(PLACES).zip(values.chunks(PLACES * self.values.dtype.size()));
            for ((indices, values), position) in chunks.zip(positions.step_by(PLACES)) {
                let places = &mut places[..indices.len()];
                self.slab.locate(position - origin, indices, places);
                each(places, values);
            }
        });
    }
}

/// The part of the tensors at one index of the axes before the indexed one.
#[derive(Clone, Copy)]
struct Slab {
    /// The length of the indexed axis in the target.
    size: usize,
    /// Its length in the indices and the values.
    writes: usize,
    /// The elements on the axes after it.
    inner: usize,
}

impl Slab {
    /// Finds the row-major place in the target of each index from the row-major `position` on.
    fn locate(self, position: usize, indices: &[i32], places: &mut [usize]) {
        let Self { size, writes, inner } = self;
        let (mut row, mut column) = (position / inner % writes, position % inner);
        let mut slab_start = position / (writes * inner) * size * inner;
        // A negative index becomes too large.
        let pairs = places.iter_mut().zip(indices.iter().map(|&index| index as usize));
        if inner == 1 && row + indices.len() <= writes {
            return pairs.for_each(|(place, index)| *place = if index < size { slab_start + index } else { NOWHERE });
        }
        for (place, index) in pairs {
            *place = if index < size { slab_start + index * inner + column } else { NOWHERE };
            column += 1;
            if column == inner {
                (row, column) = (row + 1, 0);
                if row == writes {
                    (slab_start, row) = (slab_start + size * inner, 0);
                }
            }
        }
    }
}
