//! `nms` on COCO detection results, and the flags that change scores and boxes.

use serde_json::Value;

use crate::folder::Folder;

/// A list of detections of one box, each an image id, a category id and a score, and tagged with its position.
fn list(detections: &[(&str, &str, f64)]) -> String {
    let object = |(at, (image, category, score))| {
        format!(
            r#"{{"at": {at}, "image_id": {image}, "category_id": {category}, "bbox": [9, 9, 5, 5], "score": {score}}}"#
        )
    };
    format!("[\n{}\n]\n", detections.iter().copied().enumerate().map(object).collect::<Vec<_>>().join(",\n"))
}

fn kept(json: &str, options: &str) -> Vec<u64> {
    let folder = Folder::new();
    folder.write("in.json", json);
    folder.run(&format!("nms in.json -o out.json {options}"));
    let objects: Vec<Value> = serde_json::from_str(&folder.text("out.json")).unwrap();
    objects.iter().map(|object| object["at"].as_u64().unwrap()).collect()
}

#[test]
fn each_image_is_suppressed_and_limited_on_its_own_and_the_order_is_the_inputs() {
    let json = list(&[("1", "1", 0.2), ("2", "1", 0.5), ("1", "2", 0.3), ("1", "1", 0.9), ("2", "2", 0.4)]);
    assert_eq!(kept(&json, ""), [1, 2, 3, 4]);
    assert_eq!(kept(&json, "--max 1"), [1, 3]);
    assert_eq!(kept(&json, "--agnostic"), [1, 3]);
    assert_eq!(kept(&json, "--score 0.4"), [1, 3]);
}

#[test]
fn boxes_are_a_corner_and_a_size() {
    // As corners these two would have an IoU of 0.8.
    let json = r#"[{"at": 0, "image_id": 1, "category_id": 1, "bbox": [100, 0, 10, 10], "score": 1},
                   {"at": 1, "image_id": 1, "category_id": 1, "bbox": [120, 0, 10, 10], "score": 1}]"#;
    assert_eq!(kept(json, ""), [0, 1]);
}

