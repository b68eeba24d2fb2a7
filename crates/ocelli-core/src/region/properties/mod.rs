//! The region table. The device lists the runs and folds the intensities, and the host finishes the geometry from the
//! runs in integers, so that it is written once and is the same on every backend.

mod hull;
mod intensity;
mod moments;
mod options;
mod strips;
mod table;
#[cfg(test)]
mod tests;

pub use options::{RegionProperty, RegionTableOptions};
pub use table::RegionTable;

use self::RegionProperty::{
    AreaConvex, AxisMajorLength, AxisMinorLength, Eccentricity, EulerNumber, Orientation, Perimeter, Solidity,
};
use self::intensity::Labelled;
use self::moments::Moments;
use self::strips::Strips;
use self::table::{Region, Schema};
use super::runs::Runs;
use crate::backend::Backend;
use crate::error::{bail, ensure, named};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::{ANY_RANK, Components, Dyn, Layout, Result, Tensor, TensorKind};

/// The most channels of the intensities. Each has its own columns, and a spectral camera has some hundreds.
const MAX_CHANNELS: usize = 1 << 16;

impl<B: Backend, const D: usize> Components<B, D> {
    /// Reads back a table of each component's size, place and shape.
    ///
    /// What leaves the device is the runs of the labels. Time and memory follow the elements and the components of
    /// all images together, which may have at most [`MAX_INDEXED`](crate::limits::MAX_INDEXED) elements.
    #[doc = example!("
let ring = Tensor::arange(0, 9, 1, &device)?.not_equal(4)?.reshape([3, 3])?;
let table = ring.connected_components(Connectivity::Four)?.region_table(RegionTableOptions::default())?;
assert_eq!((table.column(\"area\")?, table.column(\"area_convex\")?), (vec![8.0], vec![9.0]));
assert_eq!((table.column(\"perimeter\")?, table.column(\"euler_number\")?), (vec![8.0], vec![0.0]));
")]
    pub fn region_table(&self, options: RegionTableOptions) -> Result<RegionTable> {
        named("region_table", || self.erased().measure(None, options))
    }

    /// As [`region_table`](Self::region_table), with the intensities of `image` in each component.
    ///
    /// The image has any dtype and the shape of the labels, and may have an axis of up to 65,536 channels after that.
    #[doc = example!("
let cells = Components::from_labels(&Tensor::from_vec(vec![7, 7], [1, 2], &device)?, 2)?;
let colours = Tensor::from_vec(vec![10u8, 0, 0, 20, 0, 4], [1, 2, 3], &device)?;
let table = cells.region_table_with_image(&colours, RegionTableOptions::default())?;
assert_eq!((table.column(\"intensity_mean-0\")?, table.column(\"intensity_std-2\")?), (vec![15.0], vec![2.0]));
")]
    pub fn region_table_with_image<const R: usize, K: TensorKind>(
        &self,
        image: &Tensor<B, R, K>,
        options: RegionTableOptions,
    ) -> Result<RegionTable> {
        named("region_table", || self.erased().measure(Some(&image.raw), options))
    }
}

impl Components<Dyn, ANY_RANK> {
    fn measure(&self, image: Option<&RawTensor>, options: RegionTableOptions) -> Result<RegionTable> {
        let schema = self.schema(image, options)?;
        if self.labels().is_empty() || self.count()? == 0 {
            return Ok(RegionTable { schema, regions: Vec::new() });
        }
        let labels = self.stacked()?;
        let mut regions = self.regions(&labels, &schema.properties)?;
        if let Some(image) = image.filter(|_| schema.properties.iter().any(|property| property.needs_image())) {
            let channels = schema.channels.unwrap_or(1);
            regions.iter_mut().try_for_each(|region| region.intensities.try_reserve_exact(channels))?;
            for channel in 0..channels {
                let values =
                    schema.channels.map(|_| image.slice(image.rank() - 1, channel..channel + 1)).transpose()?;
                let labelled = Labelled { labels: &labels, regions: &regions };
                let found = labelled.intensities(values.as_ref().unwrap_or(image), &schema.properties)?;
                regions.iter_mut().zip(found).for_each(|(region, intensity)| region.intensities.push(intensity));
            }
        }
        Ok(RegionTable { schema, regions })
    }

    /// Checks a call, and gives its table's columns.
    fn schema(&self, image: Option<&RawTensor>, options: RegionTableOptions) -> Result<Schema> {
        let (labels, rank) = (&self.labels().raw, self.spatial_rank);
        let (properties, steps) = options.settle(rank, image.is_some())?;
        let (mut spacing, mut channels) = ([1.0; 3], None);
        spacing[3 - rank..].copy_from_slice(&steps);
        if let Some(image) = image {
            labels.check_same_device(image)?;
            channels = match image.shape().strip_prefix(labels.shape()) {
                Some([]) => None,
                Some(&[channels]) => Some(channels),
                _ => {
                    bail!(Shape, "the image {image} must have the shape of the labels {labels}, and any channels last")
                }
            };
            ensure!(channels <= Some(MAX_CHANNELS), Limit, "{image} has more than {MAX_CHANNELS} channels");
        }
        let (is_volume, is_batch, id_dtype) = (rank == 3, labels.rank() > rank, self.id_source().dtype());
        Ok(Schema { properties, spacing, is_volume, is_batch, channels, id_dtype })
    }

    /// The rows without their intensities, from the [stacked](Self::stacked) labels.
    fn regions(&self, labels: &RawTensor, properties: &[RegionProperty]) -> Result<Vec<Region>> {
        let (runs, [_, planes, height, width]) = (Runs::read(labels, self.count()?)?, labels.view().dims());
        let depth = (planes / self.counts().len()) as u32;
        let place = |z: u32, y: u32, x: u32| ((z as usize * height + y as usize) * width + x as usize) as i32;
        let firsts = try_collect(runs.by_label().map(|runs| place(runs[0].z, runs[0].y, runs[0].left)))?;
        let firsts = RawTensor::upload(&labels.device, firsts.into(), Layout::contiguous(&[self.count()?])?)?;
        let ids = self.id_source().raw.reshape(&[labels.layout.len()])?.gather(0, &firsts)?.download()?;

        let [perimeter, euler, convex, solidity] =
            [Perimeter, EulerNumber, AreaConvex, Solidity].map(|property| properties.contains(&property));
        let has_ellipse =
            properties.iter().any(|it| matches!(it, AxisMajorLength | AxisMinorLength | Eccentricity | Orientation));
        let (mut regions, mut strips, mut chain) = (Vec::new(), Strips::default(), Vec::new());
        regions.try_reserve_exact(ids.len())?;
        for (runs, id) in runs.by_label().zip(ids.scalars()?) {
            let image = runs[0].z / depth;
            let moments = Moments::of(runs, image * depth, has_ellipse);
            if perimeter || euler {
                strips.draw(runs, moments.start[2] as usize, moments.end[2] as usize)?;
            }
            regions.push(Region {
                image: image as usize,
                id: id.cast(),
                moments,
                perimeter: if perimeter { strips.perimeter() } else { 0.0 },
                convex_count: if convex || solidity { hull::convex_area(runs, &mut chain)? } else { 0 },
                euler_number: if euler { strips.euler_number() } else { 0 },
                intensities: Vec::new(),
            });
        }
        Ok(regions)
    }
}
