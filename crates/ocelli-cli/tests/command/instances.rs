//! `split` cuts touching objects apart, and `measure` tabulates labels that were made elsewhere.

use crate::folder::{Folder, drawn};
use crate::tiffs::Tiff;

/// The ellipses with these centres and half axes (x, y), in a picture that is 40 high and 100 wide.
fn ellipses(shapes: &[[i32; 4]]) -> Vec<u8> {
    let holds =
        |at: i32, [x, y, a, b]: [i32; 4]| ((at % 100 - x) * b).pow(2) + ((at / 100 - y) * a).pow(2) <= (a * b).pow(2);
    (0..4000).map(|at| shapes.iter().position(|&shape| holds(at, shape)).map_or(0, |index| index as u8 + 1)).collect()
}

const DISKS_AND_ELLIPSE: [[i32; 4]; 3] = [[14, 20, 11, 11], [31, 20, 11, 11], [72, 20, 20, 10]];

#[test]
fn split_cuts_two_overlapping_disks_in_two_and_leaves_an_ellipse_whole() {
    let (folder, shapes) = (Folder::new(), ellipses(&DISKS_AND_ELLIPSE));
    folder.save("a.npy", &[40, 100], &shapes);
    assert!(folder.run("label a.npy").contains("2 components"));
    assert!(folder.run("split a.npy -o labels.npy --stats stats.csv --overlay found.png").contains("3 objects"));
    let side = |at: usize| 1 + i32::from(at % 100 > 22) + i32::from(at % 100 > 45);
    let want: Vec<i32> = (0..4000).map(|at| i32::from(shapes[at] > 0) * side(at)).collect();
    assert_eq!(folder.load::<i32>("labels.npy").1, want);
    assert_eq!((folder.text("stats.csv").lines().count(), folder.pixels::<u8>("found.png").0), (4, vec![40, 100, 3]));
    assert!(folder.run("split a.npy --min-distance 18").contains("2 objects"));
    assert!(folder.run("split a.npy --min-area 500").contains("1 object "));
}

#[test]
fn split_gives_a_component_without_a_peak_a_label_of_its_own() {
    let folder = Folder::new();
    folder.save("a.npy", &[5, 7], &drawn::<u8>("....... .111..1 .111... .111..1 ......."));
    assert_eq!(folder.result::<i32>("split a.npy").1, drawn::<i32>("....... .111..2 .111... .111..3 ......."));
}

#[test]
fn split_by_value_cuts_where_values_meet_and_within_each() {
    let (folder, shapes) = (Folder::new(), ellipses(&[[50, 20, 11, 11], [14, 20, 11, 11], [31, 20, 11, 11]]));
    folder.save("a.npy", &[40, 100], &Vec::from_iter(shapes.iter().map(|&shape| shape.min(2))));
    let labels = folder.result::<i32>("split a.npy --by-value").1;
    assert_eq!([14, 31, 50].map(|x| labels[2000 + x]), [1, 2, 3]);
    assert!(labels.iter().zip(shapes).all(|(&label, shape)| (label == 3) == (shape == 1) && label <= 3));
}

#[test]
fn split_takes_a_stack_as_a_volume_if_the_spacing_has_three_steps() {
    let folder = Folder::new();
    folder.save("a.npy", &[2, 40, 100], &ellipses(&DISKS_AND_ELLIPSE).repeat(2));
    assert!(folder.run("split a.npy").contains("6 objects in 2 images"));
    assert!(folder.run("split a.npy --spacing 1,1,4").contains("3 objects in [2, 40, 100]"));
}

#[test]
fn measure_keeps_the_ids_of_a_u32_tiff_and_takes_an_id_in_pieces_as_one() {
    let folder = Tiff::new([2, 3, 1], &[4_000_000_000u32, 7, 4_000_000_000, 0, 7, 0]).saved();
    let table = "label,area,centroid-0,centroid-1,euler_number\n7,2,0.5,1,1\n4000000000,2,0,1,2\n";
    assert_eq!(folder.run("measure a.tif --properties label,area,centroid,euler_number"), table);
    assert!(folder.run("measure a.tif -o table.csv --overlay found.png").contains("2 regions in [2, 3]"));
    assert!(folder.text("table.csv").starts_with("label,area,bbox-0,bbox-1,bbox-2,bbox-3,centroid-0"));
    assert_eq!(folder.pixels::<u8>("found.png").0, [2, 3, 3]);
    assert_eq!(folder.run("measure a.tif --spacing 3,5 --properties centroid"), "centroid-0,centroid-1\n2.5,3\n0,3\n");
}

#[test]
fn measure_finds_the_channels_of_an_image_and_takes_no_missing_value_for_data() {
    let folder = Tiff::new([1, 3, 1], &[1u8, 3, 9]).nodata("9").saved();
    folder.save("labels.npy", &[1, 3], &[5.0f32, 5.0, 6.0]);
    folder.save("last.npy", &[1, 3, 2], &[1u8, 10, 3, 30, 9, 90]);
    folder.save("first.npy", &[2, 1, 3], &[1u8, 3, 9, 10, 30, 90]);
    let means = |image| folder.run(&format!("measure labels.npy --image {image} --properties intensity_mean"));
    assert_eq!(means("a.tif"), "intensity_mean\n2\nNaN\n");
    for image in ["last.npy --overlay found.png", "first.npy --overlay found.png"] {
        assert_eq!(means(image), "intensity_mean-0,intensity_mean-1\n2,20\n9,90\n");
    }
    folder.refuse("measure first.npy --image a.tif", 1, &["a.tif", "[1, 3]", "[2, 1, 3]"]);
}

#[test]
fn measure_takes_a_stack_as_a_volume_unless_it_is_called_a_batch() {
    let folder = Folder::new();
    folder.save("a.npy", &[2, 1, 3], &drawn::<u8>("44. ..4"));
    assert_eq!(folder.run("measure a.npy --properties label,area"), "label,area\n4,3\n");
    assert_eq!(folder.run("measure a.npy --axes NYX --properties area"), "image,area\n0,2\n1,1\n");
    folder.refuse("measure a.npy --properties perimeter", 1, &["a.npy", "2-D"]);
    folder.save("narrow.npy", &[2, 5, 5, 2], &[[3u8; 50], [8; 50]].concat());
    let table = folder.run("measure narrow.npy --axes NZYX --image narrow.npy --properties intensity_max");
    assert_eq!(table, "image,intensity_max\n0,3\n1,8\n");
}

#[test]
fn measure_refuses_values_that_are_no_ids() {
    let folder = Tiff::new([1, 1, 3], &[1u8, 2, 3]).photometric(2).saved();
    folder.refuse("measure a.tif", 1, &["a.tif", "--channel"]);
    folder.save("negative.npy", &[1, 2], &[3i16, -1]);
    folder.refuse("measure negative.npy", 1, &["negative.npy", "negative id -1"]);
    folder.save("fraction.npy", &[1, 2], &[3.0f32, 0.5]);
    folder.refuse("measure fraction.npy", 1, &["fraction.npy", "0.5"]);
}
