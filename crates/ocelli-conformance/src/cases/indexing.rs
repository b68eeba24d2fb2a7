//! Cases of sorting, picking and joining.

use ocelli_core::DType;
use ocelli_core::SortOrder::{Ascending, Descending};

use super::draw::Draw;
use super::{Cases, LENGTHS, LONG, dtypes, inputs};
use crate::operation::Operation::*;

pub(super) fn indexing(cases: &mut Cases, draw: &Draw) {
    sorts(cases, draw);
    picks(cases, draw);
    joins(cases, draw);
    for length in LENGTHS.into_iter().chain([1025, LONG]) {
        cases.dense(&Nonzero, inputs![draw.mask(&[length], 0.4)]);
    }
    cases.in_every_arrangement(&Nonzero, inputs![draw.mask(&[3, 4, 11], 0.3)]);
    for (shape, density) in [(&[5, 7][..], 0.0), (&[5, 7], 0.3), (&[5, 7], 1.0), (&[0, 2], 0.5), (&[], 1.0)] {
        cases.dense(&Nonzero, inputs![draw.mask(shape, density)]);
        for capacity in [0, 4, 35, 300] {
            cases.odd(&NonzeroPadded(capacity), inputs![draw.mask(shape, density)]);
        }
    }
}

fn sorts(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(|_| true) {
        let tied = |shape: &[usize]| draw.spiked(dtype, shape, 0.6);
        for order in [Ascending, Descending] {
            cases.dense(&Argsort(0, order), inputs![tied(&[67])]);
            cases.odd(&Sort(draw.size(0..=2), order), inputs![tied(&[4, 3, 9])]);
        }
        cases.dense(&TopK(1, draw.size(1..=12)), inputs![tied(&[2, 130])]);
        cases.odd(&TopK(0, 3), inputs![tied(&[9, 5])]);
    }
    for length in LENGTHS.into_iter().chain([1023, 1025, 5003]) {
        let (order, dtype) = (draw.pick(&[Ascending, Descending]), draw.pick(&[DType::U8, DType::I32, DType::F32]));
        cases.dense(&Argsort(1, order), inputs![draw.spiked(dtype, &[2, length], 0.3)]);
    }
    cases.in_every_arrangement(&Argsort(1, Descending), inputs![draw.below(DType::F32, &[3, 33], 9)]);
    for k in [0, 1, 299, 300] {
        cases.dense(&TopK(0, k), inputs![draw.below(DType::F32, &[300], 50)]);
    }
    cases.dense(&Sort(0, Ascending), inputs![draw.plain(DType::F32, &[0])]);
}

fn picks(cases: &mut Cases, draw: &Draw) {
    let strays = [0, 1, 2, 3, 4, -1, i32::MAX, i32::MIN];
    for dtype in dtypes(|_| true) {
        let (source, axis) = (|| draw.spiked(dtype, &[4, 4, 4], 0.3), draw.size(0..=2));
        let mut shape = [4; 3];
        shape[axis] = draw.length().min(33);
        cases.dense(&Select(axis), inputs![source(), draw.below(DType::I32, &[7], 4)]);
        cases.odd(&Gather(axis), inputs![source(), draw.below(DType::I32, &shape, 4)]);
        cases.odd(&GatherPadded(axis), inputs![source(), draw.among(DType::I32, &shape, &strays)]);
        cases.dense(&GatherPadded(1), inputs![source(), draw.among(DType::I32, &[4, 9, 1], &strays)]);
    }
    let rows = || draw.plain(DType::F32, &[5, 3]);
    for index_dtype in dtypes(DType::is_int) {
        cases.odd(&Select(0), inputs![draw.plain(index_dtype, &[5, 3]), draw.below(index_dtype, &[9], 5)]);
    }
    cases.in_every_arrangement(&Gather(0), inputs![rows(), draw.below(DType::I32, &[11, 3], 5)]);
    cases.dense(&Select(0), inputs![rows(), draw.below(DType::I32, &[0], 5)]);
    for stray in [-1, 5] {
        cases.refused(&Select(0), inputs![rows(), draw.among(DType::I32, &[33], &[1, 2, stray])]);
    }
}

fn joins(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(|_| true) {
        let part = |shape: &[usize]| draw.spiked(dtype, shape, 0.3);
        cases.dense(&Concat(0), inputs![part(&[3]), part(&[0]), part(&[draw.length()]), part(&[1])]);
        cases.odd(&Concat(1), inputs![part(&[3, 1, 3]), part(&[3, 4, 3]), part(&[3, 2, 3])]);
        cases.odd(&Stack(draw.size(0..=2)), inputs![part(&[3, 5]), part(&[3, 5]), part(&[3, 5])]);
    }
    // More parts than a kernel can bind at once.
    cases.odd(&Concat(1), (1..=19).map(|width| draw.plain(DType::U8, &[3, width]).into()).collect());
    cases.in_every_arrangement(&Concat(1), inputs![draw.plain(DType::I16, &[3, 5]), draw.plain(DType::I16, &[3, 2])]);
}
