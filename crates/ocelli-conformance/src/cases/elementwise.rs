//! Cases of the operations that work element by element.

use ocelli_core::DType;

use super::draw::{Draw, edge_pairs, edge_vector};
use super::{Cases, LENGTHS, LONG, dtypes, inputs, is_number};
use crate::host;
use crate::operation::Operation::{self, *};
use crate::operation::Scales;

/// Pairs of shapes that broadcast.
const BROADCASTS: [[&[usize]; 2]; 6] = [
    [&[5, 1], &[1, 35]],
    [&[3, 17], &[17]],
    [&[3, 17], &[3, 1]],
    [&[], &[33]],
    [&[2, 1, 3], &[7, 1]],
    [&[19, 3], &[3]],
];

fn unary(cases: &mut Cases, draw: &Draw, operation: &Operation, dtype: DType) {
    cases.dense(operation, inputs![edge_vector(dtype)]);
    cases.dense(operation, inputs![draw.plain(dtype, &[67])]);
    cases.odd(operation, inputs![draw.plain(dtype, &[3, draw.length()])]);
}

fn binary(cases: &mut Cases, draw: &Draw, operation: &Operation, dtype: DType) {
    let values = |shape: &[usize]| draw.spiked(dtype, shape, 0.2);
    let ([left, right], [first, second]) = (edge_pairs(dtype), draw.pick(&BROADCASTS));
    let shape = [3, draw.length()];
    cases.dense(operation, inputs![left, right]);
    cases.dense(operation, inputs![values(first), values(second)]);
    cases.dense(operation, inputs![values(&[67]), if dtype == DType::Bool { 1 } else { 7 }]);
    cases.odd(operation, inputs![values(&shape), values(&shape)]);
}

/// Every length, arrangement and broadcast, on one operation that stands for its kind.
fn sweep(cases: &mut Cases, draw: &Draw, operation: &Operation, dtype: DType) {
    let pair = |[first, second]: [&[usize]; 2]| inputs![draw.plain(dtype, first), draw.plain(dtype, second)];
    for length in LENGTHS {
        cases.dense(operation, pair([&[length]; 2]));
    }
    for shapes in BROADCASTS.into_iter().chain([[&[][..]; 2], [&[0, 3], &[3]]]) {
        cases.dense(operation, pair(shapes));
    }
    cases.in_every_arrangement(operation, pair([&[2, 5, 19]; 2]));
}

pub(super) fn arithmetic(cases: &mut Cases, draw: &Draw) {
    for dtype in dtypes(is_number) {
        for operation in &[Add, Sub, Mul, Div, Minimum, Maximum] {
            binary(cases, draw, operation, dtype);
        }
        for operation in &[Neg, Abs, Sqr] {
            unary(cases, draw, operation, dtype);
        }
        let (plain, spiked) = (|shape| draw.plain(dtype, shape), |shape| draw.spiked(dtype, shape, 0.4));
        cases.dense(&Affine, inputs![plain(&[67]), 3, 5]);
        cases.dense(&Affine, inputs![plain(&[23, 3]), plain(&[3]), plain(&[3])]);
        cases.odd(&Affine, inputs![plain(&[5, 9]), plain(&[5, 9]), plain(&[5, 1])]);
        cases.dense(&Clamp, inputs![spiked(&[67]), 1, 100]);
        cases.odd(&Clamp, inputs![spiked(&[7, 19]), spiked(&[7, 19]), spiked(&[19])]);
    }
    for dtype in dtypes(DType::is_float) {
        for operation in &[Sqrt, Exp, Log, Sigmoid, Round] {
            unary(cases, draw, operation, dtype);
            cases.dense(operation, inputs![host::tensor(dtype, &[321], (-160..=160).map(|n| f64::from(n) / 2.0))]);
        }
    }
    for dtype in [DType::F32, DType::F64] {
        for operation in &[ComplexAdd, ComplexSub, ComplexMul, ComplexDiv] {
            cases.dense(operation, inputs![draw.plain(dtype, &[17, 2]), draw.plain(dtype, &[17, 2])]);
            cases.odd(operation, inputs![draw.plain(dtype, &[3, 5, 2]), draw.plain(dtype, &[5, 2])]);
        }
        cases.odd(&ComplexConj, inputs![draw.spiked(dtype, &[3, 5, 2], 0.3)]);
    }
    for dtype in [DType::U8, DType::I16, DType::F32] {
        sweep(cases, draw, &Sub, dtype);
    }
    for length in LENGTHS {
        cases.dense(&Neg, inputs![draw.plain(draw.pick(&[DType::I8, DType::F16, DType::F32]), &[length])]);
    }
    cases.dense(&Sqrt, inputs![draw.plain(DType::F32, &[0])]);
    cases.dense(&Add, inputs![draw.plain(DType::F32, &[LONG]), 0.25]);
}

