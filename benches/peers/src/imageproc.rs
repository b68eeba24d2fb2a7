//! imageproc, which takes 8-bit grey images.

use anyhow::{Context, Result};
use imageproc::distance_transform::euclidean_squared_distance_transform;
use imageproc::image::{GrayImage, Luma};
use imageproc::morphology::{Mask, grayscale_erode};
use imageproc::region_labelling::{Connectivity, connected_components};
use ocelli::{DType, StructuringElement};
use ocelli_benches::compare::{Contender, Entry, Task};
use ocelli_benches::pictures::Images;

pub fn enter(task: &Task) -> Result<Entry<'_>> {
    Ok(match task {
        Task::Label { masks, connectivity, stats: false } => label(masks, *connectivity).into(),
        Task::Erode { images, element } if images.pixels.dtype() != DType::F32 && images.shape[3] == 1 => {
            erode(images, element)?.into()
        }
        Task::Distance(mask) => distance(mask).into(),
        _ => Entry::Absent,
    })
}

fn label(masks: &Images, connectivity: u32) -> Contender<'_> {
    let connectivity = if connectivity == 4 { Connectivity::Four } else { Connectivity::Eight };
    Contender::new(
        || grey_images(masks),
        move |mask| Ok(connected_components(&mask, connectivity, Luma([0]))),
        |labels| Ok(labels.iter().map(|&label| label as f32).collect()),
    )
}

fn erode<'a>(images: &'a Images, element: &StructuringElement) -> Result<Contender<'a>> {
    let (height, width) = (element.shape()[0], element.shape()[1]);
    let cells = grey_image(element.to_vec()?.into_iter().map(u8::from).collect(), height, width)?;
    let mask = Mask::from_image(&cells, (width / 2).try_into()?, (height / 2).try_into()?);
    Ok(Contender::new(
        || grey_images(images),
        move |image| Ok(grayscale_erode(&image, &mask)),
        |eroded| Ok(eroded.iter().map(|&value| f32::from(value)).collect()),
    ))
}

/// It measures to the nearest pixel that is set, so it gets the inverse. It gives squares, whose roots are not timed.
fn distance(mask: &Images) -> Contender<'_> {
    Contender::new(
        || grey_images(&mask.map(|set| set == 0)),
        |inverse| Ok(euclidean_squared_distance_transform(&inverse)),
        |squares| Ok(squares.iter().map(|square| square.sqrt() as f32).collect()),
    )
}

fn grey_images(images: &Images) -> Result<Vec<GrayImage>> {
    images.each_as_bytes().map(|image| grey_image(image.to_vec(), images.shape[1], images.shape[2])).collect()
}

fn grey_image(pixels: Vec<u8>, height: usize, width: usize) -> Result<GrayImage> {
    GrayImage::from_vec(width.try_into()?, height.try_into()?, pixels).context("the pixels do not fill the image")
}
