//! Exit codes, messages, and what a failure leaves behind.

#[cfg(unix)]
use std::{
    io::Read,
    process::{Command, Stdio},
};

use crate::folder::{Folder, mask};

#[test]
fn a_call_that_is_wrong_whatever_the_files_hold_exits_2() {
    let folder = Folder::new();
    for (line, mention) in [
        ("label a.npy --connectivity 5", "26"),
        ("label a.npy --by-value --invert", "--invert"),
        ("label a.npy --threshold nan", "otsu"),
        ("label a.npy -o labels.jpg", "JPEG"),
        ("label a.npy -o labels.txt", ".npy"),
        ("label a.npy --overlay a.json", ".png"),
        ("label a.npy -o a.png --overlay a.png", "a.png"),
        ("label a.npy --threads 0", "--threads"),
        ("label a.npy --time 0", "--time"),
        ("label a.npy --backend metal", "cuda"),
        ("morph erode a.npy --kernel star:3", "disk:R"),
        ("morph erode a.npy --kernel rect:0x3", "rect:0x3"),
        ("morph erode a.npy --kernel box:1000x1000x1000", "cells"),
        ("morph erode a.npy --kernel disk:18446744073709551615", "cells"),
        ("morph erode a.npy --kernel rect:3x3 --anchor 3,0", "--anchor"),
        ("morph erode a.npy --kernel rect:3x3 --anchor 1,1,1", "--anchor"),
        ("morph erode a.npy --kernel rect:3x3 --iterations 999999999", "--iterations"),
        ("morph erode a.npy --kernel rect:3x3 --border wrap --border-value 1", "--border-value"),
        ("nms a.npy --iou 1.5", "--iou"),
        ("nms a.npy --score nan", "--score"),
        ("nms a.npy -o kept.json", ".npy"),
        ("nms a.json --format rotated", "xywh"),
        ("nms a.npy --angles degrees", "rotated"),
        ("label a.npy --channel red", "alpha"),
        ("label a.npy -o labels.npz", ".npy"),
        ("distance a.npy --spacing 1,0", "--spacing"),
        ("distance a.npy --spacing 1", "--spacing"),
        ("distance a.npy -o a.png", ".tif"),
        ("split a.npy --connectivity 8 --spacing 1,1,2", "--connectivity"),
        ("split a.npy -o a.png --overlay a.png", "a.png"),
        ("measure a.npy --properties area,colour", "solidity"),
        ("measure a.npy --properties intensity_max", "--image"),
        ("measure a.npy -o table.npy", "CSV"),
    ] {
        folder.refuse(line, 2, &[mention]);
    }
}

#[test]
fn an_input_that_does_not_fit_the_operation_exits_1_and_is_named() {
    let folder = Folder::new();
    folder.refuse("label absent.png", 1, &["absent.png"]);
    folder.save("line.npy", &[3], &mask("1.1"));
    folder.refuse("label line.npy", 1, &["line.npy", "[3]"]);
    folder.save("rows.npy", &[1, 6], &[0.0f32, 0.0, 1.0, 1.0, 0.9, 2.5]);
    folder.refuse("label rows.npy --by-value", 1, &["rows.npy", "f32"]);
    folder.refuse("nms rows.npy", 1, &["rows.npy", "2.5", "whole"]);
    folder.refuse("distance rows.npy --spacing 1,1,1", 1, &["rows.npy", "--spacing"]);
    folder.save("bytes.npy", &[1, 3], &[0u8; 3]);
    folder.refuse("nms bytes.npy", 1, &["bytes.npy", "[1, 3]"]);
    folder.refuse("morph erode rows.npy --kernel bytes.npy", 1, &["bytes.npy", "cell"]);
    folder.refuse("morph erode bytes.npy --kernel disk:1 --border-value 300", 1, &["bytes.npy", "300", "u8"]);
    folder.assemble("complex.npy", 1, "<c8", "False", "(1, 1)", &[0; 8]);
    folder.refuse("label complex.npy", 1, &["complex.npy", "c8"]);
    folder.write("notes.txt", "no picture");
    folder.refuse("label notes.txt", 1, &["notes.txt", "PNG"]);
}

#[test]
#[cfg(not(feature = "cuda"))]
fn a_backend_that_is_not_built_in_says_so() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 1], &[true]);
    folder.refuse("label a.npy --backend cuda", 1, &["cuda", "built"]);
}

#[test]
fn a_truncated_file_is_refused_in_every_format() {
    let folder = Folder::new();
    for name in [
        "alpha.png",
        "palette.png",
        "palette.gif",
        "rgb.bmp",
        "rgb.webp",
        "rgb-tiled.tif",
        "rgb-lzw.tif",
        "exif-2.jpg",
        "exif-3.jpg",
    ] {
        let whole = folder.fetch(name);
        for length in [0, 9, whole.len() / 2, whole.len() * 3 / 4] {
            folder.write(name, &whole[..length]);
            folder.refuse(&format!("label {name}"), 1, &["cannot read", name]);
        }
    }
}

#[test]
fn a_failure_leaves_every_output_as_it_was() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 3], &mask("1.1"));
    folder.write("labels.npy", "before");
    folder.write("stats.csv", "before");
    folder.refuse("label a.npy -o labels.npy --stats stats.csv --overlay absent/a.png", 1, &["absent/a.png"]);
    #[cfg(target_os = "linux")]
    folder.refuse("label a.npy -o labels.npy --stats /dev/full", 1, &["/dev/full", "No space"]);
    assert_eq!(folder.names(), ["a.npy", "labels.npy", "stats.csv"]);
    assert_eq!([folder.text("labels.npy"), folder.text("stats.csv")], ["before"; 2]);
}

#[test]
fn a_closed_standard_output_costs_only_the_summary() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 3], &mask("1.1"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("label a.npy -o labels.npy").stdout(writer).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(folder.load::<i32>("labels.npy").1, [1, 0, 2]);
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_that_is_an_output_is_an_error_and_changes_no_file() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 40_000], &[true, false].repeat(20_000));
    // The table overfills the pipe, so the command is still writing when its reader goes.
    let mut command = folder.command("label a.npy -o labels.npy --stats /dev/stdout");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(folder.names(), ["a.npy"]);
}

#[test]
#[cfg(unix)]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    folder.save("a.npy", &[1, 3], &mask("1.1"));
    folder.write("real.npy", "before");
    fs::set_permissions(folder.path("real.npy"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.npy", folder.path("link.npy")).unwrap();
    folder.run("label a.npy -o link.npy");
    assert_eq!(folder.load::<i32>("real.npy").1, [1, 0, 2]);
    assert_eq!(fs::metadata(folder.path("real.npy")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
#[cfg(unix)]
fn an_interrupt_while_writing_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.save("a.npy", &[1, 40_000], &[true, false].repeat(20_000));
    folder.write("labels.npy", "before");
    // The table overfills the pipe, which holds the command with its labels written under a temporary name.
    let mut command = folder.command("label a.npy -o labels.npy --stats /dev/stdout");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(folder.names().len(), 3);
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());

    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(folder.names(), ["a.npy", "labels.npy"]);
    assert_eq!(folder.text("labels.npy"), "before");
}
