//! The probe's pictures, as SVG.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::sizes;
use crate::cli::report::rounded;
use crate::formats::write_whole;
use crate::probe::{Chase, Curve, MemoryMap, Trace};

type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const FONT: &str = "sans-serif";

/// Told apart by people with any kind of colour vision.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115)];
const GRID: RGBColor = RGBColor(228, 228, 228);

/// The file appears whole or not at all.
/// Draws a map of the caches of `device` as SVG.
pub fn write_map(path: &Path, device: &str, found: &MemoryMap) -> Result<()> {
    write(path, |page| map(page, device, found))
}

/// Draws the latency of each access of a chase on `device` as SVG.
pub fn write_trace(path: &Path, device: &str, chase: &Chase, found: &Trace) -> Result<()> {
    write(path, |page| trace(page, device, chase, found))
}

fn write(path: &Path, draw: impl FnOnce(&Page) -> Result<()>) -> Result<()> {
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (960, 580)).into_drawing_area();
    page.fill(&WHITE)?;
    draw(&page)?;
    page.present()?;
    drop(page);
    Ok(write_whole(path, |file| file.write_all(svg.as_bytes()))?)
}

fn frame<'a, 'b, 'c>(page: &'a Page<'c>, title: &str) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(page);
    builder
        .caption(title, (FONT, 22))
        .margin(14)
        .margin_right(36)
        .x_label_area_size(48)
        .y_label_area_size(64);
    builder
}

/// Latency against size, with the levels marked. Both axes are in powers of two.
fn map(page: &Page, device: &str, map: &MemoryMap) -> Result<()> {
    let place = |&(bytes, cycles): &(u64, f64)| ((bytes as f64).log2(), cycles.log2());
    let all = || map.curves.iter().flat_map(|curve| &curve.points).map(place);
    let span = |values: &mut dyn Iterator<Item = f64>| {
        values
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
    };
    let (left, right) = span(&mut all().map(|at| at.0));
    let (bottom, top) = span(&mut all().map(|at| at.1));
    let bottom = (bottom - 0.2).floor();
    let top = (top + 0.4).ceil();

    let mut chart =
        frame(page, &format!("Memory latency of {device}")).build_cartesian_2d(left..right, bottom..top)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, 16))
        .x_labels(((right - left) as usize + 1).min(12))
        .y_labels((top - bottom) as usize + 1)
        .x_label_formatter(&|power| sizes::show(power.exp2()))
        .y_label_formatter(&|power| format!("{}", (power.exp2() * 10.0).round() / 10.0))
        .x_desc("working set")
        .y_desc("cycles a load")
        .draw()?;

    // The first curve is the one that matters, and goes on top.
    for (curve, colour) in map.curves.iter().zip(COLOURS).rev() {
        let Curve { stride, random, points } = curve;
        let style = colour.stroke_width(if *random { 2 } else { 1 });
        chart
            .draw_series(LineSeries::new(points.iter().map(place), style.filled()).point_size(2))?
            .label(format!("{}, stride {stride} B", if *random { "random" } else { "rising" }))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }

    let above = TextStyle::from((FONT, 15)).pos(Pos::new(HPos::Right, VPos::Bottom));
    for level in &map.levels {
        let (Some(plateau), Some(cycles)) = (&level.plateau, level.latency_cycles) else { continue };
        let capacity = level.bytes.map_or(String::new(), |bytes| format!(", {}", sizes::show(bytes.value)));
        let label = format!("{}: {} cycles{capacity}", level.name, rounded(cycles.value));
        let corner = place(&(*plateau.end(), cycles.high));
        chart.draw_series([EmptyElement::at(corner) + Text::new(label, (-8, -7), above.clone())])?;
        if let Some(bytes) = level.bytes {
            let edge = [bottom, corner.1].map(|height| (bytes.value.log2(), height));
            chart.draw_series([PathElement::new(edge, BLACK.mix(0.4))])?;
        }
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 16)).background_style(WHITE);
    Ok(legend.draw()?)
}

/// The latency of each access.
fn trace(page: &Page, device: &str, chase: &Chase, trace: &Trace) -> Result<()> {
    let title = format!(
        "{device}: {}, stride {} B, {}, {}, {}",
        sizes::show(chase.bytes as f64),
        chase.stride,
        if chase.random { "random" } else { "rising" },
        if chase.cold { "cold" } else { "warm" },
        chase.operator.suffix()
    );
    let cycles = || trace.accesses.iter().map(|access| u64::from(access.cycles));
    let top = cycles().max().unwrap_or(0) * 11 / 10 + 1;
    let mut chart = frame(page, &title).build_cartesian_2d(0..trace.accesses.len(), 0..top)?;
    let mut mesh = chart.configure_mesh();
    // Asked for no light lines at all, plotters never finishes an axis of integers.
    mesh.max_light_lines(1).light_line_style(GRID).bold_line_style(GRID).label_style((FONT, 16));
    mesh.x_desc("access").y_desc("cycles").draw()?;
    chart.draw_series(cycles().enumerate().map(|point| Circle::new(point, 2, COLOURS[0].filled())))?;
    Ok(())
}
