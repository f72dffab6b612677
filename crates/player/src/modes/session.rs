//! Sets an origin's session aside, and puts it back.

use crate::Player;
use crate::driver::Cookies;
use reenact_model::{Error, address};
use reenact_protocol::page::Stored;
use reenact_protocol::request;

/// The cookies and storage that a security test sets aside. Never persisted.
#[derive(Default)]
pub struct Session {
    cookies: Cookies,
    storage: Stored,
}

/// Gives the origin this session, and returns the one that it had. A cookie may be for only some of `addresses`.
pub async fn swap(player: &Player, origin: &str, addresses: &[String], new: Session) -> Result<Session, Error> {
    let frame = player.open_empty_page(origin).await?;
    let own = addresses.iter().filter(|page| address::origin(page).as_deref() == Some(origin));
    let addresses: Vec<&str> = own.map(String::as_str).chain([origin]).collect();
    let storage = player.driver.call_or_inject(frame, request::SwapStorage(new.storage)).await?;
    Ok(Session { cookies: player.driver.swap_cookies(frame.tab, &addresses, new.cookies).await?, storage })
}
