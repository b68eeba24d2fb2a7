//! The coordinates of a mask's true elements. Stretches without one are skipped a vector at a time.

use ocelli_core::HostData;
use ocelli_core::backend::Attempt;

use crate::cpu::{Cpu, Input};
use crate::dense::for_each_block;
use crate::pool;

pub(crate) fn nonzero(cpu: &Cpu, mask: Input<'_>, capacity: usize) -> Attempt<HostData> {
    /// Flags that are tested for all being false at once.
    const STRETCH: usize = 32;
    let shape = mask.layout.shape();
    let mut coordinates = pool::take::<i32>(capacity * shape.len())?;
    let mut rows = coordinates.chunks_exact_mut(shape.len());
    for_each_block(cpu, &[mask], 0..mask.layout.len(), &mut |positions, [flags, ..]| {
        let stretches = flags.chunks(STRETCH).zip(positions.step_by(STRETCH));
        for (flags, start) in stretches.filter(|(flags, _)| flags.iter().fold(0, |any, &flag| any | flag) != 0) {
            let found = flags.iter().zip(start as u32..).filter(|(flag, _)| **flag != 0);
            for ((_, mut position), row) in found.zip(&mut rows) {
                for (coordinate, &size) in row.iter_mut().zip(shape).rev() {
                    (*coordinate, position) = ((position % size as u32) as i32, position / size as u32);
                }
            }
        }
    });
    rows.for_each(|row| row.fill(-1));
    Ok(pool::share(coordinates))
}
