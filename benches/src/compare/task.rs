//! What the libraries are asked to compute.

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
    /// Erodes and then dilates each image, by an element that is symmetric about its centre.
    Open {
        /// `u8` or `f32`.
        images: Images,
        /// As for an erosion.
        element: StructuringElement,
    },
    /// Filters or warps one picture of `u8` or `f32`.
    Frame(Images, Step),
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

/// What is done to a picture.
#[derive(Clone, Copy)]
pub enum Step {
    /// A Gaussian of this whole sigma, cut at four times that. The border is mirrored about its last pixel.
    Blur(usize),
    /// A correlation with these weights, and the same border.
    Correlate([[f32; 5]; 5]),
    /// The median of a square with this side. The border is replicated.
    Median(usize),
    /// Turns the sampling grid of a square picture about its centre by these radians. The border is replicated.
    Turn(f64),
    /// A bilinear resize to this height and width.
    Resize([usize; 2]),
    /// From RGB to grey.
    Grey,
}

/// The matrix of [`Step::Turn`], from the result's pixels to the picture's.
pub(super) fn turn(picture: &Images, angle: f64) -> [[f64; 3]; 2] {
    let ((sin, cos), centre) = (angle.sin_cos(), (picture.shape[1] - 1) as f64 / 2.0);
    [[cos, -sin], [sin, cos]].map(|[a, b]| [a, b, centre * (1.0 - a - b)])
}

impl Task {
    /// The bytes of the input, and of the result if that is an image.
    pub(super) fn bytes_moved(&self) -> usize {
        match self {
            Self::Label { masks: input, .. } | Self::LabelVolume { volume: input, .. } | Self::Distance(input) => {
                input.pixels.as_bytes().len() + 4 * input.pixels.len()
            }
            Self::Frame(picture, Step::Resize([height, width])) => {
                let bytes = picture.pixels.as_bytes().len();
                bytes + bytes / (picture.shape[1] * picture.shape[2]) * height * width
            }
            Self::Frame(picture, Step::Grey) => picture.pixels.as_bytes().len() / 3 * 4,
            Self::Erode { images, .. } | Self::Open { images, .. } | Self::Frame(images, _) => {
                2 * images.pixels.as_bytes().len()
            }
            Self::Nms { boxes, .. } => 20 * boxes.scores.len() + 4 * boxes.classes.len(),
        }
    }
}
