//! Dragging, whether the page follows the pointer itself or uses the browser's drag and drop.

use crate::Player;
use crate::driver::PointerAction;
use crate::elements::Purpose;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::Drag;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Landing};

const MOVES: u32 = 10;
/// Pages take a drag to have begun only after a small move.
const NUDGE_PX: f64 = 8.0;
/// Sortable lists look where the pointer is on a timer, so it has to rest before it lets go.
const REST_MS: u32 = 120;

const OUTSIDE: Point = Point { x: -1.0, y: -1.0 };

fn towards(from: Point, to: Point, share: f64) -> Point {
    Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }
}

impl Player {
    pub(crate) async fn drag(&self, element: &Element, drag: &Drag) -> Result<(), Error> {
        // Once the button is down, letting go anywhere would be a drop.
        if let Some(to) = &drag.to {
            self.wait_for_element(to, Purpose::Destination(Actionability::Attached)).await?;
        }
        self.pointer(PointerAction::PrepareDrag { modifiers: drag.modifiers.clone() }).await?;
        let start = match self.grab(element, drag).await {
            Ok(start) => start,
            Err(error) => {
                return self.pointer(PointerAction::EndDrag { at: OUTSIDE, drop: false }).await.and(Err(error));
            }
        };
        if drag.hold_ms > 0 {
            self.driver.sleep(drag.hold_ms).await;
        }
        let carried = self.carry(start, drag).await;
        self.step.acted.set(carried.is_ok());
        let at = *carried.as_ref().unwrap_or(&start);
        self.pointer(PointerAction::EndDrag { at, drop: carried.is_ok() }).await?;
        carried.map(drop)
    }

    /// Presses the button on an element, again if something else came under the pointer. Returns where.
    async fn grab(&self, element: &Element, drag: &Drag) -> Result<Point, Error> {
        let need = Actionability::Pointer { offset: drag.offset, enabled: false };
        let aim = async || {
            let handle = self.ready_element(element, need).await?;
            Ok((handle.frame, self.aim(&handle, need, &drag.modifiers).await?))
        };
        loop {
            let (frame, point) = self.retrying(&aim).await?;
            self.pointer(PointerAction::Down(point)).await?;
            if self.landing(frame).await != Landing::Blocked {
                return Ok(point);
            }
            self.pointer(PointerAction::UpOutside).await?;
        }
    }

    /// Moves with the button down, and returns where it ended.
    async fn carry(&self, start: Point, drag: &Drag) -> Result<Point, Error> {
        let destination = async |scroll| -> Result<Option<Point>, Error> {
            let Some(to) = &drag.to else { return Ok(Some(start.plus(drag.to_offset.unwrap_or_default()))) };
            let need = Actionability::Drop { offset: drag.to_offset, scroll };
            Ok(self.wait_for_element(to, Purpose::Destination(need)).await?.point)
        };
        // Measured before the drag moves things about, as it was when recorded.
        let in_view = destination(false).await?;
        let mut way: Vec<Point> = drag.via.iter().map(|point| start.plus(*point)).collect();
        if way.is_empty() {
            let heading = in_view.unwrap_or(start.plus(Point { x: 0.0, y: NUDGE_PX }));
            way.push(towards(start, heading, (NUDGE_PX / start.distance(heading)).min(1.0)));
        }
        for point in &way {
            self.pointer(PointerAction::DragTo(*point)).await?;
        }
        let out_of_view = || Error::new(Code::ElementNotReady, "The place to drop it cannot be scrolled into view.");
        let end = match in_view {
            Some(end) => end,
            None => destination(true).await?.ok_or_else(out_of_view)?,
        };
        let from = way.last().copied().unwrap_or(start);
        for share in (1..=MOVES).filter(|_| drag.via.is_empty()).map(|made| f64::from(made) / f64::from(MOVES)) {
            self.pointer(PointerAction::DragTo(towards(from, end, share))).await?;
        }
        self.driver.sleep(REST_MS).await;
        self.pointer(PointerAction::DragTo(end)).await.map(|()| end)
    }
}
