//! The backend itself: it routes each operation to its kernel.

use std::ops::Range;
use std::sync::LazyLock;

use ocelli_core::backend::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View,
    VisionBackend,
};
use ocelli_core::{Device, DeviceInfo, HostData, Result};

use crate::{SimdLevel, distance, label, morph, nms, ops, region};

/// A tensor as this backend's kernels see it.
pub(crate) type Input<'a> = View<'a, HostData>;

/// The CPU backend. Its buffers are [`HostData`], so nothing is copied on the way in or out.
///
/// Large jobs are shared among the threads of the rayon pool that the caller runs in.
#[derive(Clone, Debug)]
pub struct Cpu {
    simd: SimdLevel,
    /// Splits even the smallest job, so that tests reach the seams between threads.
    eager: bool,
}

impl Cpu {
    /// The CPU device that the whole program shares, with the widest instruction set that the processor has.
    ///
    /// The environment variable `OCELLI_SIMD` caps that at `avx512`, `avx2`, `neon` or `baseline`; any
    /// other value is an error.
    pub fn device() -> Result<Device<Self>> {
        static DEVICE: LazyLock<Result<Device<Cpu>>> =
            LazyLock::new(|| SimdLevel::from_environment().map(Cpu::with_simd).map(Device::new));
        DEVICE.clone()
    }

    /// A backend that uses the given instruction set.
    pub fn with_simd(simd: SimdLevel) -> Self {
        Self { simd, eager: false }
    }

    /// A backend that splits every job among all threads.
    #[cfg(test)]
    pub(crate) fn eager(simd: SimdLevel) -> Self {
        Self { simd, eager: true }
    }

    /// The level to hand to `fearless_simd::dispatch!`.
    #[inline]
    pub(crate) fn level(&self) -> fearless_simd::Level {
        self.simd.level
    }

    /// Among how many threads to split `work`, if a thread pays off from `grain` of it. With 1, stay off the pool.
    #[inline]
    pub(crate) fn threads(&self, work: usize, grain: usize) -> usize {
        match if self.eager { work } else { work / grain } {
            0 | 1 => 1,
            shares => shares.min(rayon::current_num_threads()),
        }
    }
}

impl Backend for Cpu {
    type Buffer = HostData;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("cpu", std::env::consts::ARCH)
            .with("vector instructions", self.simd)
            .with("threads", rayon::current_num_threads())
    }

    fn upload(&self, data: HostData) -> Result<HostData> {
        Ok(data)
    }

    fn download(&self, buffer: &HostData, range: Range<usize>) -> Result<HostData> {
        buffer.slice(range)
    }

    fn compute(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
        match *op {
            Op::Distance { spacing } => distance::distance(self, inputs[0], spacing),
            Op::ReduceLabels { op, capacity } => region::reduce(self, inputs[0], inputs[1], op, capacity),
            Op::MinAreaRects { capacity } => region::min_area_rects(self, inputs[0], capacity),
            Op::BoxIou(format) => nms::box_iou(self, inputs[0], inputs[1], format),
            _ => ops::compute(self, op, inputs),
        }
    }
}

impl VisionBackend for Cpu {
    fn label(&self, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<HostData>> {
        label::label(self, image, spec)
    }

    fn measure(&self, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
        region::measure(self, labels, spec)
    }

    fn morph(&self, image: Input<'_>, spec: &MorphSpec) -> Attempt<HostData> {
        morph::morph(self, image, std::slice::from_ref(spec))
    }

    fn morph_sequence(&self, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<HostData> {
        morph::morph(self, image, passes)
    }

    fn nms(&self, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
        nms::nms(self, input, spec)
    }
}
