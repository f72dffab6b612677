//! Times as text.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use reenact_model::time::Timestamp;

pub fn rfc3339(time: Timestamp) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time.0 as i64).unwrap_or_default())
}

/// Reads RFC 3339 leniently. A time without an offset is taken as UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    let naive = || Offset::UTC.to_timestamp(text.trim().parse::<DateTime>().ok()?).ok();
    text.trim().parse::<jiff::Timestamp>().ok().or_else(naive).map(|time| Timestamp(time.as_millisecond() as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_written_strictly_and_read_leniently() {
        assert_eq!(rfc3339(Timestamp(1_620_000_001_000.0)), "2021-05-03T00:00:01.000Z");
        for text in ["2021-05-03T00:00:01Z", "2021-05-03 02:00:01+02:00", "2021-05-03T00:00:01.000000"] {
            assert_eq!(parse(text), Some(Timestamp(1_620_000_001_000.0)), "{text}");
        }
        assert_eq!(parse("yesterday"), None);
    }
}
