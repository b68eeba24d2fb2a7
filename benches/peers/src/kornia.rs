//! kornia. It is given the memory for its results, where it takes that.

use anyhow::Result;
use kornia_image::{Image, ImageSize};
use kornia_imgproc::connected_components::{Connectivity, connected_components};
use kornia_imgproc::distance_transform::DistanceTransformExecutor;
use kornia_imgproc::morphology::{self, Kernel, KernelShape};
use kornia_imgproc::padding::PaddingMode;
use ocelli::{DType, StructuringElement};
use ocelli_benches::compare::{Contender, Entry, Task};
use ocelli_benches::pictures::Images;

/// Its erosion visits every cell of the element for every value, so that more visits than this take seconds.
const MAX_VISITS: usize = 500_000_000;

pub fn enter(task: &Task) -> Result<Entry<'_>> {
    Ok(match task {
        Task::Label { masks, connectivity, stats: false } => label(masks, *connectivity).into(),
        Task::Erode { images, element } if images.pixels.dtype() != DType::F32 => match kernel(element)? {
            None => Entry::Absent,
            Some(kernel) if kernel.data().len() * images.pixels.len() > MAX_VISITS => Entry::TooSlow,
            Some(kernel) if images.shape[3] == 3 => erode::<3>(images, kernel).into(),
            Some(kernel) => erode::<1>(images, kernel).into(),
        },
        Task::Distance(mask) => distance(mask).into(),
        _ => Entry::Absent,
    })
}

fn label(masks: &Images, connectivity: u32) -> Contender<'_> {
    let connectivity = if connectivity == 4 { Connectivity::Four } else { Connectivity::Eight };
    Contender::new(
        || with_targets::<i32, 1>(masks),
        move |(mask, mut labels)| Ok(connected_components(&mask, &mut labels, connectivity).map(|_| labels)?),
        |labels| Ok(labels.as_slice().iter().map(|&label| label as f32).collect()),
    )
}

fn erode<const C: usize>(images: &Images, kernel: Kernel) -> Contender<'_> {
    Contender::new(
        || with_targets::<u8, C>(images),
        move |(image, mut eroded)| {
            morphology::erode(&image, &mut eroded, &kernel, PaddingMode::Constant, [u8::MAX; C])?;
            Ok(eroded)
        },
        |eroded| Ok(eroded.as_slice().iter().map(|&value| f32::from(value)).collect()),
    )
}

/// It measures to the nearest pixel that is set, so it gets the inverse.
fn distance(masks: &Images) -> Contender<'_> {
    let mut executor = DistanceTransformExecutor::new();
    let inverse = |mask: &[u8]| Ok(Image::new(size(masks), mask.iter().map(|&set| f32::from(set == 0)).collect())?);
    Contender::new(
        move || masks.each_as_bytes().map(inverse).collect(),
        move |inverse| Ok(executor.execute(&inverse)?),
        |distances| Ok(distances.as_slice().iter().copied().collect()),
    )
}

/// The kernel with the element's cells. It has only named ones, and its ellipses are not OpenCV's.
fn kernel(element: &StructuringElement) -> Result<Option<Kernel>> {
    let (cells, size) = (element.to_vec()?.into_iter().map(u8::from).collect::<Vec<_>>(), element.shape()[0]);
    let kernels = [KernelShape::Box { size }, KernelShape::Cross { size }].map(Kernel::new);
    Ok(kernels.into_iter().find(|kernel| kernel.data() == cells))
}

/// Each image, with one for its result. That is filled with ones, so that its pages are already in memory.
fn with_targets<T: Clone + From<u8>, const C: usize>(images: &Images) -> Result<Vec<(Image<u8, C>, Image<T, C>)>> {
    let pair = |image: &[u8]| {
        Ok((Image::new(size(images), image.to_vec())?, Image::new(size(images), vec![T::from(1); image.len()])?))
    };
    images.each_as_bytes().map(pair).collect()
}

fn size(images: &Images) -> ImageSize {
    ImageSize { height: images.shape[1], width: images.shape[2] }
}
