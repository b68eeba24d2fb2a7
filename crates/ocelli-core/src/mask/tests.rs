//! What the host makes of a mask's bits, against plain twins that visit each pixel.

use std::iter::repeat_n;

use fastrand::Rng;

use crate::ErrorKind::{InvalidArgument, Limit, Shape};
use crate::*;

type Mask = Tensor<Reference, 2, Bool>;

/// Noise of any density and grain, with widths around the sizes of bytes and words.
fn masks() -> impl Iterator<Item = Mask> {
    let mut rng = Rng::with_seed(0);
    [1, 2, 3, 7, 8, 9, 20, 56, 57, 63, 64, 65, 128].repeat(8).into_iter().map(move |width| {
        let (height, grain) = (rng.usize(1..14), rng.usize(1..4));
        let density = [0.0, 0.1, 0.4, 0.5, 0.6, 0.7, 0.9, 1.0][rng.usize(..8)];
        let cells: Vec<_> = (0..height * width).map(|_| rng.f32() < density).collect();
        let pixels = (0..height * width).map(|at| cells[at / width / grain * width + at % width / grain]);
        Tensor::from_vec(pixels.collect(), [height, width], &Reference::device()).unwrap()
    })
}

#[test]
fn rle_counts_the_runs_down_the_columns_and_decodes_to_the_mask() -> Result<()> {
    for mask in masks() {
        let columns = mask.permute([1, 0])?.to_vec::<bool>()?;
        let runs = columns.chunk_by(bool::eq).map(|run| run.len() as u32);
        let counts: Vec<_> = repeat_n(0, columns[0].into()).chain(runs).collect();

        let rles = mask.rle_encode()?;
        assert_eq!((rles[0].size(), rles[0].counts()), (mask.dims(), &counts[..]));
        assert_eq!(rles[0].area(), mask.sum()?.item::<usize>()?);
        assert_eq!(Rle::from_counts(mask.dims(), counts)?, rles[0]);
        assert_eq!(Rle::from_compressed(mask.dims(), rles[0].to_compressed()?)?, rles[0]);
        assert_eq!(Tensor::from_rles(&rles, &Reference::device())?.to_vec::<bool>()?, mask.to_vec::<bool>()?);
    }
    Ok(())
}

#[test]
fn the_longest_runs_and_their_differences_survive_the_string() -> Result<()> {
    let (size, most) = ([1, i32::MAX as usize], i32::MAX - 3);
    for counts in [[most, 1, 1, 1], [1, most, 1, 1], [1, 1, 1, most]] {
        let rle = Rle::from_counts(size, counts)?;
        assert_eq!(Rle::from_compressed(size, rle.to_compressed()?)?, rle);
    }
    Ok(())
}

#[test]
fn rle_that_does_not_fit_its_size_is_refused_with_the_cause() -> Result<()> {
    let texts = [("211", "2 pixels short"), ("21111", "more than the 6"), ("2o", "inside a number")];
    let strays = [("2 4", "' ' is no"), ("é", "'\\xc3' is no"), ("O7", "negative"), ("PPPPPPPP6", "more than 7")];
    for (text, cause) in texts.into_iter().chain(strays) {
        let error = Rle::from_compressed([2, 3], text).unwrap_err();
        assert!(error.kind() == InvalidArgument && error.to_string().contains(cause), "{text}: {error}");
    }
    assert_eq!(Rle::from_counts([2, 3], std::iter::repeat(1)).unwrap_err().kind(), InvalidArgument);
    assert_eq!(Rle::from_counts([usize::MAX, 2], [0]).unwrap_err().kind(), Limit);
    let mixed = [Rle::from_counts([2, 3], [6])?, Rle::from_counts([3, 2], [6])?];
    assert_eq!(Tensor::from_rles(&mixed, &Reference::device()).unwrap_err().kind(), Shape);
    Ok(())
}

#[test]
fn empty_runs_take_no_memory() -> Result<()> {
    let counts = [1].into_iter().chain(repeat_n(0, 10_001)).chain([2, 3, 0]);
    assert_eq!(Rle::from_counts([2, 3], counts)?.counts(), [3, 3]);
    Ok(())
}

#[test]
fn a_damaged_string_is_refused_or_is_a_mask_of_its_size() -> Result<()> {
    let cases = std::env::var("FUZZ_CASES").map_or(10_000, |cases| cases.parse().unwrap());
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for mask in masks() {
        let whole = mask.rle_encode()?[0].to_compressed()?.into_bytes();
        for _ in 0..cases / masks().count() {
            let mut text = whole.clone();
            for _ in 0..rng.usize(1..4) {
                let (at, byte) = (rng.usize(..=text.len()), [rng.u8(..), rng.u8(48..112), b'0'][rng.usize(..3)]);
                let end = [at, (at + 1).min(text.len()), text.len()][rng.usize(..3)];
                text.splice(at..end, repeat_n(byte, [0, 1, 1, 9][rng.usize(..4)]));
            }
            match Rle::from_compressed(mask.dims(), &text) {
                Err(error) => assert_eq!(error.kind(), InvalidArgument),
                Ok(rle) => {
                    assert_eq!(rle.counts().iter().sum::<u32>() as usize, mask.len());
                    assert!(!rle.counts()[1..].contains(&0));
                    assert_eq!(Rle::from_compressed(mask.dims(), rle.to_compressed()?)?, rle);
                    assert_eq!(Tensor::from_rles(std::slice::from_ref(&rle), &mask.device())?.rle_encode()?, [rle]);
                    accepted += usize::from(text != whole);
                }
            }
        }
    }
    assert!(accepted > 0);
    Ok(())
}

