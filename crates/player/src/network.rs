//! The steps that send a request with the tab's cookies, or answer the page's own.

use crate::Player;
use crate::actions::invalid;
use crate::assertions::unmet;
use crate::driver::HttpRequest;
use crate::routes::{Answer, Mock, Route};
use crate::scope::Binding;
use reenact_model::step::{ApiRequest, Exchange};
use reenact_model::text::{normalize, shorten};
use reenact_model::variable::builtin::Builtin;
use reenact_model::variable::spelling::{self, Syntax};
use reenact_model::{Code, Error, Step, address, variable};
use serde_json::Value;
use std::cell::Cell;
use std::collections::BTreeMap;

impl Player {
    /// A mock's address as a whole one. It may start with `*`, and then stands for any site.
    pub async fn mocked_address(&self, path: &str) -> Result<String, Error> {
        if path.starts_with('*') { Ok(path.to_owned()) } else { self.resolve(path).await }
    }

    /// A text for a request to `url`, with its secrets and cookies. `is_private` is set if it has any.
    async fn text_to_send(
        &self,
        template: &str,
        syntax: Syntax,
        url: &str,
        is_private: &Cell<bool>,
    ) -> Result<String, Error> {
        let resolved = self.scope.borrow().resolve_text(template, syntax)?;
        self.plan.check_origin(&Step::navigate(resolved.clone()), url)?;
        let mut cookies = BTreeMap::new();
        for name in variable::all_names(&resolved) {
            is_private.set(true);
            let Ok(Builtin::Cookie(cookie)) = Builtin::parse(&name) else { continue };
            let lacks =
                || Error::new(Code::MissingVariable, format!("The browser has no cookie {cookie} for that address."));
            cookies.insert(name.clone(), self.driver.cookie(self.tab(), url, cookie).await?.ok_or_else(lacks)?);
        }
        let secret = |name: &str| self.plan.secrets.get(name).map(|secret| secret.expose().to_owned());
        Ok(spelling::fill(&resolved, syntax, |name| {
            cookies.get(name).cloned().or_else(|| secret(name)).unwrap_or_default()
        }))
    }

    /// `has_secret` says that the address has one.
    pub(crate) async fn send_request(&self, request: &ApiRequest, url: String, has_secret: bool) -> Result<(), Error> {
        let (mut headers, is_private) = (self.emulated_headers(&url), Cell::new(false));
        is_private.set(has_secret || !headers.is_empty());
        for (name, template) in request.exchange.all_headers() {
            let value = self.text_to_send(&template.to_string(), Syntax::Text, &url, &is_private).await?;
            if value.contains(char::is_control) {
                return Err(invalid(format!("The value for the header {name} has a line break in it.")));
            }
            headers.retain(|(emulated, _)| !emulated.eq_ignore_ascii_case(&name));
            headers.push((name, value));
        }
        let body = match request.exchange.body() {
            Some(body) => Some(self.text_to_send(&body.template, body.syntax, &url, &is_private).await?),
            None => None,
        };
        let stays_on_origin = is_private.get() || !self.options.runs_scripts;
        self.step.acted.set(true);
        let sending = self.driver.fetch(HttpRequest { method: request.method(), url, headers, body, stays_on_origin });
        let answer = self.driver.by(self.deadline(), sending).await.ok_or_else(|| unmet("No answer came."))??;
        let failed = |message: String| Error::new(Code::RequestFailed, message);
        if !request.exchange.status.map_or((200..300).contains(&answer.status), |status| status == answer.status) {
            let wanted = request.exchange.status.map_or("2xx".into(), |status| status.to_string());
            return Err(failed(format!("It was answered with status {}, not {wanted}.", answer.status)));
        }
        if request.store.is_empty() {
            return Ok(());
        }
        let not_json = |_| failed(format!("The answer is not JSON: \"{}\".", shorten(&normalize(&answer.body), 60)));
        let json: Value = serde_json::from_str(&answer.body).map_err(not_json)?;
        for (name, pointer) in &request.store {
            let value = json.pointer(pointer).filter(|value| !value.is_null());
            let value = value.ok_or_else(|| failed(format!("The answer has nothing at {pointer}.")))?;
            self.scope.borrow_mut().store(name, Binding::of(value.clone()))?;
        }
        Ok(())
    }

    pub(crate) async fn mock(&self, exchange: &Exchange, path: &str) -> Result<(), Error> {
        let pattern = self.mocked_address(path).await?;
        let text = |template: &str, syntax| self.scope.borrow().plain_text(template, syntax);
        let header =
            |(name, value): (String, reenact_model::step::Scalar)| Ok((name, text(&value.to_string(), Syntax::Text)?));
        let answer = Answer {
            status: exchange.status.unwrap_or(200),
            headers: exchange.all_headers().into_iter().map(header).collect::<Result<_, Error>>()?,
            body: exchange.body().map(|body| text(&body.template, body.syntax)).transpose()?.unwrap_or_default(),
        };
        // To answer for a script or a page would be to run one's own code in it.
        let mock = Mock { pattern, method: exchange.method(), answer, only_api: !self.options.runs_scripts };
        self.mocks.borrow_mut().push(mock.clone());
        self.add_route(Route::Mock(Box::new(mock))).await
    }

    /// Whether a mock answers for a request that an effect knows by its path alone.
    pub(crate) fn is_mocked(&self, method: &str, path: &str) -> bool {
        self.mocks.borrow().iter().any(|mock| {
            let own = address::path(&mock.pattern).unwrap_or_else(|| address::without_query(&mock.pattern).to_owned());
            let fits = reenact_model::pattern::fits_wildcards(&own, path)
                || reenact_model::effect::shape::path_matches(path, &own);
            fits && (method.is_empty() || mock.method.as_deref().is_none_or(|own| own == method))
        })
    }
}
