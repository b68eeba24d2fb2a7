//! The kernels for a model's masks. Each reads or writes the masks once, and memory sets its speed.

mod bounds;
mod overlap;
mod pack;
#[cfg(test)]
mod tests;
mod upsample;

use ocelli_core::HostData;
use ocelli_core::backend::{Attempt, MaskOp, Stop};

use crate::cpu::{Cpu, Input};
use crate::dense::dense;

pub(crate) fn route(cpu: &Cpu, op: &MaskOp, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
    Ok(match *op {
        MaskOp::Pack => vec![pack::pack(cpu, &Stack::new(cpu, inputs[0])?)?],
        MaskOp::Bounds => vec![bounds::bounds(cpu, &Stack::new(cpu, inputs[0])?)?],
        MaskOp::Overlap { metric } => vec![overlap::overlap(cpu, [inputs[0], inputs[1]], metric)?],
        MaskOp::Suppress { metric, threshold, capacity } => {
            overlap::suppress(cpu, inputs[0], inputs[1], metric, threshold, capacity)?
        }
        MaskOp::Upsample { size, threshold } => vec![upsample::upsample(cpu, inputs[0], inputs[1], size, threshold)?],
        _ => return Err(Stop::UNSUPPORTED),
    })
}

/// How many places of a mask are read at once. From memory, four take 0.6 times as long as one.
const STREAMS: usize = 4;

/// Each of `rows` at least once, in groups whose rows lie far apart.
#[inline(always)]
fn streams(rows: usize) -> impl Iterator<Item = [usize; STREAMS]> {
    let apart = rows.div_ceil(STREAMS);
    (0..apart).map(move |first| std::array::from_fn(|stream| (first + stream * apart).min(rows - 1)))
}

/// Dense masks of one size, with a byte for each pixel.
struct Stack {
    pixels: HostData,
    count: usize,
    height: usize,
    width: usize,
}

impl Stack {
    fn new(cpu: &Cpu, masks: Input<'_>) -> Attempt<Self> {
        let &[.., height, width] = masks.layout.shape() else { return Err(Stop::UNSUPPORTED) };
        Ok(Self { pixels: dense(cpu, masks)?, count: masks.layout.len() / (height * width), height, width })
    }

    /// The pixels of one mask.
    fn area(&self) -> usize {
        self.height * self.width
    }

    fn mask(&self, index: usize) -> &[u8] {
        &self.pixels.as_bytes()[index * self.area()..][..self.area()]
    }
}
