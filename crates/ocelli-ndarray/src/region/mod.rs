//! Numbers and measures the regions of a label image: runs, statistics, folds of a second image, and least rectangles.
//!
//! All of them read the labels once, as runs, so they cost little more than that read.

mod fold;
mod ids;
mod rects;
mod runs;
mod scan;
mod stats;
mod table;
#[cfg(test)]
mod tests;

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, RegionOp, Stop};

pub(crate) use self::fold::fold;
pub(crate) use self::rects::min_area_rects;
pub(crate) use self::stats::{Region, Wanted, columns, measure};
pub(crate) use self::table::{look_up, measure_stack};
use crate::cpu::{Cpu, Input};

pub(crate) fn route(cpu: &Cpu, op: &RegionOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    match op {
        RegionOp::NumberIds => ids::number_ids(cpu, inputs[0]),
        RegionOp::Runs => runs::runs(cpu, inputs[0]),
        _ => Err(Stop::UNSUPPORTED),
    }
}
