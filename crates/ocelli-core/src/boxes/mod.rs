//! The operations on scored boxes.

pub(crate) fn reference(
    op: &crate::backend::BoxOp,
    _inputs: &[crate::reference::Input<'_>],
) -> crate::backend::Attempt<Vec<crate::HostData>> {
    match *op {}
}

pub(crate) fn recipe(op: &crate::backend::BoxOp) -> Option<crate::compose::Recipe<'_, Vec<crate::raw::RawTensor>>> {
    match *op {}
}
