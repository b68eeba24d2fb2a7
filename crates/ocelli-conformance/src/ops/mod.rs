//! Ocelli's public operations, as data. Each has a [room](crate::room), and this is the list of the rooms.

mod boxes;
pub(crate) mod cast;
mod complex;
mod concat;
mod copy;
mod cumsum;
mod distance;
mod elementwise;
mod frame;
mod gather;
mod histogram;
mod holes;
mod label;
mod mask;
mod matmul;
mod morph;
mod nms;
mod nonzero;
mod pad;
mod quantized;
mod reduce;
mod region;
mod resize;
mod scatter;
mod segment;
mod softmax;
mod sort;

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use self::boxes::{geometry, merge, multiclass, soft};
use self::elementwise::{arithmetic, logic};
use self::frame::{blur, letterbox, median, warp};
use self::mask::{contours, overlap, rle, upsample};
use self::region::{filter, fold, instances, properties, rects, stats};
use self::segment::{expand, peaks, reconstruct, watershed};
use crate::Family;
use crate::cases::{Cases, Inputs};
use crate::draw::Draw;
use crate::room::Testable;

/// A room's cases.
pub(crate) struct Room {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    /// Its weight among the family's random cases.
    pub(crate) share: usize,
    pub(crate) cases: fn(&mut Cases, &Draw),
    pub(crate) random: fn(&Draw, usize) -> (Operation, Inputs),
    /// Reads a call, if it is one of this room's.
    read: fn(&serde_json::Value) -> Option<Operation>,
}

/// Defines [`Operation`] and [`ROOMS`] from each family's rooms, given as `Variant(module) * share`.
macro_rules! rooms {
    ($($family:ident: $($variant:ident($room:ident) * $share:literal),+;)+) => {
        /// A call of any room. It is stored as that call alone.
        #[derive(Clone, Serialize)]
        #[serde(untagged)]
        pub(crate) enum Operation {
            $($($variant($room::Call),)+)+
        }

        impl Operation {
            pub(crate) fn family(&self) -> Family {
                match self {
                    $($(Self::$variant(_))|+ => Family::$family,)+
                }
            }

            pub(crate) fn call(&self) -> &dyn Testable {
                match self {
                    $($(Self::$variant(call) => call,)+)+
                }
            }
        }

        $($(impl From<&$room::Call> for Operation {
            fn from(call: &$room::Call) -> Self {
                Self::$variant(call.clone())
            }
        })+)+

        pub(crate) const ROOMS: &[Room] = &[$($(Room {
            name: stringify!($room),
            family: Family::$family,
            share: $share,
            cases: $room::cases,
            random: |draw, budget| {
                let (call, inputs) = $room::random(draw, budget);
                (Operation::$variant(call), inputs)
            },
            read: |json| $room::Call::deserialize(json).ok().map(Operation::$variant),
        },)+)+];
    };
}

rooms! {
    Storage: Copy(copy) * 1;
    Arithmetic: Arithmetic(arithmetic) * 7, Complex(complex) * 1;
    Logic: Logic(logic) * 1;
    Casts: Cast(cast) * 2, Quantized(quantized) * 1;
    Reductions: Reduce(reduce) * 8, Matmul(matmul) * 1, Cumsum(cumsum) * 1, Softmax(softmax) * 1;
    Indexing: Sort(sort) * 3, Gather(gather) * 3, Scatter(scatter) * 3, Concat(concat) * 2, Pad(pad) * 2,
        Nonzero(nonzero) * 2;
    Labelling: Label(label) * 1, Stats(stats) * 1;
    Regions: Filter(filter) * 2, Fold(fold) * 2, Rects(rects) * 2, Holes(holes) * 1;
    Images: Distance(distance) * 3, Resize(resize) * 2, Histogram(histogram) * 1;
    Morphology: Morph(morph) * 1;
    Boxes: Nms(nms) * 1;
    Instances: Instances(instances) * 1, Properties(properties) * 1;
    Segmentation: Reconstruct(reconstruct) * 1, Peaks(peaks) * 1, Watershed(watershed) * 1, Expand(expand) * 1;
    Detections: Multiclass(multiclass) * 1, Merge(merge) * 1, Soft(soft) * 1, Geometry(geometry) * 1;
    Masks: Overlap(overlap) * 1, Upsample(upsample) * 1, Rle(rle) * 1, Contours(contours) * 1;
    Frames: Blur(blur) * 1, Median(median) * 1, Warp(warp) * 1, Letterbox(letterbox) * 1;
}

impl Operation {
    /// The variant's name in snake case, with a note on the form that it takes. `first` is the first input's shape.
    pub(crate) fn name(&self, first: &[usize]) -> String {
        let name = snake_case(self);
        self.call().note(first).map_or(name.clone(), |note| format!("{name} ({note})"))
    }
}

/// The name of an enum's variant, in snake case.
pub(crate) fn snake_case(variant: &dyn fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call().fmt(f)
    }
}

/// Not derived, as serde's untagged enums cannot read the `i128` of a [`Scalar`](ocelli_core::Scalar).
impl<'de> Deserialize<'de> for Operation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::Value::deserialize(deserializer)?;
        let call = ROOMS.iter().find_map(|room| (room.read)(&json));
        call.ok_or_else(|| de::Error::custom(format!("the suite has no operation {json}")))
    }
}
