//! How an input becomes a mask, for `label`, `distance` and `fill-holes`.

use anyhow::Result;
use ocelli::prelude::{Bool, DType, Tensor};
use ocelli::{ANY_RANK, AnyTensor, Dyn, Scalar};

use crate::files::{Array, Pixels};
use crate::options::parse_scalar;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Foreground {
    /// Foreground is what is greater than T, or than Otsu's threshold, in grey [default: whatever is not 0]
    #[arg(long, value_name = "T|otsu", allow_hyphen_values = true, value_parser = parse_threshold)]
    threshold: Option<Threshold>,
    /// Swap foreground and background
    #[arg(long)]
    invert: bool,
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

pub struct Mask {
    pub tensor: Tensor<Dyn, ANY_RANK, Bool>,
    /// The threshold that Otsu's method chose.
    otsu: Option<Scalar>,
}

impl Foreground {
    /// Reads the input, and puts its [`values`](Self::values) on the device.
    pub fn read(&self, session: &Session) -> Result<AnyTensor<Dyn>> {
        let input = Pixels::read(session.input())?;
        session.upload(session.on_input(|| self.values(&input))?)
    }

    /// The values that decide what is foreground: an array itself, or one channel made from a picture's colours.
    pub fn values(&self, input: &Pixels) -> Result<Array> {
        match input {
            Pixels::Array(array) => Ok(array.clone()),
            Pixels::Picture(picture) if self.threshold.is_some() => picture.grey(),
            Pixels::Picture(picture) => picture.any_colour(),
        }
    }

    pub fn mask(&self, values: &AnyTensor<Dyn>) -> Result<Mask> {
        let numbers = || if values.dtype() == DType::Bool { values.cast_to(DType::U8) } else { Ok(values.clone()) };
        let (tensor, otsu) = match self.threshold {
            Some(Threshold::Fixed(threshold)) => (numbers()?.greater(threshold)?, None),
            Some(Threshold::Otsu) if !values.is_empty() => {
                let numbers = numbers()?;
                let threshold = numbers.otsu_threshold()?;
                (numbers.greater(threshold)?, Some(threshold))
            }
            _ => (values.cast::<bool>()?, None),
        };
        Ok(Mask { tensor: if self.invert { tensor.not()? } else { tensor }, otsu })
    }
}

impl Mask {
    /// What a summary should add: the threshold that was chosen, and that the mask is trivial.
    pub fn remarks(&self) -> Result<String> {
        let mut remarks = self.otsu.map(|otsu| format!("; Otsu's threshold is {otsu}")).unwrap_or_default();
        if self.tensor.is_empty() {
            remarks += "; the input is empty";
        } else if !self.tensor.any()?.item::<bool>()? {
            remarks += "; the mask is all background";
        } else if self.tensor.all()?.item()? {
            remarks += "; the mask is all foreground (see --threshold)";
        }
        Ok(remarks)
    }
}

/// The axes of one image in a mask that is `[H, W]`, a volume `[D, H, W]`, or a batch of volumes.
pub fn spatial_rank(values: &AnyTensor<Dyn>) -> usize {
    values.rank().clamp(2, 3)
}
