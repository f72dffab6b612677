//! Several tests as one folder that the runner takes whole.

use super::{Export, Format, Options, export_as};
use crate::Test;
use crate::text::slug;
use std::collections::BTreeSet;

/// Each test is a whole file, whatever `steps_only` says.
pub fn suite(title: &str, tests: &[Test], format: Format, options: &Options) -> Export {
    let options = Options { steps_only: false, ..options.clone() };
    let (mut all, mut taken) = (Export::default(), BTreeSet::new());
    for test in tests {
        let wanted = slug(&test.details.title);
        let numbered = (2..).map(|number: usize| format!("{wanted}-{number}"));
        let name = [wanted.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
        let Export { files, warnings } = export_as(name.unwrap_or_default(), test, format, &options);
        all.files.extend(files);
        all.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", test.details.title)));
    }
    all.files.extend(format.translator().beside_suite());
    let folder = slug(title);
    all.files = all.files.into_iter().map(|file| file.within(&folder)).collect();
    all
}
