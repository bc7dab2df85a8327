//! The options that take one of several words. Each displays as its word in an `.mdp` file.

use std::fmt;

use super::cursor::{Cursor, damaged};
use crate::formats::Parsed;

/// Declares an option. A file stores a choice as its place in the list.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident, $option:literal: $($choice:ident = $word:literal),+ $(,)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $option, " = ", $word, "`")] $choice),+
        }

        impl $name {
            pub(super) fn read(input: &mut Cursor) -> Parsed<Self> {
                let number = input.int()?;
                match [$(Self::$choice),+].get(number as usize) {
                    Some(&choice) => Ok(choice),
                    None => damaged!(input, "{} has the unknown value {number}", $option),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(match self {
                    $(Self::$choice => $word),+
                })
            }
        }
    };
}

choices! {
    /// What a run does: dynamics, minimisation, normal modes or test-particle insertion.
    Integrator, "integrator":
    Md = "md", Steep = "steep", Cg = "cg", Bd = "bd", Sd2 = "sd2", Nm = "nm", LBfgs = "l-bfgs", Tpi = "tpi",
    Tpic = "tpic", Sd = "sd", MdVv = "md-vv", MdVvAvek = "md-vv-avek", Mimic = "mimic",
}

choices! {
    /// The directions in which the box repeats.
    Pbc, "pbc": Xyz = "xyz", No = "no", Xy = "xy", Screw = "screw",
}

choices! {
    /// Whether the cutoff applies to atoms or, up to GROMACS 2019, to charge groups.
    CutoffScheme, "cutoff-scheme": Verlet = "Verlet", Group = "Group",
}

choices! {
    /// The treatment of electrostatics.
    CoulombType, "coulombtype":
    CutOff = "Cut-off", ReactionField = "Reaction-Field",
    GeneralizedReactionField = "Generalized-Reaction-Field", Pme = "PME", Ewald = "Ewald", P3mAd = "P3M-AD",
    Poisson = "Poisson", Switch = "Switch", Shift = "Shift", User = "User",
    GeneralizedBorn = "Generalized-Born", ReactionFieldNec = "Reaction-Field-nec", EncadShift = "Encad-shift",
    PmeUser = "PME-User", PmeSwitch = "PME-Switch", PmeUserSwitch = "PME-User-Switch",
    ReactionFieldZero = "Reaction-Field-zero", Fmm = "FMM",
}

choices! {
    /// The treatment of van der Waals forces.
    VdwType, "vdwtype":
    CutOff = "Cut-off", Switch = "Switch", Shift = "Shift", User = "User", EncadShift = "Encad-shift",
    Pme = "PME",
}

choices! {
    /// How a potential is brought to zero at the cutoff. grompp replaces `PotentialShiftVerlet` with another.
    Modifier, "coulomb-modifier or vdw-modifier":
    PotentialShiftVerlet = "Potential-shift-Verlet", PotentialShift = "Potential-shift", None = "None",
    PotentialSwitch = "Potential-switch", ExactCutoff = "Exact-cutoff", ForceSwitch = "Force-switch",
}

choices! {
    /// What is corrected for van der Waals forces beyond the cutoff.
    DispersionCorrection, "DispCorr":
    No = "No", EnerPres = "EnerPres", Ener = "Ener", AllEnerPres = "AllEnerPres", AllEner = "AllEner",
}

choices! {
    /// Whether an Ewald sum has the correction for a slab.
    EwaldGeometry, "ewald-geometry": Bulk = "3d", Slab = "3dc",
}

choices! {
    /// The thermostat. grompp replaces `Yes` with `Berendsen`.
    TemperatureCoupling, "tcoupl":
    No = "No", Berendsen = "Berendsen", NoseHoover = "Nose-Hoover", Yes = "yes", Andersen = "Andersen",
    AndersenMassive = "Andersen-massive", VRescale = "V-rescale",
}

choices! {
    /// The barostat. grompp replaces `Isotropic` with `Berendsen`.
    PressureCoupling, "pcoupl":
    No = "No", Berendsen = "Berendsen", ParrinelloRahman = "Parrinello-Rahman", Isotropic = "Isotropic",
    Mttk = "MTTK", CRescale = "C-rescale",
}

choices! {
    /// The ways in which a barostat may change the box.
    PressureCouplingType, "pcoupltype":
    Isotropic = "Isotropic", Semiisotropic = "Semiisotropic", Anisotropic = "Anisotropic",
    SurfaceTension = "Surface-Tension",
}

choices! {
    /// How the reference positions of restraints follow the box.
    RefcoordScaling, "refcoord-scaling": No = "No", All = "All", Com = "COM",
}

choices! {
    /// Which motion of the centre of mass is removed.
    CommMode, "comm-mode":
    Linear = "Linear", Angular = "Angular", None = "None",
    LinearAccelerationCorrection = "Linear-acceleration-correction",
}

choices! {
    /// The solver for constraints other than SETTLE's.
    ConstraintAlgorithm, "constraint-algorithm": Lincs = "Lincs", Shake = "Shake",
}

choices! {
    /// How the mesh of LJ-PME combines two atoms' dispersion.
    MeshRule, "lj-pme-comb-rule": Geometric = "Geometric", LorentzBerthelot = "Lorentz-Berthelot",
}

choices! {
    /// The potential of walls.
    WallType, "wall-type": NineThree = "9-3", TenFour = "10-4", Table = "table", TwelveSix = "12-6",
}

choices! {
    /// How a distance restraint shares its force among its pairs.
    RestraintWeighting, "disre-weighting": Conservative = "Conservative", Equal = "Equal",
}

impl Integrator {
    pub(crate) fn is_minimiser(self) -> bool {
        matches!(self, Self::Steep | Self::Cg | Self::LBfgs)
    }
}

choices! {
    /// What acts on a pull coordinate.
    PullType, "pull-coord-type":
    Umbrella = "umbrella", Constraint = "constraint", ConstantForce = "constant-force", FlatBottom = "flat-bottom",
    FlatBottomHigh = "flat-bottom-high", External = "external-potential",
}

choices! {
    /// What a pull coordinate measures.
    PullGeometry, "pull-coord-geometry":
    Distance = "distance", Direction = "direction", Cylinder = "cylinder", DirectionPeriodic = "direction-periodic",
    DirectionRelative = "direction-relative", Angle = "angle", Dihedral = "dihedral", AngleAxis = "angle-axis",
    Transformation = "transformation",
}

choices! {
    /// The energy that stands beside the derivatives by lambda.
    PrintedEnergy, "dhdl-print-energy": No = "no", Total = "total", Potential = "potential", Yes = "yes",
}

choices! {
    /// How a pair that vanishes is kept finite.
    SoftCoreFunction, "sc-function": Beutler = "beutler", Gapsys = "gapsys",
}

impl CoulombType {
    /// Under the Verlet scheme `PME-Switch` switches nothing.
    pub(crate) fn is_pme(self) -> bool {
        matches!(self, Self::Pme | Self::PmeSwitch)
    }
}
