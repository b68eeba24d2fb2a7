//! Every tensor operation equals the reference, on any layout, vector width and number of threads.

use fastrand::Rng;
use ocelli_core::{
    ANY_RANK, AnyTensor, Bool, Border, DType, Device, Dyn, Float, Interpolation, Reference, Result, ScatterOp,
    SortOrder, Tensor, bf16,
};

use crate::testing::on_every_cpu;

type Any = AnyTensor<Dyn>;

/// Sides around the widths at which a loop changes its way: vectors, bands, long rows and blocks.
const SHAPES: [[usize; 3]; 6] = [[1, 1, 1], [2, 3, 5], [1, 17, 33], [3, 2, 131], [2, 65, 17], [1, 1, 2051]];

/// Small whole numbers, whose sums are exact in any order, in a random layout.
fn random(rng: &mut Rng, shape: [usize; 3], dtype: DType, device: &Device<Dyn>) -> Result<Any> {
    let mut order = [0, 1, 2];
    rng.shuffle(&mut order);
    let (axis, kind) = (rng.usize(..3), rng.usize(..6));
    let order = if kind < 2 { [0, 1, 2] } else { order };
    let mut stored = order.map(|axis| shape[axis]);
    stored[axis] = [stored[axis], 1, 2 * stored[axis] + 1][[0, 1, 0, 0, 2, 1][kind]];
    let values =
        (0..stored.iter().product()).map(|_| if rng.u16(..300) == 0 { f32::NAN } else { rng.i8(-2..4).into() });
    let mut tensor: Any = Tensor::from_vec(values.collect(), &stored[..], device)?.cast_to(dtype)?;
    tensor = match kind {
        3 => tensor.flip(axis)?,
        4 => tensor.slice_step(axis, 1.., 2)?,
        _ => tensor,
    };
    let back: Vec<_> = (0..3).map(|axis| order.iter().position(|&old| old == axis).unwrap()).collect();
    tensor.permute(back)?.broadcast_to(&shape[..])
}

fn agrees_with_the_reference(dtypes: &[DType], operation: impl Fn(&Any, &Any, usize) -> Result<Any> + Sync) {
    let cases = || dtypes.iter().flat_map(|&dtype| SHAPES.map(|shape| (dtype, shape))).zip(0..);
    let results = |device: Device<Dyn>| {
        let result = |((dtype, shape), seed)| -> Result<_> {
            let rng = &mut Rng::with_seed(seed);
            let (a, b) = (random(rng, shape, dtype, &device)?, random(rng, shape, dtype, &device)?);
            let result = operation(&a, &b, rng.usize(..3))?;
            let values = result.to_device(&Reference::device())?.cast::<f64>()?.to_vec::<f64>()?;
            Ok((result.dtype(), result.shape().to_vec(), values))
        };
        cases().map(result).collect::<Result<Vec<_>>>().unwrap()
    };
    let expected = results(Reference::device().erase());
    on_every_cpu(|device, setup| {
        for ((actual, expected), case) in results(device.erase()).iter().zip(&expected).zip(cases()) {
            let same =
                |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() < 1e-6 * b.abs().min(9.0);
            let agrees =
                (actual.0, &actual.1) == (expected.0, &expected.1) && actual.2.iter().zip(&expected.2).all(same);
            assert!(agrees, "{case:?} with {setup}: {actual:?} is not {expected:?}");
        }
    });
}

const NUMBERS: &[DType] = &[DType::U8, DType::I32, DType::I64, DType::F16, DType::F32];
const FLOATS: &[DType] = &[DType::F16, DType::F32, DType::F64];
const WITH_BOOL: &[DType] = &[DType::Bool, DType::I8, DType::U64, DType::BF16, DType::F32, DType::F64];

fn mask(tensor: &Any) -> Result<Tensor<Dyn, ANY_RANK, Bool>> {
    tensor.greater(0)
}

#[test]
fn arithmetic_reads_any_strides() {
    agrees_with_the_reference(NUMBERS, |a, b, _| a.sub(b)?.maximum(b)?.affine(b, 1)?.clamp(a, 5)?.abs());
}

