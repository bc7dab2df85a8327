//! How a molecule builds its virtual sites, and in which order.

use std::collections::HashMap;

use kernels_gpu::molecules::listed::SiteForm;

use crate::Result;
use crate::error::require;
use crate::molecules::system::topology::{ForceField, InteractionKind, InteractionList};

/// One site, in its molecule's numbering.
pub struct SiteDefinition {
    pub site: u32,
    pub form: SiteForm,
    /// The atoms that it is built from.
    pub atoms: Vec<u32>,
    /// The form's values. For a linear form they are the weights of all atoms but the first.
    pub values: Vec<f64>,
    /// How many sites deep its atoms go: 0 if none of them is one.
    pub level: usize,
}

/// The sites of some lists, by rising level.
pub fn site_definitions(force_field: &ForceField, lists: &[InteractionList]) -> Result<Vec<SiteDefinition>> {
    let mut definitions = Vec::new();
    for list in lists {
        let mut lines = list.iter().map(|(index, atoms)| (&force_field.types[index].values[..], atoms));
        while let Some((values, atoms)) = lines.next() {
            let Some((form, mut weights)) = form_of(list.kind(), values) else { break };
            let mut from = atoms[1..].to_vec();
            if list.kind() == InteractionKind::VirtualSiteN {
                for (values, atoms) in lines.by_ref().take(values[0] as usize - 1) {
                    from.push(atoms[1]);
                    weights.push(values[1]);
                }
            }
            definitions.push(SiteDefinition { site: atoms[0], form, atoms: from, values: weights, level: 0 });
        }
    }
    set_levels(&mut definitions)?;
    definitions.sort_by_key(|definition| (definition.level, definition.form));
    Ok(definitions)
}

fn form_of(kind: InteractionKind, values: &[f64]) -> Option<(SiteForm, Vec<f64>)> {
    use InteractionKind::*;
    Some(match (kind, values) {
        (VirtualSite1 | VirtualSiteN, _) => (SiteForm::WEIGHTED, Vec::new()),
        (VirtualSite2, _) => (SiteForm::WEIGHTED, values.into()),
        (VirtualSite3, _) => (SiteForm::IN_PLANE, values.into()),
        (VirtualSite2Fd, &[d]) => (SiteForm::TOWARDS_ONE, vec![1.0, 0.0, 0.0, d]),
        (VirtualSite3Fd, &[a, d]) => (SiteForm::TOWARDS_TWO, vec![1.0 - a, a, 0.0, d]),
        (VirtualSite4Fd, &[a, b, d]) => (SiteForm::TOWARDS_THREE, vec![1.0 - a - b, a, b, d]),
        (VirtualSite3Fad, _) => (SiteForm::FIXED_ANGLE, values.into()),
        (VirtualSite3Out, _) => (SiteForm::OUT_OF_PLANE, values.into()),
        (VirtualSite4Fdn, _) => (SiteForm::NORMAL, values.into()),
        _ => return None,
    })
}

fn set_levels(definitions: &mut [SiteDefinition]) -> Result<()> {
    let mut levels: HashMap<u32, Option<usize>> = HashMap::new();
    for SiteDefinition { site, .. } in definitions.iter() {
        require!(
            levels.insert(*site, None).is_none(),
            "virtual site {} of a molecule is built twice",
            site + 1
        );
    }
    let mut waiting: Vec<&mut SiteDefinition> = definitions.iter_mut().collect();
    while let Some(first) = waiting.first().map(|definition| definition.site) {
        let before = waiting.len();
        waiting.retain_mut(|definition| {
            let mut below = definition.atoms.iter().filter_map(|atom| levels.get(atom));
            let level = below.try_fold(0, |level, &below| Some(level.max(below? + 1)));
            levels.insert(definition.site, level);
            definition.level = level.unwrap_or(0);
            level.is_none()
        });
        require!(
            waiting.len() < before,
            "virtual site {} of a molecule rests on sites that are built from each other",
            first + 1
        );
    }
    Ok(())
}
