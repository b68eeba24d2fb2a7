//! Images and volumes to measure on: the examples' photographs, and seeded patterns.
//!
//! None is made by Ocelli, whose pool of freed blocks would hide memory from the next call.

use std::array;
use std::path::Path;
use std::slice::Chunks;

use anyhow::Result;
use image::DynamicImage;
use image::imageops::{self, FilterType};
use ocelli::prelude::*;
use ocelli::{HostData, Primitive, TensorKind};

/// The grey that parts the coins from their background: Otsu's threshold.
const COIN_GREY: u8 = 107;

/// A batch of images, or the planes of a volume.
#[derive(Clone)]
pub struct Images {
    /// Row-major.
    pub pixels: HostData,
    /// `[images, height, width, channels]`.
    pub shape: [usize; 4],
}

impl Images {
    fn new<T: Primitive>(pixels: Vec<T>, shape: [usize; 4]) -> Self {
        Self { pixels: pixels.into(), shape }
    }

    /// One channel, from each `[image, y, x]`.
    pub fn from_fn<T: Primitive>([images, height, width]: [usize; 3], mut pixel: impl FnMut([usize; 3]) -> T) -> Self {
        let mut pixels = Vec::with_capacity(images * height * width);
        for image in 0..images {
            for y in 0..height {
                pixels.extend((0..width).map(|x| pixel([image, y, x])));
            }
        }
        Self::new(pixels, [images, height, width, 1])
    }

    /// The pixels of each image.
    pub fn each<T: Primitive>(&self) -> Result<Chunks<'_, T>> {
        Ok(self.pixels.as_slice()?.chunks(self.pixels.len() / self.shape[0]))
    }

    /// The bytes of each image. A mask's are 0 and 1.
    pub fn each_as_bytes(&self) -> Chunks<'_, u8> {
        let bytes = self.pixels.as_bytes();
        bytes.chunks(bytes.len() / self.shape[0])
    }

    /// Applies `convert` to the bytes of 8-bit images or masks.
    pub fn map<T: Primitive>(&self, convert: impl Fn(u8) -> T) -> Self {
        Self::new(self.pixels.as_bytes().iter().copied().map(convert).collect(), self.shape)
    }

    /// Repeats or crops 8-bit images or masks of one channel to `shape`.
    pub fn tiled(&self, shape: [usize; 3]) -> Result<Self> {
        let ([depth, height, width, _], bytes) = (self.shape, self.pixels.as_bytes());
        let mut tiled = Vec::with_capacity(shape.iter().product());
        for row in 0..shape[0] * shape[1] {
            let row = &bytes[(row / shape[1] % depth * height + row % shape[1] % height) * width..][..width];
            (0..shape[2]).step_by(width).for_each(|x| tiled.extend_from_slice(&row[..width.min(shape[2] - x)]));
        }
        let pixels = HostData::from_bytes(self.pixels.dtype(), &tiled)?;
        Ok(Self { pixels, shape: [shape[0], shape[1], shape[2], 1] })
    }

    /// Images of one channel as `[images, height, width]`, without a copy.
    pub fn planes<K: TensorKind>(&self, device: &Device<Cpu>) -> Result<Tensor<Cpu, 3, K>> {
        let [images, height, width, _] = self.shape;
        Ok(Tensor::from_data(self.pixels.clone(), [images, height, width], device)?)
    }
}

/// One of the examples' sample pictures.
fn sample(name: &str) -> DynamicImage {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/ocelli/assets");
    image::open(folder.join(name)).expect("the samples are in the checkout")
}

fn stretched_grey(name: &str, [height, width]: [usize; 2]) -> Images {
    let grey = imageops::resize(&sample(name).into_luma8(), width as u32, height as u32, FilterType::CatmullRom);
    Images::new(grey.into_raw(), [1, height, width, 1])
}

/// A photograph of tissue, stretched to `size`, in 8-bit RGB.
pub fn rgb([height, width]: [usize; 2]) -> Images {
    let tissue = sample("ihc.png").into_rgb8();
    let rgb = imageops::resize(&tissue, width as u32, height as u32, FilterType::CatmullRom);
    Images::new(rgb.into_raw(), [1, height, width, 3])
}

/// A photograph of coins, stretched to `size`, in 8-bit grey.
pub fn grey(size: [usize; 2]) -> Images {
    stretched_grey("coins.png", size)
}

/// The mask of [`grey`]: a few large regions with holes.
pub fn coins(size: [usize; 2]) -> Images {
    grey(size).map(|grey| grey > COIN_GREY)
}

/// The ink of a printed page, repeated to `size`: many small, intricate regions.
pub fn text([height, width]: [usize; 2]) -> Result<Images> {
    let page = sample("page.png").into_luma8();
    let shape = [1, page.height() as usize, page.width() as usize, 1];
    Images::new(page.into_raw(), shape).map(|grey| grey < 128).tiled([1, height, width])
}

/// A mask whose pixels are each set with the probability `density`.
pub fn noise([height, width]: [usize; 2], density: f32) -> Images {
    let mut rng = fastrand::Rng::with_seed(0);
    Images::from_fn([1, height, width], |_| rng.f32() < density)
}

/// The same in a cube.
pub fn noise_cube(side: usize, density: f32) -> Images {
    Images { shape: [side, side, side, 1], ..noise([side * side, side], density) }
}

/// A mask of level bars that are a few pixels high, and nearly as wide as the picture.
pub fn bars([height, width]: [usize; 2]) -> Images {
    Images::from_fn([1, height, width], |[_, y, x]| y % 7 < 4 && (y / 7 % 40..width - y / 7 % 30).contains(&x))
}

/// A structuring element whose cells are each set with the probability `density`.
pub fn scattered(size: [usize; 2], density: f32) -> Result<StructuringElement> {
    Ok(StructuringElement::from_cells(noise(size, density).pixels.as_slice()?, size)?)
}

/// A batch of square masks, cut from the coins at random places.
pub fn crops(count: usize, side: usize) -> Images {
    const SIDE: usize = 320;
    let (whole, mut rng) = (coins([SIDE; 2]), fastrand::Rng::with_seed(0));
    let corners: Vec<_> = (0..count).map(|_| rng.usize(..SIDE - side) * SIDE + rng.usize(..SIDE - side)).collect();
    Images::from_fn([count, side, side], |[crop, y, x]| whole.pixels.as_bytes()[corners[crop] + y * SIDE + x] != 0)
}

/// A cube, about a quarter of it filled by overlapping balls. Each ball has a value from 1 to 255.
pub fn balls(side: usize) -> Images {
    const VOXELS_PER_BALL: usize = 2500;
    let (mut voxels, mut rng) = (vec![0u8; side.pow(3)], fastrand::Rng::with_seed(0));
    for _ in 0..voxels.len() / VOXELS_PER_BALL {
        let (radius, value) = (rng.usize(2..=8), rng.u8(1..));
        let centre: [usize; 3] = array::from_fn(|_| rng.usize(..side));
        let along = |axis: usize| {
            let reach = centre[axis].saturating_sub(radius)..side.min(centre[axis] + radius + 1);
            reach.map(move |at| (at, at.abs_diff(centre[axis]).pow(2)))
        };
        for (z, dz) in along(0) {
            for (y, dy) in along(1) {
                for (x, _) in along(2).filter(|(_, dx)| dz + dy + dx <= radius * radius) {
                    voxels[(z * side + y) * side + x] = value;
                }
            }
        }
    }
    Images::new(voxels, [side, side, side, 1])
}
