//! Cases of transfers, of making tensors, and of views.

use ocelli_core::DType;

use super::draw::{Draw, edge_vector};
use super::{Cases, LENGTHS, LONG, dtypes, inputs, is_number};
use crate::operation::Operation::*;

pub(super) fn storage(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(|_| true) {
        let values = |shape: &[usize]| draw.spiked(dtype, shape, 0.3);
        cases.dense(&ToData, inputs![edge_vector(dtype)]);
        for shape in [&[][..], &[0], &[3, 0, 2], &[draw.length()]] {
            cases.dense(&ToData, inputs![values(shape)]);
        }
        cases.in_every_arrangement(&ToData, inputs![values(&[3, 5])]);
        cases.in_every_arrangement(&Contiguous, inputs![values(&[2, 3, draw.length()])]);
        cases.dense(&Full(vec![2, 3]), inputs![values(&[]), 1]);
        let views = [
            ToDevice,
            Zeros(vec![5]),
            Ones(vec![1, 9]),
            Reshape(vec![10, 3]),
            Permute(vec![3, 0, 2, 1]),
            Slice(3, [1, 5], 3),
            Flip(2),
            BroadcastTo(vec![2, 2, 4, 3, 5]),
            Unsqueeze(4),
            Squeeze(1),
        ];
        for operation in &views {
            cases.odd(operation, inputs![values(&[2, 1, 3, 5])]);
        }
        if is_number(dtype) {
            cases.dense(&Arange, inputs![values(&[]), 3, 100, 7]);
        }
    }
    for length in LENGTHS {
        // Reads that start and end inside a word.
        let dtype = draw.pick(&[DType::Bool, DType::U8, DType::I16]);
        cases.dense(&Slice(0, [draw.size(0..=length), length], 1), inputs![draw.plain(dtype, &[length + 2])]);
    }
    cases.in_every_arrangement(&Contiguous, inputs![draw.plain(DType::U8, &[2, 3, 2, 1, 2, 3, 2, 3])]);
    cases.in_every_arrangement(&Contiguous, inputs![draw.plain(DType::F32, &[67, 35])]);
    cases.dense(&Flip(0), inputs![draw.plain(DType::U8, &[LONG])]);
}
