//! The region table on the host: sums for each region, and the columns that follow from them.

use std::iter::once;

use super::RegionProperty::{self, *};
use super::intensity::Intensity;
use super::moments::Moments;
use crate::error::{bail, ensure, named};
use crate::host::try_collect;
use crate::{DType, HostData, Primitive, Result, Scalar};

/// The greatest coordinate of a shifted table. Below it, the sums of 2^47 elements fit their 128 bits.
const MAX_COORDINATE: u64 = 1 << 40;

/// A row for each component, by image and id, from [`Components::region_table`](crate::Components::region_table).
///
/// Its columns are those of scikit-image's `regionprops_table`. A property with a value for each axis or channel has
/// the columns `centroid-0`, `centroid-1` and so on. A batch's table begins with the column `image`, its index.
///
/// The table holds sums and not the columns themselves. So an image may be measured in chunks, and their tables
/// [shifted](Self::shift) and [merged](Self::merge).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct RegionTable {
    pub(super) schema: Schema,
    pub(super) regions: Vec<Region>,
}

/// What settles a table's columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Schema {
    pub(super) properties: Vec<RegionProperty>,
    /// Along z, y and x. A flat image has 1 along z.
    pub(super) spacing: [f64; 3],
    pub(super) is_volume: bool,
    pub(super) is_batch: bool,
    /// The length of the intensities' channel axis, if they have one.
    pub(super) channels: Option<usize>,
    pub(super) id_dtype: DType,
}

/// A row. What no property needs is 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Region {
    pub(super) image: usize,
    pub(super) id: u64,
    pub(super) moments: Moments,
    pub(super) perimeter: f64,
    pub(super) convex_count: u64,
    pub(super) euler_number: i64,
    /// One for each channel.
    pub(super) intensities: Vec<Intensity>,
}

/// A column: a property and the index of an axis or a channel. `None` is the image's index.
type Source = Option<(RegionProperty, usize)>;

impl RegionTable {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.regions.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    /// Every column, with its name. `label` has the ids' dtype; `image`, `bbox` and `euler_number` are `i64`; and the
    /// rest are `f64`.
    pub fn columns(&self) -> Result<Vec<(String, HostData)>> {
        named("columns", || self.sources().map(|(name, source)| Ok((name, self.values(source)?))).collect())
    }

    /// One column as `f64`, which rounds an id above 2^53. Fails if there is none of that name.
    pub fn column(&self, name: &str) -> Result<Vec<f64>> {
        named("column", || {
            let Some((_, source)) = self.sources().find(|(known, _)| known == name) else {
                let names = Vec::from_iter(self.sources().map(|(name, _)| name)).join(", ");
                bail!(InvalidArgument, "there is no column {name:?}; the table has {names}");
            };
            try_collect(self.values(source)?.scalars()?.into_iter().map(Scalar::cast))
        })
    }

    /// The table that its image would give as a chunk of a larger one, with its first element at the index `origin`.
    ///
    /// `origin` has a number for each spatial axis. No coordinate may pass 2^40.
    pub fn shift(mut self, origin: impl AsRef<[u64]>) -> Result<Self> {
        named("shift", || {
            let (origin, rank) = (origin.as_ref(), self.schema.rank());
            ensure!(origin.len() == rank, InvalidArgument, "the origin {origin:?} must have {rank} indices");
            let mut steps = [0; 3];
            steps[3 - rank..].copy_from_slice(origin);
            for Region { moments, .. } in &mut self.regions {
                let fits = (0..3).all(|axis| moments.end[axis].saturating_add(steps[axis]) <= MAX_COORDINATE);
                ensure!(fits, Limit, "the origin {origin:?} puts a region past the coordinate {MAX_COORDINATE}");
                moments.shift(steps);
            }
            Ok(self)
        })
    }

