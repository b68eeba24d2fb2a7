//! A long run must not grow memory. It watches its own process, so it is a program of its own.
#![cfg(target_os = "linux")]

use ocelli_core::{Result, Tensor};
use ocelli_wgpu::Wgpu;

const CALLS: usize = 100_000;

/// The calls after which the pools of the runtime and of the driver are full.
const WARM_UP: usize = 10_000;

/// Less than a leak of 50 bytes a call.
const MOST_GROWTH: usize = 4 << 20;

/// This process's memory, which on a software adapter includes the device's.
fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")).unwrap();
    1024 * size.trim().parse::<usize>().unwrap()
}

#[test]
fn a_hundred_thousand_calls_do_not_grow_memory() -> Result<()> {
    let device = Wgpu::device()?;
    let (mut total, mut step) =
        (Tensor::from_vec(vec![0; 64], [64], &device)?, Tensor::from_vec(vec![1], [1], &device)?);
    let mut settled = 0;
    for call in 1..=CALLS {
        total = total.add(&step)?;
        if call % 100 == 0 {
            step = Tensor::from_vec(vec![1], [1], &device)?;
            assert_eq!(total.to_vec::<usize>()?, [call; 64]);
        }
        if call == WARM_UP {
            settled = resident_bytes();
        }
    }
    let growth = resident_bytes().saturating_sub(settled);
    assert!(growth < MOST_GROWTH, "{growth} bytes more than {settled}");
    Ok(())
}
