//! What a declined call goes through: dense inputs, a composition, and only then the host.

use std::sync::Mutex;

use ocelli_core::backend::{Attempt, Op, Stop, View};
use ocelli_core::*;

type Inputs<'a> = [View<'a, HostData>];

/// Has the primitives for which `takes` is true, and no other operation. It notes the sizes of what it computes.
struct Partial {
    takes: fn(&Op, &Inputs<'_>) -> bool,
    computed: Mutex<Vec<usize>>,
}

impl Backend for Partial {
    type Buffer = HostData;

    fn info(&self) -> DeviceInfo {
        DeviceInfo::new("partial", "test")
    }

    fn upload(&self, data: HostData) -> Result<HostData> {
        Ok(data)
    }

    fn download(&self, buffer: &HostData, range: std::ops::Range<usize>) -> Result<HostData> {
        buffer.slice(range)
    }

    fn compute(&self, op: &Op, inputs: &Inputs<'_>) -> Attempt<HostData> {
        if !op.is_primitive() || !(self.takes)(op, inputs) {
            return Err(Stop::UNSUPPORTED);
        }
        let output = Reference.compute(op, inputs)?;
        self.computed.lock().unwrap().push(output.len());
        Ok(output)
    }
}

impl VisionBackend for Partial {}

fn device(takes: fn(&Op, &Inputs<'_>) -> bool) -> Device<Partial> {
    Device::new(Partial { takes, computed: Mutex::default() })
}

fn largest_result(device: &Device<Partial>) -> usize {
    device.backend().computed.lock().unwrap().iter().copied().max().unwrap_or(0)
}

/// Labels a spiral-like mask, checks the result, and gives what that cost.
fn label_on(device: &Device<Partial>) -> Result<Counters> {
    let cells: Vec<_> = (0..21 * 21).map(|at| at / 21 % 2 == 0 || at % 21 == [20, 0][at / 42 % 2]).collect();
    let (mask, before) = (Tensor::from_slice(&cells, [21, 21], device)?, device.counters());
    let found = mask.connected_components(Connectivity::Four)?;
    let cost = device.counters().since(before);
    assert_eq!(found.labels().to_vec::<i32>()?, Vec::from_iter(cells.into_iter().map(i32::from)));
    Ok(cost)
}

#[test]
fn a_composition_stays_on_the_device_and_reads_back_only_flags() -> Result<()> {
    let device = device(|_, _| true);
    device.set_fallback_policy(FallbackPolicy::Deny);
    let cost = label_on(&device)?;
    assert_eq!((cost.compositions, cost.fallbacks, cost.downloaded_bytes), (1, 0, cost.downloads));
    assert!(cost.downloads < 20, "a path of 241 pixels takes few rounds: {cost:?}");
    assert_eq!(largest_result(&device), 21 * 21);
    Ok(())
}

#[test]
fn a_backend_that_lacks_a_primitive_does_no_work_toward_a_composition() -> Result<()> {
    let device = device(|op, _| !matches!(op, Op::Where | Op::Gather { .. }));
    let cost = label_on(&device)?;
    assert_eq!([cost.compositions, cost.fallbacks, cost.downloads, cost.uploads], [0, 1, 1, 2]);
    assert_eq!(largest_result(&device), 1);
    assert_eq!(device.missing_primitives(), [("Where".into(), DType::I32), ("Gather".into(), DType::I32)]);

    let asked = device.backend().computed.lock().unwrap().len();
    device.set_fallback_policy(FallbackPolicy::Deny);
    let error = label_on(&device).unwrap_err();
    assert!(error.kind() == ErrorKind::Declined && error.to_string().contains("no Where on i32"), "{error}");
    assert_eq!(device.backend().computed.lock().unwrap().len(), asked, "it is asked only once");
    Ok(())
}

#[test]
fn a_composition_that_is_declined_midway_makes_one_trip_to_the_host() -> Result<()> {
    let cost = label_on(&device(|op, inputs| !matches!(op, Op::Scatter { .. }) || inputs[0].layout.len() < 100))?;
    assert_eq!([cost.compositions, cost.fallbacks, cost.downloads], [0, 1, 1]);
    Ok(())
}

#[test]
fn a_backend_that_declines_strides_is_given_dense_copies() -> Result<()> {
    let device = device(|op, inputs| {
        let is_dense = |input: &View<'_, _>| input.layout.is_contiguous() && input.layout.offset() == 0;
        *op == Op::Copy || inputs.iter().all(is_dense) && !matches!(op, Op::Unary(_))
    });
    let x = Tensor::arange(0, 4, 1, &device)?.slice(0, 1..)?.flip(0)?;
    let _ = x.neg()?;
    assert_eq!(largest_result(&device), 0, "nothing is copied for a primitive that it lacks anyway");
    device.set_fallback_policy(FallbackPolicy::Deny);
    assert_eq!(x.add(10)?.to_vec::<i32>()?, [13, 12, 11]);
    assert_eq!(label_on(&device)?.compositions, 1);
    Ok(())
}

#[test]
fn composed_suppression_never_holds_every_pair() -> Result<()> {
    let (device, count) = (device(|_, _| true), 5000);
    let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 1.0, 1.0], [4], &device)?.broadcast_to([count, 4])?;
    let kept = boxes.nms(&Tensor::arange(0.0, count as f32, 1.0, &device)?, NmsOptions::default())?;
    assert_eq!((kept.to_vec::<usize>()?, device.counters().fallbacks), (vec![count - 1], 0));
    assert!(largest_result(&device) <= 1 << 20);
    Ok(())
}

#[test]
fn a_short_result_does_not_keep_a_long_buffer() -> Result<()> {
    let device = Reference::device();
    let boxes = Tensor::from_vec(vec![0.0f32, 0.0, 1.0, 1.0], [4], &device)?.broadcast_to([100, 4])?;
    let scores = Tensor::arange(0.0f32, 100.0, 1.0, &device)?;
    assert_eq!(boxes.nms(&scores, NmsOptions::default())?.view().buffer.len(), 1);
    assert_eq!(boxes.nms(&scores, NmsOptions::default().score(200.0))?.view().buffer.len(), 1);
    assert_eq!(scores.top_k(0, 2)?.1.view().buffer.len(), 2);
    Ok(())
}
