//! Dragging, whether the page follows the pointer itself or uses the browser's drag and drop.

use super::seek::Purpose;
use super::{Player, stage};
use reenact_chrome::global::sleep;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::Drag;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Need, ToPage};
use serde_json::json;

const MOVES: u32 = 10;
/// Pixels. Pages take a drag to have begun only after a small move.
const NUDGE: f64 = 8.0;
/// Sortable lists look where the pointer is on a timer, so it has to rest before it lets go.
const REST_MS: u32 = 120;

fn towards(from: Point, to: Point, share: f64) -> Point {
    Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }
}

impl Player {
    pub(super) async fn drag(&self, element: &Element, drag: &Drag) -> Result<(), Error> {
        // Once the button is down, letting go anywhere would be a drop.
        if let Some(to) = &drag.to {
            self.seek(to, Purpose::Destination(Need::Attached)).await?;
        }
        self.cdp("Input.setInterceptDrags", json!({ "enabled": true })).await?;
        stage::with_tab(self.tab.get(), |state| state.drag = None);
        let start = loop {
            let (spot, start) = self.aim(element, Need::Pointer { offset: drag.offset, enabled: false }, &[]).await?;
            self.mouse("mousePressed", start, json!({ "button": "left", "buttons": 1, "clickCount": 1 })).await?;
            if spot.frame.tell(&ToPage::Landed).await.unwrap_or(true) {
                break start;
            }
            self.mouse("mouseReleased", Point { x: -1.0, y: -1.0 }, json!({ "button": "left", "clickCount": 1 }))
                .await?;
        };
        let mut native = false;
        let carried = self.carry(start, drag, &mut native).await;
        let data = stage::with_tab(self.tab.get(), |state| state.drag.take());
        let end = *carried.as_ref().unwrap_or(&start);
        self.acted.set(carried.is_ok());
        if let Some(data) = data {
            let kind = if carried.is_ok() { "drop" } else { "dragCancel" };
            self.cdp("Input.dispatchDragEvent", json!({ "type": kind, "x": end.x, "y": end.y, "data": data })).await?;
        } else {
            self.mouse("mouseReleased", end, json!({ "button": "left", "clickCount": 1 })).await?;
        }
        self.cdp("Input.setInterceptDrags", json!({ "enabled": false })).await?;
        carried.map(drop)
    }

    /// Moves with the button down, and returns where it ended.
    async fn carry(&self, start: Point, drag: &Drag, native: &mut bool) -> Result<Point, Error> {
        let destination = async |scroll| match &drag.to {
            Some(to) => self
                .seek(to, Purpose::Destination(Need::Drop { offset: drag.to_offset, scroll }))
                .await
                .map(|spot| spot.point),
            None => Ok(Some(start.plus(drag.to_offset.unwrap_or_default()))),
        };
        // Measured before the drag moves things about, as it was when recorded.
        let in_view = destination(false).await?;
        let mut route: Vec<Point> = drag.via.iter().map(|point| start.plus(*point)).collect();
        if route.is_empty() {
            let heading = in_view.unwrap_or(start.plus(Point { x: 0.0, y: NUDGE }));
            route.push(towards(start, heading, (NUDGE / start.distance(heading)).min(1.0)));
        }
        for point in &route {
            self.drag_to(*point, native).await?;
        }
        let end = match in_view {
            Some(end) => end,
            None => destination(true).await?.ok_or_else(|| {
                Error::new(Code::ElementNotReady, "The place to drop it cannot be scrolled into view.")
            })?,
        };
        let from = route.last().copied().unwrap_or(start);
        for share in (1..=MOVES).filter(|_| drag.via.is_empty()).map(|made| f64::from(made) / f64::from(MOVES)) {
            self.drag_to(towards(from, end, share), native).await?;
        }
        sleep(REST_MS).await;
        self.drag_to(end, native).await.map(|()| end)
    }

    async fn drag_to(&self, point: Point, native: &mut bool) -> Result<(), Error> {
        let Some(data) = stage::with_tab(self.tab.get(), |state| state.drag.clone()) else {
            return self.mouse("mouseMoved", point, json!({ "button": "left", "buttons": 1 })).await;
        };
        let entering = (!std::mem::replace(native, true)).then_some("dragEnter");
        for kind in entering.into_iter().chain(["dragOver"]) {
            self.cdp("Input.dispatchDragEvent", json!({ "type": kind, "x": point.x, "y": point.y, "data": data }))
                .await?;
        }
        // Unlike a move of the mouse, this does not wait for a frame.
        sleep(16).await;
        Ok(())
    }
}
