//! The steps that give variables their values: `store` and `script`.

use crate::Player;
use crate::actions::invalid;
use crate::elements::Purpose;
use crate::scope::Binding;
use reenact_model::json::as_text;
use reenact_model::locator::Element;
use reenact_model::pattern::Pattern;
use reenact_model::step::{Script, Source, Store};
use reenact_model::text::{normalize, shorten};
use reenact_model::variable::spelling::{Syntax, script_function};
use reenact_model::{Code, Error, Step};
use reenact_protocol::page::Reading;
use serde_json::Value;

impl Player {
    /// What the page has now. `None` is an attribute that the element lacks.
    pub(crate) async fn read(
        &self,
        source: Source,
        element: Option<&Element>,
        attribute: Option<&str>,
    ) -> Result<Option<String>, Error> {
        let reading = match source {
            Source::Url => return Ok(Some(self.driver.tab(self.tab()).await?.url)),
            Source::Title => return Ok(Some(normalize(&self.driver.tab(self.tab()).await?.title))),
            Source::Text => Reading::Text,
            Source::Value => Reading::Value,
            Source::Attribute => Reading::Attribute(attribute.unwrap_or_default().to_owned()),
            Source::Count => Reading::Count,
        };
        let element = element.ok_or_else(|| invalid("The step names no element."))?;
        Ok(self.wait_for_element(element, Purpose::Read(&reading)).await?.found.read)
    }

    pub(crate) async fn store(&self, store: &Store, element: Option<&Element>) -> Result<(), Error> {
        let pattern = store
            .pattern
            .as_deref()
            .map(|pattern| self.scope.borrow().plain_text(pattern, Syntax::Pattern))
            .transpose()?;
        let pattern = pattern.as_deref().map(Pattern::new).transpose().map_err(invalid)?;
        let take = |text: String| match &pattern {
            Some(pattern) => pattern.take(&text).map(Value::from).ok_or_else(|| {
                Error::new(Code::AssertionFailed, format!("The pattern finds nothing in \"{}\".", shorten(&text, 200)))
            }),
            None => Ok(text.into()),
        };
        let value = match (store.from, &store.value) {
            (Some(source), _) => {
                Binding::of(self.read_to_store(source, element, store.attribute.as_deref(), take).await?)
            }
            (None, value) => {
                let bound = self.scope.borrow().bind(value.as_ref().unwrap_or(&Value::Null))?;
                if pattern.is_some() { Binding::of(take(as_text(&bound.open()?))?) } else { bound }
            }
        };
        self.scope.borrow_mut().store(&store.name, value)
    }

    async fn read_to_store(
        &self,
        source: Source,
        element: Option<&Element>,
        attribute: Option<&str>,
        take: impl Fn(String) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let attempt = async || {
            let text = self.read(source, element, attribute).await?;
            let text = text.ok_or_else(|| Error::new(Code::AssertionFailed, "It has no such attribute."))?;
            if self.plan.secrets.leaks(&text) {
                return Err(Error::new(Code::Forbidden, "It shows one of the test's secrets, which is never stored."));
            }
            take(text)
        };
        // Nothing says what a count or an empty text would be once the page is done.
        let is_filled = async || matches!(attempt().await, Ok(value) if value != "" && source != Source::Count);
        if !is_filled().await && self.now() < self.deadline() {
            self.wait_until_settled(is_filled).await;
        }
        let value = self.retrying(attempt).await?;
        Ok(as_text(&value).parse::<u64>().ok().filter(|_| source == Source::Count).map_or(value, Value::from))
    }

    pub(crate) async fn run_script(&self, script: &Script) -> Result<(), Error> {
        if !self.options.runs_scripts {
            return Err(Error::new(Code::Forbidden, "A script runs only in your own replay, and under reenact run."));
        }
        let (function, names) = script_function(&script.value);
        let (address, mut values) = (self.current_address().await, Vec::new());
        for name in names {
            let value = self.scope.borrow().value(&name)?;
            values.push(match value {
                Binding::Json(value) => value,
                Binding::Template(template) => {
                    self.plan.check_origin(&Step::navigate(template.clone()), &address)?;
                    self.plan.expose(&template, Syntax::Text).into()
                }
            });
        }
        self.step.acted.set(true);
        let too_slow = || Error::new(Code::AssertionFailed, "The script has not returned.");
        let returned = self
            .driver
            .by(self.deadline(), self.driver.evaluate(self.tab(), &function, values))
            .await
            .ok_or_else(too_slow)??;
        if let Some(name) = &script.name {
            if self.plan.secrets.leaks(&returned) {
                return Err(Error::new(
                    Code::Forbidden,
                    "Its result has one of the test's secrets, which is never stored.",
                ));
            }
            self.scope.borrow_mut().store(name, Binding::of(returned.clone()))?;
        }
        self.step.returned.replace(returned);
        Ok(())
    }
}
