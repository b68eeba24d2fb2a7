//! The kernels for a model's masks.

pub(crate) fn route(
    _cpu: &crate::Cpu,
    _op: &ocelli_core::backend::MaskOp,
    _inputs: &[crate::cpu::Input<'_>],
) -> ocelli_core::backend::Attempt<Vec<ocelli_core::HostData>> {
    Err(ocelli_core::backend::Stop::UNSUPPORTED)
}
