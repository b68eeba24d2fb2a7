//! Turns a text detector's probability map into scored, rotated word boxes.
//!
//! `cargo run --release --example text`

#[path = "../stage/draw.rs"]
mod draw;
#[path = "../stage/npy.rs"]
mod npy;
mod page;
mod pipeline;
#[path = "../stage/run.rs"]
mod run;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use image::buffer::ConvertBuffer;
use image::{GrayImage, RgbImage};
use ocelli::Tensor;

use crate::pipeline::find_words;

/// Turns a text detector's probability map into scored, rotated word boxes
#[derive(Parser)]
struct Args {
    /// An .npy file of f32 [H, W] or [1, 1, H, W] [default: the blurred ink of a sample page]
    map: Option<PathBuf>,
    /// Grow each box by this times its area over its perimeter [default: 1.5, or 0.4 for the sample]
    #[arg(long, value_name = "RATIO")]
    unclip: Option<f32>,
    /// Where the picture of the result goes
    #[arg(short, long, default_value = "target/text.png")]
    output: PathBuf,
    #[command(flatten)]
    runner: run::Runner,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (map, background, unclip) = if let Some(path) = &args.map {
        let (map, [height, width]) = npy::read(path)?;
        let greys = map.iter().map(|probability| (255.0 * (1.0 - probability)) as u8).collect();
        (map, GrayImage::from_vec(width as u32, height as u32, greys).context("the map is too large")?, 1.5)
    } else {
        println!("No map was given. This one is the blurred ink of a sample page, and no model's output.");
        let page = page::picture();
        (page::probability(&page), page, page::UNCLIP)
    };
    let shape = [background.height() as usize, background.width() as usize];

    let words: Vec<f32> = args
        .runner
        .run(|device| find_words(&Tensor::from_slice(&map, shape, device)?, args.unclip.unwrap_or(unclip))?.to_vec())?;

    let mut canvas: RgbImage = background.convert();
    println!("      x       y   width  height  degrees  score");
    for (index, &[x, y, width, height, angle, score]) in words.as_chunks().0.iter().enumerate() {
        println!("{x:7.2} {y:7.2} {width:7.2} {height:7.2} {:8.2} {score:6.4}", angle.to_degrees());
        let (sin, cos) = angle.sin_cos();
        let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
            .map(|[u, v]| [x + u * width * cos - v * height * sin, y + u * width * sin + v * height * cos]);
        draw::outline(&mut canvas, corners, draw::colour(index));
    }
    println!("{} words", words.len() / 6);
    draw::save(&canvas, &args.output)
}
