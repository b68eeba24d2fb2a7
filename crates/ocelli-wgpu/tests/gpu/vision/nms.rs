//! Suppression and IoU.

use ocelli_core::{BoxFormat, Int, Nms, NmsOptions};

use super::*;

const UPRIGHT: [BoxFormat; 3] = [BoxFormat::Xyxy, BoxFormat::Xywh, BoxFormat::Cxcywh];

/// Boxes of sides 10 to 60 that cluster around `objects` places in a square of `extent`.
fn clustered(rng: &mut Rng, count: usize, objects: usize, extent: f32, format: BoxFormat) -> Vec<f32> {
    let object =
        |_| [extent * rng.f32(), extent * rng.f32(), 10.0 + 45.0 * rng.f32(), 10.0 + 45.0 * rng.f32(), rng.f32()];
    let objects: Vec<_> = (0..objects).map(object).collect();
    let one = |_| {
        let [x, y, w, h, turn] = objects[rng.usize(..objects.len())].map(|value| value + 5.0 * rng.f32());
        let row = if format == BoxFormat::Xyxy { [x, y, x + w, y + h, 0.0] } else { [x, y, w, h, turn - 3.0] };
        row.into_iter().take(format.columns())
    };
    (0..count).flat_map(one).collect()
}

/// The padded indices and then the counts, for a batch of `images`.
fn kept(
    device: &Device<Dyn>,
    images: usize,
    boxes: &[f32],
    scores: &[f32],
    classes: &[i32],
    options: NmsOptions,
) -> Result<Vec<i32>> {
    let shape = [images, scores.len() / images];
    let boxes = Tensor::from_slice(boxes, [images, shape[1], boxes.len() / scores.len()], device)?;
    let scores = Tensor::from_slice(scores, shape, device)?;
    let kept = if classes.is_empty() {
        boxes.nms_padded(&scores, options)?
    } else {
        boxes.nms_by_class_padded(&scores, &Tensor::<_, 2, Int>::from_slice(classes, shape, device)?, options)?
    };
    Ok([kept.indices().to_vec()?, kept.counts().to_vec()?].concat())
}

fn scores(rng: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| rng.f32()).collect()
}

fn ious(device: &Device<Dyn>, boxes: &[f32], format: BoxFormat) -> Result<Vec<f32>> {
    let boxes = Tensor::from_slice(boxes, [boxes.len() / format.columns(), format.columns()], device)?;
    boxes.box_iou(&boxes.flip(0)?, format)?.to_vec()
}

#[test]
fn ties_odd_boxes_classes_and_limits_match_the_reference() {
    for case in 0..80 {
        let rng = &mut Rng::with_seed(case);
        let (images, len, format) =
            (rng.usize(1..4), [1, 2, 31, 33, 64, 257, 600][rng.usize(..7)], UPRIGHT[rng.usize(..3)]);
        let mut boxes = clustered(rng, images * len, 1 + len / 20, 200.0, format);
        let mut scores = scores(rng, images * len);
        if rng.bool() {
            boxes.iter_mut().for_each(|value| *value = (*value / 16.0).round() - 1.0);
            scores.iter_mut().for_each(|score| *score = (*score * 8.0 - 4.0).round());
        }
        for value in boxes.iter_mut().chain(&mut scores) {
            if rng.u8(..100) == 0 {
                *value = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -0.0][rng.usize(..5)];
            }
        }
        let classes: Vec<i32> = (0..images * len * rng.usize(..2)).map(|_| rng.i32(-1..2)).collect();
        let mut options = NmsOptions::iou([0.0, 0.3, 0.5, 0.7, 1.0][rng.usize(..5)]).format(format);
        options =
            if rng.u8(..3) == 0 { options.score([0.0, 0.25, f64::NEG_INFINITY][rng.usize(..3)]) } else { options };
        options = if rng.u8(..3) == 0 { options.top_k(rng.usize(1..=len)) } else { options };
        options = if rng.u8(..3) == 0 { options.max(rng.usize(1..40)) } else { options };
        assert_same(&reference(), (case, options), |device| kept(device, images, &boxes, &scores, &classes, options));
    }
}

#[test]
fn upright_ious_are_the_reference_bit_for_bit() {
    for (seed, format) in (0..).zip(UPRIGHT) {
        let boxes = clustered(&mut Rng::with_seed(seed), 300, 20, 50.0, format);
        assert_same(&reference(), format, |device| ious(device, &boxes, format));
    }
}

#[test]
fn rotated_ious_hold_for_twins_slivers_and_any_angle() {
    let rng = &mut Rng::with_seed(0);
    let mut boxes = clustered(rng, 100, 20, 50.0, BoxFormat::Rotated);
    for (index, row) in boxes.chunks_mut(5).enumerate() {
        row[3] *= [1.0, 1.0, 0.02, 1.0, 1.0, 0.0, -1.0][index % 7];
        row[4] *= [1.0, 0.0, 0.1, 1e3, 1e9, 1e37][index % 6];
    }
    let twins: Vec<f32> = boxes.iter().map(|&value| value * [1.0, 1.0 + f32::EPSILON][rng.usize(..2)]).collect();
    boxes.extend(twins);
    let job = |device: &Device<Dyn>| ious(device, &boxes, BoxFormat::Rotated);
    assert_alike(&reference(), "rotated", job, |found, expected| (found - expected).abs() < 2e-5);
}

#[test]
fn rotated_boxes_match_the_cpu_across_chunks() {
    let rng = &mut Rng::with_seed(0);
    let (boxes, scores) = (clustered(rng, 5000, 300, 2000.0, BoxFormat::Rotated), scores(rng, 5000));
    let options = NmsOptions::iou(0.4).format(BoxFormat::Rotated);
    assert_same(&cpu(), "rotated", |device| kept(device, 1, &boxes, &scores, &[], options));
}

#[test]
fn batches_of_several_chunks_match_the_cpu() {
    for (images, len, max) in [(2, 9000, 9000), (2, 9000, 1500), (300, 1000, 100)] {
        let rng = &mut Rng::with_seed(0);
        let (boxes, scores) =
            (clustered(rng, images * len, len / 15, 1000.0, BoxFormat::Xyxy), scores(rng, images * len));
        let classes: Vec<i32> = scores.iter().map(|_| rng.i32(..) % 2).collect();
        let options = NmsOptions::iou(0.5).score(0.1).max(max);
        assert_same(&cpu(), (images, len, max), |device| kept(device, images, &boxes, &scores, &classes, options));
    }
}

#[test]
fn a_hundred_thousand_boxes_match_the_cpu() {
    let rng = &mut Rng::with_seed(0);
    let (boxes, scores) = (clustered(rng, 100_000, 20_000, 8000.0, BoxFormat::Xyxy), scores(rng, 100_000));
    assert_same(&cpu(), "boxes", |device| kept(device, 1, &boxes, &scores, &[], NmsOptions::default()));
}

#[test]
fn a_chain_of_ten_thousand_boxes_keeps_every_other_one() {
    let boxes: Vec<f32> =
        (0..10_000).flat_map(|index| [3 * index, 0, 3 * index + 12, 7]).map(|value| value as f32).collect();
    let scores: Vec<f32> = (0..10_000).map(|index| -index as f32).collect();
    let expected: Vec<i32> = (0..10_000).step_by(2).chain([-1; 5000]).chain([5000]).collect();
    assert!(kept(&gpu(), 1, &boxes, &scores, &[], NmsOptions::default()).unwrap() == expected);
}
