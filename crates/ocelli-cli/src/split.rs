//! `ocelli split`: `label`, with the objects that touch cut apart.

use anyhow::Result;
use ocelli::Connectivity;

use crate::foreground::Source;
use crate::label;
use crate::options::require;
use crate::spacing::Spacing;

const EXAMPLES: &str = "\
Examples:
  ocelli split nuclei.png --threshold otsu --min-distance 7 --overlay found.png
  ocelli split stack.tif --spacing 0.2,0.2,1 -o labels.tif --stats objects.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    cut: Cut,
    #[command(flatten)]
    label: label::Args,
}

#[derive(clap::Args)]
pub struct Cut {
    /// Of centres within N elements on every axis, only the deepest starts an object; about the smallest one's radius
    #[arg(long, value_name = "N", default_value = "5")]
    min_distance: usize,
    #[command(flatten)]
    spacing: Spacing,
}

pub fn run(args: &Args) -> Result<()> {
    label::run_with(&args.label, Some(&args.cut))
}

impl Cut {
    /// The connectivity that was `given`, or else the one that a 3-D spacing asks for.
    pub fn connectivity(&self, given: Option<Connectivity>) -> Result<Option<Connectivity>> {
        let agree = given.zip(self.spacing.rank()).is_none_or(|(given, rank)| given.spatial_rank() == rank);
        require(agree, "--spacing has two steps with --connectivity 4 or 8, and three with 6, 18 or 26")?;
        Ok(given.or((self.spacing.rank() == Some(3)).then_some(Connectivity::TwentySix)))
    }

    /// The least distance of two centres, and the step, along each spatial axis.
    pub fn distances(&self, source: &Source) -> Result<(Vec<usize>, Vec<f64>)> {
        let sides = source.arrangement.sides();
        Ok((vec![self.min_distance; sides.len()], self.spacing.steps(source.image.description.scale, sides)?))
    }
}
