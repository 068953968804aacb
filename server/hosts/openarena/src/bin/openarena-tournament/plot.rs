//! Score against latency, with a panel for each map.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::plan::Mode;
use crate::report::{Report, Row, TITLE};

const FONT: &str = "sans-serif";
const PANEL: (u32, u32) = (520, 400);
const LEAST_WIDTH: u32 = 700;
const HEADER_HEIGHT: u32 = 100;

/// Okabe and Ito's colours, which the colour-blind can tell apart.
fn colour(mode: Mode) -> RGBColor {
    match mode {
        Mode::Control => RGBColor(110, 110, 110),
        Mode::Classic => RGBColor(0, 158, 115),
        Mode::Exact => RGBColor(204, 121, 167),
        Mode::Taylor => RGBColor(213, 94, 0),
        Mode::NearFar => RGBColor(0, 114, 178),
    }
}

pub fn svg(report: &Report) -> Result<String> {
    let (mut text, maps) = (String::new(), &report.plan.maps);
    let size = ((PANEL.0 * maps.len() as u32).max(LEAST_WIDTH), HEADER_HEIGHT + PANEL.1);
    {
        let page = SVGBackend::with_string(&mut text, size).into_drawing_area();
        page.fill(&WHITE)?;
        let (header, body) = page.split_vertically(HEADER_HEIGHT);
        draw_header(&header, report)?;
        for (area, map) in body.split_evenly((1, maps.len())).iter().zip(maps) {
            draw_panel(area, report, map)?;
        }
        page.present()?;
    }
    Ok(text)
}

fn modes(report: &Report) -> Vec<Mode> {
    let rows = report.rows.iter().filter(|row| row.point.map == report.plan.maps[0]);
    let mut modes = Vec::from_iter(rows.map(|row| row.point.mode));
    modes.dedup();
    modes
}

fn draw_header(area: &DrawingArea<SVGBackend, Shift>, report: &Report) -> Result<()> {
    area.draw(&Text::new(TITLE, (20, 14), (FONT, 24)))?;
    area.draw(&Text::new(report.method(), (20, 46), (FONT, 16)))?;
    for (mode, x) in modes(report).into_iter().zip((20..).step_by(130)) {
        area.draw(&PathElement::new([(x, 83), (x + 24, 83)], colour(mode).stroke_width(3)))?;
        area.draw(&Text::new(mode.to_string(), (x + 32, 77), (FONT, 16)))?;
    }
    Ok(())
}

fn draw_panel(area: &DrawingArea<SVGBackend, Shift>, report: &Report, map: &str) -> Result<()> {
    // All panels share their axes.
    let longest = report.rows.iter().filter_map(|row| row.point.round_trip).fold(1.0, f64::max);
    let (left, right) = (-0.06 * longest, 1.06 * longest);
    let ends = || report.rows.iter().flat_map(|row| row.lead.interval());
    let (low, high) = (ends().fold(0.0, f64::min) - 1.0, ends().fold(0.0, f64::max) + 1.0);
    let mut chart = ChartBuilder::on(area)
        .caption(map, (FONT, 19))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(left..right, low..high)?;
    (chart.configure_mesh().x_labels(6).y_labels(8).max_light_lines(0))
        .bold_line_style(BLACK.mix(0.08))
        .x_desc("Round trip (s)")
        .y_desc("Score of a steered bot less a stock one")
        .label_style((FONT, 15))
        .axis_desc_style((FONT, 16))
        .draw()?;
    chart.draw_series(LineSeries::new([(left, 0.0), (right, 0.0)], BLACK))?;

    for mode in modes(report) {
        let rows = report.rows.iter().filter(|row| row.point.map == map && row.point.mode == mode);
        let (colour, mut line) = (colour(mode), Vec::new());
        for Row { point, lead, .. } in rows {
            let [low, high] = lead.interval();
            if let Some(x) = point.round_trip {
                let style = colour.filled().stroke_width(2);
                chart.draw_series([ErrorBar::new_vertical(x, low, lead.mean, high, style, 8)])?;
                line.push((x, lead.mean));
            } else {
                // What takes no advice is the same at every round trip.
                let band = Rectangle::new([(left, low), (right, high)], colour.mix(0.15).filled());
                chart.draw_series([band])?;
                line.extend([(left, lead.mean), (right, lead.mean)]);
            }
        }
        chart.draw_series(LineSeries::new(line, colour.stroke_width(2)))?;
    }
    Ok(())
}
