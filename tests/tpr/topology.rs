//! Atoms, molecules and interactions, against the files that grompp was given.

use std::collections::HashSet;

use approx::assert_relative_eq;
use mote::formats::tpr::{ForceField, Grouping, InteractionKind, InteractionList, PairTable, ParticleKind};

use super::{RELEASES, fixture, gromacs_energies, lennard_jones, load};

/// The precision of an `f32`.
const SINGLE: f64 = 2e-7;

/// A kind's name, atoms counted from 1, and values.
type Row = (String, Vec<u32>, Vec<f64>);

fn rows(lists: &[InteractionList], force_field: &ForceField) -> Vec<Row> {
    let mut rows = Vec::new();
    for list in lists {
        for (index, atoms) in list.iter() {
            let atoms = atoms.iter().map(|atom| atom + 1).collect();
            rows.push((list.kind().to_string(), atoms, force_field.types[index].values.clone()));
        }
    }
    rows
}

/// `expected` has lines of `KIND : atoms : values`.
#[track_caller]
fn assert_rows(found: &[Row], expected: &str) {
    assert_eq!(found.len(), expected.lines().count(), "{found:?}");
    for ((kind, atoms, values), line) in found.iter().zip(expected.lines()) {
        let parts: Vec<Vec<&str>> = line.split(':').map(|part| part.split_whitespace().collect()).collect();
        assert_eq!(kind, parts[0][0]);
        assert_eq!(atoms.iter().map(u32::to_string).collect::<Vec<_>>(), parts[1], "{line}");
        let expected: Vec<f64> = parts[2].iter().map(|value| value.parse().unwrap()).collect();
        assert_relative_eq!(values[..], expected, epsilon = 0.0, max_relative = SINGLE);
    }
}

#[test]
fn positions_velocities_names_and_box_are_those_of_the_gro_file() {
    let input = load("solution");
    let lines: Vec<&str> = include_str!("fixtures/solution.gro").lines().skip(2).collect();
    let velocities = input.velocities.as_ref().unwrap();
    assert_eq!([input.positions.len(), velocities.len(), input.topology.atoms().count()], [536; 3]);
    for (first, molecule) in input.topology.molecules() {
        for (index, atom) in (first as usize..).zip(&molecule.atoms) {
            let line = lines[index];
            assert_eq!(&*molecule.residues[atom.residue as usize].name, line[5..10].trim());
            assert_eq!(&*atom.name, line[10..15].trim());
            let numbers: Vec<f64> =
                line[20..].split_whitespace().map(|text| text.parse::<f32>().unwrap().into()).collect();
            assert_eq!([input.positions[index], velocities[index]].as_flattened(), numbers);
        }
    }
    let cell = [1.85, 0.0, 0.0, 0.4, 1.8, 0.0, -0.5, 0.3, 1.75];
    assert_relative_eq!(input.box_vectors.as_flattened(), &cell[..], max_relative = SINGLE);
    assert_eq!(input.box_velocity, [[0.0; 3]; 3]);
    assert_eq!(&*input.topology.name, "Chains in salt solution");
}

#[test]
fn the_example_is_the_solution() {
    assert!(include_bytes!("../../examples/solution.tpr") == fixture("solution"));
}

#[test]
fn a_minimisation_has_no_velocities() {
    let minimisation = load("minimisation");
    let dynamics = load("cutoff_shifted");
    assert_eq!(minimisation.velocities, None);
    assert_eq!(minimisation.positions, dynamics.positions);
    assert_eq!(dynamics.velocities, Some(vec![[0.0; 3]; 33]));
}

