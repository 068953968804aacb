//! Plots of a table's columns, as panels of one SVG.

use anyhow::{Context, Result};
use plotters::prelude::*;

use super::axis::{Axis, LABEL_SIZE, Scale, UprightNames};
use super::estimate::Estimate;
use super::labels::{self, Area, FONT, Marker};
use super::table::{Row, Table, Value};

const PANEL_PIXELS: (u32, u32) = (560, 400);
/// How far apart the lines of a panel are drawn at one x, so that none hides another.
const DODGE_PIXELS: f64 = 5.0;
/// How far from its x a point may be drawn for that.
const MAX_DODGE_PIXELS: f64 = 10.0;

/// One chart: a column of a table against another. Their headings label the axes.
#[derive(Debug, Clone)]
pub struct Panel {
    title: String,
    x: (String, Scale),
    y: (String, Scale),
    series: Option<String>,
    only: Vec<(String, Value)>,
    shares_y: bool,
}

impl Panel {
    /// The column headed `y` against the one headed `x`.
    pub fn new(title: &str, x: (&str, Scale), y: (&str, Scale)) -> Self {
        let own = |(heading, scale): (&str, Scale)| (heading.to_owned(), scale);
        let (title, only) = (title.to_owned(), Vec::new());
        Self { title, x: own(x), y: own(y), series: None, only, shares_y: false }
    }

    /// The same, on two linear axes.
    pub fn linear(title: &str, x: &str, y: &str) -> Self {
        Self::new(title, (x, Scale::Linear), (y, Scale::Linear))
    }

    /// The same, with one place along x for each value.
    pub fn by_category(title: &str, x: &str, y: &str) -> Self {
        Self::new(title, (x, Scale::Category), (y, Scale::Linear))
    }

    /// Draws a line for each value in this column.
    pub fn series(mut self, heading: &str) -> Self {
        self.series = Some(heading.to_owned());
        self
    }

    /// Leaves out the rows with any other value in this column.
    pub fn only(mut self, heading: &str, value: impl Into<Value>) -> Self {
        self.only.push((heading.to_owned(), value.into()));
        self
    }

    /// Has the y axis span the rows that are left out too, so that sibling panels can be compared.
    pub fn sharing_y(self) -> Self {
        Self { shares_y: true, ..self }
    }

