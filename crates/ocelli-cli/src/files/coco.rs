//! COCO detection results: a JSON list of scored boxes, alone or in an object. What is unchanged is written as it was read.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

/// The detections of a file, in its order.
pub struct Detections {
    /// `x, y, w, h` of each.
    pub boxes: Vec<[f64; 4]>,
    pub scores: Vec<f64>,
    /// Each one's image, numbered from 0 in order of appearance.
    pub images: Vec<i32>,
    /// Each one's category, numbered alike.
    pub categories: Vec<i32>,
    objects: Vec<Box<RawValue>>,
    /// The text before and after the list, if it lies in an object.
    surroundings: Option<[String; 2]>,
}

/// A whole COCO file.
#[derive(Deserialize)]
struct Dataset<T> {
    annotations: T,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with image_id, category_id, bbox and score")]
struct Detection {
    image_id: Id,
    category_id: Id,
    bbox: [f64; 4],
    score: f64,
}

/// The texts of the values that suppression may change.
#[derive(Deserialize)]
struct Changing<'a> {
    #[serde(borrow)]
    bbox: &'a RawValue,
    score: &'a RawValue,
}

/// An id. Numbers are compared by value, so `7.0` is `7`, and neither is `"7"`.
#[derive(PartialEq, Eq, Hash)]
enum Id {
    Whole(i128),
    /// The bits of any other number.
    Real(u64),
    Text(String),
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // From the text, as ids made of hashes or timestamps have more digits than an `f64`.
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(match (text.parse::<i128>(), text.parse::<f64>()) {
            (Ok(whole), _) => Self::Whole(whole),
            (_, Ok(real)) if real as i128 as f64 == real => Self::Whole(real as i128),
            (_, Ok(real)) => Self::Real(real.to_bits()),
            _ => Self::Text(
                serde_json::from_str(text)
                    .map_err(|_| de::Error::custom(format!("an id is a number or a string, not {text:.40}")))?,
            ),
        })
    }
}

impl Detections {
    pub fn read(path: &Path) -> Result<Self> {
        super::decoding(path, || {
            let bytes = std::fs::read(path)?;
            let text = str::from_utf8(&bytes).context("it is not UTF-8, as JSON must be; save it as UTF-8")?;
            Self::parse(text.trim_start_matches('\u{feff}'))
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let (detections, list, surroundings): (Vec<Detection>, _, _) = match text.trim_start().chars().next() {
            Some('[') => (parsed(text)?, text, None),
            Some('{') => {
                let Dataset::<Option<&RawValue>> { annotations } = parsed(text)?;
                let list = annotations.context("its object has no list of detections under \"annotations\"")?.get();
                let Range { start, end } = place_in(text, list);
                let surroundings = [&text[..start], &text[end..]].map(String::from);
                // From the whole text, so that an error has the file's line.
                (parsed::<Dataset<_>>(text)?.annotations, list, Some(surroundings))
            }
            _ => bail!("COCO detection results are a JSON list, or an object with one under \"annotations\""),
        };
        Ok(Self {
            boxes: detections.iter().map(|detection| detection.bbox).collect(),
            scores: detections.iter().map(|detection| detection.score).collect(),
            images: numbered(detections.iter().map(|detection| &detection.image_id)),
            categories: numbered(detections.iter().map(|detection| &detection.category_id)),
            objects: serde_json::from_str(list)?,
            surroundings,
        })
    }

    /// Gives a detection a new box and score. Only a value that differs gets a new text.
    pub fn revise(&mut self, index: usize, bbox: [f64; 4], score: f64) -> Result<()> {
        ensure!(bbox.iter().all(|number| number.is_finite()), "the box of detection {index} grows past all numbers");
        if std::mem::replace(&mut self.boxes[index], bbox) != bbox {
            self.replace(index, |values| values.bbox, &serde_json::to_string(&bbox)?)?;
        }
        if std::mem::replace(&mut self.scores[index], score) != score {
            self.replace(index, |values| values.score, &serde_json::to_string(&score)?)?;
        }
        Ok(())
    }

    fn replace(&mut self, index: usize, value: fn(Changing<'_>) -> &RawValue, new: &str) -> Result<()> {
        let text = self.objects[index].get();
        let Range { start, end } = place_in(text, value(serde_json::from_str(text)?).get());
        self.objects[index] = RawValue::from_string([&text[..start], new, &text[end..]].concat())?;
        Ok(())
    }

    /// Writes the objects at `indices` in place of the list, each with the very text that it had.
    pub fn write(&self, indices: &[usize], mut file: impl Write) -> Result<()> {
        let objects: Vec<&RawValue> = indices.iter().map(|&index| &*self.objects[index]).collect();
        let [before, after] =
            self.surroundings.as_ref().map_or(["", "\n"], |texts| texts.each_ref().map(String::as_str));
        file.write_all(before.as_bytes())?;
        serde_json::to_writer_pretty(&mut file, &objects)?;
        Ok(file.write_all(after.as_bytes())?)
    }
}

/// Where a slice of `text` lies in it.
fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn parsed<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| quoted(error, text))
}

/// Adds the offending text to a syntax error, such as the `NaN` that Python writes although JSON has none.
fn quoted(error: serde_json::Error, text: &str) -> anyhow::Error {
    let line = text.lines().nth(error.line().saturating_sub(1));
    match line.and_then(|line| line.get(error.column().saturating_sub(1)..)) {
        Some(rest) if error.is_syntax() => anyhow!("it is not valid JSON at `{rest:.20}`: {error}"),
        _ => error.into(),
    }
}

fn numbered<'a>(ids: impl Iterator<Item = &'a Id>) -> Vec<i32> {
    let mut numbers = HashMap::new();
    ids.map(|id| {
        let unused = numbers.len() as i32;
        *numbers.entry(id).or_insert(unused)
    })
    .collect()
}
