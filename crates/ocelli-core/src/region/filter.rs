//! Filters on components. Each is a mask with a row per component and then one renumbering, so it needs no kernel.

use super::Rows;
use super::table::{Column, Table};
use crate::backend::Backend;
use crate::error::{ensure, named};
use crate::{AnyKind, Bool, Components, DType, Int, Result, ScatterOp, SortOrder, Tensor, TensorKind};

impl<B: Backend, const D: usize> Components<B, D> {
    /// Keeps the components where `keep` is true, and renumbers them in the same order.
    ///
    /// `keep` is `[N, max_count]`, or wider, as the statistics may be. The columns past an image's count are ignored.
    #[doc = example!("
let image = Tensor::from_vec(vec![0.6f32, 0.0, 0.9], [1, 3], &device)?;
let components = image.greater(0.5)?.connected_components(Connectivity::Four)?;
let confident = components.retain(&components.mean(&image)?.greater(0.8)?)?;
assert_eq!(confident.labels().to_vec::<i32>()?, [0, 0, 1]);
")]
    pub fn retain(&self, keep: &Tensor<B, 2, Bool>) -> Result<Self> {
        named("retain", || {
            let (images, used) = (self.counts().len(), self.max_count()?);
            self.labels().raw.check_same_device(&keep.raw)?;
            let fits = matches!(keep.dims(), [rows, columns] if rows == images && columns >= used);
            ensure!(fits, Shape, "{} must have a value per component, [{images}, {used}] or wider", keep.raw);
            keep.raw.check_indexable(images * used + 1, "values")?;
            let keep = keep.erase().slice(1, ..used)?.reshape([images * used])?;
            let image = Tensor::arange(0, images as i32, 1, &keep.device())?;
            let of_rows = image.unsqueeze::<2>(1)?.broadcast_to([images, used])?.reshape([images * used])?;
            self.renumber(&keep, &image.mul(used)?, &of_rows)
        })
    }

    /// Removes the components with fewer than `min_area` elements, and renumbers the rest.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, true, true], [1, 4], &device)?;
assert_eq!(mask.connected_components(Connectivity::Four)?.drop_small(2)?.labels().to_vec::<i32>()?, [0, 0, 1, 1]);
")]
    pub fn drop_small(&self, min_area: usize) -> Result<Self> {
        named("drop_small", || self.filter(false, |table, _| table.area.greater_equal(min_area)))
    }

    /// Keeps each image's `count` largest components, the lower label on a tie, and renumbers them.
    #[doc = example!("
let mask = Tensor::from_vec(vec![true, false, true, true], [1, 4], &device)?;
assert_eq!(mask.connected_components(Connectivity::Four)?.keep_largest(1)?.labels().to_vec::<i32>()?, [0, 0, 1, 1]);
")]
    pub fn keep_largest(&self, count: usize) -> Result<Self> {
        named("keep_largest", || self.filter(false, |table, images| places_by_area(table, images)?.less(count)))
    }

