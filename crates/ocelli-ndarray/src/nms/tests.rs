//! Compares every instruction set and thread count with the reference backend.

use fastrand::Rng;
use ocelli_core::backend::Backend;
use ocelli_core::{BoxFormat, DType, Device, Float, HostData, Nms, NmsOptions, Reference, Tensor};

use crate::testing::on_every_cpu;
use crate::{Cpu, SimdLevel};

pub(crate) const FORMATS: [BoxFormat; 4] = [BoxFormat::Xyxy, BoxFormat::Xywh, BoxFormat::Cxcywh, BoxFormat::Rotated];

/// `[cx, cy, w, h, angle]`.
type Centred = [f64; 5];

#[derive(Debug)]
struct Case {
    images: usize,
    boxes: HostData,
    scores: HostData,
    classes: Option<Vec<i64>>,
    options: NmsOptions,
}

impl Case {
    /// One image, with random scores of which many tie, or differ only in `f64`.
    fn new(rng: &mut Rng, boxes: &[Centred], format: BoxFormat, dtype: DType, threshold: f64) -> Self {
        let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0];
        let score = |_| match rng.usize(..60) {
            index @ 0..5 => odd[index],
            _ => f64::from(rng.i32(-20..200)) / 200.0 * (1.0 + f64::from(rng.u8(..2)) * 1e-12),
        };
        let scores = floats(boxes.iter().map(score), dtype);
        let options = NmsOptions::iou(threshold).format(format);
        Self { images: 1, boxes: rows(boxes, format, dtype), scores, classes: None, options }
    }

    fn run<B: Backend>(&self, device: &Device<B>) -> (Vec<i32>, Vec<i32>) {
        let (images, len) = (self.images, self.scores.len() / self.images);
        let shape = [images, len, self.boxes.len() / self.scores.len()];
        let boxes = Tensor::<B, 3, Float>::from_data(self.boxes.clone(), shape, device).unwrap();
        let scores = Tensor::<B, 2, Float>::from_data(self.scores.clone(), [images, len], device).unwrap();
        let kept = match &self.classes {
            None => boxes.nms_padded(&scores, self.options),
            Some(ids) => {
                let narrow: Result<Vec<i32>, _> = ids.iter().map(|&id| i32::try_from(id)).collect();
                let ids = narrow.map_or_else(|_| ids.clone().into(), HostData::from);
                boxes.nms_by_class_padded(
                    &scores,
                    &Tensor::from_data(ids, [images, len], device).unwrap(),
                    self.options,
                )
            }
        };
        let kept = kept.unwrap();
        (kept.indices().to_vec().unwrap(), kept.counts().to_vec().unwrap())
    }
}

pub(crate) fn floats(values: impl Iterator<Item = f64>, dtype: DType) -> HostData {
    match dtype {
        DType::F32 => values.map(|value| value as f32).collect::<Vec<_>>().into(),
        _ => values.collect::<Vec<_>>().into(),
    }
}

pub(crate) fn rows(boxes: &[Centred], format: BoxFormat, dtype: DType) -> HostData {
    let row = |&[x, y, w, h, angle]: &Centred| match format {
        BoxFormat::Xyxy => [x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0, 0.0],
        BoxFormat::Xywh => [x - w / 2.0, y - h / 2.0, w, h, 0.0],
        _ => [x, y, w, h, angle],
    };
    floats(boxes.iter().flat_map(|shape| row(shape).into_iter().take(format.columns())), dtype)
}

/// Jittered boxes around objects whose sizes span `octaves`, with a few that are flat, inverted or not finite.
pub(crate) fn scene(rng: &mut Rng, len: usize, objects: usize, side: f64, octaves: f64) -> Vec<Centred> {
    let object = |_| {
        let size = 8.0 * (rng.f64() * octaves).exp2();
        [rng.f64() * side, rng.f64() * side, size, size * (0.3 + rng.f64()), rng.f64() * 7.0]
    };
    let objects: Vec<Centred> = (0..objects).map(object).collect();
    let candidate = |_| {
        let ([x, y, w, h, angle], slip) = (objects[rng.usize(..objects.len())], rng.f64());
        let mut near = |value: f64, scale: f64| value + (rng.f64() - 0.5) * slip * scale;
        let mut shape = [near(x, w), near(y, h), near(w, w), near(h, h), near(angle, 1.0)];
        match rng.usize(..100) {
            0 => shape[rng.usize(2..4)] *= [0.0, -1.0][rng.usize(..2)],
            1 => (shape[2], shape[3]) = (-w, -h),
            2 => shape[rng.usize(..5)] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][rng.usize(..3)],
            _ => {}
        }
        shape
    };
    (0..len).map(candidate).collect()
}

