//! Pieces, the components of one chunk: listing them, joining those of all chunks, and painting them.

use ocelli::{ANY_RANK, AnyKind, ConnectedComponents};
use pyo3::prelude::*;

use super::{check_unchanged, push};
use crate::array::{Array, Given};
use crate::error::{detached, invalid};

crate::functions!(list_pieces, join_pieces, paint_pieces);

/// The flat index of each label's first element, and its area as `f64`. The labels are numbered in row-major order.
#[pyfunction]
fn list_pieces(py: Python<'_>, labels: Array) -> PyResult<(Given, Given)> {
    detached(py, || {
        let labels = labels.tensor()?.to_data()?;
        let (mut firsts, mut areas, mut index) = (Vec::new(), Vec::new(), 0);
        for run in labels.as_slice::<i32>()?.chunk_by(i32::eq) {
            match (run[0] as usize).checked_sub(1) {
                None => {}
                Some(piece) if piece < areas.len() => areas[piece] += run.len() as f64,
                Some(_) => push(&mut firsts, index).and(push(&mut areas, run.len() as f64))?,
            }
            index += run.len() as i64;
        }
        let shape = [firsts.len()];
        Ok((Given::from_vec::<i64>(firsts, &shape)?, Given::from_vec(areas, &shape)?))
    })
}

/// Each piece's component, numbered from 1 in the order of first elements. `pairs` `[K, 2]` names pieces by their `firsts`.
///
/// This is union-find over the sorted pieces, in which a parent is never after its child. So a root is its component's
/// first piece, and one pass in order numbers them all. It takes `n log n` time, and 24 bytes for each piece.
#[pyfunction]
fn join_pieces(py: Python<'_>, firsts: Array, pairs: Array) -> PyResult<Given> {
    detached(py, || {
        let (firsts, pairs) = (firsts.tensor()?.to_data()?, pairs.tensor()?.to_data()?);
        let (firsts, mut sorted) = (firsts.as_slice::<i64>()?, firsts.clone().into_vec::<i64>()?);
        sorted.sort_unstable();
        let place = |first: i64| sorted.binary_search(&first).map_err(|_| invalid("a pair names an unknown piece"));

        let (mut parents, mut components) = (Vec::new(), Vec::new());
        parents.try_reserve_exact(firsts.len())?;
        components.try_reserve_exact(firsts.len())?;
        parents.extend(0..firsts.len());
        for &[a, b] in pairs.as_slice::<i64>()?.as_chunks().0 {
            let (a, b) = (root(&mut parents, place(a)?), root(&mut parents, place(b)?));
            parents[a.max(b)] = a.min(b);
        }

        let (mut numbers, mut count) = (parents, 0);
        for piece in 0..numbers.len() {
            let parent = numbers[piece];
            count += usize::from(parent == piece);
            numbers[piece] = if parent == piece { count } else { numbers[parent] };
        }
        for &first in firsts {
            components.push(numbers[place(first)?] as i64);
        }
        Given::from_vec(components, &[firsts.len()])
    })
}

/// Finds a root, and halves the path to it.
fn root(parents: &mut [usize], mut piece: usize) -> usize {
    while parents[piece] != piece {
        parents[piece] = parents[parents[piece]];
        piece = parents[piece];
    }
    piece
}

/// Labels an image, and gives each piece its colour. The background is 0.
#[pyfunction]
fn paint_pieces(py: Python<'_>, image: Array, colours: Array, connectivity: u32) -> PyResult<Given> {
    detached(py, || {
        let (pieces, colours) = (image.tensor()?.connected_components(connectivity.try_into()?)?, colours.tensor()?);
        check_unchanged(pieces.count()?, colours.len())?;
        let (labels, colours) = (pieces.labels(), colours.typed::<1, AnyKind>()?.pad_constant([[1, 0]], 0)?);
        let painted =
            colours.gather_padded(0, &labels.reshape([labels.len()])?)?.reshape::<ANY_RANK>(labels.shape())?;
        image.give(painted)
    })
}
