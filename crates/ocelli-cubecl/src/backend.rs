//! The backend's methods: each takes the device, and routes the operation to its kernels.

use std::ops::Range;

use ocelli_core::backend::{
    Attempt, Backend, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, VisionBackend,
};
use ocelli_core::{Counters, DeviceInfo, HostData, Result};

use crate::gpu::Input;
use crate::{Buffer, Gpu, distance, label, morph, nms, ops, region};

impl Backend for Gpu {
    type Buffer = Buffer;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn upload(&self, data: HostData) -> Result<Buffer> {
        self.enter(|| self.write(data.dtype(), data.as_bytes()))
    }

    fn download(&self, buffer: &Buffer, range: Range<usize>) -> Result<HostData> {
        self.enter(|| self.read_for_core(buffer, range))
    }

    fn compute(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<Buffer> {
        self.enter(|| match *op {
            Op::Distance { spacing } => distance::distance(self, inputs[0], spacing),
            Op::ReduceLabels { op, capacity } => region::reduce(self, inputs[0], inputs[1], op, capacity),
            Op::MinAreaRects { capacity } => region::min_area_rects(self, inputs[0], capacity),
            Op::BoxIou(format) => nms::box_iou(self, inputs[0], inputs[1], format),
            _ => ops::compute(self, op, inputs),
        })
    }

    fn sync(&self) -> Result<()> {
        self.enter(|| self.driver.sync())
    }

    fn counters(&self) -> Counters {
        *self.tally()
    }
}

impl VisionBackend for Gpu {
    fn label(&self, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<Buffer>> {
        self.enter(|| label::label(self, image, spec))
    }

    fn measure(&self, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<Buffer>> {
        self.enter(|| region::measure(self, labels, spec))
    }

    fn morph(&self, image: Input<'_>, spec: &MorphSpec) -> Attempt<Buffer> {
        self.morph_sequence(image, std::slice::from_ref(spec))
    }

    fn morph_sequence(&self, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<Buffer> {
        self.enter(|| morph::morph(self, image, passes))
    }

    fn nms(&self, input: NmsInput<'_, Buffer>, spec: &NmsSpec) -> Attempt<Kept<Buffer>> {
        self.enter(|| nms::nms(self, input, spec))
    }
}

/// Makes a runtime's own type a backend, by passing every call to the [`Gpu`] in its field `gpu`.
#[macro_export]
macro_rules! delegate_backend {
    ($(fn $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {$(
        fn $method(&self, $($argument: $type),*) -> $result {
            self.gpu.$method($($argument),*)
        }
    )+};
    ($type:ty) => {
        const _: () = {
            use ::ocelli_core::backend::*;
            use ::ocelli_core::{Counters, DeviceInfo, HostData, Result};
            use $crate::Buffer;

            impl Backend for $type {
                type Buffer = Buffer;

                $crate::delegate_backend! {
                    fn info() -> DeviceInfo;
                    fn upload(data: HostData) -> Result<Buffer>;
                    fn download(buffer: &Buffer, range: ::std::ops::Range<usize>) -> Result<HostData>;
                    fn compute(op: &Op, inputs: &[View<'_, Buffer>]) -> Attempt<Buffer>;
                    fn sync() -> Result<()>;
                    fn counters() -> Counters;
                }
            }

            impl VisionBackend for $type {
                $crate::delegate_backend! {
                    fn label(image: View<'_, Buffer>, spec: &LabelSpec) -> Attempt<Labels<Buffer>>;
                    fn measure(labels: View<'_, Buffer>, spec: &StatsSpec) -> Attempt<StatsColumns<Buffer>>;
                    fn morph(image: View<'_, Buffer>, spec: &MorphSpec) -> Attempt<Buffer>;
                    fn morph_sequence(image: View<'_, Buffer>, passes: &[MorphSpec]) -> Attempt<Buffer>;
                    fn nms(input: NmsInput<'_, Buffer>, spec: &NmsSpec) -> Attempt<Kept<Buffer>>;
                }
            }
        };
    };
}
