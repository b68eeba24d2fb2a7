//! Cases of distances, resizing and Otsu's threshold.

use ocelli_core::DType;
use ocelli_core::Interpolation::{Bilinear, Nearest};

use super::draw::Draw;
use super::{Cases, LENGTHS, dtypes, inputs, is_number};
use crate::operation::Operation::*;

pub(super) fn images(cases: &mut Cases, draw: &Draw) {
    distances(cases, draw);
    resizes(cases, draw);
    for dtype in dtypes(is_number) {
        cases.dense(&OtsuThreshold, inputs![draw.below(dtype, &[17, 33], 100)]);
        cases.odd(&OtsuThreshold, inputs![draw.plain(dtype, &[9, 31])]);
        cases.dense(&OtsuThreshold, inputs![draw.among(dtype, &[5], &[3])]);
    }
    cases.in_every_arrangement(&OtsuThreshold, inputs![draw.plain(DType::U8, &[41, 103])]);
    cases.refused(&OtsuThreshold, inputs![draw.among(DType::F32, &[40], &[1.0, 2.0, f64::NAN])]);
}

fn distances(cases: &mut Cases, draw: &Draw) {
    let (flat, solid) = (DistanceTransform(vec![1.0; 2]), DistanceTransform(vec![1.0; 3]));
    for length in LENGTHS.into_iter().filter(|&length| length < 200) {
        cases.dense(&flat, inputs![draw.mask(&[draw.size(1..=6), length], 0.95)]);
        cases.dense(&flat, inputs![draw.mask(&[length, draw.size(1..=4)], 0.95)]);
    }
    for density in [0.0, 0.5, 0.9, 0.995, 1.0] {
        for spacing in [[1.0, 1.0], [0.5, 0.5], [3.0, 0.7], [1e-12, 1e12], [1e12, 1e-3]] {
            cases.odd(&DistanceTransform(spacing.into()), inputs![draw.mask(&[2, 13, 17], density)]);
        }
        for spacing in [[1.0, 1.0, 1.0], [2.5, 0.3, 0.3], [0.1, 7.0, 1.3]] {
            cases.odd(&DistanceTransform(spacing.into()), inputs![draw.mask(&[6, 7, 9], density)]);
        }
    }
    cases.in_every_arrangement(&flat, inputs![draw.mask(&[9, 19], 0.93)]);
    cases.dense(&flat, inputs![draw.mask(&[67, 70], 0.999)]);
    cases.dense(&flat, inputs![draw.mask(&[0, 4], 0.5)]);
    for shape in [&[1, 5, 6][..], &[33, 1, 2], &[3, 4, 5, 6]] {
        cases.dense(&solid, inputs![draw.mask(shape, 0.96)]);
    }
}

fn resizes(cases: &mut Cases, draw: &Draw) {
    let size = || [draw.size(1..=12), draw.size(1..=35)];
    for dtype in dtypes(|_| true) {
        cases.dense(&Resize(size(), Nearest), inputs![draw.spiked(dtype, &size(), 0.3)]);
        cases.odd(&Resize(size(), Nearest), inputs![draw.plain(dtype, &[2, 3, 5, 7])]);
        if dtype.is_float() {
            cases.dense(&Resize(size(), Bilinear), inputs![draw.plain(dtype, &size())]);
            cases.odd(&Resize(size(), Bilinear), inputs![draw.plain(dtype, &[2, 3, 5, 7])]);
        }
    }
    for interpolation in [Nearest, Bilinear] {
        // At 8 to 4, and in the middle of 14 to 41, a centre lies exactly between two pixels.
        for (from, to) in [([8, 6], [4, 3]), ([3, 4], [6, 8]), ([1, 1], [3, 5]), ([7, 9], [1, 1]), ([2, 14], [2, 41])] {
            cases.dense(&Resize(to, interpolation), inputs![draw.plain(DType::F32, &from)]);
        }
        cases.dense(&Resize([0, 3], interpolation), inputs![draw.plain(DType::F32, &[2, 2])]);
        cases.in_every_arrangement(&Resize([11, 17], interpolation), inputs![draw.plain(DType::F32, &[2, 6, 23])]);
    }
}
