//! OME's description: XML with a `Pixels` element for each image, whose `TiffData` say which page is which plane.

use std::collections::{BTreeMap, HashMap};

use ocelli::DType;
use roxmltree::{Document, Node};

use super::{Held, Stack, outer_axes, product, unit_ratio};
use crate::pixels::{Axes, Scale};

/// How the attributes start that stay true of a result.
const KEPT: [&str; 2] = ["PhysicalSize", "TimeIncrement"];

/// The images of a file. There is none if the XML is damaged, or lies in a companion file.
#[derive(Clone)]
pub struct Ome(Vec<Pixels>);

#[derive(Clone)]
struct Pixels {
    attributes: BTreeMap<String, String>,
    runs: Vec<Run>,
}

/// Planes that lie in consecutive directories.
#[derive(Clone, Copy, Default)]
struct Run {
    directory: usize,
    /// The first one's Z, C and T.
    first: [usize; 3],
    /// `None` for all that follow.
    count: Option<usize>,
}

impl Ome {
    pub fn parse(text: &str) -> Option<Self> {
        if !text.trim_end().ends_with("OME>") {
            return None;
        }
        let Ok(document) = Document::parse(text.trim_start()) else { return Some(Self(Vec::new())) };
        let file = document.root_element().attribute("UUID");
        let images = document.descendants().filter(|node| node.has_tag_name("Pixels"));
        Some(Self(images.filter_map(|pixels| Pixels::parse(pixels, file)).collect()))
    }

    /// Several images are a batch, provided that they are alike.
    pub fn stack(&self, held: &Held) -> Option<Stack> {
        let page = &held.pages[0];
        let listed: HashMap<usize, usize> = held.pages.iter().enumerate().map(|(at, page)| (page.index, at)).collect();
        // The others are thumbnails.
        let images: Vec<&Pixels> =
            self.0.iter().filter(|image| listed.contains_key(&image.runs[0].directory)).collect();
        let outer = images.first()?.outer_axes(page.samples)?;
        let planes = product(outer.iter().map(|&(_, size)| size))?;
        let is_alike = |image: &&Pixels| image.outer_axes(page.samples).as_ref() == Some(&outer);
        if planes.checked_mul(images.len()) != Some(held.count) || !images.iter().all(is_alike) {
            return None;
        }

        let (mut order, mut is_filled) = (vec![None; held.count], vec![false; held.count]);
        for (image, run) in images.iter().enumerate().flat_map(|(at, it)| it.runs.iter().map(move |run| (at, run))) {
            let start = outer.iter().try_fold(0, |plane, &(letter, size)| {
                Some(run.first["ZCT".find(letter)?]).filter(|&index| index < size).map(|index| plane * size + index)
            })?;
            for step in 0..run.count.unwrap_or(planes).min(planes - start) {
                let place = image * planes + start + step;
                let is_page_taken = order[*listed.get(&(run.directory + step))?].replace(place).is_some();
                if is_page_taken || std::mem::replace(&mut is_filled[place], true) {
                    return None;
                }
            }
        }
        let outer = [('R', images.len())].into_iter().chain(outer).collect();
        let order = Some(order.into_iter().collect::<Option<_>>()?);
        Some(Stack { order, ..Stack::of_pages(outer, &page.form, page.is_planar) })
    }

    pub fn scale(&self, pixel: Option<[f64; 2]>) -> Scale {
        let step = |axis: char| {
            let attributes = &self.0.first()?.attributes;
            let unit = |axis| attributes.get(&format!("PhysicalSize{axis}Unit")).map_or("µm", String::as_str);
            Some(
                attributes.get(&format!("PhysicalSize{axis}"))?.parse::<f64>().ok()?
                    * unit_ratio(unit(axis), unit('X')),
            )
        };
        match (step('X'), step('Y')) {
            (Some(x), y) => Scale { pixel: Some([x, y.unwrap_or(x)]), slice: step('Z') },
            _ => Scale { pixel, slice: None },
        }
    }

