//! Runs: the form in which a label image is read back, at a cost that follows its outlines and not its area.

use crate::backend::{Op, RegionOp};
use crate::compose::{Step, read_count};
use crate::device::Many;
use crate::error::{bail, ensure};
use crate::raw::RawTensor;
use crate::reference::{Input, elements, filled};
use crate::{DType, HostData, Result};

/// A stretch of one label in a row.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub(super) z: u32,
    pub(super) y: u32,
    pub(super) left: u32,
    /// The column after the last.
    pub(super) end: u32,
}

/// The runs of a volume, label after label.
pub(super) struct Runs {
    runs: Vec<Run>,
    /// Entry `i` is where the runs of label `i + 1` begin, and the last entry is their number.
    starts: Vec<u32>,
}

impl Runs {
    /// Reads the runs of a volume `[1, D, H, W]` that has each of the labels `1..=count`, and at least one.
    pub(super) fn read(labels: &RawTensor, count: usize) -> Result<Self> {
        let [_, depth, height, width] = labels.view().dims();
        let listed = list(&labels.reshape(&[depth * height, width])?)?;
        let listed = listed.as_slice::<i32>()?.as_chunks::<4>().0;

        // A counting sort, in which each label's start moves on to that of the next.
        let mut starts = filled(0u32, count + 2)?;
        listed.iter().for_each(|&[label, ..]| starts[(label as usize).min(count) + 1] += 1);
        let is_whole = starts[1] == 0 && !starts[2..].contains(&0) && listed.iter().all(|run| run[0] as usize <= count);
        ensure!(is_whole, Backend, "the runs are not those of the labels 1 to {count}");
        (2..starts.len()).for_each(|label| starts[label] += starts[label - 1]);
        let mut runs = filled(Run::default(), listed.len())?;
        for run in listed {
            let [label, row, left, end] = run.map(i32::cast_unsigned);
            let place = &mut starts[label as usize];
            runs[*place as usize] = Run { z: row / height as u32, y: row % height as u32, left, end };
            *place += 1;
        }
        starts.pop();
        Ok(Self { runs, starts })
    }

    /// Each label's runs, in row-major order.
    pub(super) fn by_label(&self) -> impl ExactSizeIterator<Item = &[Run]> {
        self.starts.windows(2).map(|ends| &self.runs[ends[0] as usize..ends[1] as usize])
    }
}

/// Runs [`RegionOp::Runs`], whose first output gives the size of the second, and downloads that.
fn list(labels: &RawTensor) -> Result<HostData> {
    let outputs = labels.device.run(&Many(&Op::Region(RegionOp::Runs)), &[labels.view()])?;
    let Ok([count, runs]) = <[_; 2]>::try_from(outputs) else { bail!(Backend, "Runs must give 2 outputs") };
    let count = labels.output(count, &[1], DType::I32)?.scalar()?.whole() as usize;
    labels.output(runs, &[count.max(1), 4], DType::I32)?.download()
}

/// Lists the elements that differ from their left neighbour, and those that differ from their right one.
pub(super) fn compose(labels: &RawTensor) -> Result<Vec<RawTensor>> {
    let labels = Step::<2>::new(labels.clone());
    let (width, is_set, padded) = (labels.shape()[1], labels.not_equal(0)?, labels.pad_constant([[0, 0], [1, 1]], 0)?);
    let is_first = labels.not_equal(padded.slice(1, ..width)?)?.and(&is_set)?.raw;
    let is_last = labels.not_equal(padded.slice(1, 2..)?)?.and(&is_set)?.raw;
    let count = Step::<0>::new(is_first.count_true()?);
    let capacity = read_count(&count)?.max(1);
    let (firsts, lasts) = (Step::<2>::new(is_first.nonzero(capacity)?), Step::<2>::new(is_last.nonzero(capacity)?));
    let places = firsts.slice(1, ..1)?.affine(width, firsts.slice(1, 1..)?)?;
    let owners = labels.reshape([labels.len(), 1])?.gather_padded(0, &places)?;
    Ok(vec![count.raw, Step::concat([&owners, &firsts, &lasts.slice(1, 1..)?.add(1)?], 1)?.raw])
}

pub(super) fn reference(labels: Input<'_>) -> Result<Vec<HostData>> {
    let mut runs = Vec::new();
    for (row, labels) in (0..).zip(elements::<i32>(labels)?.chunks(labels.layout.shape()[1])) {
        let mut left = 0;
        for run in labels.chunk_by(i32::eq) {
            let end = left + run.len() as i32;
            runs.try_reserve(1)?;
            runs.extend((run[0] != 0).then_some([run[0], row, left, end]));
            left = end;
        }
    }
    let count = runs.len();
    runs.resize(count.max(1), [0; 4]);
    Ok(vec![vec![count as i32].into(), runs.into_flattened().into()])
}
