//! The operations on pictures.

pub(crate) fn reference(
    op: &crate::backend::FrameOp,
    _inputs: &[crate::reference::Input<'_>],
) -> crate::backend::Attempt<Vec<crate::HostData>> {
    match *op {}
}

pub(crate) fn recipe(op: &crate::backend::FrameOp) -> Option<crate::compose::Recipe<'_, Vec<crate::raw::RawTensor>>> {
    match *op {}
}
