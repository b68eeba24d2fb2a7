//! The kernels equal the reference, and their integers lie within 1 of what `f64` gives.

use fastrand::Rng;
use ocelli_core::{
    AnyKind, AnyTensor, Border, Channels, DType, Device, Dyn, FrameOptions, Frames, Interpolation, Reference, Result,
    Tensor,
};

use crate::Cpu;
use crate::testing::on_every_cpu;

type Any = AnyTensor<Dyn>;

/// `[N, H, W, C]`, around the widths of a load, a vector, a chunk and a strip.
const SHAPES: [[usize; 4]; 9] = [
    [1, 1, 1, 1],
    [1, 2, 2, 4],
    [1, 2, 8, 1],
    [2, 5, 3, 2],
    [1, 9, 37, 3],
    [2, 7, 19, 4],
    [1, 6, 9, 5],
    [1, 31, 33, 1],
    [1, 3, 431, 3],
];
const DTYPES: [DType; 7] = [DType::U8, DType::U8, DType::I8, DType::U16, DType::I16, DType::F32, DType::F64];
const BORDERS: [Border; 5] = [Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];

/// Noise over the whole range, with many extremes, as those make rounding matter most. A few floats are NaN.
fn picture(rng: &mut Rng, shape: [usize; 4], dtype: DType, device: &Device<Dyn>) -> Result<Any> {
    let half = 1 << (8 * dtype.size().min(2) - 1);
    let least = if dtype.is_signed() { -half } else { 0 };
    let value = |_| match rng.u16(..400) {
        0 if dtype.is_float() => f64::NAN,
        0..200 => f64::from(least + rng.i32(0..2) * (2 * half - 1)),
        _ => f64::from(least + rng.i32(0..2 * half)),
    };
    let image: Any = Tensor::from_vec((0..shape.iter().product::<usize>()).map(value).collect(), &shape[..], device)?
        .cast_to(dtype)?;
    if rng.u8(..4) == 0 { image.flip(rng.usize(..4)) } else { Ok(image) }
}

fn options(rng: &mut Rng, borders: &[Border]) -> FrameOptions {
    let border = borders[rng.usize(..borders.len())];
    let options = FrameOptions::default().channels(Channels::Last).border(border);
    if border == Border::Constant { options.fill(rng.u8(..128)) } else { options }
}

fn read(tensor: &Any) -> Result<Vec<f64>> {
    tensor.cast::<f64>()?.to_vec()
}

fn is_right(dtypes: &[DType], operation: impl Fn(&Any, &mut Rng) -> Result<Any> + Sync) {
    let cases = || dtypes.iter().flat_map(|&dtype| SHAPES.map(|shape| (dtype, shape))).zip(0..);
    let results = |device: Device<Dyn>, as_f64: bool| {
        let result = |((dtype, shape), seed): ((DType, _), _)| {
            let rng = &mut Rng::with_seed(seed);
            let image = picture(rng, shape, dtype, &device)?;
            let result = operation(&if as_f64 { image.cast_to(DType::F64)? } else { image }, rng)?;
            read(&if as_f64 && dtype.is_int() {
                result.add(0.5)?.typed::<{ ocelli_core::ANY_RANK }, ocelli_core::Float>()?.floor()?.cast_to(dtype)?
            } else {
                result
            })
        };
        cases().map(result).collect::<Result<Vec<_>>>().unwrap()
    };
    let expected = results(Reference::device().erase(), false);
    let compare = |actual: Vec<Vec<f64>>, integer_tolerance: f64, setup: &str| {
        for ((actual, expected), case @ ((dtype, _), _)) in actual.iter().zip(&expected).zip(cases()) {
            // Floats reach 2^15, where a step of `f32` is 2^-8.
            let tolerance = if dtype.is_int() { integer_tolerance } else { 0.1 };
            let differs = |(a, b): &(&f64, &f64)| a.is_nan() != b.is_nan() || (*a - *b).abs() > tolerance;
            assert_eq!(
                (actual.len(), actual.iter().zip(expected).find(differs)),
                (expected.len(), None),
                "{case:?} with {setup}"
            );
        }
    };
    on_every_cpu(|device, setup| compare(results(device.erase(), false), 0.0, setup));
    compare(results(Cpu::device().unwrap().erase(), true), 1.0, "f64");
}

