//! The content of a file that the person has chosen, or that is in a folder of theirs.

use reenact_model::{Code, Error};
pub use web_sys::File;

fn check_size(file: &File, limit: usize) -> Result<(), Error> {
    let too_large = || Error::new(Code::LimitExceeded, format!("It is larger than the limit of {} MiB.", limit >> 20));
    if file.size() > limit as f64 { Err(too_large()) } else { Ok(()) }
}

fn unreadable(error: gloo_file::FileReadError) -> Error {
    Error::new(Code::Browser, format!("It could not be read: {error}"))
}

pub async fn read_text(file: &File, limit: usize) -> Result<String, Error> {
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
