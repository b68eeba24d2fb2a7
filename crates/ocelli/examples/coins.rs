//! Counts and measures the coins in a photograph, and draws each in its own colour.
//!
//! `cargo run --example coins`
//!
//! The photograph is from the Brooklyn Museum Collection; `assets/README.md` has its terms.

#[path = "stage/draw.rs"]
mod draw;

use ocelli::prelude::*;

fn find_coins<B: Backend>(photo: &Tensor<B, 2, Int>) -> Result<Components<B, 2>> {
    // A top-hat wider than any coin takes away the uneven lighting.
    let even = photo.tophat(StructuringElement::rect([61, 61]), MorphOptions::default())?;
    let mask = even.greater(even.otsu_threshold()?)?;
    mask.connected_components(Connectivity::Eight)?.drop_small(200)
}

fn main() -> anyhow::Result<()> {
    let photo = image::load_from_memory(include_bytes!("../assets/coins.png"))?;
    let shape = [photo.height() as usize, photo.width() as usize];
    let coins = find_coins(&Tensor::from_vec(photo.to_luma8().into_raw(), shape, &ocelli::cpu()?)?)?;

    let areas: Vec<usize> = coins.stats(StatsOptions::default())?.to_vec()?.iter().map(|coin| coin.area).collect();
    println!("{} coins, with these areas in pixels: {areas:?}", areas.len());

    let mut overlay = photo.to_rgb8();
    draw::labels(&mut overlay, &coins.labels().to_vec()?);
    draw::save(&overlay, "target/coins.png".as_ref())
}

#[test]
fn the_photograph_has_24_coins() -> anyhow::Result<()> {
    let photo = image::load_from_memory(include_bytes!("../assets/coins.png"))?.into_luma8();
    assert_eq!(find_coins(&Tensor::from_vec(photo.into_raw(), [303, 384], &ocelli::cpu()?)?)?.count()?, 24);
    Ok(())
}
