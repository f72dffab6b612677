//! Which tests of a project run others or follow them in one session, and so share their variables.

use super::commands::scroll_of;
use super::storing::literal;
use super::values::{own_name, unescaped};
use super::{Command, Project, Suite};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// For each variable that commands store, the one text that they all give it, if there is one.
type Stored = BTreeMap<String, Option<String>>;

pub struct Sharing<'a> {
    /// Each test's place in the project, by its name and by its id.
    places: BTreeMap<&'a str, usize>,
    suites: Vec<Vec<&'a Suite>>,
    /// The tests that each one runs.
    runs: Vec<BTreeSet<usize>>,
    called: BTreeSet<usize>,
    /// The tests that run one which leads back to them, or to some circle.
    circular: BTreeSet<usize>,
    /// Of all the tests that run others or are called.
    stored: Stored,
    constants: Rc<BTreeMap<String, String>>,
}

pub fn is_in_order(suite: &Suite) -> bool {
    suite.persist_session && suite.tests.len() > 1
}

fn fixed_text(command: &Command) -> Option<String> {
    let text = match command.command.as_str() {
        "store" => unescaped(&command.target),
        "executeScript" => literal(&command.target)?.as_str()?.to_owned(),
        _ => return None,
    };
    (!text.is_empty() && !text.contains("${")).then_some(text)
}

fn stored_by<'a>(commands: impl Iterator<Item = &'a Command>) -> Stored {
    let mut stored = Stored::new();
    for (name, text) in commands.filter_map(|command| Some((own_name(command.stored_name()?), fixed_text(command)))) {
        stored.entry(name).or_insert_with(|| text.clone()).take_if(|known| Some(&*known) != text.as_ref());
    }
    stored
}

fn constants(stored: &Stored) -> Rc<BTreeMap<String, String>> {
    Rc::new(stored.iter().filter_map(|(name, text)| Some((name.clone(), text.clone()?))).collect())
}

/// Whether what a variable holds at some command may depend on the run.
fn depends_on_run(command: &Command) -> bool {
    match command.command.as_str() {
        _ if command.skip => false,
        "if" | "while" | "do" | "times" | "forEach" | "executeAsyncScript" => true,
        "executeScript" | "runScript" => {
            scroll_of(command).is_none()
                && literal(&command.target).is_none_or(|value| value.is_array() || value.is_object())
        }
        "store" | "storeWindowHandle" => false,
        other => other.starts_with("store"),
    }
}

/// What is left once the tests that run nothing, and then those that run only such, have been taken away.
fn circular(runs: &[BTreeSet<usize>]) -> BTreeSet<usize> {
    let (mut open, mut callers) = (runs.iter().map(BTreeSet::len).collect::<Vec<_>>(), vec![Vec::new(); runs.len()]);
    runs.iter()
        .enumerate()
        .for_each(|(caller, callees)| callees.iter().for_each(|callee| callers[*callee].push(caller)));
    let mut ended: Vec<usize> = (0..runs.len()).filter(|at| open[*at] == 0).collect();
    while let Some(callee) = ended.pop() {
        for caller in &callers[callee] {
            open[*caller] -= 1;
            ended.extend((open[*caller] == 0).then_some(*caller));
        }
    }
    (0..runs.len()).filter(|at| open[*at] > 0).collect()
}

impl<'a> Sharing<'a> {
    pub fn of(project: &'a Project, commands: &[Vec<Command>]) -> Self {
        let names =
            project.tests.iter().enumerate().flat_map(|(at, test)| [(test.id.as_str(), at), (test.name.as_str(), at)]);
        let places: BTreeMap<&str, usize> = names.collect();
        let callees = |own: &Vec<Command>| {
            let runs = own.iter().filter(|command| command.command == "run" && !command.skip);
            runs.filter_map(|command| places.get(command.target.as_str()).copied()).collect()
        };
        let runs: Vec<BTreeSet<usize>> = commands.iter().map(callees).collect();
        let (mut called, mut suites) =
            (runs.iter().flatten().copied().collect::<BTreeSet<_>>(), vec![Vec::new(); runs.len()]);
        for (suite, at) in project
            .suites
            .iter()
            .flat_map(|suite| suite.tests.iter().filter_map(|id| places.get(id.as_str())).map(move |at| (suite, *at)))
        {
            suites[at].push(suite);
            called.extend(is_in_order(suite).then_some(at));
        }
        let linked = commands.iter().enumerate().filter(|(at, _)| called.contains(at) || !runs[*at].is_empty());
        let stored = stored_by(linked.flat_map(|(_, own)| own));
        Self { places, suites, circular: circular(&runs), runs, called, constants: constants(&stored), stored }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn suites_of(&self, at: usize) -> Vec<&'a Suite> {
        self.suites[at].clone()
    }

    pub fn is_called(&self, at: usize) -> bool {
        self.called.contains(&at)
    }

    fn is_linked(&self, at: usize) -> bool {
        self.is_called(at) || !self.runs[at].is_empty()
    }

    /// The test that a `run` command of another names.
    pub fn callee(&self, caller: usize, name: &str) -> Result<usize, &'static str> {
        let callee = self.find(name).ok_or("names no test of this project")?;
        if self.circular.contains(&callee) && self.is_called(caller) {
            Err("runs a test from within itself")
        } else {
            Ok(callee)
        }
    }

    /// See `Values::new`.
    pub fn constants_for(&self, at: usize, commands: &[Command]) -> Option<Rc<BTreeMap<String, String>>> {
        match self.is_linked(at) {
            true => Some(self.constants.clone()),
            false => commands.iter().any(depends_on_run).then(|| constants(&stored_by(commands.iter()))),
        }
    }

    /// Whether another test may have stored a variable by the time that this one reads it.
    pub fn may_be_given(&self, at: usize, name: &str) -> bool {
        self.is_linked(at) && self.stored.contains_key(name)
    }
}
