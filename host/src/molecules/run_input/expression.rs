//! `pull-coord-expression`, in muParser's syntax, as the few operations that the device has.

use std::f64::consts::{E, FRAC_PI_2, LN_2, LN_10, PI};

use kernels_gpu::molecules::pull::transformation::Node;
use kernels_gpu::molecules::pull::transformation::operation::*;

use crate::formats::tpr::{PullCoordinate, PullType};

/// A node's index, or what is wrong as words that can follow "with".
type Parsed = Result<u32, String>;

const DEEPEST: u32 = 100;

/// From those that bind least. Within a level, one that starts another comes after it.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/"]];

/// Adds the nodes of the coordinate that follows the `earlier` ones.
pub fn compile(text: &str, earlier: &[PullCoordinate], nodes: &mut Vec<Node>) -> Result<(), String> {
    let mut parser = Parser { rest: text, earlier, nodes, depth: 0 };
    let value = parser.choice()?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.surprise());
    }
    parser.add(Node { coordinate: earlier.len() as u64, ..node(STORE, &[value]) });
    Ok(())
}

fn node(operation: u32, given: &[u32]) -> Node {
    let operands = [0, 1, 2].map(|place| given.get(place).copied().unwrap_or(0));
    Node { operation, operands, constant: 0.0, coordinate: 0 }
}

