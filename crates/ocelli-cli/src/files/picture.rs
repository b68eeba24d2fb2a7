//! A decoded picture or stack, and the one-channel arrays that are made from its colours.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use image::metadata::Orientation;
use ocelli::backend::match_dtype;
use ocelli::{DType, HostData, Layout, Primitive, Scalar};

use super::array::{Array, collected, filled};

/// Pages of pixels, each with its channels side by side.
#[derive(Clone)]
pub struct Picture {
    /// Row-major, in the order of `shape`.
    pub data: HostData,
    /// Pages, height, width and channels.
    pub shape: [usize; 4],
    /// Whether the last channel is opacity.
    pub alpha: bool,
}

impl Picture {
    /// A row-major `[H, W]` as a grey picture, or `[D, H, W]` as a stack of them.
    pub fn from_planes(array: Array) -> Result<Self> {
        let shape = match *array.shape() {
            [height, width] => [1, height, width, 1],
            [pages, height, width] => [pages, height, width, 1],
            _ => bail!("a picture cannot hold the shape {:?}; write .npy", array.shape()),
        };
        Ok(Self { data: array.data, shape, alpha: false })
    }

    /// The pixels as `[D, H, W, C]`, without `D` for one page and without `C` for one channel.
    pub fn into_array(self) -> Result<Array> {
        let [.., channels] = self.shape;
        let mut shape = self.spatial_shape().to_vec();
        shape.extend((channels > 1).then_some(channels));
        Array::new(self.data, &shape)
    }

    /// `[H, W]`, or `[D, H, W]` for a stack.
    pub fn spatial_shape(&self) -> &[usize] {
        &self.shape[usize::from(self.shape[0] == 1)..3]
    }

    /// The number of channels that are not alpha.
    pub fn colours(&self) -> usize {
        self.shape[3] - usize::from(self.alpha)
    }

    /// Turns and mirrors each page the way its file asks for.
    pub fn oriented(self, orientation: Orientation) -> Result<Self> {
        let (transposed, flips): (bool, &[usize]) = match orientation {
            Orientation::NoTransforms => return Ok(self),
            Orientation::FlipHorizontal => (false, &[2]),
            Orientation::FlipVertical => (false, &[1]),
            Orientation::Rotate180 => (false, &[1, 2]),
            Orientation::Rotate90FlipH => (true, &[]),
            Orientation::Rotate90 => (true, &[2]),
            Orientation::Rotate270 => (true, &[1]),
            Orientation::Rotate270FlipH => (true, &[1, 2]),
        };
        let view = Layout::contiguous(&self.shape[..3])?.permute(if transposed { &[0, 2, 1] } else { &[0, 1, 2] })?;
        let view = flips.iter().try_fold(view, |view, &axis| view.flip(axis))?;
        let (source, pixel_bytes) = (self.data.as_bytes(), self.shape[3] * self.data.dtype().size());
        let data = filled(self.data.dtype(), self.data.len(), |bytes| {
            for (pixel, offset) in bytes.chunks_exact_mut(pixel_bytes).zip(view.offsets()) {
                pixel.copy_from_slice(&source[offset * pixel_bytes..][..pixel_bytes]);
            }
            Ok(())
        })?;
        Ok(Self { data, shape: [self.shape[0], view.shape()[1], view.shape()[2], self.shape[3]], ..self })
    }

    /// An array that is 0 exactly where every colour channel is.
    pub fn any_colour(&self) -> Result<Array> {
        if self.colours() == 1 {
            return self.first_channel();
        }
        match_dtype!(self.data.dtype(), T in numbers => {
            self.per_pixel(|colour: &[T]| colour.iter().any(|&sample| sample != T::default()))
        }, _ => self.unreadable())
    }

    /// The brightness, in the picture's dtype: Rec. 601 luma for three colours, and otherwise their mean.
    pub fn grey(&self) -> Result<Array> {
        if self.colours() == 1 {
            return self.first_channel();
        }
        match_dtype!(self.data.dtype(), T in numbers => self.per_pixel(brightness::<T>), _ => self.unreadable())
    }

    /// Integers that are equal exactly where the colours are, with 0 for black.
    pub fn colour_ids(&self) -> Result<Array> {
        let dtype = self.data.dtype();
        if self.colours() == 1 && dtype.is_int() {
            return self.first_channel();
        }
        let black = vec![0; self.colours() * dtype.size()];
        let mut ids = HashMap::from([(black.as_slice(), 0)]);
        let pixels = self.data.as_bytes().chunks_exact(self.shape[3] * dtype.size());
        let data = collected(pixels.map(|pixel| {
            let unused = ids.len() as u32;
            *ids.entry(&pixel[..black.len()]).or_insert(unused)
        }))?;
        Array::new(data, self.spatial_shape())
    }

    /// The samples as a picture file stores them: Bool as 0 and 255.
    pub fn samples(&self) -> Result<HostData> {
        ensure!(!self.data.is_empty(), "a picture cannot be empty; write .npy");
        match self.data.dtype() {
            DType::Bool => collected(self.data.as_slice::<bool>()?.iter().map(|&set| u8::from(set) * u8::MAX)),
            _ => Ok(self.data.clone()),
        }
    }

    fn first_channel(&self) -> Result<Array> {
        let pixels = Layout::contiguous(self.spatial_shape())?;
        let strides: Vec<isize> = pixels.strides().iter().map(|stride| stride * self.shape[3] as isize).collect();
        Ok(Array { data: self.data.clone(), layout: Layout::new(pixels.shape(), &strides, 0)? })
    }

    fn per_pixel<T: Primitive, U: Primitive>(&self, convert: impl Fn(&[T]) -> U) -> Result<Array> {
        let (pixels, colours) = (self.data.as_slice::<T>()?.chunks_exact(self.shape[3]), self.colours());
        Array::new(collected(pixels.map(|pixel| convert(&pixel[..colours])))?, self.spatial_shape())
    }

    fn unreadable(&self) -> Result<Array> {
        bail!("{} is no dtype for colours", self.data.dtype())
    }
}

fn brightness<T: Primitive>(colour: &[T]) -> T {
    let number = |sample: &T| Into::<Scalar>::into(*sample).cast::<f64>();
    let grey = match colour {
        // As differences from green, so that a grey colour keeps its value exactly.
        [red, green, blue] => {
            number(green) + 0.299 * (number(red) - number(green)) + 0.114 * (number(blue) - number(green))
        }
        _ => colour.iter().map(number).sum::<f64>() / colour.len() as f64,
    };
    Scalar::from(if T::DTYPE.is_int() { grey.round() } else { grey }).cast()
}
