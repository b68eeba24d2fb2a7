//! Measures the regions of a label image: statistics, folds of a second image, and least rectangles.
//!
//! All of them read the labels once, as runs, so they cost little more than that read.

mod fold;
mod rects;
mod scan;
mod stats;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use self::fold::fold;
pub(crate) use self::rects::min_area_rects;
pub(crate) use self::stats::{Region, Wanted, columns, measure};
pub(crate) use self::table::{look_up, measure_stack};

pub(crate) fn route(
    _cpu: &crate::Cpu,
    _op: &ocelli_core::backend::RegionOp,
    _inputs: &[crate::cpu::Input<'_>],
) -> ocelli_core::backend::Attempt<Vec<ocelli_core::HostData>> {
    Err(ocelli_core::backend::Stop::UNSUPPORTED)
}