#[test]
fn blurs_take_any_sigma_and_border() {
    is_right(&DTYPES, |image, rng| {
        let sigmas: Vec<_> = (0..rng.usize(2..=3)).map(|_| [0.0, 0.4, 1.0, 2.3, 3.4][rng.usize(..5)]).collect();
        image.gaussian_blur(sigmas, options(rng, &BORDERS))
    });
}

#[test]
fn a_blur_too_long_for_narrow_sums_is_still_right() {
    is_right(&[DType::U8], |image, rng| image.gaussian_blur([3000.0, 20.0], options(rng, &BORDERS)));
}

#[test]
fn correlations_saturate_and_skip_zeros() {
    is_right(&DTYPES, |image, rng| {
        let (height, width) = (rng.usize(1..5), rng.usize(1..6));
        let mut weight = || [0.0, -1.0, rng.f64() - 0.4, rng.f64() / 7.0][rng.usize(..4)];
        let rows: Vec<Vec<_>> = (0..height).map(|_| (0..width).map(|_| weight()).collect()).collect();
        image.correlate(&rows, options(rng, &BORDERS))
    });
}

#[test]
fn medians_take_both_sides() {
    is_right(&DTYPES, |image, rng| image.median([3, 5][rng.usize(..2)], options(rng, &BORDERS)));
}

#[test]
fn warps_cross_every_edge() {
    is_right(&DTYPES, |image, rng| {
        let matrix = |_| {
            [2, 1].map(|axis| {
                let mut factor = || [0.0, 1.0, -1.0, rng.f64() - 0.5, rng.f64() / 9.0][rng.usize(..5)];
                [factor(), factor(), (rng.f64() * image.shape()[axis] as f64 * 2.0).round() / 2.0 - 1.0]
            })
        };
        let matrices: Vec<_> = (0..2).map(matrix).collect();
        image.warp_affine_batch(&matrices, [rng.usize(1..9), rng.usize(1..150)], options(rng, &BORDERS[..2]))
    });
}

#[test]
fn small_warps_of_a_flipped_view_take_any_part_of_it() {
    is_right(&DTYPES.repeat(3), |image, rng| {
        let matrix = [2, 1].map(|axis| {
            let shift = rng.f64() * (image.shape()[axis] as f64 + 12.0) - 6.0;
            [rng.f64() - 0.5, rng.f64() - 0.5, shift]
        });
        image.flip(rng.usize(1..4))?.warp_affine(matrix, [3, 9], options(rng, &BORDERS[..2]))
    });
}

#[test]
fn upright_warps_scale_mirror_and_shift() {
    is_right(&DTYPES, |image, rng| {
        let matrix = |_| {
            let [(across, left), (down, top)] = [2, 1].map(|axis| {
                let factor = [0.0, 1.0, -1.0, 0.5, 3.0, 10.0 * rng.f64() - 5.0, rng.f64()][rng.usize(..7)];
                (factor, (rng.f64() * image.shape()[axis] as f64 * 2.0).round() / 2.0 - 1.0)
            });
            [[across, 0.0, left], [0.0, down, top]]
        };
        let matrices: Vec<_> = (0..2).map(matrix).collect();
        image.warp_affine_batch(&matrices, [rng.usize(7..12), rng.usize(1..150)], options(rng, &BORDERS[1..2]))
    });
}

#[test]
fn resizing_takes_channels_at_any_scale() {
    for interpolation in [Interpolation::Bilinear, Interpolation::Nearest] {
        for scale in [0.07, 0.24, 0.26, 0.7, 1.0, 3.3] {
            is_right(&DTYPES, |image, rng| {
                let width = (image.shape()[2] as f64 * scale).ceil() as usize;
                image.resize_with([rng.usize(7..11), width], interpolation, Channels::Last)
            });
        }
    }
}

#[test]
fn pictures_shrink_by_whole_numbers_of_times() {
    for factors in [[1, 2], [2, 2], [3, 3], [2, 3], [3, 4], [6, 6], [4, 8]] {
        is_right(&DTYPES, |image, _| {
            let size = [1, 2].map(|axis| image.shape()[axis]).map(|side| side.clamp(8, 70));
            let whole = [size[0] * factors[0], size[1] * factors[1]];
            let wrap = |axis: usize| [0, whole[axis - 1].saturating_sub(image.shape()[axis])];
            let large = image.pad([[0; 2], wrap(1), wrap(2), [0; 2]], Border::Wrap)?;
            let large = large.slice(1, ..whole[0])?.slice(2, ..whole[1])?;
            large.resize_with(size, Interpolation::Bilinear, Channels::Last)
        });
    }
}

