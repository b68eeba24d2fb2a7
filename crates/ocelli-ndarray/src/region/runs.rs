//! Lists the runs of a label image. Each thread scans a strip of rows, and their lists are joined.

use ocelli_core::HostData;
use ocelli_core::backend::Attempt;
use ocelli_core::limits::MAX_INDEXED;

use super::scan::{GRAIN, LabelImages};
use crate::cpu::{Cpu, Input};
use crate::dense::dense;
use crate::jobs;

pub(super) fn runs(cpu: &Cpu, labels: Input<'_>) -> Attempt<Vec<HostData>> {
    let ([rows, width], data) = (labels.dims(), dense(cpu, labels)?);
    let labels = LabelImages { cpu, labels: data.as_slice()?, rows, width, capacity: MAX_INDEXED };
    let share = rows.div_ceil(cpu.threads(rows * width, GRAIN));
    let mut strips = jobs::run((0..rows).step_by(share), |first| {
        let (mut list, mut reserved) = (Vec::new(), Ok(()));
        labels.scan(0, first..rows.min(first + share), &mut |runs| {
            reserved = reserved.clone().and_then(|()| list.try_reserve(runs.len()));
            if reserved.is_ok() {
                list.extend(runs.iter().map(|run| [run.slot + 1, run.row, run.left, run.end].map(|it| it as i32)));
            }
        });
        Ok(reserved.map(|()| list)?)
    })?;
    let (count, mut list) = (strips.iter().map(Vec::len).sum::<usize>(), strips.remove(0));
    list.try_reserve_exact(count.max(1) - list.len()).map_err(ocelli_core::Error::from)?;
    strips.into_iter().for_each(|strip| list.extend(strip));
    list.resize(count.max(1), [0; 4]);
    Ok(vec![HostData::from_slice(&[count as i32])?, list.into_flattened().into()])
}
