//! The command line of `gmx mdrun`: flags with one dash, optional values, and names that lack their extension.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

/// Each flag of a file, its default name, and the extensions that mote has for it.
const FILES: [(&str, &str, &[&str]); 13] = [
    ("s", "topol", &["tpr"]),
    ("o", "traj", &["trr"]),
    ("x", "traj_comp", &["xtc"]),
    ("c", "confout", &["gro"]),
    ("e", "ener", &["edr"]),
    ("g", "md", &["log"]),
    ("px", "pullx", &["xvg"]),
    ("pf", "pullf", &["xvg"]),
    ("dhdl", "dhdl", &["xvg"]),
    ("cpo", "state", &["cpt"]),
    ("cpi", "state", &["cpt"]),
    ("plumed", "plumed", &["dat"]),
    ("rerun", "rerun", &["xtc", "trr", "gro"]),
];

/// GROMACS would take these as the format of a trajectory or a configuration.
const OTHER_EXTENSIONS: [&str; 9] = ["tng", "cpt", "pdb", "g96", "brk", "ent", "esp", "h5md", "tpr"];

const VALUES: [&str; 8] = ["deffnm", "cpt", "maxh", "nsteps", "gpu_id", "replex", "nex", "reseed"];

const SWITCHES: [&str; 10] =
    ["append", "v", "reprod", "confout", "resethway", "rerunvsite", "backup", "quiet", "copyright", "h"];

/// These only say where and how work is done.
const PLACING_VALUES: [&str; 22] = [
    "nt",
    "ntmpi",
    "ntomp",
    "ntomp_pme",
    "npme",
    "nb",
    "pme",
    "pmefft",
    "bonded",
    "update",
    "pin",
    "pinoffset",
    "pinstride",
    "nstlist",
    "gputasks",
    "dd",
    "ddorder",
    "dlb",
    "dds",
    "rdd",
    "rcon",
    "nice",
];
const PLACING_SWITCHES: [&str; 2] = ["tunepme", "ddcheck"];

#[derive(Clone, Default)]
pub struct Flags {
    /// Where files are looked for.
    pub folder: PathBuf,
    /// The folders of `-multidir`.
    pub folders: Vec<PathBuf>,
    /// The value of a file's flag may be left out.
    pub(super) values: BTreeMap<&'static str, Option<OsString>>,
    pub(super) switches: BTreeMap<&'static str, bool>,
    /// The files of `-tableb`.
    pub tables: Vec<PathBuf>,
    /// The flags that have no effect, as they were given.
    pub placing: Vec<String>,
}

/// Its name, unless the word is a value. A negative number is one.
fn flag_of(word: &OsStr) -> Option<&str> {
    let text = word.to_str()?;
    let name = text.strip_prefix("--").or(text.strip_prefix('-'))?;
    (!name.is_empty() && text.parse::<f64>().is_err()).then_some(name)
}

fn known(names: &[&'static str], name: &str) -> Option<&'static str> {
    names.iter().copied().find(|known| *known == name)
}

impl Flags {
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let mut flags = Self::default();
        let mut refused = Vec::new();
        for group in words.chunk_by(|_, next| flag_of(next).is_none()) {
            let name =
                flag_of(&group[0]).with_context(|| format!("{} follows no flag", group[0].display()))?;
            if !flags.take(name, &group[1..])? {
                refused.push(format!("-{name}"));
            }
        }
        ensure!(refused.is_empty(), "mote mdrun does not support {}", refused.join(", "));
        Ok(flags)
    }

    /// Returns whether it knows the flag.
    fn take(&mut self, name: &str, values: &[OsString]) -> Result<bool> {
        let negated = name.strip_prefix("no").unwrap_or_default();
        let is_new = if [&PLACING_VALUES[..], &PLACING_SWITCHES].concat().contains(&name)
            || PLACING_SWITCHES.contains(&negated)
        {
            self.placing.push(format!("-{name}"));
            true
        } else if name == "multidir" {
            ensure!(!values.is_empty(), "-multidir takes one folder or more");
            std::mem::replace(&mut self.folders, values.iter().map(PathBuf::from).collect()).is_empty()
        } else if name == "tableb" {
            let with_extension = |path: PathBuf| {
                if path.extension() == Some("xvg".as_ref()) { path } else { path.with_added_extension("xvg") }
            };
            self.tables.extend(values.iter().map(PathBuf::from).map(with_extension));
            true
        } else if let Some(switch) = known(&SWITCHES, name).or(known(&SWITCHES, negated)) {
            let is_on = match values {
                [] => true,
                [word] if ["yes", "true", "1"].iter().any(|yes| word == yes) => true,
                [word] if ["no", "false", "0"].iter().any(|no| word == no) => false,
                _ => bail!("-{name} takes no value, or yes or no"),
            };
            self.switches.insert(switch, is_on == (switch == name)).is_none()
        } else if let Some(flag) = known(&VALUES, name).or(known(&FILES.map(|(flag, ..)| flag), name)) {
            ensure!(
                values.len() == 1 || (values.is_empty() && !VALUES.contains(&flag)),
                "-{name} takes one value"
            );
            self.values.insert(flag, values.first().cloned()).is_none()
        } else {
            return Ok(false);
        };
        ensure!(is_new, "-{name} is given twice");
        Ok(true)
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.switches.get(name).copied()
    }

    pub fn value<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let Some(Some(word)) = self.values.get(name) else { return Ok(None) };
        let value = word.to_str().and_then(|text| text.parse().ok());
        value.map(Some).with_context(|| format!("-{name} cannot be {}", word.display()))
    }

    /// The file of a flag, if that has been given.
    pub fn given_file(&self, name: &str) -> Result<Option<PathBuf>> {
        self.values.contains_key(name).then(|| self.file(name)).transpose()
    }

    /// The file of a flag, given or not.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let &(_, default, extensions) = FILES.iter().find(|(flag, ..)| *flag == name).expect("a file's flag");
        let given = |flag| self.values.get(flag).cloned().flatten().map(PathBuf::from);
        let path = given(name);
        if let Some(path) = &path
            && let Some(extension) = path.extension().and_then(OsStr::to_str)
        {
            if extensions.contains(&extension) {
                return Ok(self.folder.join(path));
            }
            let is_other_format =
                ["o", "x", "c", "rerun"].contains(&name) && OTHER_EXTENSIONS.contains(&extension);
            ensure!(!is_other_format, "mote mdrun does not support .{extension} files for -{name}");
        }
        let stem = self.folder.join(path.or(given("deffnm")).unwrap_or(default.into()));
        let paths = Vec::from_iter(extensions.iter().map(|extension| stem.with_added_extension(extension)));
        Ok(paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone())
    }
}
