//! Sets an origin's session aside, and puts it back.

use crate::Player;
use crate::driver::Cookies;
use crate::routes::Route;
use reenact_model::{Error, address};
use reenact_protocol::page::{Frame, Stored};
use reenact_protocol::request;

/// The cookies and storage that a security test sets aside. Never persisted.
#[derive(Default)]
pub struct Session {
    cookies: Cookies,
    storage: Stored,
}

/// Gives the origin this session, and returns the one that it had. A cookie may be for only some of `addresses`.
pub async fn swap(player: &Player, origin: &str, addresses: &[String], new: Session) -> Result<Session, Error> {
    let tab = player.tab();
    player.restart_clock();
    player.with_tab(|tab| tab.dialog = None);
    // On an empty page of the origin, where the app cannot write its token back.
    player.add_route(Route::BlankPages).await?;
    let arrived = player.navigate(&format!("{origin}/?reenact-empty-page")).await;
    player.remove_route(tab, &Route::BlankPages).await;
    arrived?;
    let own = addresses.iter().filter(|page| address::origin(page).as_deref() == Some(origin));
    let addresses: Vec<&str> = own.map(String::as_str).chain([origin]).collect();
    let storage = player.driver.call_or_inject(Frame::top(tab), request::SwapStorage(new.storage)).await?;
    Ok(Session { cookies: player.driver.swap_cookies(tab, &addresses, new.cookies).await?, storage })
}
