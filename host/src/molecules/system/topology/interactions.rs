//! The kinds of listed interaction, and the lists of atoms that they act on.

use std::fmt;

/// Declares the kinds: GROMACS 2026's number, name in `gmx dump`, atoms, and the names of the values.
macro_rules! kinds {
    ($($number:literal $kind:ident $name:literal $atoms:literal $values:literal,)+) => {
        /// A functional form that acts on listed atoms. It displays as its name in `gmx dump`.
        ///
        /// Each variant names its [`values`](super::InteractionType::values) in order. `_b` marks the B state of a
        /// free-energy run, and `#` an integer. A virtual site is the first of its atoms.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum InteractionKind {
            $(#[doc = concat!("`", $name, "`: ", $atoms, " atoms, and the values `[", $values, "]`.")] $kind),+
        }

        impl InteractionKind {
            pub(crate) fn from_number(number: usize) -> Option<Self> {
                match number {
                    $($number => Some(Self::$kind),)+
                    _ => None,
                }
            }

            /// How many atoms one interaction has.
            pub fn atom_count(self) -> usize {
                match self {
                    $(Self::$kind => $atoms),+
                }
            }

            pub(crate) fn value_names(self) -> &'static str {
                match self {
                    $(Self::$kind => $values),+
                }
            }
        }

        impl fmt::Display for InteractionKind {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(match self {
                    $(Self::$kind => $name),+
                })
            }
        }
    };
}

kinds! {
    0 Bond "BONDS" 2 "length k length_b k_b",
    1 G96Bond "G96BONDS" 2 "length_squared k length_squared_b k_b",
    2 MorseBond "MORSE" 2 "length depth beta length_b depth_b beta_b",
    3 CubicBond "CUBICBONDS" 2 "length k k_cubic",
    4 Connection "CONNBONDS" 2 "",
    5 HarmonicPotential "HARMONIC" 2 "length k length_b k_b",
    6 FeneBond "FENEBONDS" 2 "greatest_length k",
    7 TabulatedBond "TABBONDS" 2 "k #table k_b",
    8 TabulatedPotential "TABBONDSNC" 2 "k #table k_b",
    9 RestraintPotential "RESTRAINTPOT" 2 "low up1 up2 k low_b up1_b up2_b k_b",
    10 Angle "ANGLES" 3 "angle k angle_b k_b",
    11 G96Angle "G96ANGLES" 3 "cosine k cosine_b k_b",
    12 RestrictedAngle "RESTRANGLES" 3 "angle k angle_b k_b",
    13 LinearAngle "LINEAR_ANGLES" 3 "k a k_b a_b",
    14 CrossBondBond "CROSS_BOND_BOND" 3 "r1 r2 k",
    15 CrossBondAngle "CROSS_BOND_ANGLE" 3 "r1 r2 r3 k",
    16 UreyBradley "UREY_BRADLEY" 3 "angle k r13 k13 angle_b k_b r13_b k13_b",
    17 QuarticAngle "QANGLES" 3 "angle c0 c1 c2 c3 c4",
    18 TabulatedAngle "TABANGLES" 3 "k #table k_b",
    19 ProperDihedral "PDIHS" 4 "phase k phase_b k_b #multiplicity",
    20 RyckaertBellemans "RBDIHS" 4 "c0 c1 c2 c3 c4 c5 c0_b c1_b c2_b c3_b c4_b c5_b",
    21 RestrictedDihedral "RESTRDIHS" 4 "angle k angle_b k_b",
    22 BendingTorsion "CBTDIHS" 4 "k a0 a1 a2 a3 a4 k_b a0_b a1_b a2_b a3_b a4_b",
    23 FourierDihedral "FOURDIHS" 4 "c0 c1 c2 c3 c4 c5 c0_b c1_b c2_b c3_b c4_b c5_b",
    24 HarmonicImproper "IDIHS" 4 "angle k angle_b k_b",
    25 PeriodicImproper "PIDIHS" 4 "phase k phase_b k_b #multiplicity",
    26 TabulatedDihedral "TABDIHS" 4 "k #table k_b",
    27 Cmap "CMAP" 5 "#grid #grid_b",
    33 Pair "LJ14" 2 "c6 c12 c6_b c12_b",
    35 ChargedPair "LJC14_Q" 2 "fudge_qq qi qj c6 c12",
    36 NonbondedPair "LJC_NB" 2 "qi qj c6 c12",
    48 Polarization "POLARIZATION" 2 "alpha",
    49 WaterPolarization "WATERPOL" 5 "alpha_x alpha_y alpha_z r_oh r_hh r_od",
    50 TholePolarization "THOLE" 4 "a alpha1 alpha2",
    51 AnharmonicPolarization "ANHARM_POL" 2 "alpha r_cut k",
    52 PositionRestraint "POSRES" 1 "x y z kx ky kz x_b y_b z_b kx_b ky_b kz_b",
    53 FlatBottomedRestraint "FBPOSRES" 1 "#geometry x y z r k",
    54 DistanceRestraint "DISRES" 2 "#label #type low up1 up2 weight",
    56 OrientationRestraint "ORIRES" 2 "#experiment #label #power c observed weight",
    58 AngleRestraint "ANGRES" 4 "angle k angle_b k_b #multiplicity",
    59 AngleRestraintZ "ANGRESZ" 2 "angle k angle_b k_b #multiplicity",
    60 DihedralRestraint "DIHRES" 4 "angle width k angle_b width_b k_b",
    62 Constraint "CONSTR" 2 "length length_b",
    63 UnconnectedConstraint "CONSTRNC" 2 "length length_b",
    64 Settle "SETTLE" 3 "d_oh d_hh",
    65 VirtualSite1 "VSITE1" 2 "",
    66 VirtualSite2 "VSITE2" 3 "a",
    67 VirtualSite2Fd "VSITE2FD" 3 "d",
    68 VirtualSite3 "VSITE3" 4 "a b",
    69 VirtualSite3Fd "VSITE3FD" 4 "a d",
    70 VirtualSite3Fad "VSITE3FAD" 4 "d_cos d_sin",
    71 VirtualSite3Out "VSITE3OUT" 4 "a b c",
    72 VirtualSite4Fd "VSITE4FD" 5 "a b d",
    73 VirtualSite4Fdn "VSITE4FDN" 5 "a b d",
    74 VirtualSiteN "VSITEN" 2 "#entries weight",
}

impl InteractionKind {
    pub(crate) fn is_position_restraint(self) -> bool {
        matches!(self, Self::PositionRestraint | Self::FlatBottomedRestraint)
    }
}

/// All the interactions of one kind, in a molecule or between molecules.
#[derive(Clone, Debug, PartialEq)]
pub struct InteractionList {
    pub(crate) kind: InteractionKind,
    /// For each interaction its type, then its atoms.
    pub(crate) entries: Vec<u32>,
}

impl InteractionList {
    pub(crate) fn of_one(kind: InteractionKind, type_index: u32, atoms: &[u32]) -> Self {
        Self { kind, entries: [&[type_index], atoms].concat() }
    }

    /// The kind of every interaction here, and of its type.
    pub fn kind(&self) -> InteractionKind {
        self.kind
    }

    /// Each interaction's index into [`ForceField::types`](super::ForceField::types), and its atoms.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &[u32])> {
        self.entries.chunks_exact(1 + self.kind.atom_count()).map(|entry| (entry[0] as usize, &entry[1..]))
    }
}
