//! Several tests as one folder that the runner can run.

use crate::{Export, export_as};
use reenact_model::Test;
use reenact_model::format::{Format, Options};
use reenact_model::text::slug;
use std::collections::{BTreeMap, BTreeSet};

/// Each test is a whole file, whatever `steps_only` says.
pub fn suite(title: &str, tests: &[Test], format: Format, options: &Options) -> Export {
    let options = Options { steps_only: false, ..options.clone() };
    let (mut all, mut taken, mut numbers) = (Export::default(), BTreeSet::new(), BTreeMap::new());
    for test in tests {
        let wanted = slug(&test.details.title);
        let (number, mut name) = (numbers.entry(wanted.clone()).or_insert(1_usize), wanted.clone());
        while !taken.insert(name.clone()) {
            *number += 1;
            name = format!("{wanted}-{number}");
        }
        let Export { files, warnings } = export_as(name, test, format, &options);
        for file in files {
            match all.files.iter().find(|known| file.is_shared() && known.name == file.name) {
                Some(known) if *known == file => {}
                Some(_) => all.warnings.push(two_flows_named(&file.name)),
                None => all.files.push(file),
            }
        }
        all.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", test.details.title)));
    }
    all.files.extend(crate::translator(format).beside_suite());
    let folder = slug(title);
    all.files = all.files.into_iter().map(|file| file.within(&folder)).collect();
    all
}

pub fn two_flows_named(file: &str) -> String {
    format!("Two different flows would be in {file}. Rename the file of one, or give both a base URL.")
}
