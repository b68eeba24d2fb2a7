//! The borders of components and holes.

use ocelli_core::Masks;

use self::Call::*;
use super::{any_masks, cases_of_masks, listed};
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Contours,
    ContoursWithHoles,
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let images = match self {
            Contours => inputs.tensor(0)?.contours()?,
            ContoursWithHoles => inputs.tensor(0)?.contours_with_holes()?,
        };
        let contours = || images.iter().flatten();
        Ok(vec![
            listed("counts", images.iter().map(|contours| contours.len() as u32).collect())?,
            listed("lengths", contours().map(|contour| contour.points.len() as u32).collect())?,
            listed("points", contours().flat_map(|contour| contour.points.as_flattened()).copied().collect())?,
        ])
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    cases_of_masks(cases, draw, &Contours);
    cases.odd(&ContoursWithHoles, inputs![draw.mask(&[2, 9, 70], 0.7)]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    (draw.pick(&[Contours, ContoursWithHoles]), inputs![any_masks(draw, &draw.unambiguous_images(2, budget))])
}
