//! How an input becomes a mask, or the labels that it holds.

use anyhow::{Result, bail, ensure};
use ocelli::backend::match_dtype;
use ocelli::prelude::{Bool, DType, Tensor};
use ocelli::{ANY_RANK, AnyTensor, Dyn, Scalar, TensorKind};

use crate::input::{Input, PaletteReading, ask_for_axes};
use crate::options::parse_scalar;
use crate::pixels::{Arrangement, Array, Image, Palette};
use crate::session::Session;

type BoolTensor = Tensor<Dyn, ANY_RANK, Bool>;

#[derive(clap::Args)]
pub struct Foreground {
    /// Foreground is what is greater than T, or than Otsu's threshold, in grey [default: whatever is not 0]
    #[arg(long, value_name = "T|otsu", allow_hyphen_values = true, value_parser = parse_threshold)]
    threshold: Option<Threshold>,
    /// Swap foreground and background
    #[arg(long)]
    invert: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy)]
enum Threshold {
    Fixed(Scalar),
    Otsu,
}

fn parse_threshold(text: &str) -> Result<Threshold, &'static str> {
    match parse_scalar(text) {
        Ok(number) if !number.cast::<f64>().is_nan() => Ok(Threshold::Fixed(number)),
        _ if text.eq_ignore_ascii_case("otsu") => Ok(Threshold::Otsu),
        _ => Err("it must be a number, or otsu"),
    }
}

/// What a command does with the mask.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// It labels planes or volumes, as the connectivity says.
    Label { on_volumes: bool, by_value: bool },
    /// It works on volumes wherever the input has depth. Its options may say that it has.
    Geometry { says_volume: bool },
    /// As `Geometry`, but the values are the ids of a label image.
    Measure { says_volume: bool },
}

/// An input whose one value for each pixel is on the device, in the order of its `arrangement`.
pub struct Source<'a> {
    pub image: Image,
    pub arrangement: Arrangement,
    foreground: &'a Foreground,
    values: AnyTensor<Dyn>,
    /// Where there is data, unless that is everywhere.
    present: Option<BoolTensor>,
    /// The integers that hold the values, if they are labels.
    label_dtype: Option<DType>,
}

pub struct Mask {
    pub tensor: BoolTensor,
    /// The threshold that Otsu's method chose.
    otsu: Option<Scalar>,
}

impl Foreground {
    /// Whatever is not 0.
    pub fn plain(input: Input) -> Self {
        Self { threshold: None, invert: false, input }
    }

    pub fn read(&self, session: &Session, purpose: Purpose) -> Result<Source<'_>> {
        let (says_volume, by_value) = match purpose {
            Purpose::Label { on_volumes, by_value } => (on_volumes, by_value),
            Purpose::Geometry { says_volume } => (says_volume, false),
            Purpose::Measure { says_volume } => (says_volume, true),
        };
        let follows_depth = !matches!(purpose, Purpose::Label { .. });
        let no_channels = |shape: &[usize]| {
            let is_one_slice = shape[shape.len() - 3] == 1 && !(shape.len() == 3 && says_volume);
            let is_in_doubt = is_one_slice && follows_depth;
            ensure!(!is_in_doubt, "its one slice may be a flat image or a thin volume; {}", ask_for_axes(shape));
            Ok(None)
        };
        let reading = |image: &Image, palette: &Palette| self.palette_reading(image, palette, by_value);
        let image = self.input.read(session.input(), says_volume, no_channels, reading)?;

        let (arrangement, values, present, label_dtype) = session.on_input(|| {
            if let Purpose::Measure { .. } = purpose {
                check_holds_ids(&image)?;
            }
            let is_usable = !image.description.is_lossy || self.threshold.is_some();
            ensure!(is_usable, "its compression is lossy, as JPEG's is, and the noise is not 0; say --threshold");
            let colours = image.colours()?;
            let values = match self.threshold {
                Some(_) => colours.grey()?,
                None if by_value => colours.ids()?,
                None => colours.any()?,
            };
            let axes = image.description.axes.without_channels();
            let has_depth = axes.depth().is_some_and(|axis| values.shape()[axis] != 1 || self.input.axes.is_some());
            let on_volumes = says_volume || has_depth && follows_depth;
            let arrangement = Arrangement::new(&axes, values.shape(), on_volumes)?;
            // NaN is greater than no threshold, so there is no need to search for it.
            let only_compares =
                matches!(self.threshold, Some(Threshold::Fixed(_))) && !self.invert && colours.len() == 1;
            let present =
                if only_compares && image.description.missing.is_none() { None } else { colours.present()? };
            let label_dtype = by_value.then(|| label_dtype(&values, present.as_ref())).transpose()?;
            Ok((arrangement, values, present, label_dtype))
        })?;
        let upload = |array: Array| session.upload(arrangement.apply(&array)?);
        let present = present.map(|present| anyhow::Ok(upload(present)?.typed()?)).transpose()?;
        Ok(Source { values: upload(values)?, image, arrangement, foreground: self, present, label_dtype })
    }

    fn palette_reading(&self, image: &Image, palette: &Palette, by_value: bool) -> Result<PaletteReading> {
        if by_value {
            return Ok(PaletteReading::Indices);
        }
        let is_clear = self.threshold.is_some() || palette.is_black_only_at_zero(image)?;
        ensure!(is_clear, "index 0 and black are different pixels in it; say --palette indices or --palette colours");
        Ok(PaletteReading::Colours)
    }
}

