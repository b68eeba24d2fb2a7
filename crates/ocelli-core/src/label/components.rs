//! Labelled images. What can be asked of their components is in `region`.

use std::sync::OnceLock;

use crate::axes::as_volumes;
use crate::backend::Backend;
use crate::raw::RawTensor;
use crate::{ANY_RANK, Dyn, Int, Result, Tensor};

/// The labels of an image or a batch, with each image's count, on the device.
///
/// They come from [labelling](crate::ConnectedComponents), or from [an existing label image](Self::from_labels).
///
/// Results with a value per component are `[N, max_count]`: all batch axes count as one, a single image is a batch of
/// one, column `i` is label `i + 1`, and the columns past an image's count are zero. To size them,
/// [`max_count`](Self::max_count) is read back once. The filters read back [`count`](Self::count) in its place, and
/// their memory follows that total.
#[must_use]
pub struct Components<B, const D: usize> {
    labels: Tensor<B, D, Int>,
    counts: Tensor<B, 1, Int>,
    /// The label image that the components came from, if they did. No filter changes it.
    ids: Option<Tensor<B, D, Int>>,
    pub(crate) spatial_rank: usize,
    max_count: OnceLock<usize>,
    count: OnceLock<usize>,
}

clone_and_debug!(Components<B, D> { labels, counts, ids, spatial_rank, max_count, count });

impl<B: Backend, const D: usize> Components<B, D> {
    pub(crate) fn new(labels: RawTensor, counts: RawTensor, spatial_rank: usize) -> Self {
        let (max_count, count) = Default::default();
        Self { labels: Tensor::new(labels), counts: Tensor::new(counts), ids: None, spatial_rank, max_count, count }
    }

    pub(crate) fn with_ids(self, ids: Option<Tensor<B, D, Int>>) -> Self {
        Self { ids, ..self }
    }

    /// Some of these components, under new labels and with their ids.
    pub(crate) fn subset(&self, labels: RawTensor, counts: RawTensor) -> Self {
        Self::new(labels, counts, self.spatial_rank).with_ids(self.ids.clone())
    }

    /// These components without their static types, for steps that need be compiled only once.
    pub(crate) fn erased(&self) -> Components<Dyn, ANY_RANK> {
        let ids = self.ids.as_ref().map(|ids| Tensor::new(ids.raw.clone()));
        let plain = Components::new(self.labels.raw.clone(), self.counts.raw.clone(), self.spatial_rank);
        Components { ids, max_count: self.max_count.clone(), count: self.count.clone(), ..plain }
    }

    /// An image that has each component's id at its elements, and anything elsewhere.
    pub(crate) fn id_source(&self) -> &Tensor<B, D, Int> {
        self.ids.as_ref().unwrap_or(&self.labels)
    }

    /// Whether a component may be in several pieces.
    pub(crate) fn may_be_scattered(&self) -> bool {
        self.ids.is_some()
    }

    /// The `i32` labels, in the input's shape: 0 for the background, and 1..=count in each image.
    ///
    /// [`id_image`](Self::id_image) has the ids of an existing label image in their place.
    pub fn labels(&self) -> &Tensor<B, D, Int> {
        &self.labels
    }

    /// The labels alone.
    pub fn into_labels(self) -> Tensor<B, D, Int> {
        self.labels
    }

    /// `i32` `[N]`: each image's number of components.
    pub fn counts(&self) -> &Tensor<B, 1, Int> {
        &self.counts
    }

    /// The number of components in all images together. The first call reads it back.
    pub fn count(&self) -> Result<usize> {
        if self.counts.len() <= 1 { self.max_count() } else { remembered(&self.count, || self.counts.sum()?.item()) }
    }

    /// The greatest number of components in any image. The first call reads it back.
    pub fn max_count(&self) -> Result<usize> {
        remembered(&self.max_count, || match self.counts.len() {
            0 => Ok(0),
            1 => self.counts.item(),
            _ => self.counts.max()?.item(),
        })
    }

    /// The labels as `[N, D, H, W]`.
    pub(crate) fn volumes(&self) -> Result<RawTensor> {
        as_volumes(&self.labels.raw, self.spatial_rank)
    }
}

fn remembered(cell: &OnceLock<usize>, read: impl FnOnce() -> Result<usize>) -> Result<usize> {
    match cell.get() {
        Some(&known) => Ok(known),
        None => read().map(|value| *cell.get_or_init(|| value)),
    }
}
