//! Splits and measures the nuclei in a microscope picture of tissue stained with haematoxylin and DAB.
//!
//! `cargo run --release --example cells`

#[path = "../stage/draw.rs"]
mod draw;
mod pipeline;
#[path = "../stage/run.rs"]
mod run;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use ocelli::Tensor;

use crate::pipeline::{Nucleus, find_nuclei};

/// Splits and measures the nuclei in a picture of tissue stained with haematoxylin and DAB
#[derive(Parser)]
struct Args {
    /// A PNG picture [default: colonic glands, from the Center for Microscopy And Molecular Imaging]
    picture: Option<PathBuf>,
    /// Where the picture of the result goes
    #[arg(short, long, default_value = "target/cells.png")]
    output: PathBuf,
    #[command(flatten)]
    runner: run::Runner,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut slide = match &args.picture {
        Some(path) => image::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => image::load_from_memory(include_bytes!("../../assets/ihc.png"))?,
    }
    .into_rgb8();
    let shape = [slide.height() as usize, slide.width() as usize, 3];

    let (table, labels) = args.runner.run(|device| {
        let nuclei = find_nuclei(&Tensor::from_slice(slide.as_raw(), shape, device)?)?;
        Ok((nuclei.read()?, nuclei.labels))
    })?;

    println!("label   area       x       y  eccentricity  solidity  mean stain");
    for (label, Nucleus { area, centroid: [x, y], eccentricity, solidity, mean_stain }) in (1..).zip(&table) {
        println!("{label:5} {area:6} {x:7.2} {y:7.2} {eccentricity:13.3} {solidity:9.3} {mean_stain:11.5}");
    }
    println!("{} nuclei", table.len());

    // Only the picture needs the labels on the host.
    draw::labels(&mut slide, &labels.to_vec()?);
    draw::save(&slide, &args.output)
}
