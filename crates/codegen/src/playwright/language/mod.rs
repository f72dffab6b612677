//! What Playwright's bindings spell differently from one language to the next.

mod python;
mod typescript;

use crate::name::Name;
use crate::uses::Uses;
use crate::writer::Writer;
pub use python::{Python, UNSET};
use reenact_model::point::Point;
use std::collections::BTreeSet;
pub use typescript::TypeScript;

/// An option by its TypeScript name, and its value as code.
pub type Setting = (&'static str, String);

/// What the function that is being written knows of its variables.
#[derive(Default)]
pub struct Scope {
    /// Those whose value may be no text, or may be unset.
    pub untyped: BTreeSet<String>,
    pub is_flow: bool,
}

pub enum Segment {
    Text(String),
    Code(String),
}

/// The heading of a block of statements. All its fields are code.
pub enum Block<'a> {
    If(&'a str),
    Else,
    Times {
        round: &'a str,
        count: &'a str,
    },
    /// `is_new` if `item` is declared nowhere else.
    Each {
        item: &'a str,
        items: &'a str,
        is_new: bool,
    },
    Try,
    Finally,
    /// `stored` are the variables that its steps store into.
    Handler {
        name: &'a str,
        locator: &'a str,
        stored: &'a [String],
    },
}

pub enum DialogAnswer {
    /// With the code for a prompt's text, if there is any.
    Accept(Option<String>),
    Dismiss,
}

/// The events that an action causes. A script must listen for them before it acts.
pub struct Signals {
    /// The variable for the tab that opens.
    pub popup: Option<String>,
    pub loads: bool,
    /// A regular expression for the address of each.
    pub responses: Vec<String>,
    pub dialogs: Vec<DialogAnswer>,
}

/// A printer for one language. Methods and options are given by their TypeScript names, and `page` and `locator` are
/// code.
pub trait Language {
    /// The names that the printed code uses.
    fn uses(&self) -> &Uses;

    /// An empty writer with the language's indentation.
    fn writer(&self) -> Writer;

    fn string(&self, text: &str) -> String;

    fn scope(&self) -> &Scope;

    /// The local that holds a variable.
    fn identifier(&self, variable: &str) -> String;

    /// A string with code in it.
    fn interpolated(&self, segments: &[Segment]) -> String;

    fn percent_encoded(&self, text: &str) -> String;

    fn base_url(&self) -> String;

    /// `null`, a number, `true` or `false`.
    fn literal(&self, value: &serde_json::Value) -> String;

    /// The entries of an object or a dictionary, between its braces.
    fn braced(&self, entries: &[String]) -> String;

    /// Several values as one, to return them or to assign to them.
    fn tuple(&self, values: &[String]) -> String;

    fn size(&self, width: u32, height: u32) -> String;

    fn regular_expression(&self, source: &str, ignores_case: bool) -> String;

    fn negated(&self, condition: &str) -> String;

    /// Whether a script's result counts as yes.
    fn truthy(&self, value: &str) -> String;

    /// Whether steps have stored all these variables.
    fn are_set(&self, identifiers: &[String]) -> String;

    /// The result of a call that has to be waited for.
    fn awaited(&self, call: &str) -> String;

    /// A function without parameters that makes a call.
    fn thunk(&self, call: &str) -> String;

    /// A statement with nothing to wait for.
    fn end(&self, code: &str) -> String;

    fn assign(&self, identifier: &str, value: &str) -> String {
        self.end(&format!("{identifier} = {value}"))
    }

    /// Declares a variable that steps store into.
    fn declare_untyped(&self, identifier: &str, first: Option<&str>) -> String;

    /// The statement, if it takes one, that gives a flow's variable its caller's value or else `otherwise`.
    fn parameter(&self, identifier: &str, otherwise: Option<&str>, is_untyped: bool) -> Option<String>;

    /// A variable's value from the environment. `default` is code.
    fn environment(&self, name: &str, default: Option<&str>, is_secret: bool) -> String;

    /// `arguments` are identifiers, each with its value.
    fn call_flow(&self, function: &str, page: &str, arguments: &[(String, String)]) -> String;

    fn open(&self, block: &Block<'_>) -> String;

    fn close(&self, block: &Block<'_>) -> Option<String>;

    /// The statement for a block that has no other, if it needs one.
    fn nothing(&self) -> Option<String>;

    fn comment(&self, text: &str) -> String;

    fn skip(&self, reason: &str) -> String;

    /// As `expect`. Where that has no soft form, `softly` goes around the assertion.
    fn expect_softly(&self, subject: &str, is_soft: bool) -> String;

    fn softly(&self, page: &str, assertion: &str) -> String;

    /// The statement that ends a test with soft assertions, if it needs one.
    fn report_soft_failures(&self) -> Option<String>;

    /// Asserts that a condition comes to hold within some milliseconds.
    fn expect_true(&self, page: &str, condition: &str, claim: &str, ms: u32, is_soft: bool) -> String;

    /// Compares a picture, or else an outline, with a baseline of the export's own.
    fn expect_baseline(&self, subject: &str, name: &str, is_picture: bool, is_soft: bool) -> String;

    fn point(&self, at: Point) -> String;

    /// Converts a string to a whole number.
    fn parse_integer(&self, text: &str) -> String;

    /// The identifier of a variable, member or method.
    fn name(&self, name: &Name) -> String;

    /// The variable for a page object in a tab.
    fn page_object_name(&self, name: &Name, tab: u32) -> String;

    /// The object that a method is called on.
    fn receiver(&self) -> &'static str;

    fn construct(&self, class: &str, argument: &str) -> String;

    /// An option that is switched on.
    fn enable(&self, option: &'static str) -> Setting;

    /// `.method(arguments, options)`.
    fn call(&self, method: &str, arguments: &[String], options: &[Setting]) -> String;

    /// What is a method without arguments in TypeScript, and a property in Python.
    fn getter(&self, name: &str) -> String;

    /// A field of a plain object, such as a bounding box.
    fn field(&self, object: &str, name: &str) -> String;

    /// A JavaScript function as the argument of `evaluate`.
    fn page_function(&self, source: &str) -> String;

    /// A statement that makes a call and waits for it.
    fn statement(&self, call: &str) -> String;

    fn declare(&self, name: &str, value: &str) -> String;

    /// A statement that fails the test.
    fn fail(&self, reason: &str) -> String;

    /// A statement that pauses for a second.
    fn demo_pause(&self) -> String;

    fn expect(&self, subject: &str) -> String {
        self.uses().call("expect", subject)
    }

    fn bounding_box(&self, locator: &str) -> String;

    /// Chooses the options with these labels or values, as `key` says. `texts` are code.
    fn select_by(&self, locator: &str, key: &str, texts: &[String]) -> String;

    /// Chooses the option that another locator finds.
    fn select_element(&self, locator: &str, option: &str) -> String;

    /// Repeats `scroll` until `locator` is attached. A list that loads as it scrolls needs several attempts.
    fn scroll_until_attached(&self, scroll: &str, locator: &str) -> String;

    /// The path of an upload, given from the script's folder.
    fn upload_path(&self, path: &str) -> String;

    fn drop_files(&self, locator: &str, paths: &str) -> String;

    /// Writes the click that opens a file chooser, and returns the call that gives it the files.
    fn choose_files(&self, out: &mut Writer, step: usize, page: &str, locator: &str, paths: &str) -> String;

    fn new_tab(&self) -> String;

    /// The tab with this number, or else the next that opens.
    fn find_tab(&self, tab: u32) -> String;

    /// A statement that closes a tab. A popup that has done its work closes itself, and must be given the time to.
    fn close_tab(&self, page: &str) -> String;

    /// Writes a call, and the waits for the events that it causes.
    fn write_with_signals(&self, out: &mut Writer, page: &str, signals: &Signals, call: Option<String>);
}
