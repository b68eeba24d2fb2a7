//! `nms` on COCO detection results.

use anyhow::Result;
use ocelli::{BoxFormat, DType};

use super::Args;
use super::suppress::{Kept, suppress};
use crate::files::coco::Detections;
use crate::pixels::Array;
use crate::session::Session;
use crate::terminal::counted;

pub(super) fn run(args: &Args, mut session: Session) -> Result<()> {
    let mut detections = Detections::read(session.input())?;
    let Detections { boxes, scores, images, categories, .. } = &detections;
    // Side by side on the device, each image is a slice. The sort is stable, which keeps the order of ties.
    let mut order: Vec<usize> = (0..images.len()).collect();
    order.sort_by_key(|&index| images[index]);
    let row = |&at: &usize| boxes[at].into_iter().chain([scores[at], categories[at].into()]);
    let rows = session.upload(Array::new(order.iter().flat_map(row).collect::<Vec<f64>>(), &[order.len(), 6])?)?;
    let by_image: Vec<&[usize]> = order.chunk_by(|&a, &b| images[a] == images[b]).collect();
    let class_dtype = (!args.agnostic).then_some(DType::I32);

    let (mut kept, new_rows) = session.compute(|| {
        let (mut kept, mut new_rows, mut start) = (Vec::new(), Vec::new(), 0);
        for image in &by_image {
            let rows = rows.slice(0, start..start + image.len())?;
            let Kept { indices, changed } = suppress(args, &rows, BoxFormat::Xywh, class_dtype)?;
            kept.extend(indices.into_vec::<i32>()?.into_iter().map(|index| image[index as usize]));
            new_rows.extend(changed.map(|rows| rows.into_vec::<f64>()).transpose()?.unwrap_or_default());
            start += image.len();
        }
        Ok((kept, new_rows))
    })?;

    for (&index, &[x, y, width, height, score, _]) in kept.iter().zip(new_rows.as_chunks().0) {
        session.on_input(|| detections.revise(index, [x, y, width, height], score))?;
    }
    kept.sort_unstable();
    if let Some(path) = &args.options.output {
        session.outputs.add(path, |file| detections.write(&kept, file))?;
    }
    let (total, images) = (counted(order.len(), "detection"), counted(by_image.len(), "image"));
    session.finish(&format!("kept {} of {total} in {images}", kept.len()))
}
