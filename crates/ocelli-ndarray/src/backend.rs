//! Makes [`Cpu`] a backend: routes each operation to its kernel. No kernel imports this module.

use std::ops::Range;

use ocelli_core::backend::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, Stop,
    VisionBackend, read_in_place,
};
use ocelli_core::{DType, Device, DeviceInfo, HostData, Result};
use once_cell::race::OnceBox;

use crate::cpu::{Cpu, Input};
use crate::dense::check_flags;
use crate::ops::{
    cast, concat, copy, cumsum, elementwise, gather, histogram, matmul, nonzero, reduce, resize, scatter, sort, widen,
};
use crate::region::Wanted;
use crate::simd::SimdLevel;
use crate::{boxes, distance, frame, jobs, label, mask, morph, nms, region, segment};

impl Cpu {
    /// The CPU device that the whole program shares, with the widest instruction set that the processor has.
    ///
    /// The environment variable `OCELLI_SIMD` caps that at `avx512`, `avx2`, `neon` or `baseline`; any
    /// other value is an error.
    pub fn device() -> Result<Device<Self>> {
        // Threads race for the cell and take no lock, which a fork could leave held.
        static DEVICE: OnceBox<Result<Device<Cpu>>> = OnceBox::new();
        DEVICE.get_or_init(|| Box::new(SimdLevel::from_environment().map(Cpu::with_simd).map(Device::new))).clone()
    }

    fn route(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
        let first = inputs[0];
        if widen::is_needed(op, first.dtype) {
            return widen::through_f32(self, op, inputs, |widened| self.route(op, widened));
        }
        match *op {
            Op::Copy => copy::copy(self, first),
            Op::Cast(dtype) => cast::cast(self, first, dtype),
            Op::Unary(op) => elementwise::unary(self, op, first),
            Op::Binary(op) => elementwise::binary(self, op, [first, inputs[1]]),
            Op::Compare(op) => elementwise::compare(self, op, [first, inputs[1]]),
            Op::Where => elementwise::if_else(self, [first, inputs[1], inputs[2]]),
            Op::Affine => elementwise::affine(self, [first, inputs[1], inputs[2]]),
            Op::Clamp => elementwise::clamp(self, [first, inputs[1], inputs[2]]),
            Op::Reduce { op, axes } => reduce::reduce(self, op, first, axes),
            Op::RunningCount => cumsum::cumsum(self, first, DType::I32),
            Op::CumSum { dtype } => cumsum::cumsum(self, first, dtype),
            Op::ArgSort { descending } => sort::argsort(self, first, descending, None),
            Op::TopK { k } => sort::argsort(self, first, true, Some(k)),
            Op::Nonzero { capacity } => nonzero::nonzero(self, first, capacity),
            Op::Gather { axis } => gather::gather(self, first, inputs[1], axis),
            Op::Scatter { axis, op } => scatter::scatter(self, [first, inputs[1], inputs[2]], axis, op),
            Op::Concat { axis } => concat::concat(self, inputs, axis),
            Op::Histogram => histogram::histogram(self, first, inputs[1]),
            Op::MatMul => matmul::matmul(self, first, inputs[1]),
            Op::Resize { size, interpolation } => resize::resize(self, first, size, interpolation),
            Op::Distance { spacing } => distance::distance(self, first, spacing),
            Op::ReduceLabels { op, capacity } => region::fold(self, first, inputs[1], op, capacity),
            Op::MinAreaRects { capacity } => region::min_area_rects(self, first, capacity),
            Op::LookUp => region::look_up(self, first, inputs[1], inputs[2]),
            Op::BoxIou(format) => nms::box_iou(self, first, inputs[1], format),
            _ => Err(Stop::UNSUPPORTED),
        }
    }
}

/// Runs one of this crate's kernels on the inputs where they lie, even if they are lent. Otherwise it would read a copy.
#[inline]
#[expect(unsafe_code, reason = "only this crate can promise what its kernels do")]
fn in_place<R>(inputs: &[Input<'_>], kernel: impl FnOnce(&[Input<'_>]) -> R) -> R {
    // SAFETY: No kernel leaks a buffer or hands one to other code, and `jobs` waits for every thread, on a panic too.
    unsafe { read_in_place(inputs, kernel) }
}

impl Backend for Cpu {
    type Buffer = HostData;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("cpu", std::env::consts::ARCH)
            .with("vector instructions", self.simd)
            .with("threads", jobs::available_threads())
    }

    fn upload(&self, data: HostData) -> Result<HostData> {
        Ok(data)
    }

    fn download(&self, buffer: &HostData, range: Range<usize>) -> Result<HostData> {
        buffer.slice(range)
    }

    fn compute(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<HostData> {
        inputs.iter().try_for_each(check_flags)?;
        in_place(inputs, |inputs| self.route(op, inputs))
    }

    fn compute_many(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<Vec<HostData>> {
        inputs.iter().try_for_each(check_flags)?;
        in_place(inputs, |inputs| match *op {
            Op::MeasureStack { rows, bounds, sums } => {
                region::measure_stack(self, inputs[0], inputs[1], rows, Wanted { bounds, sums })
            }
            Op::Region(ref op) => region::route(self, op, inputs),
            Op::Segment(ref op) => segment::route(self, op, inputs),
            Op::Boxes(ref op) => boxes::route(self, op, inputs),
            Op::Mask(ref op) => mask::route(self, op, inputs),
            Op::Frame(ref op) => frame::route(self, op, inputs),
            _ => Err(Stop::UNSUPPORTED),
        })
    }

    fn describe_buffer(&self, buffer: &HostData) -> Option<(DType, usize)> {
        Some((buffer.dtype(), buffer.len()))
    }
}

impl VisionBackend for Cpu {
    fn label(&self, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<HostData>> {
        in_place(&[image], |inputs| label::label(self, inputs[0], spec))
    }

    fn measure(&self, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<HostData>> {
        in_place(&[labels], |inputs| region::measure(self, inputs[0], spec))
    }

    fn morph(&self, image: Input<'_>, spec: &MorphSpec) -> Attempt<HostData> {
        self.morph_sequence(image, std::slice::from_ref(spec))
    }

    fn morph_sequence(&self, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<HostData> {
        in_place(&[image], |inputs| morph::morph(self, inputs[0], passes))
    }

    fn nms(&self, input: NmsInput<'_, HostData>, spec: &NmsSpec) -> Attempt<Kept<HostData>> {
        let inputs = [input.boxes, input.scores, input.classes.unwrap_or(input.scores)];
        in_place(&inputs, |inputs| {
            nms::nms(self, NmsInput::new(inputs[0], inputs[1], input.classes.and(Some(inputs[2]))), spec)
        })
    }
}