fn assert_all_agree(cases: &[Case]) {
    let reference = Reference::device();
    let expected: Vec<_> = cases.iter().map(|case| case.run(&reference)).collect();
    on_every_cpu(|device, setup| {
        for (index, (case, expected)) in cases.iter().zip(&expected).enumerate() {
            assert_eq!(&case.run(device), expected, "{setup}: case {index}, {:?}", case.options);
        }
    });
}

#[test]
fn batches_with_classes_filters_and_limits_agree_around_the_block_boundaries() {
    let (mut rng, mut cases) = (Rng::with_seed(1), Vec::new());
    for (index, len) in [1, 2, 15, 16, 17, 31, 33, 63, 64, 65, 97, 128, 130].repeat(6).into_iter().enumerate() {
        // Piles are scanned to the end, and the larger of the sparse scenes go on to a grid.
        let (objects, side) = if index % 2 == 0 { (rng.usize(1..40), 100.0) } else { (400, 600.0) };
        let images = rng.usize(1..4);
        let boxes = scene(&mut rng, images * len, objects, side, 2.0);
        let (format, dtype) = (FORMATS[rng.usize(..4)], [DType::F32, DType::F64][rng.usize(..2)]);
        let mut case =
            Case { images, ..Case::new(&mut rng, &boxes, format, dtype, [0.0, 0.3, 0.5, 0.7, 1.0][index % 5]) };
        let ids = [[-1, 0, 7], [i32::MIN.into(), 5, i32::MAX.into()], [i64::MIN, 0, 1 << 32]][rng.usize(..3)];
        case.classes = rng.bool().then(|| boxes.iter().map(|_| ids[rng.usize(..3)]).collect());
        if rng.bool() {
            case.options = case.options.max(rng.usize(1..=len.div_ceil(8)));
        }
        if rng.u8(..3) == 0 {
            case.options = case.options.top_k(rng.usize(1..=len));
        }
        if rng.u8(..3) == 0 {
            case.options = case.options.score(f64::from(rng.i32(-1..3)) / 4.0);
        }
        cases.push(case);
    }
    assert_all_agree(&cases);
}

#[test]
fn crowds_that_need_a_grid_agree_at_any_threshold_and_mix_of_sizes() {
    let mut rng = Rng::with_seed(2);
    let case = |(format, dtype, threshold, octaves)| {
        let boxes = scene(&mut rng, 900, 200, 1500.0, octaves);
        Case::new(&mut rng, &boxes, format, dtype, threshold)
    };
    let mut cases = [
        (BoxFormat::Xyxy, DType::F32, 0.0, 2.0),
        (BoxFormat::Xywh, DType::F64, 0.05, 6.0),
        (BoxFormat::Cxcywh, DType::F32, 0.1, 6.0),
        (BoxFormat::Xyxy, DType::F64, 0.6, 2.0),
        (BoxFormat::Rotated, DType::F32, 0.01, 3.0),
        (BoxFormat::Rotated, DType::F32, 0.2, 3.0),
        (BoxFormat::Rotated, DType::F64, 0.6, 3.0),
    ]
    .map(case);
    cases[3].options = cases[3].options.max(200);
    assert_all_agree(&cases);
}

#[test]
fn a_dense_crowd_that_clogs_its_first_grid_agrees() {
    let mut rng = Rng::with_seed(7);
    let case = |(format, threshold)| {
        let boxes = scene(&mut rng, 1200, 1200, 60.0, 3.0);
        Case::new(&mut rng, &boxes, format, DType::F32, threshold)
    };
    assert_all_agree(&[(BoxFormat::Xyxy, 0.5), (BoxFormat::Rotated, 0.4)].map(case));
}

