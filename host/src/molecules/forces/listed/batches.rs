//! Lays a system's interactions out for the kernel, in warps of one kind each.

use std::array;
use std::collections::{BTreeSet, HashMap};

use kernels_gpu::molecules::listed::{Form, NO_ROW, THREADS};
use kernels_gpu::molecules::virial::VIRIALS;
use kernels_gpu::simt::WARP;

use super::FlexibleExclusions;
use super::kinds::{SUPPORTED, rows, rows_of};
use super::references::reference_of;
use crate::Result;
use crate::error::require;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::dispersion_mesh::DispersionMesh;
use crate::molecules::system::topology::{InteractionKind, InteractionList};

/// The contents of the spans of `ListedArgs`.
#[derive(Default)]
pub struct Batches {
    pub terms: Vec<&'static str>,
    pub batches: Vec<[u32; 2]>,
    pub atoms: Vec<[u32; 4]>,
    pub rows: Vec<[u32; 2]>,
    pub table: Vec<[f32; 4]>,
    /// The row of the tallies for the energy of excluded pairs, if there are any.
    pub exclusion_row: Option<u32>,
}

/// An interaction within a molecule.
struct Entry<'a> {
    atoms: &'a [u32],
    row: u32,
    /// What its form takes as the detail, unless that differs between the molecule's copies.
    detail: u32,
}

/// Copies of a molecule, or once the whole system.
struct Run<'a> {
    lists: &'a [InteractionList],
    first_atom: usize,
    size: usize,
    copies: usize,
    references: &'a [[f64; 3]],
    /// The flexible exclusions that no interaction has taken on yet.
    exclusions: BTreeSet<[u32; 2]>,
}

impl Run<'_> {
    /// The first atom of each copy.
    fn first_atoms(&self) -> impl Iterator<Item = u32> {
        (0..self.copies).map(|copy| (self.first_atom + copy * self.size) as u32)
    }
}

impl Batches {
    pub fn new(system: &MolecularSystem, exclusions: Option<&FlexibleExclusions>) -> Result<Self> {
        let mut all = Self::default();
        let mut runs = runs(system, exclusions);
        let has_exclusions = runs.iter().any(|run| !run.exclusions.is_empty());
        let flexible = Vec::from_iter(runs.iter().map(|run| run.exclusions.clone()));
        for (kind, form, names) in SUPPORTED {
            let start = all.atoms.len();
            all.add_kind(system, &mut runs, kind, form)?;
            if all.atoms.len() > start {
                if !all.terms.ends_with(names) {
                    all.terms.extend(names);
                }
                all.fill_up(WARP, [form.0, (VIRIALS + all.terms.len() - names.len()) as u32]);
            }
        }
        if let Some(mesh) = system.pairs.dispersion_mesh {
            all.add_dispersion_exclusions(system, mesh, &runs, &flexible);
        }
        if has_exclusions {
            all.add_exclusions(&runs);
        }
        if let Some(&last) = all.batches.last() {
            all.fill_up(THREADS, last);
        }
        let most = all.atoms.len().max(all.table.len());
        require!(most <= i32::MAX as usize, "{most} listed interactions are more than mote can count");
        Ok(all)
    }

    /// Takes each run's `flexible` exclusions out of LJ-PME's sum, since the pair kernel never sees them.
    fn add_dispersion_exclusions(
        &mut self,
        system: &MolecularSystem,
        mesh: DispersionMesh,
        runs: &[Run],
        flexible: &[BTreeSet<[u32; 2]>],
    ) {
        let force_field = &system.topology.force_field;
        let types = Vec::from_iter(system.topology.atoms().map(|atom| atom.type_index as usize));
        let table = mesh.table(force_field);
        let first_row = self.table.len();
        self.table.extend(table.iter().map(|&c6| [mesh.strength(c6), mesh.beta.powi(2) as f32, 0.0, 0.0]));
        let start = self.atoms.len();
        for (run, pairs) in runs.iter().zip(flexible) {
            for [a, b] in run
                .first_atoms()
                .flat_map(|first| pairs.iter().map(move |pair| pair.map(|atom| first + atom)))
            {
                let place = types[a as usize] * force_field.atom_type_count + types[b as usize];
                if table[place] != 0.0 {
                    self.atoms.push([a, b, 0, 0]);
                    self.rows.push([(first_row + place) as u32, 0]);
                }
            }
        }
        if self.atoms.len() > start {
            self.fill_up(WARP, [Form::DISPERSION_EXCLUSION.0, (VIRIALS + self.terms.len()) as u32]);
            self.terms.push("LJ (SR)");
        }
    }

