//! `ocelli nms`: non-maximum suppression of `.npy` rows and of COCO detection results.

mod coco;
mod rows;
mod suppress;

use anyhow::Result;
use clap::ValueEnum;
use ocelli::{BoxFormat, Decay, Metric, NmsOptions};

use crate::files::Format;
use crate::options::{Options, require, require_format};
use crate::session::Session;

const EXAMPLES: &str = "\
An .npy file has rows of four coordinates (five if rotated), a score and optionally a class, and gives the kept rows'
indices. A .json file has COCO detection results, as a list or under \"annotations\", and gives the kept objects.
With --soft or --merge, scores or boxes change: an .npy file then gives the kept rows, and an object its new values.

Examples:
  ocelli nms rows.npy --iou 0.45 --score 0.25 --max 300 -o kept.npy
  ocelli nms detections.json --agnostic -o kept.json
  ocelli nms tiles.json --merge --metric ios -o merged.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Suppress a box whose IoU with a kept box is greater than this
    #[arg(long, value_name = "T", default_value = "0.5", allow_hyphen_values = true, value_parser = parse_iou)]
    iou: f64,
    /// The overlap that is compared with --iou
    #[arg(long, default_value = "iou")]
    metric: MetricName,
    /// Keep only scores greater than this [default with --soft: 0.001]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse_score)]
    score: Option<f64>,
    /// Keep each image's N best boxes before suppression
    #[arg(long, value_name = "N")]
    top_k: Option<usize>,
    /// Keep each image's N best boxes after suppression
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// Lower the scores of overlapped boxes, and keep them while they are above --score
    #[arg(long, value_name = "DECAY", conflicts_with = "merge")]
    soft: Option<DecayName>,
    /// The width of --soft gaussian [default: 0.5]
    #[arg(long, value_name = "S", allow_hyphen_values = true, value_parser = parse_sigma)]
    sigma: Option<f64>,
    /// Grow each kept box to hold those that it suppresses
    #[arg(long)]
    merge: bool,
    /// Ignore classes
    #[arg(long)]
    agnostic: bool,
    /// What the coordinates of an .npy file mean [default: xyxy]
    #[arg(long)]
    format: Option<FormatName>,
    /// The unit of rotated boxes' angles [default: radians, unless one is beyond a full turn]
    #[arg(long)]
    angles: Option<AngleUnit>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum MetricName {
    /// The intersection over the union
    Iou,
    /// The intersection over the smaller area
    Ios,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DecayName {
    /// By exp(-overlap² / sigma)
    Gaussian,
    /// By 1 - overlap, where the overlap is greater than --iou
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Xyxy,
    Xywh,
    Cxcywh,
    Rotated,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AngleUnit {
    Radians,
    Degrees,
}

/// The column of a rotated box that holds its angle.
const ANGLE: usize = 4;
// The defaults of soft-NMS are those of its paper.
const SOFT_SIGMA: f64 = 0.5;
const SOFT_SCORE: f64 = 0.001;

fn parse_iou(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|iou| (0.0..=1.0).contains(iou)).ok_or("it must be a number from 0 to 1")
}

fn parse_score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score: &f64| !score.is_nan()).ok_or("it must be a number")
}

fn parse_sigma(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|sigma| (1e-12..=1e12).contains(sigma)).ok_or("it must be a number from 1e-12 to 1e12")
}

pub fn run(args: &Args) -> Result<()> {
    let Options { input, output, .. } = &args.options;
    let is_rotated = matches!(args.format, Some(FormatName::Rotated));
    require(is_rotated || args.angles.is_none(), "--angles goes only with --format rotated")?;
    require(!(is_rotated && args.merge), "--merge takes upright boxes, not --format rotated")?;
    require(args.sigma.is_none() || args.soft == Some(DecayName::Gaussian), "--sigma goes only with --soft gaussian")?;
    require(args.soft.is_none() || args.score.is_none_or(|score| score >= 0.0), "--soft needs a --score of 0 or more")?;
    if Format::of(input) == Some(Format::Json) {
        require(matches!(args.format, None | Some(FormatName::Xywh)), "COCO boxes are xywh; leave out --format")?;
        require_format(output, |format| format == Format::Json, "the kept COCO objects go into .json")?;
        coco::run(args, Session::start(&args.options)?)
    } else {
        require_format(output, |format| format == Format::Npy, "the kept rows or their indices go into .npy")?;
        rows::run(args, Session::start(&args.options)?)
    }
}

impl Args {
    fn nms_options(&self, format: BoxFormat) -> NmsOptions {
        let metric = match self.metric {
            MetricName::Iou => Metric::Iou,
            MetricName::Ios => Metric::Ios,
        };
        let options = NmsOptions::iou(self.iou).format(format).metric(metric);
        let options = self.score.or(self.soft.and(Some(SOFT_SCORE))).map_or(options, |score| options.score(score));
        let options = self.top_k.map_or(options, |count| options.top_k(count));
        self.max.map_or(options, |count| options.max(count))
    }

    fn decay(&self) -> Option<Decay> {
        self.soft.map(|name| match name {
            DecayName::Gaussian => Decay::Gaussian { sigma: self.sigma.unwrap_or(SOFT_SIGMA) },
            DecayName::Linear => Decay::Linear,
        })
    }
}
