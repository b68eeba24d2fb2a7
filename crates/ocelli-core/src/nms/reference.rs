//! Greedy suppression, pair by pair.

use super::iou::reference::{is_finite, overlap};
use crate::backend::{Kept, NmsInput, NmsSpec};
use crate::reference::{filled, floats, scalars, sort};
use crate::{DType, HostData, Metric, Result, Scalar};

pub(crate) fn reference(input: &NmsInput<'_, HostData>, spec: &NmsSpec) -> Result<Kept<HostData>> {
    let [indices, counts, _] = Problem::new(input, spec, Metric::Iou)?.suppress()?;
    Ok(Kept { indices, counts })
}

/// The inputs of a call. Boxes are numbered through all images.
pub(crate) struct Problem<'a> {
    pub(crate) images: usize,
    /// The boxes of each image.
    pub(crate) len: usize,
    pub(crate) dtype: DType,
    coordinates: Vec<f64>,
    pub(crate) scores: Vec<f64>,
    classes: Option<Vec<Scalar>>,
    pub(crate) spec: &'a NmsSpec,
    metric: Metric,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(input: &NmsInput<'_, HostData>, spec: &'a NmsSpec, metric: Metric) -> Result<Self> {
        let ([images, len], dtype) = (input.scores.dims(), input.scores.dtype);
        let (coordinates, scores) = (floats(input.boxes)?, floats(input.scores)?);
        Ok(Self {
            images,
            len,
            dtype,
            coordinates,
            scores,
            classes: input.classes.map(scalars).transpose()?,
            spec,
            metric,
        })
    }

    /// The outputs of [`BoxOp::Suppress`](crate::backend::BoxOp::Suppress).
    pub(crate) fn suppress(&self) -> Result<[HostData; 3]> {
        let NmsSpec { capacity, iou_threshold, .. } = *self.spec;
        let (mut indices, mut counts) = (filled(-1i32, self.images * capacity)?, Vec::new());
        let mut places = filled(-1i32, self.scores.len())?;
        for (image, indices) in indices.chunks_mut(capacity).enumerate() {
            let mut kept: Vec<usize> = Vec::new();
            for candidate in self.candidates(image) {
                if let Some(place) = kept.iter().position(|&earlier| self.overlap(earlier, candidate) > iou_threshold) {
                    places[candidate] = place as i32;
                } else if kept.len() < capacity {
                    (indices[kept.len()], places[candidate]) = ((candidate % self.len) as i32, kept.len() as i32);
                    kept.push(candidate);
                }
            }
            counts.push(kept.len() as i32);
        }
        Ok([indices, counts, places].map(HostData::from))
    }

    /// The boxes of an image that take part, in visiting order.
    pub(crate) fn candidates(&self, image: usize) -> Vec<usize> {
        let (scores, mut order) = (&self.scores, Vec::from_iter(image * self.len..(image + 1) * self.len));
        order.retain(|&index| is_finite(self.row(index)) && !scores[index].is_nan());
        order.retain(|&index| self.spec.score_threshold.is_none_or(|threshold| scores[index] > threshold));
        sort(&mut order, &|a, b| scores[b].partial_cmp(&scores[a]).expect("NaN scores are dropped"));
        order.truncate(self.spec.top_k);
        order
    }

    /// The overlap of two boxes, or 0 if their classes differ.
    pub(crate) fn overlap(&self, a: usize, b: usize) -> f64 {
        match &self.classes {
            Some(classes) if classes[a] != classes[b] => 0.0,
            _ => overlap(self.row(a), self.row(b), self.spec.format, self.metric, self.dtype),
        }
    }

    fn row(&self, index: usize) -> &[f64] {
        let columns = self.spec.format.columns();
        &self.coordinates[index * columns..][..columns]
    }
}
