//! The least rectangle around each component.

mod compose;
mod reference;

pub(crate) use compose::compose;
pub(crate) use reference::reference;

use crate::backend::{Backend, Op};
use crate::error::ensure;
use crate::limits::MAX_RECT_SIDE;
use crate::{Components, ConnectedComponents, Connectivity, DType, Result, Tensor};

impl<B: Backend, const D: usize> Components<B, D> {
    /// The least rectangle around each 2-D component's pixel centres: `f32` `[N, max_count, 5]`.
    ///
    /// Rows are [`BoxFormat::Rotated`](crate::BoxFormat::Rotated), with the angle in `(-π/4, π/4]`. Of rectangles
    /// with equal areas, the most upright is taken, and then the one with the positive angle.
    ///
    /// It is an error if an id of [an existing label image](Self::from_labels) is in several pieces.
    #[doc = example!("
let block = Tensor::<_, 2, Bool>::ones([2, 5], DType::Bool, &device)?;
let rects = block.connected_components(Connectivity::Four)?.min_area_rects()?;
assert_eq!(rects.to_vec::<f32>()?, [2.0, 0.5, 4.0, 1.0, 0.0]);
")]
    pub fn min_area_rects(&self) -> Result<Tensor<B, 3>> {
        Tensor::from_operation("min_area_rects", || {
            let (labels, volumes) = (&self.labels().raw, self.volumes()?);
            ensure!(self.spatial_rank == 2, Shape, "the components of {labels} are 3-D");
            let [images, _, height, width] = volumes.view().dims();
            ensure!(height.max(width) <= MAX_RECT_SIDE, Limit, "a side of {labels} is longer than {MAX_RECT_SIDE}");
            if self.may_be_scattered() {
                let (ids, pieces) = (self.count()?, self.labels().connected_components(Connectivity::Eight)?.count()?);
                ensure!(ids == pieces, InvalidArgument, "the {ids} ids of {labels} are in {pieces} pieces; label it");
            }
            let (planes, capacity) = (volumes.reshape(&[images, height, width])?, self.max_count()?);
            labels.compute(&Op::MinAreaRects { capacity }, &[planes.view()], &[images, capacity, 5], DType::F32)
        })
    }
}
