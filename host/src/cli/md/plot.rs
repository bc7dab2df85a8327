//! Temperature, pressure and energies against time, as SVG.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use crate::cli::svg::{Area, FONT, GRID, mark_size, write_page};
use crate::molecules::run::{Bin, Curve, PLOT};
use crate::run::Folder;

const WIDTH: u32 = 960;
const PANEL_HEIGHT: u32 = 260;
const LINE: RGBColor = RGBColor(0, 70, 140);
const BAND: RGBColor = RGBColor(190, 212, 235);

/// Draws a panel for each curve. `abscissa` says what their times are.
pub fn draw(folder: &Folder, curves: &[Curve], abscissa: &str) -> Result<()> {
    let panels = curves.len().max(1);
    write_page(folder, PLOT, (WIDTH, PANEL_HEIGHT * panels as u32), |page| {
        page.split_evenly((panels, 1))
            .iter()
            .zip(curves)
            .try_for_each(|(area, curve)| panel(area, curve, abscissa))
    })
}

/// Where a point stands for several frames, the line is their mean and the band their range.
fn panel(area: &Area, Curve { name, unit, bins, .. }: &Curve, abscissa: &str) -> Result<()> {
    let times = span(bins.iter().map(|bin| bin.time), 0.0);
    let values = span(bins.iter().flat_map(|bin| [bin.low, bin.high]), 0.05);
    let [time_label, value_label] = [&times, &values].map(labeller);
    let mut chart = ChartBuilder::on(area)
        .margin(12)
        .margin_right(40)
        .set_label_area_size(LabelAreaPosition::Bottom, 44)
        .set_label_area_size(LabelAreaPosition::Left, 124)
        .build_cartesian_2d(times, values)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(9).y_labels(6);
    mesh.x_label_formatter(&time_label).y_label_formatter(&value_label);
    mesh.x_desc(abscissa).y_desc(format!("{name} ({unit})")).draw()?;

    let edge = |value: fn(&Bin) -> f64| bins.iter().map(move |bin| (bin.time, value(bin)));
    if bins.iter().any(|bin| bin.low < bin.high) {
        let outline: Vec<_> = edge(|bin| bin.low).chain(edge(|bin| bin.high).rev()).collect();
        chart.draw_series([Polygon::new(outline, BAND)])?;
    }
    chart.draw_series(
        LineSeries::new(edge(|bin| bin.mean), LINE.filled()).point_size(mark_size(bins.len())),
    )?;
    Ok(())
}

/// A range that holds the values, with a margin as a share of it. It is never too narrow to have ticks.
fn span(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let ends =
        values.map(|value| [value; 2]).reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]);
    let [low, high] = ends.unwrap_or_default();
    let is_flat = high - low <= 1e-9 * low.abs().max(1.0);
    let room = if is_flat { (1e-3 * low.abs()).max(1.0) } else { margin * (high - low) };
    low - room..high + room
}

/// Spells ticks with the digits that tell them apart.
fn labeller(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let width = range.end - range.start;
    let size = range.start.abs().max(range.end.abs());
    let grain = (width / 10.0).log10().floor();
    move |&tick| {
        let tick = if tick.abs() < 1e-6 * width { 0.0 } else { tick };
        match size < 1e9 {
            true => format!("{tick:.*}", (-grain).max(0.0) as usize),
            false => format!("{tick:.*e}", (size.log10().floor() - grain) as usize),
        }
    }
}