/// The reference is too slow for a scene that is cut into tiles. So the scene is many copies of a small one, which lie
/// apart, and of which each keeps what the reference keeps of the first.
#[test]
fn scenes_that_are_cut_into_tiles_agree() {
    let (mut rng, len, copies) = (Rng::with_seed(8), 800, 49);
    for (format, dtype, threshold, max) in [
        (BoxFormat::Xyxy, DType::F32, 0.1, len * copies),
        (BoxFormat::Cxcywh, DType::F64, 0.6, 6000),
        (BoxFormat::Rotated, DType::F32, 0.3, len * copies),
    ] {
        // Eighths are moved without rounding.
        let eighths = |shape: Centred| shape.map(|value| (value * 8.0).round() / 8.0);
        let boxes: Vec<_> = scene(&mut rng, len, 400, 400.0, 1.5).into_iter().map(eighths).collect();
        let one = Case::new(&mut rng, &boxes, format, dtype, threshold);
        let scores: Vec<f64> = match dtype {
            DType::F32 => one.scores.as_slice::<f32>().unwrap().iter().map(|&score| score.into()).collect(),
            _ => one.scores.as_slice().unwrap().to_vec(),
        };
        let kept = one.run(&Reference::device()).0.into_iter().filter(|&index| index >= 0);
        let mut expected: Vec<_> = kept.flat_map(|index| (index..).step_by(len).take(copies)).collect();
        let score = |index: &i32| scores[*index as usize % len];
        expected.sort_by(|a, b| score(b).partial_cmp(&score(a)).unwrap().then(a.cmp(b)));
        expected.truncate(max);

        let moved = |copy: usize| {
            let [across, down] = [copy % 7, copy / 7].map(|step| step as f64 * 600.0);
            boxes.iter().map(move |&[x, y, w, h, angle]| [x + across, y + down, w, h, angle])
        };
        let all = Case {
            boxes: rows(&Vec::from_iter((0..copies).flat_map(moved)), format, dtype),
            scores: floats(scores.repeat(copies).into_iter(), dtype),
            options: one.options.max(max),
            ..one
        };
        on_every_cpu(|device, setup| {
            let (found, counts) = all.run(device);
            assert!(found[..counts[0] as usize] == expected, "{setup}, {format:?}");
        });
    }
}

#[test]
fn the_grid_loses_no_pair_to_rounding_overflow_or_outliers() {
    let mut rng = Rng::with_seed(3);
    let changes: [fn(usize, Centred) -> Centred; 4] = [
        // Subnormal areas; areas that overflow; sides of a few ulps; a few boxes very far away.
        |_, shape| shape.map(|value| value * 4e-24),
        |_, shape| shape.map(|value| value * 1e18),
        |_, [x, y, w, h, angle]| [x + 4e7, y - 4e7, w, h, angle],
        |index, shape| shape.map(|value| if index % 50 == 0 { value * 1e15 } else { value }),
    ];
    let case = |change: fn(usize, Centred) -> Centred| {
        let boxes = scene(&mut rng, 800, 150, 1500.0, 1.5).into_iter().enumerate();
        let boxes: Vec<_> = boxes.map(|(index, shape)| change(index, shape)).collect();
        Case::new(&mut rng, &boxes, BoxFormat::Xyxy, DType::F32, 0.45)
    };
    assert_all_agree(&changes.map(case));
}

#[test]
fn scenes_far_from_the_origin_agree_on_either_side_of_it_and_down_to_the_last_bit() {
    let mut rng = Rng::with_seed(6);
    let case = |(format, dtype, threshold, offsets): (BoxFormat, DType, f64, [[f64; 2]; 2])| {
        let boxes = scene(&mut rng, 800, 300, 800.0, 1.5).into_iter().zip(offsets.iter().cycle());
        let boxes: Vec<_> = boxes.map(|([x, y, w, h, angle], by)| [x + by[0], y + by[1], w, h, angle]).collect();
        Case::new(&mut rng, &boxes, format, dtype, threshold)
    };
    assert_all_agree(
        &[
            (BoxFormat::Xyxy, DType::F64, 0.5, [[1.7e12, 0.0]; 2]),
            (BoxFormat::Xywh, DType::F64, 0.2, [[-400.0, -1.7e12], [3e15, 9e9]]),
            (BoxFormat::Cxcywh, DType::F64, 0.7, [[-2e16, 2e16]; 2]),
            (BoxFormat::Xyxy, DType::F32, 0.6, [[-3e7, 6e7]; 2]),
            (BoxFormat::Cxcywh, DType::F32, 0.0, [[1e8, 0.0], [0.0, -1e8]]),
            (BoxFormat::Rotated, DType::F64, 0.4, [[1.7e12, -1.7e12]; 2]),
            (BoxFormat::Rotated, DType::F32, 0.4, [[-3e7, 3e7]; 2]),
        ]
        .map(case),
    );
}

#[test]
fn a_box_suppresses_the_farthest_centre_that_its_threshold_allows() {
    // Each wide box holds a narrow, better one at its very end, with an IoU one rounding step above the threshold.
    let pair = |index: u16| {
        let (x, y) = (f32::from(index % 25) * 64.0, f32::from(index / 25) * 64.0);
        [x, y, x + 10.0, y + 8.0, x, y, x + 40.0, y + 8.0]
    };
    let boxes = (0..600).flat_map(pair).collect::<Vec<_>>().into();
    let scores = [1.0f32, 0.5].repeat(600).into();
    let case = Case { images: 1, boxes, scores, classes: None, options: NmsOptions::iou(0.25f32.next_down().into()) };
    on_every_cpu(|device, setup| assert_eq!(case.run(device).1, [600], "{setup}"));
}

