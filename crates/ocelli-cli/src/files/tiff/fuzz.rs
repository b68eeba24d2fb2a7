//! A seeded mutation fuzzer for the descriptions of ImageJ, OME and tifffile. `FUZZ_CASES` makes the run longer.

use std::io::Cursor;
use std::panic::catch_unwind;

use anyhow::Result;
use fastrand::Rng;
use tiff::tags::{Tag, Type};

use super::heritage::Field;
use super::{Heritage, read, write};
use crate::files::Request;
use crate::pixels::{Array, Axes, Description, Doubt, Image};

const DESCRIPTIONS: [&str; 7] = [
    "ImageJ=1.54f\nimages=8\nchannels=2\nslices=2\nframes=2\norder=czt\nunit=um\nzunit=nm\nspacing=0.5\n",
    "ImageJ=1.54f\nimages=4\nchannels=3\nslices=4\nmode=composite\n",
    r#"{"shape": [2, 2, 2, 5, 6], "axes": "TZCYX", "spacing": 2.5}"#,
    r#"{"shape": [4, 5, 6, 3], "truncated": true}"#,
    r#"{"shape": [1, 3, 5, 6], "axes": "CSYX"}"#,
    r#"<OME UUID="a"><Pixels DimensionOrder="XYCZT" SizeZ="2" SizeC="2" SizeT="2" PhysicalSizeX="0.5"
        PhysicalSizeZ="3" PhysicalSizeZUnit="nm"><TiffData IFD="4" PlaneCount="4"><UUID>a</UUID></TiffData>
        <TiffData IFD="0" FirstT="1" FirstZ="0" FirstC="0" PlaneCount="4"/></Pixels></OME>"#,
    r#"<OME><Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="3" SizeT="1"/><Pixels DimensionOrder="XYZCT" SizeZ="2"
        SizeC="3" SizeT="1"><TiffData IFD="2" NumPlanes="2"/></Pixels></OME>"#,
];
const STACKS: [(&str, &[usize]); 5] =
    [("YX", &[5, 6]), ("QYX", &[8, 5, 6]), ("QYX", &[4, 5, 6]), ("QYXS", &[4, 5, 6, 3]), ("QSYX", &[4, 3, 5, 6])];
/// The stack that each description fits.
const FITTING: [usize; 7] = [1, 3, 1, 3, 4, 1, 3];
const NUMBERS: &str = "0 1 1 2 2 3 4 5 6 8 -1 0.5 1e999 NaN 4294967296 9223372036854775808 18446744073709551615";
const LETTERS: &str = "XYZCTSQRIz1é";

#[test]
fn a_damaged_description_is_refused_or_names_the_stored_pixels_and_survives_a_round_trip() {
    let cases = std::env::var("FUZZ_CASES").map_or(3_000, |cases| cases.parse().unwrap());
    let mut followed = 0;
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let original = rng.usize(..DESCRIPTIONS.len());
        let stack = STACKS[if rng.u8(..4) > 0 { FITTING[original] } else { rng.usize(..STACKS.len()) }];
        let (text, planes_first) = (damaged(DESCRIPTIONS[original], rng), rng.bool());
        let outcome = catch_unwind(|| check(&text, stack, Request { page: None, planes_first }).unwrap());
        followed += u64::from(outcome.unwrap_or_else(|_| panic!("{stack:?} with {}", text.escape_ascii())));
    }
    assert!(followed > cases / 10, "only {followed} descriptions were followed");
}

/// A description with a few words changed, mostly for others of their kind.
fn damaged(original: &str, rng: &mut Rng) -> Vec<u8> {
    let words = |text: &str| -> Vec<Vec<u8>> {
        text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).map(Vec::from).collect()
    };
    let (mut text, others) = (words(original), words(rng.choice(DESCRIPTIONS).unwrap()));
    for _ in 0..rng.usize(1..12) {
        let (at, number) = (rng.usize(..text.len()), rng.choice(Vec::from_iter(NUMBERS.split(' '))).unwrap());
        let word = &mut text[at];
        match rng.u8(..64) {
            0 => word.clear(),
            1 => word.push(rng.u8(..)),
            2 => word.extend(rng.choice(&others).unwrap()),
            3 => *word = word.repeat(rng.usize(2..300)),
            4..16 if word == b"," => word.extend(format!("{number},").bytes()),
            _ if word.first().is_some_and(u8::is_ascii_digit) => *word = number.into(),
            _ if word.len() > 2 && word.iter().all(|&byte| LETTERS.as_bytes().contains(&byte)) => {
                let (at, letter) = (rng.usize(..word.len()), rng.choice(Vec::from_iter(LETTERS.chars())).unwrap());
                word.splice(at..at + rng.usize(..2), letter.to_string().repeat(rng.usize(..2)).into_bytes());
            }
            _ => {}
        }
    }
    text.concat()
}

/// Reads a stack with this description. Returns whether that gave it other axes.
fn check(text: &[u8], (letters, shape): (&str, &[usize]), request: Request) -> Result<bool> {
    let stored = Vec::from_iter(0..shape.iter().product::<usize>() as u16);
    let field = Field { tag: Tag::ImageDescription, kind: Type::ASCII, bytes: [text, &[0]].concat() };
    let heritage = Some(Heritage { tags: vec![field], ..Heritage::default() });
    let description = Description { axes: Axes::new(letters), heritage, ..Description::default() };
    let Ok(image) = read(saved(&Image { array: Array::new(stored.clone(), shape)?, description })?, request) else {
        return Ok(false);
    };

    let (shape, named, mut values) = contents(&image)?;
    let count = |letter| named.matches(letter).count();
    assert_eq!((named.len(), count('Y'), count('X')), (shape.len(), 1, 1), "the axes are {named}");
    assert!(['Z', 'C', 'S'].map(count).iter().all(|&count| count <= 1), "the axes are {named}");
    if !matches!(image.description.doubt, Some(Doubt::Misleading(_))) {
        assert_eq!(contents(&read(saved(&image)?, request)?)?, contents(&image)?);
    }
    values.sort_unstable();
    assert_eq!(values, stored);
    Ok(named.contains(['Z', 'C', 'T']))
}

fn saved(image: &Image) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    write(image, &mut file)?;
    Ok(file.into_inner())
}

fn contents(image: &Image) -> Result<(Vec<usize>, String, Vec<u16>)> {
    let values = image.array.samples()?.as_slice()?.to_vec();
    Ok((image.array.shape().into(), image.description.axes.letters().into(), values))
}
