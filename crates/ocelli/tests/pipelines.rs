//! The examples' pipelines give the right answer on every backend, and stay on the device until it is read.
//!
//! The figures for `cells` and `text` are those of the same steps in SciPy 1.17, OpenCV 5.1 and scikit-image 0.26,
//! with the rules of the manual for ties among peaks and in the watershed.

#[path = "../examples/cells/pipeline.rs"]
mod cells;
#[path = "../examples/detect/pipeline.rs"]
mod detect;
#[path = "../examples/text/page.rs"]
mod page;
#[path = "../../ocelli-conformance/tests/suite/guide/primitives.rs"]
mod primitives;
#[path = "../examples/detect/scene.rs"]
mod scene;
#[path = "../examples/text/pipeline.rs"]
mod text;

use ocelli::prelude::*;
use ocelli::{Dyn, FallbackPolicy, Metric, Placement, Rle};

/// The CPU first, then a backend of primitives alone, and each backend that is built in and must have a device.
/// Each device has its own policy and counters.
fn devices() -> Result<Vec<Device<Dyn>>> {
    let mut devices = vec![ocelli::open("cpu")?.isolated(), Device::new(primitives::Primitives::default()).erase()];
    if cfg!(feature = "wgpu") {
        devices.push(ocelli::open("wgpu")?.isolated());
    }
    Ok(devices)
}

/// Runs a pipeline and reads its answer on each backend, without fallback. Only counts and flags may
/// come back before the read, which may take no more than `answer_bytes`.
fn on_each_backend<OnDevice, Answer>(
    pipeline: impl Fn(&Device<Dyn>) -> Result<OnDevice>,
    read: impl Fn(&OnDevice) -> Result<Answer>,
    answer_bytes: usize,
) -> Result<Vec<(OnDevice, Answer)>> {
    let run = |device: Device<Dyn>| {
        let backend = device.info().backend;
        device.set_fallback_policy(FallbackPolicy::Deny);
        let on_device = pipeline(&device)?;
        let computed = device.counters();
        let counts = computed.downloads * size_of::<i32>() as u64;
        assert!(computed.downloaded_bytes <= counts, "{backend}: {computed:?}");

        let answer = read(&on_device)?;
        let total = device.counters();
        assert!(total.downloaded_bytes - computed.downloaded_bytes <= answer_bytes as u64, "{backend}: {total:?}");
        assert_eq!(total.fallbacks, 0, "{backend}");
        Ok((on_device, answer))
    };
    devices()?.into_iter().map(run).collect()
}

/// The bytes of a mask that is read as bits.
fn bits([height, width]: [usize; 2]) -> usize {
    height * width.div_ceil(8)
}

#[track_caller]
fn assert_close<const N: usize>(got: [f64; N], want: [f64; N], tolerance: f64) {
    assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance), "{got:?} is not {want:?}");
}

fn column_sums<const N: usize>(rows: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| rows.iter().map(|row| row[column]).sum())
}

#[test]
fn cells_measures_the_nuclei_that_scipy_does() -> anyhow::Result<()> {
    let slide = image::load_from_memory(include_bytes!("../assets/ihc.png"))?.into_rgb8();
    let pipeline = |device: &_| cells::find_nuclei(&Tensor::from_slice(slide.as_raw(), [512, 512, 3], device)?);
    // The runs of the nuclei and their stain, which is far less than an image of labels.
    let results = on_each_backend(pipeline, cells::Nuclei::read, 512 * 512)?;

    for (nuclei, table) in &results {
        let row = |&cells::Nucleus { area, centroid: [x, y], eccentricity, solidity, mean_stain }: &cells::Nucleus| {
            [area as f64, x, y, eccentricity, solidity, mean_stain.into()]
        };
        let rows: Vec<[f64; 6]> = table.iter().map(row).collect();
        assert_eq!(rows.len(), 211);
        assert_close(rows[0], [127.0, 202.0, 8.70866, 0.78073, 0.83007, 0.66583], 2e-5);
        assert_close(rows[105], [57.0, 52.47368, 219.98246, 0.90592, 0.90476, 0.59386], 2e-5);
        assert_close(rows[210], [34.0, 491.14706, 503.70588, 0.36047, 0.91892, 0.61175], 2e-5);
        assert_close(column_sums(&rows), [21514.0, 52842.13725, 48225.24345, 159.44895, 190.70807, 141.25765], 2e-4);
        assert!(nuclei.labels.to_vec::<i32>()? == results[0].0.labels.to_vec::<i32>()?);
    }
    Ok(())
}

