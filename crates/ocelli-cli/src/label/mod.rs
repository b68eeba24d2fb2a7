//! `ocelli label`: connected components, with their statistics and an overlay.

mod table;

use std::path::PathBuf;

use anyhow::Result;
use ocelli::prelude::{Components, ConnectedComponents, Connectivity, StatsOptions};
use ocelli::{ANY_RANK, AnyTensor, ComponentStats, Dyn, Stats};

use crate::files::Format;
use crate::foreground::{Foreground, Purpose};
use crate::options::{Options, require_distinct, require_format};
use crate::overlay;
use crate::session::Session;
use crate::split::Cut;
use crate::terminal::counted;

pub const EXAMPLES: &str = "\
Examples:
  ocelli label photo.png --threshold otsu --min-area 50 --overlay found.png
  ocelli label mask.npy -o labels.npy --stats components.csv
  ocelli label stack.tif --connectivity 26 --by-value -o labels.tif";

#[derive(clap::Args)]
#[group(id = "label")]
pub struct Args {
    /// 4 or 8 labels each plane on its own; 6, 18 or 26 labels volumes [default: 8]
    #[arg(long, value_name = "N", value_parser = parse_connectivity)]
    connectivity: Option<Connectivity>,
    /// Join only neighbours with the same whole number or colour
    #[arg(long, conflicts_with_all = ["threshold", "invert"])]
    by_value: bool,
    #[command(flatten)]
    foreground: Foreground,
    /// Drop smaller components, and renumber the rest
    #[arg(long, value_name = "N")]
    min_area: Option<usize>,
    /// Write each component's area, bounds and centroid, and with --by-value its value
    #[arg(long, value_name = "FILE.csv")]
    stats: Option<PathBuf>,
    /// Draw each component in its own colour over the input
    #[arg(long, value_name = "FILE.png")]
    overlay: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// The components of one of the input's pieces.
struct Labelled {
    components: Components<Dyn, ANY_RANK>,
    table: Option<Table>,
}

enum Table {
    OnDevice(Box<Stats<Dyn>>),
    Read(Vec<ComponentStats>),
}

fn parse_connectivity(text: &str) -> Result<Connectivity> {
    Ok(text.parse::<u32>()?.try_into()?)
}

pub fn run(args: &Args) -> Result<()> {
    run_with(args, None)
}

/// Labels the input, and with a `cut` splits its components too.
pub fn run_with(args: &Args, cut: Option<&Cut>) -> Result<()> {
    args.check()?;
    let connectivity = cut.map_or(Ok(args.connectivity), |cut| cut.connectivity(args.connectivity))?;
    let connectivity = connectivity.unwrap_or(Connectivity::Eight);
    let mut session = Session::start(&args.options)?;
    let on_volumes = connectivity.spatial_rank() == 3;
    let source = args.foreground.read(&session, Purpose::Label { on_volumes, by_value: args.by_value })?;
    let arrangement = &source.arrangement;
    let cut = session.on_input(|| cut.map(|cut| cut.distances(&source)).transpose())?;

    let (pieces, mask) = session.compute(|| {
        let (values, mask) = match source.labels()? {
            Some(labels) => (labels, None),
            None => source.mask().map(|mask| (mask.tensor.clone().into_any(), Some(mask)))?,
        };
        let label = |piece: &AnyTensor<Dyn>| match &cut {
            Some((min_distance, spacing)) => args.finish(piece.split_touching(connectivity, min_distance, spacing)?),
            None => args.label(piece, connectivity, arrangement.images().is_some_and(|images| images > 1)),
        };
        Ok((arrangement.pieces(&values)?.iter().map(label).collect::<Result<Vec<_>>>()?, mask))
    })?;

    let (labels, summary) = session.on_input(|| {
        let labels: Vec<_> = pieces.iter().map(|piece| piece.components.labels().clone()).collect();
        let count = pieces.iter().map(|piece| piece.components.count()).sum::<ocelli::Result<usize>>()?;
        let noun = if cut.is_some() { "object" } else { "component" };
        let summary = format!("{} in {arrangement}{}", counted(count, noun), source.remarks(mask.as_ref())?);
        Ok((arrangement.joined(&labels)?, summary))
    })?;
    session.output(|| source.image_of(&labels))?;
    if let Some(path) = &args.stats {
        let rows = session.on_input(|| read_rows(pieces))?;
        let values =
            session.on_input(|| args.by_value.then(|| table::values(&source, &labels.to_data()?)).transpose())?;
        session.outputs.add(path, |file| table::write(&rows, values.as_deref(), arrangement, file))?;
    }
    if let Some(path) = &args.overlay {
        let overlay = session.on_input(|| overlay::draw(&source.image, source.image_of(&labels)?))?;
        session.outputs.add_image(path, &overlay)?;
    }
    session.finish(&summary)
}

impl Args {
    fn check(&self) -> Result<()> {
        let exact = |format: Format| format.holds_pixels() && format != Format::JPEG;
        require_format(&self.options.output, exact, "labels go into .npy, .tif or .png, and JPEG would change them")?;
        require_format(&self.overlay, Format::holds_pixels, "an overlay is a picture, such as .png")?;
        require_distinct(&[&self.options.output, &self.stats, &self.overlay])
    }

    fn label(&self, image: &AnyTensor<Dyn>, connectivity: Connectivity, is_batch: bool) -> Result<Labelled> {
        // This is faster, but gives every image of a batch as many rows as the busiest has.
        if self.stats.is_some() && self.min_area.is_none() && !is_batch {
            let (components, stats) = image.connected_components_with_stats(connectivity, StatsOptions::default())?;
            return Ok(Labelled { components, table: Some(Table::OnDevice(stats.into())) });
        }
        self.finish(image.connected_components(connectivity)?)
    }

    /// Drops the small components, and takes any statistics of the rest.
    fn finish(&self, mut components: Components<Dyn, ANY_RANK>) -> Result<Labelled> {
        if let Some(min_area) = self.min_area {
            components = components.drop_small(min_area)?;
        }
        let table =
            self.stats.as_ref().map(|_| components.read_stats(StatsOptions::default())).transpose()?.map(Table::Read);
        Ok(Labelled { components, table })
    }
}

/// The rows of all pieces. Where there are several, each is one image.
fn read_rows(pieces: Vec<Labelled>) -> Result<Vec<ComponentStats>> {
    let mut all = Vec::new();
    for (piece, table) in pieces.into_iter().filter_map(|piece| piece.table).enumerate() {
        let mut rows = match table {
            Table::OnDevice(stats) => stats.to_vec()?,
            Table::Read(rows) => rows,
        };
        rows.iter_mut().for_each(|row| row.image += piece);
        if all.is_empty() { all = rows } else { all.append(&mut rows) }
    }
    Ok(all)
}
