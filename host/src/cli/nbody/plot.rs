//! The energy error and the radii against time, as SVG.

use anyhow::Result;
use plotters::prelude::*;

use crate::cli::svg::{Area, FONT, GRID, mark_size, write_page};
use crate::run::Folder;
use crate::stars::run::{DIAGNOSTICS, History, MASS_PERCENTS, PLOT, history};

const SIZE: (u32, u32) = (960, 720);
const ERROR_HEIGHT: u32 = 270;
const LEGEND_WIDTH: u32 = 150;
const ORANGE: RGBColor = RGBColor(213, 94, 0);

/// About one for each pixel.
const MOST_POINTS: usize = 800;

struct Curve<'a> {
    name: String,
    points: &'a [(f64, f64)],
    colour: RGBColor,
}

/// Draws the folder's table of diagnostics as it now stands.
pub fn draw(folder: &Folder) -> Result<()> {
    let History { energy_error, core_radius, lagrangian_radii } =
        history(&folder.file(DIAGNOSTICS), MOST_POINTS)?;
    // The power of ten below a subnormal time may be zero, and an axis in that unit would have no end of ticks.
    let end = energy_error.last().map(|point| point.0).filter(|end| end.is_normal()).unwrap_or(1.0);
    let shares = MASS_PERCENTS.iter().zip(&lagrangian_radii).enumerate().rev();
    let lagrangian = shares.map(|(rank, (percent, points))| {
        let shade = |dark: u8, step: u8| dark + step * rank as u8;
        let colour = RGBColor(shade(0, 24), shade(30, 28), shade(90, 24));
        Curve { name: format!("{percent}% of mass"), points, colour }
    });
    let core = Curve { name: "core".into(), points: &core_radius, colour: ORANGE };
    let error = Curve { name: String::new(), points: &energy_error, colour: BLACK };

    write_page(folder, PLOT, SIZE, |page| {
        let (top, bottom) = page.split_vertically(ERROR_HEIGHT);
        panel(top, "relative energy error", end, &[error])?;
        panel(bottom, "radius", end, &lagrangian.chain([core]).collect::<Vec<_>>())
    })
}

/// Values are on a logarithmic axis of whole decades, which has no place for zeros.
fn panel(area: Area, quantity: &str, end: f64, curves: &[Curve]) -> Result<()> {
    let places = |curve: &Curve| -> Vec<(f64, f64)> {
        let all = curve.points.iter().map(|&(time, value)| (time / end, value.log10()));
        all.filter(|(_, decade)| decade.is_finite()).collect()
    };
    let decades = || curves.iter().flat_map(places).map(|(_, decade)| decade);
    let low = decades().reduce(f64::min).map_or(-16.0, f64::floor);
    let high = decades().fold(low + 1.0, f64::max).ceil();
    // The axis is in units of a power of ten, in which plotters finds round ticks whatever the size of `end`.
    let unit = 10_f64.powf(end.abs().log10().floor());
    let time_label = |time: &f64| match (1e-3..1e5).contains(&unit) {
        true => format!("{}", (time * unit) as f32),
        false => format!("{:e}", format!("{:.3e}", time * unit).parse().unwrap_or(*time)),
    };

    let (area, legend) = area.split_horizontally(SIZE.0 - LEGEND_WIDTH);
    let mut chart = ChartBuilder::on(&area)
        .margin(16)
        .margin_right(24)
        .x_label_area_size(44)
        .y_label_area_size(72)
        .build_cartesian_2d((end / unit).min(0.0)..(end / unit).max(0.0), low..high)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(FONT)
        .x_labels(11)
        .y_labels(((high - low) as usize + 1).min(8))
        .x_label_formatter(&time_label)
        .y_label_formatter(&|decade| {
            if decade.fract() == 0.0 { format!("1e{decade}") } else { String::new() }
        })
        .x_desc("time")
        .y_desc(quantity)
        .draw()?;

    let drawn = curves.iter().map(|curve| (curve, places(curve))).filter(|(_, places)| !places.is_empty());
    for ((curve, places), height) in drawn.zip((28..).step_by(24)) {
        let style = curve.colour.stroke_width(2);
        let size = mark_size(places.len());
        let points = places.into_iter().map(|(share, decade)| (share * end / unit, decade));
        chart.draw_series(LineSeries::new(points, style.filled()).point_size(size))?;
        if !curve.name.is_empty() {
            legend.draw(&PathElement::new([(0, height), (20, height)], style))?;
            legend.draw(&Text::new(curve.name.as_str(), (28, height - 7), FONT))?;
        }
    }
    Ok(())
}
