//! Asks whether the values of columns that were taken by position allow a second reading.

use super::columns::REMEDY;
use super::{Parsed, fault};
use crate::Particles;

/// In fewer rows a pattern is too often chance.
const ROWS_OF_A_PATTERN: usize = 8;

/// Whether a number can be an id. Every mass in kilograms is a whole number too, but a far larger one.
pub fn is_id(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < u64::MAX as f64
}

/// Whether the values count up from 0 or 1.
pub fn count_up(values: &[f64]) -> bool {
    matches!(values.first(), Some(0.0 | 1.0)) && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Refuses whole numbers in a first column that was passed over, if they may as well be masses and the last
/// column the odd one out. `first_row` says where the rows start.
pub fn check_ids(ids: &[f64], particles: &Particles, first_row: &str) -> Parsed<()> {
    let is_index = ids.first() == Some(&0.0) && count_up(ids);
    if ids.len() < 2 || is_index || !can_be_masses(ids.iter().copied()) {
        return Ok(());
    }
    let last = last_column(particles);
    let reason = if last.iter().all(|&value| is_id(value) && value >= 0.0) && are_different(&last) {
        "the last holds different whole numbers, as ids do"
    } else if !are_different(ids) && !is_one_positive_value(&particles.mass) {
        "its values repeat"
    } else {
        return Ok(());
    };
    fault!("{first_row}: the first column may be an id or the mass, since {reason}. To go on, {REMEDY}")
}

/// Whether a column after the positions or after the velocities could be the mass.
pub fn mass_can_come_later(particles: &Particles) -> bool {
    [&particles.position, &particles.velocity]
        .iter()
        .any(|vectors| can_be_masses(vectors.iter().map(|vector| vector[2])))
}

/// Warns of values that the usual order allows, but that another order gives far more often.
pub fn warn_of_patterns(particles: &Particles) {
    if particles.len() < ROWS_OF_A_PATTERN {
        return;
    }
    let last = last_column(particles);
    let vy_varies = particles.velocity.iter().any(|velocity| velocity[1] != particles.velocity[0][1]);
    let pattern = if count_up(&particles.mass) {
        "m counts up, as ids do"
    } else if count_up(&last) {
        "vz counts up, as ids do"
    } else if is_one_positive_value(&last) && vy_varies && !is_one_positive_value(&particles.mass) {
        "vz has one positive value, as equal masses do"
    } else {
        return;
    };
    log::warn!("the columns are taken by position, and {pattern}: to be sure, {REMEDY}");
}

fn last_column(particles: &Particles) -> Vec<f64> {
    particles.velocity.iter().map(|velocity| velocity[2]).collect()
}

fn can_be_masses(mut values: impl Iterator<Item = f64> + Clone) -> bool {
    values.clone().all(|value| value >= 0.0) && values.any(|value| value > 0.0)
}

fn is_one_positive_value(values: &[f64]) -> bool {
    values.iter().all(|&value| value > 0.0 && value == values[0])
}

fn are_different(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[0] != pair[1])
}
