//! The tensor operations.

mod copy;
pub(crate) mod scan;

pub(crate) use copy::{copy, filled};
use ocelli_core::backend::{Attempt, Op, Stop};

use crate::gpu::Input;
use crate::{Buffer, Gpu};

pub(crate) fn compute(gpu: &Gpu, op: &Op, inputs: &[Input<'_>]) -> Attempt<Buffer> {
    Ok(match *op {
        Op::Copy => copy(gpu, inputs[0])?,
        Op::RunningCount => scan::running_count(gpu, inputs[0])?,
        _ => return Err(Stop::UNSUPPORTED),
    })
}
