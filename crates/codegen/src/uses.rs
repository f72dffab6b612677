//! The names that a generated file uses, from which its imports, constants and snippets follow.

use std::cell::RefCell;
use std::collections::BTreeSet;

/// The code that writes a name also adds it here. The finished text is never searched, since it holds the user's
/// strings too.
#[derive(Default)]
pub struct Uses(RefCell<BTreeSet<String>>);

impl Uses {
    /// Records a name, and returns it to be written.
    pub fn add<'a>(&self, name: &'a str) -> &'a str {
        self.0.borrow_mut().insert(name.to_owned());
        name
    }

    /// Records a function's name, and returns a call of it.
    pub fn call(&self, function: &str, arguments: &str) -> String {
        format!("{}({arguments})", self.add(function))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.borrow().contains(name)
    }

    /// The values of a table whose names are used, in the table's order.
    pub fn select<'a>(&self, table: &[(&str, &'a str)]) -> Vec<&'a str> {
        table.iter().filter(|(name, _)| self.contains(name)).map(|(_, value)| *value).collect()
    }
}
