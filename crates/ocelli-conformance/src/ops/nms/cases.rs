//! The fixed cases of boxes.

use ocelli_core::BoxFormat::{self, Cxcywh, Rotated, Xywh, Xyxy};
use ocelli_core::NmsOptions;

use super::Call::{self, *};
use super::{METHODS, Method, ROTATED_MARGIN, Scales, Suppression, UPRIGHT, overlaps};
use crate::room::*;

fn call(method: Method, options: NmsOptions) -> Call {
    method(Suppression { options, scales: None })
}

/// Boxes `[.., columns]` that are crowded enough for about half to be suppressed.
pub(crate) fn crowd(draw: &Draw, dtype: DType, shape: &[usize], format: BoxFormat) -> Host {
    let field = 4.0 * (shape[shape.len() - 1] as f64).sqrt();
    let rows = (0..shape.iter().product()).flat_map(|_: usize| {
        let [x, y] = [(); 2].map(|()| field * (draw.unit() - 0.3));
        let [width, height] = [(); 2].map(|()| 6.0 + 10.0 * draw.unit());
        match format {
            Xyxy => vec![x, y, x + width, y + height],
            Rotated => vec![x, y, width, height, 8.0 * draw.unit() - 4.0],
            _ => vec![x, y, width, height],
        }
    });
    host::tensor(dtype, &[shape, &[format.columns()]].concat(), rows)
}

/// Boxes, scores with ties, and classes.
pub(crate) fn candidates(draw: &Draw, dtype: DType, shape: &[usize], format: BoxFormat) -> Inputs {
    let levels: Vec<_> = (-8..24).map(|level| f64::from(level) / 24.0).collect();
    inputs![
        crowd(draw, dtype, shape, format),
        draw.among(dtype, shape, &levels),
        draw.among(DType::I32, shape, &[0, 1, -5])
    ]
}

pub(crate) fn cases(cases: &mut Cases, draw: &Draw) {
    let usual = NmsOptions::iou(0.3);
    for dtype in dtypes(DType::is_float) {
        for method in METHODS {
            for format in UPRIGHT {
                cases.odd(&call(method, usual.format(format)), candidates(draw, dtype, &[37], format));
            }
            let rotated = candidates(draw, dtype, &[draw.pick(&[20, 33, 70])], Rotated);
            let threshold = clear_threshold(rotated[0].as_tensor().expect("the boxes come first"));
            cases.dense(&call(method, NmsOptions::iou(threshold).format(Rotated)), rotated);
        }
        odd_boxes(cases, draw, dtype);
        geometry(cases, draw, dtype);
    }
    for count in [0].into_iter().chain(LENGTHS).chain([520, 1100]) {
        cases.dense(&call(draw.pick(&METHODS), usual), candidates(draw, DType::F32, &[count], Xyxy));
    }
    let limits = [0, 1, 7, 100].into_iter().flat_map(|count| [usual.max(count), usual.top_k(count)]);
    let filters = [-1.0, 0.0, 0.5, 2.0].map(|threshold| usual.score(threshold));
    let others = [NmsOptions::iou(0.0), NmsOptions::iou(1.0), usual.score(0.25).top_k(20).max(9)];
    for options in limits.chain(filters).chain(others) {
        cases.dense(&call(draw.pick(&METHODS), options), candidates(draw, DType::F32, &[70], Xyxy));
        cases.odd(&call(draw.pick(&METHODS[2..]), options), candidates(draw, DType::F32, &[3, 35], Xyxy));
    }
    // Limits that do not fit a byte.
    for options in [NmsOptions::iou(0.9).max(260), usual.top_k(290)] {
        cases.dense(&call(NmsPadded, options), candidates(draw, DType::F32, &[330], Xyxy));
    }
    for shape in [[0, 5], [2, 0], [40, 3], [2, 300]] {
        cases.dense(&call(NmsByClassPadded, usual), candidates(draw, DType::F32, &shape, Xyxy));
    }
    cases.in_every_arrangement(&call(NmsByClass, usual), candidates(draw, DType::F32, &[45], Xyxy));
    for class_dtype in dtypes(DType::is_int) {
        let mut inputs = candidates(draw, DType::F32, &[90], Xyxy);
        inputs[2] = draw.among(class_dtype, &[90], &edges(class_dtype)).into();
        cases.dense(&call(NmsByClass, NmsOptions::iou(0.05)), inputs);
    }
    // Ids above 2^32 that share a word, or the XOR of their words.
    let mut inputs = candidates(draw, DType::F32, &[2, 150], Xyxy);
    inputs[2] = draw.among(DType::I64, &[2, 150], &[1i64, 1 << 32, (1 << 32) + 1, (2 << 32) + 1, (2 << 32) + 2]).into();
    cases.odd(&call(NmsByClassPadded, NmsOptions::iou(0.05)), inputs);
    for (method, dtype) in METHODS.into_iter().flat_map(|method| [(method, DType::U8), (method, DType::I8)]) {
        let scales = Some([Scales::per_tensor(dtype, 0.3, 9), Scales::per_tensor(dtype, 0.01, 0)]);
        let inputs = inputs![draw.plain(dtype, &[40, 4]), draw.plain(dtype, &[40]), draw.below(DType::I32, &[40], 2)];
        cases.dense(&method(Suppression { options: usual.score(0.2), scales }), inputs);
    }
    chains(cases, draw);
    close_calls(cases, draw);
    close_scores(cases);
    specks(cases, draw);
    // Classes are drawn for every method, and these take none.
    for case in cases.list.iter_mut().filter(|case| matches!(case.0.operation, Operation::Nms(Nms(_) | NmsPadded(_)))) {
        case.0.inputs.truncate(2);
    }
}