    /// The description of a result, if OME has its axes and its dtype.
    pub fn text(&self, axes: &Axes, shape: &[usize], dtype: DType) -> Option<String> {
        let mut outer = outer_axes(axes, shape)?;
        let samples = axes.channel().filter(|&axis| axis >= outer.len()).map_or(1, |axis| shape[axis]);
        let images = if matches!(outer[..], [('R', _), ..]) { outer.remove(0).1 } else { 1 };
        let size = |letter| outer.iter().find(|&&(axis, _)| axis == letter).map_or(1, |&(_, size)| size);
        let unused = "CZT".chars().filter(|&letter| outer.iter().all(|&(axis, _)| axis != letter));
        let order: String = outer.iter().rev().map(|&(letter, _)| letter).chain(unused).collect();
        let kind = match dtype {
            DType::F32 => "float".into(),
            DType::F64 => "double".into(),
            _ if !dtype.is_int() || dtype.size() > 4 => return None,
            _ => format!("{}int{}", if dtype.is_signed() { "" } else { "u" }, 8 * dtype.size()),
        };
        if order.len() != 3 {
            return None;
        }

        let ([height, width], [z, c, t]) = (axes.plane().map(|axis| shape[axis]), ['Z', 'C', 'T'].map(size));
        let (planes, channels) = (z * c * t, c * samples);
        let mut text = String::from(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        text += r#"<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">"#;
        for image in 0..images {
            text += &format!(r#"<Image ID="Image:{image}"><Pixels ID="Pixels:{image}" DimensionOrder="XY{order}""#);
            text += &format!(
                r#" Type="{kind}" SizeX="{width}" SizeY="{height}" SizeZ="{z}" SizeC="{channels}" SizeT="{t}""#
            );
            let attributes = self.0.get(image).into_iter().flat_map(|pixels| &pixels.attributes);
            let kept = attributes.filter(|(name, _)| KEPT.iter().any(|start| name.starts_with(start)));
            text.extend(kept.map(|(name, value)| format!(r#" {name}="{}""#, escaped(value))));
            text += ">";
            text.extend(
                (0..c).map(|it| format!(r#"<Channel ID="Channel:{image}:{it}" SamplesPerPixel="{samples}"/>"#)),
            );
            text += &format!(r#"<TiffData IFD="{}" PlaneCount="{planes}"/></Pixels></Image>"#, image * planes);
        }
        Some(text + "</OME>")
    }
}

impl Pixels {
    /// `None` if all of the image's planes lie in other files than the one with this `uuid`.
    fn parse(pixels: Node, uuid: Option<&str>) -> Option<Self> {
        let is_here = |data: &Node| {
            let named = data.children().find(|node| node.has_tag_name("UUID")).and_then(|node| node.text());
            named.zip(uuid).is_none_or(|(named, uuid)| named.trim() == uuid)
        };
        let run = |data: Node| {
            let number = |name| data.attribute(name).and_then(|text| text.parse().ok());
            let first = ["FirstZ", "FirstC", "FirstT"].map(|name| number(name).unwrap_or(0));
            let count = number("PlaneCount").or(number("NumPlanes")).or(number("IFD").map(|_| 1));
            Run { directory: number("IFD").unwrap_or(0), first, count }
        };
        let data: Vec<Node> = pixels.children().filter(|node| node.has_tag_name("TiffData")).collect();
        let runs =
            if data.is_empty() { vec![Run::default()] } else { data.into_iter().filter(is_here).map(run).collect() };
        let attributes = pixels.attributes().map(|it| (it.name().into(), it.value().into())).collect();
        (!runs.is_empty()).then_some(Self { attributes, runs })
    }

    /// The axes over the image's pages with their sizes, the slowest first, where a pixel has so many `samples`.
    fn outer_axes(&self, samples: usize) -> Option<Vec<(char, usize)>> {
        let order = self.attributes.get("DimensionOrder")?.strip_prefix("XY");
        let order = order.filter(|order| "ZCT".chars().all(|letter| order.matches(letter).count() <= 1))?;
        let axis = |letter: char| {
            let size: usize = self.attributes.get(&format!("Size{letter}"))?.parse().ok()?;
            Some((letter, if letter == 'C' { size.div_ceil(samples) } else { size }))
        };
        order.chars().rev().map(axis).collect()
    }
}

/// `text` as the value of an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
