//! A warp goes through the tree as one, and opens a cell if any of its lanes must. Its bodies are close together.

use super::TreeArgs;
use super::cells::{CHILDREN, Cell, LEAF};
use crate::simt;

/// What a lane does on the way.
pub trait Visitor {
    fn must_open(&self, cell: &Cell) -> bool;

    /// Takes a cell as a whole.
    fn accept(&mut self, cell: &Cell);

    /// Takes the sources of the leaf that starts at place `first`.
    fn open_leaf(&mut self, args: &TreeArgs, first: u32);
}

/// The whole warp must call it.
#[inline(always)]
pub fn walk(args: &TreeArgs, visitor: &mut impl Visitor) {
    let mut number = 0;
    loop {
        let cell = args.cell(number);
        // All cells after an empty one are empty too.
        if cell.is_empty() {
            return;
        }
        if !simt::any(visitor.must_open(&cell)) {
            visitor.accept(&cell);
        } else if number >= args.first_leaf {
            visitor.open_leaf(args, (number - args.first_leaf) * LEAF);
        } else {
            number = CHILDREN * number + 1;
            continue;
        }
        while number.is_multiple_of(CHILDREN) {
            if number == 0 {
                return;
            }
            number = number / CHILDREN - 1;
        }
        number += 1;
    }
}
