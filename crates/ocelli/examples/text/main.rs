//! Turns a text detector's probability map into word boxes, polygons and upright pictures of the words.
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

use anyhow::{Context, Result, ensure};
use clap::Parser;
use image::buffer::ConvertBuffer;
use image::{GrayImage, Rgb, RgbImage, imageops};
use ocelli::{Boxes, Tensor};

use crate::pipeline::{CROP, Word, cut_out, find_words};

/// Turns a text detector's probability map into word boxes, polygons and upright pictures of the words
#[derive(Parser)]
struct Args {
    /// An .npy file of f32 [H, W] or [1, 1, H, W] [default: the blurred ink of a sample page]
    map: Option<PathBuf>,
    /// The PNG picture that the map is of, from which the words are cut [default: the map itself]
    picture: Option<PathBuf>,
    /// Grow each box by this times its area over its perimeter [default: 1.5, or 0.4 for the sample]
    #[arg(long, value_name = "RATIO")]
    unclip: Option<f32>,
    /// Where the picture of the result goes
    #[arg(short, long, default_value = "target/text.png")]
    output: PathBuf,
    #[command(flatten)]
    runner: run::Runner,
}

/// The pixels between the pictures of the words.
const GAP: u32 = 4;

fn main() -> Result<()> {
    let args = Args::parse();
    let (map, page, unclip) = if let Some(path) = &args.map {
        let (map, [height, width]) = npy::read(path)?;
        let (size, greys) = ((width as u32, height as u32), map.iter().map(|ink| (255.0 * (1.0 - ink)) as u8));
        let page = match &args.picture {
            Some(path) => image::open(path).with_context(|| format!("cannot read {}", path.display()))?.into_luma8(),
            None => GrayImage::from_vec(size.0, size.1, greys.collect()).context("the map is too large")?,
        };
        ensure!(page.dimensions() == size, "the picture's size is {:?}, but the map's is {size:?}", page.dimensions());
        (map, page, 1.5)
    } else {
        println!("No map was given. This one is the blurred ink of a sample page, and no model's output.");
        let page = page::picture();
        (page::probability(&page), page, page::UNCLIP)
    };
    let shape = [page.height() as usize, page.width() as usize];

    let (words, crops) = args.runner.run(|device| {
        let words = find_words(&Tensor::from_slice(&map, shape, device)?, args.unclip.unwrap_or(unclip))?.read()?;
        let crops = cut_out(&Tensor::from_slice(page.as_raw(), shape, device)?, &words)?;
        Ok((words, crops))
    })?;

    println!("      x       y   width  height  degrees   score  polygon");
    for Word { rect: [x, y, width, height, angle], score, polygon } in &words {
        println!("{x:7.2} {y:7.2} {width:7.2} {height:7.2} {:8.2} {score:7.4}  {polygon:?}", angle.to_degrees());
    }
    println!("{} words", words.len());
    // Only the picture needs the crops on the host.
    draw::save(&sheet(&page, &words, &crops.to_vec()?)?, &args.output)
}

/// The page with each word's box and polygon, and below it their upright pictures.
fn sheet(page: &GrayImage, words: &[Word], crops: &[u8]) -> Result<RgbImage> {
    let [height, width] = CROP.map(|side| side as u32);
    let columns = (page.width() / (width + GAP)).max(1);
    let below = (words.len() as u32).div_ceil(columns) * (height + GAP);
    let mut canvas = RgbImage::from_pixel(page.width().max(width), page.height() + below, Rgb([90; 3]));
    imageops::replace(&mut canvas, &page.convert() as &RgbImage, 0, 0);
    for ((index, word), crop) in (0..).zip(words).zip(crops.chunks(CROP[0] * CROP[1])) {
        let corners = Tensor::from_slice(&word.rect, [5], &ocelli::cpu()?)?.box_corners::<2>()?.to_vec()?;
        draw::outline(&mut canvas, corners.as_chunks().0, Rgb([200; 3]));
        let polygon: Vec<_> = word.polygon.iter().map(|point| point.map(|pixel| pixel as f32)).collect();
        draw::outline(&mut canvas, &polygon, draw::colour(index as usize));

        let crop: RgbImage = GrayImage::from_vec(width, height, crop.to_vec()).context("a crop is short")?.convert();
        let (x, y) =
            (GAP + index % columns * (width + GAP), page.height() + GAP / 2 + index / columns * (height + GAP));
        imageops::replace(&mut canvas, &crop, x.into(), y.into());
    }
    Ok(canvas)
}
