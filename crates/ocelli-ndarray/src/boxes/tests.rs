//! Compares every instruction set and thread count with the reference backend, on scenes that need a grid.

use fastrand::Rng;
use ocelli_core::backend::Backend;
use ocelli_core::{BoxFormat, Boxes, DType, Decay, Device, Metric, Nms, NmsOptions, Reference, Result, Tensor};

use crate::Cpu;
use crate::nms::tests::{FORMATS, floats, rows, scene};
use crate::testing::on_every_cpu;

/// The kept indices, the suppressors and the boxes of merging, and the indices and the scores of soft-NMS.
fn variants<B: Backend>(seed: u64, device: &Device<B>) -> Result<Vec<Vec<f64>>> {
    let (mut rng, turn) = (Rng::with_seed(seed), seed as usize);
    let (format, metric) = (FORMATS[turn % 4], [Metric::Iou, Metric::Ios][turn / 4 % 2]);
    // Rotated overlaps agree only to rounding, which in `f64` decides nothing.
    let dtype = if format == BoxFormat::Rotated || turn % 3 == 0 { DType::F64 } else { DType::F32 };
    let shape @ [images, len] = [[1, 400], [3, 70], [1, 250]][turn % 3];
    let (side, octaves) = ([150.0, 900.0][rng.usize(..2)], [1.0, 6.0][rng.usize(..2)]);
    let boxes = rows(&scene(&mut rng, images * len, 60, side, octaves), format, dtype);
    let boxes = Tensor::<B, 3>::from_data(boxes, [images, len, format.columns()], device)?;
    let scores = floats((0..images * len).map(|_| f64::from(rng.u8(..)) / 255.0), dtype);
    let scores = Tensor::<B, 2>::from_data(scores, shape, device)?;
    let ids = [1, 3][rng.usize(..2)];
    let classes = Tensor::from_vec((0..images * len).map(|_| rng.i32(0..ids)).collect(), shape, device)?;
    let options = NmsOptions::iou([0.05, 0.3, 0.5, 0.8][rng.usize(..4)]).score(0.1).format(format).metric(metric);
    let options = if turn % 5 == 0 { options.max(len / 8).top_k(len / 2) } else { options };

    let decay = if rng.bool() { Decay::Linear } else { Decay::Gaussian { sigma: 0.3 } };
    let soft = boxes.soft_nms_by_class(&scores, &classes, decay, options)?;
    let kept = boxes.nms_by_class_padded(&scores, &classes, options)?;
    let mut results =
        vec![kept.indices().clone().into_any(), soft.indices().clone().into_any(), soft.scores().clone().into_any()];
    if format != BoxFormat::Rotated {
        let merged = boxes.merge_boxes_by_class(&scores, &classes, options)?;
        results.extend([merged.suppressors().clone().into_any(), merged.boxes().clone().into_any()]);
    }
    results.iter().map(|result| result.cast::<f64>()?.to_vec()).collect()
}

#[test]
fn suppression_merging_and_soft_nms_agree_by_either_metric() {
    let expected: Vec<_> = (0..16).map(|seed| variants(seed, &Reference::device()).unwrap()).collect();
    on_every_cpu(|device, setup| {
        for (seed, expected) in (0..).zip(&expected) {
            for (output, (found, expected)) in variants(seed, device).unwrap().iter().zip(expected).enumerate() {
                let agree =
                    found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10);
                assert!(agree, "{setup}, seed {seed}, output {output}");
            }
        }
    });
}

/// A quadratic kernel would not get through this.
#[test]
fn each_of_many_scattered_boxes_meets_only_the_one_within_it() -> Result<()> {
    const PAIRS: usize = 50_000;
    let pair = |index: usize| {
        let (x, y) = ((index % 211 * 9) as f32, (index / 211 * 9) as f32);
        [x, y, x + 4.0, y + 4.0, x, y, x + 4.0, y + 1.0]
    };
    let device = Cpu::device()?;
    let boxes = Tensor::from_vec((0..PAIRS).flat_map(pair).collect(), [2 * PAIRS, 4], &device)?;
    let scores = Tensor::from_vec([1.0f32, 0.5].repeat(PAIRS), [2 * PAIRS], &device)?;

    let merged = boxes.merge_boxes(&scores, NmsOptions::iou(0.5).metric(Metric::Ios))?;
    assert!(merged.suppressors().to_vec::<usize>()?.into_iter().eq((0..2 * PAIRS).map(|index| index & !1)));
    let soft = boxes.soft_nms(&scores, Decay::Linear, NmsOptions::iou(0.0))?;
    assert!(soft.scores().to_vec::<f32>()? == [[1.0].repeat(PAIRS), [0.375].repeat(PAIRS)].concat());
    Ok(())
}
