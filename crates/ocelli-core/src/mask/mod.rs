//! The operations on a model's masks.

pub(crate) fn reference(
    op: &crate::backend::MaskOp,
    _inputs: &[crate::reference::Input<'_>],
) -> crate::backend::Attempt<Vec<crate::HostData>> {
    match *op {}
}

pub(crate) fn recipe(op: &crate::backend::MaskOp) -> Option<crate::compose::Recipe<'_, Vec<crate::raw::RawTensor>>> {
    match *op {}
}
