//! Which columns a region table has, and in which units.

use std::fmt;
use std::str::FromStr;

use crate::error::{bail, ensure};
use crate::{Error, Result};

macro_rules! properties {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal,)+) => {
        /// A property of a region, which is one column of a [`RegionTable`](crate::RegionTable) or several.
        ///
        /// Names and values are those of scikit-image's `regionprops`. Each is parsed from its name, and shown as it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        #[non_exhaustive]
        pub enum RegionProperty {
            $(#[doc = concat!("`", $name, "`:")] $(#[$doc])+ $variant,)+
        }

        impl RegionProperty {
            /// Every property, in the order of a table that has them all.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name of its column, or what the names of its columns begin with.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

properties! {
    /// the [id](crate::Components::ids), in its own dtype.
    Label = "label",
    /// the number of elements, times the size of one.
    Area = "area",
    /// the first index on each axis, and then the index after the last on each. The spacing plays no part.
    Bbox = "bbox",
    /// the mean coordinate on each axis.
    Centroid = "centroid",
    /// the longest axis of the ellipse or ellipsoid that has the same second moments.
    AxisMajorLength = "axis_major_length",
    /// the shortest axis of that ellipse or ellipsoid.
    AxisMinorLength = "axis_minor_length",
    /// in 2-D, the distance between that ellipse's foci over its longest axis.
    Eccentricity = "eccentricity",
    /// in 2-D, the angle from the y axis toward the x axis of that ellipse's longest axis, within ±π/2.
    Orientation = "orientation",
    /// in 2-D, the length of a line through the centres of the border pixels. The spacing must be even.
    Perimeter = "perimeter",
    /// in 2-D, the area of the pixels whose centres are in the convex hull of the midpoints of the region's pixel edges.
    AreaConvex = "area_convex",
    /// in 2-D, the area over the convex area.
    Solidity = "solidity",
    /// in 2-D, the number of 8-connected pieces less the number of holes.
    EulerNumber = "euler_number",
    /// the mean of each channel of an image.
    IntensityMean = "intensity_mean",
    /// the least value of each channel. NaN wins.
    IntensityMin = "intensity_min",
    /// the greatest value of each channel. NaN wins.
    IntensityMax = "intensity_max",
    /// the standard deviation of each channel, with the number of elements as the divisor.
    IntensityStd = "intensity_std",
}

impl RegionProperty {
    /// Whether it is taken from an image of intensities.
    pub const fn needs_image(self) -> bool {
        matches!(self, Self::IntensityMean | Self::IntensityMin | Self::IntensityMax | Self::IntensityStd)
    }

    /// Whether the values for the parts of a region settle that of the whole, so that tables with it can be
    /// [merged](crate::RegionTable::merge).
    pub const fn is_mergeable(self) -> bool {
        !matches!(self, Self::Perimeter | Self::AreaConvex | Self::Solidity | Self::EulerNumber)
    }

    /// What it needs and a call lacks, if anything.
    fn lacks(self, spacing: &[f64], has_image: bool) -> Option<&'static str> {
        let is_planar = !self.is_mergeable() || matches!(self, Self::Eccentricity | Self::Orientation);
        match self {
            _ if self.needs_image() && !has_image => Some("an image of intensities"),
            _ if is_planar && spacing.len() != 2 => Some("a 2-D label image"),
            Self::Perimeter if spacing[0] != spacing[1] => Some("the same spacing on both axes"),
            _ => None,
        }
    }
}

impl fmt::Display for RegionProperty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for RegionProperty {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let Some(&property) = Self::ALL.iter().find(|property| property.name() == name) else {
            let names = Vec::from_iter(Self::ALL.iter().map(|property| property.name())).join(", ");
            bail!(InvalidArgument, "there is no property {name:?}; the properties are {names}");
        };
        Ok(property)
    }
}

/// What a region table holds. The default is every property that the call allows, in units of one element.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct RegionTableOptions {
    properties: Option<Vec<RegionProperty>>,
    spacing: Option<Vec<f64>>,
}

impl RegionTableOptions {
    /// Takes these properties, in this order. One that the call does not allow is an error.
    pub fn properties(self, properties: impl AsRef<[RegionProperty]>) -> Self {
        Self { properties: Some(properties.as_ref().into()), ..self }
    }

    /// The step along each spatial axis, `[y, x]` or `[z, y, x]`, within 1e-12..=1e12.
    pub fn spacing(self, spacing: impl AsRef<[f64]>) -> Self {
        Self { spacing: Some(spacing.as_ref().into()), ..self }
    }

    /// The properties, each once, and the spacing, for images of `rank` axes.
    pub(super) fn settle(self, rank: usize, has_image: bool) -> Result<(Vec<RegionProperty>, Vec<f64>)> {
        let spacing = self.spacing.unwrap_or(vec![1.0; rank]);
        ensure!(spacing.len() == rank, InvalidArgument, "the spacing {spacing:?} must have {rank} steps");
        let in_range = spacing.iter().all(|step| (1e-12..=1e12).contains(step));
        ensure!(in_range, InvalidArgument, "each step of the spacing {spacing:?} must be within 1e-12..=1e12");
        let mut properties = Vec::new();
        for &property in self.properties.as_deref().unwrap_or(RegionProperty::ALL) {
            match property.lacks(&spacing, has_image) {
                Some(need) if self.properties.is_some() => bail!(InvalidArgument, "{property} needs {need}"),
                None if !properties.contains(&property) => properties.push(property),
                _ => {}
            }
        }
        ensure!(!properties.is_empty(), InvalidArgument, "a table needs at least one property");
        Ok((properties, spacing))
    }
}
