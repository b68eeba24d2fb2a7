//! The runs of one block with their labels, whether they were found by rows or by pairs of rows.

use std::ops::Range;

use fearless_simd::Level;
use ocelli_core::Result;

use super::block::Block;
use super::pairs::{self, Pairs};
use super::runs::Runs;
use super::tally::tally;
use super::{Found, Labeller, forest, join, paint};
use crate::pool::Scratch;
use crate::simd::dispatch;

pub(super) struct Labelled {
    tables: Tables,
    /// The label of each run.
    pub labels: Scratch<u32>,
}

enum Tables {
    Rows(Runs),
    Pairs(Pairs),
}

impl Labelled {
    /// Labels the runs of `block`, and notes each of its images in `found`.
    ///
    /// The statistics leave out an image's `skipped` first rows, and take the next as row `origin`.
    pub fn new(
        labeller: &Labeller<'_>,
        block: Block<'_>,
        skipped: usize,
        origin: usize,
        found: &mut Found,
    ) -> Result<Self> {
        let &Labeller { cpu, max_steps, height, measures } = labeller;
        let (level, image_rows, plane) = (cpu.level(), block.image_rows(), [height, block.width]);
        if block.is_paired {
            let pairs = dispatch!(level, simd => Pairs::find(simd, block))?;
            let (labels, count) = dispatch!(level, simd => pairs::label(simd, &pairs))?;
            let regions = found.push(count, measures)?;
            if measures {
                let rows = (skipped..image_rows).map(|row| pairs.row(row));
                dispatch!(level, _ => tally(rows, &labels, origin, plane, regions));
            }
            return Ok(Self { tables: Tables::Pairs(pairs), labels });
        }
        let runs = dispatch!(level, simd => Runs::find(simd, block))?;
        let mut labels = dispatch!(level, simd => join::join(simd, &runs, block, max_steps))?;
        let mut first_run = 1;
        for image in 0..block.images {
            let rows = image * image_rows + skipped..(image + 1) * image_rows;
            let last_run = if image + 1 < block.images { runs.before_row(rows.end) } else { runs.count };
            let regions = found.push(forest::number(&mut labels, first_run..last_run + 1), measures)?;
            if measures {
                let rows = runs.words(rows).map(|words| runs.row_at(words.start));
                dispatch!(level, _ => tally(rows, &labels, origin, plane, regions));
            }
            first_run = last_run + 1;
        }
        Ok(Self { tables: Tables::Rows(runs), labels })
    }

    /// The numbers of the runs from the first row of a layer on.
    pub fn runs_from(&self, row: usize) -> Range<usize> {
        match &self.tables {
            Tables::Rows(runs) => runs.before_row(row) + 1..runs.count + 1,
            Tables::Pairs(pairs) => pairs.before_row(row) + 1..pairs.count + 1,
        }
    }

    /// Writes `rows`, which begin a layer.
    pub fn paint(&self, level: Level, rows: Range<usize>, output: &mut [u32]) -> Result<()> {
        match &self.tables {
            Tables::Rows(runs) => dispatch!(level, simd => paint::paint(simd, runs, &self.labels, rows, output)),
            Tables::Pairs(pairs) => {
                dispatch!(level, simd => paint::paint_pairs(simd, pairs, &self.labels, rows, output))?
            }
        }
        Ok(())
    }
}
