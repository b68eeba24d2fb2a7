//! The backend passes the suite on candle's CPU device, and leaves nothing but `pow` to the host.

use ocelli_candle::{Candle, candle_core};
use ocelli_conformance::{Fallback, Family, Rules, Suite};
use ocelli_core::Device;

fn device() -> Device<Candle> {
    Device::new(Candle::new(&candle_core::Device::Cpu))
}

ocelli_conformance::suite!(Ok(device()), Rules::new(Fallback::Never).skip(|operation, _| operation == "pow"));

#[test]
fn pow_is_right_by_fallback() {
    let rules = Rules::new(Fallback::Any).skip(|operation, _| operation != "pow");
    let report = Suite::new(&device(), rules).run(&[Family::Arithmetic]);
    assert!(report.passed() && report.statuses().any(|(operation, ..)| operation == "pow"), "{report}");
}
