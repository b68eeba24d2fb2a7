//! The image that `--image` names: which of its axes is channels, and how it is lined up with the labels.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ocelli::{ANY_RANK, AnyKind, AnyTensor, DType, Dyn};

use crate::files::{self, Request};
use crate::foreground::Source;
use crate::pixels::{Arrangement, Axes, Image};
use crate::session::Session;

/// The image on the device, in the labels' order and then with its channels.
pub struct Intensities {
    values: AnyTensor<Dyn>,
    /// Their number, if the image has that axis.
    channels: Option<usize>,
}

/// Reads an image that has the axes of the `labels`, and perhaps one of channels.
///
/// Where the file leaves its axes in doubt, the labels' shape settles them: a further axis is the last, or else the first.
pub fn read(path: &Path, labels: &Source) -> Result<Image> {
    let mut image = files::read_image(path, Request { page: None, planes_first: true })?;
    let (plain, axes) = (labels.image.channel(0)?.array, labels.image.description.axes.without_channels());
    let settle = || {
        if let Some(palette) = &image.description.palette {
            image = palette.expand(&image)?;
        }
        if image.description.doubt.take().is_some() {
            image.description.axes = match image.array.shape() {
                [sides @ .., _] if sides == plain.shape() => axes.with_samples(),
                [_, sides @ ..] if sides == plain.shape() => Axes::new(format!("S{}", axes.letters())),
                _ => axes,
            };
        }
        let (shape, wanted) = (image.array.shape(), plain.shape());
        let sides = shape.iter().enumerate().filter(|&(axis, _)| Some(axis) != image.description.axes.channel());
        ensure!(sides.map(|(_, side)| side).eq(wanted), "its shape is {shape:?}, and that of the labels {wanted:?}");
        Ok(image)
    };
    settle().with_context(|| path.display().to_string())
}

/// Missing values become NaN, so that no region's intensities take them for data.
pub fn upload(image: &Image, arrangement: &Arrangement, session: &Session) -> Result<Intensities> {
    let channel_axis = image.description.axes.channel();
    let mut order: Vec<usize> = (0..image.array.shape().len()).filter(|&axis| Some(axis) != channel_axis).collect();
    order = arrangement.order().iter().map(|&axis| order[axis]).chain(channel_axis).collect();
    let mut values = session.upload(image.array.permuted(&order)?)?;
    if let Some(nodata) = image.nodata()? {
        let float = if values.dtype().size() < 4 || values.dtype() == DType::F32 { DType::F32 } else { DType::F64 };
        values = values.not_equal(nodata)?.if_else(&values.cast_to::<AnyKind>(float)?, f64::NAN)?;
    }
    Ok(Intensities { values, channels: channel_axis.map(|_| image.channels()) })
}

impl Intensities {
    /// The values for one of the labels' `count` [pieces](Arrangement::pieces), each of which has this `shape`.
    pub fn piece(&self, index: usize, count: usize, shape: &[usize]) -> Result<AnyTensor<Dyn>> {
        let pieces = self.values.reshape::<ANY_RANK>([&[count], shape, self.channels.as_slice()].concat())?;
        Ok(pieces.slice(0, index..=index)?.squeeze(0)?)
    }
}
