//! The free-energy options.

use kernels_gpu::molecules::alchemy::lambdas::COMPONENTS;

use super::choices::{PrintedEnergy, SoftCoreFunction};
use super::cursor::Field::Double;
use super::cursor::{Cursor, damaged};
use super::version;
use crate::formats::Parsed;

/// A field is named as its option in an `.mdp` file.
#[derive(Clone, Debug, PartialEq)]
pub struct FreeEnergy {
    /// Unless `init_lambda` is given.
    pub init_lambda_state: Option<usize>,
    /// Negative unless it is given.
    pub init_lambda: f64,
    pub delta_lambda: f64,
    /// Each has all components of lambda.
    pub states: Vec<[f64; COMPONENTS]>,
    /// By component: whether it has a derivative of its own in the outputs.
    pub separate: [bool; COMPONENTS],
    pub sc_alpha: f64,
    pub sc_power: i32,
    pub sc_r_power: f64,
    pub sc_sigma: f64,
    pub sc_coul: bool,
    pub nstdhdl: i32,
    pub separate_dhdl_file: bool,
    pub dhdl_derivatives: bool,
    pub dh_hist_size: i32,
    pub dhdl_print_energy: PrintedEnergy,
    /// `sc-gapsys-scale-linpoint-lj`, `-q` and `sc-gapsys-sigma-lj`, if `sc-function = gapsys`.
    pub gapsys: Option<[f64; 3]>,
    pub calc_lambda_neighbors: i32,
}

/// Some options number their choices `yes` and `no`, in that order.
fn yes_or_no(input: &mut Cursor) -> Parsed<bool> {
    Ok(input.index("choice", 2)? == 0)
}

impl FreeEnergy {
    /// Every file has them, and they mean something only if the run `is_perturbed`.
    pub(super) fn read(input: &mut Cursor, is_perturbed: bool) -> Parsed<Self> {
        let state = input.int()?;
        let [init_lambda, delta_lambda] = input.array(|input| input.number(Double))?;
        let count = input.count("lambda states")?;
        let mut columns = Vec::new();
        let mut separate = [false; COMPONENTS];
        separate[0] = true;
        // Each component of lambda is followed by the flags of all.
        for _ in 0..if count > 0 { COMPONENTS } else { 0 } {
            columns.push(input.list(count, |input| input.number(Double))?);
            separate = input.array(Cursor::flag)?;
        }
        let init_lambda_state = usize::try_from(state).ok();
        if is_perturbed && init_lambda_state.map_or(init_lambda < 0.0, |state| state >= count) {
            damaged!(
                input,
                "it starts from lambda state {state} of {count}, and from a lambda of {init_lambda}"
            );
        }
        Ok(Self {
            init_lambda_state,
            init_lambda,
            delta_lambda,
            states: (0..count)
                .map(|state| std::array::from_fn(|component| columns[component][state]))
                .collect(),
            separate,
            sc_alpha: input.real()?,
            sc_power: input.int()?,
            sc_r_power: input.real()?,
            sc_sigma: input.real()?,
            sc_coul: input.flag()?,
            nstdhdl: input.int()?,
            separate_dhdl_file: yes_or_no(input)?,
            dhdl_derivatives: yes_or_no(input)?,
            dh_hist_size: input.int()?,
            dhdl_print_energy: PrintedEnergy::read(input.skip(Double, 1)?)?, // after dh-hist-spacing
            gapsys: if input.since(version::GAPSYS_SOFT_CORE) { read_gapsys(input)? } else { None },
            calc_lambda_neighbors: input.int()?,
        })
    }
}

fn read_gapsys(input: &mut Cursor) -> Parsed<Option<[f64; 3]>> {
    let is_chosen = SoftCoreFunction::read(input)? == SoftCoreFunction::Gapsys;
    Ok(is_chosen.then_some(input.array(Cursor::real)?))
}
