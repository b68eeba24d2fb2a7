use fastrand::Rng;
use ocelli_core::backend::{Op, ReduceOp, match_dtype};
use ocelli_core::{
    AnyTensor, Backend, Bool, Components, ConnectedComponents, Connectivity, DType, Device, HostData, Int, Reference,
    RegionTableOptions, Result, Scalar, StatsOptions, Tensor,
};

use crate::label::samples::{WIDTHS, sample};
use crate::testing::on_every_cpu;

/// Shapes `[N, D, H, W]` of every width. The first has enough runs for several batches, and rows for several threads.
fn shapes(rng: &mut Rng) -> Vec<[usize; 4]> {
    let mut shapes = vec![[1, 3, 20, 70]];
    shapes.extend(WIDTHS.map(|width| [rng.usize(1..4), rng.usize(1..3), rng.usize(1..9), width]));
    shapes
}

fn numbers(data: &HostData) -> Vec<Scalar> {
    match_dtype!(data.dtype(), T in all => data.as_slice::<T>().unwrap().iter().map(|&value| value.into()).collect(),
        _ => unreachable!())
}

/// Asserts that `op` gives the reference's result everywhere, floats within rounding.
fn assert_as_the_reference(cases: &[(Op, Vec<usize>, Vec<HostData>)]) {
    fn outcome<B: Backend<Buffer = HostData>>(
        (op, shape, inputs): &(Op, Vec<usize>, Vec<HostData>),
        device: &Device<B>,
    ) -> (DType, Vec<Scalar>) {
        let tensor = |data: &HostData| AnyTensor::from_data(data.clone(), shape.clone(), device).unwrap();
        let inputs: Vec<_> = inputs.iter().map(tensor).collect();
        let output = device.backend().compute(op, &Vec::from_iter(inputs.iter().map(Tensor::view))).unwrap();
        (output.dtype(), numbers(&output))
    }
    let agree = |(got, want): (&Scalar, &Scalar)| match (got, want) {
        (Scalar::Float(got), Scalar::Float(want)) => {
            got == want || (got - want).abs() <= 1e-6 * want.abs().max(1.0) || got.is_nan() && want.is_nan()
        }
        _ => got == want,
    };
    let expected: Vec<_> = cases.iter().map(|case| outcome(case, &Reference::device())).collect();
    on_every_cpu(|device, setup| {
        for (case, (dtype, want)) in cases.iter().zip(&expected) {
            let (got_dtype, got) = outcome(case, device);
            let same = got_dtype == *dtype && got.len() == want.len() && got.iter().zip(want).all(agree);
            assert!(same, "{setup}, {case:?}: {got:?} is not {want:?}");
        }
    });
}

#[test]
fn statistics_of_earlier_labels_are_those_of_the_reference() {
    fn columns<B: Backend>(image: &[u8], dims: [usize; 4], capacity: usize, device: &Device<B>) -> [Vec<i64>; 3] {
        let image = Tensor::<B, 4, Int>::from_slice(image, dims, device).unwrap();
        let components = image.connected_components(Connectivity::Six).unwrap();
        let stats = components.stats(StatsOptions::default().capacity(capacity)).unwrap();
        [stats.area().to_vec(), stats.bounds().unwrap().to_vec(), stats.coordinate_sums().unwrap().to_vec()]
            .map(Result::unwrap)
    }
    let mut rng = Rng::with_seed(1);
    let cases = shapes(&mut rng).repeat(2).into_iter().map(|dims| {
        let (image, capacity) = (sample(&mut rng, dims, 2), [1, 3, 10, 300][rng.usize(..4)]);
        (columns(&image, dims, capacity, &Reference::device()), image, dims, capacity)
    });
    let cases: Vec<_> = cases.collect();
    on_every_cpu(|device, setup| {
        for (expected, image, dims, capacity) in &cases {
            assert!(columns(image, *dims, *capacity, device) == *expected, "{setup}, {dims:?}, capacity {capacity}");
        }
    });
}

#[test]
fn flat_tables_give_the_rows_and_the_filters_of_the_reference() {
    fn results<B: Backend>(image: &[u8], dims: [usize; 4], device: &Device<B>) -> Result<String> {
        let image = Tensor::from_slice(image, dims, device)?;
        let components = image.connected_components(Connectivity::Six)?;
        let rows = components.read_stats(StatsOptions::default())?;
        assert_eq!(rows, components.stats(StatsOptions::default())?.to_vec()?);
        let filled = image.greater(0)?.fill_holes(Connectivity::Four)?.to_vec::<bool>()?;
        Ok(format!("{rows:?} {filled:?} {:?}", components.drop_small(3)?.labels().to_vec::<i32>()?))
    }
    let mut rng = Rng::with_seed(4);
    for dims in shapes(&mut rng) {
        let (dims, size) = ([dims[0] + 2, dims[1], dims[2], dims[3]], dims[1..].iter().product());
        let mut image = sample(&mut rng, dims, 2);
        image[rng.usize(..dims[0]) * size..][..size].fill(0);
        let expected = results(&image, dims, &Reference::device()).unwrap();
        on_every_cpu(|device, setup| assert!(results(&image, dims, device).unwrap() == expected, "{setup}, {dims:?}"));
    }
}

