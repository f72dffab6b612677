//! Sets an origin's session aside, and puts it back.

use super::intercept::{self, Rule};
use super::{Player, stage};
use crate::frames::Frame;
use reenact_chrome::global::now;
use reenact_model::{Error, address};
use reenact_protocol::page::{Stored, ToPage};
use serde_json::{Value, json};

/// It is only ever in memory.
#[derive(Default)]
pub(super) struct Session {
    cookies: Vec<Value>,
    stored: Stored,
}

/// A cookie as it was read, with only what may be set.
fn settable(mut cookie: Value) -> Value {
    let ends_with_browser = cookie["session"] == true;
    if let Some(fields) = cookie.as_object_mut() {
        fields.retain(|name, _| {
            !["size", "session"].contains(&name.as_str()) && (name != "expires" || !ends_with_browser)
        });
    }
    cookie
}

impl Player {
    /// Gives the origin this session, and returns the one that it had. A cookie may be for only some of `addresses`.
    pub(super) async fn swap_session(
        &self,
        origin: &str,
        addresses: &[String],
        new: Session,
    ) -> Result<Session, Error> {
        // On an empty page of the origin, where the app cannot write its token back.
        self.began.set(now());
        stage::with_tab(self.tab.get(), |state| state.dialog = None);
        self.impose(Rule::Blank).await?;
        let arrived = self.navigate(&format!("{origin}/?reenact-empty-page")).await;
        intercept::lift(self.tab.get()).await;
        arrived?;
        let own = addresses.iter().filter(|page| address::origin(page).as_deref() == Some(origin));
        let urls: Vec<&str> = own.map(String::as_str).chain([origin]).collect();
        let mut read = self.cdp("Network.getCookies", json!({ "urls": urls })).await?;
        let cookies: Vec<Value> = serde_json::from_value(read["cookies"].take()).unwrap_or_default();
        let stored = Frame::top(self.tab.get()).ask(&ToPage::SwapStorage(new.stored)).await?;
        for cookie in &cookies {
            let mut which = cookie.clone();
            which.as_object_mut().into_iter().for_each(|all| {
                all.retain(|name, _| ["name", "domain", "path", "partitionKey"].contains(&name.as_str()))
            });
            self.cdp("Network.deleteCookies", which).await?;
        }
        if !new.cookies.is_empty() {
            let cookies: Vec<Value> = new.cookies.into_iter().map(settable).collect();
            self.cdp("Network.setCookies", json!({ "cookies": cookies })).await?;
        }
        Ok(Session { cookies, stored })
    }
}
