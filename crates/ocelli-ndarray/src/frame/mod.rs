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
use crate::dense::dense;
use crate::resample::nearest;

pub(crate) fn route(cpu: &Cpu, op: &FrameOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    let first = inputs[0];
    Ok(vec![match *op {
        FrameOp::Filter(ref spec) => filter::filter(cpu, first, spec),
        FrameOp::Median { side, border, fill } => median::median(cpu, first, side, border, fill),
        FrameOp::Warp(ref spec) => warp::warp(cpu, first, spec),
        FrameOp::Nearest { size } => {
            let [_, shape @ ..]: [usize; 4] = first.dims();
            nearest(cpu, &dense(cpu, first)?, shape, size)
        }
        FrameOp::Letterbox { ref warp, canvas, corner, fill } => {
            letterbox::letterbox(cpu, first, warp, canvas, corner, fill)
        }
        FrameOp::Grey => grey::grey(cpu, first),
        _ => Err(Stop::UNSUPPORTED),
    }?])
}
