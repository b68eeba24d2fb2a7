//! Every backend shares the host's part of the table, so it is compared here with each property's definition.

use std::f64::consts::SQRT_2;

use fastrand::Rng;

use super::RegionProperty::{self, *};
use crate::*;

type Mask = Tensor<Reference, 2, Bool>;

/// Noise of any density with at least one pixel, and often with blank rows.
fn noise(rng: &mut Rng, [height, width]: [usize; 2]) -> Result<Mask> {
    let (density, blank) = (rng.f32().sqrt(), rng.usize(..2 * height));
    let mut cells: Vec<bool> = (0..height * width).map(|at| at / width != blank && rng.f32() < density).collect();
    cells[rng.usize(..height * width)] = true;
    Tensor::from_vec(cells, [height, width], &Reference::device())
}

/// A property of all the pixels as one region.
fn measured(mask: &Mask, property: RegionProperty) -> Result<f64> {
    let table = Components::from_labels(&mask.cast::<u8>()?, 2)?.region_table(RegionTableOptions::default())?;
    Ok(table.column(property.name())?[0])
}

fn pixels(mask: &Mask) -> Result<Vec<[i32; 2]>> {
    Ok(mask.nonzero()?.to_vec()?.as_chunks().0.into())
}

#[test]
fn the_perimeter_and_the_euler_number_do_not_notice_the_seams_of_strips() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    for width in [1, 5, 59, 60, 61, 62, 63, 64, 65, 121, 125].repeat(3) {
        let mask = noise(&mut rng, [6, width])?;
        let padded = mask.pad_constant([[1, 1]; 2], false)?;
        let inside = padded.erode(StructuringElement::diamond(1), MorphOptions::default())?;
        let border = pixels(&padded.xor(inside)?)?;
        let length = |&[y, x]: &[i32; 2]| {
            let near = |square| border.iter().filter(|[v, u]| (v - y).pow(2) + (u - x).pow(2) == square).count();
            match (near(1), near(2)) {
                (2 | 3, 0..=2) => 1.0,
                (0, 2) | (1, 3) => SQRT_2,
                (1, 1 | 2) => (1.0 + SQRT_2) / 2.0,
                _ => 0.0,
            }
        };
        assert!((measured(&mask, Perimeter)? - border.iter().map(length).sum::<f64>()).abs() < 1e-9, "{mask}");
        let pieces = mask.connected_components(Connectivity::Eight)?.count()?;
        let holes = padded.not()?.connected_components(Connectivity::Four)?.count()? - 1;
        assert_eq!(measured(&mask, EulerNumber)?, pieces as f64 - holes as f64, "{mask}");
    }
    Ok(())
}

#[test]
fn the_convex_area_counts_the_pixels_that_no_direction_puts_outside() -> Result<()> {
    let mut rng = Rng::with_seed(2);
    for _ in 0..60 {
        let mut cells = vec![false; 81];
        (0..rng.usize(1..7)).for_each(|_| cells[rng.usize(..81)] = true);
        let mask = Tensor::from_vec(cells, [9, 9], &Reference::device())?;
        let points = pixels(&mask)?;
        let is_inside = |at: &i32| {
            (0..17 * 17).map(|n| [n / 17 - 8, n % 17 - 8]).all(|[dy, dx]: [i32; 2]| {
                let reach = dy.abs().max(dx.abs());
                points.iter().any(|[y, x]| 2 * ((at / 9 - y) * dy + (at % 9 - x) * dx) <= reach)
            })
        };
        assert_eq!(measured(&mask, AreaConvex)?, (0..81).filter(is_inside).count() as f64, "{mask}");
    }
    Ok(())
}

#[test]
fn a_slanted_line_has_a_length_and_no_width() -> Result<()> {
    let line = Tensor::arange(0, 125, 1, &Reference::device())?.rem(31)?.equal(0)?.reshape([5, 5, 5])?;
    let options = RegionTableOptions::default().spacing([1.0, 2.0, 2.0]);
    let table = line.connected_components(Connectivity::TwentySix)?.region_table(options)?;
    // Five points that are 3 apart have a variance of 18.
    assert!((table.column("axis_major_length")?[0] - 360f64.sqrt()).abs() < 1e-12);
    assert!(table.column("axis_minor_length")?[0] < 1e-6);
    Ok(())
}

#[test]
fn a_small_spread_of_large_values_is_not_lost() -> Result<()> {
    let device = Reference::device();
    let region = Components::from_labels(&Tensor::from_vec(vec![1; 4], [1, 4], &device)?, 2)?;
    let steps = Tensor::from_vec(vec![0, 1, 0, 1], [1, 4], &device)?;
    for (dtype, base) in [(DType::U32, 4e9), (DType::I32, -2e9), (DType::F32, 1e7), (DType::F64, 5e15)] {
        let image = steps.cast_to::<AnyKind>(dtype)?.add(base)?;
        let table = region.region_table_with_image(&image, RegionTableOptions::default())?;
        assert_eq!(table.column("intensity_std")?, [0.5], "{dtype}");
    }
    Ok(())
}

#[test]
fn the_merged_tables_of_chunks_are_the_table_of_the_whole() -> Result<()> {
    let mut rng = Rng::with_seed(3);
    let mut volume = |end| Tensor::from_vec((0..120).map(|_| rng.u8(..end)).collect(), [4, 5, 6], &Reference::device());
    let (ids, image) = (volume(30)?, volume(255)?);
    let table = |ids: Tensor<_, 3, Int>, image: Tensor<_, 3, Int>| {
        Components::from_labels(&ids, 3)?.region_table_with_image(&image, RegionTableOptions::default())
    };
    let far = [1 << 20, 1 << 39, 1 << 30];
    let whole = table(ids.clone(), image.clone())?.shift(far)?;
    for axis in 0..3 {
        let origin: [u64; 3] = std::array::from_fn(|other| 2 * u64::from(other == axis));
        let second = table(ids.slice(axis, 2..)?, image.slice(axis, 2..)?)?.shift(origin)?;
        let merged = second.merge(table(ids.slice(axis, ..2)?, image.slice(axis, ..2)?)?)?.shift(far)?;
        for (name, _) in whole.columns()? {
            assert_eq!(merged.column(&name)?, whole.column(&name)?, "{name}");
        }
    }
    assert_eq!(whole.column("axis_minor_length")?, table(ids.clone(), image)?.column("axis_minor_length")?);
    assert_eq!(whole.shift([0, 1 << 39, 0]).unwrap_err().kind(), ErrorKind::Limit);
    let outlines = Components::from_labels(&ids, 2)?.region_table(RegionTableOptions::default())?;
    assert!(outlines.clone().merge(outlines).unwrap_err().to_string().contains("perimeter"));
    Ok(())
}
