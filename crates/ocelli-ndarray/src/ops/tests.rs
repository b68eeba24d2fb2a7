//! Every tensor operation equals the reference, on any layout, vector width and number of threads.

use fastrand::Rng;
use ocelli_core::{
    ANY_RANK, AnyTensor, Bool, DType, Device, Dyn, Float, Interpolation, Reference, Result, SortOrder, Tensor,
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
const WITH_BOOL: &[DType] = &[DType::Bool, DType::I8, DType::U64, DType::BF16, DType::F32, DType::F64];

fn mask(tensor: &Any) -> Result<Tensor<Dyn, ANY_RANK, Bool>> {
    tensor.greater(0)
}

#[test]
fn arithmetic_reads_any_strides() {
    agrees_with_the_reference(NUMBERS, |a, b, _| a.sub(b)?.maximum(b)?.affine(b, 1)?.clamp(a, 5)?.abs());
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
}

#[test]
fn folds_take_the_whole_tensor() {
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(a.mean()?.into_any()));
    agrees_with_the_reference(NUMBERS, |a, _, _| Ok(a.argmax()?.into_any()));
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
