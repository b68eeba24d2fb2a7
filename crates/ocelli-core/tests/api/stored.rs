//! The form in which values, options and statistics are stored. The text here must open in every later release.

use std::fmt::Debug;

use ocelli_core::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const STORED: &str = concat!(
    r#"["none",{"int":-3},{"float":"NaN"},{"bool":true},"#,
    r#"{"tensor":{"dtype":"u16","shape":[2],"bytes":[2,1,1,0]}},{"list":[{"dtype":"bool","shape":[],"bytes":[1]}]}]"#
);

#[test]
fn values_are_stored_as_host_data_and_come_back() -> Result<()> {
    let device = Device::new(Reference);
    let values: [Value<Reference>; 6] = [
        None::<i32>.into(),
        (-3).into(),
        f64::NAN.into(),
        true.into(),
        Tensor::from_vec(vec![1u16, 258], [2], &device)?.flip(0)?.into(),
        vec![Tensor::from_vec(vec![true], [], &device)?].into(),
    ];
    assert_eq!(serde_json::to_string(&values).unwrap(), STORED);
    let back: Vec<Value<Reference>> = serde_json::from_str(STORED).unwrap();
    assert_eq!(serde_json::to_string(&back).unwrap(), STORED);
    assert_eq!(back[4].to_device(&device)?.as_tensor()?.to_vec::<u16>()?, [258, 1]);
    assert_eq!(back[1].as_float().unwrap_err().to_string(), "expected a float, but got the int -3");
    Ok(())
}

#[test]
fn a_tensor_with_too_few_bytes_is_refused() {
    is_refused::<AnyTensor<Reference>>(r#"{"dtype":"u8","shape":[3],"bytes":[1]}"#, "[3] does not hold 1 elements");
}

/// Checks both directions.
#[track_caller]
fn is_stored_as<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, json: &str) {
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(serde_json::from_str::<T>(json).unwrap(), value);
}

#[track_caller]
fn is_refused<T: DeserializeOwned + Debug>(json: &str, cause: &str) {
    let error = serde_json::from_str::<T>(json).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn options_come_back() -> Result<()> {
    is_stored_as(
        NmsOptions::iou(0.45).score(0.25).max(300).format(BoxFormat::Cxcywh),
        r#"{"iou":0.45,"score":0.25,"top_k":null,"max":300,"format":"cxcywh"}"#,
    );
    is_stored_as(
        MorphOptions::default().anchor([0, 2]).iterations(3).border_value(0.5).channels(Channels::First),
        r#"{"anchor":[0,2],"iterations":3,"border":"constant","border_value":{"float":"0.5"},"channels":"first"}"#,
    );
    is_stored_as(StatsOptions::default().bounds(false).capacity(9), r#"{"bounds":false,"centroid":true,"capacity":9}"#);
    is_stored_as(
        (
            Connectivity::TwentySix,
            Border::Reflect101,
            Interpolation::Bilinear,
            SortOrder::Descending,
            FallbackPolicy::Deny,
        ),
        r#"["twenty_six","reflect101","bilinear","descending","deny"]"#,
    );
    is_stored_as(
        Quantization::per_channel(DType::I8, 2, &[0.5, 2.0], &[0, -3])?,
        r#"{"dtype":"i8","axis":2,"scales":[0.5,2.0],"zero_points":[0,-3]}"#,
    );
    Ok(())
}

#[test]
fn an_element_is_stored_as_its_constructor() -> Result<()> {
    is_stored_as(StructuringElement::rect([2, 3]), r#"{"rect":[2,3]}"#);
    is_stored_as(StructuringElement::cross([3, 5]), r#"{"cross":[3,5]}"#);
    is_stored_as(StructuringElement::ellipse([7, 5]), r#"{"ellipse":[7,5]}"#);
    is_stored_as(StructuringElement::disk(3), r#"{"disk":3}"#);
    is_stored_as(StructuringElement::diamond(3), r#"{"diamond":3}"#);
    is_stored_as(StructuringElement::cuboid([1, 2, 3]), r#"{"cuboid":[1,2,3]}"#);
    is_stored_as(StructuringElement::ball(2), r#"{"ball":2}"#);
    let cells = StructuringElement::from_cells(&[true, false], [1, 2])?;
    is_stored_as(cells, r#"{"cells":{"cells":[true,false],"shape":[1,2]}}"#);
    assert_ne!(StructuringElement::disk(3), StructuringElement::diamond(3));
    Ok(())
}

#[test]
fn statistics_come_back() -> Result<()> {
    let mask = Tensor::from_vec(vec![false, true, true], [1, 3], &Reference::device())?;
    let (_, stats) = mask.connected_components_with_stats(Connectivity::Four, StatsOptions::default())?;
    let json = concat!(
        r#"[{"image":0,"label":1,"area":2,"bounds":{"left":1,"top":0,"front":0,"right":2,"bottom":0,"back":0},"#,
        r#""centroid":{"x":1.5,"y":0.0,"z":0.0}}]"#
    );
    is_stored_as(stats.to_vec()?, json);
    Ok(())
}

#[test]
fn a_missing_option_has_its_default() {
    assert_eq!(serde_json::from_str::<NmsOptions>(r#"{"max":5}"#).unwrap(), NmsOptions::default().max(5));
    assert_eq!(serde_json::from_str::<MorphOptions>("{}").unwrap(), MorphOptions::default());
    assert_eq!(serde_json::from_str::<StatsOptions>("{}").unwrap(), StatsOptions::default());
}

#[test]
fn what_would_change_a_result_unnoticed_is_refused() {
    is_refused::<NmsOptions>(r#"{"iuo":0.9}"#, "unknown field `iuo`");
    is_refused::<MorphOptions>(r#"{"iteration":2}"#, "unknown field `iteration`");
    is_refused::<StatsOptions>(r#"{"bound":false}"#, "unknown field `bound`");
    is_refused::<StructuringElement>(r#"{"cells":{"cells":[true],"shape":[2,2]}}"#, "does not have 1 cells");
    is_refused::<Quantization>(r#"{"dtype":"u8","scales":[-1.0],"zero_points":[0]}"#, "scale -1");
    is_refused::<Quantization>(r#"{"dtype":"u8","scales":[],"zero_points":[]}"#, "one scale");
    let endless = NmsOptions::default().score(f64::INFINITY);
    assert!(serde_json::to_string(&endless).unwrap_err().to_string().contains("inf"));
}

#[test]
fn a_value_holds_any_integer() -> Result<()> {
    let json = serde_json::to_string(&Value::<Reference>::from(usize::MAX)).unwrap();
    assert_eq!(serde_json::from_str::<Value<Reference>>(&json).unwrap().as_int()?, usize::MAX as i128);
    Ok(())
}