#[test]
fn ids_are_numbers_of_any_size_or_strings() {
    let images = ["7", "7.0", r#""7""#, r#""a""#, r#""\u0061""#, "9007199254740992", "9007199254740993", "7.5"];
    assert_eq!(kept(&list(&images.map(|image| (image, r#""cat""#, 0.5))), ""), [0, 2, 3, 5, 6, 7]);
}

#[test]
fn a_byte_order_mark_crlf_and_an_empty_list_are_read() {
    let json = list(&[("1", "1", 0.2), ("1", "1", 0.9)]);
    assert_eq!(kept(&format!("\u{feff}{}", json.replace('\n', "\r\n")), ""), [1]);
    assert_eq!(kept(" [ ]", ""), [0; 0]);
}

#[test]
fn kept_objects_keep_their_very_text() {
    let object = r#"{"z": "é\"", "score": 0.50, "bbox": [0,0,1e1,1], "category_id": 1, "image_id": 1, "n": 1e999}"#;
    let folder = Folder::new();
    folder.write("in.json", format!("[{object}]"));
    folder.run("nms in.json -o in.json");
    assert_eq!(folder.text("in.json"), format!("[\n  {object}\n]\n"));
}

#[test]
fn annotations_in_an_object_are_suppressed_there_and_the_rest_is_kept() {
    let (before, after) = (r#"{"images": [{"annotations": 1.50}], "annotations": "#, r#", "info": "é"}"#);
    let folder = Folder::new();
    folder.write("in.json", format!("{before}{}{after}", list(&[("1", "1", 0.2), ("1", "1", 0.9)]).trim()));
    folder.run("nms in.json -o out.json");
    let object = r#"{"at": 1, "image_id": 1, "category_id": 1, "bbox": [9, 9, 5, 5], "score": 0.9}"#;
    assert_eq!(folder.text("out.json"), format!("{before}[\n  {object}\n]{after}"));
}

#[test]
fn a_wrong_object_is_named_by_its_line() {
    let folder = Folder::new();
    let json = list(&[("1", "1", 0.2), ("1", "1", 0.9)]);
    for (wrong, mentions) in [
        (json.replace(r#", "score": 0.9"#, ""), ["score", "line 3"]),
        (json.replace("[9, 9, 5, 5]", "[9, 9, 5]"), ["length 4", "line 2"]),
        (json.replace(r#""image_id": 1"#, r#""image_id": null"#), ["null", "line 2"]),
        (json.replace("0.9", "NaN"), ["`NaN", "line 3"]),
        (json[..40].into(), ["EOF", "line 2"]),
        (r#"{"results": []}"#.into(), ["annotations", "in.json"]),
        (format!("{{\n\"annotations\": {}}}", json.replace("0.9", "null")), ["null", "line 4"]),
    ] {
        folder.write("in.json", wrong);
        folder.refuse("nms in.json", 1, &mentions);
    }
}

/// A whole, a part that is three quarters within it and whose IoU with it is a third, and a box apart.
const PARTS: [&str; 3] = [
    r#"{"at": 0, "image_id": 1, "category_id": 1, "bbox": [0, 0, 8, 1], "score": 0.750, "n": 1e1}"#,
    r#"{"at": 1, "image_id": 1, "category_id": 1, "score": 0.5, "bbox": [5, 0, 4, 1], "n": 1e1}"#,
    r#"{"at": 2, "image_id": 1, "category_id": 1, "bbox": [20.1, 0, 0.7, 1], "score": 0.25}"#,
];

#[test]
fn the_metric_is_what_the_threshold_is_compared_with() {
    let json = format!("[{}]", PARTS.join(","));
    assert_eq!(kept(&json, "--metric iou"), [0, 1, 2]);
    assert_eq!(kept(&json, "--metric ios"), [0, 2]);
}

#[test]
fn merging_and_soft_nms_rewrite_only_the_values_that_change() {
    let folder = Folder::new();
    folder.write("in.json", format!("[{}]", PARTS.join(",")));
    let [whole, part, apart] = PARTS;
    for (options, objects) in [
        ("--merge", vec![&*whole.replace("[0, 0, 8, 1]", "[0.0,0.0,9.0,1.0]"), apart]),
        ("--soft linear", vec![whole, &part.replace("0.5", "0.125"), apart]),
        ("--soft linear --score 0.2", vec![whole, apart]),
    ] {
        folder.run(&format!("nms in.json -o out.json --metric ios {options}"));
        assert_eq!(folder.text("out.json"), format!("[\n  {}\n]\n", objects.join(",\n  ")), "{options}");
    }
}

#[test]
fn merging_and_soft_nms_give_an_array_its_kept_rows() {
    let folder = Folder::new();
    let rows = [[5.0f32, 0.0, 9.0, 1.0, 0.5, 7.0], [0.0, 0.0, 8.0, 1.0, 0.75, 7.0], [5.0, 0.0, 9.0, 1.0, 0.25, 3.0]];
    let merged = [[0.0, 0.0, 9.0, 1.0, 0.75, 7.0], rows[2]].concat();
    folder.save("a.npy", &[3, 6], rows.as_flattened());
    assert_eq!(folder.result::<f32>("nms a.npy --merge --metric ios"), (vec![2, 6], merged.clone()));
    folder.save("batch.npy", &[1, 3, 6], rows.as_flattened());
    let padded = [merged, vec![0.0; 6]].concat();
    assert_eq!(folder.result::<f32>("nms batch.npy --merge --metric ios"), (vec![1, 3, 6], padded));

    let (_, soft) = folder.result::<f32>("nms a.npy --soft gaussian --sigma 0.1");
    assert_eq!(soft[..16], [&rows[1][..], &rows[2], &rows[0][..4]].concat());
    assert!((soft[16] - 0.5 * (-10.0f32 / 9.0).exp()).abs() < 1e-6, "{soft:?}");
    folder.save::<f32>("none.npy", &[0, 5], &[]);
    assert_eq!(folder.result::<f32>("nms none.npy --soft linear"), (vec![0, 5], vec![]));
}

#[test]
fn flags_that_do_not_go_together_are_refused() {
    for (options, mention) in [
        ("--soft linear --merge", "--merge"),
        ("--soft linear --sigma 1", "--soft gaussian"),
        ("--soft gaussian --sigma 0", "--sigma"),
        ("--soft gaussian --score -1", "--score"),
        ("--merge --format rotated", "upright"),
    ] {
        Folder::new().refuse(&format!("nms a.npy {options}"), 2, &[mention]);
    }
}