    /// Keeps each image's `count` largest components of each class, the lower label on a tie, and renumbers them.
    ///
    /// `classes` is an image of integers in the shape of the labels, usually the one that was labelled by value. A
    /// component's class is the value at its last element.
    #[doc = example!("
let organs = Tensor::from_vec(vec![1u8, 0, 1, 1, 2], [1, 5], &device)?;
let largest = organs.connected_components(Connectivity::Four)?.keep_largest_per_class(1, &organs)?;
assert_eq!(largest.labels().greater(0)?.if_else(&organs, 0)?.to_vec::<u8>()?, [0, 0, 1, 1, 2]);
")]
    pub fn keep_largest_per_class<K: TensorKind>(&self, count: usize, classes: &Tensor<B, D, K>) -> Result<Self> {
        named("keep_largest_per_class", || {
            let (labels, classes) = (&self.labels().raw, &classes.raw);
            labels.check_same_device(classes)?;
            ensure!(!classes.dtype.is_float(), DType, "classes are integers, not {classes}; cast them first");
            let fits = labels.shape() == classes.shape();
            ensure!(fits, Shape, "the labels {labels} and the classes {classes} differ in shape");
            if labels.layout.is_empty() {
                return Ok(self.clone());
            }
            let of_rows = Rows::new(&self.stacked()?, self.count()?)?.fold(
                &classes.reshape(&[1, classes.layout.len()])?,
                0,
                ScatterOp::Set,
            )?;
            self.filter(false, |table, images| largest_per_class(count, table, images, &of_rows.squeeze(0)?))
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
        named("clear_border", || self.filter(true, |table, _| self.enclosed(table)))
    }

    /// Whether each component of a table with bounds stays clear of its image's border.
    pub(crate) fn enclosed(&self, table: &Table) -> Result<Column<Bool>> {
        let (rank, mut bounds) = (self.spatial_rank, table.bounds.clone().expect("the bounds were taken"));
        if rank == 3 && table.starts.len() > 1 {
            let in_z = Tensor::from_slice(&[0, 0, 1, 0, 0, 1], [6], &bounds.device())?;
            bounds = bounds.sub(table.images()?.mul(table.depth)?.unsqueeze::<2>(1)?.mul(in_z)?)?;
        }
        let edges = self.labels().shape().iter().rev().take(rank).map(|&side| (side as i64 - 1).into());
        let edges = Column::<Int>::new(bounds.raw.vector(DType::I32, edges)?);
        let clear = bounds.slice(1, ..rank)?.greater(0)?.and(bounds.slice(1, 3..3 + rank)?.less(edges)?)?;
        clear.all_axis(1)?.squeeze(1)
    }

    /// Keeps the rows that `choose` picks, given the table and each row's image.
    fn filter(&self, bounds: bool, choose: impl FnOnce(&Table, &Column) -> Result<Column<Bool>>) -> Result<Self> {
        let table = self.table(bounds || self.counts().len() > 1, false)?;
        let images = table.images()?;
        self.renumber(&choose(&table, &images)?, &table.starts, &images)
    }

    /// Keeps the rows where `keep` is true. `starts` has each image's first row, and `images` each row's image.
    fn renumber(&self, keep: &Column<Bool>, starts: &Column, images: &Column) -> Result<Self> {
        let led = Tensor::concat([&Tensor::zeros([1], DType::Bool, &keep.device())?, keep], 0)?.raw;
        // Entry `i` is the number of kept rows before row `i`.
        let kept = Column::<Int>::new(led.cumsum(0, DType::I32)?);
        let (mut numbers, mut counts) = (kept.slice(0, 1..)?, self.counts().erase());
        if counts.len() == 1 {
            counts = kept.gather_padded(0, &counts)?;
        } else {
            let earlier = kept.gather_padded(0, starts)?;
            counts = kept.gather_padded(0, &starts.add(counts)?)?.sub(&earlier)?;
            numbers = numbers.sub(earlier.gather_padded(0, images)?)?;
        }
        Ok(self.subset(self.paint(starts, &keep.if_else(&numbers, 0)?, 0)?, counts.raw))
    }
}

/// Each component's place among those of its image, from 0 for the largest.
fn places_by_area(table: &Table, images: &Column) -> Result<Column> {
    let by_area = table.area.argsort(0, SortOrder::Descending)?;
    if table.starts.len() == 1 {
        return by_area.argsort(0, SortOrder::Ascending);
    }
    let by_image = by_area.gather_padded(0, &images.gather_padded(0, &by_area)?.argsort(0, SortOrder::Ascending)?)?;
    by_image.argsort(0, SortOrder::Ascending)?.sub(table.starts.gather_padded(0, images)?)
}

/// Whether each component is among the `count` largest of its image and its class.
fn largest_per_class(count: usize, table: &Table, images: &Column, classes: &Column<AnyKind>) -> Result<Column<Bool>> {
    let by_area = table.area.argsort(0, SortOrder::Descending)?;
    let by_class = by_area.gather_padded(0, &classes.gather_padded(0, &by_area)?.argsort(0, SortOrder::Ascending)?)?;
    let order = by_class.gather_padded(0, &images.gather_padded(0, &by_class)?.argsort(0, SortOrder::Ascending)?)?;
    // In this order a row goes if the one `count` before it is of the same image and class.
    let count = count.min(order.len());
    let (earlier, later) = (order.slice(0, ..order.len() - count)?, order.slice(0, count..)?);
    let other_class = classes.gather_padded(0, &earlier)?.not_equal(classes.gather_padded(0, &later)?)?;
    let stays = images.gather_padded(0, &earlier)?.not_equal(images.gather_padded(0, &later)?)?.or(other_class)?;
    Tensor::ones(order.dims(), DType::Bool, &order.device())?.scatter_padded(0, &later, stays, ScatterOp::Set)
}
