//! The kernels for seeds, and what grows from them.
//!
//! [`reconstruct`] and [`watershed`] share one [`flood`], which works on [`keys`] in a walled [`grid`].

mod expand;
mod flood;
mod grid;
mod keys;
mod peaks;
mod reconstruct;
mod roots;
#[cfg(test)]
mod tests;
mod watershed;

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, SegmentOp, Stop};

use crate::cpu::{Cpu, Input};

pub(crate) fn route(cpu: &Cpu, op: &SegmentOp, x: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(vec![match *op {
        SegmentOp::Reconstruct { connectivity, method } => {
            reconstruct::reconstruct(cpu, x[0], x[1], connectivity, method)
        }
        SegmentOp::Peaks { reach } => peaks::peaks(cpu, x[0], x[1], reach),
        SegmentOp::Watershed { connectivity } => watershed::watershed(cpu, [x[0], x[1], x[2]], connectivity),
        SegmentOp::ExpandLabels { weights, limit } => expand::expand_labels(cpu, x[0], weights, limit),
        _ => Err(Stop::UNSUPPORTED),
    }?])
}
