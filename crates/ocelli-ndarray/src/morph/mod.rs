//! Erosion and dilation, as one running minimum over a stream of rows.
//!
//! [`plan`] breaks a footprint into a few steps, each the minimum of some shifted rows. [`stream`] feeds the padded
//! image through them, and the [`arena`] keeps only the rows that a later step will read. [`keys`] and [`bits`] are the
//! vector loops, for numbers and for masks. Both reverse the order on the way in for a dilation, so only the minimum is
//! ever taken.
//!
//! The time goes into loads and stores, and not into comparisons. So a rectangle's [`mod@column`] is taken on the way
//! in, a [`chain`] of the last steps stays in registers, and the commonest [`small`] elements bypass the stream.
//!
//! A footprint that is large beside the image would make the stream keep more rows than the image has. So it is first
//! [`split`] into smaller ones.

#![expect(clippy::needless_range_loop, reason = "loops of constant length unroll, so that a block stays in registers")]

mod arena;
mod bits;
mod chain;
mod column;
mod keys;
mod order;
mod plan;
mod shape;
mod slot;
mod small;
mod split;
mod stream;
mod sweep;
#[cfg(test)]
mod tests;
mod vector;

use std::cmp::Reverse;

use ocelli_core::backend::{Attempt, MorphSpec};
use ocelli_core::{DType, HostData};
use smallvec::SmallVec;

use self::keys::Pass;
use self::shape::Images;
use self::small::Small;
use self::stream::Stream;
use crate::cpu::{Cpu, Input};
use crate::dense::dense;

/// Applies `passes` in turn to `[N, D, H, W, C]`. Only a pass's input and output are alive at a time.
pub(crate) fn morph(cpu: &Cpu, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<HostData> {
    let mut current = dense(cpu, image)?;
    let mut runs = passes.chunk_by(|first, second| first == second).peekable();
    while let Some(run) = runs.next() {
        let spec = &run[0];
        let images = Images { cpu, dims: image.dims(), dtype: image.dtype, border: spec.border };
        let (factors, repeats) = split::factors(&images, &spec.footprint, run.len());
        for (index, chords) in factors.iter().enumerate() {
            if let Some(small) = Small::new(&images, chords) {
                for _ in 0..repeats {
                    current = keys::apply(Pass::Small(&small), spec, &current)?;
                }
                continue;
            }
            let mut streams: SmallVec<[Stream; 1]> = SmallVec::new();
            split::for_each_piece(&images, chords, &mut |piece| streams.push(Stream::new(&images, piece)));
            // With the largest arena first, the others find its memory in the pool.
            streams.sort_by_key(|stream| Reverse(stream.arena_words()));
            let ends_sequence = index + 1 == factors.len() && runs.peek().is_none();
            for later in (0..repeats).rev() {
                current = match image.dtype {
                    DType::Bool if later == 0 && ends_sequence => bits::apply::<bool>(&streams, spec, &current)?,
                    DType::Bool => bits::apply::<u64>(&streams, spec, &current)?,
                    _ => keys::apply(Pass::Streams(&streams), spec, &current)?,
                };
            }
        }
    }
    Ok(current)
}
