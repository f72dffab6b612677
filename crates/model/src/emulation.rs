//! The browser that a test wants to be played in: its language, time, colours, device and headers.

use crate::json::is_default;
use crate::step::{Headers, Scalar, check_headers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Emulation {
    /// Such as `de-DE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// Such as `Europe/Berlin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color_scheme: Option<ColorScheme>,
    /// A touch screen, and a phone's layout.
    #[serde(skip_serializing_if = "is_default")]
    pub mobile: bool,
    /// The time at which the pages' clock starts, such as `2031-03-03T09:00:00Z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// For the requests to the base URL's origin.
    #[serde(skip_serializing_if = "Headers::is_empty")]
    pub headers: Headers,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basic_auth: Option<BasicAuth>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColorScheme {
    Light,
    Dark,
}

impl ColorScheme {
    pub fn name(self) -> &'static str {
        if self == Self::Dark { "dark" } else { "light" }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BasicAuth {
    #[serde(alias = "user")]
    pub username: String,
    pub password: String,
}

/// The size of a `mobile` test that states none.
pub const PHONE: crate::test::Viewport = crate::test::Viewport { width: 390, height: 844 };

impl Emulation {
    /// Its own settings, and those of `common` where it has none.
    pub fn over(self, common: Self) -> Self {
        Self {
            locale: self.locale.or(common.locale),
            timezone: self.timezone.or(common.timezone),
            color_scheme: self.color_scheme.or(common.color_scheme),
            mobile: self.mobile || common.mobile,
            clock: self.clock.or(common.clock),
            headers: common.headers.into_iter().chain(self.headers).collect(),
            basic_auth: self.basic_auth.or(common.basic_auth),
        }
    }

    /// The clock's start in milliseconds since the epoch. A time without an offset is in UTC.
    pub fn clock_start(&self) -> Option<crate::time::Timestamp> {
        let text = self.clock.as_deref()?;
        let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
        text.parse::<jiff::Timestamp>()
            .ok()
            .or_else(in_utc)
            .map(|start| crate::time::Timestamp(start.as_millisecond() as f64))
    }

    /// Whether it adds anything to requests.
    pub fn sends_headers(&self) -> bool {
        !self.headers.is_empty() || self.basic_auth.is_some()
    }

    /// The texts that may hold variables.
    pub fn templates_mut(&mut self) -> Vec<&mut String> {
        let login = self.basic_auth.iter_mut().flat_map(|login| [&mut login.username, &mut login.password]);
        self.headers.values_mut().filter_map(Scalar::text_mut).chain(login).collect()
    }

    pub fn check(&self) -> Result<(), String> {
        let is_name =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_/+".contains(c));
        if self.clock.is_some() && self.clock_start().is_none() {
            Err("clock must be a time such as 2031-03-03T09:00:00Z".into())
        } else if !self.locale.as_deref().is_none_or(is_name) {
            Err("locale must be like de-DE".into())
        } else if !self.timezone.as_deref().is_none_or(is_name) {
            Err("timezone must be like Europe/Berlin".into())
        } else {
            check_headers(&self.headers)
        }
    }
}
