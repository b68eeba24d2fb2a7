//! Resampling images.

use crate::axes::{check_without_channels, spatial_axes, with_channels};
use crate::backend::{Backend, BinaryOp, FrameOp, Op};
use crate::error::ensure;
use crate::frame::warp;
use crate::raw::RawTensor;
use crate::reference::{Input, dense, floats};
use crate::{Channels, DType, HostData, Result, Scalar, Tensor, TensorKind};

/// How [`Tensor::resize`](crate::Tensor::resize) makes a sample. Pixel centres lie at half-integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, as PyTorch's `nearest-exact`. For any dtype.
    Nearest,
    /// A blend of the four nearest pixels, as PyTorch's `bilinear` without `align_corners`.
    ///
    /// For floats, and for integers of 8 or 16 bits, which come within 1 of the exact value rounded.
    Bilinear,
}

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// Resamples the last two axes to `[height, width]`. All axes before them are a batch.
    ///
    /// A batch that seems to have channels last is refused: give it to [`resize_with`](Self::resize_with).
    #[doc = example!("
let row = Tensor::from_vec(vec![0.0f32, 4.0], [1, 2], &device)?;
assert_eq!(row.resize([1, 4], Interpolation::Bilinear)?.to_vec::<f32>()?, [0.0, 1.0, 3.0, 4.0]);
")]
    pub fn resize(&self, size: [usize; 2], interpolation: Interpolation) -> Result<Self> {
        Self::from_operation("resize", || {
            check_without_channels(&self.raw, 2)?;
            resize(&self.raw, size, interpolation, Some(Channels::First))
        })
    }

    /// As [`resize`](Self::resize), for images that `channels` may follow. With `None`, the rule of
    /// [`FrameOptions::channels`](crate::FrameOptions::channels) decides.
    #[doc = example!("
let picture = Tensor::from_vec(vec![0u8, 10, 40, 50], [1, 2, 2], &device)?;
assert_eq!(picture.resize_with([1, 1], Interpolation::Bilinear, Channels::Last)?.to_vec::<u8>()?, [20, 30]);
")]
    pub fn resize_with(
        &self,
        size: [usize; 2],
        interpolation: Interpolation,
        channels: impl Into<Option<Channels>>,
    ) -> Result<Self> {
        Self::from_operation("resize", || resize(&self.raw, size, interpolation, channels.into()))
    }
}

fn resize(
    image: &RawTensor,
    size: [usize; 2],
    interpolation: Interpolation,
    channels: Option<Channels>,
) -> Result<RawTensor> {
    let spatial = spatial_axes(image, 2, channels)?;
    let (from, has_channels) = (&image.shape()[spatial.clone()], spatial.end < image.rank());
    for &side in from.iter().chain(&size) {
        image.check_indexable(side, "pixels along a side")?;
    }
    let shape = [&image.shape()[..spatial.start], &size, &image.shape()[spatial.end..]].concat();
    ensure!(!image.layout.is_empty() || shape.contains(&0), Shape, "{image} has no pixel to make {size:?} from");
    match interpolation {
        Interpolation::Bilinear if has_channels || !image.dtype.is_float() => warp::resize(image, spatial, size),
        _ if from == size => Ok(image.clone()),
        _ if shape.contains(&0) => image.filled(&shape, image.dtype, 0),
        _ if has_channels => {
            let [images, _, height, width, channels] = with_channels(image, spatial);
            let (op, images) =
                (Op::Frame(FrameOp::Nearest { size }), image.reshape(&[images, height, width, channels])?);
            let [resized] = image.compute_many(&op, &[images.view()], [(&shape, image.dtype)])?;
            Ok(resized)
        }
        _ => image.compute(&Op::Resize { size, interpolation }, &[image.view()], &shape, image.dtype),
    }
}

