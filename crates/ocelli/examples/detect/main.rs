//! Decodes the output of a YOLO-style segmentation model into boxes, classes and masks.
//!
//! `cargo run --release --example detect`

#[path = "../stage/draw.rs"]
mod draw;
#[path = "../stage/npy.rs"]
mod npy;
mod pipeline;
#[path = "../stage/run.rs"]
mod run;
mod scene;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use image::{Rgb, RgbImage, imageops};
use ocelli::{HostData, Tensor};

use crate::pipeline::{Detection, detect};

/// Decodes the output of a YOLO-style segmentation model into boxes, classes and masks
#[derive(Parser)]
struct Args {
    /// An .npy file of f32 [B, 116, 8400] [default: a generated one]
    #[arg(requires = "prototypes")]
    head: Option<PathBuf>,
    /// An .npy file of f32 [B, 32, 160, 160]
    prototypes: Option<PathBuf>,
    /// Where the picture of the result goes
    #[arg(short, long, default_value = "target/detect.png")]
    output: PathBuf,
    #[command(flatten)]
    runner: run::Runner,
}

/// The pixels between the pictures of a batch.
const GAP: u32 = 8;

fn main() -> Result<()> {
    let args = Args::parse();
    let ((head, head_shape), (prototypes, prototypes_shape)) = match args.head.zip(args.prototypes) {
        Some((head, prototypes)) => (npy::read(&head)?, npy::read(&prototypes)?),
        None => {
            println!("No files were given. This input is generated, and no model's output.");
            ((scene::head(), scene::HEAD_SHAPE), (scene::prototypes(), scene::PROTOTYPES_SHAPE))
        }
    };
    ensure!(head_shape[0] == prototypes_shape[0], "{head_shape:?} and {prototypes_shape:?} differ in batch size");
    let (head, prototypes) = (HostData::from(head), HostData::from(prototypes));

    let (objects, size) = args.runner.run(|device| {
        let head = Tensor::from_data(head.clone(), head_shape, device)?;
        let detections = detect(&head, &Tensor::from_data(prototypes.clone(), prototypes_shape, device)?)?;
        Ok((detections.read()?, detections.size()))
    })?;

    let [height, width] = size.map(|side| side as u32);
    let mut pictures = vec![RgbImage::from_pixel(width, height, Rgb([40; 3])); head_shape[0]];
    println!("image  class  score      x1      y1      x2      y2  mask area");
    for Detection { image, corners: [x1, y1, x2, y2], score, class, mask } in objects {
        let area = mask.iter().filter(|&&set| set).count();
        println!("{image:5} {class:6} {score:6.3} {x1:7.1} {y1:7.1} {x2:7.1} {y2:7.1} {area:10}");
        let (picture, colour) = (&mut pictures[image], draw::colour(class));
        picture.pixels_mut().zip(mask).filter(|&(_, set)| set).for_each(|(pixel, _)| draw::tint(pixel, colour));
        draw::outline(picture, [[x1, y1], [x2, y1], [x2, y2], [x1, y2]], colour);
    }
    let mut canvas = RgbImage::from_pixel((width + GAP) * pictures.len() as u32 - GAP, height, Rgb([255; 3]));
    for (index, picture) in (0..).zip(&pictures) {
        imageops::replace(&mut canvas, picture, index * i64::from(width + GAP), 0);
    }
    draw::save(&canvas, &args.output)
}
