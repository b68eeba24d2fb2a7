//! COCO's run-length encoding of masks, and its compressed string.

use super::bits::{Bitmap, set_bits, word};
use crate::backend::Backend;
use crate::error::{bail, ensure, named};
use crate::limits::MAX_INDEXED;
use crate::reference::filled;
use crate::{Bool, Device, Layout, Result, Tensor};

/// A character of the string is this plus five bits of a number, the lowest first, and plus [`MORE`] if others follow.
const ZERO: u8 = b'0';
const MORE: u8 = 0x20;
/// The bit of a number's last character that is its sign, in two's complement.
const SIGN: u8 = 0x10;
/// The most characters of a number, which hold any difference of two counts.
const MAX_DIGITS: usize = 7;

/// A mask as COCO stores it: the lengths of its runs down the columns. Clear and set runs take turns, a clear one first.
///
/// [`Masks::rle_encode`](crate::Masks::rle_encode) makes it, and [`Tensor::from_rles`] decodes it. Its counts always add
/// up to its size, and only the first may be 0.
#[doc = example!(r#"
let rle = Rle::from_counts([2, 3], [2, 1, 1, 2])?;
assert_eq!(rle.to_compressed()?, "2111");
assert_eq!(Rle::from_compressed([2, 3], "2111")?, rle);
assert!(Rle::from_compressed([2, 3], "211").is_err());
"#)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rle {
    size: [usize; 2],
    counts: Vec<u32>,
}

impl Rle {
    /// Takes the run lengths of a mask of `[height, width]`. Runs that an empty one parts are joined.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless they add up to the size, and `Limit` for more than `i32::MAX` pixels.
    pub fn from_counts(size: [usize; 2], counts: impl IntoIterator<Item: Into<i64>>) -> Result<Self> {
        named("from_counts", || Self::collect(size, counts.into_iter().map(|count| Ok(count.into()))))
    }

    /// Reads the compressed string that pycocotools writes. The memory taken follows the size, however long the text.
    ///
    /// # Errors
    ///
    /// As for [`from_counts`](Self::from_counts), and `InvalidArgument` for text that is no such string.
    pub fn from_compressed(size: [usize; 2], text: impl AsRef<[u8]>) -> Result<Self> {
        let (mut text, mut earlier) = (text.as_ref(), [0; 2]);
        let counts = (0usize..).map_while(|index| {
            let count = (!text.is_empty()).then(|| read_number(&mut text))?;
            Some(count.map(|number| {
                earlier[index % 2] = number + if is_relative(index) { earlier[index % 2] } else { 0 };
                earlier[index % 2]
            }))
        });
        named("from_compressed", || Self::collect(size, counts))
    }

    fn collect(size: [usize; 2], runs: impl Iterator<Item = Result<i64>>) -> Result<Self> {
        let pixels = size[0].saturating_mul(size[1]);
        ensure!(pixels <= MAX_INDEXED, Limit, "a mask of {size:?} has more than {MAX_INDEXED} pixels");
        let (mut counts, mut left) = (vec![0], pixels as i64);
        for (index, count) in runs.enumerate() {
            let count = count?;
            ensure!(count >= 0, InvalidArgument, "run {index} of the RLE has the negative length {count}");
            ensure!(count <= left, InvalidArgument, "the RLE's runs cover more than the {pixels} pixels of {size:?}");
            left -= count;
            let last = counts.len() - 1;
            if last % 2 == index % 2 {
                counts[last] += count as u32;
            } else if count > 0 {
                counts.try_reserve(1)?;
                counts.push(count as u32);
            }
        }
        ensure!(left == 0, InvalidArgument, "the RLE's runs end {left} pixels short of the {pixels} of {size:?}");
        Ok(Self { size, counts })
    }

    /// The mask's height and width.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The lengths of the runs.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The number of set pixels.
    pub fn area(&self) -> usize {
        self.counts.iter().skip(1).step_by(2).map(|&count| count as usize).sum()
    }

    /// The compressed string, as pycocotools writes it. It may hold backslashes, which JSON must escape.
    pub fn to_compressed(&self) -> Result<String> {
        let mut text = String::new();
        for (index, &count) in self.counts.iter().enumerate() {
            text.try_reserve(MAX_DIGITS + self.counts.len() - index)?;
            let base = if is_relative(index) { self.counts[index - 2] } else { 0 };
            write_number(i64::from(count) - i64::from(base), &mut text);
        }
        Ok(text)
    }

    /// Sets this mask's pixels in `pixels`, which are row-major and clear.
    ///
    /// It marks where each column changes, and then carries the changes down, so that it works along rows.
    fn paint(&self, pixels: &mut [bool]) {
        let [height, width] = self.size;
        let (mut end, mut first_row, mut last_row) = (0, height, 0);
        for &[clear, set] in self.counts.as_chunks().0 {
            let start = end + clear as usize;
            end = start + set as usize;
            for x in start / height..end.div_ceil(height) {
                let (top, bottom) = (start.saturating_sub(x * height), end - x * height);
                pixels[top * width + x] = true;
                if bottom < height {
                    pixels[bottom * width + x] = true;
                }
                (first_row, last_row) = (first_row.min(top), last_row.max(bottom.min(height - 1)));
            }
        }
        for y in first_row..last_row {
            let (above, below) = pixels[y * width..].split_at_mut(width);
            below.iter_mut().zip(above).for_each(|(pixel, above)| *pixel ^= *above);
        }
    }
}

