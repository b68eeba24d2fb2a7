//! Area, bounds and coordinate sums for each label.
//!
//! Three launches, or two without bounds: clear the table, add each stretch of each strip to it, and zero the bounds
//! of absent labels. The second reads 4 bytes per pixel, and makes up to 10 atomic updates per stretch.

use cubecl::prelude::*;
use ocelli_core::DType;
use ocelli_core::backend::{Attempt, StatsColumns, StatsSpec};

use super::strips::{Strips, listed_label, own_strip};
use super::wide::Wide;
use crate::argument::scalars;
use crate::gpu::Input;
use crate::launch::Grid;
use crate::strided::Strided;
use crate::{Buffer, Gpu};

/// The words in a row of the bounds, and of the sums.
const ROW_WORDS: usize = 6;

scalars! {
    /// Which columns are filled: each 1 or 0.
    struct Wanted {
        bounds: u32,
        sums: u32,
    }
}

pub(crate) fn measure(gpu: &Gpu, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<Buffer>> {
    let capacity = spec.capacity.expect("labels are measured with a capacity");
    Ok(columns(gpu, labels, capacity, spec.bounds, spec.sums)?)
}

/// The statistics of labels `[N, D, H, W]`.
pub(super) fn columns(
    gpu: &Gpu,
    labels: Input<'_>,
    capacity: usize,
    with_bounds: bool,
    with_sums: bool,
) -> ocelli_core::Result<StatsColumns<Buffer>> {
    let rows = labels.layout.shape()[0].saturating_mul(capacity);
    let mut area = gpu.alloc(DType::I32, rows)?;
    let mut bounds = gpu.alloc(DType::I32, if with_bounds { 6 * rows } else { 1 })?;
    let mut sums = gpu.alloc(DType::I64, if with_sums { 3 * rows } else { 1 })?;
    let (strips, wanted) =
        (Strips::new(labels, capacity), Wanted { bounds: with_bounds.into(), sums: with_sums.into() });
    gpu.launch(clear::expand, Grid::units(rows), (&mut area, &mut bounds, &mut sums, strips, wanted))?;
    gpu.launch(gather::expand, Grid::units(strips.count), (labels, &mut area, &mut bounds, &mut sums, strips, wanted))?;
    if with_bounds {
        gpu.launch(zero_absent::expand, Grid::units(rows), (&area, &mut bounds))?;
    }
    Ok(StatsColumns { capacity, area, bounds: with_bounds.then_some(bounds), sums: with_sums.then_some(sums) })
}

/// Each least coordinate starts at the greatest that there is, so a flat image never has to update z.
#[cube]
fn clear(area: &mut Array<u32>, bounds: &mut Array<u32>, sums: &mut Array<u32>, strips: Strips, wanted: Wanted) {
    if ABSOLUTE_POS < area.len() {
        let row = ABSOLUTE_POS * ROW_WORDS;
        area[ABSOLUTE_POS] = 0u32;
        if wanted.bounds != 0 {
            bounds[row] = strips.width as u32 - 1;
            bounds[row + 1] = strips.height as u32 - 1;
            bounds[row + 2] = strips.depth as u32 - 1;
            for word in 3..ROW_WORDS {
                bounds[row + word] = 0u32;
            }
        }
        if wanted.sums != 0 {
            for word in 0..ROW_WORDS {
                sums[row + word] = 0u32;
            }
        }
    }
}

#[cube]
fn gather(
    labels: &Strided,
    area: &mut Array<Atomic<u32>>,
    bounds: &mut Array<Atomic<u32>>,
    sums: &mut Array<Atomic<u32>>,
    strips: Strips,
    wanted: Wanted,
) {
    if ABSOLUTE_POS < strips.count {
        let strip = own_strip(strips);
        let mut label = 0usize;
        // A bit for each row of the strip that belongs to the stretch, and the sum of those rows.
        let mut members = 0u32;
        let mut row_sum = 0u32;
        for step in 0..strip.rows + 1 {
            let is_past = step == strip.rows;
            let next = listed_label(labels, strip.first + step * strips.width, strips.capacity);
            if members != 0 && (is_past || (next != 0 && next != label)) {
                let row = strip.table + label - 1;
                let count = u32::count_ones(members);
                let top = strip.top as u32;
                area[row].fetch_add(count);
                if wanted.bounds != 0 {
                    stretch_bounds(bounds, row * ROW_WORDS, strip.x as u32, strip.x as u32);
                    let last = top + 31 - u32::leading_zeros(members);
                    stretch_bounds(bounds, row * ROW_WORDS + 1, top + u32::trailing_zeros(members), last);
                    if strips.depth > 1 {
                        stretch_bounds(bounds, row * ROW_WORDS + 2, strip.z as u32, strip.z as u32);
                    }
                }
                if wanted.sums != 0 {
                    Wide::product(count, strip.x as u32).add_to(sums, row * ROW_WORDS);
                    Wide::product(count, top).plus(Wide::unsigned(row_sum)).add_to(sums, row * ROW_WORDS + 2);
                    if strips.depth > 1 {
                        Wide::product(count, strip.z as u32).add_to(sums, row * ROW_WORDS + 4);
                    }
                }
                members = 0u32;
                row_sum = 0u32;
            }
            if next != 0 && !is_past {
                label = next;
                members |= 1u32 << step as u32;
                row_sum += step as u32;
            }
        }
    }
}

/// Makes the bounds of one axis, whose least value is at `index`, hold `least..=greatest`.
#[cube]
fn stretch_bounds(bounds: &mut Array<Atomic<u32>>, index: usize, least: u32, greatest: u32) {
    bounds[index].fetch_min(least);
    bounds[index + 3].fetch_max(greatest);
}

#[cube]
fn zero_absent(area: &Array<u32>, bounds: &mut Array<u32>) {
    if ABSOLUTE_POS < area.len() && area[ABSOLUTE_POS] == 0 {
        for axis in 0..3usize {
            bounds[ABSOLUTE_POS * ROW_WORDS + axis] = 0u32;
        }
    }
}
