//! The overlaps of boxes by any metric, their corners, and their way back through a letterbox.

use ocelli_core::BoxFormat::{self, Rotated, Xyxy};
use ocelli_core::{ANY_RANK, Boxes, Metric, Placement};

use self::Call::*;
use super::{FORMATS, METRICS, any_batch, any_float, odd_boxes};
use crate::ops::nms::crowd;
use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    BoxOverlap(BoxFormat, Metric),
    BoxCorners,
    /// With the sizes of the picture and of the canvas.
    ScaleBoxes(BoxFormat, [usize; 2], [usize; 2]),
}

impl Testable for Call {
    fn apply(&self, inputs: &Arguments<'_>) -> Result<Outputs> {
        let boxes = inputs.tensor(0)?;
        match *self {
            BoxOverlap(format, metric) => one(boxes.box_overlap(inputs.tensor(1)?, format, metric)),
            BoxCorners => one(boxes.box_corners::<ANY_RANK>()),
            ScaleBoxes(format, picture, canvas) => one(boxes.scale_boxes(format, Placement::new(picture, canvas)?)),
        }
    }

    fn tolerance(&self, judged: &Judged<'_>) -> Tolerance {
        let greatest = host::greatest_magnitude(judged.input);
        match (self, judged.floats) {
            (BoxOverlap(Rotated, _), _) => judged.absolute(1e-4),
            (BoxOverlap(_, Metric::Ios), Floats::Shader) => judged.relative(3.0),
            (BoxCorners, Floats::Shader) => judged.absolute(greatest / 1024.0),
            (BoxCorners, Floats::Ieee) => judged.absolute(8.0 * judged.epsilon() * greatest),
            _ => judged.computed(),
        }
    }
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    for (dtype, format) in dtypes(DType::is_float).zip(FORMATS).chain(FORMATS.map(|format| (DType::F32, format))) {
        let boxes = |shape: &[usize]| crowd(draw, dtype, shape, format);
        cases.odd(&BoxOverlap(format, Metric::Ios), inputs![boxes(&[9]), boxes(&[17])]);
        cases.odd(&ScaleBoxes(format, draw.pick(&[[30, 47], [50, 21]]), [16, 16]), inputs![boxes(&[2, 9])]);
    }
    for dtype in dtypes(DType::is_float) {
        cases.odd(&BoxCorners, inputs![crowd(draw, dtype, &[2, 9], Rotated)]);
    }
    for metric in METRICS {
        for shapes in [[[2, 9], [2, 17]], [[0, 3], [0, 2]], [[2, 0], [2, 3]]] {
            cases.dense(&BoxOverlap(Xyxy, metric), shapes.map(|shape| odd_boxes(draw, &shape).into()).into());
        }
    }
    cases.dense(&BoxCorners, inputs![crowd(draw, DType::F32, &[0], Rotated)]);
    cases.dense(&ScaleBoxes(Xyxy, [3, 9], [8, 8]), inputs![odd_boxes(draw, &[20])]);
    cases.refused(&BoxCorners, inputs![odd_boxes(draw, &[2])]);
    cases.refused(&BoxOverlap(Xyxy, Metric::Ios), inputs![odd_boxes(draw, &[2, 3]), odd_boxes(draw, &[3, 3])]);
}

pub(crate) fn random(draw: &Draw, budget: usize) -> (Call, Inputs) {
    let (shape, dtype, format) = (any_batch(draw, budget), any_float(draw), draw.pick(&FORMATS));
    let (boxes, size) = (|format| crowd(draw, dtype, &shape, format), || [(); 2].map(|()| draw.magnitude(200)));
    match draw.size(0..=2) {
        0 => (BoxOverlap(format, draw.pick(&METRICS)), inputs![boxes(format), boxes(format)]),
        1 => (BoxCorners, inputs![boxes(Rotated)]),
        _ => (ScaleBoxes(format, size(), size()), inputs![boxes(format)]),
    }
}