#[test]
fn the_nearest_pixels_of_a_mask_are_those_of_its_bytes() {
    let mut rng = Rng::with_seed(0);
    let bytes: Vec<_> = (0..2 * 50 * 70 * 3).map(|_| rng.u8(..2)).collect();
    on_every_cpu(|device, setup| {
        let bytes = Tensor::from_vec(bytes.clone(), [2, 50, 70, 3], device).unwrap();
        let resized = bytes.resize_with([131, 99], Interpolation::Nearest, Channels::Last).unwrap();
        let mask = bytes.greater(0).unwrap().resize_with([131, 99], Interpolation::Nearest, Channels::Last).unwrap();
        assert_eq!(mask.to_vec::<bool>().unwrap(), resized.greater(0).unwrap().to_vec::<bool>().unwrap(), "{setup}");
    });
}

#[test]
fn an_output_on_a_pixels_centre_ignores_the_nans_around_it() -> Result<()> {
    let values = (0..9).map(|index| if index == 4 { 1.0 } else { f64::NAN }).collect();
    let image = Tensor::from_vec(values, &[3, 3, 1][..], &Cpu::device()?.erase())?;
    for (dtype, side) in [DType::F32, DType::F64].into_iter().flat_map(|dtype| [9, 15, 33, 999].map(|it| (dtype, it))) {
        let resized =
            image.cast_to::<AnyKind>(dtype)?.resize_with([side; 2], Interpolation::Bilinear, Channels::Last)?;
        assert_eq!(read(&resized)?[side * side / 2], 1.0, "{dtype} to {side}");
    }
    Ok(())
}

#[test]
fn a_warp_of_floats_keeps_flat_areas_and_whole_pixels_and_does_not_overflow() -> Result<()> {
    let (device, options) = (Cpu::device()?, FrameOptions::default().border(Border::Replicate));
    let warp = |values: [f32; 4], matrix| {
        Tensor::from_vec(values.to_vec(), [2, 2], &device)?.warp_affine(matrix, [2, 2], options)?.to_vec::<f32>()
    };
    assert_eq!(warp([0.7; 4], [[0.3, 0.1, 0.11], [0.2, 0.6, 0.07]])?, [0.7; 4]);
    let far_apart = [1e20, 1e-20, -1e20, 3.0];
    assert_eq!(warp(far_apart, [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]])?, [0, 2, 1, 3].map(|at| far_apart[at]));
    let extremes = [f32::MAX, f32::MIN, f32::MAX, f32::MIN];
    assert_eq!(warp(extremes, [[0.5, 0.0, 0.0], [0.5, 0.5, 0.0]])?, [f32::MAX, 0.0, f32::MAX, 0.0]);
    Ok(())
}

#[test]
fn grey_takes_three_or_four_channels_in_any_order() {
    for (channels, is_flipped) in [(3, false), (4, false), (3, true)] {
        is_right(&DTYPES, |image, _| {
            let colours = Tensor::concat([image; 4], 3)?.slice(3, ..channels)?.contiguous()?;
            if is_flipped { colours.flip(3)? } else { colours }.to_grey(Channels::Last)
        });
    }
}

#[test]
fn the_grey_of_a_million_colours_is_exact() -> Result<()> {
    let colours: Vec<_> = (0..1u32 << 24).step_by(17).map(u32::to_le_bytes).collect();
    let image = Tensor::from_vec(colours.concat(), [1, colours.len(), 4], &Cpu::device()?)?;
    let grey =
        |&[r, g, b, _]: &[u8; 4]| ((299 * u32::from(r) + 587 * u32::from(g) + 114 * u32::from(b) + 500) / 1000) as u8;
    let greys: Tensor<_, 2, _> = image.to_grey(Channels::Last)?;
    assert!(greys.to_vec::<u8>()?.into_iter().eq(colours.iter().map(grey)));
    Ok(())
}

#[test]
fn a_letterbox_equals_its_steps() {
    let planes = |device: Device<Dyn>| {
        let rng = &mut Rng::with_seed(0);
        let planes = SHAPES.map(|shape| {
            let (image, size) = (picture(rng, shape, DType::U8, &device)?, [rng.usize(1..30), rng.usize(1..90)]);
            image.letterbox(size, options(rng, &BORDERS[..1]))?.0.to_vec::<f32>()
        });
        planes.map(Result::unwrap)
    };
    let expected = planes(Reference::device().erase());
    on_every_cpu(|device, setup| assert_eq!(planes(device.erase()), expected, "with {setup}"));
}
