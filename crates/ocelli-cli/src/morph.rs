//! `ocelli morph`: erosion, dilation and the operations made of them.

use anyhow::{Result, ensure};
use clap::{ValueEnum, value_parser};
use ocelli::limits::MAX_ITERATIONS;
use ocelli::prelude::{Border, Channels, MorphOptions, Morphology, StructuringElement, Tensor};
use ocelli::{AnyTensor, Dyn, Scalar};

use crate::files::{Array, Format, Picture, Pixels};
use crate::kernel::{self, Kernel};
use crate::options::{Options, PerAxis, parse_scalar, require, require_pixel_format};
use crate::session::Session;

const EXAMPLES: &str = "\
Examples:
  ocelli morph open mask.png --kernel disk:3 -o clean.png
  ocelli morph tophat photo.jpg --kernel rect:61x61 -o flat.png
  ocelli morph dilate volume.npy --kernel ball:2 --border replicate -o grown.npy";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    operation: Operation,
    #[arg(long, help = kernel::FORMS, value_parser = Kernel::parse)]
    kernel: Kernel,
    /// The kernel's cell that lies on the output's position [default: its centre]
    #[arg(long, value_name = "X,Y[,Z]", allow_hyphen_values = true, value_parser = parse_anchor)]
    anchor: Option<PerAxis<usize>>,
    /// How many times each erosion and dilation is applied
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(..=MAX_ITERATIONS as i64))]
    iterations: u32,
    /// What lies outside the image
    #[arg(long, default_value = "constant")]
    border: BorderName,
    /// The value of the constant border [default: the one that cannot win]
    #[arg(long, value_name = "V", allow_hyphen_values = true, value_parser = parse_scalar)]
    border_value: Option<Scalar>,
    /// Where an array's channel axis is; a picture's is known
    #[arg(long)]
    channels: Option<ChannelAxis>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Operation {
    Erode,
    Dilate,
    Open,
    Close,
    Gradient,
    Tophat,
    Blackhat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BorderName {
    Constant,
    Replicate,
    Reflect,
    Reflect101,
    Wrap,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ChannelAxis {
    First,
    Last,
}

fn parse_anchor(text: &str) -> Result<PerAxis<usize>, &'static str> {
    PerAxis::parse(text, |index| index.parse().ok()).ok_or("it must be two or three indices, each from 0")
}

pub fn run(args: &Args) -> Result<()> {
    args.check()?;
    let mut session = Session::start(&args.options)?;
    let element = args.kernel.element()?;
    let (shape, dtype) = match Pixels::read(session.input())? {
        Pixels::Array(array) => {
            let described = (array.shape().to_vec(), array.data.dtype());
            args.run_on_array(array, &element, &mut session)?;
            described
        }
        Pixels::Picture(picture) => {
            args.run_on_picture(&picture, &element, &mut session)?;
            (picture.clone().into_array()?.shape().to_vec(), picture.data.dtype())
        }
    };
    let operation = args.operation.to_possible_value().expect("no operation is hidden");
    session.finish(&format!("{} of {dtype} {shape:?}", operation.get_name()))
}

impl Args {
    fn check(&self) -> Result<()> {
        require_pixel_format(&self.options.output)?;
        let is_constant = self.border == BorderName::Constant;
        require(is_constant || self.border_value.is_none(), "--border-value goes only with --border constant")?;
        let (Kernel::Named(element), Some(PerAxis(anchor))) = (&self.kernel, &self.anchor) else { return Ok(()) };
        let inside =
            anchor.len() == element.shape().len() && anchor.iter().zip(element.shape()).all(|(at, size)| at < size);
        require(inside, "--anchor must be a cell of the kernel's box, with an index from 0 for each of its axes")
    }

    fn run_on_array(&self, array: Array, element: &StructuringElement, session: &mut Session) -> Result<()> {
        let image = session.upload(array)?;
        let is_flat = element.shape().len() == 2;
        let channels =
            self.channels.map(|axis| if axis == ChannelAxis::First { Channels::First } else { Channels::Last });
        let result = session.compute(|| {
            let is_ambiguous = is_flat && channels.is_none() && matches!(image.shape(), [_, _, last] if *last > 4);
            ensure!(!is_ambiguous, "say --channels first or --channels last for the shape {:?}", image.shape());
            self.apply(&image, element, channels)
        })?;

        let to_picture = self.options.output.as_deref().and_then(Format::of) != Some(Format::Npy);
        let has_colours = to_picture && is_flat && channels != Some(Channels::First);
        session.output(|session| {
            let Array { data, layout } = session.download(&result)?;
            let shape = match *layout.shape() {
                [height, width, channels] if has_colours => [1, height, width, channels],
                [pages, height, width, channels] if has_colours => [pages, height, width, channels],
                _ => return Ok(Pixels::Array(Array { data, layout })),
            };
            Ok(Pixels::Picture(Picture { data, shape, alpha: matches!(shape[3], 2 | 4) }))
        })
    }

    fn run_on_picture(&self, picture: &Picture, element: &StructuringElement, session: &mut Session) -> Result<()> {
        let image = session.upload(Array::new(picture.data.clone(), &picture.shape)?)?;
        let result = session.compute(|| {
            let is_stack = picture.shape[0] > 1;
            ensure!(is_stack || element.shape().len() == 2, "a 3-D kernel takes a stack, not one picture");
            let filtered = self.apply(&image.slice(3, ..picture.colours())?, element, Some(Channels::Last))?;
            if !picture.alpha {
                return Ok(filtered);
            }
            Ok(Tensor::concat([&filtered, &image.slice(3, picture.colours()..)?], 3)?)
        })?;
        session.output(|session| Ok(Pixels::Picture(Picture { data: session.download(&result)?.data, ..*picture })))
    }

    fn apply(
        &self,
        image: &AnyTensor<Dyn>,
        element: &StructuringElement,
        channels: Option<Channels>,
    ) -> Result<AnyTensor<Dyn>> {
        let mut options = MorphOptions::default().iterations(self.iterations as usize).border(match self.border {
            BorderName::Constant => Border::Constant,
            BorderName::Replicate => Border::Replicate,
            BorderName::Reflect => Border::Reflect,
            BorderName::Reflect101 => Border::Reflect101,
            BorderName::Wrap => Border::Wrap,
        });
        if let Some(PerAxis(anchor)) = &self.anchor {
            options = options.anchor(anchor);
        }
        if let Some(value) = self.border_value {
            options = options.border_value(value);
        }
        if let Some(channels) = channels {
            options = options.channels(channels);
        }
        Ok(match self.operation {
            Operation::Erode => image.erode(element, options),
            Operation::Dilate => image.dilate(element, options),
            Operation::Open => image.open(element, options),
            Operation::Close => image.close(element, options),
            Operation::Gradient => image.gradient(element, options),
            Operation::Tophat => image.tophat(element, options),
            Operation::Blackhat => image.blackhat(element, options),
        }?)
    }
}
