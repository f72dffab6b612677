//! The folder that exports go into. An export replaces the files of the same test, and never another test's files or a
//! checklist that someone has filled in.

use crate::{PASSED, files, output};
use anyhow::{Context, Result, bail};
use base64::Engine;
use reenact_codegen::File;
use reenact_model::format::{Format, Options};
use reenact_model::{Code, Test, json, text};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

const MANIFEST: &str = ".reenact-exports.json";

/// What earlier exports have put in the folder.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    /// By the name that the test's files are made from.
    tests: BTreeMap<String, Source>,
    /// The hash of each checklist as it was written, by its file's name.
    checklists: BTreeMap<String, u32>,
    /// The same for each file that an agent has exported under a name of its choice.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    named: BTreeMap<String, u32>,
    /// The title of the test in each script among those.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    titles: BTreeMap<String, String>,
}

/// Which test an export was made from.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Source {
    /// Empty for a test that was written by hand or by another tool.
    id: String,
    /// From the export's folder, so that it holds in another checkout.
    file: String,
}

pub struct ExportFolder {
    path: PathBuf,
    manifest: Manifest,
    /// The names that this command has given out.
    given: BTreeSet<String>,
    files: Vec<File>,
}

/// The way from one folder to a file, with `/` on every system. Both paths are canonical.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let ups = from.components().skip(shared).map(|_| "..".into());
    let downs = to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    ups.chain(downs).collect::<Vec<_>>().join("/")
}

pub fn bytes_of(file: &File) -> Result<Vec<u8>> {
    match file.encoding {
        Some(_) => base64::engine::general_purpose::STANDARD
            .decode(&file.content)
            .with_context(|| format!("the upload {} is damaged", file.name)),
        None => Ok(file.content.clone().into_bytes()),
    }
}

impl ExportFolder {
    pub fn open(path: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
        let listed = path.join(MANIFEST);
        let manifest = if listed.exists() {
            let read = files::read_json(&listed).and_then(|value| Ok(json::typed(value, Code::InvalidRequest)?));
            read.with_context(|| format!("{} is damaged. Correct it, or delete it", listed.display()))?
        } else {
            Manifest::default()
        };
        Ok(Self { path, manifest, given: BTreeSet::new(), files: Vec::new() })
    }

    /// A copy of a test's file has its id too, so the id alone counts only once the earlier file has gone.
    fn is_same_test(&self, earlier: &Source, source: &Source) -> bool {
        match (earlier.id.as_str(), source.id.as_str()) {
            ("", _) | (_, "") => earlier.file == source.file,
            (one, other) => one == other && (earlier.file == source.file || !self.path.join(&earlier.file).exists()),
        }
    }

    /// Whether the folder has a file of this name with other content, which no export is known to have written.
    fn holds_other_content(&self, file: &File) -> bool {
        let path = self.path.join(&file.name);
        let Ok(found) = std::fs::read(&path) else { return path.exists() };
        let written = self.manifest.checklists.get(&file.name);
        let is_untouched = str::from_utf8(&found).is_ok_and(|found| written == Some(&text::hash(found)));
        !is_untouched && bytes_of(file).ok() != Some(found)
    }

    /// Exports a test under its title, with a number added if that name is taken. Returns the warnings.
    pub fn add(&mut self, test: &Test, from: &Path, format: Format, options: &Options) -> Vec<String> {
        let canonical = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let source =
            Source { id: test.details.id.clone(), file: relative_path(&canonical(&self.path), &canonical(from)) };
        let (wanted, mut number, mut first_obstacle) = (text::slug(&test.details.title), 0_usize, None);
        loop {
            number += 1;
            let name = if number == 1 { wanted.clone() } else { format!("{wanted}-{number}") };
            if self.given.contains(&name) {
                continue;
            }
            let earlier = self.manifest.tests.get(&name);
            if let Some(other) = earlier.filter(|earlier| !self.is_same_test(earlier, &source)) {
                first_obstacle.get_or_insert_with(|| format!("The name {name} belongs to the test in {}", other.file));
                continue;
            }
            // A script under the title itself may be from before the folder had a manifest, and is refreshed.
            let may_replace_scripts = earlier.is_some() || number == 1;
            let mut exported = reenact_codegen::export_as(name.clone(), test, format, options);
            let must_stay = |file: &&File| {
                (file.is_checklist || !may_replace_scripts) && !file.is_shared() && self.holds_other_content(file)
            };
            if let Some(kept) = exported.files.iter().find(must_stay) {
                first_obstacle.get_or_insert_with(|| format!("{} has been changed, and is kept", kept.name));
                continue;
            }
            exported
                .warnings
                .extend(first_obstacle.map(|obstacle| format!("{obstacle}, so this export is named {name}.")));
            self.manifest.tests.insert(name.clone(), source);
            self.given.insert(name);
            self.add_files(exported.files);
            return exported.warnings;
        }
    }

    pub fn add_files(&mut self, files: Vec<File>) {
        let checklists = files.iter().filter(|file| file.is_checklist);
        self.manifest.checklists.extend(checklists.map(|file| (file.name.clone(), text::hash(&file.content))));
        self.files.extend(files);
    }

    fn manifest_file(&self) -> Result<(PathBuf, Vec<u8>)> {
        Ok((self.path.join(MANIFEST), (serde_json::to_string_pretty(&self.manifest)? + "\n").into_bytes()))
    }

    /// Writes a test's files at the given paths, its script first. It replaces only what it has written itself and no
    /// one has changed since.
    pub fn write_named(mut self, title: &str, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        if let Some((script, _)) = files.first()
            && let Some(other) = self.manifest.titles.insert(relative_path(&self.path, script), title.to_owned())
            && other != title
            && script.exists()
        {
            bail!("{} exists already, as the export of {other:?}. Give another out", script.display());
        }
        // Git may have changed the line endings.
        let hash = |content: &[u8]| text::hash(&String::from_utf8_lossy(content).replace("\r\n", "\n"));
        for (path, content) in files {
            let written = self.manifest.named.insert(relative_path(&self.path, path), hash(content));
            if std::fs::read(path).is_ok_and(|old| old != *content && written != Some(hash(&old))) {
                bail!("{} exists already, and is not as an export left it. Give another out", path.display());
            }
        }
        output::write_all(&[files, &[self.manifest_file()?]].concat())
    }

    /// Writes all that was added, and prints the paths.
    pub fn write(self) -> Result<i32> {
        let mut written = Vec::new();
        let mut shared = BTreeMap::new();
        for file in &self.files {
            match file.is_shared().then(|| shared.insert(&file.name, file)).flatten() {
                Some(known) if known == file => continue,
                Some(_) => bail!(reenact_codegen::two_flows_named(&file.name)),
                None => {}
            }
            if !Path::new(&file.name).components().all(|part| matches!(part, Component::Normal(_))) {
                bail!("the file name {:?} would leave the folder", file.name);
            }
            written.push((self.path.join(&file.name), bytes_of(file)?));
        }
        let listing: String = written.iter().map(|(path, _)| format!("{}\n", path.display())).collect();
        written.push(self.manifest_file()?);
        output::write_all(&written)?;
        files::print(&listing).map(|()| PASSED)
    }
}