/// Suzuki and Abe's walk from `start`, whose neighbour in the direction `clear` is on the other side of the border.
fn follow_border(is_set: impl Fn([i32; 2]) -> bool, start: [i32; 2], clear: usize) -> Vec<[i32; 2]> {
    const STEPS: [[i32; 2]; 8] = [[1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1], [0, 1], [1, 1]];
    let next = |at: [i32; 2], direction: usize| [at[0] + STEPS[direction][0], at[1] + STEPS[direction][1]];
    let Some(last) = (1..8).map(|turn| (clear + 8 - turn) % 8).find(|&to| is_set(next(start, to))) else {
        return vec![start];
    };
    let (mut at, mut back, mut points) = (start, last, Vec::new());
    loop {
        let onward = (1..=8).map(|turn| (back + turn) % 8).find(|&to| is_set(next(at, to))).unwrap();
        if onward != (back + 4) % 8 {
            points.push(at);
        }
        (at, back) = (next(at, onward), (onward + 4) % 8);
        if (at, back) == (start, last) {
            return points;
        }
    }
}

#[test]
fn contours_are_those_of_following_each_border_pixel_by_pixel() -> Result<()> {
    for mask in masks() {
        let padded = mask.pad([[1, 1], [1, 1]], Border::Constant)?;
        let (pixels, width) = (padded.to_vec::<bool>()?, padded.dims()[1] as i32);
        let components = padded.connected_components(Connectivity::Eight)?.labels().to_vec::<i32>()?;
        let gaps = padded.not()?.connected_components(Connectivity::Four)?.labels().to_vec::<i32>()?;
        let is_set = |[x, y]: [i32; 2]| pixels[((y + 1) * width + x + 1) as usize];
        // The first gap is the outside.
        let (mut seen, mut expected) = ([0, 1], Vec::new());
        for (at, labels) in (0..).zip(components.into_iter().zip(gaps)) {
            let is_hole = labels.0 == 0;
            if [labels.0, labels.1][usize::from(is_hole)] > seen[usize::from(is_hole)] {
                seen[usize::from(is_hole)] += 1;
                let start = [at % width - 1 - i32::from(is_hole), at / width - 1];
                expected.push(Contour { points: follow_border(is_set, start, if is_hole { 0 } else { 4 }), is_hole });
            }
        }

        let found = mask.contours_with_holes()?.remove(0);
        assert_eq!(found.len(), expected.len(), "{mask}");
        for (found, Contour { points, is_hole }) in found.iter().zip(&expected) {
            let is_rotation = points.repeat(2).windows(points.len()).any(|rotation| rotation == found.points);
            assert!(found.is_hole == *is_hole && is_rotation, "{found:?} is not {points:?} in\n{mask}");
        }
        expected.retain(|contour| !contour.is_hole);
        assert_eq!(mask.contours()?, [expected], "{mask}");
    }
    Ok(())
}

/// Asserts that the simplified polygon is some of the points in order, near all the others, and gives its length.
fn assert_simplifies(polygon: &[[i32; 2]], epsilon: f64) -> usize {
    let fewer = simplify(polygon, epsilon).unwrap();
    let mut rest = polygon.iter();
    assert!(fewer.iter().all(|point| rest.any(|other| other == point)), "{fewer:?} is not among {polygon:?}");
    let complex = |[x, y]: [i32; 2]| Complex::new(f64::from(x), f64::from(y));
    for &point in polygon {
        let is_near = |(&start, &end): (&[i32; 2], &[i32; 2])| {
            let (offset, edge) = (complex(point) - complex(start), complex(end) - complex(start));
            let along = if start == end { 0.0 } else { (offset / edge).re.clamp(0.0, 1.0) };
            (offset - along * edge).norm() <= epsilon + 1e-9
        };
        assert!(fewer.iter().zip(fewer.iter().cycle().skip(1)).any(is_near), "{point:?} is far from {fewer:?}");
    }
    fewer.len()
}

/// Teeth of one height on a long back. The farthest point from a chord is always next to one of its ends.
fn comb(teeth: i32) -> Vec<[i32; 2]> {
    (0..2 * teeth).map(|x| [4 * x, 10 * (x % 2)]).chain([[8 * teeth, 30], [0, 30]]).collect()
}

#[test]
fn no_point_is_farther_than_epsilon_from_the_simplified_polygon() -> Result<()> {
    for (mask, epsilon) in masks().zip([0.0, 0.8, 1.5, 4.0, f64::INFINITY].into_iter().cycle()) {
        for contour in &mask.contours()?[0] {
            assert_simplifies(&contour.points, epsilon);
        }
    }
    let square = [[0, 0], [0, 0], [0, 3], [0, 7], [7, 7], [7, 1], [7, 0], [2, 0]];
    assert_eq!([&square[..], &square[..2], &[]].map(|polygon| assert_simplifies(polygon, 0.0)), [4, 1, 0]);
    assert_eq!(assert_simplifies(&comb(200), 1.0), 402);
    Ok(())
}

#[test]
fn a_polygon_is_simplified_with_a_shallow_stack_whatever_its_shape() -> Result<()> {
    assert_eq!(simplify(&comb(20_000), 1.0)?.len(), 40_002);
    Ok(())
}

#[test]
fn simplify_refuses_what_is_not_a_number() {
    for (x, epsilon) in [(0.0, -1.0), (0.0, f64::NAN), (f64::NAN, 1.0), (1e300, 1.0)] {
        assert_eq!(simplify(&[[1.0, 2.0], [x, 0.0]], epsilon).unwrap_err().kind(), InvalidArgument);
    }
}
