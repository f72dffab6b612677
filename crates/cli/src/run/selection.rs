//! Which of the cases a run takes: by `--grep`, `--repeat`, `--shard` and `--last-failed`.

use super::cases::Case;
use crate::home::Home;
use crate::project::Project;
use crate::report::{Report, Shard, TestReport, Verdict};
use anyhow::{Result, anyhow, bail};
use clap::{Args, value_parser};
use reenact_model::pattern::{IGNORE_CASE, Pattern};
use reenact_model::text;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub const MOST_SHARDS: usize = 1000;
const MOST_CASES: usize = 100_000;

#[derive(Args)]
pub struct Selection {
    /// Only tests whose title, file or @tag matches this regular expression, in any case
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    /// Only tests that did not pass when they were last run in this project on this machine
    #[arg(long)]
    pub last_failed: bool,
    /// Run each test this often
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=10_000))]
    repeat: u32,
    /// Run one part of the suite, such as the second of four
    #[arg(long, value_name = "2/4", value_parser = part)]
    shard: Option<(usize, usize)>,
    /// Balance the shards by the times in this report of an earlier run. Give every shard the same one
    #[arg(long, value_name = "JSON", requires = "shard")]
    timings: Option<PathBuf>,
}

fn part(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, total)| index.trim().parse().ok().zip(total.trim().parse().ok()));
    let is_possible = |(index, total): &(usize, usize)| (1..=*total).contains(index) && *total <= MOST_SHARDS;
    numbers.filter(is_possible).ok_or("write it as 2/4, for the second of four. There are at most 1,000")
}

/// The shard of each of some tests, from 0: the longest test goes first, to the shard that has least to do.
fn split(times: &[u64], total: usize) -> Vec<usize> {
    let (mut order, mut loads, mut shards) = (Vec::from_iter(0..times.len()), vec![0_u64; total], vec![0; times.len()]);
    order.sort_by_key(|at| std::cmp::Reverse(times[*at]));
    for at in order {
        shards[at] = (0..total).min_by_key(|shard| loads[*shard]).unwrap_or(0);
        loads[shards[at]] = loads[shards[at]].saturating_add(times[at].max(1));
    }
    shards
}

impl Selection {
    /// Each case's time in the earlier run. A new one is taken to be like the middle one.
    fn times(&self, cases: &[Case]) -> Result<Vec<u64>> {
        let earlier = self.timings.as_deref().map(Report::read).transpose()?.unwrap_or_default();
        let last_time = |test: &TestReport| Some((test.id.clone(), test.attempts.last()?.ms));
        let known: BTreeMap<String, u64> = earlier.tests.iter().filter_map(last_time).collect();
        let mut sorted = Vec::from_iter(known.values().copied());
        sorted.sort_unstable();
        let usual = sorted.get(sorted.len() / 2).copied().unwrap_or(1);
        Ok(cases.iter().map(|case| known.get(&case.id).copied().unwrap_or(usual)).collect())
    }

    /// The cases to run, each with its place in the whole suite, and which shard they are.
    pub fn apply(&self, mut cases: Vec<Case>, project: &Project) -> Result<(Vec<Case>, Option<Shard>)> {
        if let Some(source) = &self.grep {
            let pattern = Pattern::new(&format!("{IGNORE_CASE}{source}")).map_err(|why| anyhow!("in --grep, {why}"))?;
            let all = cases.len();
            cases.retain(|case| {
                let tags = case.test.details.tags.iter().map(|tag| format!("@{tag}"));
                let mut texts = [case.name.clone(), case.file.display().to_string()].into_iter().chain(tags);
                // A file that cannot be read may be the one that is meant.
                case.sources.is_empty() || texts.any(|text| pattern.matches(&text))
            });
            if cases.is_empty() {
                bail!("none of the {all} tests matches --grep");
            }
        }
        if cases.len().saturating_mul(self.repeat as usize) > MOST_CASES {
            bail!("a run has at most 100,000 tests, rows and repeats counted");
        }
        let round = |case: &Case, number: u32| match self.repeat {
            1 => case.clone(),
            _ => Case { name: format!("{} (run {number})", case.name), ..case.clone() },
        };
        cases = cases.iter().flat_map(|case| (1..=self.repeat).map(move |number| round(case, number))).collect();
        cases.iter_mut().enumerate().for_each(|(order, case)| case.order = order);
        let mut shard = None;
        if let Some((index, total)) = self.shard {
            let shards = split(&self.times(&cases)?, total);
            let listed: String =
                cases.iter().zip(&shards).map(|(case, shard)| format!("{shard} {}\n", case.id)).collect();
            shard = Some(Shard { index, total, split: format!("{:08x}", text::hash(&listed)) });
            cases.retain(|case| shards[case.order] + 1 == index);
        }
        if self.last_failed {
            let Some(failed) = last_failed(&Home::open()?, project)? else {
                bail!("--last-failed needs an earlier run in this folder, on this machine");
            };
            cases.retain(|case| failed.contains(&case.id));
        }
        Ok((cases, shard))
    }
}

/// It is kept with the user's settings, so that a run leaves nothing in the repository.
fn record_name(project: &Project) -> String {
    format!("last-failed-{}.json", &text::sha256(project.folder.as_os_str().as_encoded_bytes())[..16])
}

fn last_failed(home: &Home, project: &Project) -> Result<Option<BTreeSet<String>>> {
    let path = home.path(&record_name(project));
    path.exists().then(|| Ok(serde_json::from_value(crate::files::read_json(&path)?)?)).transpose()
}

/// Notes which tests are still to pass. Those that this run did not take stay as they were.
pub fn remember(tests: &[TestReport], project: &Project) -> Result<()> {
    let home = Home::open()?;
    let mut failed = last_failed(&home, project).ok().flatten().unwrap_or_default();
    let (done, open): (Vec<_>, Vec<_>) =
        tests.iter().partition(|test| test.status.has_passed() || test.status == Verdict::Skipped);
    for test in done {
        failed.remove(&test.id);
    }
    failed.extend(open.into_iter().map(|test| test.id.clone()));
    home.write(&record_name(project), &serde_json::to_string(&failed)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_of_unknown_length_take_turns_and_a_long_one_gets_a_shard_to_itself() {
        assert_eq!(split(&[1; 5], 2), [0, 1, 0, 1, 0]);
        assert_eq!(split(&[10, 10, 40, 10, 10], 2), [1, 1, 0, 1, 1]);
        assert_eq!(split(&[0, 0], 3), [0, 1]);
    }

    #[test]
    fn a_shard_is_one_of_its_total() {
        assert_eq!(part("2/4"), Ok((2, 4)));
        assert!(["0/4", "5/4", "2", "a/b", "1/0", "1/1001"].into_iter().all(|text| part(text).is_err()));
    }
}
