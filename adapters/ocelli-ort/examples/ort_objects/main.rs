//! Makes a model's input with Ocelli, runs it in ONNX Runtime, and numbers the objects in its output.
//!
//! `ORT_DYLIB_PATH=path/to/libonnxruntime.so cargo run --example ort_objects`

mod model;

use anyhow::Context;
use ocelli::prelude::*;
use ocelli_ort::{from_ort, into_ort};

fn main() -> anyhow::Result<()> {
    let (cpu, mut session) = (ocelli::cpu()?, model::session()?);
    let wave = Tensor::arange(0.5f32, 8.0, 1.0, &cpu)?.mul(0.8)?.sin()?;
    let hills = wave.unsqueeze::<2>(1)?.mul(&wave)?;

    let mut outputs = session.run(ort::inputs!["logits" => into_ort(hills)?])?;
    let probabilities: Tensor<_, 2> = from_ort(outputs.remove("probabilities").context("no such output")?, &cpu)?;
    println!("{}", probabilities.greater(0.55)?.connected_components(Connectivity::Four)?.labels());
    Ok(())
}
