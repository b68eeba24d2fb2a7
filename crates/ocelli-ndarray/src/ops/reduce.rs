//! Folds, in the order in which the elements lie.
//!
//! Where an output's elements are near each other, they are folded as one lane with a vector of partial results.
//! Where the outputs' elements interleave, as in the sums of columns, a row of outputs advances together.

use std::marker::PhantomData;
use std::ops::Range;

use ocelli_core::backend::{Attempt, ReduceOp, Stop, View, match_dtype};
use ocelli_core::{DType, HostData, Layout, Primitive, Result, Scalar};

use super::number::{Number, convert, is_nan, maximum, minimum};
use super::{each_native, vectorized};
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, Reader, axis_from_end};
use crate::{jobs, pool};

/// Partial results in a lane: four AVX2 vectors of `f32`, which hides the latency of an addition.
const PARTIALS: usize = 32;
/// The most floats that are summed in their own precision before the sum moves to `f64`.
const FLOAT_RUN: usize = 4096;
/// From this many interleaved outputs on, advancing them together fills the vectors.
const MIN_COLUMNS: usize = 16;
/// The most outputs that advance together: their states stay in the first-level cache.
const MAX_COLUMNS: usize = 2048;

/// An associative fold. `index` is an element's place among those of its output.
trait Fold: 'static {
    type Item: Primitive;
    type State: Copy + Send + Default;

    fn of(item: Self::Item, index: usize) -> Self::State;

    fn merge(earlier: Self::State, later: Self::State) -> Self::State;

    /// The fold of one or more items.
    #[inline(always)]
    fn of_lane(items: &[Self::Item], index: usize) -> Self::State {
        items[1..].iter().fold(Self::of(items[0], index), |state, &item| Self::merge(state, Self::of(item, index)))
    }
}

/// Folds one or more items in any order, as floats need to be told.
#[inline(always)]
fn fold_unordered<T: Copy>(items: &[T], merge: impl Fn(T, T) -> T) -> T {
    let (chunks, rest) = items.as_chunks::<PARTIALS>();
    let Some((&(mut partials), chunks)) = chunks.split_first() else {
        return rest[1..].iter().fold(rest[0], |state, &item| merge(state, item));
    };
    for chunk in chunks {
        for (partial, &item) in partials.iter_mut().zip(chunk) {
            *partial = merge(*partial, item);
        }
    }
    let eight: [T; 8] =
        std::array::from_fn(|i| merge(merge(partials[i], partials[i + 8]), merge(partials[i + 16], partials[i + 24])));
    eight[1..].iter().chain(rest).fold(eight[0], |state, &item| merge(state, item))
}

/// The sum of integers or Bool, wrapping at 64 bits.
struct WrappingSum<T>(PhantomData<T>);

impl<T: Primitive> Fold for WrappingSum<T> {
    type Item = T;
    type State = i64;

    #[inline(always)]
    fn of(item: T, _: usize) -> i64 {
        convert(item)
    }

    #[inline(always)]
    fn merge(earlier: i64, later: i64) -> i64 {
        earlier.wrapping_add(later)
    }
}

/// The sum of integers, where 64 bits may not hold it.
struct WideSum<T>(PhantomData<T>);

impl<T: Primitive + Into<i128>> Fold for WideSum<T> {
    type Item = T;
    type State = i128;

    fn of(item: T, _: usize) -> i128 {
        item.into()
    }

    fn merge(earlier: i128, later: i128) -> i128 {
        earlier + later
    }
}

struct FloatSum<T>(PhantomData<T>);

impl<T: Number> Fold for FloatSum<T> {
    type Item = T;
    type State = f64;

    #[inline(always)]
    fn of(item: T, _: usize) -> f64 {
        convert(item)
    }

    #[inline(always)]
    fn merge(earlier: f64, later: f64) -> f64 {
        earlier + later
    }

