//! From the command line to the list of runs: finding tests, filtering them, and giving their variables values.

use super::Options;
use super::data::{self, Row};
use crate::files;
use anyhow::{Context, Result, bail};
use reenact_model::run::{Plan, RunOptions};
use reenact_model::secret::Vault;
use reenact_model::step::Scalar;
use reenact_model::test::variables_used;
use reenact_model::{Test, address};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SUFFIX: &str = ".reenact.json";

/// One run of one test.
pub struct Case {
    pub file: PathBuf,
    pub name: String,
    /// As it is played. An empty one, if the file could not be read.
    pub test: Arc<Test>,
    /// The variables' values, or why it cannot run.
    pub values: Result<BTreeMap<String, Scalar>, String>,
}

fn collect(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // Not through links to folders, which can go round in circles.
        if entry.file_type()?.is_dir() && name != "node_modules" && !name.starts_with('.') {
            collect(&entry.path(), found)?;
        } else if name.ends_with(SUFFIX) && !name.starts_with("._") {
            found.push(entry.path());
        }
    }
    Ok(())
}

/// Moves the test, and with it the secrets of its old origin.
fn rebase(test: &mut Test, base: &str) {
    let old = test.details.base_url.replace(base.to_owned()).as_deref().and_then(address::origin);
    for variable in test.details.variables.values_mut() {
        variable.origin.take_if(|origin| address::origin(origin) == old);
    }
}

/// A row's value goes before `--var`, that before the test's default, and that before the environment.
fn values(test: &Test, options: &Options, row: Option<&Row>) -> Result<BTreeMap<String, Scalar>, String> {
    let value = |name: String| {
        let has_default = test.details.variables.get(&name).is_some_and(|known| known.default.is_some());
        let given = options.var.iter().rev().find(|(given, _)| *given == name).map(|(_, value)| value);
        let value = row.and_then(|row| row.values.get(&data::key(&name))).or(given).cloned();
        value.or_else(|| std::env::var(&name).ok().filter(|_| !has_default)).map(|value| (name, Scalar::Text(value)))
    };
    let variables = variables_used(&test.all_steps()).into_iter().filter_map(value).collect();
    let options = RunOptions { variables, ..RunOptions::default() };
    match Plan::new(test, &options, &Vault::default()) {
        Ok(_) => Ok(options.variables),
        Err(error) if error.code == reenact_model::Code::MissingVariable => {
            Err(format!("{error} Use --var, a column of --data, or the environment."))
        }
        Err(error) => Err(error.message),
    }
}

pub fn cases(options: &Options) -> Result<Vec<Case>> {
    let mut paths = Vec::new();
    for given in &options.tests {
        if given.is_dir() { collect(given, &mut paths)? } else { paths.push(given.clone()) }
    }
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    let read_rows = |path: &PathBuf| data::read(&files::read_text(path)?).with_context(|| path.display().to_string());
    let rows = options.data.as_ref().map(read_rows).transpose()?;
    let rows: Vec<Option<&Row>> = rows.as_ref().map_or(vec![None], |rows| rows.iter().map(Some).collect());
    let (mut cases, mut keys) = (Vec::new(), BTreeSet::new());
    for file in &paths {
        let mut test = match files::read_test(file) {
            Ok(test) => test,
            Err(error) => {
                let (name, values) = (file.display().to_string(), Err(format!("{error:#}")));
                cases.push(Case { file: file.clone(), name, test: Arc::default(), values });
                continue;
            }
        };
        let details = &test.details;
        let has_tag =
            |wanted: &String| details.tags.iter().any(|tag| tag.eq_ignore_ascii_case(wanted.trim_start_matches('@')));
        if !(options.tag.is_empty() || options.tag.iter().any(has_tag))
            || !(options.r#type.is_empty() || options.r#type.contains(&details.test_type))
        {
            continue;
        }
        options.base_url.iter().for_each(|base| rebase(&mut test, base));
        keys.extend(variables_used(&test.all_steps()).iter().map(|name| data::key(name)));
        let test = Arc::new(test);
        for row in &rows {
            // Not by its values, which may be secrets.
            let name = row.map_or_else(
                || test.details.title.clone(),
                |row| format!("{} (line {})", test.details.title, row.line),
            );
            cases.push(Case { file: file.clone(), name, test: test.clone(), values: values(&test, options, *row) });
        }
    }
    match (cases.is_empty(), rows.first().copied().flatten()) {
        (true, _) if paths.is_empty() => bail!("no *{SUFFIX} file was found there"),
        (true, _) => bail!("none of the {} tests has that tag and type", paths.len()),
        (_, Some(row))
            if !row.values.keys().any(|key| keys.contains(key))
                && cases.iter().any(|case| !case.test.steps.is_empty()) =>
        {
            bail!("no heading in the first row of --data names one of the tests' variables: {keys:?}")
        }
        (_, Some(row)) => row
            .values
            .keys()
            .filter(|key| !key.is_empty() && !keys.contains(*key))
            .for_each(|key| eprintln!("reenact: no test has a variable for the column {key}.")),
        _ => {}
    }
    Ok(cases)
}
