//! Labelling by flood fill, and statistics element by element.

use super::reduce::members;
use super::{Input, filled, integers};
use crate::backend::{LabelSpec, Labels, StatsColumns, StatsSpec};
use crate::{HostData, Result};

pub(super) fn label(image: Input<'_>, spec: &LabelSpec) -> Result<Labels<HostData>> {
    let [_, depth, height, width] = image.dims();
    let values = integers(image)?;
    let is_neighbour =
        |step: &[isize; 3]| step.iter().filter(|&&step| step != 0).count() <= spec.connectivity.max_steps();
    let steps: Vec<_> = (0..27).map(|n| [n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1]).filter(is_neighbour).collect();
    let neighbour = |index: usize, [dz, dy, dx]: [isize; 3]| {
        let along = |position: usize, step, size| position.checked_add_signed(step).filter(|&moved| moved < size);
        let (z, y, x) = (index / width / height, index / width % height, index % width);
        Some((along(z, dz, depth)? * height + along(y, dy, height)?) * width + along(x, dx, width)?)
    };

    let (mut labels, mut counts) = (filled(0i32, values.len())?, Vec::new());
    let size = depth * height * width;
    for (labels, values) in labels.chunks_mut(size).zip(values.chunks(size)) {
        let mut count = 0;
        for first in 0..size {
            if values[first] == 0 || labels[first] != 0 {
                continue;
            }
            count += 1;
            labels[first] = count;
            let mut front = vec![first];
            while let Some(index) = front.pop() {
                for next in steps.iter().filter_map(|&step| neighbour(index, step)) {
                    if values[next] == values[first] && labels[next] == 0 {
                        labels[next] = count;
                        front.push(next);
                    }
                }
            }
        }
        counts.push(count);
    }
    let stats = spec.stats.map(|stats| measure(&labels, image.dims(), &stats)).transpose()?;
    Ok(Labels { labels: labels.into(), counts: counts.into(), stats })
}

pub(super) fn measure(labels: &[i32], shape: [usize; 4], spec: &StatsSpec) -> Result<StatsColumns<HostData>> {
    let [images, depth, height, width] = shape;
    let capacity = spec.capacity.unwrap_or_else(|| labels.iter().fold(1, |most, &label| most.max(label as usize)));
    let (mut area, mut bounds, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    for indices in members(labels, images, capacity)? {
        let axes = [(1, width), (width, height), (width * height, depth)];
        let along = axes.map(|(stride, size)| indices.iter().map(move |index| (index / stride % size) as i32));
        area.push(indices.len() as i32);
        bounds.extend(along.clone().map(|coordinates| coordinates.min().unwrap_or(0)));
        bounds.extend(along.clone().map(|coordinates| coordinates.max().unwrap_or(0)));
        sums.extend(along.map(|coordinates| coordinates.map(i64::from).sum::<i64>()));
    }
    let (bounds, sums) = (spec.bounds.then(|| bounds.into()), spec.sums.then(|| sums.into()));
    Ok(StatsColumns { capacity, area: area.into(), bounds, sums })
}
