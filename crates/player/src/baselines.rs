//! The `outline` and `screenshot` assertions, which compare the page or an element with a baseline.

use crate::Player;
use crate::actions::invalid;
use crate::assertions::unmet;
use crate::elements::Purpose;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reenact_model::format::ImageFormat;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, AssertionType};
use reenact_model::text::shorten;
use reenact_model::variable::{self, spelling::Syntax};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Frame};
use reenact_protocol::request;

/// How far a colour's part may be off, of 255, and how many pixels may be further off. That allows for smoothing.
const COLOUR_TOLERANCE: u8 = 40;
const PIXEL_TOLERANCE: usize = 3;
/// Longer than the outline of the last step's element shows.
const BETWEEN_LOOKS_MS: u32 = 450;
/// A shorter value is in an outline by chance.
const SHORTEST_VALUE: usize = 3;

struct Picture {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(bytes);
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok().filter(|reader| reader.output_buffer_size() <= 1 << 28)?;
        let mut data = vec![0; reader.output_buffer_size()];
        let frame = reader.next_frame(&mut data).ok()?;
        let colour =
            |pixel: &[u8]| if let [red, green, blue, ..] = *pixel { [red, green, blue] } else { [pixel[0]; 3] };
        let pixels = data.chunks_exact(frame.color_type.samples()).map(colour).collect();
        Some(Self { width: frame.width as usize, height: frame.height as usize, pixels })
    }

    fn encode(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().ok()?.write_image_data(self.pixels.as_flattened()).ok()?;
        Some(bytes)
    }

    /// `None` unless all of that part is in the picture.
    fn crop(&self, corner: Point, size: Point, scale: f64) -> Option<Self> {
        let [left, top, width, height] =
            [corner.x, corner.y, size.x, size.y].map(|length| (length * scale).round() as usize);
        let fits = corner.x.min(corner.y) > -1.0 && left + width <= self.width + 1 && top + height <= self.height + 1;
        let (width, height) = (width.min(self.width.checked_sub(left)?), height.min(self.height.checked_sub(top)?));
        let rows = self.pixels.chunks(self.width).skip(top).take(height);
        let pixels = rows.flat_map(|row| &row[left..left + width]).copied().collect();
        (fits && width * height > 0).then_some(Self { width, height, pixels })
    }

    fn difference(&self, baseline: &Self) -> Option<String> {
        if (self.width, self.height) != (baseline.width, baseline.height) {
            return Some(format!(
                "It is {} by {} pixels, and its baseline {} by {}.",
                self.width, self.height, baseline.width, baseline.height
            ));
        }
        let differs = |(a, b): &(&[u8; 3], &[u8; 3])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > COLOUR_TOLERANCE);
        let count = self.pixels.iter().zip(&baseline.pixels).filter(differs).count();
        (count > PIXEL_TOLERANCE).then(|| format!("{count} pixels differ."))
    }
}

