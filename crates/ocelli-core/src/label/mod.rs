//! Connected components.

mod components;
mod compose;
mod connectivity;
mod reference;
mod split;

pub use components::Components;
pub(crate) use compose::compose;
pub use connectivity::Connectivity;
pub(crate) use reference::reference;

use crate::axes::{as_volumes, check_without_channels};
use crate::backend::{Backend, LabelSpec, StatsSpec};
use crate::error::{ensure, named};
use crate::raw::RawTensor;
use crate::region::stats;
use crate::{AnyKind, Bool, DType, Int, Result, Stats, StatsOptions, Tensor};

/// Labelling of masks, and of integer images by value.
///
/// In a Bool tensor, neighbours join when both are true. In an Int tensor, they join when they are equal and not 0.
/// Connectivity 4 or 8 takes `[.., H, W]`, and 6, 18 or 26 takes `[.., D, H, W]`. All axes before those are a batch.
///
/// # Errors
///
/// [As for any operation](Tensor#errors): `InvalidArgument` for a capacity of 0, and `Shape` for too few axes or for
/// a batch that seems to have channels, as `[H, W, 1]` has: a last axis of at most 4 behind two that are longer. Drop
/// that axis; or, if the images really are so narrow, give them as `[N, 1, H, W]` or one by one.
pub trait ConnectedComponents<B: Backend, const D: usize>: Labelled {
    /// Numbers each image's components from 1, in row-major order of their first elements. Nothing is read back.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, false, true], [2, 2], &device)?;
assert_eq!(mask.connected_components(Connectivity::Four)?.labels().to_vec::<i32>()?, [1, 0, 0, 2]);
assert_eq!(mask.connected_components(Connectivity::Eight)?.count()?, 1);
")]
    fn connected_components(&self, connectivity: Connectivity) -> Result<Components<B, D>> {
        named("connected_components", || Ok(label(self.image(), connectivity, None)?.0))
    }

    /// As [`connected_components`](Self::connected_components), with statistics taken in the same pass.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, true, false, true], [1, 4], &device)?;
let (_, stats) = mask.connected_components_with_stats(Connectivity::Eight, StatsOptions::default())?;
assert_eq!(stats.to_vec()?.iter().map(|component| component.area).collect::<Vec<_>>(), [2, 1]);
")]
    fn connected_components_with_stats(
        &self,
        connectivity: Connectivity,
        options: StatsOptions,
    ) -> Result<(Components<B, D>, Stats<B>)> {
        named("connected_components_with_stats", || {
            let (components, stats) = label(self.image(), connectivity, Some(options.spec()?))?;
            let stats = stats.map_or_else(|| components.stats(options), Ok)?;
            Ok((components, stats))
        })
    }

    /// As [`connected_components`](Self::connected_components), but round objects that touch are cut apart.
    ///
    /// Each [peak](crate::Segmentation::peaks) of the [distance](Tensor::distance_transform) to the background becomes
    /// one object, by a [watershed](crate::Segmentation::watershed). A component without a peak stays whole. In an
    /// integer image, the distance also ends where two values meet, and no object has two values.
    ///
    /// `min_distance` is how many elements two peaks must be apart: about the radius of the smallest object. `spacing`
    /// is the step of the distance. Both have a number for each spatial axis. The count of the peaks is read back.
    #[doc = example!("
let rows = [[0, 0, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 0, 1, 1, 1], [0, 0, 0, 0, 0, 0, 0]];
let dumbbell = Tensor::from_vec(rows.concat(), [5, 7], &device)?.greater(0)?;
assert_eq!(dumbbell.split_touching(Connectivity::Eight, [2, 2], [1.0, 1.0])?.count()?, 2);
")]
    fn split_touching(
        &self,
        connectivity: Connectivity,
        min_distance: impl AsRef<[usize]>,
        spacing: impl AsRef<[f64]>,
    ) -> Result<Components<B, D>>
    where
        Self: Sized,
    {
        named("split_touching", || {
            let objects = split::objects(self.image(), connectivity, min_distance.as_ref(), spacing.as_ref())?;
            Ok(label(&objects, connectivity, None)?.0)
        })
    }
}

/// Seals [`ConnectedComponents`].
pub(crate) trait Labelled {
    fn image(&self) -> &RawTensor;
}

impl<B, const D: usize, K> Labelled for Tensor<B, D, K> {
    fn image(&self) -> &RawTensor {
        &self.raw
    }
}

impl<B: Backend, const D: usize> ConnectedComponents<B, D> for Tensor<B, D, Bool> {}
impl<B: Backend, const D: usize> ConnectedComponents<B, D> for Tensor<B, D, Int> {}
impl<B: Backend, const D: usize> ConnectedComponents<B, D> for Tensor<B, D, AnyKind> {}

/// Labels `image`. The statistics are missing if they were not asked for, or the image is empty.
fn label<B: Backend, const D: usize>(
    image: &RawTensor,
    connectivity: Connectivity,
    stats: Option<StatsSpec>,
) -> Result<(Components<B, D>, Option<Stats<B>>)> {
    let rank = connectivity.spatial_rank();
    ensure!(!image.dtype.is_float(), DType, "it takes a mask or integers, not {image}; compare or cast it first");
    check_without_channels(image, rank)?;
    let volumes = as_volumes(image, rank)?;
    let batch = &volumes.shape()[..1];
    if image.layout.is_empty() {
        let zeros = |shape| image.filled(shape, DType::I32, 0);
        return Ok((Components::new(zeros(image.shape())?, zeros(batch)?, rank), None));
    }
    stats.and_then(|stats| stats.capacity).map_or(Ok(()), |capacity| stats::check_capacity(batch[0], capacity))?;
    let found = image.device.run(&LabelSpec { connectivity, stats }, &[volumes.view()])?;
    let counts = image.output(found.counts, batch, DType::I32)?;
    let stats = found.stats.map(|columns| Stats::new(&counts, columns)).transpose()?;
    Ok((Components::new(image.output(found.labels, image.shape(), DType::I32)?, counts, rank), stats))
}
