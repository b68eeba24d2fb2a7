//! `ocelli distance`: the exact Euclidean distance transform.

use anyhow::{Result, ensure};

use crate::files::{Format, Pixels};
use crate::foreground::{Foreground, spatial_rank};
use crate::options::{Options, PerAxis, require_format};
use crate::session::Session;

const EXAMPLES: &str = "\
Examples:
  ocelli distance mask.png -o distances.npy
  ocelli distance stack.tif --threshold otsu --spacing 0.2,0.2,1 -o distances.tif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The step along each axis [default: 1]
    #[arg(long, value_name = "X,Y[,Z]", allow_hyphen_values = true, value_parser = parse_spacing)]
    spacing: Option<PerAxis<f64>>,
    #[command(flatten)]
    foreground: Foreground,
    #[command(flatten)]
    options: Options,
}

fn parse_spacing(text: &str) -> Result<PerAxis<f64>, &'static str> {
    PerAxis::parse(text, |step| step.parse().ok().filter(|step| (1e-12..=1e12).contains(step)))
        .ok_or("it must be two or three steps, each within 1e-12..=1e12")
}

pub fn run(args: &Args) -> Result<()> {
    let holds_floats = |format| matches!(format, Format::Npy | Format::Tiff);
    require_format(&args.options.output, holds_floats, "distances are f32, which goes into .npy or .tif")?;
    let mut session = Session::start(&args.options)?;
    let values = args.foreground.read(&session)?;
    let axes = spatial_rank(&values);
    let spacing = args.spacing.clone().map_or(vec![1.0; axes], |spacing| spacing.0);

    let (distances, mask) = session.compute(|| {
        ensure!(spacing.len() == axes, "--spacing needs {axes} steps for the shape {:?}", values.shape());
        let mask = args.foreground.mask(&values)?;
        Ok((mask.tensor.distance_transform(&spacing)?, mask))
    })?;

    session.output(|session| session.download(&distances).map(Pixels::Array))?;
    let summary = session.on_input(|| {
        let greatest: f32 = if distances.is_empty() { 0.0 } else { distances.max()?.item()? };
        Ok(format!("distances up to {greatest} in {:?}{}", distances.shape(), mask.remarks()?))
    })?;
    session.finish(&summary)
}
