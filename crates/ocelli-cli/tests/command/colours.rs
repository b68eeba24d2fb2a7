//! Display tables, palettes, bands and alpha: the stored values are the data.

use std::fs::File;
use std::io::BufReader;

use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

use crate::folder::{Folder, drawn};
use crate::tiffs::{Tiff, ome};

const CLASSES: [[u8; 3]; 4] = [[0, 0, 0], [128, 0, 0], [0, 128, 0], [128, 128, 0]];

fn png_encoder(folder: &Folder, width: u32, colour: png::ColorType) -> png::Encoder<'static, File> {
    let mut encoder = png::Encoder::new(File::create(folder.path("a.png")).unwrap(), width, 1);
    encoder.set_color(colour);
    encoder
}

/// A folder with one row of four 2-bit `indices` as `a.png`, `a.gif`, `a.bmp` and `a.tif`. Index 0 is transparent.
fn indexed(indices: [u8; 4], colours: [[u8; 3]; 4]) -> Folder {
    let folder = Tiff::new([1, 4, 1], &indices).palette(&colours.map(|colour| colour.map(u16::from))).saved();
    let mut encoder = png_encoder(&folder, 4, png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Two);
    encoder.set_palette(colours.concat());
    encoder.set_trns(vec![0]);
    let packed = indices.iter().fold(0, |byte, index| byte << 2 | index);
    encoder.write_header().unwrap().write_image_data(&[packed]).unwrap();

    let mut encoder = gif::Encoder::new(Vec::new(), 4, 1, colours.as_flattened()).unwrap();
    encoder.write_frame(&gif::Frame::from_indexed_pixels(4, 1, indices, Some(0))).unwrap();
    folder.write("a.gif", encoder.into_inner().unwrap());

    // The file's size and where its pixels start; the header's size, the picture's, 1 plane of 4 bits, and 4 colours.
    let header = [74u32, 0, 70, 40, 4, 1, 4 << 16 | 1, 0, 0, 0, 0, 4, 0].map(u32::to_le_bytes).concat();
    let table = colours.map(|[red, green, blue]| [blue, green, red, 0]).concat();
    let row = [indices[0] << 4 | indices[1], indices[2] << 4 | indices[3], 0, 0];
    folder.write("a.bmp", [b"BM", &header[..], &table, &row].concat());
    folder
}

const INDEXED: [&str; 4] = ["a.png", "a.gif", "a.bmp", "a.tif"];

#[test]
fn morph_asks_what_a_palette_is_and_writes_indices_with_it() {
    let folder = indexed([0, 1, 2, 0], CLASSES);
    for name in INDEXED {
        let dilate = format!("morph dilate {name} --kernel rect:3x1");
        folder.refuse(&dilate, 1, &["--palette"]);
        assert_eq!(folder.result::<u8>(&format!("{dilate} --palette colours --channel 0")).1, [128, 128, 128, 0]);
        for result in ["b.png", "b.bmp", "b.tif"] {
            folder.run(&format!("{dilate} --palette indices -o {result}"));
            assert_eq!(folder.pixels::<u8>(&format!("{result} --palette indices")).1, [1, 2, 2, 2], "{name}");
            assert_eq!(folder.pixels::<u8>(&format!("{result} --channel 1")).1, [0, 128, 128, 128], "{name}");
        }
        folder.refuse(&format!("{dilate} --palette indices -o b.pgm"), 1, &["palette", ".png"]);
    }
    folder.run("morph erode a.gif --kernel rect:1x1 --palette indices -o b.png");
    let written = png::Decoder::new(BufReader::new(File::open(folder.path("b.png")).unwrap())).read_info().unwrap();
    assert_eq!(written.info().palette.as_deref(), Some(CLASSES.as_flattened()));
    assert_eq!(written.info().trns.as_deref(), Some(&[0, 255, 255, 255][..]));
}

#[test]
fn a_grey_palette_is_a_grey_picture() {
    let folder = indexed([0, 1, 2, 3], [[9; 3], [200; 3], [0; 3], [50; 3]]);
    for name in ["a.bmp", "a.tif"] {
        assert_eq!(folder.pixels::<u8>(name), (vec![1, 4], vec![9, 200, 0, 50]), "{name}");
    }
}