    /// Gives the excluded pairs that are left a thread each.
    fn add_exclusions(&mut self, runs: &[Run]) {
        let energy_row = (VIRIALS + self.terms.len()) as u32;
        self.terms.push("Coulomb (SR)");
        self.exclusion_row = Some(energy_row);
        let row = self.table.len() as u32;
        self.table.push([0.0; 4]);
        for run in runs {
            for first in run.first_atoms() {
                self.atoms.extend(run.exclusions.iter().map(|[a, b]| [first + a, first + b, 0, 0]));
            }
        }
        self.rows.resize(self.atoms.len(), [row, 1]);
        self.fill_up(WARP, [Form::EXCLUSION.0, energy_row]);
    }

    fn add_kind(
        &mut self,
        system: &MolecularSystem,
        runs: &mut [Run],
        kind: InteractionKind,
        form: Form,
    ) -> Result<()> {
        let mut known_rows = HashMap::new();
        for run in runs {
            let Some(list) = run.lists.iter().find(|list| list.kind() == kind) else { continue };
            let mut entries = self.entries(system, list, form, &mut known_rows)?;
            if form.can_exclude_ends() {
                for entry in &mut entries {
                    let [a, b] = [entry.atoms[0], entry.atoms[entry.atoms.len() - 1]];
                    entry.detail = run.exclusions.remove(&[a.min(b), a.max(b)]).into();
                }
            }
            for first in run.first_atoms() {
                for entry in &entries {
                    let atom = |index| entry.atoms.get(index).map_or(0, |atom| first + atom);
                    let detail = match form {
                        Form::CMAP => atom(4),
                        Form::RESTRAINT | Form::FLAT_RESTRAINT => {
                            let stored = run.references.get(atom(0) as usize - run.first_atom);
                            let parts =
                                reference_of(system, system.restraint_scaling, atom(0) as usize, stored)?;
                            self.table.extend(parts.iter().flat_map(|part| rows(part)));
                            self.table.len() as u32 - 2
                        }
                        _ => entry.detail,
                    };
                    self.atoms.push(array::from_fn(atom));
                    self.rows.push([entry.row, detail]);
                }
            }
        }
        Ok(())
    }

    /// Waves on the same four atoms become one entry, which saves their atomics.
    fn entries<'a>(
        &mut self,
        system: &MolecularSystem,
        list: &'a InteractionList,
        form: Form,
        known_rows: &mut HashMap<Vec<usize>, u32>,
    ) -> Result<Vec<Entry<'a>>> {
        let lines: Vec<(usize, &[u32])> = list.iter().collect();
        let mut entries = Vec::new();
        for group in lines.chunk_by(|a, b| form == Form::PERIODIC && a.1 == b.1) {
            let next = self.table.len() as u32;
            let row = *known_rows.entry(group.iter().map(|line| line.0).collect()).or_insert(next);
            if row == next {
                for &(index, _) in group {
                    self.table.extend(rows_of(system, &system.topology.force_field.types[index])?);
                }
            }
            entries.push(Entry { atoms: group[0].1, row, detail: group.len() as u32 });
        }
        Ok(entries)
    }

    /// Adds idle threads up to a multiple of `threads`, and makes `batch` that of the warps without one.
    fn fill_up(&mut self, threads: u32, batch: [u32; 2]) {
        let len = self.atoms.len().next_multiple_of(threads as usize);
        self.atoms.resize(len, [0; 4]);
        self.rows.resize(len, [NO_ROW, 0]);
        self.batches.resize(len / WARP as usize, batch);
    }
}

fn runs<'a>(system: &'a MolecularSystem, exclusions: Option<&FlexibleExclusions>) -> Vec<Run<'a>> {
    let topology = system.topology;
    let mut runs = Vec::new();
    let mut first_atom = 0;
    for block in topology.blocks.iter().filter(|block| block.count > 0) {
        let molecule = &topology.molecule_types[block.molecule_type];
        let size = molecule.atoms.len();
        runs.push(Run {
            lists: &molecule.interactions,
            first_atom,
            size,
            copies: block.count,
            references: &block.restraint_positions,
            exclusions: exclusions.map(|all| all.pairs[block.molecule_type].clone()).unwrap_or_default(),
        });
        first_atom += size * block.count;
    }
    let lists = &topology.intermolecular_interactions;
    runs.push(Run {
        lists,
        first_atom: 0,
        size: first_atom,
        copies: 1,
        references: &[],
        exclusions: BTreeSet::new(),
    });
    runs
}
