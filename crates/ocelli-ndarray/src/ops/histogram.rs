//! Counting values in bins. Each thread fills a table of its own, and the tables are added.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use ocelli_core::backend::Attempt;
use ocelli_core::{HostData, Primitive, Result};

use super::each_native;
use super::number::convert;
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, dense, for_each_block};
use crate::{jobs, pool};

pub(crate) fn histogram(cpu: &Cpu, values: Input<'_>, edges: Input<'_>) -> Attempt<HostData> {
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

fn count<T: Primitive + Pod>(cpu: &Cpu, values: Input<'_>, range: Range<usize>, edges: &[T]) -> Result<Vec<i32>> {
    let (last, least) = (edges.len() - 1, convert::<T, f64>(edges[0]));
    let scale = last as f64 / (convert::<T, f64>(edges[last]) - least);
    // A guess as if the edges were evenly spaced, and a search only where that is wrong.
    let bin = |value: T| {
        let guess = last.min(((convert::<T, f64>(value) - least) * scale) as u32 as usize);
        let is_right = edges[guess] <= value && edges.get(guess + 1).is_none_or(|&next| value < next);
        if is_right { guess } else { edges.partition_point(|&edge| edge <= value) - 1 }
    };
    let mut counts = pool::zeroed(edges.len())?;
    if size_of::<T>() > 2 || range.len() < 1 << (8 * size_of::<T>().min(2)) {
        for_each_block(cpu, &[values], range, &mut |_, [values, ..]| {
            cast_slice::<_, T>(values).iter().for_each(|&value| counts[bin(value)] += 1);
        });
        return Ok(counts);
    }
    // Short integers are counted by value, and then each value's bin is found once.
    let tallies =
        if size_of::<T>() == 1 { tally::<u8, 4>(cpu, values, range) } else { tally::<u16, 1>(cpu, values, range) }?;
    for (bits, &count) in (0u32..).zip(tallies.iter()).filter(|(_, count)| **count > 0) {
        counts[bin(convert(bits))] += count;
    }
    Ok(counts)
}

/// How often each pattern of bits occurs. Neighbours go to different `TABLES`, so that equal ones need not wait for
/// each other.
fn tally<U: Pod + Into<usize>, const TABLES: usize>(
    cpu: &Cpu,
    values: Input<'_>,
    range: Range<usize>,
) -> Result<Vec<i32>> {
    let patterns = 1 << (8 * size_of::<U>());
    let mut tallies = pool::zeroed(TABLES * patterns)?;
    for_each_block(cpu, &[values], range, &mut |_, [values, ..]| {
        let (tallies, (groups, rest)) =
            (&mut tallies[..TABLES << (8 * size_of::<U>())], cast_slice::<_, U>(values).as_chunks::<4>());
        for group in groups {
            for (at, &value) in group.iter().enumerate() {
                tallies[(at % TABLES) << (8 * size_of::<U>()) | value.into()] += 1;
            }
        }
        rest.iter().for_each(|&value| tallies[value.into()] += 1);
    });
    for at in patterns..tallies.len() {
        tallies[at % patterns] += std::mem::take(&mut tallies[at]);
    }
    Ok(tallies)
}

#[cfg(test)]
mod tests {
    use ocelli_core::Layout;
    use ocelli_core::backend::View;

    use super::*;
    use crate::SimdLevel;

    fn is_right<T: Primitive + Pod>(edges: [T; 4]) {
        let (cpu, mut rng) = (Cpu::eager(SimdLevel::available()[0]), fastrand::Rng::with_seed(0));
        for len in [7, 3_001, 1_000_003] {
            let values: Vec<T> = (0..len).map(|_| convert(rng.u32(..))).collect();
            let mut expected = [0; 4];
            values.iter().for_each(|value| expected[edges.iter().rposition(|edge| edge <= value).unwrap()] += 1);
            let [values, edges] = [&values[..], &edges]
                .map(|values| (HostData::from_slice(values).unwrap(), Layout::contiguous(&[values.len()]).unwrap()));
            let [values, edges] = [&values, &edges].map(|(buffer, layout)| View { buffer, dtype: T::DTYPE, layout });
            assert_eq!(histogram(&cpu, values, edges).unwrap().as_slice::<i32>().unwrap(), expected, "{}", T::DTYPE);
        }
    }

    #[test]
    fn short_integers_fall_into_uneven_bins_whether_or_not_they_are_tallied() {
        is_right([0u8, 1, 200, 255]);
        is_right([i8::MIN, -1, 0, 100]);
        is_right([0u16, 300, 300, 65_000]);
        is_right([i16::MIN, -1, 0, 999]);
    }
}