/// The words of a map on each backend, with their angles in degrees.
fn words(map: &[f32], shape: [usize; 2], unclip: f32, expected: usize) -> Result<Vec<Vec<[f64; 6]>>> {
    let pipeline = |device: &_| text::find_words(&Tensor::from_slice(map, shape, device)?, unclip);
    let results = on_each_backend(pipeline, text::Words::read, expected * 7 * 4 + bits(shape))?;
    let row = |&text::Word { rect: [x, y, width, height, angle], score, .. }: &text::Word| {
        [x, y, width, height, angle.to_degrees(), score].map(f64::from)
    };
    let tables: Vec<Vec<_>> = results.iter().map(|(_, words)| words.iter().map(row).collect()).collect();
    assert!(tables.iter().all(|table| table.len() == expected), "{tables:?}");
    Ok(tables)
}

#[test]
fn text_boxes_each_word_of_the_page_as_opencv_does() -> Result<()> {
    let tables = words(&page::probability(&page::picture()), [480, 800], page::UNCLIP, 71)?;
    for rows in &tables {
        assert_close(rows[0], [261.33868, 79.64446, 118.47318, 40.50654, -4.96974, 0.857], 1e-3);
        assert_close(rows[35], [328.51688, 243.1942, 66.75737, 21.27682, -4.96974, 0.68036], 1e-3);
        assert_close(rows[70], [107.91692, 429.92334, 76.15686, 26.59649, -2.29061, 0.71774], 1e-3);
        assert_close(column_sums(rows), [25975.17466, 18088.43366, 4683.84443, 1890.51671, -204.671, 49.97536], 1e-2);
        rows.iter().zip(&tables[0]).for_each(|(&row, &on_cpu)| assert_close(row, on_cpu, 1e-3));
    }
    Ok(())
}

#[test]
fn text_drops_faint_regions_and_slivers() -> Result<()> {
    let pixel = |at: usize| match (at % 30, at / 30) {
        (0..=6, 0..=4) => 0.4,
        (10..=16, 0..=4) => 0.9,
        (20..=29, 0..=1) | (25, 4) => 0.9,
        _ => 0.0,
    };
    for rows in words(&(0..150).map(pixel).collect::<Vec<_>>(), [5, 30], 1.5, 1)? {
        // 6 by 4 between the outer pixels' centres, grown by 1.5 * 24 / 20 on every side.
        assert_close(rows[0], [13.0, 2.0, 9.6, 7.6, 0.0, 0.9], 1e-5);
    }
    words(&[0.0; 150], [5, 30], 1.5, 0).map(drop)
}

#[test]
fn text_outlines_a_slanted_word_and_cuts_it_out_upright() -> Result<()> {
    // A word of 60 by 16 at 20 degrees, whose upper half is bright, after a speck that is no word.
    let (sin, cos) = 20f32.to_radians().sin_cos();
    let turned = |at: usize| ((at % 90) as f32 - 45.0, (at / 90) as f32 - 25.0);
    let places = || (0..50 * 90).map(turned).map(|(x, y)| (x * cos + y * sin, y * cos - x * sin));
    let mut map: Vec<f32> = places().map(|(u, v)| f32::from(u.abs() < 30.0 && v.abs() < 8.0)).collect();
    map[0] = 1.0;
    let page: Vec<u8> = places().map(|(_, v)| if v < 0.0 { 200 } else { 20 }).collect();

    let pipeline = |device: &Device<Dyn>| {
        Ok((
            text::find_words(&Tensor::from_slice(&map, [50, 90], device)?, 0.0)?,
            Tensor::from_slice(&page, [50, 90], device)?,
        ))
    };
    for ((_, page), words) in on_each_backend(pipeline, |(words, _)| words.read(), 7 * 4 + bits([50, 90]))? {
        let corners = Tensor::from_slice(&words[0].rect, [5], &ocelli::cpu()?)?.box_corners::<2>()?.to_vec::<f32>()?;
        let is_met =
            |&[x, y]: &[f32; 2]| words[0].polygon.iter().any(|at| (at[0] as f32 - x).hypot(at[1] as f32 - y) < 2.0);
        assert!(words[0].polygon.len() <= 6 && corners.as_chunks().0.iter().all(is_met), "{:?}", words[0].polygon);
        let crop = text::cut_out(&page, &words)?.to_vec::<u8>()?;
        assert!(crop[..13 * 128].iter().all(|&grey| grey == 200) && crop[19 * 128..].iter().all(|&grey| grey == 20));
    }
    Ok(())
}

