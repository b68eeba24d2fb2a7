//! The same backend with one native operation. It is a second type only so that both steps can be compiled.

use std::ops::Range;

use ocelli_conformance::{Case, Fallback, Family, Status, Suite};
use ocelli_core::backend::{Attempt, CompareOp, Op, Stop, View};
use ocelli_core::{Backend, DType, Device, DeviceInfo, HostData, Result, VisionBackend};

use super::step_one::{self, Memory};

pub struct Bytes;

impl Backend for Bytes {
    type Buffer = Memory;

    fn info(&self) -> DeviceInfo {
        step_one::Bytes.info()
    }

    fn upload(&self, data: HostData) -> Result<Memory> {
        step_one::Bytes.upload(data)
    }

    fn download(&self, buffer: &Memory, range: Range<usize>) -> Result<HostData> {
        step_one::Bytes.download(buffer, range)
    }

    fn compute(&self, op: &Op, inputs: &[View<'_, Memory>]) -> Attempt<Memory> {
        match (op, inputs) {
            (Op::Compare(CompareOp::Greater), [left, right]) if left.dtype == DType::U8 => {
                let pairs = left.layout.offsets().zip(right.layout.offsets());
                let bytes = pairs.map(|(l, r)| u8::from(left.buffer.bytes[l] > right.buffer.bytes[r])).collect();
                Ok(Memory { dtype: DType::Bool, bytes })
            }
            _ => Err(Stop::UNSUPPORTED),
        }
    }
}

impl VisionBackend for Bytes {}

#[test]
fn thresholding_bytes_is_native() {
    let report = Suite::new(&Device::new(Bytes), Fallback::Any).run(&[Family::Logic]);
    assert!(report.passed(), "{report}");
    let native: Vec<_> = report.statuses().filter(|&(_, _, status)| status == Status::Native).collect();
    assert_eq!(native, [("greater", DType::U8, Status::Native)]);
}

fn replay(json: &str) -> Result<Status, Box<dyn std::error::Error>> {
    Ok(Suite::new(&Device::new(Bytes), Fallback::Any).check(&Case::from_json(json)?)?)
}

#[test]
fn a_saved_case_is_replayed() {
    assert_eq!(replay(&Family::Logic.cases()[0].to_json()).unwrap(), Status::Fallback);
}
