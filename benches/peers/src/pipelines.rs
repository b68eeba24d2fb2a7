//! The examples' pipelines on their samples, from an input on the host to the answer on the host.

#![allow(dead_code, reason = "the examples also print and draw their answers")]

#[path = "../../../crates/ocelli/examples/cells/pipeline.rs"]
mod cells;
#[path = "../../../crates/ocelli/examples/detect/pipeline.rs"]
mod detect;
#[path = "../../../crates/ocelli/examples/text/page.rs"]
mod page;
#[path = "../../../crates/ocelli/examples/detect/scene.rs"]
mod scene;
#[path = "../../../crates/ocelli/examples/text/pipeline.rs"]
mod text;

use anyhow::Result;
use ocelli::Tensor;
use ocelli_benches::compare::{Rows, Task};
use ocelli_benches::pictures;

pub const ROWS: Rows = &[("cells, 512x512", cells), ("detect, 2 of 640x640", detect), ("text, 800x480", text)];

fn cells() -> Result<Task> {
    let slide = Tensor::from_data(pictures::rgb([512, 512]).pixels, [512, 512, 3], &ocelli::cpu()?)?;
    let bytes = slide.len();
    let run = move || Ok(cells::find_nuclei(&slide)?.read()?.iter().map(|nucleus| nucleus.mean_stain).collect());
    Ok(Task::Pipeline { bytes, run: Box::new(run) })
}

fn detect() -> Result<Task> {
    let device = ocelli::cpu()?;
    let head = Tensor::from_vec(scene::head(), scene::HEAD_SHAPE, &device)?;
    let prototypes = Tensor::from_vec(scene::prototypes(), scene::PROTOTYPES_SHAPE, &device)?;
    let bytes = 4 * (head.len() + prototypes.len());
    let run = move || Ok(detect::detect(&head, &prototypes)?.read()?.iter().map(|object| object.score).collect());
    Ok(Task::Pipeline { bytes, run: Box::new(run) })
}

fn text() -> Result<Task> {
    let page = page::picture();
    let shape = [page.height() as usize, page.width() as usize];
    let map = Tensor::from_vec(page::probability(&page), shape, &ocelli::cpu()?)?;
    let bytes = 4 * map.len();
    let run = move || Ok(text::find_words(&map, page::UNCLIP)?.to_vec()?);
    Ok(Task::Pipeline { bytes, run: Box::new(run) })
}
