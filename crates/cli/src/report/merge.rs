//! `reenact report merge`: one report from those of several shards.

use super::{Outputs, Report, Shard};
use crate::{COULD_NOT_RUN, PASSED, files};
use anyhow::{Result, bail};
use clap::Subcommand;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// Make one report of several that `run --json` wrote. Exits 2 if a shard is missing
    Merge {
        #[arg(required = true, value_name = "JSON")]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        outputs: Outputs,
    },
}

/// Why these shards are not the whole suite, each test once.
fn gaps(shards: &[Shard]) -> Vec<String> {
    let Some(first) = shards.first() else { return Vec::new() };
    if shards.iter().any(|shard| (shard.total, &shard.split) != (first.total, &first.split)) {
        let advice = "Give each the same tests, flags and --timings.";
        return vec![format!("The shards split the suite in different ways, so a test may be missing. {advice}")];
    }
    let gap = |index: usize| match shards.iter().filter(|shard| shard.index == index).count() {
        0 => Some(format!("Shard {index}/{} is missing, and so are its tests.", first.total)),
        1 => None,
        _ => Some(format!("Shard {index}/{} was given more than once.", first.total)),
    };
    (1..=first.total.min(crate::run::MOST_SHARDS)).filter_map(gap).collect()
}

pub fn merge(Command::Merge { reports, outputs }: Command) -> Result<i32> {
    if outputs.paths().is_empty() {
        bail!("give --html, --junit or --json, for where to write the report");
    }
    outputs.check()?;
    let parts = reports.iter().map(|path| Report::read(path)).collect::<Result<Vec<_>>>()?;
    let gaps = gaps(&parts.iter().filter_map(|part| part.shard.clone()).collect::<Vec<_>>());
    let mut whole = Report::new(parts.iter().map(|part| part.started.clone()).min().unwrap_or_default());
    whole.problems.clone_from(&gaps);
    for part in parts {
        // Shards run side by side.
        whole.ms = whole.ms.max(part.ms);
        let origin = part.shard.map(|shard| format!("Shard {}/{}: ", shard.index, shard.total)).unwrap_or_default();
        whole.problems.extend(part.problems.iter().map(|problem| format!("{origin}{problem}")));
        whole.tests.extend(part.tests);
    }
    // Each shard has logged in. One of the logins that passed is enough.
    let mut logins = BTreeSet::new();
    whole.tests.retain(|test| test.counts() || logins.insert(test.id.clone()));
    whole.tests.sort_by_key(|test| (!test.is_login, test.order));
    outputs.write(&whole)?;
    files::warn(&whole.problems);
    files::print(&format!("{}\n", whole.summary()))?;
    Ok(if gaps.is_empty() { PASSED } else { COULD_NOT_RUN })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_every_shard_once_is_a_whole_suite() {
        let shard = |index, split: &str| Shard { index, total: 2, split: split.into() };
        assert!(gaps(&[shard(2, "a"), shard(1, "a")]).is_empty());
        assert_eq!(gaps(&[shard(1, "a")]), ["Shard 2/2 is missing, and so are its tests."]);
        assert_eq!(gaps(&[shard(1, "a"), shard(1, "a"), shard(2, "a")]), ["Shard 1/2 was given more than once."]);
        assert!(gaps(&[shard(1, "a"), shard(2, "b")])[0].contains("different ways"));
    }
}
