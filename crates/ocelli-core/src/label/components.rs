//! Labelled images, and what can be asked of their components.
//!
//! Every filter is a mask with a row per component, followed by one renumbering, so a backend needs no kernel for it.

use std::sync::OnceLock;

use super::{Stats, StatsOptions, as_volumes, stats};
use crate::backend::{Backend, Op, ReduceOp, StatsSpec};
use crate::error::{ensure, named};
use crate::limits::MAX_RECT_SIDE;
use crate::raw::{Argument, RawTensor};
use crate::{Bool, DType, Float, Int, Result, SortOrder, Tensor, TensorKind};

/// The labels of an image or a batch, with each image's count, on the device.
///
/// Results with a value per component are `[N, max_count]`: a single image is a batch of one, column `i` is label
/// `i + 1`, and the columns past an image's count are zero. To size them, [`max_count`](Self::max_count) is read back
/// once; nothing else is.
#[must_use]
pub struct Components<B, const D: usize> {
    labels: Tensor<B, D, Int>,
    counts: Tensor<B, 1, Int>,
    spatial_rank: usize,
    max_count: OnceLock<usize>,
}

clone_and_debug!(Components<B, D> { labels, counts, spatial_rank, max_count });

macro_rules! label_folds {
    ($($(#[$doc:meta])* $name:ident: $op:ident => $kind:ty, $read:ty, $output:literal;)+) => {$(
        $(#[$doc])*
        #[doc = example!(concat!(
            "let image = Tensor::from_vec(vec![1, 4, 0, 7], [1, 4], &device)?;\n",
            "let components = image.greater(0)?.connected_components(Connectivity::Four)?;\n",
            "assert_eq!(components.", stringify!($name), "(&image)?.to_vec::<", stringify!($read), ">()?, ", $output, ");"
        ))]
        pub fn $name<K: TensorKind>(&self, values: &Tensor<B, D, K>) -> Result<Tensor<B, 2, $kind>> {
            Tensor::from_operation(stringify!($name), || self.fold(ReduceOp::$op, &values.raw))
        }
    )+};
}

impl<B: Backend, const D: usize> Components<B, D> {
    pub(super) fn new(labels: RawTensor, counts: RawTensor, spatial_rank: usize) -> Self {
        Self { labels: Tensor::new(labels), counts: Tensor::new(counts), spatial_rank, max_count: OnceLock::new() }
    }

    /// The `i32` labels, in the input's shape: 0 for the background, and 1..=count in each image.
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

    /// Reads back the number of components in all images together.
    pub fn count(&self) -> Result<usize> {
        if self.counts.len() == 1 { self.max_count() } else { self.counts.sum()?.item() }
    }

    /// The greatest number of components in any image. The first call reads it back.
    pub fn max_count(&self) -> Result<usize> {
        if let Some(&known) = self.max_count.get() {
            return Ok(known);
        }
        let read = match self.counts.len() {
            0 => 0,
            1 => self.counts.item()?,
            _ => self.counts.max()?.item()?,
        };
        Ok(*self.max_count.get_or_init(|| read))
    }

    /// Takes the statistics of the components, as they are after any filter.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, true, true], [1, 4], &device)?;
let large = mask.connected_components(Connectivity::Four)?.drop_small(2)?;
assert_eq!(large.stats(StatsOptions::default())?.to_vec()?[0].centroid.unwrap().x, 2.5);
")]
    pub fn stats(&self, options: StatsOptions) -> Result<Stats<B>> {
        named("stats", || {
            let (spec, counts) = (options.spec()?, &self.counts.raw);
            let capacity = spec.capacity.map_or_else(|| self.max_count(), Ok)?.max(1);
            stats::check_capacity(self.counts.len(), capacity)?;
            if self.labels.is_empty() {
                return Stats::zeros(counts, capacity, spec);
            }
            let spec = StatsSpec { capacity: Some(capacity), ..spec };
            Stats::new(counts, counts.device.run(&spec, &[self.volumes()?.view()])?)
        })
    }

    label_folds! {
        /// The sum of `values` over each component, in the dtype of [`Tensor::sum`].
        sum: Sum => K::Sum, i64, "[5, 7]";
        /// The mean of `values` over each component, in the dtype of [`Tensor::mean`].
        mean: Mean => Float, f32, "[2.5, 7.0]";
        /// The least of `values` in each component. NaN wins.
        min: Min => K, i32, "[1, 7]";
        /// The greatest of `values` in each component. NaN wins.
        max: Max => K, i32, "[4, 7]";
    }

    /// The least rectangle around each 2-D component's pixel centres: `f32` `[N, max_count, 5]`.
    ///
    /// Rows are [`BoxFormat::Rotated`](crate::BoxFormat::Rotated), with the angle in `(-π/4, π/4]`. Of rectangles
    /// with equal areas, the most upright is taken, and then the one with the positive angle.
    #[doc = example!("
let block = Tensor::<_, 2, Bool>::ones([2, 5], DType::Bool, &device)?;
let rects = block.connected_components(Connectivity::Four)?.min_area_rects()?;
assert_eq!(rects.to_vec::<f32>()?, [2.0, 0.5, 4.0, 1.0, 0.0]);
")]
    pub fn min_area_rects(&self) -> Result<Tensor<B, 3>> {
        Tensor::from_operation("min_area_rects", || {
            let (labels, volumes) = (&self.labels.raw, self.volumes()?);
            ensure!(self.spatial_rank == 2, Shape, "the components of {labels} are 3-D");
            let [images, _, height, width] = volumes.view().dims();
            ensure!(height.max(width) <= MAX_RECT_SIDE, Limit, "a side of {labels} is longer than {MAX_RECT_SIDE}");
            let (planes, capacity) = (volumes.reshape(&[images, height, width])?, self.max_count()?);
            labels.compute(&Op::MinAreaRects { capacity }, &[planes.view()], &[images, capacity, 5], DType::F32)
        })
    }

