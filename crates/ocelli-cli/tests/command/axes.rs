//! A file's axes are followed, and where they are in doubt the refusal names the flag that settles them.

use tiff::tags::Tag;

use crate::folder::{Folder, drawn, mask};
use crate::tiffs::{Tiff, ome};

/// Planes of 1x3 for two times, two slices and two channels. Each time has one object, which spans both.
fn plane([time, slice, channel]: [usize; 3]) -> [u8; 3] {
    let mut row = [0; 3];
    row[2 * time] = u8::from(slice == channel);
    row
}

/// The planes in an order, where `bits` says which bit of a page's number is its time, slice and channel.
fn hyperstack(bits: [usize; 3]) -> Tiff {
    let pages: Vec<u8> = (0..8).flat_map(|page| plane(bits.map(|bit| page >> bit & 1))).collect();
    Tiff::new([1, 3, 1], &pages)
}

fn ome_hyperstack(order: &str, data: &str) -> String {
    ome(&format!(r#"DimensionOrder="{order}" SizeX="3" SizeY="1" SizeZ="2" SizeC="2" SizeT="2""#), data)
}

#[test]
fn channels_are_channels_times_a_batch_and_slices_depth() {
    let (time_first, slice_first) = ("1.. 1.. ..1 ..1", "1.. ..1 1.. ..1");
    let shuffled: String = (0..8)
        .map(|at| {
            format!(r#"<TiffData IFD="{at}" FirstT="{}" FirstZ="{}" FirstC="{}"/>"#, at & 1, at >> 1 & 1, at >> 2)
        })
        .collect();
    for (bits, description, want) in [
        ([2, 1, 0], "ImageJ=1.54f\nimages=8\nchannels=2\nslices=2\nframes=2\n".into(), time_first),
        ([2, 1, 0], ome_hyperstack("XYCZT", "<TiffData/>"), time_first),
        ([0, 1, 2], ome_hyperstack("XYTZC", r#"<TiffData IFD="0" PlaneCount="8"/>"#), slice_first),
        ([0, 1, 2], ome_hyperstack("XYCZT", &shuffled), time_first),
        ([0, 2, 1], r#"{"shape": [2, 2, 2, 1, 3], "axes": "ZCTYX"}"#.into(), slice_first),
    ] {
        let folder = hyperstack(bits).description(&description).saved();
        let want = (vec![2, 2, 1, 3], drawn::<i32>(want));
        assert_eq!(folder.result("label a.tif --connectivity 6"), want, "{description}");
        assert!(folder.run("label a.tif --connectivity 6 -o b.tif").starts_with("2 components in 2 images"));
        // The results have the axes too.
        folder.run("morph erode a.tif --kernel box:1x1x1 -o c.tif");
        for name in ["b.tif", "c.tif"] {
            assert_eq!(folder.result(&format!("label {name} --connectivity 6")), want, "{description}");
            assert_eq!(folder.description(name)[..6], description[..6]);
        }
    }
}

#[test]
fn times_are_not_joined_in_depth() {
    let rings = drawn::<u8>(&"111 1.1 111 ".repeat(2));
    let folder = Tiff::new([3, 3, 1], &rings).description("ImageJ=1.54f\nimages=2\nframes=2\n").saved();
    assert_eq!(folder.result::<bool>("fill-holes a.tif").1, [true; 18]);
    folder.refuse("label a.tif --connectivity 26", 1, &["no depth", "--axes"]);
    assert_eq!(folder.result::<u8>("morph erode a.tif --kernel box:1x1x3 --axes ZYX").1, rings);
}

#[test]
fn a_description_that_does_not_fit_the_pages_is_refused() {
    let z_twice = &ome_hyperstack("XYZZT", "<TiffData/>");
    for description in
        ["ImageJ=1.54f\nchannels=3\nslices=2\n", r#"{"shape": [3, 1, 3]}"#, "<OME><broken></OME>", z_twice]
    {
        let folder = hyperstack([2, 1, 0]).description(description).saved();
        folder.refuse("label a.tif", 1, &["does not fit", "--axes", "[8, 1, 3]"]);
        assert_eq!(folder.result::<i32>("label a.tif --axes NYX").0, [8, 1, 3]);
    }
    // One page has only one reading.
    let turned = Tiff::new([2, 3, 1], &[1u8; 6]).description(r#"{"shape": [3, 2]}"#).saved();
    assert_eq!(turned.pixels::<u8>("a.tif").0, [2, 3]);
}

#[test]
fn the_tags_of_a_page_that_was_cut_out_of_a_stack_are_not_read_as_further_pages() {
    for description in ["ImageJ=1.54f\nimages=4\nslices=4\n", r#"{"shape": [4, 2, 3], "truncated": true}"#] {
        let page = Tiff::new([2, 3, 1], &[1u8; 6]).description(description).saved();
        assert_eq!(page.pixels::<u8>("a.tif"), (vec![2, 3], vec![1; 6]));
    }
}

#[test]
fn colour_planes_may_be_slices_unless_the_axes_are_named() {
    let slices = drawn::<u8>("1.. ... ... ..1");
    let planes = || {
        let tiff = Tiff::new([1, 3, 4], &slices).photometric(2).tag(Tag::ExtraSamples, 2u16);
        tiff.tag(Tag::PlanarConfiguration, 2u16)
    };
    let (folder, want) = (planes().description(r#"{"shape": [4, 1, 3]}"#).saved(), drawn::<i32>("1.. ... ... ..2"));
    folder.refuse("label a.tif", 1, &["--axes", "[4, 1, 3]"]);
    assert_eq!(folder.result("label a.tif --axes ZYX --connectivity 6"), (vec![4, 1, 3], want.clone()));
    assert_eq!(folder.result("label a.tif --axes CYX"), (vec![1, 3], drawn::<i32>("1.2")));
    let named = planes().description(r#"{"shape": [4, 1, 3], "axes": "ZYX"}"#).saved();
    assert_eq!(named.result("label a.tif --connectivity 6"), (vec![4, 1, 3], want));

    let plain = planes().saved();
    assert_eq!(plain.result("label a.tif"), (vec![1, 3], drawn::<i32>("1..")));
    plain.run("morph erode a.tif --kernel rect:1x1 -o b.tif");
    assert_eq!(plain.pixels("b.tif"), (vec![1, 3, 4], drawn::<u8>("1... .... ...1")));
    assert_eq!(plain.pixels("b.tif --axes ZYX"), (vec![4, 1, 3], slices.clone()));
}

#[test]
fn one_of_pages_that_differ_is_picked() {
    let folder = Tiff::new([1, 4, 1], &[1u8; 4]).then(Tiff::new([1, 3, 1], &drawn::<u8>("1.1"))).saved();
    folder.refuse("label a.tif", 1, &["page 1", "--page"]);
    assert_eq!(folder.result::<i32>("label a.tif --page 0").1, [1; 4]);
    assert_eq!(folder.result::<i32>("label a.tif --page 1").1, [1, 0, 2]);
    folder.refuse("label a.tif --page 2", 1, &["2 pages"]);
    folder.fetch("stack-of-one-directory.tif");
    assert_eq!(folder.pixels::<u16>("stack-of-one-directory.tif --page 1").1[..2], [300, 1200]);
}

#[test]
fn an_array_that_may_end_in_colour_is_refused_unless_it_is_said_to_be_a_volume() {
    let folder = Folder::new();
    folder.save("a.npy", &[5, 5, 2], &[true; 50]);
    folder.save("batch.npy", &[1, 5, 5, 2], &[true; 50]);
    for command in ["label", "distance", "fill-holes"] {
        folder.refuse(&format!("{command} a.npy"), 1, &["--axes", "YXC"]);
    }
    for command in ["label --connectivity 6", "distance --spacing 1,1,1", "morph erode --kernel ball:1"] {
        folder.run(&format!("{command} a.npy"));
        folder.refuse(&format!("{command} batch.npy"), 1, &["--axes"]);
    }
    assert_eq!(folder.result("label a.npy --axes YXC"), (vec![5, 5], vec![1; 25]));
    assert_eq!(folder.result::<bool>("morph erode a.npy --kernel disk:1").0, [5, 5, 2]);
}

#[test]
fn narrow_images_and_volumes_work_once_their_axes_are_named() {
    let folder = Folder::new();
    folder.save("a.npy", &[5, 5, 2], &[true; 50]);
    assert!(folder.run("label a.npy --axes NYX").starts_with("5 components"));
    assert_eq!(folder.result("fill-holes a.npy --axes NYX"), (vec![5, 5, 2], vec![true; 50]));

    folder.save("a.npy", &[2, 5, 5, 1], &[[7u8; 25], [9; 25]].concat());
    let labels = folder.result("label a.npy --axes NZYX --connectivity 6 --by-value --stats a.csv");
    assert_eq!(labels, (vec![2, 5, 5, 1], vec![1; 50]));
    assert!(folder.text("a.csv").ends_with("\n0,1,25,0,0,0,4,0,2,0,4,2,7\n1,1,25,0,0,0,4,0,2,0,4,2,9\n"));
    assert_eq!(folder.result("distance a.npy --axes NZYX"), (vec![2, 5, 5, 1], vec![f32::INFINITY; 50]));
}

#[test]
fn one_slice_may_be_an_image_or_a_volume() {
    let (folder, ring) = (Folder::new(), mask("111 1.1 111"));
    folder.save("a.npy", &[1, 3, 3], &ring);
    folder.refuse("fill-holes a.npy", 1, &["--axes"]);
    folder.refuse("distance a.npy", 1, &["--axes"]);
    assert_eq!(folder.result::<bool>("fill-holes a.npy --axes NYX").1, [true; 9]);
    assert_eq!(folder.result::<bool>("fill-holes a.npy --axes ZYX").1, ring);
    assert_eq!(folder.result::<f32>("distance a.npy --spacing 2,3,1").1[3..6], [2.0, 0.0, 2.0]);
}

#[test]
fn a_models_layout_needs_its_channels_said() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 2, 1, 5], &drawn::<u8>("..7.. 5...."));
    folder.refuse("morph dilate a.npy --kernel rect:3x3", 1, &["--channels", "--axes"]);
    for flag in ["--channels first", "--axes NCYX"] {
        let line = format!("morph dilate a.npy --kernel rect:3x3 {flag}");
        assert_eq!(folder.result(&line), (vec![1, 2, 1, 5], drawn::<u8>(".777. 55...")));
        assert_eq!(folder.result(&format!("{line} --channel 1")), (vec![1, 1, 5], drawn::<u8>("55...")));
    }
}

#[test]
fn axes_may_have_any_order_and_rank() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 1, 1, 3, 2], &drawn::<u8>(".1 .. 1."));
    folder.refuse("label a.npy", 1, &["--axes"]);
    folder.refuse("label a.npy --axes YX", 1, &["--axes", "[1, 1, 1, 3, 2]"]);
    assert_eq!(folder.result("label a.npy --axes NNZXY"), (vec![1, 1, 1, 3, 2], drawn::<i32>(".2 .. 1.")));
    assert_eq!(folder.result("label a.npy --axes nnyxc"), (vec![1, 1, 1, 3], drawn::<i32>("1.2")));
    for letters in ["HW", "YXX", "CCYX", "ZY"] {
        folder.refuse(&format!("label a.npy --axes {letters}"), 2, &["--axes"]);
    }
}
