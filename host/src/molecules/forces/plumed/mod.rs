//! PLUMED as a provider of forces. Only the atoms that it asks for in a step leave the device.

mod library;

use std::cell::Cell;
use std::ffi::{CString, c_int, c_long};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{fs, ptr, slice};

use kernels_gpu::molecules::dynamics::BOLTZMANN;
use kernels_gpu::molecules::global_state::Matrix;

use super::external::{Provider, Totals, Transfer};
use crate::error::{cannot_be, require};
use crate::molecules::system::MolecularSystem;
use crate::{Error, Result};
use library::Instance;

/// Whether an action such as COMMITTOR has asked for the run to end.
#[derive(Clone, Default)]
pub struct StopFlag(Arc<AtomicI32>);

impl StopFlag {
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }
}

/// What PLUMED has seen of a step, and what it has answered.
struct Evaluation {
    step: i64,
    state: (Matrix, Vec<[f64; 3]>),
    forces: Vec<[f64; 3]>,
    totals: Totals,
}

/// PLUMED keeps pointers to the other fields' contents, so it comes first and is dropped first.
pub struct Plumed {
    instance: Instance,
    pub stop: StopFlag,
    masses: Vec<f64>,
    charges: Vec<f64>,
    /// By atom. Only those that it has asked for are up to date.
    positions: Vec<[f64; 3]>,
    forces: Vec<[f64; 3]>,
    latest: Option<Evaluation>,
    has_checkpoint: Cell<bool>,
}

impl Plumed {
    /// With the actions in `file`, for a run at this temperature, if any. One that `goes_on` appends to its outputs.
    pub fn new(
        file: &Path,
        system: &MolecularSystem,
        temperature: Option<f64>,
        goes_on: bool,
    ) -> Result<Self> {
        fs::File::open(file).map_err(cannot_be("read", file))?;
        let name = CString::new(file.as_os_str().as_encoded_bytes())
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let count = system.positions.len();
        let mut instance = Instance::new()?;
        // SAFETY: each value has its command's type, and is copied at once.
        unsafe {
            instance.command(c"setRealPrecision", &(size_of::<f64>() as c_int))?;
            instance.command(c"setMDEngine", c"mote".as_ptr())?;
            instance.command(c"setNatoms", &(count as c_int))?;
            instance.command(c"setTimestep", &system.clock.time_step)?;
            if let Some(temperature) = temperature {
                instance.command(c"setKbT", &(BOLTZMANN * temperature))?;
            }
            instance.command(c"setRestart", &c_int::from(goes_on))?;
            instance.command(c"setPlumedDat", name.as_ptr())?;
            instance.command(c"setLogFile", c"PLUMED.OUT".as_ptr())?;
        }
        instance.act(c"init")?;
        Ok(Self {
            instance,
            stop: StopFlag::default(),
            masses: system.topology.atoms().map(|atom| system.mass_of(atom)).collect(),
            charges: system.topology.atoms().map(|atom| atom.charge).collect(),
            positions: system.positions.to_vec(),
            forces: vec![[0.0; 3]; count],
            latest: None,
            has_checkpoint: Cell::new(false),
        })
    }

    /// Starts a step, and returns the atoms that it needs.
    fn begin(&mut self, step: i64) -> Result<Vec<u32>> {
        let instance = &mut self.instance;
        let mut needs_energy: c_int = 0;
        let mut count: c_int = 0;
        let mut list = ptr::null::<u32>();
        // SAFETY: each value has its command's type. The flag outlives the instance, and the list lasts until it is cleared.
        let atoms = unsafe {
            instance.command(c"setStepLong", &(step as c_long))?;
            instance.command(c"setStopFlag", self.stop.0.as_ptr())?;
            instance.command(c"doCheckPoint", &c_int::from(self.has_checkpoint.take()))?;
            instance.act(c"prepareDependencies")?;
            instance.command(c"isEnergyNeeded", &raw mut needs_energy)?;
            instance.command(c"createFullList", &raw mut count)?;
            instance.command(c"getFullList", &raw mut list)?;
            if count > 0 { slice::from_raw_parts(list, count as usize).to_vec() } else { Vec::new() }
        };
        require!(needs_energy == 0, "mote does not support PLUMED's ENERGY");
        instance.act(c"clearFullList").map(|()| atoms)
    }

    fn evaluate(&mut self, transfer: &mut Transfer) -> Result<Evaluation> {
        let step = transfer.step();
        let atoms = self.begin(step)?;
        transfer.choose(&atoms)?;
        let state = transfer.fetch()?;
        for (&atom, &position) in atoms.iter().zip(&state.1) {
            self.positions[atom as usize] = position;
        }
        let instance = &mut self.instance;
        let mut virial = Matrix::default();
        // SAFETY: each array has a value or a vector for each atom, and none is used after the calculation.
        unsafe {
            instance.command(c"setBox", state.0.as_ptr())?;
            instance.command(c"setMasses", self.masses.as_ptr())?;
            instance.command(c"setCharges", self.charges.as_ptr())?;
            instance.command(c"setPositions", self.positions.as_ptr())?;
            instance.command(c"setForces", self.forces.as_mut_ptr())?;
            instance.command(c"setVirial", virial.as_mut_ptr())?;
        }
        instance.act(c"shareData")?;
        instance.act(c"performCalc")?;
        let forces = atoms.iter().map(|&atom| std::mem::take(&mut self.forces[atom as usize])).collect();
        // PLUMED's virial is twice that of GROMACS.
        let totals = Totals { energy: 0.0, virial: virial.map(|row| row.map(|element| 0.5 * element)) };
        Ok(Evaluation { step, state, forces, totals })
    }
}

impl Provider for Plumed {
    /// As under GROMACS, the bias is no part of the potential.
    fn energy_name(&self) -> Option<&'static str> {
        None
    }

    fn add_forces(&mut self, transfer: &mut Transfer) -> Result<()> {
        // PLUMED must see a step only once, or it would add a hill twice.
        let evaluation = match self.latest.take() {
            Some(latest) if latest.step == transfer.step() && latest.state == transfer.fetch()? => latest,
            _ => self.evaluate(transfer)?,
        };
        let Evaluation { forces, totals, .. } = self.latest.insert(evaluation);
        transfer.add(forces, *totals)
    }

    fn note_checkpoint(&self) {
        self.has_checkpoint.set(true);
    }
}

impl Drop for Plumed {
    fn drop(&mut self) {
        // Some actions write their results only now.
        if let Some(Err(error)) = self.latest.as_ref().map(|_| self.instance.act(c"runFinalJobs")) {
            log::warn!("{error}");
        }
    }
}
