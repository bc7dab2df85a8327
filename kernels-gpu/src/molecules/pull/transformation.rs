//! Coordinates that are expressions of earlier ones. Their derivatives are exact, by a backward pass over the expressions.

use core::f64::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};

use super::PullArgs;
use super::coordinates::Potential;
use crate::elementary::{cosine, exponential, logarithm};
use crate::molecules::listed::maths::atan2;
use crate::records::Records;
use crate::simt::{Kernel, Span};
use crate::vector::Vector;
use crate::{kernel, unroll};

/// Fills in the chain from the values of the other coordinates, in one thread.
pub static TRANSFORM: Kernel<TransformArgs> =
    kernel!(pull_transform, max_threads = 1, transform => TransformArgs);

/// The values of [`Node::operation`]. The operands are called a, b and c.
pub mod operation {
    /// The node's constant.
    pub const CONSTANT: u32 = 0;
    /// The time.
    pub const TIME: u32 = 1;
    /// The value of the node's coordinate.
    pub const LOAD: u32 = 2;
    /// a, which becomes that value.
    pub const STORE: u32 = 3;
    /// a + b.
    pub const ADD: u32 = 4;
    /// a b.
    pub const MULTIPLY: u32 = 5;
    /// a / b.
    pub const DIVIDE: u32 = 6;
    /// a to the power of b.
    pub const POWER: u32 = 7;
    /// The natural logarithm of a.
    pub const LOGARITHM: u32 = 8;
    /// The cosine of a.
    pub const COSINE: u32 = 9;
    /// The angle of the point (b, a).
    pub const ANGLE: u32 = 10;
    /// One if a is less than b, and otherwise zero.
    pub const LESS: u32 = 11;
    /// b, or c if a is zero.
    pub const CHOOSE: u32 = 12;
}

/// One operation of an expression.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// One of [`operation`].
    pub operation: u32,
    /// Earlier nodes, padded with zeros.
    pub operands: [u32; 3],
    /// For a constant.
    pub constant: f64,
    /// For a load or a store.
    pub coordinate: u64,
}

/// The arguments of [`TRANSFORM`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TransformArgs {
    /// The coordinates.
    pub pull: PullArgs,
    /// All expressions in the order of their coordinates, each ending with a store.
    pub nodes: Records<Node>,
    /// By node: its value, and minus the energy's derivative by that.
    pub tape: Span<[f64; 2]>,
}

/// `exp(x)`, over the whole range of `f64`.
#[inline(always)]
fn wide_exponential(x: f64) -> f64 {
    (0..4).fold(exponential(x / 16.0), |power, _| power * power)
}

#[inline(always)]
fn power(base: f64, exponent: f64) -> f64 {
    let whole = exponent as i64;
    let size = wide_exponential(exponent * logarithm(base.abs()));
    if exponent == 0.0 {
        1.0
    } else if base == 0.0 {
        if exponent > 0.0 { 0.0 } else { f64::INFINITY }
    } else if !base.is_finite() || (base < 0.0 && whole as f64 != exponent) {
        f64::NAN
    } else if base < 0.0 && whole % 2 != 0 {
        -size
    } else {
        size
    }
}

/// A node's value, and its derivatives by its operands.
#[inline(always)]
fn evaluate(args: &TransformArgs, node: &Node) -> (f64, Vector<f64>) {
    let [a, b, c] = node.operands.map(|operand| args.tape.get(operand)[0]);
    match node.operation {
        operation::CONSTANT => (node.constant, [0.0; 3]),
        operation::TIME => (args.pull.context.time(), [0.0; 3]),
        operation::LOAD => (args.pull.chain.get(node.coordinate as u32)[0], [0.0; 3]),
        operation::STORE => (a, [1.0, 0.0, 0.0]),
        operation::ADD => (a + b, [1.0, 1.0, 0.0]),
        operation::MULTIPLY => (a * b, [b, a, 0.0]),
        operation::DIVIDE => (a / b, [1.0 / b, -a / (b * b), 0.0]),
        operation::POWER => {
            let value = power(a, b);
            (value, [b * power(a, b - 1.0), if a > 0.0 { value * logarithm(a) } else { 0.0 }, 0.0])
        }
        operation::LOGARITHM => {
            (if a > 0.0 && a.is_finite() { logarithm(a) } else { f64::NAN }, [1.0 / a, 0.0, 0.0])
        }
        operation::COSINE => (cosine(a), [cosine(a + FRAC_PI_2), 0.0, 0.0]),
        operation::ANGLE => (atan2(a, b), [b / (a * a + b * b), -a / (a * a + b * b), 0.0]),
        operation::LESS => (if a < b { 1.0 } else { 0.0 }, [0.0; 3]),
        _ if a == 0.0 => (c, [0.0, 0.0, 1.0]),
        _ => (b, [0.0, 1.0, 0.0]),
    }
}

#[inline(always)]
fn transform(args: TransformArgs) {
    let TransformArgs { pull, nodes, tape } = args;
    for number in 0..pull.coordinates.count() {
        pull.chain.set(number, [pull.chain.get(number)[0], 0.0]);
    }
    for index in 0..nodes.count() {
        let node = nodes.get(index);
        let (value, _) = evaluate(&args, &node);
        tape.set(index, [value, 0.0]);
        if node.operation == operation::STORE {
            pull.chain.set(node.coordinate as u32, [value, 0.0]);
        }
    }
    for index in (0..nodes.count()).rev() {
        let node = nodes.get(index);
        let number = node.coordinate as u32;
        let [value, passed] = pull.chain.get(number);
        let [_, mut force] = tape.get(index);
        if node.operation == operation::STORE {
            force = passed + f64::from(Potential::at(&pull, &pull.coordinates.get(number), value).force);
        } else if node.operation == operation::LOAD {
            pull.chain.set(number, [value, passed + force]);
        }
        let (_, slopes) = evaluate(&args, &node);
        // A branch that was not taken has no force, and may have no finite slope.
        unroll!(for place in 0..3 {
            if force != 0.0 && slopes[place] != 0.0 {
                let [value, sum] = tape.get(node.operands[place]);
                tape.set(node.operands[place], [value, sum + force * slopes[place]]);
            }
        });
    }
}
