//! Folds over labels, and least rectangles.

use ocelli_core::{AnyKind, ConnectedComponents, Connectivity, Float, Int};

use super::*;

fn batch(rng: &mut Rng) -> Image<Bool> {
    let shape = [vec![rng.usize(1..3)], sides(rng, 2, 65)].concat();
    let density = [0.2, 0.4, 0.9][rng.usize(..3)];
    noise(rng, &shape, density)
}

#[test]
fn extrema_are_exact_in_every_dtype() {
    for (case, dtype) in (0..30).zip(dtypes().cycle()) {
        let rng = &mut Rng::with_seed(case);
        let mask = batch(rng);
        let values: Image<AnyKind> = any_values(rng, mask.shape(), dtype);
        let job = |device: &Device<Dyn>| {
            let components = mask.to_device(device)?.connected_components(Connectivity::Four)?;
            let values = placed(&values, device, case)?;
            Ok([numbers(&components.min(&values)?)?, numbers(&components.max(&values)?)?].concat())
        };
        assert_alike(&reference(), (case, dtype), job, |&found, &expected| within(found, expected, 0.0));
    }
}

#[test]
fn integers_are_summed_exactly() {
    for (case, dtype) in (0..18).zip(dtypes().filter(|dtype| dtype.is_int()).cycle()) {
        let rng = &mut Rng::with_seed(case);
        let mask = batch(rng);
        let values: Image<Int> = any_values(rng, mask.shape(), dtype);
        let components = |device: &Device<Dyn>| mask.to_device(device)?.connected_components(Connectivity::Four);
        assert_same(&reference(), case, |device| components(device)?.sum(&values.to_device(device)?)?.to_vec::<i64>());
        let means = |device: &Device<Dyn>| numbers(&components(device)?.mean(&values.to_device(device)?)?);
        assert_alike(&reference(), case, means, |&found, &expected| within(found, expected, 1e-6 * expected.abs()));
    }
}

#[test]
fn floats_are_summed_at_any_scale_and_keep_their_infinities() {
    for case in 0..30 {
        let rng = &mut Rng::with_seed(case);
        let mask = batch(rng);
        let (dtype, scale) =
            [(DType::F32, 1.0), (DType::F32, -1e30), (DType::F32, 1e-30), (DType::F16, -9.0), (DType::BF16, 1.0)]
                [case as usize % 5];
        let value = |_| match rng.u16(..400) {
            odd @ 0..3 if case % 2 == 0 => [f32::INFINITY, f32::NEG_INFINITY, f32::NAN][usize::from(odd)],
            _ => scale * (0.01 + rng.f32()),
        };
        let values = Image::from_vec((0..mask.len()).map(value).collect(), mask.shape(), &cpu()).unwrap();
        let values: Image<Float> = values.cast_to(dtype).unwrap();
        let job = |device: &Device<Dyn>| {
            let components = mask.to_device(device)?.connected_components(Connectivity::Four)?;
            let values = placed(&values, device, case)?;
            Ok([numbers(&components.sum(&values)?)?, numbers(&components.mean(&values)?)?].concat())
        };
        assert_alike(&reference(), case, job, |&found, &expected| within(found, expected, 2e-6 * expected.abs()));
    }
}

#[track_caller]
fn assert_rects(case: u64, mask: &Image<Bool>) {
    let job = |device: &Device<Dyn>| {
        let rects = numbers(&mask.to_device(device)?.connected_components(Connectivity::Eight)?.min_area_rects()?)?;
        Ok(rects.as_chunks::<5>().0.to_vec())
    };
    let alike = |found: &[f64; 5], expected: &[f64; 5]| {
        let size = expected[..4].iter().fold(1.0, |most, &value| value.max(most));
        (0..4).all(|column| within(found[column], expected[column], 1e-6 * size)) && within(found[4], expected[4], 2e-7)
    };
    assert_alike(&reference(), case, job, alike);
}

#[test]
fn least_rectangles_match_the_reference_in_ties_too() {
    for case in 0..40 {
        assert_rects(case, &batch(&mut Rng::with_seed(case)));
    }
}

#[test]
fn round_and_very_tall_components_get_their_rectangles() {
    assert_rects(0, &drawn([300, 400], |y, x| (x + y).abs_diff(350).pow(2) + 4 * y.abs_diff(150).pow(2) < 200 * 200));
    assert_rects(1, &drawn([30_000, 12], |y, x| x.abs_diff(y / 3000) < 2));
}
