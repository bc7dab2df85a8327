//! Before `finish`: what acts on the active bodies besides point masses. It gathers in a row for each body.

use bytemuck::{Pod, Zeroable};

use super::encounters::Reach;
use super::layout::{StepArgs, plane, word};
use super::scheme::predict;
use crate::simt::{self, Span};
use crate::stars::external::Component;
use crate::stars::gravity::{Body, Field};
use crate::unroll;
use crate::vector::Vector;

/// What the host adds to the step of a group, or of a group's neighbour.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Correction {
    /// The body's reach from now on.
    pub reach: Reach,
    /// The inverse of the longest step that it may take next, or zero.
    pub least_rate: f64,
    /// To its acceleration and each derivative.
    pub field: [Vector<f64>; 4],
    /// An active body.
    pub body: u64,
}

/// The numbers of a [`Correction`].
pub const CORRECTION_LEN: u32 = (size_of::<Correction>() / size_of::<f64>()) as u32;

/// The arguments of [`CORRECT`](super::CORRECT).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CorrectArgs {
    /// At most one [`Correction`] for each body.
    pub corrections: Span<f64>,
    /// As in [`StepArgs`].
    pub reaches: Span<f64>,
    /// As in [`StepArgs`].
    pub extra: Span<f64>,
    /// The numbers of a field.
    pub components: u32,
    /// Zero in a side step, which leaves the reaches as they are.
    pub sets_reach: u32,
}

/// A thread for each number of the corrections, which may lie in the host's memory.
#[inline(always)]
pub fn correct(args: CorrectArgs) {
    let index = simt::global_index();
    if u64::from(index) >= args.corrections.len() {
        return;
    }
    let number = index % CORRECTION_LEN;
    let value = args.corrections.get(index);
    let body = args.corrections.cast::<u64>().get(index - number + CORRECTION_LEN - 1) as u32;
    match number.checked_sub(2) {
        None if args.sets_reach != 0 => args.reaches.set(2 * body + number, value),
        Some(component) if component < args.components => {
            args.extra.set(body * args.components + component, value)
        }
        _ => {}
    }
}

/// The arguments of [`EXTERNAL`](super::EXTERNAL).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExternalArgs {
    /// The step whose forces have been summed.
    pub step: StepArgs,
    /// The [`Component`]s of the field.
    pub components: Span<u64>,
}

const COMPONENT_WORDS: usize = size_of::<Component>() / size_of::<u64>();

/// Adds the external field at each active body. Any number of blocks.
#[inline(always)]
pub fn external<const R: usize>(ExternalArgs { step: args, components }: ExternalArgs) {
    let active = args.clock.cast::<u32>().get(word::ACTIVE);
    let next = args.clock.cast::<f64>().get(word::NEXT);
    let mut place = simt::global_index();
    while place < active {
        let body = args.active.get(place);
        let lag = (next - args.get(plane::TIME, body)) * args.rule.unit;
        let predicted = predict::<R>(0.0, &args.motion::<R>(body), lag);
        add_external(components, &predicted, args.extra, body);
        place += simt::grid_size()[0] * simt::block_size();
    }
}

/// Adds the field of these [`Component`]s at a `predicted` body to its row of `extra`.
#[inline(always)]
pub fn add_external<const R: usize>(
    components: Span<u64>,
    predicted: &Body<f64, R>,
    extra: Span<f64>,
    body: u32,
) {
    let row = extra.skip(body * Field::<f64, R>::COMPONENTS as u32);
    for_each_component(
        components,
        #[inline(always)]
        |component| {
            let mut field = component.field(predicted);
            unroll!(for number in 0..(Field::<f64, R>::COMPONENTS - 1) {
                row.set(number as u32 + 1, row.get(number as u32 + 1) + *field.component(number + 1));
            });
        },
    );
}

/// Visits the [`Component`]s that these words hold.
#[inline(always)]
pub fn for_each_component(components: Span<u64>, mut visit: impl FnMut(Component)) {
    let mut rest = components;
    while !rest.is_empty() {
        let mut words = [0; COMPONENT_WORDS];
        unroll!(for word in 0..COMPONENT_WORDS {
            words[word] = rest.get(word as u32);
        });
        visit(bytemuck::cast(words));
        rest = rest.skip(COMPONENT_WORDS as u32);
    }
}

/// Adds a body's row of `extra` to its field, and clears the row. Returns the longest step that it allows.
#[inline(always)]
pub fn take_extra<const R: usize>(extra: Span<f64>, body: u32, field: &mut Field<f64, R>) -> f64 {
    if extra.is_empty() {
        return f64::INFINITY;
    }
    let row = extra.skip(body * Field::<f64, R>::COMPONENTS as u32);
    let least_rate = row.get(0);
    unroll!(for number in 0..(Field::<f64, R>::COMPONENTS - 1) {
        *field.component(number + 1) += row.get(number as u32 + 1);
    });
    unroll!(for number in 0..(Field::<f64, R>::COMPONENTS) {
        row.set(number as u32, 0.0);
    });
    1.0 / least_rate
}
