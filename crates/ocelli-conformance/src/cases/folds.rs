//! Cases of folds and of the matrix product.

use ocelli_core::DType;

use super::draw::{Draw, edges};
use super::{Cases, LENGTHS, LONG, dtypes, inputs, is_number};
use crate::host;
use crate::operation::Operation::{self, *};

type Fold = fn(Option<usize>) -> Operation;

const SUMS: [Fold; 2] = [Sum, Mean];
const EXTREMES: [Fold; 3] = [Min, Max, Argmax];

pub(super) fn reductions(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(|_| true) {
        for fold in SUMS.into_iter().chain(EXTREMES) {
            cases.dense(&fold(None), inputs![draw.plain(dtype, &[3, draw.length()])]);
            cases.dense(&fold(Some(0)), inputs![draw.plain(dtype, &[5, 35])]);
            cases.odd(&fold(draw.pick(&[None, Some(0), Some(1), Some(2)])), inputs![draw.plain(dtype, &[3, 5, 9])]);
        }
        for fold in EXTREMES {
            // Short lanes of few values hold ties, NaNs, and nothing but the type's ends.
            cases.dense(&fold(Some(1)), inputs![draw.among(dtype, &[65, 2], &edges(dtype))]);
            cases.dense(&fold(Some(1)), inputs![draw.spiked(dtype, &[9, 67], 0.1)]);
        }
        cases.dense(&Argmax(Some(1)), inputs![draw.below(dtype, &[3, 300], 3)]);
        if dtype.is_float() {
            let odd = [1.0, -2.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            cases.dense(&Sum(Some(1)), inputs![draw.among(dtype, &[33, 3], &odd)]);
            // A sum kept in `f16` or `bf16` would stall long before this.
            cases.dense(&Sum(None), inputs![draw.among(dtype, &[4099], &[1])]);
        }
        cases.dense(&Sum(Some(0)), inputs![draw.plain(dtype, &[0, 3])]);
    }
    for length in LENGTHS {
        cases.dense(&Sum(None), inputs![draw.plain(draw.pick(&[DType::U8, DType::I16, DType::F32]), &[length])]);
        // Row `n` is decided by its element `n` alone.
        let rows = length.min(5);
        let decides = |index: usize| index % length + index / length == length - 1;
        let needles =
            |dtype, needle| host::tensor(dtype, &[rows, length], (0..rows * length).map(|n| decides(n) == needle));
        cases.dense(&Any(Some(1)), inputs![needles(DType::Bool, true)]);
        cases.dense(&All(Some(1)), inputs![needles(DType::Bool, false)]);
        cases.dense(&Argmax(Some(1)), inputs![needles(DType::F32, true)]);
    }
    for fold in [Any as Fold, All] {
        for density in [0.0, 0.2, 0.8, 1.0] {
            cases.odd(&fold(None), inputs![draw.mask(&[3, 11], density)]);
            cases.odd(&fold(Some(0)), inputs![draw.mask(&[3, 11], density)]);
        }
        cases.dense(&fold(None), inputs![draw.mask(&[0], 0.5)]);
    }
    for fold in [Sum as Fold, Argmax] {
        for axis in [None, Some(0), Some(1)] {
            cases.in_every_arrangement(&fold(axis), inputs![draw.plain(DType::I32, &[19, 21])]);
        }
        cases.dense(&fold(None), inputs![draw.plain(DType::F32, &[])]);
        cases.dense(&fold(Some(1)), inputs![draw.plain(DType::F32, &[0, 3])]);
        cases.dense(&fold(Some(0)), inputs![draw.plain(DType::I16, &[1500, 3])]);
        cases.dense(&fold(None), inputs![draw.plain(DType::U16, &[LONG])]);
    }
    cases.dense(&Mean(None), inputs![draw.plain(DType::F32, &[LONG])]);
    cases.refused(&Max(Some(0)), inputs![draw.plain(DType::F32, &[0, 3])]);
    matrix_products(cases, draw);
    equal_terms(cases);
}

/// Sums whose every addition rounds the same way, so that the order of the terms matters most.
fn equal_terms(cases: &mut Cases) {
    let filled = |dtype, shape: &[usize], value: f64| host::tensor(dtype, shape, vec![value; shape.iter().product()]);
    cases.dense(&Mean(None), inputs![filled(DType::F64, &[478], 7.504949651278679)]);
    cases.dense(&Sum(None), inputs![filled(DType::F32, &[LONG], 0.1)]);
    cases.dense(&Matmul, inputs![filled(DType::F32, &[1, 256], 0.1), filled(DType::F32, &[256, 1], 1.0)]);
}

fn matrix_products(cases: &mut Cases, draw: &Draw) {
    let pair = |dtype, left: &[usize], right: &[usize]| inputs![draw.plain(dtype, left), draw.plain(dtype, right)];
    for dtype in dtypes(is_number) {
        cases.dense(&Matmul, pair(dtype, &[5, 17], &[17, 9]));
        cases.odd(&Matmul, pair(dtype, &[2, 1, 3, 4], &[3, 4, 5]));
    }
    for [rows, inner, columns] in
        [[1, 1, 1], [1, 300, 1], [16, 16, 16], [33, 31, 17], [2, 3, 129], [2, 0, 3], [0, 2, 3]]
    {
        cases.dense(&Matmul, pair(DType::F32, &[rows, inner], &[inner, columns]));
    }
    cases.in_every_arrangement(&Matmul, pair(DType::F32, &[7, 9], &[9, 5]));
}
