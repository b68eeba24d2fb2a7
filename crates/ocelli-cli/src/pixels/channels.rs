//! The arrays of one value for each pixel that are made from an image's channels.

use std::collections::HashMap;

use anyhow::{Result, bail};
use ocelli::backend::match_dtype;
use ocelli::prelude::*;
use ocelli::{ANY_RANK, AnyTensor, Dyn, Primitive, Scalar};

use super::{Array, Image, collected};

/// How many samples are searched without a branch, so that the search is vectorized and still ends early.
const SEARCH_BLOCK: usize = 4096;

type Mask = Tensor<Dyn, ANY_RANK, Bool>;

/// The channels of an image that are not alpha.
pub struct Colours<'a> {
    image: &'a Image,
    /// The first channel.
    pub first: Array,
    /// From a sample of the first channel to each of the pixel's colours.
    steps: Vec<isize>,
}

impl Image {
    pub fn colours(&self) -> Result<Colours<'_>> {
        let stride = self.description.axes.channel().map_or(0, |axis| self.array.layout.strides()[axis]);
        let channels = (0..self.channels()).filter(|&channel| Some(channel) != self.description.alpha);
        let steps = channels.map(|channel| channel as isize * stride).collect();
        Ok(Colours { image: self, first: self.channel(0)?.array, steps })
    }

    /// Whether there is an alpha channel that is not the same everywhere.
    pub fn alpha_varies(&self) -> Result<bool> {
        let Some(alpha) = self.description.alpha else { return Ok(false) };
        let alpha = self.channel(alpha)?.array.row_major()?;
        let (bytes, size) = (alpha.as_bytes(), alpha.dtype().size());
        Ok(bytes.get(size..).is_some_and(|later| !bytes.starts_with(later)))
    }

    /// The declared missing value in the image's dtype, if some sample has it.
    pub fn nodata(&self) -> Result<Option<Scalar>> {
        match_dtype!(self.dtype(), T in numbers => {
            let Some(nodata) = self.declared::<T>() else { return Ok(None) };
            let is_held = self.holds(|sample: T| sample == nodata || is_nan(sample) && is_nan(nodata))?;
            Ok(is_held.then(|| nodata.into()))
        }, _ => Ok(None))
    }

    fn holds_nan(&self) -> Result<bool> {
        match_dtype!(self.dtype(), T in floats => self.holds(is_nan::<T>), _ => Ok(false))
    }

    fn declared<T: Primitive>(&self) -> Option<T> {
        self.description.missing.and_then(|value| value.fit().ok())
    }

    /// Whether any sample in the image's memory passes a `test`.
    fn holds<T: Primitive>(&self, test: impl Fn(T) -> bool) -> Result<bool> {
        let mut blocks = self.array.data.as_slice::<T>()?.chunks(SEARCH_BLOCK);
        Ok(blocks.any(|block| block.iter().fold(false, |found, &sample| found | test(sample))))
    }
}

