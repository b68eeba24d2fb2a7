//! The form in which values are stored. The text here must open in every later release.

use ocelli_core::*;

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
    let error = serde_json::from_str::<AnyTensor<Reference>>(r#"{"dtype":"u8","shape":[3],"bytes":[1]}"#).unwrap_err();
    assert!(error.to_string().contains("[3] does not hold 1 elements"), "{error}");
}

#[test]
fn options_come_back_or_are_not_stored() {
    let options = NmsOptions::iou(0.45).score(0.25).max(300);
    assert_eq!(serde_json::from_str::<NmsOptions>(&serde_json::to_string(&options).unwrap()).unwrap(), options);
    assert!(serde_json::to_string(&options.score(f64::INFINITY)).unwrap_err().to_string().contains("inf"));
}