    /// Keeps the components where `keep`, which is `[N, max_count]`, is true, and renumbers them in the same order.
    #[doc = example!("
let image = Tensor::from_vec(vec![0.6f32, 0.0, 0.9], [1, 3], &device)?;
let components = image.greater(0.5)?.connected_components(Connectivity::Four)?;
let confident = components.retain(&components.mean(&image)?.greater(0.8)?)?;
assert_eq!(confident.labels().to_vec::<i32>()?, [0, 0, 1]);
")]
    pub fn retain(&self, keep: &Tensor<B, 2, Bool>) -> Result<Self> {
        named("retain", || {
            let (keep, expected) = (&keep.raw, [self.counts.len(), self.max_count()?]);
            self.labels.raw.check_same_device(keep)?;
            ensure!(keep.shape() == expected, Shape, "{keep} must have a value per component, {expected:?}");
            let keep = with_background(keep, false)?;
            let kept_so_far = keep.compute(&Op::RunningCount, &[keep.view()], keep.shape(), DType::I32)?;
            let counts = kept_so_far.gather(1, &self.counts.raw.unsqueeze(1)?)?.reshape(self.counts.shape())?;
            let labels = self.paint(&keep.if_else(&kept_so_far, Argument::Scalar(0.into()))?)?;
            Ok(Self::new(labels, counts, self.spatial_rank))
        })
    }

    /// Removes the components with fewer than `min_area` elements, and renumbers the rest.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, true, true], [1, 4], &device)?;
assert_eq!(mask.connected_components(Connectivity::Four)?.drop_small(2)?.labels().to_vec::<i32>()?, [0, 0, 1, 1]);
")]
    pub fn drop_small(&self, min_area: usize) -> Result<Self> {
        named("drop_small", || self.retain(&self.areas()?.greater_equal(min_area)?))
    }

    /// Keeps each image's `count` largest components, the lower label on a tie, and renumbers them.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, true, true], [1, 4], &device)?;
assert_eq!(mask.connected_components(Connectivity::Four)?.keep_largest(1)?.labels().to_vec::<i32>()?, [0, 0, 1, 1]);
")]
    pub fn keep_largest(&self, count: usize) -> Result<Self> {
        named("keep_largest", || {
            let places = self.areas()?.argsort(1, SortOrder::Descending)?.argsort(1, SortOrder::Ascending)?;
            self.retain(&places.less(count)?)
        })
    }

    /// Removes the components that touch the border of their image, and renumbers the rest.
    #[doc = example!("
let mut cells = vec![false; 9];
(cells[0], cells[4]) = (true, true);
let components = Tensor::from_vec(cells, [3, 3], &device)?.connected_components(Connectivity::Four)?;
assert_eq!(components.clear_border()?.labels().to_vec::<i32>()?, [0, 0, 0, 0, 1, 0, 0, 0, 0]);
")]
    pub fn clear_border(&self) -> Result<Self> {
        named("clear_border", || self.retain(&self.enclosed()?))
    }

    /// Whether each component stays clear of its image's border.
    pub(super) fn enclosed(&self) -> Result<Tensor<B, 2, Bool>> {
        let (rank, stats) = (self.spatial_rank, self.stats(StatsOptions::default().centroid(false))?);
        let bounds = stats.bounds().expect("bounds were asked for").slice(1, ..self.max_count()?)?;
        let edges = self.labels.shape().iter().rev().take(rank).map(|&side| (side as i64 - 1).into());
        let edges = Tensor::<B, 1, Int>::new(self.labels.raw.vector(DType::I32, edges)?);
        let clear = bounds.slice(2, ..rank)?.greater(0)?.and(bounds.slice(2, 3..3 + rank)?.less(edges)?)?;
        clear.all_axis(2)?.squeeze(2)
    }

    /// Gives each element the entry of its label in `table`, which is `[N, 1 + max_count]`.
    pub(super) fn paint(&self, table: &RawTensor) -> Result<RawTensor> {
        let elements = self.labels.shape().iter().rev().take(self.spatial_rank).product();
        table.gather(1, &self.labels.raw.reshape(&[self.counts.len(), elements])?)?.reshape(self.labels.shape())
    }

    fn volumes(&self) -> Result<RawTensor> {
        as_volumes(&self.labels.raw, self.spatial_rank)
    }

    fn areas(&self) -> Result<Tensor<B, 2, Int>> {
        self.stats(StatsOptions::default().bounds(false).centroid(false))?.area().slice(1, ..self.max_count()?)
    }

    fn fold(&self, op: ReduceOp, values: &RawTensor) -> Result<RawTensor> {
        let labels = &self.labels.raw;
        labels.check_same_device(values)?;
        ensure!(labels.shape() == values.shape(), Shape, "the labels {labels} and the values {values} differ in shape");
        let (volumes, values, capacity) = (self.volumes()?, as_volumes(values, self.spatial_rank)?, self.max_count()?);
        let (inputs, shape) = ([volumes.view(), values.view()], [self.counts.len(), capacity]);
        labels.compute(&Op::ReduceLabels { op, capacity }, &inputs, &shape, op.output_dtype(values.dtype))
    }
}

/// Puts a column for label 0 before a mask `[N, max_count]`.
pub(super) fn with_background(mask: &RawTensor, background: bool) -> Result<RawTensor> {
    RawTensor::concat(&[&mask.filled(&[mask.shape()[0], 1], DType::Bool, background)?, mask], 1)
}
