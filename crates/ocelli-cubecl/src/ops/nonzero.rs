//! The coordinates of true elements: a running count, and then a binary search in it for each row of the output.

use cubecl::prelude::*;
use ocelli_core::{DType, Layout, Result};

use super::scan::scan;
use super::sort::count_below;
use crate::gpu::Input;
use crate::launch::Grid;
use crate::{Buffer, Gpu};

pub(super) fn nonzero(gpu: &Gpu, mask: Input<'_>, capacity: usize) -> Result<Buffer> {
    let layout = Layout::contiguous(mask.layout.shape())?;
    let mut output = gpu.alloc(DType::I32, capacity.saturating_mul(layout.rank()))?;
    let counts = scan(gpu, mask, layout.len(), true)?.sums;
    gpu.launch(locate::expand, Grid::units(capacity), (&counts, (&counts, &layout), &mut output, capacity))?;
    Ok(output)
}

/// Only the shape and the strides of `mask` are used.
#[cube]
fn locate(counts: &Array<u32>, mask: &Tensor<u32>, output: &mut Array<u32>, capacity: usize) {
    if ABSOLUTE_POS < capacity {
        let index = count_below(counts, 0usize, counts.len(), ABSOLUTE_POS as u32, true);
        for axis in 0..mask.rank() {
            let coordinate = mask.coordinate(index, axis) as u32;
            output[ABSOLUTE_POS * mask.rank() + axis] = select(index < counts.len(), coordinate, 0xffff_ffffu32);
        }
    }
}