struct Parser<'a> {
    rest: &'a str,
    earlier: &'a [PullCoordinate],
    nodes: &'a mut Vec<Node>,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn takes(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.takes(token) { Ok(()) } else { Err(self.surprise()) }
    }

    fn surprise(&self) -> String {
        if self.rest.trim().is_empty() { "an early end".into() } else { format!("`{}`", self.rest.trim()) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == DEEPEST {
            return Err(format!("more than {DEEPEST} levels"));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn choice(&mut self) -> Parsed {
        let condition = self.chain(0)?;
        if !self.takes("?") {
            return Ok(condition);
        }
        let chosen = self.nested(Self::choice)?;
        self.expect(":")?;
        let other = self.nested(Self::choice)?;
        Ok(self.apply(CHOOSE, &[condition, chosen, other]))
    }

    /// Operands with the operators of one level between them.
    fn chain(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.signed() };
        let mut left = self.chain(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            let right = self.chain(level + 1)?;
            left = self.binary(operator, left, right);
        }
        Ok(left)
    }

    fn signed(&mut self) -> Parsed {
        if self.takes("-") {
            return self.nested(Self::signed).map(|value| self.with(MULTIPLY, value, -1.0));
        }
        self.takes("+");
        let base = self.operand()?;
        if self.takes("^") {
            self.nested(Self::signed).map(|exponent| self.apply(POWER, &[base, exponent]))
        } else {
            Ok(base)
        }
    }

    fn operand(&mut self) -> Parsed {
        if self.takes("(") {
            let value = self.nested(Self::choice)?;
            return self.expect(")").map(|()| value);
        }
        let word = self.word();
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return word.parse().map(|number| self.constant(number)).map_err(|_| format!("`{word}`"));
        }
        if !self.takes("(") {
            return self.variable(word);
        }
        let mut arguments = vec![self.nested(Self::choice)?];
        while self.takes(",") {
            arguments.push(self.nested(Self::choice)?);
        }
        self.expect(")")?;
        self.call(word, &arguments)
            .ok_or_else(|| format!("a function {word} of {} arguments", arguments.len()))
    }

    /// A name or a number.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        let belongs = |&(place, letter): &(usize, char)| {
            let signs_exponent = is_number && "+-".contains(letter) && text[..place].ends_with(['e', 'E']);
            letter.is_ascii_alphanumeric() || "._".contains(letter) || signs_exponent
        };
        let (word, rest) = text.split_at(text.char_indices().take_while(belongs).count());
        self.rest = rest;
        word
    }

    fn variable(&mut self, name: &str) -> Parsed {
        let index = (0..self.earlier.len()).find(|index| name == format!("x{}", index + 1));
        match (name, index) {
            ("", _) => Err(self.surprise()),
            ("_pi", _) => Ok(self.constant(PI)),
            ("_e", _) => Ok(self.constant(E)),
            ("t", _) => Ok(self.apply(TIME, &[])),
            (_, Some(index)) if self.earlier[index].kind == PullType::Constraint => {
                Err(format!("the constraint {name}"))
            }
            (_, Some(index)) => Ok(self.add(Node { coordinate: index as u64, ..node(LOAD, &[]) })),
            (_, None) => Err(format!("`{name}`, which is no earlier coordinate")),
        }
    }

    fn add(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    fn apply(&mut self, operation: u32, operands: &[u32]) -> u32 {
        self.add(node(operation, operands))
    }

    fn constant(&mut self, constant: f64) -> u32 {
        self.add(Node { constant, ..node(CONSTANT, &[]) })
    }

    /// An operation whose second operand is a constant.
    fn with(&mut self, operation: u32, first: u32, constant: f64) -> u32 {
        let second = self.constant(constant);
        self.apply(operation, &[first, second])
    }

    /// One if the value is zero, and otherwise zero.
    fn not(&mut self, value: u32) -> u32 {
        let [zero, one] = [0.0, 1.0].map(|constant| self.constant(constant));
        self.apply(CHOOSE, &[value, zero, one])
    }

    fn binary(&mut self, operator: &str, left: u32, right: u32) -> u32 {
        let opposite = match operator {
            "+" => return self.apply(ADD, &[left, right]),
            "-" => {
                let negated = self.with(MULTIPLY, right, -1.0);
                return self.apply(ADD, &[left, negated]);
            }
            "*" => return self.apply(MULTIPLY, &[left, right]),
            "/" => return self.apply(DIVIDE, &[left, right]),
            "<" => return self.apply(LESS, &[left, right]),
            ">" => return self.apply(LESS, &[right, left]),
            "<=" => self.binary(">", left, right),
            ">=" => self.binary("<", left, right),
            "==" => self.binary("-", left, right),
            "!=" => self.binary("==", left, right),
            either => {
                let denials = [left, right].map(|operand| self.not(operand));
                self.apply(if either == "&&" { ADD } else { MULTIPLY }, &denials)
            }
        };
        self.not(opposite)
    }

    fn call(&mut self, name: &str, arguments: &[u32]) -> Option<u32> {
        match (name, arguments) {
            ("sum", _) => arguments.iter().copied().reduce(|sum, next| self.apply(ADD, &[sum, next])),
            ("avg", _) => {
                self.call("sum", arguments).map(|sum| self.with(DIVIDE, sum, arguments.len() as f64))
            }
            ("min" | "max", _) => arguments.iter().copied().reduce(|best, next| {
                let is_better = self.binary(if name == "min" { "<" } else { ">" }, next, best);
                self.apply(CHOOSE, &[is_better, next, best])
            }),
            ("atan2", [_, _]) => Some(self.apply(ANGLE, arguments)),
            (_, &[only]) => self.of_one(name, only),
            _ => None,
        }
    }

    fn of_one(&mut self, name: &str, x: u32) -> Option<u32> {
        let mut two = |first: &str, operation: u32, second: &str| {
            let operands = [self.of_one(first, x)?, self.of_one(second, x)?];
            Some(self.apply(operation, &operands))
        };
        Some(match name {
            "tan" => two("sin", DIVIDE, "cos")?,
            "tanh" => two("sinh", DIVIDE, "cosh")?,
            "cos" => self.apply(COSINE, &[x]),
            "sin" => {
                let turned = self.with(ADD, x, -FRAC_PI_2);
                self.apply(COSINE, &[turned])
            }
            "atan" => self.with(ANGLE, x, 1.0),
            "asin" | "acos" => {
                let square = self.apply(MULTIPLY, &[x, x]);
                let one = self.constant(1.0);
                let rest = self.binary("-", one, square);
                let other = self.with(POWER, rest, 0.5);
                self.apply(ANGLE, &if name == "asin" { [x, other] } else { [other, x] })
            }
            "sinh" | "cosh" => {
                let rising = self.of_one("exp", x)?;
                let falling = self.with(POWER, rising, -1.0);
                let twice = self.binary(if name == "sinh" { "-" } else { "+" }, rising, falling);
                self.with(MULTIPLY, twice, 0.5)
            }
            "exp" => {
                let base = self.constant(E);
                self.apply(POWER, &[base, x])
            }
            "sqrt" => self.with(POWER, x, 0.5),
            "ln" | "log" => self.apply(LOGARITHM, &[x]),
            "log2" | "log10" => {
                let natural = self.apply(LOGARITHM, &[x]);
                self.with(DIVIDE, natural, if name == "log2" { LN_2 } else { LN_10 })
            }
            "sign" => {
                let zero = self.constant(0.0);
                let [is_above, is_below] = [">", "<"].map(|operator| self.binary(operator, x, zero));
                self.binary("-", is_above, is_below)
            }
            "abs" => self.of_one("sign", x).map(|sign| self.apply(MULTIPLY, &[sign, x]))?,
            _ => return None,
        })
    }
}
