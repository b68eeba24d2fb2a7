//! `ocelli measure`: the region table of an existing label image.

mod intensities;
mod table;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ocelli::{ANY_RANK, AnyTensor, Components, Dyn, RegionProperty, RegionTable, RegionTableOptions};

use crate::files::{Format, Target};
use crate::foreground::{Foreground, Purpose};
use crate::input::Input;
use crate::options::{Options, require, require_distinct, require_format};
use crate::overlay;
use crate::pixels::Scale;
use crate::session::Session;
use crate::spacing::Spacing;
use crate::terminal::counted;

const EXAMPLES: &str = "\
Examples:
  ocelli measure labels.tif
  ocelli measure cells.npy --image slide.png --properties label,area,intensity_mean -o cells.csv
  ocelli measure stack.tif --spacing 0.2,0.2,1 --overlay regions.tif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("input", |input| input.value_name("LABELS").help("The label image, in which 0 is the background")))]
#[command(mut_arg("output", |output| output.help("Where the CSV table goes [default: standard output]")))]
pub struct Args {
    /// Measure the intensities of this image, which has the labels' axes and any channels
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// The columns, by scikit-image's names [default: all that apply]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = property_parser())]
    properties: Option<Vec<RegionProperty>>,
    #[command(flatten)]
    spacing: Spacing,
    /// Draw each region in its own colour, over --image if there is one
    #[arg(long, value_name = "FILE.png")]
    overlay: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: Options,
}

fn property_parser() -> impl TypedValueParser<Value = RegionProperty> {
    PossibleValuesParser::new(RegionProperty::ALL.iter().map(|property| property.name())).try_map(|name| name.parse())
}

pub fn run(args: &Args) -> Result<()> {
    args.check()?;
    let (mut session, foreground) = (Session::start(&args.options)?, Foreground::plain(args.input.clone()));
    let source = foreground.read(&session, Purpose::Measure { says_volume: args.spacing.rank() == Some(3) })?;
    let arrangement = &source.arrangement;
    // Without --spacing the unit is one element, whatever size the file gives it.
    let spacing = session.on_input(|| args.spacing.steps(Scale::default(), arrangement.sides()))?;
    let image = args.image.as_ref().map(|path| intensities::read(path, &source)).transpose()?;
    let values = image.as_ref().map(|image| intensities::upload(image, arrangement, &session)).transpose()?;

    let measured = session.compute(|| {
        let pieces = arrangement.pieces(&source.labels()?.expect("the values are labels"))?;
        let measure = |(index, ids): (usize, &AnyTensor<Dyn>)| {
            let values = values.as_ref().map(|values| values.piece(index, pieces.len(), ids.shape())).transpose()?;
            args.measure(ids, values, &spacing)
        };
        pieces.iter().enumerate().map(measure).collect::<Result<Vec<_>>>()
    })?;

    let (labels, tables): (Vec<_>, Vec<_>) = measured.into_iter().map(|(it, table)| (it.into_labels(), table)).unzip();
    let is_batch = arrangement.images().is_some();
    if let Some(path) = &args.options.output {
        session.outputs.add(path, |file| table::write(&tables, is_batch, file))?;
    } else {
        let mut text = Vec::new();
        table::write(&tables, is_batch, &mut text)?;
        session.printed = Some(String::from_utf8(text)?);
    }
    if let Some(path) = &args.overlay {
        let draw =
            || overlay::draw(image.as_ref().unwrap_or(&source.image), source.image_of(&arrangement.joined(&labels)?)?);
        let overlay = session.on_input(draw)?;
        session.outputs.add_image(path, &overlay)?;
    }
    session.finish(&format!("{} in {arrangement}", counted(tables.iter().map(RegionTable::len).sum(), "region")))
}

impl Args {
    fn check(&self) -> Result<()> {
        let output = self.options.output.as_deref();
        require(output.and_then(Format::of).is_none(), "the table is CSV, so -o names a file such as table.csv")?;
        require_format(&self.overlay, Format::holds_pixels, "an overlay is a picture, such as .png")?;
        require_distinct(&[&self.options.output, &self.overlay])?;
        let prints_overlay = matches!(self.overlay.as_deref().map(Target::of), Some(Target::StandardOutput(_)));
        require(output.is_some() || !prints_overlay, "the table and the overlay are both standard output; say -o")?;
        let lacking = self.properties.iter().flatten().find(|property| property.needs_image() && self.image.is_none());
        lacking.map_or(Ok(()), |property| require(false, format!("{property} needs --image")))
    }

    fn measure(
        &self,
        ids: &AnyTensor<Dyn>,
        values: Option<AnyTensor<Dyn>>,
        spacing: &[f64],
    ) -> Result<(Components<Dyn, ANY_RANK>, RegionTable)> {
        let options = self.properties.iter().fold(RegionTableOptions::default(), RegionTableOptions::properties);
        let components = Components::from_labels(ids, spacing.len())?;
        let table = match values {
            Some(values) => components.region_table_with_image(&values, options.spacing(spacing))?,
            None => components.region_table(options.spacing(spacing))?,
        };
        Ok((components, table))
    }
}