    /// The table of two chunks together, in which rows of the same image and id are one.
    ///
    /// Geometry and the extremes are exactly those of the whole. While sums are below 2^53, so are the means of integers
    /// of up to 32 bits, and the deviations of those of up to 16. The tables must have the same options and ids of one dtype, and only
    /// [mergeable](RegionProperty::is_mergeable) properties.
    #[doc = example!("
let options = RegionTableOptions::default().properties([RegionProperty::Label, RegionProperty::Centroid]);
let table = |ids: [u8; 2]| Components::from_labels(&Tensor::from_slice(&ids, [1, 2], &device)?, 2)?.region_table(options.clone());
let whole = table([5, 9])?.merge(table([9, 9])?.shift([0, 2])?)?;
assert_eq!(whole.column(\"centroid-1\")?, [0.0, 2.0]);
")]
    pub fn merge(mut self, mut other: Self) -> Result<Self> {
        named("merge", || {
            let (schema, other_schema) = (&self.schema, &other.schema);
            ensure!(schema == other_schema, InvalidArgument, "the tables differ: {schema:?} and {other_schema:?}");
            if let Some(property) = schema.properties.iter().find(|property| !property.is_mergeable()) {
                bail!(InvalidArgument, "the {property} of a region does not follow from that of its parts");
            }
            self.regions.try_reserve_exact(other.len())?;
            self.regions.append(&mut other.regions);
            self.regions.sort_unstable_by_key(Region::key);
            self.regions.dedup_by(|part, whole| {
                let is_part = part.key() == whole.key();
                if is_part {
                    whole.merge(part);
                }
                is_part
            });
            Ok(self)
        })
    }

    fn sources(&self) -> impl Iterator<Item = (String, Source)> {
        let of_property = |&property: &RegionProperty| {
            let parts = match property {
                Bbox => Some(2 * self.schema.rank()),
                Centroid => Some(self.schema.rank()),
                _ => self.schema.channels.filter(|_| property.needs_image()),
            };
            let name = move |part| if parts.is_some() { format!("{property}-{part}") } else { property.to_string() };
            (0..parts.unwrap_or(1)).map(move |part| (name(part), Some((property, part))))
        };
        let image = once(("image".into(), None)).filter(|_| self.schema.is_batch);
        image.chain(self.schema.properties.iter().flat_map(of_property))
    }

    fn values(&self, source: Source) -> Result<HostData> {
        let Some((property, part)) = source else { return self.each(&|region| region.image as i64) };
        let (rank, spacing) = (self.schema.rank(), self.schema.spacing);
        let (axis, element) = (3 - rank + part % rank, spacing.iter().product::<f64>());
        let count = |region: &Region| region.moments.count as f64;
        let variances = |region: &Region| region.moments.principal_variances(spacing);
        // The variance along an axis of a solid ellipse or ellipsoid is its half length squared over `rank + 2`.
        let length = |variance: f64| 2.0 * ((rank + 2) as f64 * variance).sqrt();
        let light = |region: &Region| region.intensities.get(part).copied().unwrap_or_default();
        match property {
            Label => HostData::from_scalars(self.schema.id_dtype, self.regions.iter().map(|region| region.id.into())),
            Area => self.each(&|region| count(region) * element),
            Bbox if part < rank => self.each(&|region| region.moments.start[axis] as i64),
            Bbox => self.each(&|region| region.moments.end[axis] as i64),
            Centroid => self.each(&|region| region.moments.centroid(axis) * spacing[axis]),
            AxisMajorLength => self.each(&|region| length(variances(region)[0])),
            AxisMinorLength => self.each(&|region| length(variances(region)[rank - 1])),
            Eccentricity => self.each(&|region| match variances(region) {
                [0.0, ..] => 0.0,
                [major, minor, _] => (1.0 - minor / major).sqrt(),
            }),
            Orientation => self.each(&|region| region.moments.orientation(spacing)),
            Perimeter => self.each(&|region| region.perimeter * spacing[2]),
            AreaConvex => self.each(&|region| region.convex_count as f64 * element),
            Solidity => self.each(&|region| count(region) / region.convex_count as f64),
            EulerNumber => self.each(&|region| region.euler_number),
            IntensityMean => self.each(&|region| light(region).sum / count(region)),
            IntensityMin => self.each(&|region| light(region).min),
            IntensityMax => self.each(&|region| light(region).max),
            IntensityStd => self.each(&|region| (light(region).spread(region.moments.count) / count(region)).sqrt()),
        }
    }

    fn each<T: Primitive>(&self, value: &dyn Fn(&Region) -> T) -> Result<HostData> {
        Ok(try_collect(self.regions.iter().map(value))?.into())
    }
}

impl Schema {
    fn rank(&self) -> usize {
        2 + usize::from(self.is_volume)
    }
}

impl Region {
    fn key(&self) -> (usize, u64) {
        (self.image, self.id)
    }

    fn merge(&mut self, other: &Self) {
        let counts = [self.moments.count, other.moments.count];
        self.intensities.iter_mut().zip(&other.intensities).for_each(|(whole, part)| whole.merge(part, counts));
        self.moments.merge(&other.moments);
    }
}
