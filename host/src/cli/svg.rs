//! What the plots of long runs share.

use std::io::Write;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::run::Folder;

pub const FONT: (&str, u32) = ("sans-serif", 17);
pub const GRID: RGBColor = RGBColor(228, 228, 228);

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Writes, whole or not at all, a white page with what `draw` puts on it.
pub fn write_page(
    folder: &Folder,
    name: &str,
    size: (u32, u32),
    draw: impl FnOnce(&Area) -> Result<()>,
) -> Result<()> {
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    draw(&page)?;
    page.present()?;
    drop(page);
    Ok(folder.create(name)?.write(|file| file.write_all(svg.as_bytes()))?)
}

/// A few points are marked, so that a line between two is not taken for a measurement.
pub fn mark_size(points: usize) -> u32 {
    if points < 40 { 3 } else { 0 }
}