#[test]
fn detect_finds_each_object_once_in_its_place_in_a_picture_that_is_not_square() -> anyhow::Result<()> {
    let picture = scene::picture();
    let size @ [height, width] = [picture.height() as usize, picture.width() as usize];
    let (head, prototypes) = (scene::head(Placement::new(size, scene::CANVAS)?), scene::prototypes());
    let pipeline = |device: &_| {
        let placement = Placement::new(size, scene::CANVAS)?;
        let prototypes = Tensor::from_slice(&prototypes, scene::PROTOTYPES_SHAPE, device)?;
        detect::detect(&Tensor::from_slice(&head, scene::HEAD_SHAPE, device)?, &prototypes, placement)
    };
    let results = on_each_backend(pipeline, detect::Detections::read, 5 * (6 * 4 + bits(size)))?;

    let (on_cpu, cpu) = (&results[0].1, ocelli::cpu()?);
    let mask = |object: &detect::Detection| -> anyhow::Result<Tensor<Cpu, 3, Bool>> {
        let coco = &object.to_coco(1)?["segmentation"];
        let rle =
            Rle::from_compressed(serde_json::from_value(coco["size"].clone())?, coco["counts"].as_str().unwrap())?;
        Ok(Tensor::from_rles(&[rle], &cpu)?)
    };
    assert_eq!(on_cpu.len(), 5);
    for ellipse in scene::objects(size) {
        let is_inside = |at: usize| ellipse.depth([(at % width) as f32 + 0.5, (at / width) as f32 + 0.5]) > 0.0;
        let truth = Tensor::from_vec((0..height * width).map(is_inside).collect(), [1, height, width], &cpu)?;
        let mut found = Vec::new();
        for object in on_cpu.iter().filter(|object| object.class == ellipse.class) {
            if mask(object)?.mask_iou::<2>(&truth, Metric::Iou)?.item::<f32>()? > 0.95 {
                found.push(object.bbox.map(f64::from));
            }
        }
        let (&[[x, y, w, h]], edges) = (&found[..], truth.masks_to_boxes::<2>()?.cast::<f64>()?.to_vec::<f64>()?)
        else {
            panic!("{found:?}")
        };
        assert_close([x, y, x + w - 1.0, y + h - 1.0], edges[..].try_into()?, 6.0);
    }
    for (_, objects) in &results[1..] {
        let boxed = |it: &detect::Detection| (it.class, it.bbox, it.score);
        assert_eq!(objects.iter().map(boxed).collect::<Vec<_>>(), on_cpu.iter().map(boxed).collect::<Vec<_>>());
        for (object, on_cpu) in objects.iter().zip(on_cpu) {
            // A backend may sum the prototypes in another order, which can flip a pixel whose sum is all but 0.
            assert!(mask(object)?.xor(mask(on_cpu)?)?.sum()?.item::<usize>()? <= 2);
        }
    }
    Ok(())
}

#[test]
fn detect_crops_a_mask_to_its_box_and_finds_nothing_below_the_score_threshold() -> Result<()> {
    for (score, expected) in [(0.9, 1), (0.1, 0)] {
        let pipeline = |device: &_| {
            let head = Tensor::from_vec(vec![2.0f32, 1.5, 2.0, 1.0, score, 1.0], [6, 1], device)?;
            detect::detect(&head, &Tensor::ones([1, 1, 1], DType::F32, device)?, Placement::new([4, 4], [4, 4])?)
        };
        for (_, objects) in on_each_backend(pipeline, detect::Detections::read, expected * (6 * 4 + 4))? {
            let runs: Vec<_> = objects.iter().map(|object| object.mask.counts()).collect();
            assert_eq!(runs, [[5, 1, 3, 1, 6]].repeat(expected));
        }
    }
    Ok(())
}
