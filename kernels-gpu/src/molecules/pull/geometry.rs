//! The value of a coordinate and its gradients, from the links between its groups.

use super::{Coordinate, GROUPS, shape};
use crate::molecules::listed::maths::atan2;
use crate::molecules::nonbonded::layout::Cell;
use crate::real::Real;
use crate::unroll;
use crate::vector::{Vector, cross, dot, scale_add, scaled, vector};

pub type Links = [Vector<f32>; GROUPS / 2];

const NONE: Vector<f32> = [0.0; 3];

/// A link may be this part of the distance between two images. Beyond it, the nearest could change unnoticed.
const LONGEST_LINK: f32 = 0.49;

/// Zero for zero, where a force has no direction.
#[inline(always)]
fn inverse_root(square: f32) -> f32 {
    if square > 0.0 { square.rsqrt() } else { 0.0 }
}

#[inline(always)]
fn length(link: Vector<f32>) -> f32 {
    dot(link, link) * inverse_root(dot(link, link))
}

#[inline(always)]
fn unit(link: Vector<f32>) -> Vector<f32> {
    scaled(inverse_root(dot(link, link)), link)
}

#[inline(always)]
fn over_squared_length(link: Vector<f32>) -> Vector<f32> {
    scaled(inverse_root(dot(link, link)), unit(link))
}

#[inline(always)]
fn angle(first: Vector<f32>, second: Vector<f32>) -> (f32, Links) {
    let normal = cross(first, second);
    let gradients =
        [cross(over_squared_length(first), unit(normal)), cross(unit(normal), over_squared_length(second))];
    (atan2(length(normal), dot(first, second)), [gradients[0], gradients[1], NONE])
}

/// The links need not meet.
#[inline(always)]
fn dihedral([first, axis, last]: Links) -> (f32, Links) {
    let normals = [cross(first, axis), cross(axis, last)];
    let [by_first, by_last] = normals.map(|normal| scaled(length(axis), over_squared_length(normal)));
    let along = over_squared_length(axis);
    let by_axis = scale_add(-dot(first, along), by_first, scaled(-dot(last, along), by_last));
    (atan2(length(axis) * dot(first, normals[1]), dot(normals[0], normals[1])), [by_first, by_axis, by_last])
}

/// The value, and its gradient by each link.
#[inline(always)]
pub fn measure(coordinate: &Coordinate, links: Links) -> (f32, Links) {
    let [first, second, _] = links;
    match coordinate.shape {
        shape::DISTANCE => (length(first), [unit(first), NONE, NONE]),
        shape::RELATIVE_DIRECTION => {
            let value = dot(first, unit(second));
            let across = scale_add(-value, unit(second), first);
            (value, [unit(second), scaled(inverse_root(dot(second, second)), across), NONE])
        }
        shape::ANGLE => angle(first, second),
        shape::DIHEDRAL => dihedral(links),
        shape::AXIS_ANGLE => {
            let (value, [gradient, ..]) = angle(first, coordinate.axis);
            (value, [gradient, NONE, NONE])
        }
        _ => (dot(first, coordinate.axis), [coordinate.axis, NONE, NONE]),
    }
}

/// Whether each link is safely the shortest of its images, by GROMACS's measure. A direction counts only its own axes.
#[inline(always)]
pub fn are_short(coordinate: &Coordinate, links: &Links, cell: &Cell) -> bool {
    let direction = if coordinate.shape == shape::RELATIVE_DIRECTION { links[1] } else { coordinate.axis };
    let is_directed =
        matches!(coordinate.shape, shape::DIRECTION | shape::CYLINDER | shape::RELATIVE_DIRECTION);
    let counted =
        if is_directed { direction.map(|part| if part == 0.0 { 0.0 } else { 1.0 }) } else { coordinate.mask };
    let masked = |link: Vector<f32>| vector(|axis| counted[axis] * link[axis]);
    let mut nearest = f32::INFINITY;
    unroll!(for axis in 0..3 {
        let mut squared = dot(masked(cell.vectors[axis]), cell.vectors[axis]);
        if is_directed {
            let [x, y, z] = cell.vectors.map(|vector| vector[axis] * vector[axis]);
            squared = 2.0 * cell.vectors[axis][axis] * cell.vectors[axis][axis] - (x + y + z);
        }
        if counted[axis] != 0.0 {
            nearest = nearest.min(squared);
        }
    });
    let [first, second, third] = links.map(|link| dot(masked(link), link));
    coordinate.shape == shape::PERIODIC_DIRECTION
        || first.max(second).max(third) <= LONGEST_LINK * LONGEST_LINK * nearest
}
