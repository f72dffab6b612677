//! From the command line and the project to the list of runs: each test with each row of values.

use super::Options;
use super::data::{self, Row};
use crate::files;
use crate::project::Project;
use crate::suite::Member;
use crate::test_files::{Linked, Linker, Source};
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_model::run::RunOptions;
use reenact_model::secret::Vault;
use reenact_model::step::Scalar;
use reenact_model::test::TestType;
use reenact_model::{Test, address, variable};
use reenact_player::plan::Plan;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const VALUE_ADVICE: &str = "Use --var, a column of --data, or the environment.";

#[derive(Args)]
pub struct Values {
    /// The site to use, in place of the project's or the one that a test was recorded on
    #[arg(long, value_name = "URL", value_parser = web_address)]
    base_url: Option<String>,
    /// A variable's value. One without a default can also come from the environment, which suits secrets
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    var: Vec<(String, String)>,
    /// Let the environment go before a variable's default, as it does in an export
    #[arg(long)]
    prefer_env: bool,
}

impl Values {
    pub fn only(var: Vec<(String, String)>) -> Self {
        Self { base_url: None, var, prefer_env: false }
    }

    pub fn base_url<'a>(&'a self, project: &'a Project) -> Option<&'a str> {
        self.base_url.as_deref().or(project.settings.base_url.as_deref())
    }
}

pub fn web_address(text: &str) -> Result<String, &'static str> {
    address::origin(text).map(|_| text.to_owned()).ok_or("it must start with http:// or https://")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| variable::is_name(name));
    parts.map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

/// One run of one test.
#[derive(Clone)]
pub struct Case {
    /// Its file from the project's folder, and its name. The repeats of a case share it.
    pub id: String,
    /// Its place in the whole suite.
    pub order: usize,
    pub file: PathBuf,
    pub name: String,
    /// As it is played. An empty one, if the file could not be read.
    pub test: Arc<Test>,
    /// The files of the test and its flows, by the name in each call. None, if it could not be read.
    pub sources: Arc<BTreeMap<Option<String>, Source>>,
    /// The variables' values, or why it cannot run.
    pub values: Result<BTreeMap<String, Scalar>, String>,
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

pub struct CaseMaker<'a> {
    project: &'a Project,
    given: &'a Values,
    defaults: Test,
    confirms_security: bool,
    /// Over an outside broker a secret is only named. The browser there has its value, or declines.
    withholds_secrets: bool,
    reads_environment: bool,
    warnings: BTreeSet<String>,
    ids: BTreeSet<String>,
}

impl<'a> CaseMaker<'a> {
    pub fn new(project: &'a Project, given: &'a Values) -> Result<Self> {
        let (defaults, warnings, ids) = (project.defaults()?, BTreeSet::new(), BTreeSet::new());
        Ok(Self {
            project,
            given,
            defaults,
            confirms_security: false,
            withholds_secrets: false,
            reads_environment: true,
            warnings,
            ids,
        })
    }

    /// For an agent, whose test could name any variable, and is put to the gate.
    pub fn without_environment(project: &'a Project, given: &'a Values) -> Result<Self> {
        Ok(Self { reads_environment: false, confirms_security: true, ..Self::new(project, given)? })
    }

