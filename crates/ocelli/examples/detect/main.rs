//! Letterboxes a picture, and decodes the output of a YOLO-style segmentation model into COCO results.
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

use anyhow::{Context, Result};
use clap::Parser;
use ocelli::prelude::*;
use ocelli::{HostData, Placement};

use crate::pipeline::{Detection, detect};

/// Letterboxes a picture, and decodes the output of a YOLO-style segmentation model into COCO results
#[derive(Parser)]
struct Args {
    /// A PNG picture [default: a generated one]
    picture: Option<PathBuf>,
    /// The model's head for that picture: an .npy file of f32 [1, 116, 8400] [default: a generated one]
    #[arg(requires = "prototypes")]
    head: Option<PathBuf>,
    /// Its prototypes: an .npy file of f32 [1, 32, 160, 160]
    prototypes: Option<PathBuf>,
    /// The picture's id in the results
    #[arg(long, default_value_t = 1)]
    image_id: u64,
    /// Where the results go. Their picture goes beside them
    #[arg(short, long, default_value = "target/detect.json")]
    output: PathBuf,
    #[command(flatten)]
    runner: run::Runner,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut picture = match &args.picture {
        Some(path) => image::open(path).with_context(|| format!("cannot read {}", path.display()))?.into_rgb8(),
        None => scene::picture(),
    };
    let size @ [height, width] = [picture.height() as usize, picture.width() as usize];
    let ((head, head_shape), (prototypes, prototypes_shape)) = match args.head.zip(args.prototypes) {
        Some((head, prototypes)) => (npy::read(&head)?, npy::read(&prototypes)?),
        None => {
            println!("No head was given. This one is generated, and no model's output.");
            let head = scene::head(Placement::new(size, scene::CANVAS)?);
            ((head, scene::HEAD_SHAPE), (scene::prototypes(), scene::PROTOTYPES_SHAPE))
        }
    };
    let (head, prototypes) = (HostData::from(head), HostData::from(prototypes));

    let objects = args.runner.run(|device| {
        let rgb = Tensor::from_slice(picture.as_raw(), [height, width, 3], device)?;
        // A model takes these planes, and gives the head and the prototypes.
        let (_planes, placement) = rgb.letterbox(scene::CANVAS, FrameOptions::default())?;
        let head = Tensor::from_data(head.clone(), head_shape, device)?;
        detect(&head, &Tensor::from_data(prototypes.clone(), prototypes_shape, device)?, placement)?.read()
    })?;

    println!("class  score       x       y   width  height  mask area");
    for Detection { bbox: [x, y, width, height], score, class, mask } in &objects {
        println!("{class:5} {score:6.3} {x:7.1} {y:7.1} {width:7.1} {height:7.1} {:10}", mask.area());
        let (colour, pixels) = (draw::colour(*class), Tensor::from_rles(std::slice::from_ref(mask), &ocelli::cpu()?)?);
        let inside = picture.pixels_mut().zip(pixels.into_vec::<bool>()?).filter(|&(_, is_set)| is_set);
        inside.for_each(|(pixel, _)| draw::tint(pixel, colour));
        draw::outline(&mut picture, &[[*x, *y], [x + width, *y], [x + width, y + height], [*x, y + height]], colour);
    }
    draw::save(&picture, &args.output.with_extension("png"))?;

    let results = objects.iter().map(|object| object.to_coco(args.image_id)).collect::<ocelli::Result<Vec<_>>>()?;
    std::fs::write(&args.output, serde_json::to_string(&results)?)
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    println!("Wrote {}", args.output.display());
    Ok(())
}
