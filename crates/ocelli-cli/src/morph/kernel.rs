//! The `--kernel` of `ocelli morph`: a named shape, or a file of cells.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ocelli::{StructuringElement, ToStructuringElement};

use crate::files::{self, Format};

/// The forms of a kernel, for the help and for messages.
pub const FORMS: &str = "rect:WxH, cross:WxH, ellipse:WxH, disk:R, diamond:R, box:WxHxD, ball:R, or an .npy file";

#[derive(Clone)]
pub enum Kernel {
    Named(StructuringElement),
    File(PathBuf),
}

impl Kernel {
    pub fn parse(text: &str) -> Result<Self> {
        if matches!(Format::of(Path::new(text)), Some(Format::Npy | Format::Npz)) {
            return Ok(Self::File(text.into()));
        }
        let (name, sizes) = text.split_once(':').unwrap_or((text, ""));
        let sizes: Vec<usize> = sizes.split(['x', 'X']).map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
        let element = match (name, sizes.as_slice()) {
            ("rect", &[width, height]) => StructuringElement::rect([height, width]),
            ("cross", &[width, height]) => StructuringElement::cross([height, width]),
            ("ellipse", &[width, height]) => StructuringElement::ellipse([height, width]),
            ("disk", &[radius]) => StructuringElement::disk(radius),
            ("diamond", &[radius]) => StructuringElement::diamond(radius),
            ("box", &[width, height, depth]) => StructuringElement::cuboid([depth, height, width]),
            ("ball", &[radius]) => StructuringElement::ball(radius),
            _ => bail!("it must be {FORMS}"),
        };
        checked(element).map(Self::Named)
    }

    pub fn element(&self) -> Result<StructuringElement> {
        match self {
            Self::Named(element) => Ok(element.clone()),
            Self::File(path) => {
                let cells = files::read_array(path)?;
                let convert = || checked(cells.tensor()?.cast::<bool>()?.to_structuring_element()?);
                convert().with_context(|| format!("the kernel {}", path.display()))
            }
        }
    }
}

/// Refuses an empty or oversized element here, where the fault can be put down to the kernel and not to the input.
fn checked(element: StructuringElement) -> Result<StructuringElement> {
    element.validate()?;
    Ok(element)
}
