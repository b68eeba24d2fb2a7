//! What the libraries are asked to compute.

use anyhow::Result;
use ocelli::StructuringElement;

use crate::boxes::Boxes;
use crate::pictures::Images;

/// One operation with its input.
pub enum Task {
    /// Labels each mask with 32-bit numbers.
    Label {
        /// Masks of one channel.
        masks: Images,
        /// 4 or 8.
        connectivity: u32,
        /// Whether to measure each component's area and bounds too.
        stats: bool,
    },
    /// Labels a volume with 32-bit numbers.
    LabelVolume {
        /// A mask, or integers whose equal neighbours join.
        volume: Images,
        /// 6, 18 or 26.
        connectivity: u32,
    },
    /// Erodes each image. What lies outside it never wins.
    Erode {
        /// Masks, `u8` or `f32`.
        images: Images,
        /// Flat, and anchored at its centre.
        element: StructuringElement,
    },
    /// The exact Euclidean distance to the nearest false pixel of a mask.
    Distance(Images),
    /// Suppresses the boxes of each class.
    Nms {
        /// The candidates.
        boxes: Boxes,
        /// A greater overlap suppresses.
        iou: f64,
    },
}

impl Task {
    /// The bytes of the input, and of the result if that is an image.
    pub(super) fn bytes_moved(&self) -> usize {
        match self {
            Self::Label { masks: input, .. } | Self::LabelVolume { volume: input, .. } | Self::Distance(input) => {
                input.pixels.as_bytes().len() + 4 * input.pixels.len()
            }
            Self::Erode { images, .. } => 2 * images.pixels.as_bytes().len(),
            Self::Nms { boxes, .. } => 20 * boxes.scores.len() + 4 * boxes.classes.len(),
        }
    }
}
