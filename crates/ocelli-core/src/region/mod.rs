//! What can be asked of labelled components: ids, statistics, folds, rectangles, filters and the region table.

mod filter;
pub(crate) mod fold;
mod ids;
mod properties;
pub(crate) mod rects;
mod runs;
pub(crate) mod stats;
pub(crate) mod table;

pub use properties::{RegionProperty, RegionTable, RegionTableOptions};
pub use stats::{Bounds, Centroid, ComponentStats, Stats, StatsOptions};

use crate::backend::{Attempt, RegionOp, ScatterOp};
use crate::compose::{Recipe, Step, full};
use crate::raw::RawTensor;
use crate::reference::{Input, filled};
use crate::{AnyKind, DType, HostData, Result, Scalar};

/// Each element's row in a table `[N, capacity]`. It is a stray index for those that have none.
struct Rows {
    rows: Step<2>,
    capacity: usize,
}

impl Rows {
    fn new(labels: &RawTensor, capacity: usize) -> Result<Self> {
        let images = labels.shape()[0];
        Ok(Self { rows: Step::<2>::new(labels.reshape(&[images, labels.layout.len() / images])?).sub(1)?, capacity })
    }

    /// Folds `values`, of one image or of all, into a table that begins as `start`.
    fn fold(&self, values: &RawTensor, start: impl Into<Scalar>, op: ScatterOp) -> Result<Step<2, AnyKind>> {
        let [images, size] = self.rows.dims();
        let values = Step::<2, AnyKind>::new(values.reshape(&[values.shape()[0], size])?);
        full(&values.raw, [images, self.capacity], values.dtype(), start)?.scatter_padded(1, &self.rows, values, op)
    }

    fn areas(&self) -> Result<Step<2, AnyKind>> {
        self.fold(&self.rows.raw.filled(self.rows.shape(), DType::I32, 1)?, 0, ScatterOp::Add)
    }
}

/// For the references: the flat indices of each label's elements, for every image in turn, as `[N, capacity]` lists.
fn members(labels: &[i32], images: usize, capacity: usize) -> Result<Vec<Vec<usize>>> {
    let mut members = filled(Vec::new(), images * capacity)?;
    for (index, &label) in labels.iter().enumerate() {
        if (1..=capacity).contains(&(label as usize)) {
            members[index / (labels.len() / images) * capacity + label as usize - 1].push(index);
        }
    }
    Ok(members)
}

pub(crate) fn reference(op: &RegionOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(match op {
        RegionOp::NumberIds => ids::reference(inputs[0]),
        RegionOp::Runs => runs::reference(inputs[0]),
    }?)
}

pub(crate) fn recipe(op: &RegionOp) -> Option<Recipe<'_, Vec<RawTensor>>> {
    match op {
        RegionOp::NumberIds => Recipe::from_primitives(|x| ids::compose(&x[0])),
        RegionOp::Runs => Recipe::from_primitives(|x| runs::compose(&x[0])),
    }
}
