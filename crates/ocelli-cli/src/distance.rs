//! `ocelli distance`: the exact Euclidean distance transform.

use anyhow::Result;

use crate::files::Format;
use crate::foreground::{Foreground, Purpose};
use crate::options::{Options, require_format};
use crate::session::Session;
use crate::spacing::Spacing;

const EXAMPLES: &str = "\
Examples:
  ocelli distance mask.png -o distances.npy
  ocelli distance stack.tif --threshold otsu --spacing 0.2,0.2,1 -o distances.tif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spacing: Spacing,
    #[command(flatten)]
    foreground: Foreground,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let holds_floats = |format| matches!(format, Format::Npy | Format::Tiff);
    require_format(&args.options.output, holds_floats, "distances are f32, which goes into .npy or .tif")?;
    let mut session = Session::start(&args.options)?;
    let says_volume = args.spacing.rank() == Some(3);
    let source = args.foreground.read(&session, Purpose::Geometry { says_volume })?;
    let spacing =
        session.on_input(|| args.spacing.steps(source.image.description.scale, source.arrangement.sides()))?;

    let (distances, mask) = session.compute(|| {
        let mask = source.mask()?;
        Ok((source.map(&mask, |piece| piece.distance_transform(&spacing))?, mask))
    })?;

    let summary = session.on_input(|| {
        let greatest: f32 = if distances.is_empty() { 0.0 } else { distances.max()?.item()? };
        Ok(format!("distances up to {greatest} in {}{}", source.arrangement, source.remarks(Some(&mask))?))
    })?;
    session.output(|| source.image_of(&distances))?;
    session.finish(&summary)
}