#[test]
fn remainders_take_zero_and_negative_divisors() {
    agrees_with_the_reference(NUMBERS, |a, b, _| a.mul(3)?.rem(b));
}

#[test]
fn float_functions_read_any_strides() {
    type Floats = Tensor<Dyn, ANY_RANK, Float>;
    let functions: [fn(Floats, Floats) -> Result<Floats>; 6] = [
        |a, b| a.div(b)?.floor(),
        |a, b| a.div(b)?.ceil(),
        |a, _| a.sin(),
        |a, _| a.cos(),
        |a, b| a.pow(b),
        |a, b| a.atan2(b),
    ];
    for function in functions {
        agrees_with_the_reference(FLOATS, |a, b, _| Ok(function(a.typed()?, b.typed()?)?.into_any()));
    }
}

#[test]
fn softmax_takes_any_axis() {
    agrees_with_the_reference(&[DType::F64], |a, _, axis| Ok(a.typed::<3, Float>()?.softmax(axis)?.into_any()));
}

#[test]
fn cumulative_sums_take_any_axis() {
    agrees_with_the_reference(DType::ALL, |a, _, axis| a.cumsum(axis));
}

#[test]
fn scattering_writes_in_row_major_order() {
    for op in [ScatterOp::Set, ScatterOp::Add, ScatterOp::Min, ScatterOp::Max] {
        let dtypes = if op == ScatterOp::Add { NUMBERS } else { WITH_BOOL };
        agrees_with_the_reference(dtypes, |a, b, axis| {
            // The indices repeat and stray to both sides, and the target is shorter than they are.
            let target = a.slice(axis, ..a.shape()[axis].div_ceil(2))?;
            target.scatter_padded(axis, &a.flip(2)?.cast::<i32>()?, b, op)
        });
    }
}

#[test]
fn padding_reads_any_strides() {
    for border in [Border::Constant, Border::Reflect] {
        agrees_with_the_reference(&[DType::Bool, DType::F16], |a, _, axis| a.pad([[axis, 0], [1, 1], [0, 7]], border));
    }
}

#[test]
fn float_sums_of_ones_keep_growing_past_the_precision_of_f32() {
    const START: f32 = (1 << 24) as f32;
    on_every_cpu(|device, _| {
        let terms = Tensor::from_vec(vec![START, 1.0, 1.0, 1.0, 1.0], [5], device).unwrap();
        assert_eq!(terms.cumsum(0).unwrap().to_vec::<f32>().unwrap()[4], START + 4.0);
        let (total, indices) = (terms.slice(0, ..1).unwrap(), Tensor::zeros([4], DType::I32, device).unwrap());
        assert_eq!(total.scatter(0, &indices, 1, ScatterOp::Add).unwrap().item::<f32>().unwrap(), START + 4.0);
    });
}

#[test]
fn the_mean_of_finite_values_is_finite() {
    let greatest =
        [(DType::F32, 3e38), (DType::F32, f32::MAX.into()), (DType::BF16, bf16::MAX.into()), (DType::F64, f64::MAX)];
    let check = |device: Device<Dyn>, setup: &str| -> Result<()> {
        for ((dtype, value), [rows, columns]) in
            greatest.into_iter().flat_map(|it| [[2, 2], [3, 70]].map(|shape| (it, shape)))
        {
            let same = Tensor::<_, 2>::full([rows, columns], value, dtype, &device)?;
            // Partial sums overflow to both sides here, which gives NaN.
            let mixed = Tensor::concat([&same, &same, &same.neg()?], 1)?;
            let dense = same.contiguous()?;
            let means = [same.mean()?.into_any(), dense.mean()?.into_any(), dense.mean_axis(0)?.into_any()];
            let thirds = [mixed.mean()?.into_any(), mixed.mean_axis(1)?.into_any()];
            for (means, expected) in means.iter().zip([value; 3]).chain(thirds.iter().zip([value / 3.0; 2])) {
                for mean in means.to_vec::<f64>()? {
                    assert!((mean / expected - 1.0).abs() < 1e-5, "{dtype} with {setup}: {mean} is not {expected}");
                }
            }
        }
        // A lane that overflows changes no other, and an infinite element still counts.
        let lanes = vec![f64::MAX, f64::MAX, 5e-324, 5e-324, f64::INFINITY, -f64::MAX];
        let means = Tensor::from_vec(lanes, [3, 2], &device)?.mean_axis(1)?;
        assert_eq!(means.to_vec::<f64>()?, [f64::MAX, 5e-324, f64::INFINITY], "with {setup}");
        Ok(())
    };
    check(Reference::device().erase(), "the reference").unwrap();
    on_every_cpu(|device, setup| check(device.erase(), setup).unwrap());
}

