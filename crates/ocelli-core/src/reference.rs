//! The rules of every operation, as the plainest code possible. It shares no kernel with any other backend.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::LazyLock;

use crate::backend::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View,
    VisionBackend,
};
use crate::host::try_collect;
use crate::{DType, Device, DeviceInfo, HostData, Primitive, Result, Scalar, label, morph, nms, ops, region};

/// The backend that defines every result. It is never tuned: other backends are tested against it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reference;

impl Reference {
    /// The reference device that the whole program shares.
    pub fn device() -> Device<Self> {
        static DEVICE: LazyLock<Device<Reference>> = LazyLock::new(|| Device::new(Reference));
        DEVICE.clone()
    }
}

pub(crate) type Input<'a> = View<'a, HostData>;

impl Backend for Reference {
    type Buffer = HostData;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("reference", "host")
    }

    fn upload(&self, data: HostData) -> Result<HostData> {
        Ok(data)
    }

    fn download(&self, buffer: &HostData, range: Range<usize>) -> Result<HostData> {
        buffer.slice(range)
    }

    fn describe_buffer(&self, buffer: &HostData) -> Option<(DType, usize)> {
        Some((buffer.dtype(), buffer.len()))
    }

    fn compute(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
        ops::reference(op, inputs)
    }

    fn compute_many(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
        ops::reference_of_many(op, inputs)
    }
}

impl VisionBackend for Reference {
    fn label(&self, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<HostData>> {
        Ok(label::reference(image, spec)?)
    }

    fn measure(&self, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
        Ok(region::stats::reference(&elements(labels)?, labels.dims(), spec)?)
    }

    fn morph(&self, image: Input<'_>, spec: &MorphSpec) -> Attempt<HostData> {
        Ok(morph::reference(image, spec)?)
    }

    fn nms(&self, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
        Ok(nms::reference(&input, spec)?)
    }
}

// Values are read without their types, or moved by position, so that no rule is compiled once for each dtype.

/// The elements of `input` in row-major order.
pub(crate) fn dense(input: Input<'_>) -> Result<HostData> {
    input.buffer.pick(&mut input.layout.offsets())
}

pub(crate) fn elements<T: Primitive>(input: Input<'_>) -> Result<Vec<T>> {
    dense(input)?.into_vec()
}

pub(crate) fn scalars(input: Input<'_>) -> Result<Vec<Scalar>> {
    dense(input)?.scalars()
}

pub(crate) fn floats(input: Input<'_>) -> Result<Vec<f64>> {
    try_collect(scalars(input)?.into_iter().map(Scalar::cast))
}

pub(crate) fn integers(input: Input<'_>) -> Result<Vec<i128>> {
    try_collect(scalars(input)?.into_iter().map(Scalar::whole))
}

/// Sorts indices, and keeps the order of those that compare equal.
pub(crate) fn sort(indices: &mut [usize], compare: &dyn Fn(usize, usize) -> Ordering) {
    indices.sort_by(|&a, &b| compare(a, b));
}

pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    try_collect(std::iter::repeat_n(value, len))
}

pub(crate) fn is_nan(value: Scalar) -> bool {
    matches!(value, Scalar::Float(value) if value.is_nan())
}

/// The sum of two values of one dtype, in `f64` or `i128`. The first may also be the integer 0.
pub(crate) fn plus(a: Scalar, b: Scalar) -> Scalar {
    match b {
        Scalar::Float(b) => Scalar::Float(a.cast::<f64>() + b),
        _ => Scalar::Int(a.whole().wrapping_add(b.whole())),
    }
}

pub(crate) fn sum(values: impl Iterator<Item = Scalar>) -> Scalar {
    values.fold(Scalar::Int(0), plus)
}

/// The order of two values of one dtype; `None` if either is NaN.
pub(crate) fn compare(a: Scalar, b: Scalar) -> Option<Ordering> {
    match (a, b) {
        (Scalar::Float(a), Scalar::Float(b)) => a.partial_cmp(&b),
        _ => Some(a.whole().cmp(&b.whole())),
    }
}

/// Whether `challenger` takes the place of `best`: by lying to the given `side` of it, or by being the first NaN.
pub(crate) fn beats(challenger: Scalar, best: Scalar, side: Ordering) -> bool {
    compare(challenger, best).map_or(!is_nan(best), |order| order == side)
}
