//! A cluster's groups as the sections of a checkpoint. Their names and layouts are part of the file's format.

use bytemuck::{Pod, Zeroable};

use super::cluster::{Groups, Occupant};
use super::group::Group;
use super::membership::Scales;
use super::stars::Stars;
use super::subsystem::{Member, NO_STAR, Subsystem};
use crate::error::require;
use crate::formats::Sections;
use crate::stars::external::ExternalField;
use crate::{Error, Result};

const SCALES: &str = "groups/scales";
/// Left out while it is zero.
const CROWDING: &str = "groups/crowding";
/// For each body its row, or `NO_STAR` for the next group.
const OCCUPANTS: &str = "groups/rows";
const GROUPS: &str = "groups/list";
const MEMBERS: &str = "groups/members";
const NEIGHBOURS: &str = "groups/neighbours";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Saved {
    time: f64,
    step: f64,
    first_size: f64,
    feels_field: u64,
    members: u32,
    neighbours: u32,
}

impl Groups {
    pub fn save(&self, sections: &mut Sections) {
        let mut rows = Vec::new();
        let mut groups = Vec::new();
        let mut members: Vec<Member> = Vec::new();
        let mut neighbours: Vec<u32> = Vec::new();
        for occupant in &self.occupants {
            match occupant {
                Occupant::Star(row) => rows.push(*row),
                Occupant::Group(group) => {
                    rows.push(NO_STAR);
                    groups.push(Saved {
                        time: group.time,
                        step: group.subsystem.step,
                        first_size: group.subsystem.first_size,
                        feels_field: group.feels_field.into(),
                        members: group.subsystem.members.len() as u32,
                        neighbours: group.neighbours.len() as u32,
                    });
                    members.extend(&group.subsystem.members);
                    neighbours.extend(&group.neighbours);
                }
            }
        }
        let Scales { close_time, wide_time, energy, eta, crowding } = self.scales;
        sections.put(SCALES, &[close_time, wide_time, energy, eta]);
        if crowding > 0.0 {
            sections.put(CROWDING, &[crowding]);
        }
        sections.put(OCCUPANTS, &rows);
        sections.put(GROUPS, &groups);
        sections.put(MEMBERS, &members);
        sections.put(NEIGHBOURS, &neighbours);
        self.stars.save(sections);
    }

    /// For a run of `count` bodies. The groups have yet to be scheduled.
    pub fn load(
        stars: Stars,
        field: ExternalField,
        slows_down: bool,
        sections: &Sections,
        count: usize,
    ) -> Result<Self> {
        let mut groups = sections.array::<Saved>(GROUPS)?.into_iter();
        let mut members = sections.array::<Member>(MEMBERS)?.into_iter();
        let mut neighbours = sections.array::<u32>(NEIGHBOURS)?.into_iter();
        let damaged = || Error::Invalid("the saved run's groups are damaged".into());
        let occupant = |row: u32| {
            if row != NO_STAR {
                return ((row as usize) < stars.len()).then_some(Occupant::Star(row));
            }
            let saved = groups.next()?;
            let members: Vec<Member> = members.by_ref().take(saved.members as usize).collect();
            let neighbours: Vec<u32> = neighbours.by_ref().take(saved.neighbours as usize).collect();
            let is_sound = stars.can_be(&members) && neighbours.iter().all(|&body| (body as usize) < count);
            let subsystem = Subsystem { members, step: saved.step, first_size: saved.first_size };
            let group =
                Group { subsystem, time: saved.time, neighbours, feels_field: saved.feels_field != 0 };
            is_sound.then(|| Occupant::Group(Box::new(group)))
        };
        let rows = sections.array_of_len::<u32>(OCCUPANTS, count)?;
        let occupants: Vec<Occupant> =
            rows.into_iter().map(occupant).collect::<Option<_>>().ok_or_else(damaged)?;
        let stars_in = |occupant: &Occupant| {
            if let Occupant::Group(group) = occupant { group.subsystem.members.len() } else { 1 }
        };
        require!(occupants.iter().map(stars_in).sum::<usize>() <= stars.len(), "{}", damaged());
        let [close_time, wide_time, energy, eta] = sections.value(SCALES)?;
        let crowding = sections.optional_value(CROWDING)?.unwrap_or(0.0);
        let scales = Scales { close_time, wide_time, energy, eta, crowding };
        Ok(Self { stars, scales, field, slows_down, occupants, bodies: Vec::new(), due: Vec::new() })
    }
}