#[test]
fn the_mean_of_a_label_with_finite_values_is_finite() {
    on_every_cpu(|device, setup| {
        let values = vec![f64::MAX, f64::MAX, f64::MAX, 0.0, 1e308, 1e308, f64::NEG_INFINITY, 0.0, 5e-324];
        let values = Tensor::from_vec(values, [1, 9], device).unwrap();
        let components = values.not_equal(0).unwrap().connected_components(Connectivity::Four).unwrap();
        let means = components.mean(&values).unwrap().to_vec::<f64>().unwrap();
        assert_eq!(means, [f64::MAX, f64::NEG_INFINITY, 5e-324], "{setup}");
    });
}

#[test]
fn folds_per_label_are_those_of_the_reference_for_every_dtype() {
    let (mut rng, mut cases) = (Rng::with_seed(2), Vec::new());
    let shapes = shapes(&mut rng);
    for &dtype in DType::ALL {
        for op in [ReduceOp::Sum, ReduceOp::Mean, ReduceOp::Min, ReduceOp::Max] {
            let dims = shapes[cases.len() % shapes.len()];
            let labels: Vec<i32> = sample(&mut rng, dims, 5).into_iter().map(i32::from).collect();
            // Integers span their type. Floats are quarters, which sum exactly in any order, and now and then NaN.
            let mut value = || match dtype {
                DType::Bool => Scalar::Bool(rng.u8(..50) > 0),
                _ if dtype.is_int() => Scalar::Int(rng.i64(..).into()),
                _ if rng.usize(..labels.len()) == 0 => Scalar::Float(f64::NAN),
                _ => Scalar::Float(f64::from(rng.i8(..)) / 4.0),
            };
            let values = match_dtype!(dtype, T in all => Vec::from_iter(labels.iter().map(|_| value().cast::<T>())).into(),
                _ => unreachable!());
            cases.push((Op::ReduceLabels { op, capacity: rng.usize(1..8) }, dims.into(), vec![labels.into(), values]));
        }
    }
    assert_as_the_reference(&cases);
}

#[test]
fn least_rectangles_are_those_of_the_reference() {
    let mut rng = Rng::with_seed(3);
    let cases = WIDTHS.repeat(3).into_iter().enumerate().map(|(index, width)| {
        let [images, height] = [rng.usize(1..4), rng.usize(1..24)];
        let mut mask: Vec<bool> =
            sample(&mut rng, [images, 1, height, width], 1).iter().map(|&value| value > 0).collect();
        if index % 3 == 0 {
            // A turned ellipse, whose hull has many corners.
            let (sin, cos) = (rng.f32() * 3.2).sin_cos();
            for (at, set) in mask.iter_mut().enumerate() {
                let (x, y) =
                    ((at % width) as f32 - width as f32 / 2.0, (at / width % height) as f32 - height as f32 / 2.0);
                *set = (x * cos + y * sin).hypot(2.0 * (y * cos - x * sin)) < 11.0;
            }
        }
        let mask = Tensor::<_, 4, Bool>::from_vec(mask, [images, 1, height, width], &Reference::device()).unwrap();
        let components = mask.connected_components(Connectivity::Eight).unwrap();
        let capacity = (components.max_count().unwrap() + rng.usize(..3)).max(2) - 1;
        (Op::MinAreaRects { capacity }, vec![images, height, width], vec![components.labels().to_data().unwrap()])
    });
    assert_as_the_reference(&cases.collect::<Vec<_>>());
}

#[test]
fn existing_labels_give_the_numbers_and_the_table_of_the_reference() {
    fn results<B: Backend>(ids: &[u64], dims: [usize; 4], dtype: DType, device: &Device<B>) -> Result<String> {
        let components = Components::from_labels(&Tensor::from_slice(ids, dims, device)?.cast_to::<Int>(dtype)?, 3)?;
        let (labels, counts) = (components.labels().to_vec::<i32>()?, components.counts().to_vec::<i32>()?);
        Ok(format!("{labels:?} {counts:?} {:?}", components.region_table(RegionTableOptions::default())?))
    }
    let mut rng = Rng::with_seed(5);
    for (dims, dtype) in shapes(&mut rng).into_iter().zip([DType::U64, DType::U8, DType::U16, DType::U32].repeat(99)) {
        // Enough ids for some to share a place in the cache.
        let choices: Vec<u64> = (0..256).map(|value| if value == 0 { 0 } else { rng.u64(..) }).collect();
        let values = [3, 200][rng.usize(..2)];
        let ids: Vec<u64> = sample(&mut rng, dims, values).iter().map(|&value| choices[usize::from(value)]).collect();
        let expected = results(&ids, dims, dtype, &Reference::device()).unwrap();
        on_every_cpu(|device, setup| {
            assert!(results(&ids, dims, dtype, device).unwrap() == expected, "{setup}, {dtype}{dims:?}");
        });
    }
}
