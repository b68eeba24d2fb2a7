//! The kernels for pictures.

mod filter;
mod grey;
mod letterbox;
mod median;
mod sweep;
#[cfg(test)]
mod tests;
mod warp;

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, FrameOp, Stop};

use crate::cpu::{Cpu, Input};

pub(crate) fn route(cpu: &Cpu, op: &FrameOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    let first = inputs[0];
    Ok(vec![match *op {
        FrameOp::Filter(ref spec) => filter::filter(cpu, first, spec),
        FrameOp::Median { side, border, fill } => median::median(cpu, first, side, border, fill),
        FrameOp::Warp(ref spec) => warp::warp(cpu, first, spec),
        FrameOp::Letterbox { ref warp, canvas, corner, fill } => {
            letterbox::letterbox(cpu, first, warp, canvas, corner, fill)
        }
        FrameOp::Grey => grey::grey(cpu, [first, inputs[1], inputs[2]]),
        _ => Err(Stop::UNSUPPORTED),
    }?])
}
