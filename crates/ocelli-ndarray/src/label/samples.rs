//! Random images for the tests of labelling, regions and distances.

use fastrand::Rng;

/// Row lengths around the sizes of vectors and words.
pub(crate) const WIDTHS: [usize; 20] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 130];

/// A batch `[N, D, H, W]` of values in `0..=values`: boxes, noise of any density, and rows that repeat.
pub(crate) fn sample(rng: &mut Rng, dims: [usize; 4], values: u8) -> Vec<u8> {
    let [images, depth, height, width] = dims;
    let mut image = vec![0; dims.iter().product()];
    for _ in 0..rng.usize(..8) {
        let [planes, rows, columns] = [images * depth, height, width].map(|len| {
            let first = rng.usize(..len);
            first..rng.usize(first..len) + 1
        });
        let value = rng.u8(..=values);
        for row in planes.flat_map(|plane| rows.clone().map(move |y| plane * height + y)) {
            image[row * width..][columns.clone()].fill(value);
        }
    }
    let [noise, density, repeats] = [[0.0, 0.05, 1.0, 1.0], [0.1, 0.3, 0.55, 0.9], [0.0, 0.0, 0.2, 0.7]]
        .map(|chances| chances[rng.usize(..chances.len())]);
    for index in 0..image.len() {
        if rng.f32() < noise {
            image[index] = if rng.f32() < density { rng.u8(1..=values) } else { 0 };
        }
        if (index + 1).is_multiple_of(width) && index >= width && rng.f32() < repeats {
            image.copy_within(index + 1 - 2 * width..index + 1 - width, index + 1 - width);
        }
    }
    image
}
