//! Cumulative sums: one pass along each lane of the last axis. Threads take whole lanes.

use bytemuck::{Pod, cast_slice};
use ocelli_core::backend::{Attempt, Stop};
use ocelli_core::{DType, HostData, Primitive, Result};

use super::number::{Number, convert};
use crate::cpu::{Cpu, Input};
use crate::dense::{axis_from_end, for_each_block, produce};

/// What an addition that waits for the one before it costs, in copied elements.
const SERIAL_ADD: usize = 2;

pub(crate) fn cumsum(cpu: &Cpu, input: Input<'_>, dtype: DType) -> Attempt<HostData> {
    let scan = match (input.dtype, dtype) {
        (DType::Bool, DType::I32) => scan::<u8, i32, i32>,
        (DType::Bool, DType::I64) => scan::<u8, i64, i64>,
        (DType::U8, DType::U64) => scan::<u8, u64, u64>,
        (DType::U16, DType::U64) => scan::<u16, u64, u64>,
        (DType::U32, DType::U32) => scan::<u32, u32, u32>,
        (DType::U32, DType::U64) => scan::<u32, u64, u64>,
        (DType::U64, DType::U64) => scan::<u64, u64, u64>,
        (DType::I8, DType::I64) => scan::<i8, i64, i64>,
        (DType::I16, DType::I64) => scan::<i16, i64, i64>,
        (DType::I32, DType::I32) => scan::<i32, i32, i32>,
        (DType::I32, DType::I64) => scan::<i32, i64, i64>,
        (DType::I64, DType::I64) => scan::<i64, i64, i64>,
        // In `f32`, a sum of ones would stop growing at 2^24.
        (DType::F32, DType::F32) => scan::<f32, f64, f32>,
        (DType::F64, DType::F64) => scan::<f64, f64, f64>,
        _ => return Err(Stop::UNSUPPORTED),
    };
    Ok(scan(cpu, input)?)
}

/// Reads `T`, adds in `Sum` and writes `U`.
fn scan<T: Primitive + Pod, Sum: Number, U: Primitive>(cpu: &Cpu, input: Input<'_>) -> Result<HostData> {
    let size = axis_from_end(input.layout, 0).0;
    produce(cpu, input.layout.len(), size, SERIAL_ADD, &|start, mut output: &mut [U]| {
        // The sum of the lane that a block ends in, and how many of its elements are still to come.
        let mut open = (Sum::ZERO, size);
        for_each_block(cpu, &[input], start..start + output.len(), &mut |_, [items, ..]| {
            let (mut items, (mut sum, mut left)) = (cast_slice::<_, T>(items), open);
            while let Some(lane) = items.split_off(..left.min(items.len())).filter(|lane| !lane.is_empty()) {
                let sums = output.split_off_mut(..lane.len()).expect("each item has an output");
                for (output, &item) in sums.iter_mut().zip(lane) {
                    sum = sum.plus(convert(item));
                    *output = convert(sum);
                }
                (sum, left) = if lane.len() == left { (Sum::ZERO, size) } else { (sum, left - lane.len()) };
            }
            open = (sum, left);
        });
        Ok(())
    })
}
