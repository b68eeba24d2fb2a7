//! The watershed.

use ocelli_core::Connectivity::{self, Eight, Four};
use ocelli_core::Segmentation;

use self::Call::*;
use super::{labels, numbers, random_shape, relief};
use crate::draw::masks::*;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    /// Of an image, markers, and perhaps a mask.
    Watershed(Connectivity),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let Watershed(connectivity) = *self;
        let mask = (inputs.0.len() > 2).then(|| inputs.of(2)).transpose()?;
        one(inputs.tensor(0)?.watershed(&inputs.of(1)?, mask.as_ref(), connectivity))
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let (call, markers) = (Watershed(Four), |shape: &[usize]| labels(draw, DType::I32, shape, 0.15));
    for (dtype, ids) in dtypes(|_| true).zip([DType::I32, DType::U8, DType::I16, DType::U32].repeat(4)) {
        let image = draw.among(dtype, &[5, 7], &numbers(dtype));
        cases.odd(&call, inputs![image, labels(draw, ids, &[5, 7], 0.15), draw.mask(&[5, 7], 0.8)]);
    }
    for connectivity in CONNECTIVITIES {
        let shape = small_shapes(connectivity)[1];
        let image = draw.below(DType::U8, shape, 4);
        cases.dense(&Watershed(connectivity), inputs![image, markers(shape), draw.mask(shape, 0.7)]);
    }
    // One plateau, on which only steps and indices decide; and no marker at all.
    let plateau = host::filled(DType::F32, &[7, 9], f32::INFINITY);
    cases.dense(&Watershed(Eight), inputs![plateau.clone(), labels(draw, DType::U64, &[7, 9], 0.08)]);
    cases.dense(&call, inputs![plateau, host::filled(DType::I32, &[7, 9], 0)]);
    for shape in [&[1, 1][..], &[9, 1], EMPTY[1]] {
        cases.dense(&call, inputs![draw.plain(DType::F32, shape), markers(shape)]);
    }

    let row = |values: [f32; 3], dtype| host::tensor(dtype, &[1, 3], values);
    let (gap, first) = (row([1.0, f32::NAN, 2.0], DType::F32), row([5.0, 0.0, 0.0], DType::I32));
    cases.dense(&call, inputs![gap.clone(), first.clone(), row([1.0, 0.0, 1.0], DType::Bool)]);
    cases.refused(&call, inputs![gap, first.clone()]);
    cases.refused(&call, inputs![first.clone(), markers(&[3, 1])]);
    cases.refused(&call, inputs![first.clone(), first, draw.mask(&[1, 1], 1.0)]);
    cases.refused(&call, inputs![draw.plain(DType::U8, &[8, 8, 1]), markers(&[8, 8, 1])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let connectivity = draw.pick(&CONNECTIVITIES);
    let shape = random_shape(draw, connectivity.spatial_rank(), budget);
    let markers = labels(draw, draw.dtype(DType::is_int), &shape, 1.0 / draw.magnitude(200) as f64);
    let mut inputs = inputs![relief(draw, draw.dtype(|_| true), &shape), markers];
    inputs.extend(draw.chance(0.6).then(|| mask(draw, connectivity, &shape).into()));
    (Watershed(connectivity), inputs)
}
