//! Reconstruction, as a [`flood`] of keys. For a dilation their order is reversed.

use bytemuck::{cast_slice, cast_slice_mut};
use ocelli_core::backend::{Attempt, Stop};
use ocelli_core::{Connectivity, HostData, Reconstruction};

use super::flood::flood;
use super::grid::Grid;
use super::keys::{Key, Order, from_bytes};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::jobs;
use crate::simd::dispatch;

pub(super) fn reconstruct(
    cpu: &Cpu,
    seed: Input<'_>,
    limit: Input<'_>,
    connectivity: Connectivity,
    method: Reconstruction,
) -> Attempt<HostData> {
    let kernel = match seed.dtype.size() {
        1 => of_keys::<i8>,
        2 => of_keys::<i16>,
        4 => of_keys::<i32>,
        8 => of_keys::<i64>,
        _ => return Err(Stop::UNSUPPORTED),
    };
    kernel(cpu, [seed, limit], connectivity, method)
}

fn of_keys<K: Key>(
    cpu: &Cpu,
    [seed, limit]: [Input<'_>; 2],
    connectivity: Connectivity,
    method: Reconstruction,
) -> Attempt<HostData> {
    let (grid, order) = (Grid::new::<K>(cpu, seed.dims(), connectivity), Order::<K>::new(seed.dtype));
    let order = if method == Reconstruction::Dilation { order.reversed() } else { order };
    let data = [dense(cpu, seed)?, dense(cpu, limit)?];
    let inputs: [&[K]; 2] = data.each_ref().map(|data| cast_slice(data.as_bytes()));
    from_bytes(cpu, seed.dtype, seed.layout.len(), &|output| {
        grid.for_each_image(output, &|image, output| {
            let [seed, limit] = inputs.map(|input| &input[image.clone()]);
            let floor = grid.filled(
                #[inline(always)]
                move |row, keys: &mut [K]| {
                    keys.iter_mut().zip(&limit[row]).for_each(|(key, &limit)| *key = order.key(limit));
                },
            )?;
            let mut levels = grid.filled(
                #[inline(always)]
                move |row, keys: &mut [K]| {
                    for ((key, &seed), &limit) in keys.iter_mut().zip(&seed[row.clone()]).zip(&limit[row]) {
                        *key = order.key(seed).max(order.key(limit));
                    }
                },
            )?;
            flood(&grid, &mut levels, &floor)?;
            jobs::for_each_chunk::<K>(cast_slice_mut(output), grid.share(), &|start, rows| {
                let rows = (start / grid.width..).zip(rows.chunks_exact_mut(grid.width));
                dispatch!(cpu.level(), _simd => for (index, row) in rows {
                    let (keys, order) = (&levels[grid.row_start(index)..], order);
                    row.iter_mut().zip(keys).for_each(|(bits, &key)| *bits = order.bits(key));
                });
                Ok(())
            })
        })
    })
}
