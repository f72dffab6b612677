//! URLs: which can be recorded, and how a test stores and resolves them.

use crate::{Code, Error};
use url::{Position, Url};

fn web(address: &str) -> Option<Url> {
    Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The origin of an http or https address.
pub fn origin(address: &str) -> Option<String> {
    web(address).map(|url| url.origin().ascii_serialization())
}

/// An address without its query and fragment, which often hold tokens.
pub fn without_query(address: &str) -> &str {
    address.split(['?', '#']).next().unwrap_or(address)
}

/// An address's path, without its query and fragment.
pub fn path(address: &str) -> Option<String> {
    web(address).map(|url| url.path().to_owned())
}

/// Whether two addresses are on one site: under one domain, on one IP address, or both on this machine.
pub fn is_same_site(a: &str, b: &str) -> bool {
    let site = |address: &str| match web(address)?.host()? {
        url::Host::Domain(name) if name != "localhost" && !name.ends_with(".localhost") => {
            Some(name.rsplit('.').take(2).collect::<Vec<_>>().join("."))
        }
        url::Host::Ipv4(ip) if !ip.is_loopback() => Some(ip.to_string()),
        url::Host::Ipv6(ip) if !ip.is_loopback() => Some(ip.to_string()),
        _ => Some("localhost".to_owned()),
    };
    site(a).is_some_and(|own| site(b) == Some(own))
}

/// Says why Reenact cannot work on the page at this address, if it cannot.
pub fn check_page(address: &str) -> Result<(), Error> {
    let reason = match web(address) {
        Some(url) if is_store(&url) => "Chrome lets no extension run on the Web Store.",
        Some(_) => return Ok(()),
        None => match address.split(':').next().unwrap_or_default() {
            "" | "about" => "This tab is empty.",
            "file" => "Reenact works on http and https pages, not on local files. Serve the folder from localhost.",
            "chrome-extension" => "Chrome lets no extension record an extension's pages.",
            "chrome" | "edge" | "devtools" | "view-source" | "chrome-error" | "chrome-untrusted" => {
                "Chrome lets no extension run on the browser's own pages, such as chrome:// and the new tab page."
            }
            _ => "Reenact works on http and https pages only.",
        },
    };
    Err(Error::new(Code::PageOffLimits, format!("{reason} Open your app in this tab and try again.")))
}

fn is_store(url: &Url) -> bool {
    match url.host_str() {
        Some("chromewebstore.google.com") => true,
        Some("chrome.google.com") => url.path().starts_with("/webstore"),
        Some("microsoftedge.microsoft.com") => url.path().starts_with("/addons"),
        _ => false,
    }
}

/// How a test stores an address: relative if it is on the base's origin, and never with credentials.
pub fn relative(address: &str, base: Option<&str>) -> String {
    let Some(url) = web(address) else { return address.to_owned() };
    let (own_origin, rest) = (url.origin().ascii_serialization(), &url[Position::BeforePath..]);
    // A path that starts with two slashes would be read back as a host.
    if base.and_then(origin).as_ref() == Some(&own_origin) && !rest.starts_with("//") {
        rest.to_owned()
    } else {
        own_origin + rest
    }
}

/// The same for an address that may hold variables, which parsing would spoil.
pub fn relative_text(template: &str, base: Option<&str>) -> String {
    let rest = base.and_then(origin).and_then(|origin| template.strip_prefix(&origin).map(str::to_owned));
    rest.filter(|rest| rest.starts_with('/') && !rest.starts_with("//")).unwrap_or_else(|| template.to_owned())
}

/// The address that a `navigate` step opens.
pub fn resolve(path: &str, base: Option<&str>) -> Result<String, Error> {
    let fail = |message: String| Err(Error::new(Code::NavigationFailed, message));
    match Url::options().base_url(base.and_then(web).as_ref()).parse(path) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.into()),
        Ok(url) => fail(format!("Only http and https addresses are opened, not {}:.", url.scheme())),
        Err(url::ParseError::RelativeUrlWithoutBase) => {
            fail(format!("\"{path}\" is relative, and the test has no base URL. Give it one."))
        }
        Err(error) => fail(format!("\"{path}\" is not an address: {error}.")),
    }
}

/// Encodes text so that it stays one value in a query.
pub fn encode(value: &str) -> String {
    url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>().replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_reason_a_page_is_off_limits() {
        let reason = |address| check_page(address).unwrap_err().message;
        assert!(reason("chrome://settings").contains("browser's own pages"));
        assert!(reason("https://chromewebstore.google.com/detail/x").contains("Web Store"));
        assert!(reason("file:///a.html").contains("local files"));
        assert!(check_page("https://chrome.google.com/other").is_ok());
    }

    #[test]
    fn stored_addresses_resolve_to_what_was_visited() {
        let base = Some("http://app.test:8000");
        assert_eq!(relative("http://kim:pw@app.test:8000/a?b#c", base), "/a?b#c");
        for address in ["http://app.test:8000/a?b#c", "http://app.test:8000//x/y", "https://other.test/"] {
            assert_eq!(resolve(&relative(address, base), base).unwrap(), address);
        }
    }

    #[test]
    fn opens_only_web_addresses() {
        assert!(resolve("javascript:alert(1)", Some("http://app.test")).is_err());
        assert!(resolve("/login", None).unwrap_err().message.contains("base URL"));
    }
}
