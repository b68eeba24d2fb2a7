//! What one erosion or dilation is handed.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Border, Scalar};

/// One pass: `output[p]` is the extremum of `input[p + offset]` over the footprint's offsets. NaN wins.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphSpec {
    /// Whether this erodes or dilates.
    pub extremum: Extremum,
    /// The offsets, with the anchor and any mirroring already applied.
    pub footprint: Footprint,
    /// What lies outside the image; see [`Border::source`].
    pub border: Border,
    /// The value outside the image under [`Border::Constant`]. The image's dtype holds it exactly.
    pub border_value: Scalar,
}

/// Which end of the order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extremum {
    /// An erosion.
    Min,
    /// A dilation.
    Max,
}

/// A horizontal run of offsets: `x..x + width` in the row `y` of the plane `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chord {
    /// The offset in depth.
    pub z: isize,
    /// The offset in height.
    pub y: isize,
    /// The first offset in width.
    pub x: isize,
    /// The number of offsets, at least 1.
    pub width: usize,
}

/// Equal chords in adjacent rows of one plane: a rectangle of offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// The first row.
    pub top: Chord,
    /// The number of rows, at least 1.
    pub height: usize,
}

/// The set cells of a structuring element, as offsets from the output's position.
///
/// It is never empty, and need not hold the offset 0. Core folds an element that is larger than the image into an
/// equivalent one, so no offset is farther from 0 than the image's size on its axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Footprint(Arc<[Chord]>);

impl Footprint {
    /// The union of `chords`, of which there is at least one.
    pub(crate) fn new(mut chords: Vec<Chord>) -> Self {
        chords.sort_unstable();
        chords.dedup_by(|next, kept| {
            let joins = (next.z, next.y) == (kept.z, kept.y) && next.x <= kept.x + kept.width as isize;
            if joins {
                kept.width = kept.width.max((next.x - kept.x) as usize + next.width);
            }
            joins
        });
        Self(chords.into())
    }

    /// The longest horizontal runs, in row-major order.
    pub fn chords(&self) -> &[Chord] {
        &self.0
    }

    /// The same offsets as disjoint rectangles, in row-major order of their corners. A flat rectangle is one block.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        let mut continued_by: HashMap<Chord, usize> = HashMap::new();
        for &chord in self.chords() {
            let index = continued_by.remove(&chord).unwrap_or_else(|| {
                blocks.push(Block { top: chord, height: 0 });
                blocks.len() - 1
            });
            blocks[index].height += 1;
            continued_by.insert(Chord { y: chord.y + 1, ..chord }, index);
        }
        blocks
    }

    /// Each offset as `[z, y, x]`, in row-major order.
    pub fn offsets(&self) -> impl Iterator<Item = [isize; 3]> + Clone {
        self.chords().iter().flat_map(|&Chord { z, y, x, width }| (x..x + width as isize).map(move |x| [z, y, x]))
    }

    /// The range of the offsets along z, y and x.
    pub fn reach(&self) -> [RangeInclusive<isize>; 3] {
        let firsts = self.chords().iter().map(|chord| [chord.z, chord.y, chord.x]);
        let lasts = self.chords().iter().map(|chord| [chord.z, chord.y, chord.x + chord.width as isize - 1]);
        std::array::from_fn(|axis| {
            let least = firsts.clone().fold(isize::MAX, |least, first| least.min(first[axis]));
            least..=lasts.clone().fold(least, |greatest, last| greatest.max(last[axis]))
        })
    }

    /// The footprint with every offset negated.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let mirror = |&Chord { z, y, x, width }| Chord { z: -z, y: -y, x: 1 - x - width as isize, width };
        Self(self.chords().iter().rev().map(mirror).collect())
    }
}
