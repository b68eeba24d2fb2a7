//! How an element is stored through `serde`: as the constructor that makes it, with its arguments.

use serde::{Deserialize, Serialize};

use super::{Pattern, StructuringElement};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
#[serde(rename = "StructuringElement", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Element {
    Rect([usize; 2]),
    Cross([usize; 2]),
    Ellipse([usize; 2]),
    Disk(usize),
    Diamond(usize),
    Cuboid([usize; 3]),
    Ball(usize),
    Cells { cells: Vec<bool>, shape: Vec<usize> },
}

impl From<StructuringElement> for Element {
    fn from(element: StructuringElement) -> Self {
        let ([_, height, width], is_flat) = (element.size, element.rank == 2);
        match &element.pattern {
            Pattern::Full if is_flat => Self::Rect([height, width]),
            Pattern::Full => Self::Cuboid(element.size),
            Pattern::Cross => Self::Cross([height, width]),
            Pattern::Ellipse => Self::Ellipse([height, width]),
            Pattern::Ball if is_flat => Self::Disk(width / 2),
            Pattern::Ball => Self::Ball(width / 2),
            Pattern::Diamond => Self::Diamond(width / 2),
            Pattern::Cells(cells) => Self::Cells { cells: cells.to_vec(), shape: element.shape().into() },
        }
    }
}

impl TryFrom<Element> for StructuringElement {
    type Error = Error;

    fn try_from(stored: Element) -> Result<Self> {
        Ok(match stored {
            Element::Rect(size) => Self::rect(size),
            Element::Cross(size) => Self::cross(size),
            Element::Ellipse(size) => Self::ellipse(size),
            Element::Disk(radius) => Self::disk(radius),
            Element::Diamond(radius) => Self::diamond(radius),
            Element::Cuboid(size) => Self::cuboid(size),
            Element::Ball(radius) => Self::ball(radius),
            Element::Cells { cells, shape } => Self::from_cells(&cells, shape)?,
        })
    }
}
