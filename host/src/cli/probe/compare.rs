//! Two saved maps, side by side.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::map::{UNDETERMINED, yes_or_no};
use super::sizes;
use crate::cli::report::{Report, rounded, table};

type Show = fn(f64) -> String;

/// The key of each figure that is compared, with its label and how a number of it is shown.
const FIGURES: [(&str, &str, Show); 14] = [
    ("latency_cycles", "cycles", rounded),
    ("latency_ns", "ns", rounded),
    ("bytes", "capacity", sizes::show),
    ("line_bytes", "line", sizes::show),
    ("sector_bytes", "sector", sizes::show),
    ("fetch_bytes", "fetch", sizes::show),
    ("ways", "ways", whole),
    ("lru", "LRU", whole),
    ("bytes_per_second", "read, GB/s", |rate| rounded(rate / 1e9)),
    ("page_bytes", "page", sizes::show),
    ("reach_bytes", "reach", sizes::show),
    ("miss_cycles", "miss, cycles", rounded),
    ("count", "count", whole),
    ("conflict_cycles", "conflict, cycles", rounded),
];

fn whole(number: f64) -> String {
    number.to_string()
}

/// What `mote probe --json` printed.
struct Saved {
    device: String,
    /// The levels, paths, TLBs and banks, each with its name.
    parts: Vec<(String, Value)>,
}

impl Saved {
    fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0)
            .with_context(|| format!("{} is not the output of `mote probe --json`", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let map: Value = serde_json::from_str(text)?;
        let device = map["device"].as_str().context("it names no device")?.into();
        ensure!(map["levels"].is_array(), "it has no levels");
        let lists = ["levels", "paths", "tlbs"].into_iter().filter_map(|key| map[key].as_array());
        let parts = lists.flatten().chain(map.get("banks").filter(|banks| !banks.is_null()));
        let named = |part: &Value| Some((part["name"].as_str()?.into(), part.clone()));
        Ok(Self { device, parts: parts.map(named).collect::<Option<_>>().context("a level has no name")? })
    }

    fn part(&self, name: &str) -> &Value {
        self.parts.iter().find(|part| part.0 == name).map_or(&Value::Null, |part| &part.1)
    }
}

pub fn report(paths: [&Path; 2]) -> Result<Report> {
    let first = Saved::read(paths[0])?;
    let second = Saved::read(paths[1])?;
    let only_in_second = second.parts.iter().filter(|(name, _)| first.part(name).is_null());

    let mut rows = Vec::new();
    let mut figures = Vec::new();
    for (name, _) in first.parts.iter().chain(only_in_second) {
        let parts = [first.part(name), second.part(name)];
        for (key, label, show) in FIGURES {
            let [left, right] = parts.map(|part| cell(part, key, show));
            if left.is_empty() && right.is_empty() {
                continue;
            }
            let values = parts.map(|part| &part[key]);
            let ratio = values[0].as_f64().zip(values[1].as_f64()).map(|(first, second)| second / first);
            rows.push([printable(name), label.into(), left, right, ratio.map(rounded).unwrap_or_default()]);
            figures.push(json!({ "level": name, "figure": key, "values": values, "ratio": ratio }));
        }
    }
    // Two maps of one kind of device would have the same heading.
    let [left, right] = match first.device == second.device {
        true => paths.map(|path| printable(&path.to_string_lossy())),
        false => [&first, &second].map(|saved| printable(&saved.device)),
    };
    let header = ["level", "figure", &left, &right, "ratio"];
    let notes = "The ratio is the second over the first. ?: could not be determined.";
    let text = format!("{}\n\n{notes}", table(header, rows));
    Ok(Report::new(text, json!({ "devices": [first.device, second.device], "figures": figures })))
}

/// It is empty if the part has no such figure.
fn cell(part: &Value, key: &str, show: Show) -> String {
    let is_undetermined = part["undetermined"].as_array().is_some_and(|keys| keys.contains(&key.into()));
    match &part[key] {
        &Value::Bool(answer) => yes_or_no(answer).into(),
        _ if is_undetermined => UNDETERMINED.into(),
        figure => figure.as_f64().map(show).unwrap_or_default(),
    }
}

/// A name from a file must not steer the terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}
