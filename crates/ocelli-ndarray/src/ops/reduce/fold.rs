//! What each reduction computes, apart from the order in which it meets the elements.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use ocelli_core::Primitive;
use ocelli_core::limits::MAX_ELEMENTS;

use crate::cpu::Cpu;
use crate::ops::number::{convert, is_nan, maximum, minimum};
use crate::ops::vectorized;
use crate::simd::dispatch;

/// Partial results in a lane of floats: enough vectors that none waits for the one before it.
const PARTIALS: usize = 128;
/// Fewer floats than two AVX2 vectors of `f32` are folded one by one.
const MIN_VECTORIZED: usize = 16;
/// The most floats that are summed in their own precision before the sum moves to `f64`.
const FLOAT_RUN: usize = 1 << 14;
/// The elements among which `ArgExtreme` searches one by one, after vectors have found the best such run.
const SEARCH_RUN: usize = 1024;
/// Divided by this power of two, the finite elements of any tensor have a finite sum.
pub(super) const HEADROOM: f64 = 2.0 * MAX_ELEMENTS.next_power_of_two() as f64;

/// An associative fold. `index` is an element's place among those of its output.
pub(super) trait Fold: 'static {
    type Item: Primitive + Pod;
    type State: Copy + Send + Default + Zeroable;

    fn of(item: Self::Item, index: usize) -> Self::State;

    fn merge(earlier: Self::State, later: Self::State) -> Self::State;

    /// The fold of one or more items.
    #[inline]
    fn of_lane(cpu: &Cpu, items: &[Self::Item], index: usize) -> Self::State {
        let step = |state, &item| Self::merge(state, Self::of(item, index));
        vectorized(
            cpu,
            #[inline(always)]
            || items[1..].iter().fold(Self::of(items[0], index), step),
        )
    }
}

/// Folds one or more floats in an order that vectorises, which the compiler may not choose for itself.
fn fold_unordered<T: Primitive>(cpu: &Cpu, items: &[T], merge: impl Fn(T, T) -> T) -> T {
    let one_by_one = |items: &[T]| items[1..].iter().fold(items[0], |state, &item| merge(state, item));
    if items.len() < MIN_VECTORIZED {
        return one_by_one(items);
    }
    let mut partials = [T::ZERO; PARTIALS];
    let (first, rest) = items.split_at(items.len().min(PARTIALS));
    let mut partials = &mut partials[..first.len()];
    partials.copy_from_slice(first);
    vectorized(
        cpu,
        #[inline(always)]
        || {
            for chunk in rest.chunks(PARTIALS) {
                partials.iter_mut().zip(chunk).for_each(|(partial, &item)| *partial = merge(*partial, item));
            }
            while partials.len() >= MIN_VECTORIZED {
                let upper = partials.split_off_mut(partials.len().div_ceil(2)..).expect("a half fits");
                partials.iter_mut().zip(upper).for_each(|(partial, item)| *partial = merge(*partial, *item));
            }
        },
    );
    one_by_one(partials)
}

/// The sum of integers or Bool, wrapping at 64 bits.
pub(super) struct WrappingSum<T>(PhantomData<T>);

impl<T: Primitive + Pod> Fold for WrappingSum<T> {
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
pub(super) struct WideSum<T>(PhantomData<T>);

impl<T: Primitive + Pod + Into<i128>> Fold for WideSum<T> {
    type Item = T;
    type State = i128;

    fn of(item: T, _: usize) -> i128 {
        item.into()
    }

    fn merge(earlier: i128, later: i128) -> i128 {
        earlier + later
    }
}

/// The sum of floats, each first divided by [`HEADROOM`] if `SCALED`.
pub(super) struct FloatSum<T, const SCALED: bool>(PhantomData<T>);

impl<T: Primitive + Pod + SimdFloatElement, const SCALED: bool> Fold for FloatSum<T, SCALED> {
    type Item = T;
    type State = f64;

    #[inline(always)]
    fn of(item: T, _: usize) -> f64 {
        if SCALED { convert::<T, f64>(item) / HEADROOM } else { convert(item) }
    }

    #[inline(always)]
    fn merge(earlier: f64, later: f64) -> f64 {
        earlier + later
    }

    fn of_lane(cpu: &Cpu, items: &[T], _: usize) -> f64 {
        let sum_of_run = |run: &[T]| {
            if SCALED {
                return sum_scaled(cpu, run);
            }
            convert::<T, f64>(dispatch!(cpu.level(), simd => sum(simd, run)))
        };
        items.chunks(FLOAT_RUN).map(sum_of_run).sum()
    }
}

/// Sums in four vectors, so that no addition waits for the one before it.
#[inline(always)]
fn sum<S: Simd, T: SimdFloatElement>(simd: S, items: &[T]) -> T {
    let lanes = T::Native::<S>::LEN;
    let (mut sums, mut chunks) = ([T::Native::<S>::splat(simd, T::default()); 4], items.chunks_exact(4 * lanes));
    for chunk in &mut chunks {
        for (sum, vector) in sums.iter_mut().zip(chunk.chunks_exact(lanes)) {
            *sum += T::Native::<S>::from_slice(simd, vector);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + chunks.remainder().iter().sum::<T>()
}

/// The sum of the floats over [`HEADROOM`], in `f64`.
fn sum_scaled<T: Primitive>(cpu: &Cpu, items: &[T]) -> f64 {
    let mut sums = [0.0; MIN_VECTORIZED];
    vectorized(
        cpu,
        #[inline(always)]
        || {
            for chunk in items.chunks(MIN_VECTORIZED) {
                sums.iter_mut().zip(chunk).for_each(|(sum, &item)| *sum += convert::<T, f64>(item) / HEADROOM);
            }
        },
    );
    sums.iter().sum()
}

pub(super) struct Extreme<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive + Pod, const GREATEST: bool> Fold for Extreme<T, GREATEST> {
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

    #[inline(never)]
    fn of_lane(cpu: &Cpu, items: &[T], _: usize) -> T {
        if const { T::DTYPE.is_float() } {
            return fold_unordered(cpu, items, Self::merge);
        }
        vectorized(
            cpu,
            #[inline(always)]
            || items.iter().fold(items[0], |state, &item| Self::merge(state, item)),
        )
    }
}

/// The first extreme element and its index.
pub(super) struct ArgExtreme<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive + Pod, const GREATEST: bool> Fold for ArgExtreme<T, GREATEST> {
    type Item = T;
    type State = (T, i32);

    #[inline(always)]
    fn of(item: T, index: usize) -> (T, i32) {
        (item, index as i32)
    }

    #[inline(always)]
    fn merge(earlier: (T, i32), later: (T, i32)) -> (T, i32) {
        let is_beyond = if GREATEST { later.0 > earlier.0 } else { later.0 < earlier.0 };
        if is_beyond | (is_nan(later.0) & !is_nan(earlier.0)) { later } else { earlier }
    }

    fn of_lane(cpu: &Cpu, items: &[T], index: usize) -> (T, i32) {
        let mut best = (items[0], 0);
        for (run, items) in items.chunks(SEARCH_RUN).enumerate() {
            best = Self::merge(best, Self::of(Extreme::<T, GREATEST>::of_lane(cpu, items, 0), run * SEARCH_RUN));
        }
        let within = items[best.1 as usize..].iter().position(|&item| item == best.0 || is_nan(item));
        Self::of(best.0, index + best.1 as usize + within.expect("the run holds its extreme"))
    }
}
