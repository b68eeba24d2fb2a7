//! Reads a model's output from an `.npy` file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{NpyFile, Order};

/// The values and the shape of a row-major `f32` array of rank `D`. Axes of size 1 may stand before those.
pub fn read<const D: usize>(path: &Path) -> Result<(Vec<f32>, [usize; D])> {
    let read = || {
        let bytes = std::fs::read(path)?;
        let file = NpyFile::new(&bytes[..])?;
        ensure!(file.order() == Order::C, "it is in Fortran order; save numpy.ascontiguousarray of it");
        let shape: Vec<usize> = file.shape().iter().map(|&size| size as usize).collect();
        let found = shape.split_last_chunk().filter(|(leading, _)| leading.iter().all(|&size| size == 1));
        let (_, &sides) = found.with_context(|| format!("its shape {shape:?} does not have {D} axes"))?;
        Ok((file.into_vec()?, sides))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