/// A plain sum over the droplet, none of whose pairs reaches across the box.
#[test]
fn what_is_read_gives_gromacs_energies() {
    for (name, shifted) in [("cutoff_plain", false), ("cutoff_shifted", true), ("reaction_field", true)] {
        let input = load(name);
        let options = &input.parameters.nonbonded;
        let [c6, c12] = lennard_jones(&input);
        let atoms: Vec<_> = input.topology.atoms().collect();
        let excluded: HashSet<_> = input.topology.exclusions().collect();
        let cutoff = options.rcoulomb;
        let inner = options.epsilon_r;
        let outer = if name == "reaction_field" { options.epsilon_rf } else { inner };
        let k = (outer - inner) / (2.0 * outer + inner) / cutoff.powi(3);
        let shift = |at_cutoff: f64| if shifted { at_cutoff } else { 0.0 };
        let c = shift(1.0 / cutoff + k * cutoff * cutoff);

        let mut lj = 0.0;
        let mut coulomb = 0.0;
        for (i, first) in atoms.iter().enumerate() {
            coulomb -= 0.5 * c * first.charge * first.charge;
            for (j, second) in atoms.iter().enumerate().skip(i + 1) {
                let square = |axis: usize| (input.positions[i][axis] - input.positions[j][axis]).powi(2);
                let r = (0..3).map(square).sum::<f64>().sqrt();
                if r >= cutoff {
                    continue;
                }
                coulomb += first.charge * second.charge * (k * r * r - c);
                if !excluded.contains(&[i as u32, j as u32]) {
                    let types = input.topology.force_field.atom_type_count;
                    let pair = first.type_index as usize * types + second.type_index as usize;
                    let potential = |r: f64| c12[pair] / r.powi(12) - c6[pair] / r.powi(6);
                    lj += potential(r) - shift(potential(options.rvdw));
                    coulomb += first.charge * second.charge / r;
                }
            }
        }
        let found = [lj, coulomb * 138.93545764438 / inner];
        assert_relative_eq!(found[..], gromacs_energies(name), max_relative = 5e-6);
    }
}

#[test]
fn every_release_gives_the_zoos_atoms() {
    for (release, version) in RELEASES {
        let input = load(&format!("zoo_{release}"));
        assert_eq!(input.tpx_version, version);
        assert!(input.gromacs_version.starts_with(&release[..4]));
        assert_eq!(input.double_precision, release.ends_with("double"));
        let x = if input.double_precision { 0.1 } else { 0.1_f32.into() };
        assert_eq!(input.parameters.nonbonded.rcoulomb_switch, x);
        assert_eq!(input.box_vectors, [[2.0, 0.0, 0.0], [0.25, 2.125, 0.0], [-0.5, 0.375, 2.25]]);
        let newest = load("zoo_2026").positions;
        assert_relative_eq!(input.positions.as_flattened(), newest.as_flattened(), max_relative = SINGLE);

        let molecules: Vec<_> =
            input.topology.molecules().map(|(first, kind)| (first, &*kind.name)).collect();
        assert_eq!(molecules, [(0, "Bonded"), (6, "Sites"), (20, "Polar"), (25, "Polar")]);
        let atoms: Vec<_> = input.topology.atoms().collect();
        let facts = [1, 5, 10, 29].map(|index| atoms[index]).map(|atom| {
            (&*atom.type_name, atom.type_index, atom.mass, atom.charge, atom.kind, atom.atomic_number)
        });
        let expected = [
            ("A", 0, 13.0, -0.25, ParticleKind::Atom, Some(6)),
            ("B", 1, 16.0, 0.0, ParticleKind::Atom, Some(8)),
            ("V", 2, 0.0, 0.0, ParticleKind::VirtualSite, None),
            ("S", 2, 0.0, -1.0, ParticleKind::Shell, None),
        ];
        assert_eq!(facts, expected);
        let residues = &input.topology.molecule_types[0].residues;
        let residues: Vec<_> = residues.iter().map(|it| (&*it.name, it.number, it.insertion_code)).collect();
        assert_eq!(residues, [("ONE", 7, ' '), ("TWO", 8, 'B')]);

        let [c6, c12] = lennard_jones(&input);
        let table = |aa, ab, bb| [aa, ab, 0.0, ab, bb, 0.0, 0.0, 0.0, 0.0];
        assert_relative_eq!(c6, &table(0.0025, 0.003, 0.0016)[..], max_relative = SINGLE);
        assert_relative_eq!(c12, &table(4e-6, 5e-6, 1e-6)[..], max_relative = SINGLE);
        let force_field = &input.topology.force_field;
        assert_eq!((force_field.repulsion_power, force_field.fudge_qq), (12.0, 0.75));
    }
}

