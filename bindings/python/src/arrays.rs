//! NumPy's arrays as the library's vectors, and back. Results change hands without a copy.

use numpy::ndarray::{Array2, ArrayView2};
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

pub type GivenNumbers<'py, T = f64> = PyReadonlyArray1<'py, T>;
pub type GivenRows<'py, T = f64> = PyReadonlyArray2<'py, T>;
pub type Numbers<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Rows<'py, T = f64> = Bound<'py, PyArray2<T>>;

fn row_of<T: Copy, const N: usize>(table: &ArrayView2<T>, row: usize) -> [T; N] {
    std::array::from_fn(|column| table[[row, column]])
}

pub fn rows_of<T: Copy, const N: usize>(table: ArrayView2<T>) -> Vec<[T; N]> {
    (0..table.nrows()).map(|row| row_of(&table, row)).collect()
}

pub fn matrix_of(table: ArrayView2<f64>) -> [[f64; 3]; 3] {
    std::array::from_fn(|row| row_of(&table, row))
}

pub fn into_rows<T: Element>(py: Python<'_>, vectors: Vec<[T; 3]>) -> Rows<'_, T> {
    let table = Array2::from_shape_vec([vectors.len(), 3], vectors.into_flattened());
    table.expect("three numbers a row").into_pyarray(py)
}
