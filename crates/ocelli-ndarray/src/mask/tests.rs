use fastrand::Rng;
use ocelli_core::{Backend, Device, Int, Masks, Metric, NmsOptions, Reference, Result, Rle, Tensor, UpsampleMasks};

use crate::label::samples::{WIDTHS, sample};
use crate::testing::on_every_cpu;

/// Two images of four masks, whose set pixels are any byte.
fn batch(rng: &mut Rng, width: usize) -> (Vec<u8>, [usize; 4]) {
    let height = rng.usize(1..5);
    let mut masks: Vec<_> = (0..8).flat_map(|_| sample(rng, [1, 1, height, width], 255)).collect();
    masks.copy_within(..height * width, 2 * height * width);
    (masks, [2, 4, height, width])
}

/// Boxes, RLE, overlaps and kept masks.
type Results = (Vec<i32>, Vec<Rle>, Vec<f32>, Vec<Vec<usize>>);

fn results<B: Backend>((pixels, shape): &(Vec<u8>, [usize; 4]), device: &Device<B>) -> Result<Results> {
    let masks = Tensor::<B, 4, Int>::from_slice(pixels, *shape, device)?;
    let scores = Tensor::from_vec(vec![0.3f32, 0.9, 0.1, 0.5, 0.2, 0.2, f32::NAN, 0.7], [2, 4], device)?;
    let mut overlaps = masks.mask_iou::<3>(&masks, Metric::Iou)?.to_vec::<f32>()?;
    overlaps.extend(masks.mask_iou::<3>(&masks.slice(1, 1..)?, Metric::Ios)?.to_vec::<f32>()?);
    let kept = masks.mask_nms_padded(&scores, NmsOptions::iou(0.25).max(3))?.to_vec()?;
    Ok((masks.masks_to_boxes::<3>()?.to_vec::<i32>()?, masks.rle_encode()?, overlaps, kept))
}

#[test]
fn bits_bounds_overlaps_and_suppression_are_those_of_the_reference() {
    let mut rng = Rng::with_seed(1);
    let cases: Vec<_> = WIDTHS.into_iter().chain([192, 200, 333]).map(|width| batch(&mut rng, width)).collect();
    let expected: Vec<_> = cases.iter().map(|case| results(case, &Reference::device()).unwrap()).collect();
    on_every_cpu(|device, setup| {
        for (case, expected) in cases.iter().zip(&expected) {
            assert!(results(case, device).unwrap() == *expected, "{setup}, {:?}", case.1);
        }
    });
}

#[test]
fn upsampled_masks_are_those_of_the_reference_but_for_near_ties() {
    let mut rng = Rng::with_seed(2);
    // Logits spread around the threshold, or only a share of them is above it, and far.
    let shares = [None, Some(0.0), Some(0.01), Some(0.05)];
    let cases = shares.into_iter().flat_map(|share| WIDTHS.map(|width| (share, width))).map(|(share, width)| {
        let (shape, size) = ([3, rng.usize(1..9), rng.usize(5..40)], [rng.usize(1..25), width]);
        let logit = |_: usize| match share {
            None => 2.0 * rng.f32() - 1.0,
            Some(share) if rng.f32() < share => 9.0 * rng.f32(),
            Some(_) => -rng.f32(),
        };
        let logits: Vec<_> = (0..shape.iter().product()).map(logit).collect();
        let boxes: Vec<_> = (0..12).map(|at| size[1 - at % 2] as f32 * (rng.f32() + [-0.4, 0.3][at / 2 % 2])).collect();
        (logits, shape, boxes, size)
    });
    let cases: Vec<_> = cases.collect();
    type Case = (Vec<f32>, [usize; 3], Vec<f32>, [usize; 2]);
    fn masks<B: Backend>((logits, shape, boxes, size): &Case, threshold: f64, device: &Device<B>) -> Result<Vec<bool>> {
        let (logits, boxes) = (Tensor::from_slice(logits, *shape, device)?, Tensor::from_slice(boxes, [3, 4], device)?);
        logits.upsample_masks_in_boxes(*size, &boxes, threshold)?.into_vec()
    }
    let limits = |case| [0.1 + 1e-5, 0.1 - 1e-5].map(|threshold| masks(case, threshold, &Reference::device()).unwrap());
    let expected: Vec<_> = cases.iter().map(limits).collect();
    on_every_cpu(|device, setup| {
        for (case, [least, most]) in cases.iter().zip(&expected) {
            let masks = masks(case, 0.1, device).unwrap();
            assert!((0..least.len()).all(|at| (least[at]..=most[at]).contains(&masks[at])), "{setup}, {:?}", case.3);
        }
    });
}
