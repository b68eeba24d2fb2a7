//! Operations on a mask's geometry: filling holes, and distances.

use super::components::with_background;
use super::{ConnectedComponents, Connectivity, as_volumes};
use crate::backend::{Backend, Op};
use crate::error::ensure;
use crate::raw::RawTensor;
use crate::{Bool, DType, Result, Tensor};

impl<B: Backend, const D: usize> Tensor<B, D, Bool> {
    /// Sets each false region that does not reach the border of its image.
    ///
    /// `connectivity` is that of the false regions: 4 or 6 gives SciPy's `binary_fill_holes`. It settles the shapes
    /// as it does for [labelling](ConnectedComponents). One count is read back.
    #[doc = example!("
let ring = Tensor::arange(0, 9, 1, &device)?.not_equal(4)?.reshape([3, 3])?;
assert!(ring.fill_holes(Connectivity::Four)?.all()?.item::<bool>()?);
")]
    pub fn fill_holes(&self, connectivity: Connectivity) -> Result<Self> {
        Self::from_operation("fill_holes", || {
            let gaps = self.not()?.connected_components(connectivity)?;
            gaps.paint(&with_background(&gaps.enclosed()?.raw, true)?)
        })
    }

    /// The exact Euclidean distance from each element to the nearest false one, as `f32`.
    ///
    /// `spacing` is the step along each spatial axis, within 1e-12..=1e12. `[y, x]` takes `[H, W]` or `[N, H, W]`,
    /// and `[z, y, x]` takes `[D, H, W]` or `[N, D, H, W]`. What lies outside is not false, so an image without a
    /// false element is +inf throughout.
    #[doc = example!("
let mask = Tensor::from_vec(vec![false, true, true, true], [2, 2], &device)?;
assert_eq!(mask.distance_transform([3.0, 4.0])?.to_vec::<f32>()?, [0.0, 4.0, 3.0, 5.0]);
")]
    pub fn distance_transform(&self, spacing: impl AsRef<[f64]>) -> Result<Tensor<B, D>> {
        Tensor::from_operation("distance_transform", || distance(&self.raw, spacing.as_ref()))
    }
}

fn distance(mask: &RawTensor, steps: &[f64]) -> Result<RawTensor> {
    let spacing = match *steps {
        // A flat image has no step in depth; an equal one keeps an even spacing even.
        [y, x] => [y, y, x],
        [z, y, x] => [z, y, x],
        _ => crate::error::bail!(InvalidArgument, "the spacing {steps:?} must have 2 or 3 steps"),
    };
    let in_range = steps.iter().all(|step| (1e-12..=1e12).contains(step));
    ensure!(in_range, InvalidArgument, "each step of the spacing {steps:?} must be within 1e-12..=1e12");
    mask.compute(&Op::Distance { spacing }, &[as_volumes(mask, steps.len())?.view()], mask.shape(), DType::F32)
}