#[test]
fn choices_read_any_strides() {
    agrees_with_the_reference(WITH_BOOL, |a, b, _| Ok(a.greater_equal(b)?.if_else(a, b)?.into_any()));
}

#[test]
fn folds_take_any_axis() {
    agrees_with_the_reference(WITH_BOOL, |a, _, axis| a.sum_axis(axis));
    agrees_with_the_reference(WITH_BOOL, |a, _, axis| a.min_axis(axis));
    agrees_with_the_reference(WITH_BOOL, |a, _, axis| Ok(a.argmax_axis(axis)?.into_any()));
    agrees_with_the_reference(WITH_BOOL, |a, _, axis| Ok(a.argmin_axis(axis)?.into_any()));
}

#[test]
fn folds_take_the_channels_of_dense_pixels() {
    let pixels = |a: &Any, channels: usize| -> Result<Any> {
        let count = a.len() / channels;
        a.reshape::<ANY_RANK>([a.len()].as_slice())?.slice(0, ..count * channels)?.reshape([count, channels].as_slice())
    };
    let bytes = &[DType::Bool, DType::U8, DType::I8];
    agrees_with_the_reference(bytes, |a, _, choice| pixels(a, 3 + choice % 2)?.sum_axis(1));
    agrees_with_the_reference(bytes, |a, _, choice| pixels(a, 3 + choice % 2)?.min_axis(1));
    agrees_with_the_reference(bytes, |a, _, choice| Ok(pixels(a, 3 + choice % 2)?.argmax_axis(1)?.into_any()));
}

#[test]
fn folds_take_the_whole_tensor() {
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(a.mean()?.into_any()));
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(a.argmax()?.into_any()));
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(a.argmin()?.into_any()));
}

#[test]
fn sorting_is_stable() {
    agrees_with_the_reference(WITH_BOOL, |a, _, axis| Ok(a.argsort(axis, SortOrder::Ascending)?.into_any()));
    agrees_with_the_reference(NUMBERS, |a, _, axis| Ok(a.top_k(axis, a.shape()[axis].div_ceil(3))?.1.into_any()));
}

#[test]
fn gathering_and_joining_move_the_right_elements() {
    agrees_with_the_reference(NUMBERS, |a, b, axis| a.gather_padded(axis, &b.cast::<i32>()?));
    agrees_with_the_reference(NUMBERS, |a, b, axis| Tensor::concat([a, b], axis));
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(mask(a)?.nonzero_padded(300)?.0.into_any()));
}

#[test]
fn matrices_multiply_in_any_layout() {
    let dtypes = [DType::I8, DType::F32, DType::F64];
    agrees_with_the_reference(&dtypes, |a, b, _| a.matmul(&b.slice_step(1, .., 9)?.permute(vec![0, 2, 1])?));
}

#[test]
fn resizing_takes_the_right_samples() {
    agrees_with_the_reference(NUMBERS, |a, _, _| a.resize([7, 40], Interpolation::Nearest));
    agrees_with_the_reference(&[DType::F32], |a, _, _| {
        let finite: Tensor<Dyn, ANY_RANK, Float> = a.cast::<i8>()?.add(5)?.cast::<f32>()?;
        Ok(finite.resize([7, 40], Interpolation::Bilinear)?.into_any())
    });
}
