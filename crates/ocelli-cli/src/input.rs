//! The options that say how to read an image, and the refusals where a file leaves two readings.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::files::{self, Request};
use crate::pixels::{Axes, Doubt, Image, MAX_COLOUR_CHANNELS, Palette, ends_in_colour};
use crate::terminal::counted;

#[derive(Clone, clap::Args)]
pub struct Input {
    /// Name each axis of the input, over what the file says: N (batch), Z, Y, X or C
    #[arg(long, value_name = "LETTERS", value_parser = parse_axes, help_heading = "Reading")]
    pub axes: Option<Axes>,
    /// Take one page of a TIFF, from 0
    #[arg(long, value_name = "N", help_heading = "Reading")]
    page: Option<usize>,
    /// Take one channel, from 0
    #[arg(long, value_name = "N|alpha", value_parser = parse_channel, help_heading = "Reading")]
    channel: Option<Channel>,
    /// What to take of a picture with a palette
    #[arg(long, help_heading = "Reading")]
    palette: Option<PaletteReading>,
}

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Index(usize),
    Alpha,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PaletteReading {
    Indices,
    #[value(alias = "colors")]
    Colours,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ChannelAxis {
    First,
    Last,
}

fn parse_axes(text: &str) -> Result<Axes, &'static str> {
    let letters = text.to_ascii_uppercase().replace('N', "T");
    let count = |letter| letters.matches(letter).count();
    let is_valid = letters.chars().all(|letter| "TZYXC".contains(letter))
        && [count('Y'), count('X')] == [1, 1]
        && count('Z').max(count('C')) <= 1;
    is_valid.then(|| Axes::new(letters)).ok_or("it must have Y and X, at most one Z and one C, and any number of N")
}

fn parse_channel(text: &str) -> Result<Channel, &'static str> {
    match text.parse() {
        Ok(index) => Ok(Channel::Index(index)),
        _ if text.eq_ignore_ascii_case("alpha") => Ok(Channel::Alpha),
        _ => Err("it must be a number from 0, or alpha"),
    }
}

impl Input {
    /// Reads an image, whose axes are then beyond doubt.
    ///
    /// `says_volume` is whether the command's options ask for work in 3-D. For an array of rank 3 or 4 without named
    /// axes, `channel_axis` says where the command takes the channels to be. `reading` is its choice for a palette.
    /// Either may refuse.
    pub fn read(
        &self,
        path: &Path,
        says_volume: bool,
        channel_axis: impl FnOnce(&[usize]) -> Result<Option<ChannelAxis>>,
        reading: impl FnOnce(&Image, &Palette) -> Result<PaletteReading>,
    ) -> Result<Image> {
        let planes_first = self.axes.as_ref().is_some_and(|axes| !axes.letters().ends_with('C'));
        let mut image = files::read_image(path, Request { page: self.page, planes_first })?;
        let settle = || {
            match (&self.axes, image.description.doubt.take()) {
                (Some(axes), _) => rename(&mut image, axes)?,
                (None, Some(Doubt::Unnamed)) => self.guess_axes(&mut image, says_volume, channel_axis)?,
                (None, Some(Doubt::Misleading(why))) => bail!("{why}; {}", ask_for_axes(image.array.shape())),
                (None, None) => {}
            }
            if let Some(palette) = &image.description.palette {
                let said = self.palette.or(self.channel.map(|_| PaletteReading::Colours));
                if said.map_or_else(|| reading(&image, palette), Ok)? == PaletteReading::Colours {
                    image = palette.expand(&image)?;
                }
            }
            self.take_channel(image)
        };
        settle().with_context(|| path.display().to_string())
    }

    fn guess_axes(
        &self,
        image: &mut Image,
        says_volume: bool,
        channel_axis: impl FnOnce(&[usize]) -> Result<Option<ChannelAxis>>,
    ) -> Result<()> {
        let (shape, description) = (image.array.shape(), &mut image.description);
        let rank = shape.len();
        ensure!(rank >= 2, "its shape is {shape:?}, and an image has at least two axes");
        ensure!(rank <= 4, "it has more than four axes; {}", ask_for_axes(shape));
        if rank == 2 {
            return Ok(());
        }
        let picks_colour = self.channel.is_some() && ends_in_colour(shape);
        match channel_axis(shape)?.or(picks_colour.then_some(ChannelAxis::Last)) {
            Some(ChannelAxis::Last) => {
                description.axes = Axes::unnamed(rank - 1).with_samples();
                description.is_rgb = (3..=MAX_COLOUR_CHANNELS).contains(&shape[rank - 1]);
            }
            Some(ChannelAxis::First) if self.channel.is_some() => {
                description.axes = Axes::new(if says_volume { "CQYX" } else { &"QCYX"[4 - rank..] });
            }
            // Leading channels may as well be a stack, and the result is the same.
            Some(ChannelAxis::First) => {}
            None => {
                let is_clear = !ends_in_colour(shape) || rank == 3 && says_volume;
                ensure!(is_clear, "its last axis may be colour or a narrow side; {}", ask_for_axes(shape));
                ensure!(self.channel.is_none(), "--channel needs to know the channel axis; {}", ask_for_axes(shape));
            }
        }
        Ok(())
    }

    fn take_channel(&self, image: Image) -> Result<Image> {
        let index = match self.channel {
            None => return Ok(image),
            Some(Channel::Index(index)) => index,
            Some(Channel::Alpha) => image.description.alpha.context("--channel alpha finds no alpha channel")?,
        };
        let channels = counted(image.channels(), "channel");
        ensure!(index < image.channels(), "--channel counts from 0, and it has {channels} unless --axes names others");
        image.channel(index)
    }
}

/// Gives an image the axes that the user has named.
fn rename(image: &mut Image, axes: &Axes) -> Result<()> {
    let (shape, description) = (image.array.shape(), &mut image.description);
    let named = axes.letters().len();
    ensure!(named == shape.len(), "--axes names {named} axes, and its shape is {shape:?}");
    let mut letters = axes.letters().to_owned();
    if axes.channel() != description.axes.channel() {
        ensure!(description.palette.is_none(), "--axes cannot change the channel axis of a picture with a palette");
        let last = axes.channel().filter(|&axis| axis + 1 == named).map(|axis| shape[axis]);
        (description.alpha, description.is_rgb) = (None, matches!(last, Some(3..=MAX_COLOUR_CHANNELS)));
    } else if description.axes.letters().contains('S') {
        letters = letters.replace('C', "S");
    }
    description.axes = Axes::new(letters);
    Ok(())
}

/// The end of a refusal that `--axes` settles, with the likely readings of `shape`.
pub fn ask_for_axes(shape: &[usize]) -> String {
    let examples = match (shape.len(), ends_in_colour(shape)) {
        (3, true) => "YXC, NYX or ZYX",
        (3, false) => "NYX, ZYX or CYX",
        (4, true) => "NYXC, ZYXC or NZYX",
        (4, false) => "NCYX, NZYX or ZCYX",
        (5, _) => "NZCYX or NZYXC",
        _ => return format!("name the axes of {shape:?} with --axes, from the letters N (batch), Z, Y, X and C"),
    };
    format!("name the axes of {shape:?} with --axes, such as {examples}, where N is a batch")
}