const BONDED: &str = "\
    BONDS : 1 2 : 0.11 1001 0.12 1002
    G96BONDS : 2 3 : 0.25 1003 0.25 1003
    MORSE : 3 4 : 0.13 104 15 0.13 104 15
    CUBICBONDS : 4 5 : 0.14 1005 16
    CONNBONDS : 5 6 :
    HARMONIC : 1 3 : 0.17 1006 0.17 1006
    FENEBONDS : 1 2 : 0.9 1007
    TABBONDS : 2 3 : 1008 3 1008
    TABBONDSNC : 2 4 : 1009 4 1009
    RESTRAINTPOT : 1 6 : 0.1 0.2 0.3 1010 0.1 0.2 0.3 1010
    ANGLES : 1 2 3 : 101 201 101 201
    G96ANGLES : 2 3 4 : 0.5 202 0.5 202
    RESTRANGLES : 1 3 5 : 109 209 109 209
    LINEAR_ANGLES : 1 3 4 : 208 0.4 208 0.4
    CROSS_BOND_BOND : 3 4 5 : 0.21 0.22 203
    CROSS_BOND_ANGLE : 4 5 6 : 0.23 0.24 0.25 204
    UREY_BRADLEY : 1 2 4 : 105 205 0.26 206 105 205 0.26 206
    QANGLES : 1 2 5 : 106 1 2 3 4 5
    TABANGLES : 1 2 6 : 207 5 207
    PDIHS : 1 2 3 4 : 30 3.1 30 3.1 2
    RBDIHS : 3 4 5 6 : 1 2 3 4 5 6 1 2 3 4 5 6
    RESTRDIHS : 1 2 4 6 : 33 3.5 33 3.5
    CBTDIHS : 1 2 5 6 : 2 3 4 5 6 7 2 3 4 5 6 7
    FOURDIHS : 1 2 3 6 : 8 8 28 -12 -32 0 8 8 28 -12 -32 0
    IDIHS : 2 3 4 5 : 31 3.2 31 3.2
    PIDIHS : 1 2 3 5 : 32 3.3 32 3.3 3
    TABDIHS : 1 2 4 5 : 3.4 6 3.4
    CMAP : 1 2 3 4 5 : 0 0
    LJ14 : 1 4 : 0.001 2e-6 0.001 2e-6
    LJC14_Q : 2 5 : 0.6 0.1 0.2 0.002 3e-6
    LJC_NB : 3 6 : 0.3 0.4 0.003 4e-6
    POSRES : 1 : 0 0 0 401 402 403 0 0 0 401 402 403
    FBPOSRES : 2 : 1 0 0 0 0.5 404
    DISRES : 1 4 : 7 1 0.2 0.3 0.4 1.5
    ORIRES : 1 2 : 0 2 3 6.5 2.5 1.25
    ANGRES : 1 2 3 4 : 41 501 41 501 2
    ANGRESZ : 5 6 : 42 502 42 502 3
    DIHRES : 2 3 4 5 : 43 10 503 43 10 503
    CONSTR : 1 5 : 0.31 0.31
    CONSTRNC : 2 6 : 0.32 0.32";

const SITES: &str = "\
    VSITE1 : 13 1 :
    VSITE2 : 5 1 2 : 0.51
    VSITE2FD : 14 1 2 : 0.065
    VSITE3 : 6 1 2 3 : 0.52 0.53
    VSITE3FD : 7 1 2 3 : 0.54 0.055
    VSITE3FAD : 8 1 2 3 : 0.1 0.17320508
    VSITE3OUT : 9 1 2 3 : 0.56 0.57 0.58
    VSITE4FD : 10 1 2 3 4 : 0.59 0.60 0.061
    VSITE4FDN : 11 1 2 3 4 : 0.62 0.63 0.064
    VSITEN : 12 1 : 2 0.25
    VSITEN : 12 2 : 2 0.75";

const POLAR: &str = "\
    POLARIZATION : 1 5 : 0.001
    WATERPOL : 1 2 3 4 5 : 0.003 0.004 0.005 0.1 0.16 0.015
    THOLE : 1 2 4 5 : 2.6 0.006 0.007
    ANHARM_POL : 4 5 : 0.002 0.02 701
    SETTLE : 1 2 3 : 0.1 0.16";

#[test]
fn every_release_gives_every_kind_of_interaction() {
    for (release, _) in RELEASES {
        let topology = load(&format!("zoo_{release}")).topology;
        let of =
            |molecule: usize| rows(&topology.molecule_types[molecule].interactions, &topology.force_field);
        assert_rows(&of(0), BONDED);
        if release == "2019" {
            let older = SITES.lines().filter(|line| !line.contains("VSITE1") && !line.contains("VSITE2FD"));
            let lines: Vec<_> = older.chain(["VSITEN : 13 1 : 1 1", "VSITEN : 14 2 : 1 1"]).collect();
            assert_rows(&of(1), &lines.join("\n"));
        } else {
            assert_rows(&of(1), SITES);
        }
        assert_rows(&of(2), POLAR);
        let between = rows(&topology.intermolecular_interactions, &topology.force_field);
        assert_rows(&between, "HARMONIC : 1 26 : 0.8 801 0.8 801");

        let cmap = &topology.force_field.cmap;
        assert_eq!((cmap.side, cmap.grids.len()), (4, 1));
        let energies: Vec<f64> = cmap.grids[0].iter().map(|point| point[0]).collect();
        assert_relative_eq!(energies[..], (1..=16).map(f64::from).collect::<Vec<_>>(), max_relative = SINGLE);
    }
}

