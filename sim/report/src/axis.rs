//! The axes of a plot: where a value lies along one, and where its labels go.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::labels::{shortened, width};

pub(super) const LABEL_SIZE: u32 = 15;
/// The longest that a name may be when it stands upright.
const UPRIGHT_PIXELS: u32 = 84;

/// How an axis spaces its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Equal steps for equal differences, with zero in view.
    Linear,
    /// Equal steps for equal ratios. Values that are not positive lie at the low end.
    Log,
    /// One step for each value, in the order met.
    Category,
}

/// An axis of any [`Scale`], as one type for plotters to draw along.
#[derive(Debug, Clone)]
pub(super) struct Axis {
    scale: Scale,
    range: Range<f64>,
    labels: Vec<(f64, String)>,
}

/// The names at 0, 1, 2 and so on of a crowded axis.
#[derive(Debug)]
pub(super) struct UprightNames {
    pub names: Vec<String>,
    /// Of their type.
    pub size: u32,
    /// How far down they reach.
    pub pixels: u32,
}

impl Axis {
    /// An axis with the given names at 0, 1, 2 and so on.
    pub fn categories(names: Vec<String>) -> Self {
        let range = -0.5..names.len() as f64 - 0.5;
        let labels = names.into_iter().enumerate().map(|(at, name)| (at as f64, name)).collect();
        Self { scale: Scale::Category, range, labels }
    }

    /// An axis with round labels that spans `values`.
    pub fn spanning(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let log = scale == Scale::Log;
        let (low, high) = values
            .filter(|&value| value.is_finite() && (value > 0.0 || !log))
            .fold((f64::INFINITY, 0.0_f64), |(low, high), v| (low.min(v), high.max(v)));
        let (range, marks) = match (log, low <= high) {
            (true, true) => log_marks(low, high),
            (true, false) => log_marks(1.0, 10.0),
            (false, _) => linear_marks(low.min(0.0), high),
        };
        Self { scale, range, labels: marks.into_iter().map(|at| (at, label(at))).collect() }
    }

    /// Keeps names from running into each other over so many pixels, by cutting them short. If they
    /// would have more room upright, it gives them up to be written so.
    pub fn fit(&mut self, pixels: u32) -> Option<UprightNames> {
        if self.scale != Scale::Category {
            return None;
        }
        let room = pixels / self.labels.len().max(1) as u32;
        let widest = self.labels.iter().map(|(_, name)| width(name, LABEL_SIZE)).max()?;
        let names = self.labels.iter_mut().map(|(_, name)| name);
        if room >= widest.min(UPRIGHT_PIXELS) {
            names.for_each(|name| *name = shortened(name, LABEL_SIZE, room));
            return None;
        }
        let size = room.clamp(1, LABEL_SIZE);
        let names = names.map(|name| shortened(&std::mem::take(name), size, UPRIGHT_PIXELS));
        Some(UprightNames { names: names.collect(), size, pixels: widest.min(UPRIGHT_PIXELS) })
    }

    /// Where `value` lies, from 0 at the low end to 1 at the high end.
    fn share(&self, value: f64) -> f64 {
        let Range { start, end } = self.range;
        let value = value.clamp(start, end);
        match self.scale {
            Scale::Log => libm::log(value / start) / libm::log(end / start),
            Scale::Linear | Scale::Category => (value - start) / (end - start),
        }
    }
}

fn linear_marks(low: f64, high: f64) -> (Range<f64>, Vec<f64>) {
    let high = if high > low { high } else { low + 1.0 };
    let least = (high - low) / 7.0;
    let decade = libm::exp10(libm::log10(least).floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * decade);
    let step = steps.into_iter().find(|&step| step >= least).unwrap_or(10.0 * decade);
    let slack = (high - low) * 0.04;
    let range = low - slack..high + slack;
    let multiples = (range.start / step).ceil() as i64..=(range.end / step).floor() as i64;
    (range, multiples.map(|multiple| multiple as f64 * step).collect())
}

fn log_marks(low: f64, high: f64) -> (Range<f64>, Vec<f64>) {
    let range = low / 1.6..high * 1.6;
    let digits: &[f64] = if high / low < 90.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let decades = libm::log10(range.start).floor() as i32..=libm::log10(range.end).ceil() as i32;
    let marks = decades
        .flat_map(|decade| digits.iter().map(move |digit| digit * libm::exp10(decade.into())))
        .filter(|mark| range.contains(mark))
        .collect();
    (range, marks)
}

/// A round number without the noise of binary fractions, and with its thousands marked.
fn label(mark: f64) -> String {
    if mark >= 1000.0 {
        return indicatif::HumanCount(mark.round() as u64).to_string();
    }
    format!("{mark:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let marks = self.labels.iter().map(|&(at, _)| at);
        if hint.weight().allow_light_points() { Vec::new() } else { marks.collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, mark: &f64) -> String {
        let found = self.labels.iter().find(|(at, _)| at == mark);
        found.map(|(_, text)| text.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, values: &[f64]) -> String {
        let axis = Axis::spanning(scale, values.iter().copied());
        axis.labels.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn labels_are_round_numbers() {
        assert_eq!(labels(Scale::Linear, &[0.31, 0.62]), "0 0.1 0.2 0.3 0.4 0.5 0.6");
        assert_eq!(labels(Scale::Linear, &[-12.0, 9.0]), "-10 -5 0 5");
        assert_eq!(labels(Scale::Log, &[1e3, 1e5]), "1,000 10,000 100,000");
        assert_eq!(labels(Scale::Log, &[-1.0, 0.2, 3.0]), "0.2 0.5 1 2");
    }

    #[test]
    fn an_axis_with_nothing_to_span_still_has_a_length() {
        assert_eq!(labels(Scale::Linear, &[0.0, f64::NAN]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels(Scale::Log, &[0.0]), "1 2 5 10");
    }
}
