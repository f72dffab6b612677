//! Putting text into a field.

use crate::Player;
use crate::actions::invalid;
use crate::attachment::is_cut_off;
use crate::driver::{InputDriver, TextEntry};
use crate::elements::ElementHandle;
use reenact_model::key::Chord;
use reenact_model::locator::Element;
use reenact_model::step::{Click, OptionKey, Typing};
use reenact_model::test::variables_used;
use reenact_model::{Code, Error, Step};
use reenact_protocol::page::{Actionability, Frame};
use reenact_protocol::request;

/// A longer text that needs no keys is put in at once, as a paste would.
const LONGEST_TYPED: usize = 200;

/// With `at_once`, only the last character is a key, for a page that looks at its fields when one comes up.
fn text_entry(text: &str, typing: Typing, at_once: bool) -> TextEntry<'_> {
    let (inserted, typed) = text.split_at(match typing {
        Typing::Fill if text.chars().count() > LONGEST_TYPED => text.len(),
        Typing::Paste => text.len(),
        Typing::Fill if at_once => text.char_indices().next_back().map_or(0, |(at, _)| at),
        Typing::Fill | Typing::Keys | Typing::Caret => 0,
    });
    TextEntry { inserted, typed, awaits_each_key: typing != Typing::Fill }
}

impl Player {
    /// `recorded` is the step before its variables were filled in to give `text`.
    pub(crate) async fn fill(
        &self,
        recorded: &Step,
        element: &Element,
        text: &str,
        (typing, by): (Typing, Option<OptionKey>),
    ) -> Result<(), Error> {
        let replace = typing.replaces();
        let (field, holds_text) =
            self.retrying(async || self.enter_field(recorded, element, text, replace, by).await).await?;
        if field.found.is_list {
            return self.check_if_commanded(recorded, field.frame, text).await;
        }
        self.mark_if_secret(recorded, field.frame).await?;
        if field.found.takes_value {
            self.act_in_page(field.frame, request::SetValue(text.to_owned())).await?;
            return self.check_if_commanded(recorded, field.frame, text).await;
        }
        if text.is_empty() && !holds_text {
            return Ok(());
        }
        let input = self.input_or_fallback().await?;
        self.step.acted.set(true);
        // The recorder has seen that this field needs no single keys. Of an agent's field, no one knows.
        let at_once = self.options.is_test && element.target.fingerprint.is_some() && !field.found.is_cramped;
        let deletes = input.is_trusted() && holds_text && replace && (text.is_empty() || typing == Typing::Keys);
        match self.type_over(&*input, field.frame, text_entry(text, typing, at_once), deletes).await {
            // No one knows how many keys came, so all of the text goes in afresh. Not where the page acts on each key.
            Err(refusal) if is_cut_off(&refusal) && typing == Typing::Fill => {
                self.fall_back(&refusal)?;
                if self.driver.call(field.frame, request::Focus { replace }).await? || !text.is_empty() {
                    self.driver.call_to_act(field.frame, request::Simulate { text: Some(text.to_owned()) }).await?;
                }
                Ok(())
            }
            // Chrome may have acknowledged keys that it then dropped with the debugger.
            Ok(()) if input.is_trusted() && self.with_tab(|tab| !tab.attached && !tab.closed) => {
                self.check_taken(field.frame, text).await
            }
            Ok(()) => self.check_if_commanded(recorded, field.frame, text).await,
            Err(error) => Err(error),
        }
    }

    async fn type_over(
        &self,
        input: &dyn InputDriver,
        frame: Frame,
        text: TextEntry<'_>,
        deletes: bool,
    ) -> Result<(), Error> {
        if deletes {
            input.press(self.tab(), &Chord::parse("Delete").map_err(invalid)?).await?;
        }
        input.type_text(frame, text).await
    }

    /// An agent's step has no recorded effect that would tell if the page refused its input.
    pub(crate) async fn check_if_commanded(&self, recorded: &Step, frame: Frame, text: &str) -> Result<(), Error> {
        if self.is_commanded() && recorded.effect.is_none() { self.check_taken(frame, text).await } else { Ok(()) }
    }

    /// Any other error says that the typing has taken the page away.
    async fn check_taken(&self, frame: Frame, text: &str) -> Result<(), Error> {
        let verdict = self.driver.call(frame, request::HasTaken(text.to_owned())).await;
        verdict.or_else(|error| if error.code == Code::NoEffect { Err(error) } else { Ok(()) })
    }

    /// The real clipboard is the person's, so the page gets an event of the same kind.
    pub(crate) async fn paste(&self, recorded: &Step, element: &Element, text: &str) -> Result<(), Error> {
        let focus = async || {
            let handle = self.ready_element(element, Actionability::Keys).await?;
            self.plan.check_origin(recorded, &handle.found.origin)?;
            self.driver.call(handle.frame, request::Focus { replace: false }).await.map(|_| handle.frame)
        };
        let frame = self.retrying(focus).await?;
        self.mark_if_secret(recorded, frame).await?;
        self.step.acted.set(true);
        match self.driver.call(frame, request::Paste(text.to_owned())).await? {
            true => Ok(()),
            false => self.input_or_fallback().await?.type_text(frame, text_entry(text, Typing::Paste, true)).await,
        }
    }

    async fn mark_if_secret(&self, recorded: &Step, frame: Frame) -> Result<(), Error> {
        if variables_used([recorded]).iter().any(|name| self.plan.secrets.get(name).is_some()) {
            self.driver.call(frame, request::MarkSecret).await?;
        }
        Ok(())
    }

    /// Gives the field the focus, and says whether it holds any text. In a list, `text` is chosen instead.
    async fn enter_field(
        &self,
        recorded: &Step,
        element: &Element,
        text: &str,
        replace: bool,
        by: Option<OptionKey>,
    ) -> Result<(ElementHandle, bool), Error> {
        let field = self.ready_element(element, Actionability::Typing).await?;
        self.plan.check_origin(recorded, &field.found.origin)?;
        if field.found.is_list {
            self.act_in_page(field.frame, request::Select { choices: vec![text.to_owned()], by, group: None }).await?;
        }
        if field.found.takes_value || field.found.is_list {
            return Ok((field, false));
        }
        // The person clicked the field, and the page may count on that. A caret is placed by a step of its own.
        if field.point.is_some() && replace && self.attach().await.is_ok() {
            self.click_handle(&field, Actionability::Typing, &Click::default()).await?;
        }
        let probe_origin = self.step.probe_origin.borrow().clone();
        match probe_origin {
            Some(home) if home != field.found.origin => {
                return Err(Error::new(Code::Forbidden, "It is not on the recorded origin."));
            }
            Some(_) => self.driver.call(field.frame, request::Unguard).await?,
            None => {}
        }
        let holds_text = self.driver.call(field.frame, request::Focus { replace }).await?;
        Ok((field, holds_text))
    }
}
