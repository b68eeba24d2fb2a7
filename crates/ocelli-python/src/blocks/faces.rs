//! The faces of labelled chunks as runs, and which pieces touch across two of them.
//!
//! Runs are in row-major order, so one sweep of both faces finds all that overlap. The cost follows the runs.

use pyo3::prelude::*;

use super::push;
use crate::array::{Array, Given};
use crate::error::detached;

crate::functions!(face_runs, touching_pieces);

/// The row, the first column, the column after the last, and the piece: its label less 1.
type Run = [i32; 4];

/// The runs `[K, 4]` of the labels `[H, W]`.
#[pyfunction]
fn face_runs(py: Python<'_>, face: Array) -> PyResult<Given> {
    detached(py, || {
        let face = face.tensor()?.typed::<2, ocelli::Int>()?;
        let (labels, mut runs) = (face.to_data()?, Vec::<Run>::new());
        for (row, labels) in (0..).zip(labels.as_slice::<i32>()?.chunks(face.shape()[1].max(1))) {
            let mut left = 0;
            for run in labels.chunk_by(i32::eq) {
                let end = left + run.len() as i32;
                if run[0] != 0 {
                    push(&mut runs, [row, left, end, run[0] - 1])?;
                }
                left = end;
            }
        }
        let shape = [runs.len(), 4];
        Given::from_vec(runs.into_flattened(), &shape)
    })
}

/// The distinct pairs `[K, 2]` of a piece of each face that touch, with a step along at most `steps` of its axes.
#[pyfunction]
fn touching_pieces(py: Python<'_>, near: Array, far: Array, steps: i32) -> PyResult<Given> {
    detached(py, || {
        let (near, far) = (near.tensor()?.to_data()?, far.tensor()?.to_data()?);
        let (near, far): (&[Run], &[Run]) = (near.as_slice()?.as_chunks().0, far.as_slice()?.as_chunks().0);
        let mut pairs = Vec::new();
        for rise in -steps.min(1)..=steps.min(1) {
            let (slack, mut rest) = (i32::from(steps > rise.abs()), far);
            for &[row, left, end, piece] in near {
                let (from, to) = ((row + rise, left - slack), (row + rise, end.saturating_add(slack)));
                rest = &rest[rest.iter().take_while(|&&[row, _, end, _]| (row, end) <= from).count()..];
                for &[.., other] in rest.iter().take_while(|&&[row, left, ..]| (row, left) < to) {
                    push(&mut pairs, [piece, other])?;
                }
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        let shape = [pairs.len(), 2];
        Given::from_vec(pairs.into_flattened(), &shape)
    })
}
