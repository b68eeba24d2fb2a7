//! Numbers the objects in a map of logits that candle computed, first with Ocelli's kernels and then with candle's.
//!
//! `cargo run --example candle_objects`

use ocelli::prelude::*;
use ocelli_candle::{Candle, candle_core, into_candle, with_tensor};

fn objects<B: Backend>(logits: Tensor<B, 2>) -> Result<Tensor<B, 2, Int>> {
    let mask = logits.greater(0)?.open(StructuringElement::rect([2, 2]), MorphOptions::default())?;
    mask.connected_components(Connectivity::Four)?.labels().cast::<u32>()
}

fn main() -> anyhow::Result<()> {
    // A stand-in for a model: hills and valleys.
    let wave = (candle_core::Tensor::arange(0.5f32, 8.0, &candle_core::Device::Cpu)? * 0.8)?.sin()?;
    let logits = wave.unsqueeze(1)?.broadcast_mul(&wave)?;

    for device in [ocelli::cpu()?.erase(), Device::new(Candle::new(logits.device())).erase()] {
        let labels = into_candle(with_tensor(&logits, &device, objects)?, logits.device())?;
        println!("{}\n{labels}", device.info());
    }
    Ok(())
}
