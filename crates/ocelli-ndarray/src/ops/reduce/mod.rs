//! Folds, in the order in which the elements lie.
//!
//! Where an output's elements are near each other, they are folded as one lane with a vector of partial results.
//! Where the outputs' elements interleave, as in the sums of columns, or are too few to fill a vector, as a
//! pixel's channels are, a row of outputs advances together.

mod fold;

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};
use ocelli_core::backend::{Attempt, ReduceOp, Stop, View, match_dtype};
use ocelli_core::{DType, HostData, Layout, Result, Scalar};
use smallvec::SmallVec;

use self::fold::{ArgExtreme, Extreme, FloatSum, Fold, HEADROOM, WideSum, WrappingSum};
use super::{bool_as_byte, each_native, vectorized};
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, Reader, axis_from_end, for_each_block, produce};
use crate::{jobs, pool};

/// From this many interleaved outputs on, advancing them together fills the vectors.
const MIN_COLUMNS: usize = 16;
/// Fewer elements than this cost less to pack beside those of other outputs than to fold as a lane of their own.
const SHORT_LANE: usize = 16;
/// The most outputs that advance together: their states stay in the first-level cache.
const MAX_COLUMNS: usize = 2048;

pub(crate) fn reduce(cpu: &Cpu, op: ReduceOp, input: Input<'_>, axes: usize) -> Attempt<HostData> {
    let job = Reduction::new(cpu, input, axes)?;
    let (dtype, count) = (bool_as_byte(input.dtype), job.count as f64);
    let output = op.output_dtype(input.dtype);
    let share = |sum: f64| Scalar::Float(if op == ReduceOp::Mean { sum / count } else { sum });
    match op {
        ReduceOp::Min | ReduceOp::Max if output == DType::Bool => {
            let states =
                if op == ReduceOp::Min { job.run::<Extreme<u8, false>>() } else { job.run::<Extreme<u8, true>>() }?;
            finish(cpu, &states, output, |state| (state != 0).into())
        }
        ReduceOp::Min => {
            each_native!(dtype, T => job.run::<Extreme<T, false>>().map(|states| pool::share(states.into_vec())))
        }
        ReduceOp::Max => {
            each_native!(dtype, T => job.run::<Extreme<T, true>>().map(|states| pool::share(states.into_vec())))
        }
        ReduceOp::ArgMax => {
            each_native!(dtype, T => finish(cpu, &job.run::<ArgExtreme<T, true>>()?, output, |best| best.1.into()))
        }
        ReduceOp::ArgMin => {
            each_native!(dtype, T => finish(cpu, &job.run::<ArgExtreme<T, false>>()?, output, |best| best.1.into()))
        }
        ReduceOp::Sum | ReduceOp::Mean if dtype.is_float() => match_dtype!(dtype, T in [f32, f64] => {
            let sums = job.run::<FloatSum<T, false>>()?;
            // Interleaved outputs are summed in `f64` throughout, which no `f32` can overflow.
            let may_overflow = dtype == DType::F64 || job.columns.is_none();
            if op == ReduceOp::Sum || !may_overflow || sums.iter().fold(true, |all, sum| all & sum.is_finite()) {
                return finish(cpu, &sums, output, share);
            }
            finish(cpu, &means_past_overflow(sums, &job.run::<FloatSum<T, true>>()?, count), output, Scalar::Float)
        }, _ => Err(Stop::UNSUPPORTED)),
        ReduceOp::Mean if job.count.ilog2() as usize + 8 * dtype.size() >= 63 => {
            match_dtype!(dtype, T in [u32, i32, u64, i64] => {
                finish(cpu, &job.run::<WideSum<T>>()?, output, |sum| share(sum as f64))
            }, _ => Err(Stop::UNSUPPORTED))
        }
        ReduceOp::Sum | ReduceOp::Mean => {
            let sums = match_dtype!(dtype, T in [u8, u16, u32, u64, i8, i16, i32, i64] => {
                job.run::<WrappingSum<T>>()?
            }, _ => return Err(Stop::UNSUPPORTED));
            finish(cpu, &sums, output, |sum| if op == ReduceOp::Sum { sum.into() } else { share(sum as f64) })
        }
        _ => Err(Stop::UNSUPPORTED),
    }
}

/// The means, each from its plain sum if that is finite, and otherwise from the sum that was scaled down.
fn means_past_overflow(mut sums: States<f64>, scaled_sums: &[f64], count: f64) -> States<f64> {
    for (sum, scaled) in sums.iter_mut().zip(scaled_sums) {
        *sum = if sum.is_finite() { *sum / count } else { scaled / count * HEADROOM };
    }
    sums
}

/// Turns each state into an element of `dtype`.
fn finish<S: Copy + Sync>(
    cpu: &Cpu,
    states: &[S],
    dtype: DType,
    value: impl Fn(S) -> Scalar + Sync,
) -> Attempt<HostData> {
    match_dtype!(dtype, U in [bool, f32, f64, i32, i64, u64] => Ok(produce(cpu, states.len(), 1, 1, &|start, output: &mut [U]| {
        output.iter_mut().zip(&states[start..]).for_each(|(output, &state)| *output = value(state).cast());
        Ok(())
    })?), _ => Err(Stop::UNSUPPORTED))
}

/// A state for each output. That of a whole tensor needs no allocation.
type States<S> = SmallVec<[S; 1]>;

struct Reduction<'a> {
    cpu: &'a Cpu,
    input: Input<'a>,
    /// The elements of each output.
    count: usize,
    outputs: usize,
    /// If outputs advance together: the input with its folded axes first, and the length of a row of outputs.
    columns: Option<(Layout, usize)>,
}