    /// The panel's lines, and the axis that their x values lie along.
    fn lines(&self, table: &Table) -> Result<(Vec<Line>, Axis)> {
        let (mut names, mut categories, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        let wanted = |row: &&Row| self.only.iter().all(|(at, value)| row.get(at) == Some(value));
        for row in table.rows.iter().filter(wanted) {
            let value = |heading| row.get(heading).with_context(|| format!("no column {heading}"));
            let number =
                |heading| value(heading)?.estimate().with_context(|| format!("{heading} is text"));
            let name = self.series.as_deref().map(value).transpose()?;
            let name = name.map(Value::to_string).unwrap_or_default();
            let x = match self.x.1 {
                Scale::Category => place(&mut categories, value(&self.x.0)?.to_string()) as f64,
                Scale::Linear | Scale::Log => number(&self.x.0)?.mean,
            };
            let index = place(&mut names, name.clone());
            lines.resize_with(names.len(), || Line { name: name.clone(), points: Vec::new() });
            let y = number(&self.y.0)?;
            if y.mean.is_finite() {
                lines[index].points.push((x, y));
            }
        }
        if self.x.1 != Scale::Category {
            lines.iter_mut().for_each(|line| line.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
            let axis = Axis::spanning(self.x.1, points(&lines).map(|&(x, _)| x));
            return Ok((lines, axis));
        }
        // Side by side within a category, so that no interval hides another.
        for (index, line) in lines.iter_mut().enumerate() {
            let shift = 0.6 * ((index as f64 + 0.5) / names.len() as f64 - 0.5);
            line.points.iter_mut().for_each(|(x, _)| *x += shift);
        }
        Ok((lines, Axis::categories(categories)))
    }

    /// `series` has the names that the file's panels have shown so far, each of which keeps its marker.
    fn draw(&self, table: &Table, area: &Area, series: &mut Vec<String>) -> Result<()> {
        let (lines, mut x_axis) = self.lines(table)?;
        let markers = Vec::from_iter(lines.iter().map(|line| match self.series {
            Some(_) => Marker(place(series, line.name.clone())),
            None => Marker(0),
        }));
        let whole = self.shares_y.then(|| Self { only: Vec::new(), ..self.clone() }.lines(table));
        let whole = whole.transpose()?;
        let spanned = whole.as_ref().map_or(&lines, |(lines, _)| lines);
        // An interval that nearly reaches zero would stretch a log axis without end.
        let heights = points(spanned).flat_map(|(_, y)| {
            let ends = y.interval().into_iter().chain([y.mean]);
            ends.filter(|&end| self.y.1 != Scale::Log || end >= y.mean / 10.0)
        });
        let y_axis = Axis::spanning(self.y.1, heights);

        let area = labels::heading(&area.margin(12, 4, 0, 16), &self.title, 19, BLACK)?;
        let area = match &self.series {
            Some(heading) => {
                let names = lines.iter().map(|line| line.name.as_str());
                labels::legend(&area, heading, markers.iter().copied().zip(names))?
            }
            None => area,
        };
        let upright = x_axis.fit(area.dim_in_pixel().0 - 76);
        let y_range = y_axis.range();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(6)
            .x_label_area_size(upright.as_ref().map_or(48, |names| 36 + names.pixels))
            .y_label_area_size(76)
            .build_cartesian_2d(x_axis, y_axis)?;
        chart
            .configure_mesh()
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, LABEL_SIZE))
            .axis_desc_style((FONT, 16))
            .x_desc(&self.x.0)
            .y_desc(&self.y.0)
            .draw()?;

        let (left, top) = area.get_base_pixel();
        if let Some(UprightNames { names, size, .. }) = upright {
            for (at, name) in names.iter().enumerate() {
                let (x, y) = chart.backend_coord(&(at as f64, y_range.start));
                labels::upright(&area, name, size, (x - left, y - top + 9))?;
            }
        }
        let is_joined = self.x.1 != Scale::Category;
        let dodge = DODGE_PIXELS.min(2.0 * MAX_DODGE_PIXELS / lines.len() as f64);
        for (index, line) in lines.iter().enumerate() {
            let (marker, rank) = (markers[index], index as f64 - (lines.len() - 1) as f64 / 2.0);
            let shift = if is_joined { (dodge * rank).round() as i32 } else { 0 };
            let pixel = |x: f64, y: f64| {
                let (x, y) = chart.backend_coord(&(x, y));
                (x - left + shift, y - top)
            };
            let stroke = |path: Vec<_>, width| {
                area.draw(&PathElement::new(path, marker.colour().stroke_width(width)))
            };
            if is_joined {
                stroke(line.points.iter().map(|&(x, y)| pixel(x, y.mean)).collect(), 2)?;
            }
            for &(x, y) in &line.points {
                stroke(y.interval().map(|end| pixel(x, end)).into(), 1)?;
                // An end that lies off the chart gets no cap.
                for end in y.interval().into_iter().filter(|end| y_range.contains(end)) {
                    let (x, y) = pixel(x, end);
                    stroke(vec![(x - 3, y), (x + 3, y)], 1)?;
                }
                marker.draw(&area, pixel(x, y.mean))?;
            }
        }
        Ok(())
    }
}

#[derive(Debug)]
struct Line {
    name: String,
    points: Vec<(f64, Estimate)>,
}

fn points(lines: &[Line]) -> impl Iterator<Item = &(f64, Estimate)> {
    lines.iter().flat_map(|line| &line.points)
}

