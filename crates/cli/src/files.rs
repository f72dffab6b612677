//! The commands that need no browser.

use crate::export_folder::ExportFolder;
use crate::test_files::{self, Linker};
use crate::{FAILED, PASSED, output};
use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, Subcommand};
use reenact_agent::audit;
use reenact_agent::fixture::{self, Identity};
use reenact_import::Imported;
use reenact_model::format::{Format, Options};
use reenact_model::{Test, json};
use serde::de;
use std::collections::HashMap;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

const LARGEST_LOG: usize = 1024 * 1024 * 1024;

/// A flag's value that is none of the names of an enum.
#[derive(Debug)]
pub struct NameError(String);

impl fmt::Display for NameError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NameError {}

impl de::Error for NameError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self(format!("there is no `{name}`, expected one of `{}`", known.join("`, `")))
    }
}

/// Reads a value by its name in JSON, so that a flag and a message take the same words.
pub fn named<T: de::DeserializeOwned>(name: &str) -> Result<T, NameError> {
    T::deserialize(de::value::StrDeserializer::new(name))
}

/// UTF-8, unless a byte order mark says UTF-16.
fn decode(bytes: &[u8]) -> Result<String> {
    const ADVICE: &str = "Save it as UTF-8 text; in Excel, as \"CSV UTF-8\"";
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        bail!("it has NUL bytes, as a workbook has, or UTF-16 without a byte order mark. {ADVICE}");
    }
    if is_malformed {
        let line = 1 + text.chars().take_while(|c| *c != char::REPLACEMENT_CHARACTER).filter(|c| *c == '\n').count();
        bail!("line {line} is not {} text. {ADVICE}", encoding.name());
    }
    Ok(text.into_owned())
}

