//! The work on chunks and faces for `ocelli.dask`.

crate::functions!();
