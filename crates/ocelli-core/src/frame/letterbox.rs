//! Fits a picture on a model's canvas.

use super::pixels::run;
use super::{FrameOptions, warp};
use crate::axes::{spatial_axes, with_channels};
use crate::backend::{FrameOp, Op, WarpSpec};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{Border, DType, Result};

/// The grey on which YOLO's models are trained.
const DEFAULT_FILL: u8 = 114;

/// Where a [letterbox](crate::Frames::letterbox) puts a picture: its point `(x, y)` lies at
/// `(x * scale + left, y * scale + top)` on the canvas.
///
/// ```
/// let placement = ocelli_core::Placement::new([1080, 1920], [640, 640])?;
/// assert_eq!((placement.scaled, placement.left, placement.top), ([360, 640], 0, 140));
/// # Ok::<(), ocelli_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Placement {
    /// The canvas's pixels for each of the picture's.
    pub scale: f64,
    /// The columns of fill to the left of the picture. An odd one goes to its right.
    pub left: usize,
    /// The rows of fill above the picture. An odd one goes below it.
    pub top: usize,
    /// The picture's own height and width.
    pub picture: [usize; 2],
    /// Its height and width on the canvas: the nearest whole sizes, with halves to even, and at least 1.
    pub scaled: [usize; 2],
    /// The canvas's height and width.
    pub canvas: [usize; 2],
}

impl Placement {
    /// The placement of a `picture` on a `canvas`, each given as `[height, width]`. Fails if a side is 0.
    pub fn new(picture: [usize; 2], canvas: [usize; 2]) -> Result<Self> {
        let has_pixels = !picture.contains(&0) && !canvas.contains(&0);
        ensure!(has_pixels, Shape, "a picture of {picture:?} cannot be fitted to {canvas:?}, as a side is 0");
        let scale = f64::min(canvas[0] as f64 / picture[0] as f64, canvas[1] as f64 / picture[1] as f64);
        let scaled =
            [0, 1].map(|axis| ((picture[axis] as f64 * scale).round_ties_even() as usize).clamp(1, canvas[axis]));
        Ok(Self { scale, left: (canvas[1] - scaled[1]) / 2, top: (canvas[0] - scaled[0]) / 2, picture, scaled, canvas })
    }
}

pub(super) fn letterbox(
    image: &RawTensor,
    canvas: [usize; 2],
    options: FrameOptions,
) -> Result<(RawTensor, Placement)> {
    ensure!(image.dtype == DType::U8, DType, "it takes a u8 picture, not {image}");
    let options = FrameOptions { fill: options.fill.or(Some(DEFAULT_FILL.into())), ..options };
    let fill = options.outside(Border::Constant, DType::U8)?.1.cast();
    let spatial = spatial_axes(image, 2, options.channels)?;
    let shape = [&image.shape()[..spatial.start], &image.shape()[spatial.end..], &canvas].concat();
    let [images, _, height, width, channels] = with_channels(image, spatial);
    let placement = Placement::new([height, width], canvas)?;
    if image.layout.is_empty() {
        return Ok((image.filled(&shape, DType::F32, 0)?, placement));
    }
    let warp = warp::scaling(DType::U8, placement.picture, placement.scaled)?;
    let op = Op::Frame(FrameOp::Letterbox { warp, canvas, corner: [placement.top, placement.left], fill });
    let pictures = image.reshape(&[1, images, height, width, channels])?;
    let [planes] = image.compute_many(&op, &[pictures.view()], [(&shape, DType::F32)])?;
    Ok((planes, placement))
}

/// The division is a table, because that of a GPU is not exact.
pub(super) fn steps(
    pictures: &RawTensor,
    warp: &WarpSpec,
    canvas: [usize; 2],
    [top, left]: [usize; 2],
    fill: u8,
) -> Result<RawTensor> {
    let ([_, images, _, _, channels], [height, width]) = (pictures.view().dims(), warp.size);
    let scaled = run(FrameOp::Warp(warp.clone()), pictures, &[images, height, width, channels])?;
    let margins = [[0, 0], [0, 0], [top, canvas[0] - height - top], [left, canvas[1] - width - left]];
    let planes = scaled.move_axis(3, 1)?.pad(&margins, Border::Constant, fill.into())?;
    let table = pictures.vector(DType::F32, (0..=u8::MAX).map(|level| (f32::from(level) / 255.0).into()))?;
    table.gather(0, &planes.cast(DType::I32)?.reshape(&[planes.layout.len()])?)?.reshape(planes.shape())
}
