//! Files on the person's disk: choosing them, and saving text as one.

use js_sys::Array;
use leptos::prelude::*;
use reenact_model::{Code, Error};
use wasm_bindgen::JsCast;
use web_sys::{Blob, File, HtmlAnchorElement, HtmlInputElement, Url};

/// A backup holds a whole library, so it may be larger than a test. It still has to fit into memory twice.
pub const MAX_BACKUP_BYTES: usize = 1024 * 1024 * 1024;

fn check_size(file: &File, limit: usize) -> Result<(), Error> {
    let too_large = || Error::new(Code::LimitExceeded, format!("It is larger than the limit of {} MiB.", limit >> 20));
    if file.size() > limit as f64 { Err(too_large()) } else { Ok(()) }
}

fn unreadable(error: gloo_file::FileReadError) -> Error {
    Error::new(Code::Browser, format!("It could not be read: {error}"))
}

pub async fn read(file: &File, limit: usize) -> Result<String, Error> {
    check_size(file, limit)?;
    let text = gloo_file::futures::read_as_text(&gloo_file::File::from(file.clone())).await.map_err(unreadable)?;
    // The reader puts a replacement character, of three bytes, for each byte that is no text.
    let has_replacements = text.contains(char::REPLACEMENT_CHARACTER) && text.len() as f64 > file.size();
    if has_replacements || text.contains('\0') {
        return Err(Error::new(Code::InvalidTest, "It is not UTF-8 or UTF-16 text. Save it as UTF-8."));
    }
    Ok(text)
}

pub async fn read_base64(file: &File, limit: usize) -> Result<String, Error> {
    check_size(file, limit)?;
    let address =
        gloo_file::futures::read_as_data_url(&gloo_file::File::from(file.clone())).await.map_err(unreadable)?;
    Ok(address.rsplit_once(',').map_or("", |(_, content)| content).to_owned())
}

/// `parts` are strings, which the browser joins.
pub fn address_of(parts: &Array) -> Option<String> {
    Url::create_object_url_with_blob(&Blob::new_with_str_sequence(parts).ok()?).ok()
}

pub fn save(name: &str, parts: &Array) -> Option<()> {
    let link: HtmlAnchorElement = document().create_element("a").ok()?.unchecked_into();
    link.set_href(&address_of(parts)?);
    link.set_download(name);
    link.click();
    Some(())
}

/// A file input that looks like a button.
#[component]
pub fn Chooser(label: &'static str, accept: &'static str, chosen: impl Fn(Vec<File>) + 'static) -> impl IntoView {
    let changed = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let files = input.files().map(|list| (0..list.length()).filter_map(|at| list.get(at)).collect());
        // Or choosing the same file again would go unnoticed.
        input.set_value("");
        chosen(files.unwrap_or_default());
    };
    view! {
        <label class="button">
            {label}<input type="file" class="unseen" accept=accept multiple on:change=changed />
        </label>
    }
}