    /// A row's value goes before `--var`, that before the project's value and the test's default, those before the
    /// environment, and that before a password in an imported file. With `--prefer-env`, the environment comes third.
    fn value(&mut self, name: &str, test: &Test, secrets: &Vault, row: Option<&Row>) -> Option<Scalar> {
        let given = self.given.var.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value);
        if let Some(value) = row.and_then(|row| row.values.get(&data::key(name))).or(given) {
            return Some(Scalar::Text(value.clone()));
        }
        let of_project = self.project.settings.variables.get(name).map(ToString::to_string);
        let mut declared =
            [test].into_iter().chain(test.details.flows.values()).filter_map(|own| own.details.variables.get(name));
        let default = of_project.as_ref().or_else(|| declared.find_map(|known| known.default.as_ref()));
        let from_environment =
            std::env::var(name).ok().filter(|found| self.reads_environment && Some(found) != default).filter(|_| {
                let is_used = default.is_none() || self.given.prefer_env;
                self.warnings.extend(environment_warning(name, is_used));
                is_used
            });
        let imported = || secrets.get(name).map(|secret| secret.expose().to_owned());
        from_environment.or(of_project).or_else(imported).map(Scalar::Text)
    }

    fn values(&mut self, test: &Test, secrets: &Vault, row: Option<&Row>) -> Result<BTreeMap<String, Scalar>, String> {
        if test.details.skip.is_some() {
            return Ok(BTreeMap::new());
        } else if test.details.test_type == TestType::Security && !self.confirms_security {
            return Err(
                "A security test sends malformed values, which the app may store. To run it, add --confirm-security."
                    .into(),
            );
        }
        let withholds = self.withholds_secrets;
        let is_withheld = |name: &String| withholds && test.is_secret(name);
        let value = |name: String| match is_withheld(&name) {
            true => Some((name, Scalar::Text("withheld".into()))),
            false => self.value(&name, test, secrets, row).map(|value| (name, value)),
        };
        let variables = input_names(test).into_iter().filter_map(value).collect();
        let played = RunOptions { variables, ..RunOptions::default() };
        match Plan::new(test, &played, &Vault::default()) {
            Ok(_) => Ok(played.variables.into_iter().filter(|(name, _)| !is_withheld(name)).collect()),
            Err(error)
                if error.code == reenact_model::Code::MissingVariable
                    && error.variables.iter().all(|name| !test.summary(None).stores.contains(name)) =>
            {
                Err(format!("{error} {VALUE_ADVICE}"))
            }
            Err(error) => Err(error.message),
        }
    }

    /// A file may hold two tests of one title.
    fn new_id(&mut self, file: &Path, name: &str) -> String {
        let plain = format!("{} > {name}", self.project.name_of(file));
        let numbered = (2..).map(|number| format!("{plain} ({number})"));
        [plain.clone()].into_iter().chain(numbered).find(|id| self.ids.insert(id.clone())).unwrap_or_default()
    }

    fn cases_of(&mut self, Member { file, test }: Member, rows: &[Option<&Row>]) -> Vec<Case> {
        let prepared = test.and_then(|mut linked| {
            linked.test.take_defaults(&self.defaults)?;
            if let Some(base) = self.given.base_url(self.project) {
                linked.test.rebase(base);
            }
            Ok(linked)
        });
        let Linked { test, secrets, sources } = match prepared {
            Ok(read) => read,
            Err(error) => {
                let (name, values) = (file.display().to_string(), Err(format!("{error:#}")));
                let id = self.project.name_of(&file);
                return vec![Case { id, order: 0, file, name, test: Arc::default(), sources: Arc::default(), values }];
            }
        };
        let (test, sources) = (Arc::new(test), Arc::new(sources));
        let case = |row: &Option<&Row>| {
            // Not by its values, which may be secrets.
            let name = test.details.title.clone() + &row.map(|row| format!(" (line {})", row.line)).unwrap_or_default();
            let (id, values) = (self.new_id(&file, &name), self.values(&test, &secrets, *row));
            Case { id, order: 0, file: file.clone(), name, test: test.clone(), sources: sources.clone(), values }
        };
        rows.iter().map(case).collect()
    }

    /// The one test of a file.
    pub fn single(&mut self, file: &Path) -> Case {
        let test = files::read_tests(file).and_then(|read| {
            anyhow::ensure!(
                read.tests.len() == 1,
                "{} has {} tests, and must have one",
                file.display(),
                read.tests.len()
            );
            Linker::default().link(&read, 0, file)
        });
        self.cases_of(Member { file: file.to_owned(), test }, &[None]).swap_remove(0)
    }

    pub fn login(&mut self, file: &Path) -> Case {
        let case = self.single(file);
        match case.test.details.skip {
            Some(_) => {
                Case { values: Err("it is the project's login, and says skip".into()), test: Arc::default(), ..case }
            }
            None => case,
        }
    }

    pub fn warn(self) {
        files::warn(&Vec::from_iter(self.warnings));
    }
}

fn check_headings(row: &Row, cases: &[Case]) -> Result<()> {
    let keys: BTreeSet<String> =
        cases.iter().flat_map(|case| input_names(&case.test)).map(|name| data::key(&name)).collect();
    if !row.values.keys().any(|key| keys.contains(key)) && cases.iter().any(|case| !case.test.steps.is_empty()) {
        bail!(
            "no heading in the first row of --data names one of the tests' variables: {keys:?}. The \
             headings must come first, with no title or notes above them"
        );
    }
    let unused = row.values.keys().filter(|key| !key.is_empty() && !keys.contains(*key));
    files::warn(&unused.map(|key| format!("no test has a variable for the column {key}.")).collect::<Vec<_>>());
    Ok(())
}

/// The cases, and the project's login if they are to start from that.
pub fn cases(options: &Options, project: &Project) -> Result<(Vec<Case>, Option<Case>)> {
    let members = options.members.read(project, project.login().as_deref())?;
    let read_rows = |path: &PathBuf| data::read(&files::read_text(path)?).with_context(|| path.display().to_string());
    let rows = options.data.as_ref().map(read_rows).transpose()?;
    let rows: Vec<Option<&Row>> = rows.as_ref().map_or(vec![None], |rows| rows.iter().map(Some).collect());
    let mut maker = CaseMaker {
        confirms_security: options.confirm_security,
        withholds_secrets: options.broker.is_some() && !options.send_secrets,
        ..CaseMaker::new(project, &options.values)?
    };
    let mut cases: Vec<Case> = members.into_iter().flat_map(|member| maker.cases_of(member, &rows)).collect();
    let login = project.login().filter(|_| options.storage_state.is_none());
    // The login itself starts logged out, where it is named as a test.
    let login_name = login.as_deref().map(|login| project.name_of(login));
    for case in cases.iter_mut().filter(|case| login_name == Some(project.name_of(&case.file))) {
        let test = Arc::make_mut(&mut case.test);
        test.raise();
        test.details.login = Some(false);
    }
    let login = login.map(|file| maker.login(&file));
    maker.warnings.extend(secrets_on_several_sites(&cases));
    maker.warn();
    rows.first().copied().flatten().map(|row| check_headings(row, &cases)).transpose()?;
    Ok((cases, login))
}
