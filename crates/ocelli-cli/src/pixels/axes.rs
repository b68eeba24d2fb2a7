//! What each axis of an array means, and the order in which the library takes them.

use std::fmt;

use anyhow::{Context, Result};
use ocelli::{ANY_RANK, Dyn, HostData, Tensor, TensorKind};

use super::{Array, Image};
use crate::terminal::counted;

/// The longest axis that may well be colour: RGBA.
pub const MAX_COLOUR_CHANNELS: usize = 4;

/// Whether the last three axes of `shape` look like one picture with its colours.
pub fn ends_in_colour(shape: &[usize]) -> bool {
    matches!(*shape, [.., height, width, last] if last <= MAX_COLOUR_CHANNELS && height.min(width) > MAX_COLOUR_CHANNELS)
}

/// An ASCII letter for each axis, as tifffile spells them.
///
/// `Z`, `Y` and `X` are space. `S` is the samples of a pixel and `C` its channels, unless there is `S` too. `Q` and `I`
/// are pages without a stated meaning, of which the last is depth unless there is `Z`. All others, such as the times
/// `T`, are a batch.
#[derive(Clone, Default)]
pub struct Axes(String);

impl Axes {
    pub fn new(letters: impl Into<String>) -> Self {
        Self(letters.into())
    }

    /// Planes, and pages before them.
    pub fn unnamed(rank: usize) -> Self {
        Self("Q".repeat(rank.saturating_sub(2)) + "YX")
    }

    pub fn letters(&self) -> &str {
        &self.0
    }

    /// The positions of Y and X.
    pub fn plane(&self) -> [usize; 2] {
        ['Y', 'X'].map(|letter| self.0.find(letter).expect("all axes have a plane"))
    }

    pub fn depth(&self) -> Option<usize> {
        self.0.find('Z').or(self.0.rfind(['Q', 'I']))
    }

    pub fn channel(&self) -> Option<usize> {
        self.0.find('S').or(self.0.find('C'))
    }

    pub fn without_channels(&self) -> Self {
        let mut letters = self.0.clone();
        self.channel().map(|axis| letters.remove(axis));
        Self(letters)
    }

    /// These axes and then the samples of a pixel.
    pub fn with_samples(&self) -> Self {
        Self(format!("{}S", self.0))
    }
}

/// An image's axes in the library's order: a batch, then space, then any channels that were last already.
pub struct Arrangement {
    /// The image's axis at each position.
    order: Vec<usize>,
    shape: Vec<usize>,
    /// The number of axes before the spatial ones.
    batch_rank: usize,
    spatial_rank: usize,
}

impl Arrangement {
    /// For work on each volume, or else on each plane, of an array of `shape`.
    pub fn new(axes: &Axes, shape: &[usize], on_volumes: bool) -> Result<Self> {
        let no_depth = || {
            format!(
                "its shape {shape:?} has no depth for a 3-D --connectivity, --spacing or --kernel; if an axis is depth, call it Z in --axes"
            )
        };
        let depth = on_volumes.then(|| axes.depth().with_context(no_depth)).transpose()?;
        let spatial: Vec<usize> = depth.into_iter().chain(axes.plane()).collect();
        let trailing = axes.channel().filter(|&axis| axis + 1 == shape.len());
        let batch = (0..shape.len()).filter(|axis| !spatial.contains(axis) && Some(*axis) != trailing);
        let batch_rank = batch.clone().count();
        let order: Vec<usize> = batch.chain(spatial.iter().copied()).chain(trailing).collect();
        let shape = order.iter().map(|&axis| shape[axis]).collect();
        Ok(Self { order, shape, batch_rank, spatial_rank: spatial.len() })
    }

    /// As [`new`](Self::new), for all of an image.
    pub fn of(image: &Image, on_volumes: bool) -> Result<Self> {
        Self::new(&image.description.axes, image.array.shape(), on_volumes)
    }

    /// The number of images, if there is a batch.
    pub fn images(&self) -> Option<usize> {
        (self.batch_rank > 0).then(|| self.shape[..self.batch_rank].iter().product())
    }

    /// The sizes of the spatial axes.
    pub fn sides(&self) -> &[usize] {
        &self.shape[self.batch_rank..][..self.spatial_rank]
    }

    pub fn has_channels_last(&self) -> bool {
        self.batch_rank + self.spatial_rank < self.shape.len()
    }

    /// The image's axis at each position.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// Where one of the image's axes comes to lie.
    pub fn position(&self, axis: usize) -> usize {
        self.order.iter().position(|&it| it == axis).expect("the order has every axis")
    }

    /// A view of `array` in this order.
    pub fn apply(&self, array: &Array) -> Result<Array> {
        array.permuted(&self.order)
    }

    /// A row-major result in this order, as a view in the image's.
    pub fn restore(&self, result: HostData) -> Result<Array> {
        let back: Vec<usize> = (0..self.order.len()).map(|axis| self.position(axis)).collect();
        Array::new(result, &self.shape)?.permuted(&back)
    }

    /// Views of a tensor without channels, in order, of which the library takes no narrow side for colour.
    pub fn pieces<K: TensorKind>(&self, tensor: &Tensor<Dyn, ANY_RANK, K>) -> Result<Vec<Tensor<Dyn, ANY_RANK, K>>> {
        let Some(images) = self.images().filter(|_| ends_in_colour(&self.shape)) else {
            return Ok(vec![tensor.clone()]);
        };
        match *self.sides() {
            [depth, height, width] if images > 0 => {
                let batch = tensor.reshape::<ANY_RANK>(&[images, depth, height, width][..])?;
                (0..images).map(|image| Ok(batch.slice(0, image..=image)?.squeeze(0)?)).collect()
            }
            [.., height, width] => Ok(vec![tensor.reshape(&[images, 1, height, width][..])?]),
            _ => unreachable!("there are two or three spatial axes"),
        }
    }

    /// The results of the [`pieces`](Self::pieces) as one tensor in this order.
    pub fn joined<K: TensorKind>(&self, pieces: &[Tensor<Dyn, ANY_RANK, K>]) -> Result<Tensor<Dyn, ANY_RANK, K>> {
        let whole = if let [piece] = pieces { piece.clone() } else { Tensor::concat(pieces, 0)? };
        Ok(whole.reshape(&self.shape[..])?)
    }
}

/// `[480, 640]`, or `3 images of [480, 640]`.
impl fmt::Display for Arrangement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let batch = self.images().map(|images| format!("{} of ", counted(images, "image"))).unwrap_or_default();
        write!(f, "{batch}{:?}", self.sides())
    }
}
