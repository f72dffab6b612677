//! A picture of the page, with secrets hidden, and for an agent the frames that are not shared.

use super::Player;
use super::stage::Runner;
use crate::agent::reading::{Sight, not_shared};
use crate::frames::{self, Frame, PATIENCE_MS};
use reenact_agent::command::ImageFormat;
use reenact_chrome::global::within;
use reenact_model::{Code, Error};
use reenact_player::plan::Plan;
use reenact_protocol::page::ToPage;
use serde_json::json;

const SCREENSHOT_MS: u32 = 10_000;

/// For `captureScreenshot`.
pub async fn photograph(
    runner: Runner,
    tab: i32,
    sight: &Sight,
    format: ImageFormat,
    quality: Option<u8>,
) -> Result<String, Error> {
    let player = Player::new(runner, Plan::default(), sight.ranking.clone());
    player.enter_tab(0, tab).await?;
    take(&player, Some(sight), format, quality).await
}

/// As a data URL. It fails if anything that has to be hidden cannot be.
pub(super) async fn take(
    player: &Player,
    sight: Option<&Sight>,
    format: ImageFormat,
    quality: Option<u8>,
) -> Result<String, Error> {
    let tab = player.tab.get();
    let unfit = || Error::new(Code::Browser, "No screenshot could be taken: the page does not answer.");
    if super::stage::dialog_in(tab).is_some() {
        return Err(unfit());
    }
    let secrets =
        player.plan.secrets.distinctive().chain(sight.into_iter().flat_map(|sight| sight.secrets.distinctive()));
    let conceal = ToPage::Conceal(Some(secrets.map(|(_, secret)| secret.expose().to_owned()).collect()));
    let shooting = async {
        let before = frames::origins(tab).await;
        for (frame, origin) in &before {
            let is_hidden = sight.zip(origin.as_ref()).is_some_and(|(sight, origin)| !sight.sees(tab, origin));
            if is_hidden && *frame == Frame::top(tab) {
                return Err(not_shared());
            }
            match within(PATIENCE_MS, frame.ask::<()>(if is_hidden { &ToPage::Veil } else { &conceal }))
                .await
                .ok_or_else(unfit)?
            {
                Err(_) if is_hidden => {
                    return Err(Error::new(
                        Code::Forbidden,
                        "The page has a frame that is not shared, and cannot be hidden.",
                    ));
                }
                // A frame that no script can enter shows nothing that was typed.
                _ => {}
            }
        }
        let mut request = json!({ "format": format });
        if let Some(quality) = quality.filter(|_| format == ImageFormat::Jpeg) {
            request["quality"] = quality.into();
        }
        let shot = player.cdp("Page.captureScreenshot", request).await?;
        if sight.is_some() && frames::origins(tab).await != before {
            return Err(Error::new(
                Code::ElementNotReady,
                "The page's frames changed during the screenshot. Try again.",
            ));
        }
        Ok(format!(
            "data:image/{};base64,{}",
            json!(format).as_str().unwrap_or_default(),
            shot["data"].as_str().ok_or_else(unfit)?
        ))
    };
    let shot = within(SCREENSHOT_MS, shooting).await.unwrap_or_else(|| Err(unfit()));
    frames::tell_all::<()>(tab, &ToPage::Conceal(None)).await;
    shot
}
