//! The manual says what the program does.

mod pages;

use std::fs;

use pages::{Needs, pages, run_blocks};

use crate::common::{Scratch, in_checkout};

#[test]
fn the_commands_run_and_print_what_is_shown() {
    for (block, printed) in run_blocks(Needs::Nothing, |_| {}) {
        // The probe's figures are those of one card, and a first line names the device.
        if block.output.is_empty() || block.script.contains("probe") {
            continue;
        }
        let [found, shown] = [&printed, &block.output]
            .map(|text| Vec::from_iter(text.lines().skip(1).flat_map(str::split_whitespace)));
        let agree = |(found, shown): (&&str, &&str)| match (found.parse::<f64>(), shown.parse::<f64>()) {
            (Ok(found), Ok(shown)) => (found - shown).abs() <= 0.02 + 1e-5 * shown.abs(),
            _ => found == shown,
        };
        assert!(
            found.len() == shown.len() && found.iter().zip(&shown).all(agree),
            "{}\n{printed}",
            block.script
        );
    }
}

#[test]
#[ignore = "needs GROMACS's gmx"]
fn the_commands_around_gromacs_run() {
    run_blocks(Needs::Gromacs, |scratch| {
        for (name, fixture) in [
            ("npt.mdp", "solution.mdp"),
            ("md.mdp", "solution.mdp"),
            ("conf.gro", "solution.gro"),
            ("topol.top", "solution.top"),
            ("molecules.itp", "molecules.itp"),
        ] {
            fs::copy(in_checkout("tests/tpr/fixtures").join(fixture), scratch.path(name)).unwrap();
        }
    });
}

#[test]
fn every_command_has_an_example() {
    let help = String::from_utf8(Scratch::new().mote("--help").output().unwrap().stdout).unwrap();
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let lines: Vec<String> =
        pages().iter().flat_map(|(_, page)| page.lines().map(|line| line.replace("$ ", "") + " ")).collect();
    for command in listed.map(|line| line.split_whitespace().next().unwrap()).filter(|&name| name != "help") {
        assert!(lines.iter().any(|line| line.starts_with(&format!("mote {command} "))), "{command}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| -> String {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .chars()
            .filter(|c| c.is_alphanumeric() || " -".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (path, page) in pages() {
        let prose: String = page.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name("").join(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", path.display());
        }
    }
}
