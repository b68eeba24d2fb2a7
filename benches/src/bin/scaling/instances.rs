//! The operations on instances, with the inputs that make other methods quadratic.

use anyhow::{Result, ensure};
use ocelli::prelude::*;
use ocelli::{PeakOptions, Primitive, Reconstruction, RegionTableOptions, TensorKind};
use ocelli_benches::pictures::{Images, coins};

use super::{Row, TILE, Times, at_both, blank_edges, time};

const SIDES: [usize; 2] = [3200, 10_000];
/// The distance between markers, of which the larger image has a million.
const PITCH: usize = 10;

type Image<K = Int> = Tensor<Cpu, 2, K>;
type Pixel<T> = fn([usize; 2], usize) -> T;

pub(super) const ROWS: &[Row] = &[
    ("split touching coins", split),
    ("watershed of a spiral", |device| watershed(rough, spiral, corner, device)),
    ("watershed of one plateau", |device| watershed(|_, _| 0, |_, _| true, corner, device)),
    ("watershed from up to a million markers", |device| watershed(rough, |_, _| true, dots, device)),
    ("reconstruct a spiral", reconstruct),
    ("peaks of one plateau", |device| peaks(|_, _| 1, |_| 1, device)),
    ("up to a million peaks", |device| peaks(dots, |side| (side / PITCH).pow(2), device)),
    ("expand up to a million labels", expand),
    ("region table of up to a million sparse ids", |device| table(squares, |side| (side / PITCH).pow(2), device)),
    ("region table of a spiral", |device| table(|at, side| spiral(at, side).into(), |_| 1, device)),
    ("largest of each class among up to a million", largest),
    ("fill up to a million small holes", holes),
];

/// A path one pixel wide that winds from the top left to the centre.
fn spiral([y, x]: [usize; 2], side: usize) -> bool {
    let ring = x.min(y).min(side - 1 - x).min(side - 1 - y);
    ring.is_multiple_of(2) != ([y, x] == [ring + 1, ring])
}

/// Noise in 0..2^16.
fn rough([y, x]: [usize; 2], side: usize) -> i32 {
    fastrand::Rng::with_seed((y * side + x) as u64).u16(..).into()
}

fn corner(at: [usize; 2], _: usize) -> i32 {
    (at == [0, 0]).into()
}

/// An id for each square of the grid, up to two billion.
fn squares([y, x]: [usize; 2], side: usize) -> i32 {
    (1 + y / PITCH * (side / PITCH) + x / PITCH) as i32 * 2000
}

/// That id in one pixel of its square.
fn dots(at: [usize; 2], side: usize) -> i32 {
    if at.iter().all(|at| at % PITCH == PITCH / 2) { squares(at, side) } else { 0 }
}

fn draw<T: Primitive<Kind: TensorKind>>(side: usize, pixel: Pixel<T>, device: &Device<Cpu>) -> Result<Image<T::Kind>> {
    Ok(Images::from_fn([1, side, side], |[_, y, x]| pixel([y, x], side)).planes(device)?.squeeze(0)?)
}

fn count(labels: &Image) -> Result<usize> {
    Ok(labels.not_equal(0)?.sum()?.item()?)
}

fn split(device: &Device<Cpu>) -> Result<Times> {
    let tile = blank_edges(&coins(TILE))?;
    at_both(SIDES, |side| {
        let mask: Image<Bool> = tile.tiled([1, side, side])?.planes(device)?.squeeze(0)?;
        let (time, objects) = time(mask.len(), || mask.split_touching(Connectivity::Eight, [5; 2], [1.0; 2]))?;
        ensure!(count(objects.labels())? == mask.sum()?.item::<usize>()?, "the objects do not cover the mask");
        Ok(time)
    })
}

fn watershed(relief: Pixel<i32>, mask: Pixel<bool>, markers: Pixel<i32>, device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let (relief, mask, markers) =
            (draw(side, relief, device)?, draw(side, mask, device)?, draw(side, markers, device)?);
        let (time, labels) = time(mask.len(), || relief.watershed(&markers, Some(&mask), Connectivity::Four))?;
        ensure!(count(&labels)? == mask.sum()?.item::<usize>()?, "the flood did not fill the mask");
        Ok(time)
    })
}

fn reconstruct(device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let (seed, limit) = (draw(side, corner, device)?, draw(side, |at, side| i32::from(spiral(at, side)), device)?);
        let (time, grown) =
            time(seed.len(), || seed.reconstruct(&limit, Connectivity::Four, Reconstruction::Dilation))?;
        ensure!(count(&grown)? == count(&limit)?, "the seed did not reach the centre");
        Ok(time)
    })
}

fn peaks(image: Pixel<i32>, expected: fn(usize) -> usize, device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let image = draw(side, image, device)?;
        let (time, peaks) = time(image.len(), || image.peaks([4; 2], PeakOptions::default().threshold(0)))?;
        ensure!(peaks.dims()[0] == expected(side), "there are {} peaks", peaks.dims()[0]);
        Ok(time)
    })
}

fn expand(device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let labels = draw(side, dots, device)?;
        let (time, grown) = time(labels.len(), || labels.expand_labels(f64::INFINITY, [1.0; 2]))?;
        ensure!(count(&grown)? == labels.len(), "some background is left");
        Ok(time)
    })
}

fn table(ids: Pixel<i32>, expected: fn(usize) -> usize, device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let ids = draw(side, ids, device)?;
        let (time, table) =
            time(ids.len(), || Components::from_labels(&ids, 2)?.region_table(RegionTableOptions::default()))?;
        ensure!(table.len() == expected(side), "the table has {} rows", table.len());
        Ok(time)
    })
}

fn largest(device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let ids = draw(side, squares, device)?;
        let classes = ids.rem(7)?;
        let (time, kept) = time(ids.len(), || Components::from_labels(&ids, 2)?.keep_largest_per_class(2, &classes))?;
        ensure!(kept.count()? == 14, "{} are kept", kept.count()?);
        Ok(time)
    })
}

fn holes(device: &Device<Cpu>) -> Result<Times> {
    at_both(SIDES, |side| {
        let mask = draw(side, dots, device)?.equal(0)?;
        let (time, filled) = time(mask.len(), || mask.fill_small_holes(Connectivity::Four, 1))?;
        ensure!(filled.all()?.item::<bool>()?, "a hole is left");
        Ok(time)
    })
}
