//! From a stained slide to a table of nuclei, on any backend.

use ocelli::prelude::*;

/// How the optical densities of red, green and blue add up to haematoxylin: the first column of the inverse of the
/// stain matrix in Ruifrok and Johnston, "Quantification of histochemical staining by color deconvolution" (2001).
const HAEMATOXYLIN: [f32; 3] = [1.877_982_7, -0.065_908_06, -0.601_907_4];

/// The stain above which a pixel is nucleus, chosen on the sample. Otsu's threshold, 0.33, merges whole glands there.
const MIN_STAIN: f32 = 0.5;

/// The pixels of the smallest nucleus: a disk of about 6 across.
const MIN_AREA: usize = 30;

/// The nuclei of one slide, on the device.
pub struct Nuclei<B: Backend> {
    pub labels: Tensor<B, 2, Int>,
    stats: Stats<B>,
    mean_stain: Tensor<B, 2>,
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

    // Specks and nuclei that the picture cuts off would bias the table.
    let nuclei = mask.connected_components(Connectivity::Eight)?.drop_small(MIN_AREA)?.clear_border()?;

    Ok(Nuclei {
        stats: nuclei.stats(StatsOptions::default().bounds(false))?,
        mean_stain: nuclei.mean(&stain)?,
        labels: nuclei.into_labels(),
    })
}

/// One row of the table.
#[derive(Debug)]
pub struct Nucleus {
    pub area: usize,
    pub centroid: [f64; 2],
    pub mean_stain: f32,
}

impl<B: Backend> Nuclei<B> {
    /// Reads the table back, in the order of the labels.
    pub fn read(&self) -> Result<Vec<Nucleus>> {
        let rows = self.stats.to_vec()?.into_iter().zip(self.mean_stain.to_vec()?).map(|(stats, mean_stain)| {
            let centroid = stats.centroid.expect("centroids were asked for");
            Nucleus { area: stats.area, centroid: [centroid.x, centroid.y], mean_stain }
        });
        Ok(rows.collect())
    }
}