/// The index of `name` in `names`, where it is added if new.
fn place(names: &mut Vec<String>, name: String) -> usize {
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}

/// Draws `panels`, two to a row, under a title and a caption.
pub fn svg(title: &str, caption: &str, panels: &[(&Table, &Panel)]) -> Result<String> {
    let columns = panels.len().clamp(1, 2);
    let rows = panels.len().div_ceil(columns).max(1);
    let width = PANEL_PIXELS.0 * columns as u32;
    let head = [(title, 23, BLACK), (caption, 15, RGBColor(96, 96, 96))];
    let head_pixels = head.iter().map(|&(text, size, _)| labels::height(text, size, width - 32));
    let size = (width, 16 + head_pixels.sum::<u32>() + PANEL_PIXELS.1 * rows as u32);
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let body =
            head.iter().try_fold(page.margin(12, 0, 16, 16), |area, &(text, size, colour)| {
                labels::heading(&area, text, size, colour)
            })?;
        let mut series = Vec::new();
        for ((table, panel), area) in panels.iter().zip(body.split_evenly((rows, columns))) {
            panel
                .draw(table, &area, &mut series)
                .with_context(|| format!("cannot plot {}", panel.title))?;
        }
        page.present()?;
    }
    Ok(svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let row = |map, mode, cost: f64| {
            Row::of("map", map).and("mode", mode).and("cost (s)", Estimate::of(&[cost, cost + 0.1]))
        };
        let rows = [("den", "<b>", 1.0), ("den", "exact", 2.0), ("arena", "<b>", f64::NAN)];
        Table::new("Costs", rows.map(|(map, mode, cost)| row(map, mode, cost)).into())
    }

    fn panel(y: &str) -> Panel {
        Panel::new("By map", ("map", Scale::Category), (y, Scale::Log)).series("mode")
    }

    #[test]
    fn a_plot_names_its_axes_categories_and_series_as_text() {
        let svg = svg("Title", "Caption", &[(&table(), &panel("cost (s)"))]).unwrap();
        for text in ["Title", "Caption", "By map", "cost (s)", "den", "arena", "&lt;b&gt;"] {
            assert!(svg.lines().any(|line| line == text), "{text} is missing");
        }
    }

    #[test]
    fn a_panel_can_keep_to_some_rows() {
        let (lines, _) = panel("cost (s)").only("mode", "exact").lines(&table()).unwrap();
        assert_eq!(lines.iter().map(|line| line.points[0].1.mean).collect::<Vec<_>>(), [2.05]);
    }

    #[test]
    fn a_series_has_one_style_in_every_panel() {
        let (table, both) = (table(), panel("cost (s)"));
        let second_alone = both.clone().only("mode", "exact");
        let marks = |panels: &[_]| {
            let svg = svg("", "", panels).unwrap();
            ["<circle", "<polygon"].map(|shape| svg.matches(shape).count())
        };
        let [circles, squares] = marks(&[(&table, &both)]);
        assert_eq!(marks(&[(&table, &both), (&table, &second_alone)]), [circles, squares + 2]);
    }

    #[test]
    fn many_categories_keep_their_whole_names() {
        let names = Vec::from_iter((0..32).map(|number| format!("halberd-{number}")));
        let rows = names.iter().map(|name| Row::of("weapon", name.as_str()).and("edge", 1.0));
        let panel = Panel::new("", ("weapon", Scale::Category), ("edge", Scale::Linear));
        let svg = svg("", "", &[(&Table::new("", rows.collect()), &panel)]).unwrap();
        assert!(names.iter().all(|name| svg.lines().any(|line| line == name)));
        assert_eq!(
            svg.matches("rotate(270").count(),
            names.len() + 1,
            "they and the y axis's title"
        );
    }

    #[test]
    fn a_missing_column_is_named() {
        let error = svg("", "", &[(&table(), &panel("speed"))]).unwrap_err();
        assert_eq!(format!("{error:#}"), "cannot plot By map: no column speed");
    }
}
