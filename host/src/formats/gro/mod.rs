//! GROMACS's coordinate files: a title, a count, a line of fixed columns for each atom, and the box.

mod read;
mod write;

pub(super) use read::read_frame;
pub use read::{Coordinates, read};
pub use write::write;
pub(crate) use write::write_to;

/// The row and the column of each number on the last line. A rectangular box has only the first three.
const BOX_ORDER: [[usize; 2]; 9] = [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]];

/// A line starts with the residue's number and name and the atom's name and number, each this wide.
const LABEL_WIDTH: usize = 5;
