//! From the command line to the list of runs: each test with each row of values.

use super::Options;
use super::data::{self, Row};
use crate::files;
use crate::suite::Member;
use crate::test_files::{Linked, Source};
use anyhow::{Context, Result, bail};
use reenact_agent::wire::Report;
use reenact_model::run::{Run, RunOptions};
use reenact_model::secret::Vault;
use reenact_model::step::Scalar;
use reenact_model::test::TestType;
use reenact_model::{Test, variable};
use reenact_player::plan::Plan;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

/// One run of one test.
pub struct Case {
    pub file: PathBuf,
    pub name: String,
    /// As it is played. An empty one, if the file could not be read.
    pub test: Arc<Test>,
    /// The files of the test and its flows, by the name in each call.
    pub sources: Arc<BTreeMap<Option<String>, Source>>,
    /// The variables' values, or why it cannot run.
    pub values: Result<BTreeMap<String, Scalar>, String>,
}

impl Case {
    /// What a browser would answer for a test that says `skip`.
    pub fn skipped(&self) -> Report {
        Report::of(Ok::<_, reenact_model::Error>(json!({ "run": Run::skipped(&self.test) })))
    }

    /// What a browser's `replay` tool is called with.
    pub fn arguments(&self, options: &Options) -> Result<Value, String> {
        let values = self.values.as_ref().map_err(String::clone)?;
        let mut arguments =
            json!({ "test": *self.test, "values": values, "timeoutMs": options.timeout, "screenshot": true });
        if options.learn_effects {
            arguments["learnEffects"] = true.into();
        }
        if options.update_baselines {
            arguments["updateBaselines"] = true.into();
        }
        Ok(arguments)
    }
}

/// The variables that a test and its flows need from outside.
pub fn input_names(test: &Test) -> BTreeSet<String> {
    test.inputs().into_iter().map(|input| input.name).collect()
}

/// What the person should know about a variable that is in the environment and was not given in another way.
fn environment_warning(name: &str, is_used: bool) -> Option<String> {
    match (is_used, variable::name_clash(name).is_some()) {
        (true, true) => Some(format!(
            "{name} is taken from the environment, where that name may mean something else. Give it with --var, or \
             rename it."
        )),
        (false, false) => Some(format!(
            "{name} is in the environment, but the test's default is used. Add --prefer-env to use the environment, as \
             an export does."
        )),
        _ => None,
    }
}

/// A row's value goes before `--var`, that before the test's default, that before the environment, and that
/// before a password in an imported file. With `--prefer-env`, the environment goes before the default.
fn values(
    test: &Test,
    secrets: &Vault,
    options: &Options,
    row: Option<&Row>,
    warnings: &mut BTreeSet<String>,
) -> Result<BTreeMap<String, Scalar>, String> {
    if test.details.skip.is_some() {
        return Ok(BTreeMap::new());
    } else if test.details.test_type == TestType::Security && !options.confirm_security {
        return Err(
            "A security test sends malformed values, which the app may store. To run it, add --confirm-security."
                .into(),
        );
    }
    // Over an outside broker a secret is only named. The browser there has its value, or declines.
    let is_withheld = |name: &String| options.broker.is_some() && test.is_secret(name);
    let value = |name: String| {
        if is_withheld(&name) {
            return Some((name, Scalar::Text("withheld".into())));
        }
        let mut declared =
            [test].into_iter().chain(test.details.flows.values()).filter_map(|own| own.details.variables.get(&name));
        let default = declared.find_map(|known| known.default.as_ref());
        let given = options.var.iter().rev().find(|(given, _)| *given == name).map(|(_, value)| value);
        let value = row.and_then(|row| row.values.get(&data::key(&name))).or(given).cloned();
        let from_environment = || {
            let found = std::env::var(&name).ok().filter(|found| Some(found) != default)?;
            let is_used = default.is_none() || options.prefer_env;
            warnings.extend(environment_warning(&name, is_used));
            is_used.then_some(found)
        };
        let imported = || secrets.get(&name).map(|secret| secret.expose().to_owned());
        value.or_else(from_environment).or_else(imported).map(|value| (name, Scalar::Text(value)))
    };
    let variables = input_names(test).into_iter().filter_map(value).collect();
    let played = RunOptions { variables, ..RunOptions::default() };
    match Plan::new(test, &played, &Vault::default()) {
        Ok(_) => Ok(played.variables.into_iter().filter(|(name, _)| !is_withheld(name)).collect()),
        Err(error)
            if error.code == reenact_model::Code::MissingVariable
                && error.variables.iter().all(|name| !test.summary(None).stores.contains(name)) =>
        {
            Err(format!("{error} Use --var, a column of --data, or the environment."))
        }
        Err(error) => Err(error.message),
    }
}

/// A warning for each secret whose one value goes to the sites of several tests.
fn secrets_on_several_sites(cases: &[Case]) -> Vec<String> {
    let mut sites = BTreeMap::<(&String, String), BTreeSet<String>>::new();
    for case in cases {
        for (name, value) in case.values.iter().flatten().filter(|(name, _)| case.test.is_secret(name)) {
            sites.entry((name, value.to_string())).or_default().extend(case.test.site_of(name));
        }
    }
    let warning = |((name, _), sites): ((&String, String), BTreeSet<String>)| {
        let sites = Vec::from_iter(sites).join(" and ");
        format!("One value of {name} is typed on {sites}. If each site has its own, run their tests apart.")
    };
    sites.into_iter().filter(|(_, sites)| sites.len() > 1).map(warning).collect()
}

pub fn cases(options: &Options) -> Result<Vec<Case>> {
    let members = options.members.read()?;
    let read_rows = |path: &PathBuf| data::read(&files::read_text(path)?).with_context(|| path.display().to_string());
    let rows = options.data.as_ref().map(read_rows).transpose()?;
    let rows: Vec<Option<&Row>> = rows.as_ref().map_or(vec![None], |rows| rows.iter().map(Some).collect());
    let (mut cases, mut keys, mut warnings) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for Member { file, test } in members {
        let Linked { mut test, secrets, sources } = match test {
            Ok(read) => read,
            Err(error) => {
                let (name, values) = (file.display().to_string(), Err(format!("{error:#}")));
                cases.push(Case { file, name, test: Arc::default(), sources: Arc::default(), values });
                continue;
            }
        };
        options.base_url.iter().for_each(|base| test.rebase(base));
        keys.extend(input_names(&test).iter().map(|name| data::key(name)));
        let (test, sources) = (Arc::new(test), Arc::new(sources));
        for row in &rows {
            // Not by its values, which may be secrets.
            let name = row.map_or_else(
                || test.details.title.clone(),
                |row| format!("{} (line {})", test.details.title, row.line),
            );
            cases.push(Case {
                file: file.clone(),
                name,
                test: test.clone(),
                sources: sources.clone(),
                values: values(&test, &secrets, options, *row, &mut warnings),
            });
        }
    }
    warnings.extend(secrets_on_several_sites(&cases));
    files::warn(&Vec::from_iter(warnings));
    match rows.first().copied().flatten() {
        Some(row)
            if !row.values.keys().any(|key| keys.contains(key))
                && cases.iter().any(|case| !case.test.steps.is_empty()) =>
        {
            bail!(
                "no heading in the first row of --data names one of the tests' variables: {keys:?}. The \
                 headings must come first, with no title or notes above them"
            )
        }
        Some(row) => row
            .values
            .keys()
            .filter(|key| !key.is_empty() && !keys.contains(*key))
            .for_each(|key| eprintln!("reenact: no test has a variable for the column {key}.")),
        None => {}
    }
    Ok(cases)
}
