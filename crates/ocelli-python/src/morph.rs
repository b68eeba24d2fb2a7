//! Morphology, and its structuring elements.

use ocelli::prelude::*;
use pyo3::prelude::*;

use crate::arguments::{Count, Named, Number};
use crate::array::{Array, Given};
use crate::dlpack::Output;
use crate::error::{detached, invalid};

crate::functions!(morph, element);

/// Returns nothing if the result went to `out`.
#[pyfunction]
fn morph(
    py: Python<'_>,
    operation: &str,
    image: Array,
    element: Array,
    anchor: Option<Vec<Count>>,
    iterations: Count,
    border: Named<Border>,
    border_value: Option<Number>,
    channels: Option<Named<Channels>>,
    out: Option<Output>,
) -> PyResult<Option<Given>> {
    let mut options = MorphOptions::default().iterations(iterations.0).border(border.0);
    options = anchor.map_or(options, |anchor| options.anchor(Vec::from_iter(anchor.iter().map(|index| index.0))));
    options = border_value.map_or(options, |value| options.border_value(value.0));
    options = channels.map_or(options, |channels| options.channels(channels.0));
    detached(py, || {
        let (input, element) = (image.tensor()?, element.tensor()?.cast::<bool>()?);
        let result = match operation {
            "erode" => input.erode(element, options),
            "dilate" => input.dilate(element, options),
            "open" => input.open(element, options),
            "close" => input.close(element, options),
            "gradient" => input.gradient(element, options),
            "tophat" => input.tophat(element, options),
            "blackhat" => input.blackhat(element, options),
            unknown => Err(invalid(format!("there is no operation {unknown:?}"))),
        }?;
        match out {
            Some(out) => out.write(result).map(|()| None),
            None => image.give(result).map(Some),
        }
    })
}

#[pyfunction]
fn element(py: Python<'_>, pattern: &str, sizes: Vec<Count>) -> PyResult<Given> {
    detached(py, || {
        let element = match (pattern, &Vec::from_iter(sizes.iter().map(|size| size.0))[..]) {
            ("rect", &[height, width]) => StructuringElement::rect([height, width]),
            ("rect", &[depth, height, width]) => StructuringElement::cuboid([depth, height, width]),
            ("cross", &[height, width]) => StructuringElement::cross([height, width]),
            ("ellipse", &[height, width]) => StructuringElement::ellipse([height, width]),
            ("disk", &[radius]) => StructuringElement::disk(radius),
            ("diamond", &[radius]) => StructuringElement::diamond(radius),
            ("ball", &[radius]) => StructuringElement::ball(radius),
            (_, sizes) => return Err(invalid(format!("there is no {pattern} of the size {sizes:?}"))),
        };
        Given::from_vec(element.to_vec()?, element.shape())
    })
}
