//! Starlab snapshots: a tree of particles, each placed relative to its parent. The leaves are the bodies.

use std::io::{self, Read};

use super::{Bodies, Lines, Parsed, check_count, excerpt, fault, number, push, warn_of_later_snapshots};
use crate::Particles;

/// Far deeper than any real multiple star.
const MAX_DEPTH: usize = 256;

/// A particle that has been opened and not yet closed.
#[derive(Default)]
struct Node {
    mass: Option<f64>,
    position: Option<[f64; 3]>,
    velocity: Option<[f64; 3]>,
    has_children: bool,
}

pub fn read(mut lines: Lines<impl Read>) -> Parsed<Bodies> {
    let mut particles = Particles::default();
    let mut path: Vec<Node> = Vec::new();
    let mut in_dynamics = false;
    let mut time = None;
    while let Some((line, text)) = lines.next()? {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        let depth = path.len();
        match (key.trim(), path.last_mut()) {
            ("(Particle", _) if depth == MAX_DEPTH => {
                fault!("line {line}: particles nest more than {MAX_DEPTH} deep")
            }
            ("(Particle", parent) => {
                parent.into_iter().for_each(|parent| parent.has_children = true);
                path.push(Node::default());
            }
            (")Particle", Some(node)) => {
                if !node.has_children {
                    push(&mut particles, leaf(&path, line)?, || format!("line {line}"))?;
                }
                path.pop();
                if path.is_empty() {
                    if !lines.peek()?.is_empty() {
                        warn_of_later_snapshots();
                    }
                    return Ok(Bodies { particles, radii: Vec::new(), by_position: None, time });
                }
            }
            ("(Dynamics", _) => in_dynamics = true,
            (")Dynamics", _) => in_dynamics = false,
            ("N", _) if depth == 1 => check_count(value.trim().parse().unwrap_or(0))?,
            ("system_time", _) if in_dynamics && depth == 1 => time = number(value.trim()),
            ("m", Some(node)) if in_dynamics => node.mass = Some(numbers::<1>(value, line)?[0]),
            ("r", Some(node)) if in_dynamics => node.position = Some(numbers(value, line)?),
            ("v", Some(node)) if in_dynamics => node.velocity = Some(numbers(value, line)?),
            _ => {}
        }
    }
    Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
}

/// `m x y z vx vy vz` of the last node, in the frame of the whole file.
fn leaf(path: &[Node], line: usize) -> Parsed<[f64; 7]> {
    let Some(Node { mass: Some(mass), position: Some(_), velocity: Some(_), .. }) = path.last() else {
        fault!("line {line}: the particle that ends here lacks one of m, r and v");
    };
    let mut values = [*mass, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    for node in path {
        let offsets = [node.position, node.velocity].map(Option::unwrap_or_default);
        values[1..].iter_mut().zip(offsets.as_flattened()).for_each(|(value, offset)| *value += offset);
    }
    Ok(values)
}

fn numbers<const N: usize>(text: &str, line: usize) -> Parsed<[f64; N]> {
    let values: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
    match values.and_then(|values| values.try_into().ok()) {
        Some(values) => Ok(values),
        None => fault!("line {line}: expected {N} number(s), found {}", excerpt(text.trim())),
    }
}
