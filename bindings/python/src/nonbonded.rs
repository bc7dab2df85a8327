//! Short-range forces, with pair lists that last from call to call.

use mote::nonbonded::{
    CombinationRule, Coulomb, Evaluation, Modifier, Nonbonded, PairTable, Settings, System, ewald_beta,
    from_run_input, warn_of_sites,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{GivenNumbers, GivenRows, Rows, into_rows, matrix_of, rows_of};
use crate::device::Device;
use crate::run_input::{RunInput, Totals};
use crate::tensor::Tensor;
use crate::work::{Resident, chosen, run};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Atoms<'py> {
    cell: GivenRows<'py>,
    positions: GivenRows<'py>,
    charges: GivenNumbers<'py>,
    types: GivenNumbers<'py, u32>,
    /// Each type's sigma and epsilon.
    sizes: GivenRows<'py>,
    exclusions: GivenRows<'py, u32>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    cutoff: f64,
    combination: String,
    modifier: String,
    switch: Option<f64>,
    coulomb: String,
    epsilon_rf: f64,
    ewald_rtol: f64,
    coulomb_constant: Option<f64>,
    deterministic: bool,
}

impl Options {
    fn settings(&self) -> PyResult<Settings> {
        let from = self.switch.unwrap_or_default();
        let modifiers = [
            ("none", Modifier::None),
            ("potential-shift", Modifier::PotentialShift),
            ("force-switch", Modifier::ForceSwitch { from }),
            ("potential-switch", Modifier::PotentialSwitch { from }),
        ];
        let modifier = chosen("modifier", &self.modifier, &modifiers)?;
        if self.modifier.ends_with("switch") != self.switch.is_some() {
            return Err(PyValueError::new_err(
                "switch goes with the modifiers force-switch and potential-switch",
            ));
        }
        let shifted = modifier != Modifier::None;
        let forms = [
            ("none", Coulomb::None),
            ("cutoff", Coulomb::Cutoff { shifted }),
            ("reaction-field", Coulomb::ReactionField { permittivity: self.epsilon_rf }),
            ("ewald", Coulomb::Ewald { beta: ewald_beta(self.cutoff, self.ewald_rtol), shifted }),
        ];
        let mut settings = Settings::new(self.cutoff, chosen("coulomb", &self.coulomb, &forms)?, modifier);
        settings.coulomb_constant = self.coulomb_constant.unwrap_or(settings.coulomb_constant);
        settings.deterministic = self.deterministic;
        Ok(settings)
    }
}

#[pyclass(module = "mote._native")]
pub struct Pairs(Resident<Nonbonded>);

#[pymethods]
impl Pairs {
    #[new]
    fn new(py: Python, device: &Device, atoms: Atoms, options: Options) -> PyResult<Self> {
        let rules = [
            ("lorentz-berthelot", CombinationRule::LorentzBerthelot),
            ("geometric", CombinationRule::Geometric),
        ];
        let settings = options.settings()?;
        let rule = chosen("combination", &options.combination, &rules)?;
        let sizes = rows_of(atoms.sizes.as_array());
        let mut system = System {
            cell: matrix_of(atoms.cell.as_array()),
            positions: rows_of(atoms.positions.as_array()),
            charges: atoms.charges.as_array().to_vec(),
            types: atoms.types.as_array().to_vec(),
            table: PairTable::default(),
            exclusions: rows_of(atoms.exclusions.as_array()),
        };
        run(py, |_| {
            system.table = PairTable::combined(rule, &sizes)?;
            Ok(Self(Resident::new(Nonbonded::new(&device.open, settings, &system)?)))
        })
    }

    #[staticmethod]
    fn of_run_input(py: Python, device: &Device, input: &RunInput, deterministic: bool) -> PyResult<Self> {
        run(py, |_| {
            let (mut settings, system) = from_run_input(&input.0)?;
            settings.deterministic = deterministic;
            warn_of_sites(&input.0);
            Ok(Self(Resident::new(Nonbonded::new(&device.open, settings, &system)?)))
        })
    }

    fn compute<'py>(
        &mut self,
        py: Python<'py>,
        positions: GivenRows,
        with_totals: bool,
    ) -> PyResult<(Option<Totals<'py>>, Rows<'py>)> {
        let nonbonded = self.0.get();
        let positions = positions.as_array();
        let (evaluation, forces) = run(py, |_| {
            nonbonded.set_positions(&rows_of(positions))?;
            if !with_totals {
                return Ok((None, nonbonded.forces()?));
            }
            let mut evaluation = nonbonded.evaluate()?;
            let forces = std::mem::take(&mut evaluation.forces);
            Ok((Some(evaluation), forces))
        })?;
        Ok((evaluation.map(|evaluation| totals(py, &evaluation)), into_rows(py, forces)))
    }

    fn compute_borrowed<'py>(
        &mut self,
        py: Python<'py>,
        positions: &Tensor,
        forces: &Tensor,
        with_totals: bool,
    ) -> PyResult<Option<Totals<'py>>> {
        let nonbonded = self.0.get();
        let positions = positions.table()?;
        let forces = forces.table()?;
        // SAFETY: the loans last. The package has checked their device and that the forces are writeable, and has
        // ordered the device's stream behind the owners'.
        let evaluation = run(py, |_| unsafe {
            nonbonded.set_borrowed_positions(positions)?;
            match with_totals {
                true => nonbonded.evaluate_borrowed(forces).map(Some),
                false => nonbonded.fill_borrowed_forces(forces).map(|()| None),
            }
        })?;
        Ok(evaluation.map(|evaluation| totals(py, &evaluation)))
    }
}

fn totals<'py>(py: Python<'py>, evaluation: &Evaluation) -> Totals<'py> {
    let energies = vec![("LJ (SR)", evaluation.lennard_jones), ("Coulomb (SR)", evaluation.coulomb)];
    (energies, into_rows(py, evaluation.virial.into()))
}
