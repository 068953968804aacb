//! The words and markers of a plot. No font is at hand, so the widths of words are estimates.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(super) const FONT: &str = "sans-serif";
/// A letter's width over the size of its type, in the widest of the usual sans-serif fonts.
const LETTER_WIDTH: f64 = 0.46;
const LEGEND_SIZE: u32 = 15;
/// A legend that would take more lines leaves its chart too little room.
const MAX_LEGEND_LINES: u32 = 6;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The colour and the shape of a plot's nth series. The shapes tell lines apart in print too.
#[derive(Debug, Clone, Copy)]
pub(super) struct Marker(pub usize);

impl Marker {
    pub fn colour(self) -> RGBColor {
        COLOURS[self.0 % COLOURS.len()]
    }

    pub fn draw(self, area: &Area, (x, y): (i32, i32)) -> Result<()> {
        let style = self.colour().filled();
        let corners: &[_] = match self.0 % 4 {
            0 => return Ok(area.draw(&Circle::new((x, y), 4, style))?),
            1 => &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
            2 => &[(0, -5), (5, 4), (-5, 4)],
            _ => &[(0, -5), (5, 0), (0, 5), (-5, 0)],
        };
        let corners = Vec::from_iter(corners.iter().map(|(dx, dy)| (x + dx, y + dy)));
        Ok(area.draw(&Polygon::new(corners, style))?)
    }
}

pub(super) fn width(text: &str, size: u32) -> u32 {
    (text.chars().count() as f64 * f64::from(size) * LETTER_WIDTH).ceil() as u32
}

fn line_height(size: u32) -> u32 {
    size + 4
}

/// `text`, without its middle if it is wider than `pixels`: names of files differ at either end.
pub(super) fn shortened(text: &str, size: u32, pixels: u32) -> String {
    if width(text, size) <= pixels {
        return text.to_owned();
    }
    let letters = Vec::from_iter(text.chars());
    let kept = (letters.len() * pixels as usize / width(text, size) as usize).saturating_sub(1);
    let (start, end) = (&letters[..kept / 2], &letters[letters.len() - kept.div_ceil(2)..]);
    start.iter().chain(&['…']).chain(end).collect()
}

fn wrapped(text: &str, size: u32, pixels: u32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), size) <= pixels => {
                line.extend([" ", word]);
            }
            _ => lines.push(shortened(word, size, pixels)),
        }
    }
    lines
}

/// The height of a [`heading`] in an area so many `pixels` wide.
pub(super) fn height(text: &str, size: u32, pixels: u32) -> u32 {
    wrapped(text, size, pixels).len() as u32 * line_height(size)
}

/// Writes `text` at the top of `area`, on as many lines as it needs, and returns what is left.
pub(super) fn heading<'a>(
    area: &Area<'a>,
    text: &str,
    size: u32,
    colour: RGBColor,
) -> Result<Area<'a>> {
    wrapped(text, size, area.dim_in_pixel().0).into_iter().try_fold(area.clone(), |area, line| {
        area.draw(&Text::new(line, (0, 0), (FONT, size).into_font().color(&colour)))?;
        Ok(area.margin(line_height(size), 0, 0, 0))
    })
}

/// Writes `text` upwards, so that it ends at `top`.
pub(super) fn upright(area: &Area, text: &str, size: u32, top: (i32, i32)) -> Result<()> {
    let font = (FONT, size).into_font().transform(FontTransform::Rotate270);
    let style = font.color(&BLACK).pos(Pos::new(HPos::Right, VPos::Center));
    Ok(area.draw(&Text::new(text, top, style))?)
}

/// Says at the top of `area` what the markers stand for, and returns what is left.
pub(super) fn legend<'a, 'b>(
    area: &Area<'a>,
    subject: &str,
    names: impl Iterator<Item = (Marker, &'b str)>,
) -> Result<Area<'a>> {
    let (pixels, step) = (area.dim_in_pixel().0, line_height(LEGEND_SIZE));
    let write = |text: &str, x: u32, y: u32| {
        area.draw(&Text::new(text, (x as i32, y as i32 + 2), (FONT, LEGEND_SIZE)))
    };
    let subject = format!("{subject}:");
    write(&subject, 0, 0)?;
    let (mut x, mut y) = (width(&subject, LEGEND_SIZE) + 14, 0);
    for (marker, name) in names {
        let name = shortened(name, LEGEND_SIZE, pixels - 30);
        let needed = width(&name, LEGEND_SIZE) + 30;
        if x + needed > pixels {
            (x, y) = (0, y + step);
        }
        if y >= MAX_LEGEND_LINES * step {
            write("and more", x, y)?;
            break;
        }
        marker.draw(area, (x as i32 + 5, y as i32 + 7))?;
        write(&name, x + 14, y)?;
        x += needed;
    }
    Ok(area.margin(y + step, 0, 0, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_wraps_and_a_long_word_loses_its_middle() {
        assert_eq!(wrapped("a pack of wolves", 10, 46), ["a pack of", "wolves"]);
        assert_eq!(wrapped("maps/dungeons/été.map", 10, 47), ["maps…é.map"]);
        assert_eq!(shortened("name", 10, 0), "…");
    }
}
