//! From a YOLO-style segmentation head to COCO results, on any backend.

use ocelli::prelude::*;
use ocelli::{Placement, Rle};
use serde_json::json;

/// The objects of a picture, on the device, the best first and in the picture's coordinates.
pub struct Detections<B: Backend> {
    /// `[K, 6]`: `x, y, width, height, score, class`.
    pub rows: Tensor<B, 2>,
    /// `[K, H, W]`.
    pub masks: Tensor<B, 3, Bool>,
}

/// Decodes `head`, `[4 + classes + P, candidates]`, with its `P` prototype masks, for a picture in a letterbox.
pub fn detect<B: Backend>(
    head: &Tensor<B, 2>,
    prototypes: &Tensor<B, 3>,
    placement: Placement,
) -> Result<Detections<B>> {
    let [bases, height, width] = prototypes.dims();
    let candidates = head.permute([1, 0])?;
    let first_weight = head.dims()[0].saturating_sub(bases);

    // Each candidate stands for its best class.
    let class_scores = candidates.slice(1, 4..first_weight)?;
    let classes = class_scores.argmax_axis(1)?;
    let scores = class_scores.gather_padded(1, &classes)?;
    let options = NmsOptions::iou(0.45).score(0.25).max(100).format(BoxFormat::Cxcywh);
    let kept = candidates.slice(1, ..4)?.nms_by_class(&scores.squeeze::<1>(1)?, &classes.squeeze::<1>(1)?, options)?;

    let picks = kept.unsqueeze::<2>(1)?;
    let objects = candidates.gather_padded(0, &picks)?;
    let on_canvas = objects.slice(1, ..4)?.convert_boxes(BoxFormat::Cxcywh, BoxFormat::Xyxy)?;
    let boxes = on_canvas.scale_boxes(BoxFormat::Xyxy, placement)?;

    // A mask is where a weighted sum of the prototypes is positive, inside the box.
    let logits = objects.slice(1, first_weight..)?.matmul(&prototypes.reshape([bases, height * width])?)?;
    let logits = cut_out_picture(&logits.reshape([kept.len(), height, width])?, placement)?;
    let masks = logits.upsample_masks_in_boxes(placement.picture, &boxes, 0.0)?;

    let (scores, classes) = (scores.gather_padded(0, &picks)?, classes.gather_padded(0, &picks)?.cast::<f32>()?);
    let rows = Tensor::concat([&boxes.convert_boxes(BoxFormat::Xyxy, BoxFormat::Xywh)?, &scores, &classes], 1)?;
    Ok(Detections { rows, masks })
}

/// The part of coarse `maps` of the canvas that shows the picture. Its edges may lie between their pixels.
fn cut_out_picture<B: Backend>(maps: &Tensor<B, 3>, placement: Placement) -> Result<Tensor<B, 3>> {
    let along = |axis: usize, margin: usize| {
        let density = maps.dims()[1 + axis] as f64 / placement.canvas[axis] as f64;
        let (start, length) = (margin as f64 * density, placement.scaled[axis] as f64 * density);
        let step = length / length.ceil();
        (length.ceil() as usize, step, start + (step - 1.0) / 2.0)
    };
    let ((height, down, top), (width, across, left)) = (along(0, placement.top), along(1, placement.left));
    let options = FrameOptions::default().border(Border::Replicate).channels(Channels::First);
    maps.warp_affine([[across, 0.0, left], [0.0, down, top]], [height, width], options)
}

/// One object on the host.
pub struct Detection {
    /// `x, y, width, height`.
    pub bbox: [f32; 4],
    pub score: f32,
    pub class: usize,
    pub mask: Rle,
}

impl<B: Backend> Detections<B> {
    /// Reads the objects back. A mask comes as a bit for each pixel.
    pub fn read(&self) -> Result<Vec<Detection>> {
        let detection =
            |(&[bbox @ .., score, class], mask): (&[f32; 6], _)| Detection { bbox, score, class: class as usize, mask };
        Ok(self.rows.to_vec()?.as_chunks().0.iter().zip(self.masks.rle_encode()?).map(detection).collect())
    }
}

impl Detection {
    /// An entry of COCO's list of results.
    pub fn to_coco(&self, image_id: u64) -> Result<serde_json::Value> {
        Ok(json!({
            "image_id": image_id,
            "category_id": self.class,
            "bbox": self.bbox,
            "score": self.score,
            "segmentation": { "size": self.mask.size(), "counts": self.mask.to_compressed()? },
        }))
    }
}
