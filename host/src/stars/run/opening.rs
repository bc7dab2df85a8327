//! Sets a run up, from its input or its checkpoint.
//!
//! Everything that can refuse the run comes before anything in the folder changes.

use std::io::Write;

use super::cluster::{Cluster, SavedCluster};
use super::diagnostics::Sample;
use super::files::MERGED;
use super::hopeless::{TightPairs, look_at_pairs, tight_pairs};
use super::options::Options;
use super::records::{Catalogues, Records};
use super::stars::Stars;
use super::start::Progress;
use super::structure::Structure;
use super::virial::Virial;
use super::warnings::{warn_of_softening, warn_of_units};
use crate::error::require;
use crate::parallel::Ranks;
use crate::run::{Folder, Identity, warn_of_another_device};
use crate::{Device, Error, Result};

/// Where a run takes place, and what it is asked to do.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub device: &'a Device,
    pub ranks: &'a Ranks,
    pub folder: &'a Folder,
    pub options: &'a Options,
}

pub(super) struct Opened {
    pub cluster: Cluster,
    pub records: Records,
    pub warned_of_pairs: bool,
    /// What a new run has measured already.
    pub first: Option<(Sample, Structure)>,
}

impl Setting<'_> {
    pub(super) fn begin(
        self,
        identity: &Identity,
        stars: Stars,
        merged_rows: Option<Vec<usize>>,
        planned: Option<Records>,
    ) -> Result<Opened> {
        let Self { device, ranks, folder, options } = self;
        let physics = &options.physics;
        let check_pairs = |structure: &Structure, stars: &Stars| {
            refuse_or_warn(tight_pairs(&structure.pairs, &stars.ids, &options.pair_limit(), 0.0))
        };
        let begun = Cluster::new(device, ranks, physics, stars.clone(), options.until < 0.0);
        // A hopeless pair is the likely cause, and has a remedy.
        if let Err(Error::Overflow { .. } | Error::Invalid(_)) = begun
            && stars.check().is_ok()
        {
            check_pairs(&Structure::of(&stars.particles, physics), &stars)?;
        }
        let (cluster, sample, structure) = begun?;
        let account = cluster.account();
        let virial = Virial::of(&stars.particles, &sample.potentials, &structure, &account.start);
        warn_of_softening(&structure, physics.gravity().softening);
        warn_of_units(virial, &structure, physics.gravity());
        let warned_of_pairs = check_pairs(&structure, &stars)?;

        let mut records = planned.unwrap_or_else(|| Records::new(account, options));
        records.catalogues = Some(Catalogues::default());
        records.adopt(options, 0.0, folder)?;
        let progress = self.progress(0.0, stars.ids.len(), records);
        folder.begin(identity, &progress)?;
        merged_rows.map_or(Ok(()), |rows| write_merged_rows(folder, &rows))?;
        Ok(Opened { cluster, records: progress.records, warned_of_pairs, first: Some((sample, structure)) })
    }

    pub(super) fn resume(self, progress: Progress, saved: SavedCluster) -> Result<Opened> {
        let Self { device, ranks, folder, options } = self;
        let Progress { time, mut records, .. } = progress;
        require!(
            options.span() >= time.abs(),
            "the run has reached t = {time:?}, and cannot go back to --until {:?}",
            options.until
        );
        warn_of_another_device(progress.device, device.info().kind);
        let has_other_ranks = progress.ranks.is_some_and(|count| count != ranks.share().count);
        if options.physics.gravity().deterministic && has_other_ranks {
            log::warn!(
                "the checkpoint is from another number of ranks, so the run will not repeat bit for bit"
            );
        }
        let mut cluster = Cluster::resume(device, ranks, &options.physics, saved)?;
        let mut warned_of_pairs = false;
        if !options.physics.settings.regularises() {
            warned_of_pairs = refuse_or_warn(look_at_pairs(&cluster.moment()?, &options.pair_limit()))?;
        }
        records.adopt(options, time.abs(), folder)?;
        Ok(Opened { cluster, records, warned_of_pairs, first: None })
    }

    pub(super) fn progress(self, time: f64, bodies: usize, records: Records) -> Progress {
        let ranks = Some(self.ranks.share().count);
        Progress { device: self.device.info().kind, ranks, time, bodies, records, course: None }
    }
}

/// Returns whether it warned.
fn refuse_or_warn(tight: Option<TightPairs>) -> Result<bool> {
    let Some(tight) = tight else { return Ok(false) };
    require!(!tight.hopeless, "{}", tight.advice());
    log::warn!("{}", tight.advice());
    Ok(true)
}

fn write_merged_rows(folder: &Folder, rows: &[usize]) -> Result<()> {
    folder.create(MERGED)?.write(|file| {
        writeln!(file, "input_row,output_row")?;
        rows.iter().enumerate().try_for_each(|(input, output)| writeln!(file, "{input},{output}"))
    })
}