/// The nearest resize of `[N, H, W, C]`, as that of its planes.
pub(crate) fn nearest_by_planes(images: &RawTensor, size: [usize; 2]) -> Result<RawTensor> {
    resize(&images.move_axis(3, 1)?, size, Interpolation::Nearest, Some(Channels::First))?.move_axis(1, 3)?.contiguous()
}

/// Gathers along one axis and then the other. The one that shrinks more is first, so that nothing large lies between.
pub(crate) fn compose(
    image: &RawTensor,
    [height, width]: [usize; 2],
    interpolation: Interpolation,
) -> Result<RawTensor> {
    let last = image.rank() - 1;
    let mut axes = [(last, width), (last - 1, height)];
    axes.sort_by_key(|&(axis, to)| (image.layout.len() / image.shape()[axis]).saturating_mul(to));
    let working = if interpolation == Interpolation::Nearest { image.dtype } else { image.dtype.working_float() };
    let resample = |image: RawTensor, (axis, to)| resample(&image, axis, to, interpolation);
    axes.into_iter().try_fold(image.cast(working)?, resample)?.cast(image.dtype)
}

fn resample(image: &RawTensor, axis: usize, to: usize, interpolation: Interpolation) -> Result<RawTensor> {
    // Positions in the input are whole numbers of `1 / unit`.
    let (from, unit) = (image.shape()[axis] as i64, 2 * to as i64);
    let table = |dtype, entry: &dyn Fn(i64) -> Scalar| {
        image.along(axis, &image.vector(dtype, (0..to).map(|index| entry((2 * index as i64 + 1) * from)))?)
    };
    let pick = |index: &dyn Fn(i64) -> i64| image.gather(axis, &table(DType::I32, &|centre| index(centre).into())?);
    if interpolation == Interpolation::Nearest {
        return pick(&|centre| centre / unit);
    }
    let position = |centre: i64| (centre - unit / 2).clamp(0, (from - 1) * unit);
    let tap = |step: i64| {
        let weight = |centre| ((position(centre) % unit - (1 - step) * unit).abs() as f64 / unit as f64).into();
        let values = pick(&|centre| (position(centre) / unit + step).min(from - 1))?;
        values.binary(BinaryOp::Mul, (&table(image.dtype, &weight)?).into())
    };
    tap(0)?.binary(BinaryOp::Add, (&tap(1)?).into())
}

pub(crate) fn reference(
    image: Input<'_>,
    [height, width]: [usize; 2],
    interpolation: Interpolation,
) -> Result<HostData> {
    let last = image.layout.rank() - 1;
    let (rows, columns) = (image.layout.shape()[last - 1], image.layout.shape()[last]);
    let outputs = 0..image.layout.len() / (rows * columns) * height * width;
    let outputs = outputs.map(|index| (index / width / height, index / width % height, index % width));
    let at = |plane: usize, y: usize, x: usize| (plane * rows + y) * columns + x;

    if interpolation == Interpolation::Nearest {
        let nearest =
            |index: usize, from: usize, to: usize| ((2 * index as u64 + 1) * from as u64 / (2 * to as u64)) as usize;
        let mut sources = outputs.map(|(plane, y, x)| at(plane, nearest(y, rows, height), nearest(x, columns, width)));
        return dense(image)?.pick(&mut sources);
    }
    // The two neighbours of an output's position, with their weights.
    let taps = |index: usize, from: usize, to: usize| {
        let position = ((index as f64 + 0.5) * from as f64 / to as f64 - 0.5).clamp(0.0, from as f64 - 1.0);
        [(position as usize, 1.0 - position.fract()), ((position as usize + 1).min(from - 1), position.fract())]
    };
    let values = floats(image)?;
    let blend = |(plane, y, x)| {
        let row = |y| taps(x, columns, width).iter().map(|&(x, weight)| weight * values[at(plane, y, x)]).sum::<f64>();
        Scalar::Float(taps(y, rows, height).iter().map(|&(y, weight)| weight * row(y)).sum())
    };
    HostData::from_scalars(image.dtype, outputs.map(blend))
}
