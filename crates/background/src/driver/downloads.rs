//! What a run's pages have downloaded.

use super::session::{self, command};
use reenact_chrome::downloads;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_player::driver::{Download, DownloadState};
use serde_json::json;

/// Runs on an input that is in no document, in a world that the page cannot see.
const HAS_TEXT: &str = "async function (text) { return (await this.files[0].text()).includes(text); }";

/// "report (2).csv" without the number.
fn unnumbered(name: &str) -> String {
    let without = |(at, _): (usize, &str)| {
        let (number, rest) = name[at + 2..].split_once(')')?;
        let is_chromes = number.parse::<u8>().is_ok() && (rest.is_empty() || rest.starts_with('.'));
        is_chromes.then(|| format!("{}{rest}", &name[..at]))
    };
    name.rmatch_indices(" (").find_map(without).unwrap_or_else(|| name.to_owned())
}

pub async fn last(since: Timestamp, url: Option<&str>) -> Option<Download> {
    let is_meant = |download: &downloads::Download| {
        download.by_extension_id.is_none()
            && url.is_none_or(|url| [&download.url, &download.final_url].iter().any(|own| *own == url))
    };
    let download = downloads::started_after(since).await.ok()?.into_iter().find(is_meant)?;
    let state = match download.state.as_str() {
        "complete" => DownloadState::Complete,
        "in_progress" => DownloadState::UnderWay,
        _ => DownloadState::Failed(download.error.unwrap_or_default()),
    };
    let name = unnumbered(download.filename.rsplit(['/', '\\']).next().unwrap_or_default());
    Some(Download { name, path: download.filename, state })
}

/// An extension reads a file on the disk only by way of a file input.
pub async fn contains(tab: TabId, path: &str, text: &str) -> Result<bool, Error> {
    let frame = session::with(tab, |session| session.main_frame.clone());
    let world =
        command(tab, "Page.createIsolatedWorld", json!({ "frameId": frame })).await?["executionContextId"].take();
    let make_input =
        "Object.assign(document.createElementNS('http://www.w3.org/1999/xhtml', 'input'), { type: 'file' })";
    let mut made = command(tab, "Runtime.evaluate", json!({ "expression": make_input, "contextId": world })).await?;
    let input = made["result"]["objectId"].take();
    command(tab, "DOM.setFileInputFiles", json!({ "objectId": input, "files": [path] })).await.map_err(|_| {
        let advice =
            "To look into a download, turn on \"Allow access to file URLs\" for Reenact in chrome://extensions.";
        Error::new(Code::Unsupported, advice)
    })?;
    let call = json!({ "objectId": input, "functionDeclaration": HAS_TEXT, "arguments": [{ "value": text }], "awaitPromise": true });
    let answer = command(tab, "Runtime.callFunctionOn", call).await?["result"]["value"].as_bool();
    answer.ok_or_else(|| Error::new(Code::Browser, "The downloaded file could not be read."))
}

#[cfg(test)]
mod tests {
    use super::unnumbered;

    #[test]
    fn a_name_loses_only_the_number_that_chrome_adds() {
        let names = ["a (1).csv", "a (2).tar.gz", "a (3)", "a (2031).csv", "a (1) b.csv", "a (b).csv"];
        assert_eq!(names.map(unnumbered), ["a.csv", "a.tar.gz", "a", "a (2031).csv", "a (1) b.csv", "a (b).csv"]);
    }
}