    #[inline(always)]
    fn of_lane(items: &[T], _: usize) -> f64 {
        let mut sum = 0.0;
        for run in items.chunks(FLOAT_RUN) {
            sum += convert::<T, f64>(fold_unordered(run, T::plus));
        }
        sum
    }
}

struct Extreme<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive, const GREATEST: bool> Fold for Extreme<T, GREATEST> {
    type Item = T;
    type State = T;

    #[inline(always)]
    fn of(item: T, _: usize) -> T {
        item
    }

    #[inline(always)]
    fn merge(earlier: T, later: T) -> T {
        if GREATEST { maximum(earlier, later) } else { minimum(earlier, later) }
    }

    #[inline(always)]
    fn of_lane(items: &[T], _: usize) -> T {
        if T::DTYPE.is_float() {
            return fold_unordered(items, Self::merge);
        }
        items.iter().fold(items[0], |state, &item| Self::merge(state, item))
    }
}

struct ArgMax<T>(PhantomData<T>);

impl<T: Primitive> Fold for ArgMax<T> {
    type Item = T;
    type State = (T, i32);

    #[inline(always)]
    fn of(item: T, index: usize) -> (T, i32) {
        (item, index as i32)
    }

    #[inline(always)]
    fn merge(earlier: (T, i32), later: (T, i32)) -> (T, i32) {
        if (later.0 > earlier.0) | (is_nan(later.0) & !is_nan(earlier.0)) { later } else { earlier }
    }

    /// Finds the best run with vectors, and searches only that.
    #[inline(always)]
    fn of_lane(items: &[T], index: usize) -> (T, i32) {
        let mut best = (items[0], 0);
        for (run, items) in items.chunks(8 * PARTIALS).enumerate() {
            best = Self::merge(best, Self::of(Extreme::<T, true>::of_lane(items, 0), run * 8 * PARTIALS));
        }
        let within = items[best.1 as usize..].iter().position(|&item| item == best.0 || is_nan(item));
        Self::of(best.0, index + best.1 as usize + within.expect("the run holds its maximum"))
    }
}

pub(super) fn reduce(cpu: &Cpu, op: ReduceOp, input: Input<'_>, axes: usize) -> Attempt<HostData> {
    let job = Reduction::new(cpu, input, axes)?;
    let (dtype, count) = (input.dtype, job.count as f64);
    let output = op.output_dtype(dtype);
    let share = |sum: f64| Scalar::Float(if op == ReduceOp::Mean { sum / count } else { sum });
    match op {
        ReduceOp::Min => each_native!(dtype, T and bool => job.run::<Extreme<T, false>>().map(pool::share)),
        ReduceOp::Max => each_native!(dtype, T and bool => job.run::<Extreme<T, true>>().map(pool::share)),
        ReduceOp::ArgMax => {
            each_native!(dtype, T and bool => finish(job.run::<ArgMax<T>>()?, output, |best| best.1.into()))
        }
        ReduceOp::Sum | ReduceOp::Mean if dtype.is_float() => match_dtype!(dtype, T in [f32, f64] => {
            finish(job.run::<FloatSum<T>>()?, output, share)
        }, _ => Err(Stop::UNSUPPORTED)),
        ReduceOp::Mean if count * 256f64.powi(dtype.size() as i32) > i64::MAX as f64 => {
            match_dtype!(dtype, T in [u32, i32, u64, i64] => {
                finish(job.run::<WideSum<T>>()?, output, |sum| share(sum as f64))
            }, _ => Err(Stop::UNSUPPORTED))
        }
        ReduceOp::Sum | ReduceOp::Mean => {
            let sums = match_dtype!(dtype, T in [bool, u8, u16, u32, u64, i8, i16, i32, i64] => {
                job.run::<WrappingSum<T>>()?
            }, _ => return Err(Stop::UNSUPPORTED));
            finish(sums, output, |sum| if op == ReduceOp::Sum { sum.into() } else { share(sum as f64) })
        }
        _ => Err(Stop::UNSUPPORTED),
    }
}

