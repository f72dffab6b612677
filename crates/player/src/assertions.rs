//! What an `assert` step checks. The page waits for a plain one itself, and the others are compared here.

use crate::Player;
use crate::actions::invalid;
use crate::driver::DownloadState;
use crate::elements::Purpose;
use reenact_model::json::as_text;
use reenact_model::locator::Element;
use reenact_model::step::{Assertion, AssertionType, Scalar, Source};
use reenact_model::text::{shorten, upper_first};
use reenact_model::{Code, Error};

pub(crate) fn unmet(message: impl Into<String>) -> Error {
    Error::new(Code::AssertionFailed, message)
}

fn expect(check: &Assertion, actual: Option<&str>, verb: &str) -> Result<(), Error> {
    match (check.holds_for(actual).map_err(|reason| invalid(upper_first(&reason) + "."))?, actual) {
        (true, _) => Ok(()),
        (false, Some(count)) if check.kind == AssertionType::Count => Err(unmet(format!("Found {count}."))),
        (false, Some(actual)) => Err(unmet(format!("{verb} \"{}\".", shorten(actual, 500)))),
        (false, None) => Err(unmet("It has no such attribute.")),
    }
}

impl Player {
    /// For an assertion whose variables have been filled in.
    pub(crate) async fn assert(&self, check: &Assertion, element: Option<&Element>) -> Result<(), Error> {
        let mut check = check.simplified();
        if check.kind == AssertionType::Url && !check.regex {
            check.expected = Some(Scalar::Text(self.resolve(&check.text()).await?));
        }
        let is_plain = check.kind.is_of_format_1() && (check.kind.takes_yes_or_no() || !(check.not || check.regex));
        match (check.kind, check.kind.source(), element) {
            (kind, _, Some(element)) if is_plain && kind.needs_element() => {
                self.wait_for_element(element, Purpose::Assert(&check)).await.map(drop)
            }
            (_, Some(source), _) => {
                let verb = match source {
                    Source::Text => "It says",
                    Source::Value => "It holds",
                    Source::Attribute | Source::Count | Source::Url | Source::Title => "It is",
                };
                let read = async || self.read(source, element, check.attribute.as_deref()).await;
                self.retrying(async || expect(&check, read().await?.as_deref(), verb)).await
            }
            (AssertionType::Variable, ..) => {
                let value = self.scope.borrow().value(check.name.as_deref().unwrap_or_default())?.open()?;
                expect(&check, Some(&as_text(&value)), "It is")
            }
            (AssertionType::Download, ..) => self.retrying(async || self.assert_download(&check).await).await,
            (kind, ..) if kind.has_baseline() => self.assert_baseline(&check, element).await,
            _ => Err(invalid("The step names no element.")),
        }
    }

    async fn assert_download(&self, check: &Assertion) -> Result<(), Error> {
        let announced = self
            .tabs
            .borrow()
            .values()
            .filter_map(|tab| self.registry.read_tab(*tab, |tab| tab.last_download.clone())?)
            .max_by(|a, b| a.at.total_cmp(&b.at));
        let announced = announced.filter(|download| download.at >= self.started);
        // One that opens in a tab of its own is announced by no page. For an agent it could be the person's.
        let may_be_any = self.options.authorizer.is_none() || self.options.runs_scripts;
        let found = match announced.as_ref().map(|download| download.url.as_str()) {
            None if !may_be_any => None,
            url => self.driver.last_download(self.started, url).await,
        };
        let verdict = match found {
            None => Err(unmet("Nothing was downloaded.")),
            Some(download) => match download.state {
                DownloadState::UnderWay => return Err(unmet("The download has not ended.")),
                DownloadState::Failed(reason) => Err(unmet(format!("The download failed: {reason}."))),
                DownloadState::Complete => {
                    let name = announced.map_or(download.name, |announced| announced.name);
                    match (
                        expect(&Assertion { not: false, ..check.clone() }, Some(&name), "Its name is"),
                        &check.contains,
                    ) {
                        (Ok(()), Some(sought)) => {
                            let has_it = self.driver.download_contains(self.tab(), &download.path, sought).await?;
                            has_it.then_some(()).ok_or_else(|| unmet(format!("\"{name}\" does not have that text.")))
                        }
                        (named, _) => named,
                    }
                }
            },
        };
        match verdict {
            Ok(()) if check.not => Err(unmet("Such a file was downloaded.")),
            Err(error) if check.not && error.code == Code::AssertionFailed => Ok(()),
            other => other,
        }
    }
}
