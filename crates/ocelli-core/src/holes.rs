//! Filling holes: label the background, and set the components that stay clear of the border.

use crate::backend::Backend;
use crate::raw::RawTensor;
use crate::{Bool, ConnectedComponents, Connectivity, Result, Tensor};

impl<B: Backend, const D: usize> Tensor<B, D, Bool> {
    /// Sets each false region that does not reach the border of its image.
    ///
    /// `connectivity` is that of the false regions: 4 or 6 gives SciPy's `binary_fill_holes`. It settles the axes
    /// as it does for [labelling](ConnectedComponents). One count is read back.
    #[doc = example!("
let ring = Tensor::arange(0, 9, 1, &device)?.not_equal(4)?.reshape([3, 3])?;
assert!(ring.fill_holes(Connectivity::Four)?.all()?.item::<bool>()?);
")]
    pub fn fill_holes(&self, connectivity: Connectivity) -> Result<Self> {
        Self::from_operation("fill_holes", || self.fill(connectivity, None))
    }

    /// As [`fill_holes`](Self::fill_holes), for the holes of at most `max_area` elements.
    #[doc = example!("
let mask = Tensor::from_vec([[1, 1, 1, 1, 1, 1], [1, 0, 1, 0, 0, 1], [1, 1, 1, 1, 1, 1]].concat(), [3, 6], &device)?;
let filled = mask.greater(0)?.fill_small_holes(Connectivity::Four, 1)?;
assert_eq!(filled.slice(0, 1..2)?.to_vec::<bool>()?, [true, true, true, false, false, true]);
")]
    pub fn fill_small_holes(&self, connectivity: Connectivity, max_area: usize) -> Result<Self> {
        Self::from_operation("fill_small_holes", || self.fill(connectivity, Some(max_area)))
    }

    fn fill(&self, connectivity: Connectivity, max_area: Option<usize>) -> Result<RawTensor> {
        let gaps = self.not()?.connected_components(connectivity)?;
        let table = gaps.table(true, false)?;
        let mut is_hole = gaps.enclosed(&table)?;
        if let Some(max_area) = max_area {
            is_hole = is_hole.and(table.area.less_equal(max_area)?)?;
        }
        gaps.paint(&table.starts, &is_hole, 1)
    }
}
