//! Takes a picture of a tab's viewport, its whole page or a part.

use super::session::command;
use reenact_model::format::ImageFormat;
use reenact_model::id::TabId;
use reenact_model::{Code, Error};
use reenact_player::driver::{Area, Shot};
use serde_json::{Value, json};

/// Models refuse a larger picture. A wider one is scaled down, and a taller one is cut.
const WIDEST: f64 = 2000.0;
const TALLEST: f64 = 8000.0;

async fn clip(tab: TabId, area: Area) -> Result<Value, Error> {
    let window = json!({ "expression": "[innerWidth, innerHeight, devicePixelRatio]", "returnByValue": true });
    let (metrics, window) =
        futures::try_join!(command(tab, "Page.getLayoutMetrics", json!({})), command(tab, "Runtime.evaluate", window))?;
    let number = |value: &Value| value.as_f64().unwrap_or(1.0);
    let (view, page, window) = (&metrics["cssVisualViewport"], &metrics["cssContentSize"], &window["result"]["value"]);
    let (left, top) = (number(&view["pageX"]), number(&view["pageY"]));
    let [x, y, width, height] = match area {
        Area::Screen | Area::Viewport => [left, top, number(&window[0]), number(&window[1])],
        Area::Page => [0.0, 0.0, number(&page["width"]), number(&page["height"])],
        Area::Part { centre, size } => [left + centre.x - size.x / 2.0, top + centre.y - size.y / 2.0, size.x, size.y],
    };
    let (shrink, zoom) = ((WIDEST / width).min(1.0), number(&view["zoom"]));
    let [x, y, width, height] = [x, y, width.max(1.0), height.clamp(1.0, TALLEST / shrink)].map(|length| length * zoom);
    Ok(json!({ "x": x, "y": y, "width": width, "height": height, "scale": shrink / number(&window[2]) }))
}

pub async fn take(tab: TabId, Shot { format, quality, area }: Shot) -> Result<String, Error> {
    let mut request = json!({ "format": format });
    if let Some(quality) = quality.filter(|_| format == ImageFormat::Jpeg) {
        request["quality"] = quality.into();
    }
    if area != Area::Screen {
        request["clip"] = clip(tab, area).await?;
        request["captureBeyondViewport"] = (area != Area::Viewport).into();
    }
    let picture = command(tab, "Page.captureScreenshot", request).await?["data"].as_str().map(str::to_owned);
    picture.ok_or_else(|| Error::new(Code::Browser, "Chrome gave no picture."))
}
