//! Area, bounds and coordinate sums, which a run adds to in closed form.

use ocelli_core::backend::{StatsColumns, StatsSpec};
use ocelli_core::{HostData, Primitive, Result};

use crate::pool;

/// The statistics of one label, laid out so that adding to them is one vector sum and one vector maximum.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Region {
    /// The sums of x, y and z, and the area.
    sums: [u64; 4],
    /// The complements of the least x, y and z, the greatest x, y and z, and padding. So the empty region is all zero.
    extremes: [u32; 8],
}

impl Region {
    /// Adds the columns `left..=right` of a row.
    #[inline(always)]
    pub(crate) fn add(&mut self, left: u32, right: u32, y: u32, z: u32) {
        let area = u64::from(right - left + 1);
        let sums = [area * (u64::from(left) + u64::from(right)) / 2, area * u64::from(y), area * u64::from(z), area];
        self.merge(&Self { sums, extremes: [!left, !y, !z, right, y, z, 0, 0] });
    }

    #[inline(always)]
    pub(crate) fn merge(&mut self, other: &Self) {
        self.sums = std::array::from_fn(|index| self.sums[index] + other.sums[index]);
        self.extremes = std::array::from_fn(|index| self.extremes[index].max(other.extremes[index]));
    }

    fn bounds(&self) -> [i32; 6] {
        let [left, top, front, right, bottom, back, ..] = self.extremes;
        if self.sums[3] == 0 { [0; 6] } else { [!left, !top, !front, right, bottom, back].map(u32::cast_signed) }
    }
}

/// The columns that `spec` asks for, from the regions of each image, which are cut or padded to `capacity`.
pub(crate) fn columns<'a>(
    regions: impl Iterator<Item = &'a [Region]> + Clone,
    images: usize,
    capacity: usize,
    spec: &StatsSpec,
) -> Result<StatsColumns<HostData>> {
    let sums = |region: &Region| [0, 1, 2].map(|axis| region.sums[axis] as i64);
    Ok(StatsColumns {
        capacity,
        area: column(regions.clone(), [images, capacity], |region| [region.sums[3] as i32])?,
        bounds: spec.bounds.then(|| column(regions.clone(), [images, capacity], Region::bounds)).transpose()?,
        sums: spec.sums.then(|| column(regions.clone(), [images, capacity], sums)).transpose()?,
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
