//! A private device over a shared backend.
//!
//! Tests run side by side, and handles of one device share its counters and its fallback policy. Each case therefore
//! gets a device of its own, which hands every call to the same backend.

use std::ops::Range;

use ocelli_core::backend::{
    Attempt, DynBuffer, Kept, LabelSpec, Labels, MorphSpec, NmsInput, NmsSpec, Op, StatsColumns, StatsSpec, View,
};
use ocelli_core::{Backend, Device, DeviceInfo, Dyn, FallbackPolicy, HostData, Result, VisionBackend};

/// A new device on the backend of `shared`, which has counted no fallback.
pub(crate) fn isolate(shared: &Device<Dyn>, policy: FallbackPolicy) -> Device<Dyn> {
    let device = Device::new(Isolated(shared.clone()));
    device.set_fallback_policy(policy);
    device.erase()
}

/// Forwards every method that computes. One left out would be reported as declined.
struct Isolated(Device<Dyn>);

type Input<'a> = View<'a, DynBuffer>;

impl Backend for Isolated {
    type Buffer = DynBuffer;

    fn info(&self) -> DeviceInfo {
        self.0.info()
    }

    fn upload(&self, data: HostData) -> Result<DynBuffer> {
        self.0.backend().upload(data)
    }

    fn download(&self, buffer: &DynBuffer, range: Range<usize>) -> Result<HostData> {
        self.0.backend().download(buffer, range)
    }

    fn compute(&self, op: &Op, inputs: &[Input<'_>]) -> Attempt<DynBuffer> {
        self.0.backend().compute(op, inputs)
    }

    fn sync(&self) -> Result<()> {
        self.0.backend().sync()
    }
}

impl VisionBackend for Isolated {
    fn label(&self, image: Input<'_>, spec: &LabelSpec) -> Attempt<Labels<DynBuffer>> {
        self.0.backend().label(image, spec)
    }

    fn measure(&self, labels: Input<'_>, spec: &StatsSpec) -> Attempt<StatsColumns<DynBuffer>> {
        self.0.backend().measure(labels, spec)
    }

    fn morph(&self, image: Input<'_>, spec: &MorphSpec) -> Attempt<DynBuffer> {
        self.0.backend().morph(image, spec)
    }

    fn morph_sequence(&self, image: Input<'_>, passes: &[MorphSpec]) -> Attempt<DynBuffer> {
        self.0.backend().morph_sequence(image, passes)
    }

    fn nms(&self, input: NmsInput<'_, DynBuffer>, spec: &NmsSpec) -> Attempt<Kept<DynBuffer>> {
        self.0.backend().nms(input, spec)
    }
}
