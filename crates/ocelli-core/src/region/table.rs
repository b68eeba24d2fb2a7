//! Flat tables: one row for each component of a batch, image after image.
//!
//! A table `[N, max_count]` lets one busy image multiply the memory of all the others. These follow the total.

use crate::backend::{Backend, Op, StatsSpec};
use crate::device::Many;
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{Components, DType, Dyn, Int, Result, Tensor, TensorKind};

/// One value for each row of a table, or for each image.
pub(crate) type Column<K = Int> = Tensor<Dyn, 1, K>;

/// The statistics of a batch's components.
pub(crate) struct Table {
    /// Each image's first row.
    pub(crate) starts: Column,
    pub(crate) area: Column,
    /// Here and in the sums, z counts through the images.
    pub(crate) bounds: Option<Tensor<Dyn, 2, Int>>,
    pub(crate) sums: Option<Tensor<Dyn, 2, Int>>,
    /// The planes of one image.
    pub(crate) depth: usize,
}

impl Table {
    /// Each row's image. In a batch, the bounds must have been taken.
    pub(super) fn images(&self) -> Result<Column> {
        match &self.bounds {
            Some(bounds) if self.starts.len() > 1 => bounds.slice(1, 2..3)?.squeeze(1)?.div(self.depth),
            _ => Tensor::zeros(self.area.dims(), DType::I32, &self.area.device()),
        }
    }
}

impl<B: Backend, const D: usize> Components<B, D> {
    /// Measures the components, for which their total is read back.
    pub(crate) fn table(&self, bounds: bool, sums: bool) -> Result<Table> {
        measure(&self.volumes()?, &self.counts().erase(), self.count()?, bounds, sums)
    }

    /// The labels of a batch that is not empty as one volume `[1, N * D, H, W]`, in which label `i + 1` is row `i`.
    pub(super) fn stacked(&self) -> Result<RawTensor> {
        stack(&self.volumes()?, &sums_before(&self.counts().erase())?.raw)
    }

    /// Gives each element the entry of its component, whose row is counted from `starts`, or else `background`.
    pub(crate) fn paint<K: TensorKind>(
        &self,
        starts: &Column,
        entries: &Column<K>,
        background: i32,
    ) -> Result<RawTensor> {
        let (labels, dtype) = (&self.labels().raw, entries.dtype());
        let table = RawTensor::concat(&[&labels.filled(&[1], dtype, background)?, &entries.raw], 0)?;
        let images = labels.reshape(&[starts.len(), labels.layout.len() / starts.len().max(1)])?;
        let inputs = [images.view(), starts.raw.view(), table.view()];
        labels.compute(&Op::LookUp, &inputs, labels.shape(), dtype)
    }
}

fn measure(labels: &RawTensor, counts: &Column, rows: usize, bounds: bool, sums: bool) -> Result<Table> {
    let [images, depth, ..] = labels.view().dims::<4>();
    labels.check_indexable(rows + 1, "labels")?;
    labels.check_indexable(images * depth, "planes")?;
    let starts = sums_before(counts)?;
    let mut outputs = Vec::new().into_iter();
    if rows > 0 {
        let op = Op::MeasureStack { rows, bounds, sums };
        outputs = labels.device.run(&Many(&op), &[labels.view(), starts.raw.view()])?.into_iter();
        let expected = 1 + usize::from(bounds) + usize::from(sums);
        ensure!(outputs.len() == expected, Backend, "{op:?} gave {} outputs, not {expected}", outputs.len());
    }
    let mut column = |shape: &[usize], dtype| match outputs.next() {
        Some(output) => labels.output(output, shape, dtype),
        None => labels.filled(shape, dtype, 0),
    };
    Ok(Table {
        starts,
        area: Tensor::new(column(&[rows], DType::I32)?),
        bounds: bounds.then(|| column(&[rows, 6], DType::I32).map(Tensor::new)).transpose()?,
        sums: sums.then(|| column(&[rows, 3], DType::I64).map(Tensor::new)).transpose()?,
        depth,
    })
}

/// The sum of the counts before each one. They are few, so doubling will do, which needs no `CumSum` of the backend.
fn sums_before(counts: &Column) -> Result<Column> {
    let shifted = |column: &Column, by: usize| {
        let zeros = Tensor::zeros([by], DType::I32, &column.device())?;
        Tensor::concat([&zeros, &column.slice(0, ..column.len() - by)?], 0)
    };
    let (mut sums, mut covered) = (shifted(counts, counts.len().min(1))?, 1);
    while covered + 1 < sums.len() {
        sums = sums.add(shifted(&sums, covered)?)?;
        covered *= 2;
    }
    Ok(sums)
}

/// Labels `[N, M]` as numbers that run on through the images.
fn through_images(labels: &RawTensor, starts: &RawTensor) -> Result<RawTensor> {
    let (labels, starts) = (Tensor::<Dyn, 2, Int>::new(labels.clone()), Column::<Int>::new(starts.clone()));
    if starts.len() == 1 {
        return Ok(labels.raw);
    }
    Ok(labels.greater(0)?.if_else(&labels.add(starts.unsqueeze::<2>(1)?)?, 0)?.raw)
}

/// Labels `[N, D, H, W]` as one volume, with numbers that run on through the images.
fn stack(labels: &RawTensor, starts: &RawTensor) -> Result<RawTensor> {
    let [images, depth, height, width] = labels.view().dims();
    labels.check_indexable(labels.layout.len(), "elements")?;
    let numbers = through_images(&labels.reshape(&[images, depth * height * width])?, starts)?;
    numbers.reshape(&[1, images * depth, height, width])
}

/// The steps of [`Op::LookUp`].
pub(crate) fn look_up(labels: &RawTensor, starts: &RawTensor, table: &RawTensor) -> Result<RawTensor> {
    table.unsqueeze(0)?.gather(1, &through_images(labels, starts)?)
}

/// The steps of [`Op::MeasureStack`].
pub(crate) fn measure_stack(
    labels: &RawTensor,
    starts: &RawTensor,
    rows: usize,
    bounds: bool,
    sums: bool,
) -> Result<Vec<RawTensor>> {
    let stack = stack(labels, starts)?;
    let columns = labels.device.run(&StatsSpec { capacity: Some(rows), bounds, sums }, &[stack.view()])?;
    let column = |output: Option<_>, shape: &[usize], dtype| output.map(|output| labels.output(output, shape, dtype));
    let area = column(Some(columns.area), &[rows], DType::I32);
    let rest = [column(columns.bounds, &[rows, 6], DType::I32), column(columns.sums, &[rows, 3], DType::I64)];
    [area].into_iter().chain(rest).flatten().collect()
}
