//! How the references walk `[N, D, H, W]`.

use std::collections::VecDeque;

use crate::host::try_collect;
use crate::reference::filled;
use crate::{Connectivity, Result};

/// The elements of one image within `reach` of `index` on each axis, in row-major order, each with its offset's sizes.
pub(super) fn window(
    [_, depth, height, width]: [usize; 4],
    index: usize,
    reach: [usize; 3],
) -> impl Iterator<Item = (usize, [usize; 3])> {
    let along = move |axis: usize, side: usize, stride: usize| {
        move |from: usize| {
            let here = index / stride % side;
            let places = here.saturating_sub(reach[axis])..side.min(here + reach[axis] + 1);
            places.map(move |there| (from + there * stride - here * stride, here.abs_diff(there)))
        }
    };
    let [planes, rows, columns] = [along(0, depth, height * width), along(1, height, width), along(2, width, 1)];
    planes(index).flat_map(move |(plane, z)| {
        rows(plane).flat_map(move |(row, y)| columns(row).map(move |(other, x)| (other, [z, y, x])))
    })
}

/// The neighbours of `index`, in row-major order.
pub(super) fn neighbours(dims: [usize; 4], index: usize, connectivity: Connectivity) -> impl Iterator<Item = usize> {
    let touches = move |[z, y, x]: [usize; 3]| (1..=connectivity.max_steps()).contains(&(z + y + x));
    window(dims, index, [1; 3]).filter_map(move |(other, offset)| touches(offset).then_some(other))
}

/// Has each element make an `offer` to its neighbours, and again whenever it has taken one, until none is taken.
///
/// `offer` is given the indices of the element and of the neighbour, and says whether the neighbour has changed.
pub(super) fn spread(
    dims: [usize; 4],
    connectivity: Connectivity,
    mut offer: impl FnMut(usize, usize) -> bool,
) -> Result<()> {
    let len = dims.iter().product();
    let (mut queue, mut is_queued) = (VecDeque::from(try_collect(0..len)?), filled(true, len)?);
    while let Some(from) = queue.pop_front() {
        is_queued[from] = false;
        for to in neighbours(dims, from, connectivity) {
            if offer(from, to) && !std::mem::replace(&mut is_queued[to], true) {
                queue.push_back(to);
            }
        }
    }
    Ok(())
}
