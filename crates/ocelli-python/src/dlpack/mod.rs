//! Memory in and out by DLPack. This is the crate's only unsafe code.

#![expect(unsafe_code, reason = "DLPack passes raw pointers")]

#[cfg(feature = "cuda")]
mod cuda;
mod export;
mod import;

use dlpark::ffi::DLDataType;
pub(crate) use export::{Export, apart};
pub(crate) use import::{Imported, Output, import};
use ocelli::DType;

const DTYPES: [(DType, DLDataType); 13] = [
    (DType::Bool, DLDataType::BOOL),
    (DType::U8, DLDataType::U8),
    (DType::U16, DLDataType::U16),
    (DType::U32, DLDataType::U32),
    (DType::U64, DLDataType::U64),
    (DType::I8, DLDataType::I8),
    (DType::I16, DLDataType::I16),
    (DType::I32, DLDataType::I32),
    (DType::I64, DLDataType::I64),
    (DType::F16, DLDataType::F16),
    (DType::BF16, DLDataType::BF16),
    (DType::F32, DLDataType::F32),
    (DType::F64, DLDataType::F64),
];