impl Colours<'_> {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Where a pixel has data, or `None` if all have. It has none if each of its colours is NaN or declared missing.
    pub fn present(&self) -> Result<Option<Array>> {
        let is_present = self.is_present(self.image.nodata()?)?;
        is_present.map(|is_present| self.per_pixel(&is_present)).transpose()
    }

    /// An array that is 0 exactly where every colour is.
    pub fn any(&self) -> Result<Array> {
        self.merged(|samples| self.per_pixel(&samples.cast::<bool>()?))
    }

    /// The brightness, in the image's dtype: Rec. 601 luma for RGB or three channels, and otherwise their mean.
    pub fn grey(&self) -> Result<Array> {
        let used = if self.image.description.is_rgb { self.len().min(3) } else { self.len() };
        self.merged(|samples| {
            let (samples, dtype) = (samples.slice(samples.rank() - 1, ..used)?, samples.dtype());
            let greys = if used == 3 && dtype.is_int() && dtype.size() <= 2 {
                samples.to_grey::<ANY_RANK>(Channels::Last)?.to_data()?
            } else {
                match_dtype!(dtype, T in all => {
                    collected(samples.to_data()?.as_slice::<T>()?.chunks_exact(used).map(brightness))?
                }, _ => return self.unreadable())
            };
            Array::new(greys, self.first.shape())
        })
    }

    /// Numbers that are equal exactly where the colours are, with 0 for black.
    pub fn ids(&self) -> Result<Array> {
        self.merged(|samples| {
            let (is_coloured, samples) = (self.per_pixel(&samples.cast::<bool>()?)?.data, samples.to_data()?);
            let colours = samples.as_bytes().chunks_exact(self.len() * samples.dtype().size());
            // Most pixels have the colour of the one before.
            let (mut ids, mut last) = (HashMap::new(), (&[][..], 0));
            let id = |(colour, &is_coloured)| {
                if is_coloured && last.0 != colour {
                    let unused = ids.len() as u32 + 1;
                    last = (colour, *ids.entry(colour).or_insert(unused));
                }
                if is_coloured { last.1 } else { 0 }
            };
            Array::new(collected(colours.zip(is_coloured.as_slice::<bool>()?).map(id))?, self.first.shape())
        })
    }

    /// The colours of the pixel at an `offset` of [`first`](Self::first).
    pub fn at(&self, offset: usize) -> Result<Vec<Scalar>> {
        match_dtype!(self.image.dtype(), T in all => {
            let samples = self.first.data.as_slice::<T>()?;
            Ok(self.steps.iter().map(|&step| samples[offset.wrapping_add_signed(step)].into()).collect())
        }, _ => self.unreadable())
    }

    /// A single channel as it is, or else what `merge` makes of the [samples](Self::samples), with 0 for a missing one.
    fn merged(&self, merge: impl FnOnce(&AnyTensor<Dyn>) -> Result<Array>) -> Result<Array> {
        if self.len() == 1 {
            return Ok(self.first.clone());
        }
        // In 8-bit colour the missing value is an ordinary sample too: where white is missing, red is not.
        let is_true_colour = self.image.dtype() == DType::U8 && self.len() == 3;
        merge(&match self.is_present(self.image.nodata()?.filter(|_| !is_true_colour))? {
            Some(is_present) => is_present.if_else(&self.samples()?, 0)?,
            None => self.samples()?,
        })
    }

    /// A single channel as it is, or else all with their axis last.
    fn samples(&self) -> Result<AnyTensor<Dyn>> {
        let Image { array, description } = self.image;
        let Some(axis) = description.axes.channel().filter(|_| self.len() > 1) else { return self.first.tensor() };
        let last = array.shape().len() - 1;
        let all = array.permuted(&Vec::from_iter((0..=last).filter(|&other| other != axis).chain([axis])))?.tensor()?;
        Ok(match description.alpha {
            Some(alpha) if alpha < self.len() => {
                Tensor::concat([&all.slice(last, ..alpha)?, &all.slice(last, alpha + 1..)?], last)?
            }
            _ => all.slice(last, ..self.len())?,
        })
    }

    /// Which of the [samples](Self::samples) are neither NaN nor `nodata`, or `None` if the image holds neither.
    fn is_present(&self, nodata: Option<Scalar>) -> Result<Option<Mask>> {
        if nodata.is_none() && !self.image.holds_nan()? {
            return Ok(None);
        }
        let samples = self.samples()?;
        Ok(Some(nodata.iter().try_fold(samples.equal(&samples)?, |mask, &it| mask.and(samples.not_equal(it)?))?))
    }

    /// Whether a mask of the [samples](Self::samples) is true for any of each pixel's.
    fn per_pixel(&self, mask: &Mask) -> Result<Array> {
        let any = if self.len() == 1 { mask.clone() } else { mask.any_axis(mask.rank() - 1)? };
        Array::new(any.to_data()?, self.first.shape())
    }

    fn unreadable<T>(&self) -> Result<T> {
        bail!("{} is no dtype for colours", self.image.dtype())
    }
}

fn is_nan<T: Primitive>(sample: T) -> bool {
    sample.partial_cmp(&sample).is_none()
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
