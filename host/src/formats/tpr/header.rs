//! The start of a file: whether it is a `.tpr` that can be read, and how its body is spelt.

use super::cursor::Field::{Int, Real};
use super::cursor::{Cursor, Encoding, damaged};
use super::version::{OLDER_RELEASES, PACKED_BODY, SUPPORTED};
use crate::formats::{Parsed, excerpt, fault};

/// Far more than a header takes.
pub const MAX_BYTES: u64 = 4096;

/// Where the first string, which names the release, has its text.
const SIGNATURE_OFFSET: usize = 8;
const SIGNATURE: &str = "VERSION";

pub struct Header {
    pub gromacs_version: String,
    pub encoding: Encoding,
    pub atoms: usize,
    pub temperature_groups: usize,
    pub has_velocities: bool,
    pub has_forces: bool,
    bytes: usize,
    /// Only a packed body has its length stated.
    body_bytes: Option<usize>,
}

impl Header {
    pub fn read(start: &[u8]) -> Parsed<Self> {
        check_signature(start)?;
        let input = &mut Cursor::new(start, Encoding { version: 0, double_precision: false, packed: false });
        let gromacs_version = input.string()?.trim_start_matches(SIGNATURE).trim().to_owned();
        input.encoding.double_precision = match input.int()? {
            4 => false,
            8 => true,
            other => damaged!(input, "its numbers are said to take {other} bytes each"),
        };
        input.encoding.version = supported_version(input.int()?, &gromacs_version)?;
        let tag = input.skip(Int, 1)?.string()?; // after a coarser version number
        if tag != "release" {
            fault!(
                "it was written by a modified GROMACS, whose format has the tag {}: run grompp from a release",
                excerpt(&tag)
            );
        }

        let [atoms, temperature_groups] = input.array(Cursor::int)?;
        let (Ok(atoms), Ok(temperature_groups)) = (atoms.try_into(), temperature_groups.try_into()) else {
            damaged!(input, "it counts {atoms} atoms and {temperature_groups} temperature groups");
        };
        input.skip(Int, 1)?.skip(Real, 1)?; // the free-energy state and lambda
        let [parameters, topology, positions, has_velocities, has_forces, cell] =
            input.array(Cursor::flag)?;
        let parts = [
            (parameters, "run parameters"),
            (topology, "topology"),
            (positions, "coordinates"),
            (cell, "box"),
        ];
        if let Some((_, missing)) = parts.iter().find(|(present, _)| !present) {
            fault!("the file holds no {missing}: make a whole one with `gmx grompp`");
        }
        let packed = input.since(PACKED_BODY);
        let body_bytes = packed.then(|| input.long()).transpose()?;
        let Ok(body_bytes) = body_bytes.map(usize::try_from).transpose() else {
            damaged!(input, "the length of its contents is negative");
        };
        Ok(Self {
            gromacs_version,
            encoding: Encoding { packed, ..input.encoding },
            atoms,
            temperature_groups,
            has_velocities,
            has_forces,
            bytes: start.len() - input.bytes_left(),
            body_bytes,
        })
    }

    /// What follows the header in a whole file.
    pub fn body<'a>(&self, file: &'a [u8]) -> Parsed<Cursor<'a>> {
        let mut body = &file[self.bytes..];
        if let Some(stated) = self.body_bytes {
            let found = file.len();
            let expected = self.bytes + stated.next_multiple_of(4);
            if found < expected {
                fault!("the file has been cut short: it has {found} of its {expected} bytes");
            } else if body.len() / 4 == stated && self.encoding.version == PACKED_BODY {
                fault!("it has the format of a preview of GROMACS 2020: run grompp from a release");
            } else if found > expected {
                fault!("the file is damaged: it has {found} bytes, and should have {expected}");
            }
            body = &body[..stated];
        }
        let input = Cursor::new(body, self.encoding);
        input.fitting(self.atoms as i64, "atoms")?;
        Ok(input)
    }
}

fn supported_version(version: i32, gromacs_version: &str) -> Parsed<u32> {
    let (age, advice) = match u32::try_from(version) {
        Ok(version) if SUPPORTED.contains(&version) || OLDER_RELEASES.contains(&version) => {
            return Ok(version);
        }
        Ok(version) if version > *SUPPORTED.end() => ("new", "run grompp from one of those, or update mote"),
        _ => ("old", "rewrite it with `gmx convert-tpr -extend 0` from one of those"),
    };
    fault!(
        "the file is too {age}: it has tpx version {version}, from GROMACS {}. mote reads the files \
         of the releases from GROMACS 4.6 to 2026: {advice}",
        excerpt(gromacs_version)
    )
}

/// Says what a file is, if it is not a `.tpr`.
fn check_signature(start: &[u8]) -> Parsed<()> {
    let text = start.get(SIGNATURE_OFFSET..).unwrap_or_default();
    let agrees_so_far = text.iter().zip(SIGNATURE.bytes()).all(|(&found, expected)| found == expected);
    if !start.is_empty() && agrees_so_far && start.iter().take(3).all(|&byte| byte == 0) {
        return Ok(());
    }
    let kind = match (start, start.first_chunk().map(|&magic| i32::from_be_bytes(magic))) {
        ([], _) => fault!("the file is empty"),
        ([0x1f, 0x8b, ..], _) => fault!("this is a gzip file: unpack it first"),
        (_, Some(171_817)) => "a GROMACS checkpoint (.cpt)",
        (_, Some(1993)) => "a GROMACS trajectory (.trr)",
        (_, Some(1995 | 2023)) => "a GROMACS trajectory (.xtc)",
        (_, Some(-55_555)) => "a GROMACS energy file (.edr)",
        _ if !start.contains(&0) => "text, such as a .gro, .top or .mdp file",
        _ => "some other kind of file",
    };
    fault!(
        "this is not a .tpr file but {kind}: `gmx grompp` makes a .tpr from a .gro, a .top and an .mdp file"
    )
}
