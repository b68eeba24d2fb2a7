//! Turns a footprint into programs for the tile kernel.
//!
//! The kernel keeps a *table* of a tile and its margin, each of whose cells is the minimum of a window of the image.
//! Chords are taken from the narrowest up (Urbach and Wilkinson, 2008). The window doubles until it is at least half a
//! chord, and two overlapping *taps* then cover the chord. So a rectangle takes about `log2(width * height)` steps, and
//! a disk one or two for each row. A footprint whose margin is too large for the table is cut into pieces.

use std::collections::BTreeMap;
use std::ops::Range;

use ocelli_core::backend::{Chord, Footprint};

use super::tile::{LOAD, Step, TAP, TILE_WORDS, WIDEN};
use crate::bits::BITS;
use crate::launch::UNITS;

/// The most words across a tile: a warp then reads 128 adjacent bytes, and a full tile is square.
const TILE_COLUMNS: usize = 32;

/// The most words of a table, of which there are two: a margin of 32 words each way, in 32 KiB. Not tuned on a card.
const MAX_TABLE_WORDS: usize = 4 * TILE_WORDS;

/// From this many equal chords on, one more widening to their exact width costs less than a second tap for each.
/// A widening covers the margin too and ends in a barrier, so it counts as three taps. Not tuned on a card.
const CHORDS_PER_WIDENING: usize = 3;

/// The loop iterations of a unit after which a launch takes no further piece, and the most chords of a piece. Together
/// they keep within lavapipe's 65,535 iterations.
const ITERATIONS_PER_LAUNCH: usize = 30_000;
const CHORDS_PER_PIECE: usize = 8192;

/// A rectangle of words.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) columns: usize,
    pub(super) rows: usize,
}

/// How an image lies in words and tiles.
pub(super) struct Shape {
    pub(super) lane_bits: u32,
    pub(super) row_words: usize,
    pub(super) tile: Extent,
    /// The words that a table may take.
    pub(super) capacity: usize,
    channels: usize,
}

impl Shape {
    pub(super) fn new(row_len: usize, height: usize, channels: usize, lane_bits: u32, shared_bytes: usize) -> Self {
        let row_words = row_len.div_ceil(BITS / lane_bits as usize);
        let columns = row_words.div_ceil(row_words.div_ceil(TILE_COLUMNS));
        let tile = Extent { columns, rows: height.min(TILE_WORDS / columns) };
        Self { lane_bits, row_words, tile, capacity: MAX_TABLE_WORDS.min(shared_bytes / 8), channels }
    }

    /// The elements in a word.
    pub(super) fn lanes(&self) -> usize {
        BITS / self.lane_bits as usize
    }

    /// The table that a piece of this many offsets needs.
    fn table(&self, width: usize, height: usize) -> Extent {
        let margin = ((width - 1) * self.channels).div_ceil(self.lanes());
        Extent { columns: self.tile.columns + margin, rows: self.tile.rows + height - 1 }
    }

    /// The width and height of pieces whose table fits. The side that adds most to the table is halved first.
    fn piece(&self, mut width: usize, mut height: usize) -> [usize; 2] {
        loop {
            let table = self.table(width, height);
            if table.columns * table.rows <= self.capacity {
                return [width, height];
            } else if table.columns * self.tile.rows > table.rows * self.tile.columns {
                width = width.div_ceil(2);
            } else {
                height = height.div_ceil(2);
            }
        }
    }
}

/// One trip of the image through the tile kernel.
pub(super) struct Stage {
    pub(super) table: Extent,
    steps: Vec<Step>,
    /// The steps of each launch. A later launch goes on from the output of the one before.
    pub(super) launches: Vec<Range<usize>>,
}

/// The stages that, one after the other, make a pass. A box is separable under every border.
pub(super) fn stages(footprint: &Footprint, shape: &Shape) -> Vec<Stage> {
    let [zs, ys, xs] = footprint.reach();
    let [depth, height, width] = [&zs, &ys, &xs].map(|range| range.end().abs_diff(*range.start()) + 1);
    let chords = footprint.chords();
    if chords.len() != depth * height || chords.iter().any(|chord| chord.width != width) {
        return vec![Stage::new(chords, shape)];
    }
    let point = Chord { z: 0, y: 0, x: 0, width: 1 };
    let row = Chord { z: if depth == 1 { *zs.start() } else { 0 }, x: *xs.start(), width, ..point };
    let mut factors: Vec<Vec<Chord>> = if width == 1 || height == 1 || shape.piece(width, height) == [width, height] {
        vec![ys.map(|y| Chord { y, ..row }).collect()]
    } else {
        vec![vec![row], ys.map(|y| Chord { y, ..point }).collect()]
    };
    if depth > 1 {
        factors.push(zs.map(|z| Chord { z, ..point }).collect());
    }
    factors.iter().map(|chords| Stage::new(chords, shape)).collect()
}

