//! Area, bounds and coordinate sums, which a run adds to in closed form.

use ocelli_core::backend::{Attempt, StatsColumns, StatsSpec, Stop};
use ocelli_core::{HostData, Primitive, Result};

use super::scan::{LabelImages, Run};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::pool;

pub(crate) fn measure(cpu: &Cpu, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
    let [images, depth, height, width] = labels.dims();
    let (data, capacity) = (dense(cpu, labels)?, spec.capacity.ok_or(Stop::UNSUPPORTED)?);
    let labels = LabelImages { cpu, labels: data.as_slice()?, rows: depth * height, width, capacity };
    let table = regions(labels, &|image| image * capacity, height, 0)?;
    Ok(columns(table.chunks_exact(capacity), images, capacity, spec)?)
}

/// The regions of each image, from its row `start` of the table. Each image's z begins `z_step` after the last one's.
pub(super) fn regions(
    labels: LabelImages<'_>,
    start: &(dyn Fn(usize) -> usize + Sync),
    height: usize,
    z_step: usize,
) -> Result<Vec<Region>> {
    let add = |regions: &mut [Region], image: usize, runs: &[Run]| {
        let (height, first_z) = (height as u32, (image * z_step) as u32);
        for run in runs {
            let row = run.row as u32;
            regions[run.slot].add(run.left as u32, run.end as u32 - 1, row % height, first_z + row / height);
        }
    };
    labels.fold(start, add, Region::merge)
}

/// The columns that are wanted beside the areas.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub bounds: bool,
    pub sums: bool,
}

impl From<&StatsSpec> for Wanted {
    fn from(spec: &StatsSpec) -> Self {
        Self { bounds: spec.bounds, sums: spec.sums }
    }
}

/// The statistics of one label, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Region {
    axes: [Along; 3],
    area: u64,
}

/// What is known of a region's coordinates along one axis. The empty region is all zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Along {
    sum: u64,
    not_least: u32,
    greatest: u32,
}

impl Region {
    /// Adds the columns `left..=right` of a row.
    #[inline(always)]
    pub(crate) fn add(&mut self, left: u32, right: u32, y: u32, z: u32) {
        let area = u64::from(right - left + 1);
        let x = Along { sum: area * (u64::from(left) + u64::from(right)) / 2, not_least: !left, greatest: right };
        let [y, z] = [y, z].map(|at| Along { sum: area * u64::from(at), not_least: !at, greatest: at });
        self.merge(&Self { axes: [x, y, z], area });
    }

    #[inline(always)]
    pub(crate) fn merge(&mut self, other: &Self) {
        self.area += other.area;
        for (own, other) in self.axes.iter_mut().zip(&other.axes) {
            own.sum += other.sum;
            own.not_least = own.not_least.max(other.not_least);
            own.greatest = own.greatest.max(other.greatest);
        }
    }

    fn bounds(&self) -> [i32; 6] {
        let [x, y, z] = self.axes;
        let bounds = [!x.not_least, !y.not_least, !z.not_least, x.greatest, y.greatest, z.greatest];
        if self.area == 0 { [0; 6] } else { bounds.map(u32::cast_signed) }
    }
}

/// The wanted columns, from the regions of each image, which are cut or padded to `capacity`.
pub(crate) fn columns<'a>(
    regions: impl Iterator<Item = &'a [Region]> + Clone,
    images: usize,
    capacity: usize,
    wanted: impl Into<Wanted>,
) -> Result<StatsColumns<HostData>> {
    let wanted: Wanted = wanted.into();
    let sums = |region: &Region| region.axes.map(|axis| axis.sum as i64);
    Ok(StatsColumns {
        capacity,
        area: column(regions.clone(), [images, capacity], |region| [region.area as i32])?,
        bounds: wanted.bounds.then(|| column(regions.clone(), [images, capacity], Region::bounds)).transpose()?,
        sums: wanted.sums.then(|| column(regions.clone(), [images, capacity], sums)).transpose()?,
    })
}

fn column<'a, T: Primitive, const N: usize>(
    regions: impl Iterator<Item = &'a [Region]>,
    [images, capacity]: [usize; 2],
    row: impl Fn(&Region) -> [T; N],
) -> Result<HostData> {
    let mut values = pool::take(images.saturating_mul(capacity).saturating_mul(N))?;
    for (rows, regions) in values.as_chunks_mut().0.chunks_exact_mut(capacity).zip(regions) {
        let (present, absent) = rows.split_at_mut(capacity.min(regions.len()));
        present.iter_mut().zip(regions).for_each(|(to, region)| *to = row(region));
        absent.fill([T::ZERO; N]);
    }
    Ok(pool::share(values))
}
