//! What a topology may hold that mote cannot compute.

use std::collections::BTreeMap;

use crate::molecules::system::curve_table::{CurveTable, tables_in};
use crate::molecules::system::topology::{InteractionKind, ParticleKind, Topology};

/// Each kind of interaction or particle in the system that is not supported, as a topology names it.
pub fn refusals(topology: &Topology) -> Vec<String> {
    let used = topology.blocks.iter().filter(|block| block.count > 0);
    let molecules = used.map(|block| &topology.molecule_types[block.molecule_type]);
    let interactions = topology.lists().filter_map(|list| {
        let (what, directive, function) = unsupported(list.kind())?;
        Some(format!("{what} ([ {directive} ] function {function})"))
    });
    let particles = molecules.flat_map(|molecule| &molecule.atoms).filter_map(|atom| match atom.kind {
        ParticleKind::Atom | ParticleKind::VirtualSite => None,
        ParticleKind::Shell => Some("shell particles (ptype S)".into()),
        ParticleKind::Nucleus => Some("nucleus particles (ptype N)".into()),
        ParticleKind::Bond => Some("bond particles (ptype B)".into()),
    });
    let mut refused = Vec::new();
    for name in interactions.chain(particles) {
        if !refused.contains(&name) {
            refused.push(name);
        }
    }
    refused
}

/// Each table that the system refers to and that is not among `tables`.
pub fn missing_tables(topology: &Topology, tables: &BTreeMap<String, CurveTable>) -> Vec<String> {
    let missing = tables_in(topology).into_keys().filter(|name| !tables.contains_key(name));
    missing
        .map(|name| {
            format!("tabulated terms without their table, a file *_{name}.xvg after `mote mdrun -tableb`")
        })
        .collect()
}

fn unsupported(kind: InteractionKind) -> Option<(&'static str, &'static str, u32)> {
    use InteractionKind::*;
    Some(match kind {
        CubicBond => ("cubic bonds", "bonds", 4),
        FeneBond => ("FENE bonds", "bonds", 7),
        QuarticAngle => ("quartic angles", "angles", 6),
        Polarization => ("polarization", "polarization", 1),
        AnharmonicPolarization => ("anharmonic polarization", "polarization", 2),
        WaterPolarization => ("water polarization", "water_polarization", 1),
        TholePolarization => ("Thole polarization", "thole_polarization", 1),
        OrientationRestraint => ("orientation restraints", "orientation_restraints", 1),
        // No wildcard, so that a new kind cannot be passed over in silence.
        Bond | G96Bond | MorseBond | Connection | HarmonicPotential | RestraintPotential => return None,
        Angle | G96Angle | RestrictedAngle | LinearAngle | UreyBradley => return None,
        ProperDihedral | RyckaertBellemans | RestrictedDihedral | FourierDihedral => return None,
        HarmonicImproper | PeriodicImproper | Cmap | Pair | ChargedPair => return None,
        PositionRestraint | FlatBottomedRestraint | DihedralRestraint => return None,
        CrossBondBond | CrossBondAngle | BendingTorsion | NonbondedPair => return None,
        AngleRestraint | AngleRestraintZ | DistanceRestraint => return None,
        TabulatedBond | TabulatedPotential | TabulatedAngle | TabulatedDihedral => return None,
        Constraint | UnconnectedConstraint | Settle => return None,
        VirtualSite1 | VirtualSite2 | VirtualSite2Fd | VirtualSite3 | VirtualSite3Fd => return None,
        VirtualSite3Fad | VirtualSite3Out | VirtualSite4Fd | VirtualSite4Fdn | VirtualSiteN => return None,
    })
}
