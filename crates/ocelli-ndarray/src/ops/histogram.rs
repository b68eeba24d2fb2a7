//! Counting values in bins. Each thread fills a table of its own, and the tables are added.

use bytemuck::{Pod, cast_slice};
use ocelli_core::backend::Attempt;
use ocelli_core::{HostData, Primitive, Result};

use super::each_native;
use super::number::convert;
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, dense, for_each_block};
use crate::{jobs, pool};

/// Guesses each value's bin as if the edges were evenly spaced, and searches only where the guess is wrong.
pub(crate) fn histogram(cpu: &Cpu, values: Input<'_>, edges: Input<'_>) -> Attempt<HostData> {
    fn count<T: Primitive + Pod>(
        cpu: &Cpu,
        values: Input<'_>,
        range: std::ops::Range<usize>,
        edges: &[T],
    ) -> Result<Vec<i32>> {
        let (last, least) = (edges.len() - 1, convert::<T, f64>(edges[0]));
        let scale = last as f64 / (convert::<T, f64>(edges[last]) - least);
        let mut counts = pool::zeroed(edges.len())?;
        for_each_block(cpu, &[values], range, &mut |_, [values, ..]| {
            for &value in cast_slice::<_, T>(values) {
                let guess = last.min(((convert::<T, f64>(value) - least) * scale) as u32 as usize);
                let is_right = edges[guess] <= value && edges.get(guess + 1).is_none_or(|&next| value < next);
                counts[if is_right { guess } else { edges.partition_point(|&edge| edge <= value) - 1 }] += 1;
            }
        });
        Ok(counts)
    }
    let (edges, len) = (dense(cpu, edges)?, values.layout.len());
    let part = len.div_ceil(cpu.threads(len, GRAIN.max(edges.len())));
    let partials = jobs::run((0..len).step_by(part), |start| {
        let range = start..len.min(start + part);
        Ok(each_native!(values.dtype, T => count::<T>(cpu, values, range, edges.as_slice()?)))
    })?;
    let mut totals = pool::zeroed::<i32>(edges.len())?;
    for partial in partials {
        totals.iter_mut().zip(partial?).for_each(|(total, count)| *total += count);
    }
    Ok(pool::share(totals))
}