/// A threshold from 0.3 up that no pair of the rotated `boxes` comes near.
fn clear_threshold(boxes: &Host) -> f64 {
    let overlaps = overlaps(boxes, Rotated);
    let is_clear = |threshold: &f64| overlaps.iter().all(|iou| (iou - threshold).abs() > ROTATED_MARGIN);
    (300..1000).map(|step| f64::from(step) / 1000.0).find(is_clear).expect("few pairs overlap that much")
}

/// Swapped corners, negative sizes, no area, areas that overflow, and coordinates and scores that are not finite.
fn odd_boxes(cases: &mut Cases, draw: &Draw, dtype: DType) {
    let strays = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3e30, -3e30];
    let coordinates = [[-3.0, 0.0, 1.0, 4.0, 5.0, 10.0].repeat(8), strays.into()].concat();
    for format in UPRIGHT {
        let boxes = || draw.among(dtype, &[70, 4], &coordinates);
        for options in [NmsOptions::iou(0.2), NmsOptions::iou(0.0).top_k(30), NmsOptions::iou(0.5).score(0.0)] {
            cases.dense(&call(Nms, options.format(format)), inputs![boxes(), draw.among(dtype, &[70], &edges(dtype))]);
        }
        cases.dense(&BoxIou(format), inputs![boxes(), draw.among(dtype, &[19, 4], &coordinates)]);
    }
    let coordinates = [[-2.0, 0.0, 1.0, 3.0, 4.0, 6.0].repeat(6), strays[..3].into()].concat();
    let rotated = draw.among(dtype, &[40, 5], &coordinates);
    let options = NmsOptions::iou(clear_threshold(&rotated)).format(Rotated);
    cases.dense(&call(Nms, options), inputs![&rotated, draw.among(dtype, &[40], &edges(dtype))]);
    cases.dense(&BoxIou(Rotated), inputs![&rotated, &rotated]);
}

