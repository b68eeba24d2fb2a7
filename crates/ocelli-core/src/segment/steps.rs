//! What the compositions of this family share.

use crate::compose::{Step, indices, read_flag};
use crate::{
    Channels, Connectivity, MorphOptions, Morphology, Reconstruction, Result, Scalar, ScatterOp, SortOrder,
    StructuringElement, TensorKind,
};

/// The rounds of a loop between two looks at whether it has ended. A look makes the host wait for the device, and
/// takes about as many steps as a round.
pub(super) const ROUNDS_PER_LOOK: usize = 4;

/// Repeats `round` until it changes nothing.
pub(super) fn until_stable<const D: usize, K: TensorKind>(
    mut values: Step<D, K>,
    round: impl Fn(&Step<D, K>) -> Result<Step<D, K>>,
) -> Result<Step<D, K>> {
    loop {
        let before = (1..ROUNDS_PER_LOOK).try_fold(values, |values, _| round(&values))?;
        values = round(&before)?;
        if !read_flag(&values.not_equal(before)?)? {
            return Ok(values);
        }
    }
}

/// The dilation or erosion of `[N, D, H, W]` by each element's neighbours and itself.
pub(super) fn among_neighbours<K: TensorKind>(
    images: &Step<4, K>,
    connectivity: Connectivity,
    method: Reconstruction,
) -> Result<Step<4, K>> {
    let [_, sides @ ..] = images.dims();
    let [depth, height, width] = sides.map(|side| if side > 1 { 3 } else { 1 });
    let steps = |cell: usize| {
        let places = [(cell / width / height, depth), (cell / width % height, height), (cell % width, width)];
        places.into_iter().filter(|&(place, size)| place != size / 2).count()
    };
    let cells: Vec<_> = (0..depth * height * width).map(|cell| steps(cell) <= connectivity.max_steps()).collect();
    let element = StructuringElement::from_cells(&cells, [depth, height, width])?;
    let options = MorphOptions::default().channels(Channels::First);
    match method {
        Reconstruction::Dilation => images.dilate(element, options),
        Reconstruction::Erosion => images.erode(element, options),
    }
}

/// What lies `offset` before and after each element along `axis`, or `outside`.
pub(super) fn either_side(
    images: &Step<4>,
    axis: usize,
    offset: usize,
    outside: impl Into<Scalar>,
) -> Result<[Step<4>; 2]> {
    let mut widths = [[0; 2]; 4];
    widths[axis] = [offset; 2];
    let padded = images.pad_constant(widths, outside)?;
    Ok([padded.slice(axis, ..images.shape()[axis])?, padded.slice(axis, 2 * offset..)?])
}

/// A batch with each image as one row.
pub(super) fn flat<K: TensorKind>(images: &Step<4, K>) -> Result<Step<2, K>> {
    let [count, depth, height, width] = images.dims();
    images.reshape([count, depth * height * width])
}

/// The stable order of each row's elements.
pub(super) struct Ranking {
    /// The index of the element at each place.
    pub(super) order: Step<2>,
    /// The place of each element.
    pub(super) places: Step<2>,
}

impl Ranking {
    pub(super) fn new<K: TensorKind>(rows: &Step<2, K>, order: SortOrder) -> Result<Self> {
        let order = rows.argsort(1, order)?;
        let places = order.scatter_padded(1, &order, indices(&rows.raw, rows.dims(), 1)?, ScatterOp::Set)?;
        Ok(Self { order, places })
    }
}
