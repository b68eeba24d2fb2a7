//! The pipeline of the example `cells` stays on candle's device, and gives the table of Ocelli's CPU backend.

#[path = "../../../crates/ocelli/examples/cells/pipeline.rs"]
mod pipeline;

use ocelli::FallbackPolicy;
use ocelli::prelude::*;
use ocelli_candle::{Candle, candle_core, from_candle};

#[test]
fn the_nuclei_are_those_of_the_cpu() -> anyhow::Result<()> {
    let slide = image::load_from_memory(include_bytes!("../../../crates/ocelli/assets/ihc.png"))?.into_rgb8();
    let slide = candle_core::Tensor::from_vec(slide.into_raw(), (512, 512, 3), &candle_core::Device::Cpu)?;
    let device = Device::new(Candle::new(slide.device()));
    device.set_fallback_policy(FallbackPolicy::Deny);

    let found = pipeline::find_nuclei(&from_candle(&slide, &device)?)?;
    let expected = pipeline::find_nuclei(&from_candle(&slide, &ocelli::cpu()?)?)?;
    assert_eq!(found.labels.to_vec::<i32>()?, expected.labels.to_vec::<i32>()?);
    let (found, expected) = (found.read()?, expected.read()?);
    assert!(found.len() == expected.len() && found.len() > 100);
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!((found.area, found.centroid), (expected.area, expected.centroid));
        assert_eq!((found.eccentricity, found.solidity), (expected.eccentricity, expected.solidity));
        assert!((found.mean_stain - expected.mean_stain).abs() < 1e-6, "{found:?} is not {expected:?}");
    }
    Ok(())
}
