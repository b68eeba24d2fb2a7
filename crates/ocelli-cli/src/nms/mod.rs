//! `ocelli nms`: non-maximum suppression of `.npy` rows and of COCO detection results.

use std::f64::consts::TAU;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use ocelli::backend::match_dtype;
use ocelli::prelude::{BoxFormat, DType, Float, Int, Nms, NmsOptions, Tensor};
use ocelli::{ANY_RANK, AnyTensor, Dyn, Scalar};

use crate::files::coco::Detections;
use crate::files::{self, Format};
use crate::options::{Options, require, require_format};
use crate::pixels::{Array, Image};
use crate::session::Session;
use crate::terminal::counted;

const EXAMPLES: &str = "\
An .npy file has rows of four coordinates (five if rotated), a score and optionally a class, and gives the kept rows'
indices. A .json file has COCO detection results, as a list or under \"annotations\", and gives the kept objects.

Examples:
  ocelli nms rows.npy --iou 0.45 --score 0.25 --max 300 -o kept.npy
  ocelli nms detections.json --agnostic -o kept.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Suppress a box whose IoU with a kept box is greater than this
    #[arg(long, value_name = "T", default_value = "0.5", allow_hyphen_values = true, value_parser = parse_iou)]
    iou: f64,
    /// Keep only scores greater than this
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = parse_score)]
    score: Option<f64>,
    /// Keep each image's N best boxes before suppression
    #[arg(long, value_name = "N")]
    top_k: Option<usize>,
    /// Keep each image's N best boxes after suppression
    #[arg(long, value_name = "N")]
    max: Option<usize>,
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

fn parse_iou(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|iou| (0.0..=1.0).contains(iou)).ok_or("it must be a number from 0 to 1")
}

fn parse_score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score: &f64| !score.is_nan()).ok_or("it must be a number")
}

pub fn run(args: &Args) -> Result<()> {
    let Options { input, output, .. } = &args.options;
    let is_rotated = matches!(args.format, Some(FormatName::Rotated));
    require(is_rotated || args.angles.is_none(), "--angles goes only with --format rotated")?;
    if Format::of(input) == Some(Format::Json) {
        require(matches!(args.format, None | Some(FormatName::Xywh)), "COCO boxes are xywh; leave out --format")?;
        require_format(output, |format| format == Format::Json, "the kept COCO objects go into .json")?;
        args.run_on_coco(Session::start(&args.options)?)
    } else {
        require_format(output, |format| format == Format::Npy, "the kept rows' indices go into .npy")?;
        args.run_on_rows(Session::start(&args.options)?)
    }
}

impl Args {
    fn nms_options(&self, format: BoxFormat) -> NmsOptions {
        let options = NmsOptions::iou(self.iou).format(format);
        let options = self.score.map_or(options, |score| options.score(score));
        let options = self.top_k.map_or(options, |count| options.top_k(count));
        self.max.map_or(options, |count| options.max(count))
    }

    fn run_on_rows(&self, mut session: Session) -> Result<()> {
        let format = match self.format {
            None | Some(FormatName::Xyxy) => BoxFormat::Xyxy,
            Some(FormatName::Xywh) => BoxFormat::Xywh,
            Some(FormatName::Cxcywh) => BoxFormat::Cxcywh,
            Some(FormatName::Rotated) => BoxFormat::Rotated,
        };
        let mut rows = files::read_array(session.input())?;
        if rows.shape() == [0] {
            // This is what NumPy makes of an empty list of rows.
            rows = Array::new(rows.data, &[0, format.columns() + 1])?;
        }
        let class_dtype = session.on_input(|| {
            let has_classes = check_rows(&rows, format.columns())? && !self.agnostic;
            if format == BoxFormat::Rotated && self.angles.is_none() {
                check_radians(&rows)?;
            }
            has_classes.then(|| class_dtype(&rows)).transpose()
        })?;
        let (rows, options) = (session.upload(rows)?, self.nms_options(format));

        let indices = session.compute(|| self.suppress(&rows, format.columns(), class_dtype, options))?;

        session.output(|| Ok(Image::unnamed(Array::new(indices.to_data()?, indices.shape())?)))?;
        let kept: usize = session.on_input(|| Ok(indices.greater_equal(0)?.sum()?.item()?))?;
        let candidates = rows.shape()[..rows.rank() - 1].iter().product();
        session.finish(&format!("kept {kept} of {}", counted(candidates, "row")))
    }