/// Turns each state into an element of `dtype`.
fn finish<S>(states: Vec<S>, dtype: DType, value: impl Fn(S) -> Scalar) -> Attempt<HostData> {
    match_dtype!(dtype, U in [f32, f64, i32, i64, u64] => {
        let mut output = pool::take::<U>(states.len())?;
        output.iter_mut().zip(states).for_each(|(output, state)| *output = value(state).cast());
        Ok(pool::share(output))
    }, _ => Err(Stop::UNSUPPORTED))
}

struct Reduction<'a> {
    cpu: &'a Cpu,
    input: Input<'a>,
    /// The elements of each output.
    count: usize,
    outputs: usize,
    /// If the outputs interleave: the input with its folded axes first, and the length of a row of outputs.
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
            if width >= MIN_COLUMNS && step.unsigned_abs() < axis_from_end(layout, 0).1.unsigned_abs() {
                columns = Some((layout.permute(&(kept..kept + axes).chain(0..kept).collect::<Vec<_>>())?, width));
            }
        }
        Ok(Self { cpu, input, count, outputs, columns })
    }

    fn run<F: Fold>(&self) -> Result<Vec<F::State>> {
        let mut states = Vec::new();
        states.try_reserve_exact(self.outputs)?;
        states.resize(self.outputs, F::State::default());
        let threads = self.cpu.threads(self.input.layout.len(), GRAIN);
        if threads == 1 {
            self.fold::<F>(0, &mut states, 0..self.count)?;
        } else if self.outputs == 1 {
            let part = self.count.div_ceil(threads);
            let partials = jobs::run((0..self.count).step_by(part), |start| {
                let mut state = [F::State::default()];
                self.fold::<F>(0, &mut state, start..self.count.min(start + part)).map(|()| state[0])
            })?;
            states[0] = partials.into_iter().reduce(F::merge).expect("there is an element");
        } else {
            let part = self.outputs.div_ceil(threads);
            jobs::run(states.chunks_mut(part).enumerate(), |(job, states)| {
                self.fold::<F>(job * part, states, 0..self.count)
            })?;
        }
        Ok(states)
    }

    /// Folds the `indices` of the outputs from `first` on. Only a lone output is ever given a part of its indices.
    #[inline(never)]
    fn fold<F: Fold>(&self, mut first: usize, mut states: &mut [F::State], indices: Range<usize>) -> Result<()> {
        let Some((layout, width)) = &self.columns else {
            let range = first * self.count + indices.start..(first + states.len() - 1) * self.count + indices.end;
            let (mut output, mut index) = (0, indices.start);
            Reader::new(self.input)?.for_each_block(range, &mut |_, mut items| {
                while let Some(lane) =
                    items.split_off(..items.len().min(self.count - index)).filter(|lane| !lane.is_empty())
                {
                    let state = vectorized(
                        self.cpu,
                        #[inline(always)]
                        || F::of_lane(lane, index),
                    );
                    states[output] = if index == indices.start { state } else { F::merge(states[output], state) };
                    index += lane.len();
                    if index == self.count {
                        (output, index) = (output + 1, 0);
                    }
                }
            });
            return Ok(());
        };
        let mut reader = Reader::new(View { layout, ..self.input })?;
        while !states.is_empty() {
            let len = states.len().min(width - first % width).min(MAX_COLUMNS);
            let row = states.split_off_mut(..len).expect("the row fits");
            for (state, &item) in row.iter_mut().zip(reader.read(first..first + len)) {
                *state = F::of(item, 0);
            }
            for index in 1..self.count {
                let start = index * self.outputs + first;
                let items = reader.read(start..start + len);
                vectorized(
                    self.cpu,
                    #[inline(always)]
                    || advance::<F>(row, items, index),
                );
            }
            first += len;
        }
        Ok(())
    }
}

#[inline(always)]
fn advance<F: Fold>(states: &mut [F::State], items: &[F::Item], index: usize) {
    for (state, &item) in states.iter_mut().zip(items) {
        *state = F::merge(*state, F::of(item, index));
    }
}
