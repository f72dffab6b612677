//! When each tab last came to another document or address.

use reenact_chrome::web_navigation::Navigation;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use std::cell::RefCell;
use std::collections::HashMap;

struct Arrival {
    time: Timestamp,
    address: String,
}

thread_local!(static LATEST: RefCell<HashMap<TabId, Arrival>> = RefCell::default());

pub fn has_navigated_since(tab: TabId, time: Timestamp) -> bool {
    LATEST.with_borrow(|latest| latest.get(&tab).is_some_and(|arrival| arrival.time > time))
}

/// Returns whether the tab has left its page. Pages call `replaceState` with the address that they have, to keep a
/// scroll position for example.
pub fn note(event: &Navigation, new_document: bool) -> bool {
    LATEST.with_borrow_mut(|latest| {
        let has_left = new_document || latest.get(&event.tab_id).is_none_or(|arrival| arrival.address != event.url);
        if has_left {
            latest.insert(event.tab_id, Arrival { time: event.time_stamp, address: event.url.clone() });
        }
        has_left
    })
}

pub fn forget(tab: TabId) {
    LATEST.with_borrow_mut(|latest| latest.remove(&tab));
}
