//! A test with all that it needs from other files: the flows that it calls, and its uploads and baselines.

use crate::export_folder::relative_path;
use crate::{files, output, suite};
use anyhow::{Context, Result, anyhow, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reenact_import::Imported;
use reenact_model::secret::Vault;
use reenact_model::{Action, Test, flow, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A test as its file has it, with the files beside that.
#[derive(Clone, Default)]
pub struct Source {
    pub file: PathBuf,
    pub test: Test,
}

#[derive(Clone, Default)]
pub struct Linked {
    /// With its flows. A call names one by its path from this test's folder, or by its id.
    pub test: Test,
    /// The passwords that an imported file spelled out.
    pub secrets: Vault,
    /// Its own under `None`, and each flow's under the name in its calls.
    pub sources: BTreeMap<Option<String>, Source>,
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A baseline that is missing fails its step, unless the run is to write it.
pub fn attach(test: &mut Test, file: &Path) -> Result<()> {
    let read = |path: &str| {
        let path = folder_of(file).join(path);
        let fits = path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() <= json::MAX_FILE_BYTES as u64);
        fits.then(|| std::fs::read(path).ok()).flatten().map(|bytes| BASE64.encode(bytes))
    };
    let missing = test.attach(read);
    for (place, step) in test.placed_steps().into_iter().filter(|(_, step)| !step.disabled && !missing.is_empty()) {
        let Action::Upload { files, .. } = &step.action else { continue };
        if let Some(path) = files.iter().filter_map(|upload| upload.path.as_ref()).find(|path| missing.contains(path)) {
            bail!("{place} uploads {path}, which is missing, too large, or not in the test's folder or below");
        }
    }
    Ok(())
}

/// The file of a test, and those beside it, each with its content.
pub fn contents(test: &Test, file: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let (text, beside) = test.to_files(&file.file_name().unwrap_or_default().to_string_lossy());
    let decoded = |(path, content): (String, String)| {
        Ok((
            folder_of(file).join(&path),
            BASE64.decode(content).with_context(|| format!("the content of {path} is damaged"))?,
        ))
    };
    beside.into_iter().map(decoded).chain([Ok((file.to_owned(), text.into_bytes()))]).collect()
}

pub fn write(test: &Test, file: &Path) -> Result<()> {
    let mut changed = contents(test, file)?;
    changed.retain(|(path, content)| std::fs::read(path).ok().as_ref() != Some(content));
    output::write_all(&changed)
}

/// Finds the files of flows, for all the tests of one command.
#[derive(Default)]
pub struct Linker {
    /// The files below the working folder, by the ids of their tests.
    below_working_folder: OnceCell<Index>,
}

type Index = BTreeMap<String, Vec<PathBuf>>;

fn index(folder: &Path) -> Index {
    let (mut paths, mut index) = (Vec::new(), Index::new());
    if let Err(error) = suite::collect(folder, &mut paths) {
        log::info!("did not search all of {} for flows: {error:#}", folder.display());
    }
    for path in paths {
        let id = files::read_json(&path).ok().and_then(|test| test["id"].as_str().map(str::to_owned));
        id.into_iter().for_each(|id| index.entry(id).or_default().push(path.clone()));
    }
    index
}

impl Linker {
    /// A call names a path from its own file. One that was made in the extension names an id, which is looked for in
    /// that file's folder, and then in the working folder.
    fn file_of(&self, name: &str, caller: &Path) -> Result<PathBuf> {
        let by_path = folder_of(caller).join(name.replace('\\', "/"));
        if by_path.is_file() || name.contains(['/', '\\']) || name.ends_with(".json") {
            return by_path.canonicalize().with_context(|| format!("there is no flow {name} to call"));
        }
        let near = index(folder_of(caller)).remove(name);
        match near
            .as_ref()
            .or_else(|| self.below_working_folder.get_or_init(|| index(Path::new("."))).get(name))
            .map(Vec::as_slice)
        {
            Some([only]) => Ok(only.canonicalize()?),
            Some([one, other, ..]) => bail!("both {} and {} have the id {name}", one.display(), other.display()),
            _ => {
                bail!("there is no flow {name} to call. Save it from the library into {}", folder_of(caller).display())
            }
        }
    }

    /// `project` is all that its file holds, and `at` its place there.
    pub fn link(&self, project: &Imported, at: usize, file: &Path) -> Result<Linked> {
        let root = folder_of(file).canonicalize()?;
        let mut linked = Linked::default();
        let mut waiting =
            vec![(None, file.to_owned(), project.tests.get(at).cloned().zip(project.secrets.get(at).cloned()))];
        while let Some((name, file, known)) = waiting.pop() {
            if linked.sources.contains_key(&name) {
                continue;
            }
            let is_in_project = known.is_some();
            let (mut test, secrets) = known.map_or_else(|| read_flow(&file), Ok)?;
            attach(&mut test, &file).with_context(|| file.display().to_string())?;
            let (source, mut names) = (Source { file: file.clone(), test: test.clone() }, BTreeMap::new());
            for (place, step) in source.test.placed_steps() {
                let Action::Call(call) = &step.action else { continue };
                let sibling = project
                    .tests
                    .iter()
                    .position(|own| is_in_project && project.tests.len() > 1 && own.details.id == call.test);
                if let Some(at) = sibling {
                    waiting.push((
                        Some(call.test.clone()),
                        file.clone(),
                        project.tests.get(at).cloned().zip(project.secrets.get(at).cloned()),
                    ));
                } else if !test.details.flows.contains_key(&call.test) && !names.contains_key(&call.test) {
                    match self.file_of(&call.test, &file) {
                        Ok(path) => {
                            names.insert(call.test.clone(), relative_path(&root, &path));
                            waiting.push((Some(relative_path(&root, &path)), path, None));
                        }
                        Err(_) if step.disabled => {}
                        Err(error) => {
                            return Err(error.context(flow::step_name(Some(&file.display().to_string()), &place)));
                        }
                    }
                }
            }
            test.rename_calls(|own| names.get(own).map_or(own, String::as_str).to_owned());
            linked.secrets.extend(&secrets);
            match &name {
                Some(name) => linked.test.link(name.clone(), test)?,
                None => linked.test = test,
            }
            linked.sources.insert(name, source);
        }
        linked.test.check_calls(&|_| true).with_context(|| file.display().to_string())?;
        Ok(linked)
    }
}

fn read_flow(file: &Path) -> Result<(Test, Vault)> {
    let Imported { tests, warnings, secrets } = files::read_tests(file)?;
    log::debug!("{} has {} warnings", file.display(), warnings.len());
    let count = tests.len();
    let only = tests.into_iter().zip(secrets).next().filter(|_| count == 1);
    only.ok_or_else(|| {
        anyhow!("{} has {count} tests, and a call takes one. Split it with: reenact import", file.display())
    })
}
