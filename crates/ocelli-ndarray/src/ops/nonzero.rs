//! The coordinates of a mask's true elements, which are found 64 at a time.

use ocelli_core::HostData;
use ocelli_core::backend::Attempt;

use crate::bits::{WORD, nonzero_bits, set_bits};
use crate::cpu::{Cpu, Input};
use crate::dense::for_each_block;
use crate::pool;
use crate::simd::dispatch;

pub(crate) fn nonzero(cpu: &Cpu, mask: Input<'_>, capacity: usize) -> Attempt<HostData> {
    let later = &mask.layout.shape()[1..];
    let mut coordinates = pool::take::<i32>(capacity * mask.layout.rank())?;
    let mut rows = coordinates.chunks_exact_mut(mask.layout.rank());
    for_each_block(cpu, &[mask], 0..mask.layout.len(), &mut |positions, [flags, ..]| {
        dispatch!(cpu.level(), [as_avx2, as_sse2], simd => {
            for at in (0..flags.len()).step_by(WORD) {
                for (bit, row) in set_bits(nonzero_bits(simd, flags, at, flags.len())).zip(&mut rows) {
                    let mut position = (positions.start + at + bit) as u32;
                    for (coordinate, &size) in row[1..].iter_mut().zip(later).rev() {
                        (*coordinate, position) = ((position % size as u32) as i32, position / size as u32);
                    }
                    row[0] = position as i32;
                }
            }
        });
    });
    rows.for_each(|row| row.fill(-1));
    Ok(pool::share(coordinates))
}
