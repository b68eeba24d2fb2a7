//! Morphological reconstruction.

use std::cmp::Ordering::{Greater, Less};

use super::steps::{among_neighbours, until_stable};
use super::window::spread;
use super::{compute, volumes};
use crate::backend::{BinaryOp, SegmentOp};
use crate::compose::{Step, read_flag};
use crate::error::ensure;
use crate::host::try_collect;
use crate::raw::RawTensor;
use crate::reference::{Input, beats, scalars};
use crate::{AnyKind, Connectivity, DType, HostData, Result};

/// Which way a seed moves in [`reconstruct`](crate::Segmentation::reconstruct).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Reconstruction {
    /// The seed rises, and stays at or below the limit.
    #[default]
    Dilation,
    /// The seed falls, and stays at or above the limit.
    Erosion,
}

pub(super) fn run(
    seed: &RawTensor,
    limit: &RawTensor,
    connectivity: Connectivity,
    method: Reconstruction,
) -> Result<RawTensor> {
    seed.check_alike(limit)?;
    let inputs = volumes([seed, limit], connectivity.spatial_rank())?;
    for (name, input) in ["seed", "limit"].into_iter().zip(&inputs).filter(|_| seed.dtype.is_float()) {
        let values = Step::<4, AnyKind>::new(input.clone());
        ensure!(!read_flag(&values.not_equal(&values)?)?, InvalidArgument, "the {name} {seed} holds NaN");
    }
    compute(SegmentOp::Reconstruct { connectivity, method }, inputs.each_ref(), seed.shape(), seed.dtype)
}

/// Follows the definition. A round carries each value one element on, so there are as many as the longest path has.
pub(super) fn compose(
    seed: &RawTensor,
    limit: &RawTensor,
    connectivity: Connectivity,
    method: Reconstruction,
) -> Result<RawTensor> {
    let op = match (method, seed.dtype) {
        (Reconstruction::Dilation, DType::Bool) => BinaryOp::And,
        (Reconstruction::Erosion, DType::Bool) => BinaryOp::Or,
        (Reconstruction::Dilation, _) => BinaryOp::Minimum,
        (Reconstruction::Erosion, _) => BinaryOp::Maximum,
    };
    let clip = |values: &RawTensor| values.binary(op, limit.into()).map(Step::<4, AnyKind>::new);
    Ok(until_stable(clip(seed)?, |values| clip(&among_neighbours(values, connectivity, method)?.raw))?.raw)
}

pub(super) fn reference(
    seed: Input<'_>,
    limit: Input<'_>,
    connectivity: Connectivity,
    method: Reconstruction,
) -> Result<HostData> {
    let (limit, side) = (scalars(limit)?, if method == Reconstruction::Dilation { Greater } else { Less });
    let clip = |index: usize, value| if beats(value, limit[index], side) { limit[index] } else { value };
    let mut values = try_collect(scalars(seed)?.into_iter().enumerate().map(|(index, value)| clip(index, value)))?;
    spread(seed.dims(), connectivity, |from, to| {
        let offered = clip(to, values[from]);
        beats(offered, values[to], side).then(|| values[to] = offered).is_some()
    })?;
    HostData::from_scalars(seed.dtype, values.into_iter())
}
