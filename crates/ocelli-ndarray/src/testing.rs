//! Runs a test on every instruction set and on several thread counts, and makes its masks.

use fastrand::Rng;
use ocelli_core::{Device, FallbackPolicy, HostData};
use rayon::ThreadPoolBuilder;

use crate::{Cpu, SimdLevel};

/// Calls `test` with a device for each vector width on one thread, and for the widest on 2, 3 and 7 threads.
///
/// The devices deny fallback and split even the smallest job. The second argument names the setup for messages.
pub(crate) fn on_every_cpu(test: impl Fn(&Device<Cpu>, &str) + Sync) {
    let levels = SimdLevel::available();
    let setups = levels.iter().map(|&level| (level, 1)).chain([2, 3, 7].map(|threads| (levels[0], threads)));
    for (level, threads) in setups {
        let device = Device::new(Cpu::eager(level));
        device.set_fallback_policy(FallbackPolicy::Deny);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().expect("the threads start");
        pool.install(|| test(&device, &format!("{level} on {threads} threads")));
    }
}

/// A mask of the `bytes` that are not 0, stored as another language may store it: with any other byte for true.
pub(crate) fn as_any_bytes(rng: &mut Rng, bytes: &[u8]) -> HostData {
    let flags: Vec<u8> = bytes.iter().map(|&byte| byte.min(1) * rng.u8(1..)).collect();
    HostData::from(flags).as_bool().unwrap()
}
