//! Another library's array, held through DLPack.

use dlpark::DlpackFlags;
use dlpark::ffi::DLDataTypeCode;
use dlpark::python::{ImportedDlpack, from_dlpack};
use mote::device::Strided;
use numpy::IntoPyArray;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::device::Device;
use crate::work::run;

/// Memory of the device that it was borrowed for. The library that owns it keeps it alive until this is dropped.
#[pyclass(frozen, module = "mote._native")]
pub struct Tensor {
    _loan: ImportedDlpack,
    #[pyo3(get)]
    address: u64,
    #[pyo3(get)]
    shape: Vec<u64>,
    /// In bytes.
    #[pyo3(get)]
    strides: Vec<i64>,
    width: u64,
    /// As NumPy spells it.
    #[pyo3(get)]
    dtype: String,
    /// Whether the owner allows writes, and will see them.
    #[pyo3(get)]
    writeable: bool,
}

#[pymethods]
impl Tensor {
    #[new]
    fn new(name: &str, capsule: &Bound<PyAny>) -> PyResult<Self> {
        let loan = from_dlpack(capsule.as_borrowed(), None, None)?;
        let malformed = |error: dlpark::tensor::Error| PyBufferError::new_err(format!("{name}: {error}"));
        let tensor = loan.validate().map_err(malformed)?;
        let dtype = tensor.dtype();
        let kinds =
            [(DLDataTypeCode::FLOAT, "float"), (DLDataTypeCode::INT, "int"), (DLDataTypeCode::UINT, "uint")];
        let kind = kinds.into_iter().find(|kind| kind.0 == dtype.code);
        let (Some((_, kind)), 32 | 64, 1) = (kind, dtype.bits, dtype.lanes) else {
            return Err(PyTypeError::new_err(format!("{name} must hold real numbers of 32 or 64 bits")));
        };
        let address = tensor.data_ptr() as u64 + tensor.byte_offset();
        let width = u64::from(dtype.bits / 8);
        if !address.is_multiple_of(width) {
            return Err(PyValueError::new_err(format!("{name} is not aligned to its {width}-byte numbers")));
        }
        let strides = tensor.strides_or_compact().map_err(malformed)?;
        Ok(Self {
            address,
            shape: tensor.shape().iter().map(|&len| len as u64).collect(),
            strides: strides.iter().map(|stride| stride.wrapping_mul(width as i64)).collect(),
            width,
            dtype: format!("{kind}{}", dtype.bits),
            writeable: !loan.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED),
            _loan: loan,
        })
    }

    /// A flat copy on the host, as unsigned integers of the same width.
    fn read<'py>(&self, py: Python<'py>, device: &Device) -> PyResult<Bound<'py, PyAny>> {
        let table = self.table()?;
        let device = &device.open;
        Ok(match self.width {
            // SAFETY: the loan lasts, and the package has ordered the device's stream behind the owner's.
            4 => run(py, |_| unsafe { device.read_borrowed::<u32>(table) })?.into_pyarray(py).into_any(),
            // SAFETY: the loan lasts, and the package has ordered the device's stream behind the owner's.
            _ => run(py, |_| unsafe { device.read_borrowed::<u64>(table) })?.into_pyarray(py).into_any(),
        })
    }
}

impl Tensor {
    /// Its elements in their order, on two axes. A single axis becomes a column.
    pub fn table(&self) -> PyResult<Strided> {
        let mut axes: Vec<(u64, i64)> =
            self.shape.iter().copied().zip(self.strides.iter().copied()).collect();
        while axes.len() > 2 {
            let merged = |first: usize| match (axes[first], axes[first + 1]) {
                ((1, _), axis) | (axis, (1, _)) => Some((first, axis)),
                ((outer, leap), (inner, step)) => (outer * inner == 0 || leap == step * inner as i64)
                    .then_some((first, (outer * inner, step))),
            };
            let (first, axis) = (0..axes.len() - 1).find_map(merged).ok_or_else(|| {
                PyValueError::new_err("an array on a card may have at most two axes that cannot be merged")
            })?;
            axes.splice(first..first + 2, [axis]);
        }
        axes.resize(2, (1, 0));
        let Self { address, width, .. } = *self;
        Ok(Strided { address, shape: [axes[0].0, axes[1].0], strides: [axes[0].1, axes[1].1], width })
    }
}