pub(super) fn logic(cases: &mut Cases, draw: &Draw) {
    let comparisons = [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual];
    for dtype in dtypes(|_| true) {
        for operation in &comparisons {
            binary(cases, draw, operation, dtype);
        }
        let (mask, values) = (|shape| draw.mask(shape, 0.5), |shape| draw.spiked(dtype, shape, 0.4));
        cases.dense(&IfElse, inputs![mask(&[67]), values(&[67]), values(&[67])]);
        cases.dense(&IfElse, inputs![mask(&[5, 1]), values(&[9]), 0]);
        cases.odd(&IfElse, inputs![mask(&[3, 17]), values(&[3, 17]), values(&[3, 17])]);
    }
    for operation in &comparisons {
        // Numbers that no `u8` equals.
        for number in [-1.0, 1.5, 300.0, f64::NAN] {
            cases.dense(operation, inputs![edge_vector(DType::U8), number]);
        }
    }
    for operation in &[And, Or, Xor] {
        binary(cases, draw, operation, DType::Bool);
    }
    unary(cases, draw, &Not, DType::Bool);
    sweep(cases, draw, &Xor, DType::Bool);
    sweep(cases, draw, &Greater, DType::F32);
    cases.dense(&Greater, inputs![draw.plain(DType::U8, &[LONG]), 127]);
}

pub(super) fn casts(cases: &mut Cases, draw: &Draw) {
    // Each side of where an integer saturates or wraps, and of where a float rounds to even or overflows.
    let powers = [7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64].map(|exponent| 1i128 << exponent);
    let beside = powers.iter().flat_map(|power| [-129, -17, -16, -1, 0, 1, 3].map(|step| power + step));
    let boundaries: Vec<_> = beside.flat_map(|value| [value, -value]).map(ocelli_core::Scalar::Int).collect();
    for from in dtypes(|_| true) {
        let telling = [&boundaries[..], &super::draw::edges(from)].concat();
        for to in dtypes(|_| true) {
            cases.dense(&Cast(to), inputs![host::tensor(from, &[telling.len()], telling.clone())]);
            cases.odd(&Cast(to), inputs![draw.plain(from, &[3, draw.length()])]);
        }
    }
    for to in [DType::F16, DType::BF16] {
        let halved = (0..160).map(|exponent| 1.500_488_281_25 * 0.5f64.powi(exponent));
        cases.dense(&Cast(to), inputs![host::tensor(DType::F32, &[160], halved)]);
    }
    cases.dense(&Cast(DType::U8), inputs![draw.plain(DType::F32, &[2, 0])]);
    for stored in [DType::U8, DType::I8] {
        let all =
            [Scales::per_tensor(stored, 0.037, 11), Scales::per_channel(stored, 0), Scales::per_channel(stored, 2)];
        for scales in all {
            for dtype in dtypes(DType::is_float) {
                cases.odd(&Quantize(scales.clone()), inputs![draw.spiked(dtype, &[3, 7, 3], 0.3)]);
            }
            cases.odd(&Dequantize(scales), inputs![draw.plain(stored, &[3, 7, 3])]);
        }
    }
}
