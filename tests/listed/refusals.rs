//! What cannot be computed is named.

use mote::formats::tpr::{self, InteractionKind, RunInput};
use mote::listed::{Listed, Sites, refusals};
use mote::md::MolecularSystem;

use super::{fixture, system};
use crate::common::{assert_mentions, devices, in_checkout, message};

#[test]
fn each_unsupported_kind_is_named_once() {
    let mut zoo = tpr::read(in_checkout("tests/tpr/fixtures/zoo_2026.tpr")).unwrap();
    let refused = refusals(&zoo.topology);
    assert_eq!(refused.len(), 9, "{refused:#?}");
    let parts = ["FENE bonds ([ bonds ] function 7)", "[ angles ] function 6", "shell particles (ptype S)"];
    assert_mentions(&message(MolecularSystem::of(&zoo)), &parts);

    // A kind of molecule that the system does not use stands in no one's way.
    zoo.topology.blocks.retain(|block| block.molecule_type == 1);
    assert_eq!(refusals(&zoo.topology), [""; 0]);
    assert_eq!(refusals(&fixture("water").topology), [""; 0]);
}

fn with_value(kind: InteractionKind, index: usize, value: f64) -> RunInput {
    let mut input = fixture("fixed");
    input.topology.force_field.types.iter_mut().find(|found| found.kind == kind).unwrap().values[index] =
        value;
    input
}

#[test]
fn parameters_that_mean_nothing_are_refused() {
    let refusal = |input| message(Listed::new(&devices()[0], &system(&input)));
    assert_mentions(&refusal(with_value(InteractionKind::FlatBottomedRestraint, 0, 9.0)), &["geometry 9"]);
    assert_mentions(&refusal(with_value(InteractionKind::ProperDihedral, 4, 2e9)), &["multiplicity"]);
}

#[test]
fn a_site_that_is_built_twice_is_refused() {
    let mut input = fixture("fixed");
    let lists = &mut input.topology.molecule_types[input.topology.blocks[0].molecule_type].interactions;
    lists.push(lists.last().unwrap().clone());
    assert_mentions(&message(Sites::new(&devices()[0], &system(&input))), &["virtual site 14", "twice"]);
}
