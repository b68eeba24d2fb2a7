//! `ocelli fill-holes`: sets the background that does not reach the border.

use anyhow::Result;
use ocelli::Connectivity;

use crate::files::Pixels;
use crate::foreground::{Foreground, spatial_rank};
use crate::options::{Options, require_pixel_format};
use crate::session::Session;
use crate::terminal::counted;

const EXAMPLES: &str = "\
Examples:
  ocelli fill-holes mask.png -o solid.png
  ocelli fill-holes scan.png --threshold otsu --invert -o solid.npy";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    foreground: Foreground,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    require_pixel_format(&args.options.output)?;
    let mut session = Session::start(&args.options)?;
    let values = args.foreground.read(&session)?;
    let faces = if spatial_rank(&values) == 2 { Connectivity::Four } else { Connectivity::Six };

    let (filled, mask) = session.compute(|| {
        let mask = args.foreground.mask(&values)?;
        Ok((mask.tensor.fill_holes(faces)?, mask))
    })?;

    session.output(|session| session.download(&filled).map(Pixels::Array))?;
    let summary = session.on_input(|| {
        let changed = counted(filled.xor(&mask.tensor)?.sum()?.item()?, "element");
        Ok(format!("filled {changed} in {:?}{}", filled.shape(), mask.remarks()?))
    })?;
    session.finish(&summary)
}
