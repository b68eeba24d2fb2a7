//! Resampling images.

use super::Tensor;
use crate::backend::{Backend, Op};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{Result, TensorKind};

/// How [`Tensor::resize`](crate::Tensor::resize) makes a sample. Pixel centres lie at half-integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, as PyTorch's `nearest-exact`. For any dtype.
    Nearest,
    /// A blend of the four nearest pixels, as PyTorch's `bilinear` without `align_corners`. For floats.
    Bilinear,
}

impl<B: Backend, const D: usize, K: TensorKind> Tensor<B, D, K> {
    /// Resamples the last two axes to `[height, width]`. Permute an image whose channels are last.
    #[doc = example!("
let row = Tensor::from_vec(vec![0.0f32, 4.0], [1, 2], &device)?;
assert_eq!(row.resize([1, 4], Interpolation::Bilinear)?.to_vec::<f32>()?, [0.0, 1.0, 3.0, 4.0]);
")]
    pub fn resize(&self, size: [usize; 2], interpolation: Interpolation) -> Result<Self> {
        Self::from_operation("resize", || resize(&self.raw, size, interpolation))
    }
}

fn resize(image: &RawTensor, size: [usize; 2], interpolation: Interpolation) -> Result<RawTensor> {
    ensure!(image.rank() >= 2, Shape, "{image} has fewer than two axes");
    let can_blend = interpolation == Interpolation::Nearest || image.dtype.is_float();
    ensure!(can_blend, DType, "bilinear interpolation takes floats, not {image}; cast it first");
    let (batch, from) = image.shape().split_at(image.rank() - 2);
    for &side in from.iter().chain(&size) {
        image.check_indexable(side, "pixels along a side")?;
    }
    if from == size {
        return Ok(image.clone());
    }
    let shape = [batch, &size].concat();
    ensure!(!image.layout.is_empty() || shape.contains(&0), Shape, "{image} has no pixel to make {size:?} from");
    image.compute(&Op::Resize { size, interpolation }, &[image.view()], &shape, image.dtype)
}
