//! A browser's cookies and storage, in the format of Playwright's storage state. It holds logins, so it is never logged.

use crate::{Code, Error, address, json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginStorage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    #[serde(default = "root")]
    pub path: String,
    /// In seconds since the epoch, or -1 for a session cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    /// The top-level site under which a partitioned cookie is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    pub has_cross_site_ancestor: Option<bool>,
}

fn root() -> String {
    "/".into()
}

impl Cookie {
    /// As Chrome takes it.
    pub fn for_chrome(&self) -> Value {
        let expires = self.expires.filter(|seconds| *seconds >= 0.0);
        let mut cookie = json!(Self { expires, partition_key: None, has_cross_site_ancestor: None, ..self.clone() });
        if let Some(site) = &self.partition_key {
            let is_cross_site = self.has_cross_site_ancestor.unwrap_or(true);
            cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": is_cross_site });
        }
        cookie
    }

    /// From the form in which Chrome gives it.
    pub fn from_chrome(mut cookie: Value) -> Option<Self> {
        let partition = cookie.as_object_mut()?.shift_remove("partitionKey").unwrap_or_default();
        Some(Self {
            partition_key: partition["topLevelSite"].as_str().map(str::to_owned),
            has_cross_site_ancestor: partition["hasCrossSiteAncestor"].as_bool(),
            ..serde_json::from_value(cookie).ok()?
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    /// Playwright has no such field, and ignores it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_storage: Vec<Item>,
    /// Each database with its stores, indexes and records. Only the content script looks into them.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<Value>,
}

impl OriginStorage {
    pub fn is_empty(&self) -> bool {
        self.local_storage.is_empty() && self.session_storage.is_empty() && self.databases.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl StorageState {
    pub fn read(value: Value) -> Result<Self, Error> {
        let invalid = |message: String| Error::new(Code::InvalidRequest, message);
        if value["cookies"].is_null() && value["origins"].is_null() {
            return Err(invalid("It has neither cookies nor origins. It should be a Playwright storage state.".into()));
        }
        let fields = value.as_object().into_iter().flatten().filter(|(_, field)| !field.is_null());
        let fields = fields.map(|(name, field)| (name.clone(), field.clone())).collect();
        let mut state: Self = json::typed(fields, Code::InvalidRequest)?;
        for OriginStorage { origin, .. } in &mut state.origins {
            *origin = address::origin(origin)
                .ok_or_else(|| invalid(format!("{origin:?} is not an http or https origin.")))?;
        }
        Ok(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partitioned_session_cookie_goes_to_chrome_and_back() {
        let partition = json!({ "topLevelSite": "https://shop.example", "hasCrossSiteAncestor": false });
        let given =
            json!({ "name": "id", "value": "7", "domain": "pay.example", "expires": -1, "partitionKey": partition });
        let cookie = Cookie::from_chrome(given).unwrap();
        assert_eq!(json!(cookie)["partitionKey"], "https://shop.example");
        let sent = cookie.for_chrome();
        assert_eq!((&sent["partitionKey"], sent.get("expires")), (&partition, None));
    }
}
