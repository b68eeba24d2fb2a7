//! The watershed, by its four rules in turn, and without a queue of elements by value.
//!
//! The levels are a [`flood`] from the markers. Most elements then have a lower neighbour, which vectors find, and only
//! the plateaus are walked, breadth first. An element's parent is a choice among its neighbours, again by vectors, and
//! its label is that of the [root](super::roots) of its tree. Beside the flood and the roots, the time is linear.
//!
//! What lies outside the mask is a wall. An image may hold the greatest key too, so only the steps tell walls apart.

use std::mem::swap;

use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ocelli_core::backend::Attempt;
use ocelli_core::{Connectivity, DType, HostData, Result};

use super::flood::flood;
use super::grid::{Grid, MAX_LANES};
use super::keys::{Key, Order, dense_as, from_bytes};
use super::roots;
use crate::bits::set_bits;
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::jobs;
use crate::pool::Scratch;
use crate::simd::dispatch;

pub(super) fn watershed(cpu: &Cpu, inputs: [Input<'_>; 3], connectivity: Connectivity) -> Attempt<HostData> {
    // Steps and offsets share their lanes with the keys, which must therefore have 32 bits or more.
    match inputs[0].dtype {
        dtype if dtype.size() == 8 => of_keys::<i64>(cpu, inputs, dtype, connectivity),
        dtype if dtype.size() == 4 => of_keys::<i32>(cpu, inputs, dtype, connectivity),
        _ => of_keys::<i32>(cpu, inputs, DType::F32, connectivity),
    }
}

fn of_keys<K: Key>(
    cpu: &Cpu,
    [image, markers, mask]: [Input<'_>; 3],
    dtype: DType,
    connectivity: Connectivity,
) -> Attempt<HostData> {
    let (grid, order) = (Grid::new::<K>(cpu, image.dims(), connectivity), Order::<K>::new(dtype));
    let (values, labels) = (dense_as(cpu, image, dtype)?, dense(cpu, markers)?);
    let (marked, inside) = (dense_as(cpu, markers, DType::Bool)?, dense(cpu, mask)?);
    from_bytes(cpu, markers.dtype, image.layout.len(), &|output| {
        grid.for_each_image(output, &|image, output| {
            let labels = labels.slice(image.clone())?;
            let [marked, inside] = [&marked, &inside].map(|flags| &flags.as_bytes()[image.clone()]);
            let mut parents = parents(&grid, &cast_slice(values.as_bytes())[image], order, marked, inside)?;
            roots::paint(&grid, &mut parents, &labels, inside, output)
        })
    })
}

/// The index of each element's parent. That of a marker, and of what no marker reaches, is its own.
fn parents<K: Key>(
    grid: &Grid<'_>,
    values: &[K],
    order: Order<K>,
    marked: &[u8],
    inside: &[u8],
) -> Result<Scratch<u32>> {
    let keys_where = |first: &[u8], second: &[u8]| {
        grid.filled(
            #[inline(always)]
            move |row, keys: &mut [K]| {
                let flags = first[row.clone()].iter().zip(&second[row.clone()]);
                for ((key, &value), (first, second)) in keys.iter_mut().zip(&values[row]).zip(flags) {
                    *key = if first & second != 0 { order.key(value) } else { K::GREATEST };
                }
            },
        )
    };
    let mut levels = keys_where(inside, marked)?;
    flood(grid, &mut levels, &keys_where(inside, inside)?)?;

    let mut steps = grid.filled(
        #[inline(always)]
        move |row, steps: &mut [K]| {
            for ((steps, &inside), &marked) in steps.iter_mut().zip(&inside[row.clone()]).zip(&marked[row]) {
                let if_inside = if marked != 0 { K::LEAST } else { unknown() };
                *steps = if inside != 0 { if_inside } else { K::GREATEST };
            }
        },
    )?;
    let (level, between_margins) = (grid.cpu.level(), grid.margin..steps.len() - grid.margin);
    let share = between_margins.len().div_ceil(grid.threads).next_multiple_of(MAX_LANES);
    jobs::for_each_chunk(&mut steps[between_margins], share, &|start, steps| {
        dispatch!(level, simd => find_slopes(simd, grid, &levels, grid.margin + start, steps));
        Ok(())
    })?;
    let rims = dispatch!(level, simd => find_rims(simd, grid, &levels, &steps))?;
    walk_plateaus(grid, &mut steps, rims)?;

    let mut parents = Scratch::new(grid.size())?;
    jobs::for_each_chunk(
        &mut parents,
        grid.share(),
        &|start, parents| dispatch!(level, simd => choose_parents(simd, grid, [&levels[..], &steps[..]], marked, start, parents)),
    )?;
    Ok(parents)
}

/// The steps of an element that has not been reached. Steps count from the least key, and a wall has the greatest.
#[inline(always)]
fn unknown<K: Key>() -> K {
    K::GREATEST - K::from(true)
}

/// Gives no steps to the elements that have a lower neighbour. `steps` begins at `start` of the grid.
#[simd]
fn find_slopes<S: Simd, K: Key>(simd: S, grid: &Grid<'_>, levels: &[K], start: usize, steps: &mut [K]) {
    let lanes = K::Native::<S>::LEN;
    for (at, steps) in (start..).step_by(lanes).zip(steps.chunks_exact_mut(lanes)) {
        let (old, level) = (K::load(simd, steps, 0), K::load(simd, levels, at));
        let mut least = level;
        for neighbour in &grid.neighbours {
            least = least.min(K::load(simd, levels, at.wrapping_add_signed(neighbour.in_grid)));
        }
        let is_slope = least.simd_lt(level) & old.simd_eq(unknown::<K>());
        is_slope.select(K::Native::<S>::splat(simd, K::LEAST), old).store_slice(steps);
    }
}

/// The elements that have one step.
#[simd]
fn find_rims<S: Simd, K: Key>(simd: S, grid: &Grid<'_>, levels: &[K], steps: &[K]) -> Result<Vec<usize>> {
    let mut rims = Vec::new();
    for at in (grid.margin..steps.len() - grid.margin).step_by(K::Native::<S>::LEN) {
        let is_flat = K::load(simd, steps, at).simd_eq(unknown::<K>());
        if is_flat.any_true() {
            let (level, mut is_rim) = (K::load(simd, levels, at), is_flat & !is_flat);
            for neighbour in &grid.neighbours {
                let there = at.wrapping_add_signed(neighbour.in_grid);
                is_rim |= K::load(simd, levels, there).simd_eq(level) & K::load(simd, steps, there).simd_eq(K::LEAST);
            }
            rims.try_reserve(MAX_LANES)?;
            rims.extend(set_bits((is_rim & is_flat).to_bitmask()).map(|lane| at + lane));
        }
    }
    Ok(rims)
}

/// Counts the steps inward from the rims. Two neighbours that both lack a lower one have the same level.
fn walk_plateaus<K: Key>(grid: &Grid<'_>, steps: &mut [K], mut front: Vec<usize>) -> Result<()> {
    let (mut count, mut next) = (K::LEAST + K::from(true), Vec::new());
    front.iter().for_each(|&at| steps[at] = count);
    while !front.is_empty() {
        count += K::from(true);
        for at in front.drain(..) {
            next.try_reserve(grid.neighbours.len())?;
            for there in grid.neighbours.iter().map(|neighbour| at.wrapping_add_signed(neighbour.in_grid)) {
                if steps[there] == unknown() {
                    steps[there] = count;
                    next.push(there);
                }
            }
        }
        swap(&mut front, &mut next);
    }
    Ok(())
}

/// Writes the parents of the rows that begin at `start` of the image.
#[simd]
fn choose_parents<S: Simd, K: Key>(
    simd: S,
    grid: &Grid<'_>,
    [levels, steps]: [&[K]; 2],
    marked: &[u8],
    start: usize,
    parents: &mut [u32],
) -> Result<()> {
    let (lanes, stay) = (K::Native::<S>::LEN, K::Native::<S>::splat(simd, K::ZERO));
    let mut offsets = Scratch::<K>::new(grid.width.next_multiple_of(lanes))?;
    for (row, parents) in (start / grid.width..).zip(parents.chunks_exact_mut(grid.width)) {
        for (at, offsets) in (grid.row_start(row)..).step_by(lanes).zip(offsets.chunks_exact_mut(lanes)) {
            let (mut best_level, mut best_steps, mut best) =
                (K::load(simd, levels, at), K::load(simd, steps, at), stay);
            let is_reached = best_steps.simd_lt(unknown::<K>());
            for neighbour in &grid.neighbours {
                let there = at.wrapping_add_signed(neighbour.in_grid);
                let (level, steps) = (K::load(simd, levels, there), K::load(simd, steps, there));
                let is_better = level.simd_lt(best_level) | level.simd_eq(best_level) & steps.simd_lt(best_steps);
                best = is_better.select(K::Native::<S>::splat(simd, K::of(neighbour.in_image)), best);
                (best_level, best_steps) = (best_level.min(level), is_better.select(steps, best_steps));
            }
            is_reached.select(best, stay).store_slice(offsets);
        }
        let first = row * grid.width;
        for (x, ((parent, &offset), &marked)) in parents.iter_mut().zip(&offsets[..]).zip(&marked[first..]).enumerate()
        {
            let offset: i64 = offset.into();
            *parent = ((first + x) as u32).wrapping_add(if marked != 0 { 0 } else { offset as u32 });
        }
    }
    Ok(())
}
