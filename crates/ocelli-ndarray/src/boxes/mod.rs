//! The kernels for scored boxes.

pub(crate) fn route(
    _cpu: &crate::Cpu,
    _op: &ocelli_core::backend::BoxOp,
    _inputs: &[crate::cpu::Input<'_>],
) -> ocelli_core::backend::Attempt<Vec<ocelli_core::HostData>> {
    Err(ocelli_core::backend::Stop::UNSUPPORTED)
}
