//! Times the tensor operations beside plain ndarray, on one thread, and checks that the two agree.

use std::hint::black_box;

use anyhow::ensure;
use ocelli::ndarray::{Array, Array2, Axis, Dimension, Zip, arr0};
use ocelli::prelude::*;
use ocelli::{Primitive, TensorKind};
use ocelli_benches::pictures::rgb;
use ocelli_benches::race;

const SIDE: usize = 1000;

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let (device, mut rng) = (ocelli::cpu()?, fastrand::Rng::with_seed(0));
    let mut random = |shape| Array2::from_shape_simple_fn(shape, || rng.f32());
    let [a, b, row, column] =
        [(SIDE, SIDE), (SIDE, SIDE), (1, SIDE), (SIDE, 1)].map(&mut random).map(|array| array.into_tensor(&device));
    let (a, b, row, column) = (a?, b?, row?, column?);
    let (at, bt, bytes) = (a.permute([1, 0])?, b.permute([1, 0])?, a.mul(255)?.cast::<u8>()?);
    // ndarray reads the very same memory.
    let (na, nb, nrow, ncolumn) =
        (a.as_ndarray::<f32>()?, b.as_ndarray::<f32>()?, row.as_ndarray()?, column.as_ndarray()?);
    let nbytes = bytes.as_ndarray::<u8>()?;

    println!("| operation on 1000x1000 | layout | ndarray µs | Ocelli µs | Ocelli / ndarray |\n|---|---|--:|--:|--:|");
    compare("a + b | contiguous", || a.add(&b), || &na + &nb)?;
    compare("a + b | transposed", || at.add(&bt), || &na.t() + &nb.t())?;
    compare("a + b | b transposed", || a.add(&bt), || &na + &nb.t())?;
    compare(
        "a + b | b a broadcast row",
        || a.add(&row),
        || Zip::from(na).and_broadcast(nrow).map_collect(|a, b: &f32| a + b),
    )?;
    compare(
        "a * b | b a broadcast column",
        || a.mul(&column),
        || Zip::from(na).and_broadcast(ncolumn).map_collect(|a, b: &f32| a * b),
    )?;
    compare("a * 2 | contiguous", || a.mul(2), || &na * 2.0)?;
    compare("affine | contiguous", || a.affine(2, 1), || na.mapv(|a| a * 2.0 + 1.0))?;
    compare("sqrt | transposed", || at.sqrt(), || na.t().sqrt())?;
    compare("exp | contiguous", || a.exp(), || na.exp())?;
    compare("a > 0.5 | contiguous", || a.greater(0.5), || na.mapv(|a| a > 0.5))?;
    compare("u8 > 127 | contiguous", || bytes.greater(127), || nbytes.mapv(|a| a > 127))?;
    compare("u8 to f32 | contiguous", || bytes.cast::<f32>(), || nbytes.mapv(f32::from))?;
    compare("sum | contiguous", || a.sum(), || arr0(na.sum()))?;
    compare("sum | transposed", || at.sum(), || arr0(na.t().sum()))?;
    let rows = row.broadcast_to([SIDE, SIDE])?;
    compare("sum | broadcast", || rows.sum(), || arr0(nrow.broadcast((SIDE, SIDE)).expect("it is a row").sum()))?;
    compare("sum of each row | contiguous", || a.sum_axis(1), || na.sum_axis(Axis(1)))?;
    compare("sum of each column | contiguous", || a.sum_axis(0), || na.sum_axis(Axis(0)))?;
    compare("mean of each row | transposed", || at.mean_axis(1), || na.t().mean_axis(Axis(1)).expect("it has rows"))?;
    compare("max | contiguous", || a.max(), || arr0(na.fold(f32::MIN, |a, &b| a.max(b))))?;
    compare("max of each column | contiguous", || a.max_axis(0), || na.fold_axis(Axis(0), f32::MIN, |a, &b| a.max(b)))?;

    short_last_axis(&device)?;

    let tiny = Tensor::from_vec(vec![1.0f32, 2.0, 3.0, 4.0], [2, 2], &device)?;
    println!("\n| call on a 2x2 tensor | ns |\n|---|--:|");
    let times = race([
        &mut || drop(black_box(tiny.add(&tiny))),
        &mut || drop(black_box(tiny.mul(2))),
        &mut || drop(black_box(tiny.sqrt())),
        &mut || drop(black_box(tiny.sum())),
        &mut || drop(black_box(tiny.permute([1, 0]))),
    ]);
    for (name, time) in ["a + b", "a * 2", "sqrt", "sum", "permute"].iter().zip(times) {
        println!("| {name} | {:.0} |", time * 1e9);
    }
    Ok(())
}

/// The steps of a colour threshold, beside a comparison with one number.
fn short_last_axis(device: &Device<Cpu>) -> anyhow::Result<()> {
    let picture = rgb([1080, 1920]);
    let picture = Tensor::<_, 3, Int>::from_data(picture.pixels, [1080, 1920, 3], device)?;
    let colour = Tensor::from_vec(vec![150u8, 120, 100], [3], device)?;
    let is_above = picture.greater(&colour)?;
    let expected =
        picture.to_vec::<u8>()?.as_chunks().0.iter().filter(|&&[r, g, b]| r > 150 && g > 120 && b > 100).count();
    ensure!(is_above.all_axis(2)?.sum()?.item::<usize>()? == expected, "the colour threshold is wrong");

    println!("\n| on 1080x1920x3 `u8` | µs | over the first |\n|---|--:|--:|");
    let times = race([
        &mut || drop(black_box(picture.greater(127))),
        &mut || drop(black_box(picture.greater(&colour))),
        &mut || drop(black_box(is_above.all_axis(2))),
    ]);
    for (name, time) in ["compare with a number", "compare with a `[3]` tensor", "`all_axis(2)`"].iter().zip(times) {
        println!("| {name} | {:.0} | {:.2} |", time * 1e6, time / times[0]);
    }
    Ok(())
}

fn compare<const D: usize, K: TensorKind, E: Primitive, I: Dimension>(
    row: &str,
    ocelli: impl Fn() -> Result<Tensor<Cpu, D, K>>,
    ndarray: impl Fn() -> Array<E, I>,
) -> anyhow::Result<()> {
    let (ours, theirs) =
        (ocelli()?.cast::<f64>()?.to_vec::<f64>()?, ndarray().mapv(|value| value.into().cast::<f64>()));
    let agree = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= 1e-3 * b.abs());
    ensure!(agree, "{row}: the results differ");
    let [theirs, ours] = race([&mut || drop(black_box(ndarray())), &mut || drop(black_box(ocelli()))]);
    println!("| {row} | {:.0} | {:.0} | {:.2} |", theirs * 1e6, ours * 1e6, ours / theirs);
    Ok(())
}
