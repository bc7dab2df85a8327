//! The second try in `f64`, for the sinks that `f32` could not serve.

use kernels_gpu::stars::gravity::{Bodies, REDO, REDO_THREADS, RedoArgs};

use super::cpu;
use super::launch::{among, exact_pair_cost};
use super::scene::Scene;
use crate::Result;
use crate::device::{Buffer, Cost, DeviceKind, Shape, Span, Strided, pieces};

/// The kernel reads each source from memory for every sink, which takes as long as this many instructions.
const READING: u32 = 400;

/// Queues it. `scratch` is only used under a watchdog.
pub fn redo(scene: &Scene, results: &mut Buffer<f64>, scratch: &mut Buffer<f64>) -> Result<()> {
    let device = &scene.device;
    if device.info().kind == DeviceKind::Cpu {
        cpu::redo(scene, results.on_host_mut());
        return Ok(());
    }
    // The host does not know which sinks are spoiled, and all may be.
    let sinks = scene.sinks().exact();
    let cost = Cost { other: READING, ..exact_pair_cost(scene.scheme) };
    let len = device.sinks_a_launch(cost, sinks.count, scene.sources.massive);
    if len == sinks.count {
        return launch(scene, sinks, results.span());
    }

    // The kernel takes planes as long as its sinks are many, so a strip of them moves out and back.
    scratch.reserve((len * scene.scheme.summed) as usize)?;
    for strip in pieces(0..sinks.count, len) {
        let shape = [scene.scheme.summed.into(), strip.len() as u64];
        let in_place = Strided::within(results.span(), strip.start.into(), shape, [sinks.count.into(), 1]);
        let apart = Strided::within(scratch.span(), 0, shape, [shape[1], 1]);
        // SAFETY: the tables lie in two live buffers.
        unsafe { device.copy(in_place, apart) }?;
        launch(scene, among(sinks, strip), scratch.span())?;
        // SAFETY: the tables lie in two live buffers.
        unsafe { device.copy(apart, in_place) }?;
    }
    Ok(())
}

fn launch(scene: &Scene, sinks: Bodies, results: Span<f64>) -> Result<()> {
    let args = RedoArgs {
        sinks,
        sources: Bodies { count: scene.sources.massive, ..scene.sources.set.exact() },
        results,
        softening_squared: scene.settings.softening.powi(2),
        g: scene.settings.g,
    };
    let shape = Shape::row(sinks.count.min(4 * scene.device.info().processors), REDO_THREADS);
    // SAFETY: each sink belongs to one block and has its results, and the exact bodies are of this order.
    unsafe { scene.device.launch(&REDO[scene.settings.order as usize], shape, args) }
}
