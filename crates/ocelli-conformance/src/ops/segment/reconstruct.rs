//! Reconstruction.

use ocelli_core::Connectivity::{self, Eight, Four};
use ocelli_core::Reconstruction::{self, Dilation, Erosion};
use ocelli_core::Segmentation;

use self::Call::*;
use super::super::label::axes;
use super::{numbers, random_shape, relief};
use crate::draw::masks::*;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    Reconstruct(Connectivity, Reconstruction),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let Reconstruct(connectivity, method) = *self;
        one(inputs.tensor(0)?.reconstruct(inputs.tensor(1)?, connectivity, method))
    }
}

/// A limit, and a seed that is at the far end of the dtype but for a few elements.
fn seed_and_limit(draw: &Draw, dtype: DType, shape: &[usize], method: Reconstruction) -> Inputs {
    let end = if method == Dilation { f64::NEG_INFINITY } else { f64::INFINITY };
    let rest = host::filled(dtype, shape, if dtype == DType::Bool { f64::from(end > 0.0) } else { end });
    let seed = draw.mask(shape, 0.1).if_else(&relief(draw, dtype, shape), rest).expect("the shapes agree");
    inputs![seed, relief(draw, dtype, shape)]
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let methods = [Dilation, Erosion].into_iter().cycle();
    for (dtype, method) in dtypes(|_| true).zip(methods.clone()) {
        let [seed, limit] = [(); 2].map(|()| draw.among(dtype, &[5, 7], &numbers(dtype)));
        cases.odd(&Reconstruct(Four, method), inputs![seed, limit]);
    }
    for (connectivity, method) in CONNECTIVITIES.into_iter().zip(methods) {
        let shape = small_shapes(connectivity)[1];
        cases.dense(&Reconstruct(connectivity, method), seed_and_limit(draw, DType::U8, shape, method));
    }
    let call = Reconstruct(Eight, Dilation);
    cases.dense(&call, inputs![picture([5, 9], |y, x| y + x == 0), patterns([5, 9])[4].clone()]);
    for shape in [&[1, 1][..], &[9, 1], EMPTY[1]] {
        cases.dense(&call, seed_and_limit(draw, DType::F32, shape, Dilation));
    }
    axes(cases, 2, &call, |shape| inputs![draw.mask(shape, 0.2), draw.mask(shape, 0.6)]);

    let filled = |value: f32| host::filled(DType::F32, &[2, 3], value);
    cases.refused(&call, inputs![filled(f32::NAN), filled(1.0)]);
    cases.refused(&call, inputs![filled(1.0), filled(f32::NAN)]);
    cases.refused(&call, inputs![filled(1.0), draw.plain(DType::F32, &[3, 2])]);
    cases.refused(&call, inputs![filled(1.0), draw.plain(DType::U8, &[2, 3])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (connectivity, method) = (draw.pick(&CONNECTIVITIES), draw.pick(&[Dilation, Erosion]));
    let shape = random_shape(draw, connectivity.spatial_rank(), budget);
    (Reconstruct(connectivity, method), seed_and_limit(draw, draw.dtype(|_| true), &shape, method))
}
