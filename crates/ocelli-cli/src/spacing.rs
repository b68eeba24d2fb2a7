//! The step along each axis, for the commands that measure distances.

use anyhow::{Result, ensure};

use crate::options::PerAxis;
use crate::pixels::Scale;

/// How far apart the sides of a voxel may be and still count as equal. Files round them to a few digits.
const SIZE_TOLERANCE: f64 = 1e-4;

#[derive(clap::Args)]
pub struct Spacing {
    /// The step along each axis [default: 1]
    #[arg(long, value_name = "X,Y[,Z]", allow_hyphen_values = true, value_parser = parse_spacing)]
    spacing: Option<PerAxis<f64>>,
}

fn parse_spacing(text: &str) -> Result<PerAxis<f64>, &'static str> {
    PerAxis::parse(text, |step| step.parse().ok().filter(|step| (1e-12..=1e12).contains(step)))
        .ok_or("it must be two or three steps, each within 1e-12..=1e12")
}

impl Spacing {
    /// The number of steps, if they were given.
    pub fn rank(&self) -> Option<usize> {
        self.spacing.as_ref().map(|steps| steps.0.len())
    }

    /// The step along each of the `sides`. It must be given where the file's voxels are no cubes.
    pub fn steps(&self, scale: Scale, sides: &[usize]) -> Result<Vec<f64>> {
        if let Some(PerAxis(steps)) = &self.spacing {
            let fits = steps.len() == sides.len();
            ensure!(fits, "--spacing needs three steps for the volume {sides:?}, unless --axes calls its slices N");
            return Ok(steps.clone());
        }
        if let Some([x, y]) = scale.pixel {
            let steps = &[x, y, scale.slice.unwrap_or(x)][..sides.len()];
            // As `f32`, which leaves out the digits that come from inverting a resolution.
            let typed: Vec<String> = steps.iter().map(|&step| (step as f32).to_string()).collect();
            let (typed, ones) = (typed.join(","), vec!["1"; sides.len()].join(","));
            let are_equal = steps.iter().all(|step| (step / x - 1.0).abs() <= SIZE_TOLERANCE);
            ensure!(
                are_equal,
                "its voxels have unequal sides; say --spacing {typed} to use them, or {ones} to count voxels"
            );
        }
        Ok(vec![1.0; sides.len()])
    }
}
