//! Erosion and dilation, as one running minimum over a stream of rows.
//!
//! [`plan`] breaks a footprint into a few steps, each the minimum of some shifted rows. [`stream`] feeds the padded
//! image through them, and the [`arena`] keeps only the rows that a later step will read. [`keys`] and [`bits`] are the
//! vector loops, for numbers and for masks. Both reverse the order on the way in for a dilation, so only the minimum is
//! ever taken.
//!
//! The time goes into loads and stores, and not into comparisons. So a rectangle's [`mod@column`] is taken on the way
//! in, a [`chain`] of the last steps stays in registers, and the 3x3 [`square`] bypasses the stream.

#![expect(clippy::needless_range_loop, reason = "loops of constant length unroll, so that a block stays in registers")]

mod arena;
mod bits;
mod chain;
mod column;
mod keys;
mod order;
mod plan;
mod slot;
mod square;
mod stream;
mod sweep;
#[cfg(test)]
mod tests;
mod vector;

use std::borrow::Cow;

use ocelli_core::backend::{Attempt, Chord, MorphSpec};
use ocelli_core::{Border, DType, HostData};

use self::keys::Pass;
use self::square::Square;
use self::stream::Stream;
use crate::cpu::{Cpu, Input};
use crate::dense::dense;

/// Applies `passes` in turn to `[N, D, H, W, C]`. Only a pass's input and output are alive at a time.
pub(crate) fn morph(cpu: &Cpu, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<HostData> {
    let dims = image.dims();
    let mut current = dense(cpu, image)?;
    let mut runs = passes.chunk_by(|first, second| first == second).peekable();
    while let Some(run) = runs.next() {
        let spec = &run[0];
        let (chords, repeats) = match grown_box(spec, run.len(), dims) {
            Some(chords) => (Cow::Owned(chords), 1),
            None => (Cow::Borrowed(spec.footprint.chords()), run.len()),
        };
        if let Some(square) = Square::new(cpu, dims, image.dtype, &chords, spec.border) {
            for _ in 0..repeats {
                current = keys::apply(Pass::Square(&square), spec, &current)?;
            }
            continue;
        }
        let stream = Stream::new(cpu, dims, image.dtype, &chords, spec.border);
        for later in (0..repeats).rev() {
            current = match image.dtype {
                DType::Bool if later == 0 && runs.peek().is_none() => bits::apply::<bool>(&stream, spec, &current)?,
                DType::Bool => bits::apply::<u64>(&stream, spec, &current)?,
                _ => keys::apply(Pass::Stream(&stream), spec, &current)?,
            };
        }
    }
    Ok(current)
}

/// The one box that does the work of `repeats` passes of `spec`, if there is one.
///
/// A box around the origin reaches each cell of its multiple along a path that leaves the image only if that cell is
/// outside, and only on that side. So a border that is the same at any depth cannot tell the two apart.
fn grown_box(spec: &MorphSpec, repeats: usize, [_, depth, height, width, _]: [usize; 5]) -> Option<Vec<Chord>> {
    if repeats == 1 || !matches!(spec.border, Border::Constant | Border::Replicate) {
        return None;
    }
    let (chords, reach) = (spec.footprint.chords(), spec.footprint.reach());
    let [planes, rows, columns] = reach.clone().map(Iterator::count);
    let is_box = chords.len() == planes * rows && chords.iter().all(|chord| chord.width == columns);
    if !is_box || !reach.iter().all(|offsets| offsets.contains(&0)) {
        return None;
    }
    let [zs, ys, xs] = std::array::from_fn(|axis| {
        let size = [depth, height, width][axis] as isize;
        let grow = |offset: &isize| offset.saturating_mul(repeats as isize).clamp(-size, size);
        grow(reach[axis].start())..=grow(reach[axis].end())
    });
    let (x, width) = (*xs.start(), xs.count());
    Some(zs.flat_map(|z| ys.clone().map(move |y| Chord { z, y, x, width })).collect())
}