#[test]
fn turned_lines_that_lie_side_by_side_agree_wherever_they_are() {
    let mut rng = Rng::with_seed(9);
    let case = |(angle, origin, threshold): (f64, f64, f64)| {
        let (sin, cos) = angle.sin_cos();
        let line = |_| {
            let (along, across) = (rng.f64() * 300.0, rng.f64() * 2000.0);
            let [x, y] = [origin + along * cos - across * sin, origin + along * sin + across * cos];
            [x, y, 400.0 + rng.f64() * 200.0, 8.0, angle + rng.f64() * 0.01]
        };
        let boxes: Vec<_> = (0..400).map(line).collect();
        Case::new(&mut rng, &boxes, BoxFormat::Rotated, DType::F64, threshold)
    };
    assert_all_agree(&[(0.785, 0.0, 0.3), (-2.0, 1.7e12, 0.05), (0.3, -3e7, 0.6)].map(case));
}

#[test]
fn a_large_scene_keeps_one_box_of_each_pile() {
    let (piles, len) = (10_000, 20_000);
    let corners = |index: usize| {
        let (x, y) = ((index % piles % 97 * 5) as f32, (index % piles / 97 * 5) as f32);
        [x, y, x + 4.0, y + 4.0]
    };
    let boxes = (0..len).flat_map(corners).collect::<Vec<_>>().into();
    let case = Case { images: 1, boxes, scores: vec![1f32; len].into(), classes: None, options: NmsOptions::iou(0.5) };
    let (kept, _) = case.run(&Device::new(Cpu::with_simd(SimdLevel::available()[0])));
    assert!(kept.into_iter().eq((0..piles as i32).chain([-1].repeat(len - piles))));
}

fn ious<B: Backend>(device: &Device<B>, lists: [&[Centred]; 2], format: BoxFormat, dtype: DType) -> Vec<f64> {
    let [first, second] = lists.map(|boxes| {
        Tensor::<B, 2, Float>::from_data(rows(boxes, format, dtype), [boxes.len(), format.columns()], device).unwrap()
    });
    first.box_iou(&second, format).unwrap().to_vec().unwrap()
}

#[test]
fn pairwise_ious_are_exact_for_upright_boxes_and_within_rounding_for_rotated_ones() {
    let mut rng = Rng::with_seed(4);
    for (format, dtype) in FORMATS.into_iter().flat_map(|format| [(format, DType::F32), (format, DType::F64)]) {
        let boxes = scene(&mut rng, 70, 6, 40.0, 2.0);
        let lists = [&boxes[..40], &boxes[rng.usize(20..40)..]];
        let expected = ious(&Reference::device(), lists, format, dtype);
        let tolerance = if format != BoxFormat::Rotated {
            0.0
        } else if dtype == DType::F32 {
            1e-7
        } else {
            1e-12
        };
        on_every_cpu(|device, setup| {
            let found = ious(device, lists, format, dtype);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected) {
                assert!((found - expected).abs() <= tolerance, "{setup}, {format:?}: {found} for {expected}");
            }
        });
    }
}

#[test]
fn rotated_boxes_a_rounding_apart_have_an_iou_of_one_and_separate_ones_exactly_zero() {
    let (mut rng, device) = (Rng::with_seed(5), Device::new(Cpu::with_simd(SimdLevel::available()[0])));
    for _ in 0..500 {
        let quarters = f64::from(rng.i8(-4..4)) * std::f64::consts::FRAC_PI_2;
        let angle = if rng.bool() { quarters } else { rng.f64() * 7.0 };
        let shape @ [x, y, w, h, _] =
            [rng.f64() * 3e3, rng.f64() * 3e3, rng.f64() * 99.0 + 1.0, rng.f64() * 99.0 + 1.0, angle];
        let twin = shape.map(|value| [value.next_down(), value, value.next_up()][rng.usize(..3)]);
        let turned = [x, y, h, w, angle + std::f64::consts::FRAC_PI_2];
        let beside = [x + 1.001 * w * angle.cos(), y + 1.001 * w * angle.sin(), w, h, angle];
        let found = ious(&device, [&[shape], &[twin, turned, beside]], BoxFormat::Rotated, DType::F64);
        assert!(
            found[..2].iter().all(|iou| (1.0 - 1e-9..=1.0).contains(iou)) && found[2] == 0.0,
            "{shape:?}: {found:?}"
        );
    }
}
