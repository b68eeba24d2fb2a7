//! The `image` crate's buffers go into tensors and come back.

use ocelli::ErrorKind;
use ocelli::image::{GrayImage, ImageBuffer, Luma, Rgb, Rgb32FImage, RgbImage, RgbaImage};
use ocelli::prelude::*;

#[test]
fn a_picture_goes_in_and_out_without_a_copy() -> Result<()> {
    let picture = RgbImage::from_fn(5, 4, |x, y| Rgb([x as u8, y as u8, 7]));
    let (original, address) = (picture.clone(), picture.as_ptr());
    let tensor = Tensor::from_image(picture, &ocelli::cpu()?)?;
    assert_eq!(tensor.dims(), [4, 5, 3]);
    assert_eq!(tensor.as_ndarray::<u8>()?[[3, 2, 0]], 2);
    let back: RgbImage = tensor.into_image()?;
    assert_eq!((back.as_ptr(), &back), (address, &original));
    Ok(())
}

#[test]
fn a_grey_picture_is_one_image_to_label() -> Result<()> {
    let columns = GrayImage::from_fn(3, 2, |x, _| Luma([u8::from(x != 1)]));
    let components = Tensor::from_image(columns, &ocelli::cpu()?)?.connected_components(Connectivity::Four)?;
    let labels: ImageBuffer<Luma<u16>, _> = components.into_labels().into_image()?;
    assert_eq!(labels.into_raw(), [1, 0, 2, 1, 0, 2]);
    Ok(())
}

#[test]
fn a_view_comes_out_in_its_own_order() -> Result<()> {
    let picture = Rgb32FImage::from_fn(3, 2, |x, y| Rgb([x as f32, y as f32, 0.5]));
    let turned: Rgb32FImage = Tensor::from_image(picture, &ocelli::cpu()?)?.permute([1, 0, 2])?.into_image()?;
    assert_eq!(turned, Rgb32FImage::from_fn(2, 3, |x, y| Rgb([y as f32, x as f32, 0.5])));
    Ok(())
}

#[test]
fn samples_after_the_last_pixel_are_left_out() -> Result<()> {
    let picture = GrayImage::from_raw(2, 1, vec![1, 2, 3]).unwrap();
    assert_eq!(Tensor::from_image(picture, &ocelli::cpu()?)?.to_vec::<u8>()?, [1, 2]);
    Ok(())
}

#[test]
fn other_channels_or_a_value_too_large_are_refused() -> Result<()> {
    let device = ocelli::cpu()?;
    let rgba: Result<RgbaImage> = Tensor::from_image(RgbImage::new(4, 1), &device)?.into_image();
    assert_eq!(rgba.unwrap_err().to_string(), "into_image: the shape [1, 4, 3] is no picture with 4 channels");
    let grey: Result<GrayImage> = Tensor::from_vec(vec![256], [1, 1], &device)?.into_image();
    assert_eq!(grey.unwrap_err().kind(), ErrorKind::DType);
    Ok(())
}
