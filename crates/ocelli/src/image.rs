//! Conversions between tensors `[H, W, C]` and the `image` crate's buffers. On the CPU they copy nothing.
//!
//! ```
//! use ocelli::prelude::*;
//!
//! let picture = image::GrayImage::from_raw(3, 1, vec![9, 5, 7]).unwrap();
//! let tensor = ocelli::image::to_tensor(picture, &ocelli::cpu()?)?;
//! let eroded = tensor.erode(StructuringElement::rect([1, 2]), MorphOptions::default())?;
//! assert!(ocelli::image::from_tensor::<image::Rgb<u8>, _>(eroded.clone()).is_err());
//! let picture: image::GrayImage = ocelli::image::from_tensor(eroded)?;
//! assert_eq!(picture.into_raw(), [9, 5, 5]);
//! # Ok::<(), ocelli::Error>(())
//! ```

use ::image::{ImageBuffer, Pixel};
use ocelli_core::{Backend, Device, Element, Error, ErrorKind, Result, Tensor, TensorKind};

type Picture<P> = ImageBuffer<P, Vec<<P as Pixel>::Subpixel>>;
type KindOf<P> = <<P as Pixel>::Subpixel as Element>::Kind;

/// The picture as a tensor `[H, W, C]` on `device`. A grey picture has one channel, which `squeeze(2)` drops.
pub fn to_tensor<P, B: Backend>(picture: Picture<P>, device: &Device<B>) -> Result<Tensor<B, 3, KindOf<P>>>
where
    P: Pixel<Subpixel: Element<Kind: TensorKind>>,
{
    let shape = [picture.height() as usize, picture.width() as usize, P::CHANNEL_COUNT.into()];
    let mut samples = picture.into_raw();
    // A buffer may be longer than its picture.
    samples.truncate(shape.iter().product());
    Tensor::from_vec(samples, shape, device)
}

/// The tensor `[H, W, C]` as a picture. Fails unless `C` is the pixel's number of channels, and every value fits.
pub fn from_tensor<P, B: Backend>(tensor: Tensor<B, 3, KindOf<P>>) -> Result<Picture<P>>
where
    P: Pixel<Subpixel: Element<Kind: TensorKind>>,
{
    let shape @ [height, width, channels] = tensor.dims();
    let misfit = || {
        let message = format!("the shape {shape:?} is no picture with {} channels", P::CHANNEL_COUNT);
        Error::new(ErrorKind::Shape, message).during("from_tensor")
    };
    match (u32::try_from(width), u32::try_from(height)) {
        (Ok(width), Ok(height)) if channels == usize::from(P::CHANNEL_COUNT) => {
            ImageBuffer::from_raw(width, height, tensor.into_vec()?).ok_or_else(misfit)
        }
        _ => Err(misfit()),
    }
}
