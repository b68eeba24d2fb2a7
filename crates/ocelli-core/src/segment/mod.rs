//! The operations on seeds, and what grows from them.

pub(crate) fn reference(
    op: &crate::backend::SegmentOp,
    _inputs: &[crate::reference::Input<'_>],
) -> crate::backend::Attempt<Vec<crate::HostData>> {
    match *op {}
}

pub(crate) fn recipe(op: &crate::backend::SegmentOp) -> Option<crate::compose::Recipe<'_, Vec<crate::raw::RawTensor>>> {
    match *op {}
}
