//! Run-length encoding.

use ocelli_core::{Masks, Tensor};

use self::Call::*;
use super::{any_masks, cases_of_masks, listed};
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    RleEncode,
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let masks = inputs.tensor(0)?;
        let rles = masks.rle_encode()?;
        let counts = listed("counts", rles.iter().flat_map(|rle| rle.counts()).copied().collect())?;
        Ok(vec![counts, named("decoded", &Tensor::from_rles(&rles, &masks.device())?)])
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    cases_of_masks(cases, draw, &RleEncode);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    (RleEncode, inputs![any_masks(draw, &draw.unambiguous_images(2, budget))])
}