/// A text file of at most `limit` bytes.
pub fn read_up_to(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    if read.with_context(|| format!("cannot read {}", path.display()))? > limit {
        bail!("{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    }
    log::debug!("read {} bytes of {}", bytes.len(), path.display());
    decode(&bytes).with_context(|| path.display().to_string())
}

pub fn read_text(path: &Path) -> Result<String> {
    read_up_to(path, json::MAX_FILE_BYTES)
}

pub fn read_json(path: &Path) -> Result<serde_json::Value> {
    json::parse(&read_text(path)?, reenact_model::Code::InvalidRequest).with_context(|| path.display().to_string())
}

/// All the tests of a file in any importable format.
pub fn read_tests(path: &Path) -> Result<Imported> {
    reenact_api::files::read(read_text(path)?.into()).with_context(|| path.display().to_string())
}

/// Prints what the reader of a file had to say. What is about one of our own files names it.
pub fn warn_about(file: &Path, project: &Imported) {
    let of_fields: Vec<String> = project.tests.iter().flat_map(Test::unknown_field_warnings).collect();
    let named = |warning: &String| {
        if of_fields.contains(warning) { format!("{}: {warning}", file.display()) } else { warning.clone() }
    };
    warn(&project.warnings.iter().map(named).collect::<Vec<_>>());
}

/// Writes to standard error. If that has closed, there is no one left to tell.
pub fn complain(text: &str) {
    _ = writeln!(std::io::stderr(), "reenact: {text}");
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| complain(&plain(warning)));
}

/// A page's or a file's text must not move the cursor, start a line of its own, or give a CI runner a command.
pub fn plain(text: &str) -> String {
    let line = text.replace(char::is_control, " ").replace("##[", "## [").replace("##vso[", "## vso[");
    line.trim_start().strip_prefix("::").map_or_else(|| line.clone(), |rest| format!(": :{rest}"))
}

pub fn formats() -> String {
    let name = |format| serde_json::json!(format).as_str().map(str::to_owned);
    format!("One of {}", Format::ALL.into_iter().filter_map(name).collect::<Vec<_>>().join(", "))
}

/// A reader that has gone, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(anyhow!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

fn put(out: Option<&Path>, text: &str) -> Result<i32> {
    out.map_or_else(|| print(text), |path| output::write(path, text)).map(|()| PASSED)
}

#[derive(Args)]
pub struct Export {
    /// A *.reenact.json file, or any file that `import` reads
    test: PathBuf,
    #[arg(long, default_value = "playwright", value_parser = named::<Format>, help = formats())]
    format: Format,
    /// The folder for the files. Without it, a single file goes to standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Pause for a second after each step
    #[arg(long)]
    demo: bool,
    /// Assert that each element is visible before using it
    #[arg(long)]
    verify: bool,
    /// Export only this many steps
    #[arg(long, value_name = "STEPS")]
    length: Option<usize>,
    /// Leave out the file around the steps
    #[arg(long)]
    steps_only: bool,
    /// Split the test into page classes and a short test
    #[arg(long)]
    page_objects: bool,
}

pub fn export(Export { test, format, out, demo, verify, length, steps_only, page_objects }: Export) -> Result<i32> {
    let options = Options { demo, verify, length, steps_only, page_objects };
    let (project, linker) = (read_tests(&test)?, Linker::default());
    warn_about(&test, &project);
    let is_wanted = |at: &usize| project.tests.len() == 1 || !project.tests[*at].details.shared;
    let wanted = (0..project.tests.len()).filter(is_wanted).map(|at| Ok(linker.link(&project, at, &test)?.test));
    let tests: Vec<Test> = wanted.collect::<Result<_>>()?;
    if let Some(out) = out {
        let mut folder = ExportFolder::open(out)?;
        tests.iter().for_each(|read| warn(&folder.add(read, &test, format, &options)));
        return folder.write();
    }
    let [only] = tests.as_slice() else {
        bail!("{} has {} tests. Give a folder for them with --out", test.display(), tests.len());
    };
    let exported = reenact_codegen::export(only, format, &options);
    warn(&exported.warnings);
    match exported.files.as_slice() {
        [only] => put(None, &only.content),
        files => bail!("this export has {} files. Give a folder for them with --out", files.len()),
    }
}

#[derive(Args)]
pub struct Import {
    /// A Selenium IDE project, a Chrome Recorder JSON file, a plan, or a test written by hand
    file: PathBuf,
    /// The folder for the tests. Without it, a single test goes to standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn import(Import { file, out }: Import) -> Result<i32> {
    let project = read_tests(&file)?;
    warn_about(&file, &project);
    let mut tests = project.tests;
    tests.iter_mut().try_for_each(|test| test_files::attach(test, &file))?;
    let folder = match (out, tests.as_slice()) {
        (Some(folder), _) => folder,
        (None, [only]) => return put(None, &only.to_file()),
        (None, _) => bail!("{} has {} tests. Give a folder for them with --out", file.display(), tests.len()),
    };
    // Titles that differ only in punctuation give one name. A dot is in no title's name, so the numbered ones are free.
    let mut counts = HashMap::<String, usize>::new();
    let path = |test: &Test| match counts.entry(test.file_name()).and_modify(|count| *count += 1).or_insert(1) {
        1 => folder.join(test.file_name()),
        count => folder.join(test.file_name().replacen('.', &format!(".{count}."), 1)),
    };
    let paths: Vec<PathBuf> = tests.iter().map(path).collect();
    if let Some(path) = paths.iter().find(|path| path.exists()) {
        bail!("{} exists already. Move it, or give another folder", path.display());
    }
    let listing: String = paths.iter().map(|path| format!("{}\n", path.display())).collect();
    let contents = tests.iter().zip(&paths).map(|(test, path)| test_files::contents(test, path));
    output::write_all(&contents.collect::<Result<Vec<_>>>()?.concat())?;
    put(None, &listing)
}

#[derive(Args)]
pub struct Fixture {
    #[arg(long, visible_alias = "project-name", default_value = "Project")]
    project: String,
    #[arg(long, visible_alias = "test-name", default_value = "Test")]
    name: String,
    #[arg(long, visible_alias = "test-id", default_value = "test-1")]
    id: String,
    /// The test's version
    #[arg(long, visible_alias = "test-version", default_value = "1.0.0")]
    version: String,
    /// Without it, the page goes to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn fixture(Fixture { project, name, id, version, out }: Fixture) -> Result<i32> {
    put(out.as_deref(), &fixture::page(&Identity { project_name: project, test_name: name, test_id: id, version }))
}

#[derive(Subcommand)]
pub enum Audit {
    /// Check its hash chain. Exits 0 if it is whole, 1 if it is not
    Verify { file: PathBuf },
}

pub fn audit(Audit::Verify { file }: Audit) -> Result<i32> {
    match audit::verify(&read_up_to(&file, LARGEST_LOG)?) {
        Ok(whole) if whole.entries == 0 => bail!("{} has no entries", file.display()),
        Ok(whole) => put(
            None,
            &format!(
                "The chain is whole: entries {} to {}. The last has the hash {}.\n",
                whole.first, whole.head.seq, whole.head.hash
            ),
        ),
        Err(fault) => print(&format!("The chain is broken. {fault}\n")).map(|()| FAILED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "name\nKöln 東京 🙂";

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_not_text() {
        let marked = format!("\u{feff}{TEXT}");
        for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into(), TEXT.into()] {
            assert_eq!(decode(&bytes).unwrap(), TEXT);
        }
    }

    #[test]
    fn what_is_not_text_is_refused_with_the_cause_and_the_cure() {
        let faults = [
            (b"name\nK\xf6ln".to_vec(), "line 2 is not UTF-8 text"),
            (b"\xff\xfea".to_vec(), "line 1 is not UTF-16LE text"),
            (utf16("name", u16::to_le_bytes), "UTF-16 without a byte order mark"),
            (b"PK\x03\x04\x14\0".to_vec(), "workbook"),
        ];
        for (bytes, cause) in faults {
            let message = decode(&bytes).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("Save it as UTF-8"), "{message}");
        }
    }

    #[test]
    fn an_unknown_name_is_answered_with_the_known_ones() {
        assert_eq!(named::<Format>("k6-browser").unwrap(), Format::K6Browser);
        let message = named::<Format>("word").unwrap_err().to_string();
        assert!(message.starts_with("there is no `word`, expected one of `playwright`, `playwright-python`, "));
    }
}
