//! `nms` on the rows of an array.

use std::f64::consts::TAU;

use anyhow::{Result, bail, ensure};
use ocelli::backend::match_dtype;
use ocelli::{BoxFormat, DType, Scalar};

use super::suppress::{Kept, suppress};
use super::{ANGLE, Args, FormatName};
use crate::files;
use crate::pixels::{Array, Image};
use crate::session::Session;
use crate::terminal::counted;

pub(super) fn run(args: &Args, mut session: Session) -> Result<()> {
    let format = match args.format {
        None | Some(FormatName::Xyxy) => BoxFormat::Xyxy,
        Some(FormatName::Xywh) => BoxFormat::Xywh,
        Some(FormatName::Cxcywh) => BoxFormat::Cxcywh,
        Some(FormatName::Rotated) => BoxFormat::Rotated,
    };
    let mut rows = files::read_array(session.input())?;
    if rows.shape() == [0] {
        // This is what NumPy makes of an empty list of rows.
        rows = Array::new(rows.data, &[0, format.columns() + 1])?;
    }
    let class_dtype = session.on_input(|| {
        let has_classes = check_rows(&rows, format.columns())? && !args.agnostic;
        if format == BoxFormat::Rotated && args.angles.is_none() {
            check_radians(&rows)?;
        }
        has_classes.then(|| class_dtype(&rows)).transpose()
    })?;
    let rows = session.upload(rows)?;

    let Kept { indices, changed } = session.compute(|| suppress(args, &rows, format, class_dtype))?;

    let result = changed.unwrap_or_else(|| indices.clone().into_any());
    session.output(|| Ok(Image::unnamed(Array::new(result.to_data()?, result.shape())?)))?;
    let kept: usize = session.on_input(|| Ok(indices.greater_equal(0)?.sum()?.item()?))?;
    let candidates = rows.shape()[..rows.rank() - 1].iter().product();
    session.finish(&format!("kept {kept} of {}", counted(candidates, "row")))
}

/// Checks that `rows` are boxes of so many `coordinates` with a score, and says whether a class follows.
fn check_rows(rows: &Array, coordinates: usize) -> Result<bool> {
    ensure!(rows.data.dtype() != DType::Bool, "boxes are numbers, not bool");
    match *rows.shape() {
        [_, columns] | [_, _, columns] if (coordinates + 1..=coordinates + 2).contains(&columns) => {
            Ok(columns == coordinates + 2)
        }
        _ => bail!("its shape is {:?}, not rows of {coordinates} coordinates, a score and maybe a class", rows.shape()),
    }
}

/// Refuses rotated boxes whose angles are more likely degrees than radians.
fn check_radians(rows: &Array) -> Result<()> {
    let angles = rows.at(rows.layout.rank() - 1, ANGLE)?;
    match_dtype!(rows.data.dtype(), T in numbers => {
        // A full turn may have been rounded up to the dtype.
        let turn = Scalar::from(Scalar::from(TAU).cast::<T>()).cast::<f64>().max(TAU);
        let stored = angles.data.as_slice::<T>()?;
        let values = angles.layout.offsets().map(|offset| Scalar::from(stored[offset]).cast::<f64>());
        match values.enumerate().find(|(_, angle)| angle.is_finite() && angle.abs() > turn) {
            Some((row, angle)) => {
                let angle = angle as f32;
                bail!("the angle of row {row} is {angle}, beyond a full turn; say --angles degrees or --angles radians")
            }
            None => Ok(()),
        }
    }, _ => bail!("angles are numbers"))
}

/// The dtype that holds the classes in the last column: `i32`, which GPUs have, or else `i64`.
fn class_dtype(rows: &Array) -> Result<DType> {
    let axis = rows.layout.rank() - 1;
    let column = rows.at(axis, rows.shape()[axis] - 1)?.layout;
    let mut dtype = DType::I32;
    match_dtype!(rows.data.dtype(), T in numbers => {
        let stored = rows.data.as_slice::<T>()?;
        for (row, class) in column.offsets().map(|offset| Scalar::from(stored[offset])).enumerate() {
            if class.fit::<i32>().is_err() {
                ensure!(class.fit::<i64>().is_ok(), "the class of row {row} is {class}, not a whole number of 64 bits");
                dtype = DType::I64;
            }
        }
    }, _ => bail!("classes are numbers"));
    Ok(dtype)
}
