//! Label images that were made elsewhere: their ids are numbered for the work, and given back in the results.

use super::Rows;
use crate::axes::{as_volumes, check_without_channels};
use crate::backend::{Backend, Op, ReduceOp, RegionOp, ScatterOp};
use crate::compose::Step;
use crate::error::{ensure, named};
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, integers};
use crate::{Components, DType, HostData, Int, Result, SortOrder, Tensor, TensorKind};

impl<B: Backend, const D: usize> Components<B, D> {
    /// The components of an existing label image, such as a model's instances: one for each id but 0.
    ///
    /// The ids may be of any integer dtype, however large or sparse, and an id in several pieces is one component.
    /// [`labels`](Self::labels) numbers each image's ids from 1 in rising order. [`ids`](Self::ids),
    /// [`id_image`](Self::id_image) and the [region table](Self::region_table) give the ids themselves, also after a
    /// filter.
    ///
    /// `spatial_rank` is 2 or 3, and settles the axes as a connectivity does for
    /// [labelling](crate::ConnectedComponents). A negative id is an error, so the least of signed ids is read back.
    #[doc = example!("
let cells = Tensor::from_vec(vec![4_000_000_000u32, 7, 0, 4_000_000_000], [1, 4], &device)?;
let components = Components::from_labels(&cells, 2)?;
assert_eq!(components.labels().to_vec::<i32>()?, [2, 1, 0, 2]);
assert_eq!(components.drop_small(2)?.id_image()?.to_vec::<u32>()?, [4_000_000_000, 0, 0, 4_000_000_000]);
")]
    pub fn from_labels<K: TensorKind>(ids: &Tensor<B, D, K>, spatial_rank: usize) -> Result<Self> {
        let [labels, counts] = named("from_labels", || number(&ids.raw, spatial_rank))?;
        Ok(Self::new(labels, counts, spatial_rank).with_ids(Some(Tensor::new(ids.raw.clone()))))
    }

    /// Each component's id, `[N, max_count]`: the one that it was [given](Self::from_labels), or else its label.
    #[doc = example!("
let cells = Tensor::from_vec(vec![90u8, 7, 0, 90], [1, 4], &device)?;
assert_eq!(Components::from_labels(&cells, 2)?.ids()?.to_vec::<u8>()?, [7, 90]);
")]
    pub fn ids(&self) -> Result<Tensor<B, 2, Int>> {
        Tensor::from_operation("ids", || {
            let ids = &self.id_source().raw;
            if ids.layout.is_empty() {
                return ids.filled(&[self.counts().len(), 0], ids.dtype, 0);
            }
            let rows = Rows::new(&self.volumes()?, self.max_count()?)?;
            Ok(rows.fold(&as_volumes(ids, self.spatial_rank)?, 0, ScatterOp::Set)?.raw)
        })
    }

    /// The labels with each component's [id](Self::ids) in their place, in the dtype of the ids.
    #[doc = example!("
let cells = Tensor::from_vec(vec![90u8, 7, 0, 90], [1, 4], &device)?;
assert_eq!(Components::from_labels(&cells, 2)?.keep_largest(1)?.id_image()?.to_vec::<u8>()?, [90, 0, 0, 90]);
")]
    pub fn id_image(&self) -> Result<Tensor<B, D, Int>> {
        named("id_image", || self.labels().greater(0)?.if_else(self.id_source(), 0))
    }
}

/// The labels and the counts of an image of ids.
fn number(ids: &RawTensor, rank: usize) -> Result<[RawTensor; 2]> {
    ensure!(matches!(rank, 2 | 3), InvalidArgument, "a label image has 2 or 3 spatial axes, not {rank}");
    ensure!(ids.dtype.is_int(), DType, "the ids of a label image are integers, not {ids}; label or cast it first");
    check_without_channels(ids, rank)?;
    let volumes = as_volumes(ids, rank)?;
    let outputs = [(ids.shape(), DType::I32), (&volumes.shape()[..1], DType::I32)];
    if ids.layout.is_empty() {
        return Ok([ids.filled(outputs[0].0, DType::I32, 0)?, ids.filled(outputs[1].0, DType::I32, 0)?]);
    }
    let images = volumes.reshape(&[volumes.shape()[0], ids.layout.len() / volumes.shape()[0]])?;
    if ids.dtype.is_signed() {
        let least = images.reduce(ReduceOp::Min, None, None)?.scalar()?.whole();
        ensure!(least >= 0, InvalidArgument, "{ids} holds the negative id {least}; the background is 0");
    }
    ids.compute_many(&Op::Region(RegionOp::NumberIds), &[images.view()], outputs)
}

/// Sorts each image, counts the places where its values rise, and sends the counts back to where the values were.
pub(super) fn compose(ids: &RawTensor) -> Result<Vec<RawTensor>> {
    let ids = Step::<2>::new(ids.clone());
    let order = ids.argsort(1, SortOrder::Ascending)?;
    let sorted = ids.gather_padded(1, &order)?;
    let before = sorted.pad_constant([[0, 0], [1, 0]], 0)?.slice(1, ..ids.shape()[1])?;
    let numbers = Step::<2>::new(sorted.not_equal(before)?.raw.cumsum(1, DType::I32)?);
    Ok(vec![numbers.scatter_padded(1, &order, &numbers, ScatterOp::Set)?.raw, numbers.max_axis(1)?.raw])
}

pub(super) fn reference(ids: Input<'_>) -> Result<Vec<HostData>> {
    let (mut labels, mut counts) = (Vec::new(), Vec::new());
    for image in integers(ids)?.chunks(ids.layout.shape()[1]) {
        let mut distinct = try_collect(image.iter().copied())?;
        distinct.retain(|&id| id != 0);
        distinct.sort_unstable();
        distinct.dedup();
        labels.try_reserve(image.len())?;
        labels.extend(image.iter().map(|&id| distinct.partition_point(|&other| other <= id) as i32));
        counts.push(distinct.len() as i32);
    }
    Ok(vec![labels.into(), counts.into()])
}
