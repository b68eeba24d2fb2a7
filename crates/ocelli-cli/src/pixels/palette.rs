//! A table of colours, and the image of colours that its indices stand for.

use anyhow::{Context, Result, bail};
use ocelli::backend::match_dtype;
use ocelli::{Primitive, Scalar};

use super::{Array, Description, Image, zeroed};

/// Red, green, blue and alpha for each index, in 16 bits. An index past the end is opaque black.
#[derive(Clone, PartialEq)]
pub struct Palette(pub Vec<[u16; 4]>);

impl Palette {
    /// From 8-bit red, green and blue in turn, and the alpha of the first few colours.
    pub fn from_bytes(colours: &[u8], alpha: &[u8]) -> Self {
        let entry = |(index, &[red, green, blue]): (usize, &[u8; 3])| {
            [red, green, blue, alpha.get(index).copied().unwrap_or(u8::MAX)].map(|byte| u16::from(byte) * 257)
        };
        Self(colours.as_chunks().0.iter().enumerate().map(entry).collect())
    }

    pub fn entry(&self, index: usize) -> [u16; 4] {
        self.0.get(index).copied().unwrap_or([0, 0, 0, u16::MAX])
    }

    /// An entry in the 8 or 16 bits of `T`.
    pub fn colour<T: Primitive>(&self, index: usize) -> [T; 4] {
        self.entry(index).map(|sample| Scalar::from(sample >> (16 - 8 * size_of::<T>())).cast())
    }

    pub fn is_grey(&self) -> bool {
        self.0.iter().all(|[red, green, blue, _]| red == green && green == blue)
    }

    pub fn has_alpha(&self) -> bool {
        self.0.iter().any(|&[.., alpha]| alpha != u16::MAX)
    }

    /// Whether, among the indices of `image`, 0 is black and no other is.
    pub fn is_black_only_at_zero(&self, image: &Image) -> Result<bool> {
        match_dtype!(image.dtype(), T in [u8, u16] => {
            let is_black = |index| self.colour::<T>(index)[..3] == [0; 3];
            Ok(used_indices::<T>(image)?.into_iter().all(|index| is_black(index) == (index == 0)))
        }, _ => bail!("{} is no dtype for a palette's indices", image.dtype()))
    }

    /// The colours of the indices in `image`: one channel if the palette is grey, and otherwise three, with any alpha.
    pub fn expand(&self, image: &Image) -> Result<Image> {
        match_dtype!(image.dtype(), T in [u8, u16] => self.expand_as::<T>(image), _ => {
            bail!("{} is no dtype for a palette's indices", image.dtype())
        })
    }

    fn expand_as<T: Primitive>(&self, image: &Image) -> Result<Image> {
        let mut table: Vec<[T; 4]> = (0..1 << (8 * size_of::<T>())).map(|index| self.colour(index)).collect();
        let mut missing = None;
        if let Some(nodata) = image.nodata()? {
            let [red, green, blue, _] = &mut table[position(nodata.cast::<T>())];
            let spare = self.spare_sample(image, *red)?;
            (*red, *green, *blue, missing) = (spare, spare, spare, Some(spare.into()));
        }

        // The only other channel that indices can have is their alpha.
        let band = image.description.alpha.map(|alpha| image.channel(alpha)?.array.row_major()).transpose()?;
        let band = band.as_ref().map(|band| band.as_slice::<T>()).transpose()?;
        let colours = if self.is_grey() { 1 } else { 3 };
        let channels = colours + usize::from(band.is_some() || self.has_alpha());
        let indices = image.channel(0)?.array;
        if colours == 1 {
            table.iter_mut().for_each(|entry| entry[1] = entry[3]);
        }
        // Each entry is written whole, and the next overwrites what is too much.
        let mut samples = zeroed::<T>(indices.layout.len() * channels + 4)?;
        for (at, &index) in indices.row_major()?.as_slice::<T>()?.iter().enumerate() {
            samples[at * channels..][..4].copy_from_slice(&table[position(index)]);
        }
        samples.truncate(indices.layout.len() * channels);
        for (pixel, &alpha) in samples.chunks_exact_mut(channels).zip(band.unwrap_or_default()) {
            pixel[colours] = alpha;
        }

        let shape: Vec<usize> = indices.shape().iter().copied().chain((channels > 1).then_some(channels)).collect();
        let Image { array, description } = image.derived(Array::new(samples, &shape)?);
        let axes = if channels > 1 { description.axes.with_samples() } else { description.axes.clone() };
        let alpha = (channels > colours).then_some(colours);
        Ok(Image { array, description: Description { axes, is_rgb: colours == 3, alpha, missing, ..description } })
    }

    /// A sample that no colour in `image` has, and that can so mark missing data: `preferred`, if it is one.
    fn spare_sample<T: Primitive>(&self, image: &Image, preferred: T) -> Result<T> {
        let mut is_taken = vec![false; 1 << (8 * size_of::<T>())];
        for index in used_indices::<T>(image)? {
            self.colour::<T>(index)[..3].iter().for_each(|&sample| is_taken[position(sample)] = true);
        }
        let spare = [position(preferred)].into_iter().chain(0..is_taken.len()).find(|&sample| !is_taken[sample]);
        Ok(Scalar::from(spare.context("its colours leave no value for nodata; say --palette indices")?).cast())
    }
}

/// The indices that some pixel has, without the one for missing data.
fn used_indices<T: Primitive>(image: &Image) -> Result<Vec<usize>> {
    let mut is_used = vec![false; 1 << (8 * size_of::<T>())];
    for &index in image.channel(0)?.array.row_major()?.as_slice::<T>()? {
        is_used[position(index)] = true;
    }
    if let Some(nodata) = image.nodata()? {
        is_used[position(nodata.cast::<T>())] = false;
    }
    Ok((0..is_used.len()).filter(|&index| is_used[index]).collect())
}

/// An 8- or 16-bit sample as a position in a table.
fn position<T: Primitive>(sample: T) -> usize {
    sample.into().cast::<u16>().into()
}