impl<'a> Reduction<'a> {
    fn new(cpu: &'a Cpu, input: Input<'a>, axes: usize) -> Result<Self> {
        let (layout, kept) = (input.layout, input.layout.rank() - axes);
        let (outputs, count) = (layout.shape()[..kept].iter().product(), layout.shape()[kept..].iter().product());
        let mut columns = None;
        if outputs >= MIN_COLUMNS {
            let [outer] =
                Layout::coalesce([Layout::new(&layout.shape()[..kept], &layout.strides()[..kept], layout.offset())?]);
            let (width, step) = axis_from_end(&outer, 0);
            let interleave = width >= MIN_COLUMNS && step.unsigned_abs() < axis_from_end(layout, 0).1.unsigned_abs();
            if interleave || count < SHORT_LANE {
                let width = if interleave { width } else { outputs };
                columns = Some((layout.permute(&(kept..kept + axes).chain(0..kept).collect::<Vec<_>>())?, width));
            }
        }
        Ok(Self { cpu, input, count, outputs, columns })
    }

    fn run<F: Fold>(&self) -> Result<States<F::State>> {
        self.share_out(Self::fold::<F>, F::merge)
    }

    /// Runs `fold` on as many threads as pay. It is compiled for each state, and not for each operation and dtype.
    #[inline(never)]
    fn share_out<S: Copy + Send + Default + Zeroable + 'static>(
        &self,
        fold: fn(&Self, usize, &mut [S], Range<usize>),
        merge: fn(S, S) -> S,
    ) -> Result<States<S>> {
        let mut states = if self.outputs > 1 { pool::take(self.outputs)?.into() } else { States::from([S::default()]) };
        let threads = self.cpu.threads(self.input.layout.len(), GRAIN);
        if threads == 1 {
            fold(self, 0, &mut states, 0..self.count);
        } else if self.outputs == 1 {
            let part = self.count.div_ceil(threads);
            let mut partials = vec![S::default(); self.count.div_ceil(part)];
            jobs::for_each_chunk(&mut partials, 1, &|job, partial| {
                fold(self, 0, partial, job * part..self.count.min((job + 1) * part));
                Ok(())
            })?;
            states[0] = partials[1..].iter().copied().fold(partials[0], merge);
        } else {
            jobs::for_each_chunk(&mut states, self.outputs.div_ceil(threads), &|first, states| {
                fold(self, first, states, 0..self.count);
                Ok(())
            })?;
        }
        Ok(states)
    }

    /// Folds the `indices` of the outputs from `first` on. Only a lone output is ever given a part of its indices.
    fn fold<F: Fold>(&self, mut first: usize, mut states: &mut [F::State], indices: Range<usize>) {
        let Some((layout, width)) = &self.columns else {
            let range = first * self.count + indices.start..(first + states.len() - 1) * self.count + indices.end;
            let (mut output, mut index) = (0, indices.start);
            return for_each_block(self.cpu, &[self.input], range, &mut |_, [items, ..]| {
                let mut items = cast_slice(items);
                while let Some(lane) =
                    items.split_off(..items.len().min(self.count - index)).filter(|lane| !lane.is_empty())
                {
                    let state = F::of_lane(self.cpu, lane, index);
                    states[output] = if index == indices.start { state } else { F::merge(states[output], state) };
                    index += lane.len();
                    if index == self.count {
                        (output, index) = (output + 1, 0);
                    }
                }
            });
        };
        if const { size_of::<F::Item>() == 1 } && self.input.layout.is_contiguous() {
            match self.count {
                3 => return self.fold_pixels::<F, 3>(first, states),
                4 => return self.fold_pixels::<F, 4>(first, states),
                _ => {}
            }
        }
        let view = View { layout, ..self.input };
        let (mut earlier, mut later) = (Reader::new(self.cpu, view), Reader::new(self.cpu, view));
        while !states.is_empty() {
            let len = states.len().min(width - first % width).min(MAX_COLUMNS);
            let row = states.split_off_mut(..len).expect("the row fits");
            let at = |index: usize| index * self.outputs + first..index * self.outputs + first + len;
            // Two items to a step halve the traffic of the states. An odd one out goes first.
            if self.count % 2 == 1 {
                row.iter_mut().zip(cast_slice(earlier.read(at(0)))).for_each(|(state, &item)| *state = F::of(item, 0));
            }
            for index in (self.count % 2..self.count).step_by(2) {
                let items = [cast_slice(earlier.read(at(index))), cast_slice(later.read(at(index + 1)))];
                vectorized(
                    self.cpu,
                    #[inline(always)]
                    || advance::<F>(row, items, index),
                );
            }
            first += len;
        }
    }

    /// Folds the `N` channels of dense pixels. With that number known, they are pulled apart in registers.
    fn fold_pixels<F: Fold, const N: usize>(&self, first: usize, states: &mut [F::State]) {
        let mut reader = Reader::new(self.cpu, self.input);
        for (states, first) in states.chunks_mut(MAX_COLUMNS).zip((first..).step_by(MAX_COLUMNS)) {
            let pixels =
                cast_slice::<u8, F::Item>(reader.read(first * N..(first + states.len()) * N)).as_chunks::<N>().0;
            vectorized(
                self.cpu,
                #[inline(always)]
                || {
                    for (state, pixel) in states.iter_mut().zip(pixels) {
                        *state = (1..N).fold(F::of(pixel[0], 0), |state, at| F::merge(state, F::of(pixel[at], at)));
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn advance<F: Fold>(states: &mut [F::State], [earlier, later]: [&[F::Item]; 2], index: usize) {
    for ((state, &earlier), &later) in states.iter_mut().zip(earlier).zip(later) {
        let pair = F::merge(F::of(earlier, index), F::of(later, index + 1));
        *state = if index == 0 { pair } else { F::merge(*state, pair) };
    }
}