/// A chord within its piece. The order puts narrow ones first, and those of a rectangle side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    width: usize,
    x: usize,
    y: usize,
}

impl Stage {
    fn new(chords: &[Chord], shape: &Shape) -> Self {
        let (mut left, mut top, mut right, mut bottom) = (isize::MAX, isize::MAX, isize::MIN, isize::MIN);
        for chord in chords {
            (left, right) = (left.min(chord.x), right.max(chord.x + chord.width as isize));
            (top, bottom) = (top.min(chord.y), bottom.max(chord.y + 1));
        }
        let [width, height] = shape.piece(right.abs_diff(left), bottom.abs_diff(top));

        let mut pieces: BTreeMap<[isize; 3], Vec<Part>> = BTreeMap::new();
        for chord in chords {
            let y = chord.y.abs_diff(top) % height;
            let (mut start, end) = (chord.x, chord.x + chord.width as isize);
            while start < end {
                let x = start.abs_diff(left) % width;
                let part = Part { width: end.abs_diff(start).min(width - x), x, y };
                pieces.entry([chord.z, chord.y - y as isize, start - x as isize]).or_default().push(part);
                start += part.width as isize;
            }
        }

        let mut stage = Self { table: shape.table(width, height), steps: Vec::new(), launches: Vec::new() };
        let (mut first, mut iterations) = (0, 0);
        for ([z, y, x], mut parts) in pieces {
            parts.sort_unstable();
            for parts in parts.chunks(CHORDS_PER_PIECE) {
                let start = stage.steps.len();
                if iterations > ITERATIONS_PER_LAUNCH {
                    stage.launches.push(first..start);
                    (first, iterations) = (start, 0);
                }
                stage.steps.push([LOAD, z as u32, y as u32, (x * shape.channels as isize) as u32]);
                stage.cover(parts, shape);
                iterations += stage.steps[start..].iter().map(|step| stage.iterations(step, shape)).sum::<usize>();
            }
        }
        stage.launches.push(first..stage.steps.len());
        stage
    }

    /// Makes the steps part of a longer program, in which the launches then count. Equal neighbours share theirs.
    pub(super) fn place_in(&mut self, program: &mut Vec<Step>) {
        if !program.ends_with(&self.steps) {
            program.extend(&self.steps);
        }
        let start = program.len() - self.steps.len();
        self.launches.iter_mut().for_each(|steps| *steps = start + steps.start..start + steps.end);
    }

    /// Whether the stage reads the image only once.
    pub(super) fn is_one_piece(&self) -> bool {
        self.steps[1..].iter().all(|step| step[0] != LOAD)
    }

    /// Adds the steps that take the minimum over `parts` from a table that was just loaded.
    fn cover(&mut self, parts: &[Part], shape: &Shape) {
        let (row_bits, pixel_bits) = (self.table.columns * BITS, shape.channels * shape.lane_bits as usize);
        let mut step = |kind, x: usize, y: usize| self.steps.push([kind, (y * row_bits + x * pixel_bits) as u32, 0, 0]);
        let (mut window_width, mut window_height) = (1, 1);
        let mut left_over = parts.len();
        for equals in parts.chunk_by(|a, b| a.width == b.width) {
            let width = equals[0].width;
            let enough = if equals.len() < CHORDS_PER_WIDENING { width.div_ceil(2) } else { width };
            while window_width < enough {
                let growth = window_width.min(width - window_width);
                step(WIDEN, growth, 0);
                window_width += growth;
            }
            for block in equals.chunk_by(|a, b| a.x == b.x && a.y + 1 == b.y) {
                // A window never shrinks, so only the last rectangle may make it taller.
                left_over -= block.len();
                while left_over == 0 && 2 * window_height < block.len() {
                    step(WIDEN, 0, window_height);
                    window_height *= 2;
                }
                for y in windows(block.len(), window_height) {
                    windows(width, window_width).for_each(|x| step(TAP, block[0].x + x, block[0].y + y));
                }
            }
        }
    }

    /// The most loop iterations that a step costs a unit.
    fn iterations(&self, step: &Step, shape: &Shape) -> usize {
        let cells = (self.table.columns * self.table.rows).div_ceil(UNITS);
        match step[0] {
            LOAD => 2 + cells * (2 + shape.lanes()),
            WIDEN => 2 + cells,
            _ => 2,
        }
    }
}

/// The starts of the fewest windows that cover `0..len`.
fn windows(len: usize, window: usize) -> impl Iterator<Item = usize> {
    (0..len - window).step_by(window).chain([len - window])
}