/// Whether the string holds a count as its difference from the one two before it.
fn is_relative(index: usize) -> bool {
    index > 2
}

fn read_number(text: &mut &[u8]) -> Result<i64> {
    let mut number = 0;
    for shift in (0..MAX_DIGITS).map(|digit| 5 * digit) {
        let Some(&byte) = text.split_off_first() else { bail!(InvalidArgument, "the RLE ends inside a number") };
        let digit = byte.wrapping_sub(ZERO);
        ensure!(digit < 2 * MORE, InvalidArgument, "'{}' is no character of compressed RLE", byte.escape_ascii());
        number |= i64::from(digit & !MORE) << shift;
        if digit & MORE == 0 {
            return Ok(number - (i64::from(digit & SIGN) << (shift + 1)));
        }
    }
    bail!(InvalidArgument, "a number of the RLE has more than {MAX_DIGITS} characters")
}

fn write_number(mut number: i64, text: &mut String) {
    loop {
        let digit = number as u8 % MORE;
        number >>= 5;
        if number == -i64::from(digit & SIGN != 0) {
            return text.push(char::from(ZERO + digit));
        }
        text.push(char::from(ZERO + MORE + digit));
    }
}

impl<B: Backend> Tensor<B, 3, Bool> {
    /// Decodes masks of one size into `[N, H, W]`. No masks give `[0, 0, 0]`.
    #[doc = example!("
let masks = Tensor::from_rles(&[Rle::from_counts([2, 3], [2, 1, 1, 2])?], &device)?;
assert_eq!(masks.to_vec::<bool>()?, [false, true, true, false, false, true]);
")]
    pub fn from_rles(rles: &[Rle], device: &Device<B>) -> Result<Self> {
        named("from_rles", || {
            let size @ [height, width] = rles.first().map_or([0; 2], Rle::size);
            if let Some(other) = rles.iter().find(|rle| rle.size != size) {
                bail!(Shape, "masks of {size:?} and of {:?} do not make one tensor", other.size);
            }
            let shape = [rles.len(), height, width];
            let len = Layout::contiguous(&shape)?.len();
            let Ok(mut pixels) = bytemuck::try_zeroed_vec(len) else {
                bail!(OutOfMemory, "out of host memory for {len} bytes");
            };
            pixels.chunks_mut((height * width).max(1)).zip(rles).for_each(|(pixels, rle)| rle.paint(pixels));
            Self::from_vec(pixels, shape, device)
        })
    }
}

/// A run ends where a pixel differs from the one above, so the XOR of two rows finds the ends in 64 columns at once.
/// They are found in row-major order, and a counting sort puts them in the order of the columns.
pub(super) fn encode(mask: Bitmap<'_>) -> Result<Rle> {
    let Bitmap { height, width, .. } = mask;
    if height * width == 0 {
        return Ok(Rle { size: [height, width], counts: vec![0] });
    }
    let (changes, mut places) = (changes(mask)?, filled(0u32, width)?);
    let pixels = || changes.iter().flat_map(|&([y, x], bits)| set_bits(bits).map(move |bit| (y, x as usize + bit)));
    pixels().for_each(|(_, x)| places[x] += 1);
    let total = places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
    let mut counts = filled((height * width) as u32, total as usize + 1)?;
    pixels().for_each(|(y, x)| {
        counts[places[x] as usize] = (x * height) as u32 + y;
        places[x] += 1;
    });
    for index in (1..counts.len()).rev() {
        counts[index] -= counts[index - 1];
    }
    Ok(Rle { size: [height, width], counts })
}

/// The pixels that differ from the one before them in column-major order: row by row, the `[y, x]` of each word that has
/// any, and their bits.
fn changes(mask: Bitmap<'_>) -> Result<Vec<([u32; 2], u64)>> {
    let (mut changes, mut carry, columns) = (Vec::new(), 0, (0..mask.width).step_by(64));
    changes.try_reserve(columns.len())?;
    changes.extend(columns.clone().map(|x| {
        let (bottom, inside) = (word(mask.row(mask.height - 1), x), u64::MAX >> (x + 64).saturating_sub(mask.width));
        ([0, x as u32], (word(mask.row(0), x) ^ (bottom << 1 | std::mem::replace(&mut carry, bottom >> 63))) & inside)
    }));
    for y in (1..mask.height).filter(|&y| mask.row(y - 1) != mask.row(y)) {
        let ((above, above_rest), (row, rest)) = (mask.row(y - 1).as_chunks(), mask.row(y).as_chunks());
        changes.try_reserve(columns.len())?;
        let mut note = |index: usize, bits: u64| {
            if bits != 0 {
                changes.push(([y as u32, 64 * index as u32], bits));
            }
        };
        for (index, (&above, &own)) in above.iter().zip(row).enumerate() {
            note(index, u64::from_le_bytes(above) ^ u64::from_le_bytes(own));
        }
        note(row.len(), word(above_rest, 0) ^ word(rest, 0));
    }
    Ok(changes)
}