fn check_holds_ids(image: &Image) -> Result<()> {
    ensure!(!image.description.is_lossy, "its compression is lossy, as JPEG's is, so its values are no ids");
    let advice = "say which has the ids with --channel, or number its colours with `ocelli label --by-value`";
    ensure!(image.colours()?.len() == 1, "it has {} channels; {advice}", image.channels());
    Ok(())
}

/// The dtype that holds `values` as labels: their own, or for floats `i32`, which GPUs have, or else `i64`.
fn label_dtype(values: &Array, present: Option<&Array>) -> Result<DType> {
    match_dtype!(values.data.dtype(), T in floats => {
        let present = present.map(|present| present.data.as_slice::<bool>()).transpose()?;
        let (samples, mut dtype) = (values.row_major()?, DType::I32);
        for (pixel, &value) in samples.as_slice::<T>()?.iter().enumerate() {
            let real = Scalar::from(value).cast::<f64>();
            if f64::from(real as i32) != real && present.is_none_or(|present| present[pixel]) {
                let (value, held) = (Scalar::from(value), samples.dtype());
                ensure!(value.fit::<i64>().is_ok(), "--by-value and measure take whole numbers, and it holds the {held} {value}");
                dtype = DType::I64;
            }
        }
        Ok(dtype)
    }, _ => Ok(values.data.dtype()))
}

impl Source<'_> {
    pub fn mask(&self) -> Result<Mask> {
        let values = &self.values;
        let numbers = || if values.dtype() == DType::Bool { values.cast_to(DType::U8) } else { Ok(values.clone()) };
        let (tensor, otsu) = match self.foreground.threshold {
            Some(Threshold::Fixed(threshold)) => (numbers()?.greater(threshold)?, None),
            Some(Threshold::Otsu) => {
                let numbers = numbers()?;
                let counted = self.without_missing(&numbers)?;
                let otsu = (!counted.is_empty()).then(|| counted.otsu_threshold()).transpose()?;
                (numbers.greater(otsu.unwrap_or(0.into()))?, otsu)
            }
            None => (values.cast::<bool>()?, None),
        };
        let tensor = if self.foreground.invert { tensor.not()? } else { tensor };
        Ok(Mask { tensor: self.present.iter().try_fold(tensor, |tensor, present| tensor.and(present))?, otsu })
    }

    /// The values as integers with 0 where they are missing, if they are labels.
    pub fn labels(&self) -> Result<Option<AnyTensor<Dyn>>> {
        let Some(dtype) = self.label_dtype else { return Ok(None) };
        let labels = self.values.cast_to(dtype)?;
        Ok(Some(self.present.iter().try_fold(labels, |labels, present| present.if_else(&labels, 0))?))
    }

    fn without_missing(&self, values: &AnyTensor<Dyn>) -> Result<AnyTensor<Dyn>> {
        let Some(present) = &self.present else { return Ok(values.clone()) };
        let places = present.reshape([present.len()])?.nonzero()?.squeeze(1)?;
        Ok(values.reshape([values.len()])?.select(0, &places)?.into_any())
    }

    /// Runs an operation that gives a value for each element of the `mask`.
    pub fn map<K: TensorKind>(
        &self,
        mask: &Mask,
        operation: impl Fn(&BoolTensor) -> ocelli::Result<Tensor<Dyn, ANY_RANK, K>>,
    ) -> Result<Tensor<Dyn, ANY_RANK, K>> {
        let results: ocelli::Result<Vec<_>> = self.arrangement.pieces(&mask.tensor)?.iter().map(operation).collect();
        self.arrangement.joined(&results?)
    }

    /// A result with a value for each element of the mask, as an image with the input's axes and place.
    pub fn image_of<K: TensorKind>(&self, result: &Tensor<Dyn, ANY_RANK, K>) -> Result<Image> {
        Ok(self.image.derived(self.arrangement.restore(result.to_data()?)?))
    }

    /// What a summary should add: the threshold that was chosen, and that the mask is trivial.
    ///
    /// It refuses a trivial mask where the objects may be in the alpha channel. `mask` is absent if the values are labels.
    pub fn remarks(&self, mask: Option<&Mask>) -> Result<String> {
        let alpha_varies = self.image.alpha_varies()?;
        let Mask { tensor, otsu } = match mask {
            Some(mask) => mask,
            None if alpha_varies => &self.mask()?,
            None => return Ok(String::new()),
        };
        let otsu = otsu.map(|otsu| format!("; Otsu's threshold is {otsu}")).unwrap_or_default();
        let (whole, advice) = match () {
            _ if tensor.is_empty() => return Ok("; the input is empty".into()),
            _ if !tensor.any()?.item::<bool>()? => ("background", ""),
            _ if tensor.all()?.item()? => ("foreground", " (see --threshold)"),
            _ => return Ok(otsu),
        };
        if alpha_varies {
            bail!("its colours are all {whole} while its alpha varies; say --channel alpha, or another --channel");
        }
        Ok(format!("{otsu}; the mask is all {whole}{advice}"))
    }
}