/// How what was seen differs from the baseline, if it does.
fn difference(kind: AssertionType, seen: &[u8], baseline: &[u8]) -> Result<Option<String>, Error> {
    if kind == AssertionType::Screenshot {
        let [seen, baseline] = [seen, baseline].map(Picture::decode);
        return seen
            .zip(baseline)
            .map(|(seen, baseline)| seen.difference(&baseline))
            .ok_or_else(|| invalid("Its baseline is no PNG."));
    }
    let [seen, baseline] = [seen, baseline].map(String::from_utf8_lossy);
    let [seen, baseline] = [&seen, &baseline]
        .map(|text| text.trim_start_matches('\u{feff}').trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    let Some(at) = (0..seen.len().max(baseline.len())).find(|at| seen.get(*at) != baseline.get(*at)) else {
        return Ok(None);
    };
    let [now, then] =
        [&seen, &baseline].map(|lines| lines.get(at).map_or("nothing".into(), |line| shorten(line.trim(), 200)));
    Ok(Some(format!("Line {} is {now}, and in its baseline {then}.", at + 1)))
}

impl Player {
    async fn outline_of(&self, element: Option<&Element>) -> Result<Vec<u8>, Error> {
        let frame = match element {
            Some(element) => self.wait_for_element(element, Purpose::Use(Actionability::Visible)).await?.frame,
            None => Frame::top(self.tab()),
        };
        let lines = self.driver.call_or_inject(frame, request::Lines { held: element.is_some() }).await?;
        let mut text = variable::escape(
            &lines.iter().map(|line| line.write(&str::to_owned, &self.plan.secrets) + "\n").collect::<String>(),
        );
        let scope = self.scope.borrow();
        for known in
            scope.known(scope.made_values().into_keys()).iter().filter(|known| known.text.len() >= SHORTEST_VALUE)
        {
            known.put_in(&mut text, Syntax::Text);
        }
        Ok(text.into_bytes())
    }

    async fn picture_of(&self, element: Option<&Element>) -> Result<Vec<u8>, Error> {
        let mut part = None;
        if let Some(element) = element {
            let frame = self.wait_for_element(element, Purpose::Use(Actionability::Visible)).await?.frame;
            let size = self.driver.call(frame, request::Size).await?;
            let at = async |offset, scroll| {
                self.wait_for_element(
                    element,
                    Purpose::Destination(Actionability::Drop { offset: Some(offset), scroll }),
                )
                .await
            };
            at(size, true).await?;
            part = Some((at(Point { x: -size.x, y: -size.y }, true).await?.point.unwrap_or_default(), size));
        }
        let address = self.screenshot(ImageFormat::Png, None).await?;
        let garbled = || Error::new(Code::Browser, "Chrome gave no picture.");
        let whole = address.split_once(',').and_then(|(_, data)| BASE64.decode(data).ok()).ok_or_else(garbled)?;
        let Some((corner, size)) = part else { return Ok(whole) };
        let picture = Picture::decode(&whole).ok_or_else(garbled)?;
        let viewport = self.driver.call_or_inject(Frame::top(self.tab()), request::Facts).await?.viewport;
        let cropped = picture.crop(corner, size, picture.width as f64 / f64::from(viewport.width));
        cropped.ok_or_else(|| unmet("It does not fit into the window."))?.encode().ok_or_else(garbled)
    }

    pub(crate) async fn assert_baseline(&self, check: &Assertion, element: Option<&Element>) -> Result<(), Error> {
        let content = check.baseline.as_ref().and_then(|baseline| baseline.content.as_deref());
        let baseline = content
            .map(|content| BASE64.decode(content))
            .transpose()
            .map_err(|_| invalid("Its baseline is not base64."))?;
        let updates = self.options.updates_baselines && !check.not;
        let mut last: Option<Vec<u8>> = None;
        loop {
            let seen = if check.kind == AssertionType::Outline {
                self.outline_of(element).await?
            } else {
                self.picture_of(element).await?
            };
            let verdict =
                match baseline.as_deref().map(|baseline| difference(check.kind, &seen, baseline)).transpose()? {
                    Some(difference) if difference.is_some() == check.not => return Ok(()),
                    Some(difference) => unmet(difference.unwrap_or("It is as its baseline.".into())),
                    None => {
                        unmet("It has no baseline. Accept this one in the side panel, or run with --update-baselines.")
                    }
                };
            let is_still = last.as_deref().is_some_and(|last| difference(check.kind, &seen, last) == Ok(None));
            if self.now() >= self.deadline() || (is_still && (updates || baseline.is_none())) {
                let is_offered = !check.not && (updates || self.options.screenshot_on_failure);
                self.step.baseline_seen.replace(is_offered.then(|| BASE64.encode(&seen)));
                return if updates && is_still {
                    Ok(())
                } else if updates {
                    Err(unmet("It keeps changing."))
                } else {
                    Err(verdict)
                };
            }
            last = Some(seen);
            self.driver.sleep(BETWEEN_LOOKS_MS).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(dark_pixels: usize, shade: u8) -> Vec<u8> {
        let pixels = (0..100).map(|at| if at < dark_pixels { [0; 3] } else { [shade; 3] }).collect();
        Picture { width: 10, height: 10, pixels }.encode().unwrap()
    }

    #[test]
    fn smoothing_is_no_difference_and_a_few_dark_pixels_are() {
        let against_white = |seen: Vec<u8>| difference(AssertionType::Screenshot, &seen, &png(0, 255)).unwrap();
        assert_eq!([png(3, 230), png(4, 255)].map(against_white), [None, Some("4 pixels differ.".into())]);
        assert!(difference(AssertionType::Screenshot, &png(0, 0), b"text").is_err());
    }

    #[test]
    fn an_outline_is_compared_by_lines_however_its_file_was_saved() {
        let against = |baseline: &str| difference(AssertionType::Outline, b"a\n b\n", baseline.as_bytes()).unwrap();
        assert_eq!(
            ["\u{feff}a\r\n b", "a\n"].map(against),
            [None, Some("Line 2 is b, and in its baseline nothing.".into())]
        );
    }
}