    fn run_on_coco(&self, mut session: Session) -> Result<()> {
        let detections = Detections::read(session.input())?;
        let Detections { boxes, scores, images, categories, .. } = &detections;
        // Side by side on the device, each image is a slice. The sort is stable, which keeps the order of ties.
        let mut order: Vec<usize> = (0..images.len()).collect();
        order.sort_by_key(|&index| images[index]);
        let row = |&at: &usize| boxes[at].into_iter().chain([scores[at], categories[at].into()]);
        let rows = session.upload(Array::new(order.iter().flat_map(row).collect::<Vec<f64>>(), &[order.len(), 6])?)?;
        let by_image: Vec<&[usize]> = order.chunk_by(|&a, &b| images[a] == images[b]).collect();
        let (class_dtype, options) = ((!self.agnostic).then_some(DType::I32), self.nms_options(BoxFormat::Xywh));

        let mut kept = session.compute(|| {
            let (mut kept, mut start) = (Vec::new(), 0);
            for image in &by_image {
                let indices = self.suppress(&rows.slice(0, start..start + image.len())?, 4, class_dtype, options)?;
                kept.extend(indices.into_vec::<i32>()?.into_iter().map(|index| image[index as usize]));
                start += image.len();
            }
            Ok(kept)
        })?;

        kept.sort_unstable();
        if let Some(path) = &self.options.output {
            session.outputs.add(path, |file| detections.write(&kept, file))?;
        }
        let (total, images) = (counted(order.len(), "detection"), counted(by_image.len(), "image"));
        session.finish(&format!("kept {} of {total} in {images}", kept.len()))
    }

    /// The kept indices of one image's rows, or of a batch's with padding.
    fn suppress(
        &self,
        rows: &AnyTensor<Dyn>,
        coordinates: usize,
        class_dtype: Option<DType>,
        options: NmsOptions,
    ) -> Result<AnyTensor<Dyn>> {
        let last = rows.rank() - 1;
        let column = |index: usize| rows.slice(last, index..=index)?.squeeze::<ANY_RANK>(last);
        let real = match rows.dtype() {
            DType::F16 if self.angles == Some(AngleUnit::Degrees) => DType::F32,
            dtype if dtype.is_float() => dtype,
            _ => DType::F64,
        };
        let mut boxes = rows.slice(last, ..coordinates)?.cast_to::<Float>(real)?;
        let scores = column(coordinates)?.cast_to::<Float>(real)?;
        if self.angles == Some(AngleUnit::Degrees) {
            let factors = Tensor::from_vec(vec![1.0, 1.0, 1.0, 1.0, TAU / 360.0], [ANGLE + 1], &rows.device())?;
            boxes = boxes.mul(factors.cast_to::<Float>(real)?)?;
        }
        let classes: Option<Tensor<Dyn, ANY_RANK, Int>> =
            class_dtype.map(|dtype| column(coordinates + 1)?.cast_to(dtype)).transpose()?;
        Ok(match (rows.rank(), classes) {
            (2, None) => boxes.nms(&scores, options)?.into_any(),
            (2, Some(classes)) => boxes.nms_by_class(&scores, &classes, options)?.into_any(),
            (_, None) => boxes.nms_padded(&scores, options)?.indices().clone().into_any(),
            (_, Some(classes)) => boxes.nms_by_class_padded(&scores, &classes, options)?.indices().clone().into_any(),
        })
    }
}

/// Checks that `rows` are boxes of so many `coordinates` with a score, and says whether a class follows.
fn check_rows(rows: &Array, coordinates: usize) -> Result<bool> {
    ensure!(rows.data.dtype() != DType::Bool, "boxes are numbers, not bool");
    match *rows.shape() {
        [_, columns] | [_, _, columns] if (coordinates + 1..=coordinates + 2).contains(&columns) => {
            Ok(columns == coordinates + 2)
        }
        _ => bail!("its shape is {:?}, not rows of {coordinates} coordinates, a score and maybe a class", rows.shape()),
    }
}

/// Refuses rotated boxes whose angles are more likely degrees than radians.
fn check_radians(rows: &Array) -> Result<()> {
    let angles = rows.at(rows.layout.rank() - 1, ANGLE)?;
    match_dtype!(rows.data.dtype(), T in numbers => {
        // A full turn may have been rounded up to the dtype.
        let turn = Scalar::from(Scalar::from(TAU).cast::<T>()).cast::<f64>().max(TAU);
        let stored = angles.data.as_slice::<T>()?;
        let values = angles.layout.offsets().map(|offset| Scalar::from(stored[offset]).cast::<f64>());
        match values.enumerate().find(|(_, angle)| angle.is_finite() && angle.abs() > turn) {
            Some((row, angle)) => {
                let angle = angle as f32;
                bail!("the angle of row {row} is {angle}, beyond a full turn; say --angles degrees or --angles radians")
            }
            None => Ok(()),
        }
    }, _ => bail!("angles are numbers"))
}

/// The dtype that holds the classes in the last column: `i32`, which GPUs have, or else `i64`.
fn class_dtype(rows: &Array) -> Result<DType> {
    let axis = rows.layout.rank() - 1;
    let column = rows.at(axis, rows.shape()[axis] - 1)?.layout;
    let mut dtype = DType::I32;
    match_dtype!(rows.data.dtype(), T in numbers => {
        let stored = rows.data.as_slice::<T>()?;
        for (row, class) in column.offsets().map(|offset| Scalar::from(stored[offset])).enumerate() {
            if class.fit::<i32>().is_err() {
                ensure!(class.fit::<i64>().is_ok(), "the class of row {row} is {class}, not a whole number of 64 bits");
                dtype = DType::I64;
            }
        }
    }, _ => bail!("classes are numbers"));
    Ok(dtype)
}