#[test]
fn a_mask_with_a_palette_is_taken_only_where_the_reading_is_clear() {
    let agreeing = indexed([1, 2, 0, 3], CLASSES);
    let differing = indexed([0, 1, 2, 3], [[255; 3], [0; 3], [0, 0, 9], [0, 0, 9]]);
    for name in INDEXED {
        assert_eq!(agreeing.result::<i32>(&format!("label {name}")).1, drawn::<i32>("11.2"), "{name}");
        differing.refuse(&format!("label {name}"), 1, &["--palette"]);
        for (flags, want) in [
            ("--palette indices", ".111"),
            ("--palette colours", "1.22"),
            ("--threshold 100", "1..."),
            ("--by-value", ".123"),
            ("--by-value --palette colours", "1.22"),
        ] {
            assert_eq!(
                differing.result::<i32>(&format!("label {name} {flags}")).1,
                drawn::<i32>(want),
                "{name} {flags}"
            );
        }
    }
    for name in ["a.png", "a.gif"] {
        assert_eq!(differing.result::<i32>(&format!("label {name} --channel alpha")).1, drawn::<i32>(".111"));
    }
}

#[test]
fn a_described_file_has_its_stored_values_and_any_other_is_as_it_is_shown() {
    let stored = || Tiff::new([1, 3, 1], &[0u8, 1, 255]);
    let pixels = ome(r#"DimensionOrder="XYCZT" SizeX="3" SizeY="1" SizeZ="1" SizeC="1" SizeT="1""#, "");
    for description in ["ImageJ=1.54f\n", &pixels, r#"{"shape": [1, 3]}"#] {
        assert_eq!(stored().photometric(0).description(description).saved().pixels::<u8>("a.tif").1, [0, 1, 255]);
    }
    for description in ["ImageJ=1.54f\n", &pixels] {
        let folder = stored().palette(&[[9, 0, 0], [0, 9, 0]]).description(description).saved();
        assert_eq!(folder.pixels::<u8>("a.tif").1, [0, 1, 255]);
    }
    assert_eq!(stored().photometric(0).description("A scan").saved().pixels::<u8>("a.tif").1, [255, 254, 0]);
}

#[test]
fn white_is_zero_is_inverted_in_pages_of_any_size() {
    for len in [256, 257, 65_536, 65_537] {
        let (bytes, words): (Vec<u8>, Vec<u16>) = (0..len).map(|at| (at as u8, at as u16)).unzip();
        let shown = Tiff::new([1, len, 1], &bytes).photometric(0).saved().pixels::<u8>("a.tif").1;
        assert!(shown.into_iter().eq(bytes.iter().map(|byte| !byte)), "{len} bytes");
        let shown = Tiff::new([1, len, 1], &words).photometric(0).saved().pixels::<u16>("a.tif").1;
        assert!(shown.into_iter().eq(words.iter().map(|word| !word)), "{len} words");
    }
}

#[test]
fn a_grey_of_exactly_a_half_is_rounded_up() {
    let folder = Tiff::new([1, 2, 3], &[0u8, 12, 4, 0, 12, 3]).photometric(2).saved();
    assert_eq!(folder.result::<i32>("label a.tif --threshold 7").1, [1, 0]);
}

#[test]
fn bands_are_kept_and_only_what_the_file_calls_alpha_is_alpha() {
    let bands = || Tiff::new([1, 2, 5], &[0u8, 0, 0, 7, 0, 1, 2, 3, 0, 9]).photometric(2);
    for (extra, want) in [([0u16, 0], [7, 9, 7, 9]), ([2, 0], [7, 9, 0, 9]), ([0, 1], [7, 0, 7, 9])] {
        let folder = bands().tag(Tag::ExtraSamples, &extra[..]).saved();
        folder.run("morph dilate a.tif --kernel rect:3x1 -o b.tif");
        assert_eq!(folder.pixels::<u8>("b.tif").1, [&[1, 2, 3], &want[..2], &[1, 2, 3], &want[2..]].concat());
        assert_eq!(folder.tag("b.tif", Tag::ExtraSamples), folder.tag("a.tif", Tag::ExtraSamples));
    }
    assert_eq!(bands().tag(Tag::ExtraSamples, &[0u16, 0][..]).saved().result::<i32>("label a.tif").1, [1, 1]);
    assert_eq!(bands().tag(Tag::ExtraSamples, &[2u16, 0][..]).saved().result::<i32>("label a.tif").1, [0, 1]);

    let folder = Folder::new();
    folder.save("a.npy", &[1, 1, 4], &[1u8, 2, 3, 4]);
    folder.run("morph erode a.npy --kernel rect:1x1 -o a.tif");
    assert_eq!(folder.tag("a.tif", Tag::ExtraSamples), Some(Value::Short(0)));
    folder.refuse("morph erode a.npy --kernel rect:1x1 -o a.png", 1, &["alpha", ".tif"]);
}

#[test]
fn a_mask_that_lies_in_alpha_is_refused_until_a_channel_is_named() {
    let folder = Folder::new();
    let encoder = png_encoder(&folder, 3, png::ColorType::GrayscaleAlpha);
    encoder.write_header().unwrap().write_image_data(&[90, 255, 90, 0, 90, 255]).unwrap();
    for call in ["label", "label --by-value", "distance --threshold 100", "fill-holes"] {
        folder.refuse(&format!("{call} a.png"), 1, &["--channel alpha"]);
    }
    assert_eq!(folder.result::<i32>("label a.png --channel alpha").1, [1, 0, 2]);
    assert_eq!(folder.result::<i32>("label a.png --channel 0").1, [1, 1, 1]);
    folder.refuse("label a.png --channel 2", 1, &["2 channels"]);
    folder.fetch("rgb.bmp");
    folder.refuse("label rgb.bmp --channel alpha", 1, &["no alpha"]);
}

#[test]
fn lossy_data_is_a_mask_only_with_a_threshold() {
    let folder = Folder::new();
    for name in ["exif-2.jpg", "jpeg-tiled.tif", "lossy.webp"] {
        folder.fetch(name);
        for call in ["label", "label --by-value", "distance --channel 1", "fill-holes --invert"] {
            folder.refuse(&format!("{call} {name}"), 1, &["--threshold"]);
        }
        assert!(folder.run(&format!("label {name} --threshold 5")).starts_with("1 component"));
    }
}

#[test]
fn an_animation_is_not_taken_for_its_first_frame() {
    let folder = Folder::new();
    let mut encoder = png_encoder(&folder, 1, png::ColorType::Grayscale);
    encoder.set_animated(2, 0).unwrap();
    let (mut png, mut gif) = (encoder.write_header().unwrap(), gif::Encoder::new(Vec::new(), 1, 1, &[0; 6]).unwrap());
    for value in [0, 1] {
        png.write_image_data(&[value]).unwrap();
        gif.write_frame(&gif::Frame::from_indexed_pixels(1, 1, [value], None)).unwrap();
    }
    png.finish().unwrap();
    folder.write("a.gif", gif.into_inner().unwrap());
    folder.fetch("animated.webp");
    for name in ["a.png", "a.gif", "animated.webp"] {
        folder.refuse(&format!("label {name}"), 1, &["animation", "frames"]);
    }
}

#[test]
fn the_table_by_value_gives_each_components_value() {
    let values = |folder: &Folder, input: &str| -> Vec<String> {
        folder.run(&format!("label {input} --by-value --stats a.csv"));
        folder.text("a.csv").lines().map(|row| row.rsplit(',').next().unwrap().into()).collect()
    };
    let folder = indexed([2, 0, 1, 1], CLASSES);
    assert_eq!(values(&folder, "a.png"), ["value", "2", "1"]);
    assert_eq!(values(&folder, "a.png --palette colours"), ["value", "0 128 0", "128 0 0"]);
    folder.save("a.npy", &[2, 1, 4], &[41.0, 0.0, -7.0, -7.0, f64::NAN, 5e9, 5e9, 5e9 + 1.0]);
    assert_eq!(values(&folder, "a.npy"), ["value", "41", "-7", "5000000000", "5000000001"]);
    assert_eq!(values(&folder, "a.npy --min-area 2"), ["value", "-7", "5000000000"]);
    folder.save("a.npy", &[1, 1], &[true]);
    assert_eq!(values(&folder, "a.npy"), ["value", "1"]);
}
