//! The overlaps of masks, and suppression by them.
//!
//! Each mask is read once, and what lies within its bounds is packed to bits. Words stand for the same columns in every
//! mask, so an intersection is a count of bits where the two bounds meet.

use std::ops::Range;

use fearless_simd::Simd;
use ocelli_core::backend::{Attempt, Stop};
use ocelli_core::{HostData, Metric, Result};

use super::Stack;
use super::bounds::Bounds;
use crate::bits::{WORD, nonzero_bits};
use crate::cpu::{Cpu, Input};
use crate::dense::{GRAIN, dense, produce};
use crate::simd::dispatch;
use crate::{jobs, pool};

/// The part of a mask that has its pixels, as bits.
#[derive(Default)]
struct Crop {
    rows: Range<usize>,
    /// In words.
    columns: Range<usize>,
    words: Vec<u64>,
    area: u32,
}

impl Crop {
    #[inline(always)]
    fn new<S: Simd>(simd: S, mask: &[u8], width: usize) -> Result<Self> {
        let Bounds { rows, columns: pixels } = Bounds::of(simd, mask, width);
        let (columns, mut words, mut area) = (pixels.start / WORD..pixels.end.div_ceil(WORD), Vec::new(), 0);
        words.try_reserve_exact(rows.len() * columns.len())?;
        let left = columns.start * WORD;
        for y in rows.clone() {
            for x in (left..pixels.end).step_by(WORD) {
                let word = nonzero_bits(simd, &mask[y * width..], x, pixels.end);
                words.push(word);
                area += word.count_ones();
            }
        }
        Ok(Self { rows, columns, words, area })
    }

    /// The pixels that both have.
    #[inline(always)]
    fn intersection(&self, other: &Self) -> u32 {
        let common = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        let (columns, mut count) = (common(&self.columns, &other.columns), 0);
        if !columns.is_empty() {
            for y in common(&self.rows, &other.rows) {
                for (a, b) in self.row(y, &columns).iter().zip(other.row(y, &columns)) {
                    count += (a & b).count_ones();
                }
            }
        }
        count
    }

    #[inline(always)]
    fn row(&self, y: usize, columns: &Range<usize>) -> &[u64] {
        &self.words[(y - self.rows.start) * self.columns.len() + columns.start - self.columns.start..][..columns.len()]
    }

    /// The overlap, if the two have `shared` pixels in common. It grows with that number.
    #[inline(always)]
    fn overlap(&self, other: &Self, shared: u32, metric: Metric) -> f32 {
        let whole = if metric == Metric::Ios { self.area.min(other.area) } else { self.area + other.area - shared };
        shared as f32 / whole.max(1) as f32
    }
}

fn crops(cpu: &Cpu, masks: Input<'_>) -> Attempt<Vec<Crop>> {
    let (masks, mut crops) = (Stack::new(cpu, masks)?, Vec::new());
    crops.try_reserve_exact(masks.count).map_err(ocelli_core::Error::from)?;
    crops.resize_with(masks.count, Crop::default);
    let share = masks.count.div_ceil(cpu.threads(masks.pixels.len(), 4 * GRAIN));
    jobs::for_each_chunk(&mut crops, share, &|start, crops| {
        for (crop, index) in crops.iter_mut().zip(start..) {
            *crop = dispatch!(cpu.level(), simd => Crop::new(simd, masks.mask(index), masks.width))?;
        }
        Ok(())
    })?;
    Ok(crops)
}

fn check_known(metric: Metric) -> Attempt<()> {
    if matches!(metric, Metric::Iou | Metric::Ios) { Ok(()) } else { Err(Stop::UNSUPPORTED) }
}

pub(super) fn overlap(cpu: &Cpu, [own, others]: [Input<'_>; 2], metric: Metric) -> Attempt<HostData> {
    check_known(metric)?;
    let ([images, rows, ..], columns) = (own.dims::<4>(), others.layout.shape()[1]);
    let is_same =
        std::ptr::eq(own.layout, others.layout) && std::ptr::eq(own.buffer.as_bytes(), others.buffer.as_bytes());
    let (own, others) = (crops(cpu, own)?, if is_same { None } else { Some(crops(cpu, others)?) });
    let others = others.as_ref().unwrap_or(&own);
    let usual_words = own.iter().map(|crop| crop.words.len()).sum::<usize>() / own.len();
    Ok(produce(cpu, images * rows * columns, columns, 1 + usual_words, &|start, output: &mut [f32]| {
        dispatch!(cpu.level(), _ => {
            for (overlaps, row) in output.chunks_exact_mut(columns).zip(start / columns..) {
                for (overlap, other) in overlaps.iter_mut().zip(&others[row / rows * columns..]) {
                    *overlap = own[row].overlap(other, own[row].intersection(other), metric);
                }
            }
        });
        Ok(())
    })?)
}

pub(super) fn suppress(
    cpu: &Cpu,
    masks: Input<'_>,
    order: Input<'_>,
    metric: Metric,
    threshold: f32,
    capacity: usize,
) -> Attempt<Vec<HostData>> {
    check_known(metric)?;
    let ([images, count], crops, order) = (order.dims(), crops(cpu, masks)?, dense(cpu, order)?);
    let (mut indices, mut counts) = (pool::take::<i32>(images * capacity)?, pool::take::<i32>(images)?);
    for (image, order) in order.as_slice::<i32>()?.chunks_exact(count).enumerate() {
        let (crops, kept, mut len) = (&crops[image * count..], &mut indices[image * capacity..][..capacity], 0);
        for &index in order.iter().filter(|&&index| index >= 0) {
            let earlier = kept[..len].iter().map(|&index| &crops[index as usize]);
            if len < capacity
                && !dispatch!(cpu.level(), _ => is_suppressed(&crops[index as usize], earlier, metric, threshold))
            {
                kept[len] = index;
                len += 1;
            }
        }
        kept[len..].fill(-1);
        counts[image] = len as i32;
    }
    Ok(vec![pool::share(indices), pool::share(counts)])
}

#[inline(always)]
fn is_suppressed<'a>(mask: &Crop, kept: impl Iterator<Item = &'a Crop>, metric: Metric, threshold: f32) -> bool {
    for other in kept {
        // The areas alone rule out many pairs.
        let is_possible = mask.overlap(other, mask.area.min(other.area), metric) > threshold;
        if is_possible && mask.overlap(other, mask.intersection(other), metric) > threshold {
            return true;
        }
    }
    false
}