fn geometry(cases: &mut Cases, draw: &Draw, dtype: DType) {
    for format in [Xyxy, Xywh, Cxcywh, Rotated] {
        let boxes = |count| crowd(draw, dtype, &[count], format);
        cases.dense(&BoxIou(format), inputs![boxes(5), boxes(draw.length().min(65))]);
        cases.odd(&BoxIou(format), inputs![boxes(9), boxes(17)]);
        for from in UPRIGHT {
            cases.odd(&ConvertBoxes(from, format), inputs![draw.plain(dtype, &[2, 9, 4])]);
        }
    }
    cases.dense(&BoxIou(Xyxy), inputs![crowd(draw, dtype, &[0], Xyxy), crowd(draw, dtype, &[3], Xyxy)]);
}

/// Boxes whose areas lie around the least normal `f32`.
fn specks(cases: &mut Cases, draw: &Draw) {
    for (format, scale) in UPRIGHT.into_iter().zip([1e-21, 1e-20, 1.5e-20]) {
        let mut inputs = candidates(draw, DType::F32, &[2, 40], format);
        let boxes = crowd(draw, DType::F32, &[2, 40], format).mul(scale).expect("the boxes are floats");
        inputs[0] = boxes.into();
        cases.dense(&call(NmsByClassPadded, NmsOptions::iou(0.1).format(format).max(30)), inputs);
        let boxes = crowd(draw, DType::F32, &[40], format).mul(scale).expect("the boxes are floats");
        cases.dense(&call(Nms, NmsOptions::iou(0.3).format(format)), inputs![&boxes, draw.plain(DType::F32, &[40])]);
        cases.dense(&BoxIou(format), inputs![&boxes, &boxes]);
    }
}

/// Rows of boxes: all alike, all apart, and a chain in which each box's fate hangs on the one before.
fn chains(cases: &mut Cases, draw: &Draw) {
    const COUNT: usize = 300;
    for step in [0.0, 3.0, 10.0] {
        let rows = (0..COUNT).flat_map(|index| [index as f64 * step, 0.0, index as f64 * step + 10.0, 10.0]);
        let boxes = host::tensor(DType::F32, &[COUNT, 4], rows);
        for scores in [draw.among(DType::F32, &[COUNT], &[1]), host::tensor(DType::F32, &[COUNT], 0..COUNT)] {
            cases.dense(&call(Nms, NmsOptions::iou(0.5)), inputs![&boxes, scores]);
        }
    }
}

/// Pairs whose IoU is the threshold or one step above it, which a fused or a loosely rounded step gets wrong.
fn close_calls(cases: &mut Cases, draw: &Draw) {
    for (dtype, pairs) in [(DType::F32, 40), (DType::F64, 6)] {
        for _ in 0..pairs {
            let format = draw.pick(&UPRIGHT);
            let boxes = crowd(draw, dtype, &[2], format);
            let iou = overlaps(&boxes, format)[1];
            let below = if dtype == DType::F32 { (iou as f32).next_down().into() } else { iou.next_down() };
            for threshold in [iou, below.max(0.0)] {
                let operation = call(NmsPadded, NmsOptions::iou(threshold).format(format));
                cases.dense(&operation, inputs![&boxes, host::tensor(dtype, &[2], [2, 1])]);
            }
        }
    }
}

/// Scores at the threshold and one step to each side, which a threshold of fewer bits does not tell apart.
fn close_scores(cases: &mut Cases) {
    let (single, double) = (0.7f32, 0.7f64);
    for (dtype, scores) in [
        (DType::F32, [single.next_down(), single, single.next_up()].map(f64::from)),
        (DType::F64, [double.next_down(), double, double.next_up()]),
    ] {
        let apart = host::tensor(dtype, &[3, 4], (0..3).flat_map(|x| [x, 0, x + 1, 1]));
        cases.dense(
            &call(Nms, NmsOptions::iou(0.5).score(scores[1])),
            inputs![apart, host::tensor(dtype, &[3], scores)],
        );
    }
}
