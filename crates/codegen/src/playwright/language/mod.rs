//! What Playwright's bindings spell differently from one language to the next.

mod python;
mod typescript;

use crate::name::Name;
use crate::uses::Uses;
use crate::writer::Writer;
pub use python::Python;
use reenact_model::point::Point;
use reenact_model::step::Assertion;
pub use typescript::TypeScript;

/// An option by its TypeScript name, and its value as code.
pub type Setting = (&'static str, String);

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

    /// A step's value, with its variables.
    fn value(&self, template: &str) -> String;

    /// A step's address, with its variables and the base URL.
    fn address(&self, template: &str) -> String;

    /// Whether the state that an assertion names is expected, or with `negated` the opposite.
    fn state(&self, assertion: &Assertion, negated: bool) -> String;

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
