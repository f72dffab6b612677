//! Playwright calls in Python, with the synchronous API.

use super::{DialogAnswer, Language, Setting, Signals};
use crate::name::Name;
use crate::python;
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::point::Point;
use reenact_model::step::Assertion;

pub struct Python<'a>(pub &'a Uses);

/// `toHaveURL` as `to_have_url`.
fn snake(name: &str) -> String {
    let (mut result, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            result.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        result.push(if c == '.' { '_' } else { c.to_ascii_lowercase() });
    }
    result
}

/// An answer as an argument of the `answering` snippet.
fn answer(answer: &DialogAnswer) -> &str {
    match answer {
        DialogAnswer::Accept(Some(text)) => text,
        DialogAnswer::Accept(None) => "True",
        DialogAnswer::Dismiss => "False",
    }
}

impl Language for Python<'_> {
    fn uses(&self) -> &Uses {
        self.0
    }

    fn writer(&self) -> Writer {
        Writer::new("    ")
    }

    fn string(&self, text: &str) -> String {
        python::string(text)
    }

    fn value(&self, template: &str) -> String {
        python::value(template)
    }

    fn address(&self, template: &str) -> String {
        python::address(template, self.0)
    }

    fn state(&self, assertion: &Assertion, negated: bool) -> String {
        python::state(assertion, negated, self.0)
    }

    fn point(&self, at: Point) -> String {
        format!("{{\"x\": {}, \"y\": {}}}", at.x, at.y)
    }

    fn parse_integer(&self, text: &str) -> String {
        format!("int({text})")
    }

    fn name(&self, name: &Name) -> String {
        name.snake()
    }

    fn page_object_name(&self, name: &Name, tab: u32) -> String {
        if tab == 0 { name.snake() } else { format!("{}_in_tab{}", name.snake(), tab.saturating_add(1)) }
    }

    fn receiver(&self) -> &'static str {
        "self"
    }

    fn construct(&self, class: &str, argument: &str) -> String {
        format!("{class}({argument})")
    }

    fn enable(&self, option: &'static str) -> Setting {
        (option, "True".to_owned())
    }

    fn call(&self, method: &str, arguments: &[String], options: &[Setting]) -> String {
        let options: Vec<String> = options.iter().map(|(name, value)| format!("{}={value}", snake(name))).collect();
        format!(".{}({})", snake(method), [arguments, &options].concat().join(", "))
    }

    fn getter(&self, name: &str) -> String {
        format!(".{}", snake(name))
    }

    fn field(&self, object: &str, name: &str) -> String {
        format!("{object}[\"{name}\"]")
    }

    fn page_function(&self, source: &str) -> String {
        self.string(source)
    }

    fn statement(&self, call: &str) -> String {
        call.to_owned()
    }

    fn declare(&self, name: &str, value: &str) -> String {
        format!("{name} = {value}")
    }

    fn fail(&self, reason: &str) -> String {
        python::fail(reason, self.0)
    }

    fn demo_pause(&self) -> String {
        python::sleep(1.0, self.0)
    }

    fn bounding_box(&self, locator: &str) -> String {
        format!("{locator}.bounding_box()")
    }

    fn select_by(&self, locator: &str, key: &str, texts: &[String]) -> String {
        let texts = if let [only] = texts { only.clone() } else { format!("[{}]", texts.join(", ")) };
        format!("{locator}.select_option({key}={texts})")
    }

    fn select_element(&self, locator: &str, option: &str) -> String {
        format!("{locator}.select_option(element={option}.element_handle())")
    }

    fn scroll_until_attached(&self, scroll: &str, locator: &str) -> String {
        self.0.call("scroll_to_find", &format!("\n    {locator},\n    lambda: {scroll},\n"))
    }

    fn upload_path(&self, path: &str) -> String {
        python::upload_path(path, self.0)
    }

    fn drop_files(&self, locator: &str, paths: &str) -> String {
        format!("{locator}.drop({{\"files\": {paths}}})")
    }

    fn choose_files(&self, out: &mut Writer, _step: usize, page: &str, locator: &str, paths: &str) -> String {
        out.line(format!("with {page}.expect_file_chooser() as chooser:\n    {locator}.click()"));
        format!("chooser.value.set_files({paths})")
    }

    fn new_tab(&self) -> String {
        "page.context.new_page()".to_owned()
    }

    fn find_tab(&self, tab: u32) -> String {
        format!("(page.context.pages[{tab}:] or [page.context.wait_for_event(\"page\")])[0]")
    }

    fn close_tab(&self, page: &str) -> String {
        self.0.call("close_tab", page)
    }

    fn write_with_signals(&self, out: &mut Writer, page: &str, signals: &Signals, call: Option<String>) {
        let answers = signals.dialogs.iter().map(answer).collect::<Vec<_>>().join(", ");
        let waits = [
            signals.popup.as_ref().map(|_| format!("{page}.context.expect_page() as opened")),
            signals.loads.then(|| format!("{page}.expect_event(\"load\")")),
        ];
        let response = |pattern: &String| {
            format!("{page}.expect_response({}.compile(r\"{}\"))", self.0.add("re"), pattern.replace("\\/", "/"))
        };
        let answering = (!answers.is_empty()).then(|| self.0.call("answering", &format!("{page}, {answers}")));
        let waits = waits.into_iter().flatten().chain(signals.responses.iter().map(response)).chain(answering);
        let waits = waits.collect::<Vec<_>>().join(", ");
        if !waits.is_empty() {
            out.line(format!("with {waits}:"));
            out.indented(|out| out.line(call.as_deref().unwrap_or("pass")));
        } else if let Some(call) = call {
            out.line(call);
        }
        if let Some(popup) = &signals.popup {
            out.line(self.declare(popup, "opened.value"));
        }
    }
}
