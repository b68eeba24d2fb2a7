//! Suppresses the overlapping boxes of a detector in Burn, and picks the kept ones there.
//!
//! `cargo run --example burn_boxes`

use ocelli::prelude::*;
use ocelli_burn::{burn_tensor as burn, from_burn, into_burn};

fn main() -> anyhow::Result<()> {
    // A stand-in for a model: two boxes on one object, and one on another.
    let device = burn::Device::flex();
    let boxes = burn::Tensor::<2>::from_data([[0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]], &device);
    let scores = burn::activation::sigmoid(burn::Tensor::<1>::from_data([1.0, 2.0, 0.5], &device));

    let cpu = ocelli::cpu()?;
    let kept = from_burn(boxes.clone(), &cpu)?.nms(&from_burn(scores, &cpu)?, NmsOptions::iou(0.5))?;
    println!("{}", boxes.select(0, into_burn(kept, &device)?));
    Ok(())
}
