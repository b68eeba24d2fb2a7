//! Conversions between tensors and the `image` crate's buffers.

use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
use ocelli_core::{Backend, Device, Element, Error, ErrorKind, Result, Tensor, TensorKind};

/// A tensor that is a picture of the pixels `P`: `[H, W]` for grey, and `[H, W, C]` for the others.
///
/// On the CPU, neither direction copies a dense buffer that nothing else shares.
///
/// ```
/// use ocelli::image::GrayImage;
/// use ocelli::prelude::*;
///
/// let picture = GrayImage::from_raw(3, 1, vec![9, 5, 7]).unwrap();
/// let tensor = Tensor::from_image(picture, &ocelli::cpu()?)?;
/// let eroded: GrayImage = tensor.erode(StructuringElement::rect([1, 2]), MorphOptions::default())?.into_image()?;
/// assert_eq!(eroded.into_raw(), [9, 5, 5]);
/// # Ok::<(), ocelli::Error>(())
/// ```
#[expect(private_bounds, reason = "it seals the trait")]
pub trait ImageTensor<B, P: Pixel>: Sized + Sealed {
    /// The picture as a tensor on `device`, in the dtype of its samples.
    fn from_image(picture: ImageBuffer<P, Vec<P::Subpixel>>, device: &Device<B>) -> Result<Self>;

    /// The tensor as a picture. Fails unless it has the pixel's number of channels, and every value fits a sample.
    fn into_image(self) -> Result<ImageBuffer<P, Vec<P::Subpixel>>>;
}

trait Sealed {}

impl<B, const D: usize, K> Sealed for Tensor<B, D, K> {}

macro_rules! pixels {
    ($($pixel:ident: $rank:literal),+) => {$(
        impl<B: Backend, K: TensorKind, E: Element<Kind = K>> ImageTensor<B, $pixel<E>> for Tensor<B, $rank, K>
        where
            $pixel<E>: Pixel<Subpixel = E>,
        {
            fn from_image(picture: ImageBuffer<$pixel<E>, Vec<E>>, device: &Device<B>) -> Result<Self> {
                from_image(picture, device).map_err(|error| error.during("from_image"))
            }

            fn into_image(self) -> Result<ImageBuffer<$pixel<E>, Vec<E>>> {
                into_image(self).map_err(|error| error.during("into_image"))
            }
        }
    )+};
}

pixels!(Luma: 2, LumaA: 3, Rgb: 3, Rgba: 3);

fn from_image<B: Backend, const D: usize, K: TensorKind, P: Pixel<Subpixel: Element<Kind = K>>>(
    picture: ImageBuffer<P, Vec<P::Subpixel>>,
    device: &Device<B>,
) -> Result<Tensor<B, D, K>> {
    let shape = [picture.height() as usize, picture.width() as usize, P::CHANNEL_COUNT.into()];
    let mut samples = picture.into_raw();
    // A buffer may be longer than its picture.
    samples.truncate(shape.iter().product());
    Tensor::from_vec(samples, &shape[..D], device)?.typed()
}

fn into_image<B: Backend, const D: usize, K: TensorKind, P: Pixel<Subpixel: Element<Kind = K>>>(
    tensor: Tensor<B, D, K>,
) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
    let shape = tensor.dims();
    let misfit = || {
        Error::new(ErrorKind::Shape, format!("the shape {shape:?} is no picture with {} channels", P::CHANNEL_COUNT))
    };
    match (u32::try_from(shape[1]), u32::try_from(shape[0])) {
        (Ok(width), Ok(height)) if shape.get(2).is_none_or(|&channels| channels == usize::from(P::CHANNEL_COUNT)) => {
            ImageBuffer::from_raw(width, height, tensor.into_vec()?).ok_or_else(misfit)
        }
        _ => Err(misfit()),
    }
}
