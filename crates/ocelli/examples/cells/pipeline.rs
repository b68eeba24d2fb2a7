//! From a stained slide to a table of nuclei, on any backend.

use ocelli::RegionProperty::{Area, Centroid, Eccentricity, IntensityMean, Solidity};
use ocelli::RegionTableOptions;
use ocelli::prelude::*;

/// How the optical densities of red, green and blue add up to haematoxylin: the first column of the inverse of the
/// stain matrix in Ruifrok and Johnston, "Quantification of histochemical staining by color deconvolution" (2001).
const HAEMATOXYLIN: [f32; 3] = [1.877_982_7, -0.065_908_06, -0.601_907_4];

/// The stain above which a pixel is nucleus, chosen on the sample. Otsu's threshold, 0.33, merges whole glands there.
const MIN_STAIN: f32 = 0.5;

/// The pixels of the smallest nucleus: a disk of about 6 across.
const MIN_AREA: usize = 30;

/// Centres within this many pixels belong to one nucleus: a little more than the radius of the smallest.
const MIN_DISTANCE: usize = 4;

/// The nuclei of one slide, on the device.
pub struct Nuclei<B: Backend> {
    pub labels: Tensor<B, 2, Int>,
    nuclei: Components<B, 2>,
    stain: Tensor<B, 2>,
}

/// Finds the nuclei in an 8-bit RGB picture `[H, W, 3]`.
pub fn find_nuclei<B: Backend>(rgb: &Tensor<B, 3, Int>) -> Result<Nuclei<B>> {
    // Stains absorb light, so they add up in optical density, the negative logarithm of what passes.
    let density = rgb.maximum(1)?.cast::<f32>()?.div(255)?.log()?.neg()?;
    let unmix = Tensor::from_slice(&HAEMATOXYLIN, [3, 1], &rgb.device())?;
    let stain = density.matmul(&unmix)?.squeeze::<2>(2)?;

    // The opening cuts thin bridges between nuclei, and their pale centres are holes.
    let mask = stain.greater(MIN_STAIN)?;
    let mask = mask.open(StructuringElement::disk(2), MorphOptions::default())?;
    let mask = mask.fill_holes(Connectivity::Four)?;

    // Nuclei that touch broadly are cut at their waist. Specks, and those that the picture cuts off, would bias the table.
    let nuclei = mask.split_touching(Connectivity::Eight, [MIN_DISTANCE; 2], [1.0; 2])?;
    let nuclei = nuclei.drop_small(MIN_AREA)?.clear_border()?;
    Ok(Nuclei { labels: nuclei.labels().clone(), nuclei, stain })
}

/// One row of the table.
#[derive(Debug)]
pub struct Nucleus {
    pub area: usize,
    pub centroid: [f64; 2],
    /// 0 for a disk, and near 1 for a long shape.
    pub eccentricity: f64,
    /// The share of its convex hull that it fills. A low one is likely to be a clump.
    pub solidity: f64,
    pub mean_stain: f32,
}

impl<B: Backend> Nuclei<B> {
    /// Reads the table back, in the order of the labels.
    pub fn read(&self) -> Result<Vec<Nucleus>> {
        let options = RegionTableOptions::default().properties([Area, Centroid, Eccentricity, Solidity, IntensityMean]);
        let table = self.nuclei.region_table_with_image(&self.stain, options)?;
        let (area, x, y) = (table.column("area")?, table.column("centroid-1")?, table.column("centroid-0")?);
        let (eccentricity, solidity) = (table.column("eccentricity")?, table.column("solidity")?);
        let stain = table.column("intensity_mean")?;
        let nucleus = |row: usize| Nucleus {
            area: area[row] as usize,
            centroid: [x[row], y[row]],
            eccentricity: eccentricity[row],
            solidity: solidity[row],
            mean_stain: stain[row] as f32,
        };
        Ok((0..table.len()).map(nucleus).collect())
    }
}