#[test]
fn restraints_have_their_reference_positions() {
    for (release, _) in RELEASES {
        let input = load(&format!("zoo_{release}"));
        let blocks = &input.topology.blocks;
        assert_eq!(blocks.iter().map(|block| block.restraint_positions.len()).collect::<Vec<_>>(), [6, 0, 0]);
        let centre = input.parameters.barostat.restraint_centres[0];
        for (offset, position) in blocks[0].restraint_positions.iter().zip(&input.positions) {
            for axis in 0..3 {
                let centre: f64 = (0..3).map(|vector| centre[vector] * input.box_vectors[vector][axis]).sum();
                assert_relative_eq!(centre + offset[axis], position[axis], epsilon = 1e-6);
            }
        }
    }
}

#[test]
fn groups_name_their_atoms_and_may_leave_some_out() {
    fn of_atoms_5_and_6(grouping: &Grouping) -> [Option<&str>; 2] {
        [5, 6].map(|atom| grouping.group_of(atom).map(|group| &*grouping.names[group]))
    }
    for (release, _) in RELEASES {
        let groups = load(&format!("zoo_{release}")).topology.groups;
        assert_eq!(of_atoms_5_and_6(&groups.temperature), [Some("First"), Some("Second")]);
        assert_eq!(of_atoms_5_and_6(&groups.energy), [Some("rest"), Some("Second")]);
        assert_eq!(of_atoms_5_and_6(&groups.centre_of_mass), [Some("First"), None]);
        assert_eq!([5, 6].map(|atom| groups.compressed_output.group_of(atom) == Some(0)), [false, true]);
    }
    assert_eq!(of_atoms_5_and_6(&load("solution").topology.groups.temperature), [Some("System"); 2]);
}

/// The pairs of the droplet's chain that are at most `bonds` bonds apart, and those within its solvent.
fn droplet_exclusions(bonds: u32) -> Vec<[u32; 2]> {
    let chain = (0..6).flat_map(|i| (i + 1..6.min(i + bonds + 1)).map(move |j| [i, j]));
    let solvent = (6..30).step_by(3).flat_map(|o| [[o, o + 1], [o, o + 2], [o + 1, o + 2]]);
    chain.chain(solvent).collect()
}

#[test]
fn exclusions_are_expanded_in_order() {
    assert_eq!(load("cutoff_plain").topology.exclusions().collect::<Vec<_>>(), droplet_exclusions(3));
}

#[test]
fn a_qm_region_excludes_itself_and_keeps_its_bonds_as_connections() {
    for (name, group) in [("modules", &[0, 1, 2, 3, 4, 5][..]), ("group_scheme", &[])] {
        let topology = load(name).topology;
        assert_eq!(topology.exclusion_group, group);
        let mut pairs: Vec<_> = topology.exclusions().collect();
        pairs.sort();
        assert_eq!(pairs, droplet_exclusions(5));
        let connections = &topology.molecules().next().unwrap().1.interactions[0];
        let kinds: Vec<_> =
            connections.iter().map(|(index, _)| topology.force_field.types[index].kind).collect();
        assert_eq!(kinds, [InteractionKind::Connection; 5]);
    }
}

#[test]
fn a_perturbed_atom_is_marked_and_has_its_a_state() {
    let topology = load("free_energy").topology;
    let perturbed: Vec<_> = topology.atoms().filter(|atom| atom.perturbed).map(|atom| atom.charge).collect();
    assert_eq!(perturbed, [1.0]);
}

#[test]
fn buckingham_is_not_taken_for_lennard_jones() {
    let PairTable::Buckingham { a, b, c } = load("buckingham").topology.force_field.pair_table else {
        panic!("not Buckingham");
    };
    let expected = [[4e4, 6e4, 6e4, 9e4], [30.0; 4], [0.004, 0.006, 0.006, 0.009]];
    assert_relative_eq!([a, b, c].concat()[..], expected.concat(), max_relative = SINGLE);
}

#[test]
fn a_subset_from_convert_tpr_is_read() {
    let subset = load("subset");
    let whole = load("cutoff_shifted");
    assert_eq!(subset.positions, whole.positions[..6]);
    assert!(subset.topology.atoms().eq(whole.topology.atoms().take(6)));
    assert_eq!(subset.topology.exclusions().collect::<Vec<_>>(), droplet_exclusions(3)[..12]);
}
