//! The variables that Reenact gives values to: `{{$unique}}`, `{{$uuid}}`, `{{$today}}` and `{{$cookie:NAME}}`.

use jiff::Span;
use jiff::civil::Date;

pub const UNIQUE: &str = "$unique";
pub const ISO_DATE: &str = "YYYY-MM-DD";
const MOST_DAYS: i32 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin<'a> {
    /// The same through one run.
    Unique,
    /// Another at each use.
    Uuid,
    Today {
        days: i32,
        format: &'a str,
    },
    /// Only in a request, which gets the cookie of its own address.
    Cookie(&'a str),
}

impl<'a> Builtin<'a> {
    pub fn parse(name: &'a str) -> Result<Self, String> {
        let (head, argument) = name.split_once(':').map_or((name, None), |(head, argument)| (head, Some(argument)));
        let is_made_of = |text: &str, others: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
        };
        let days = head.strip_prefix("$today").and_then(|days| match days {
            "" => Some(0),
            _ => days.parse().ok().filter(|_| days.starts_with(['+', '-'])),
        });
        match (head, argument, days.filter(|days| (-MOST_DAYS..=MOST_DAYS).contains(days))) {
            (UNIQUE, None, _) => Ok(Self::Unique),
            ("$uuid", None, _) => Ok(Self::Uuid),
            ("$cookie", Some(cookie), _) if is_made_of(cookie, "_-.") => Ok(Self::Cookie(cookie)),
            (_, None, Some(days)) => Ok(Self::Today { days, format: ISO_DATE }),
            (_, Some(format), Some(days)) if is_date_format(format) => Ok(Self::Today { days, format }),
            (_, Some(_), Some(_)) => {
                Err("a date's format is made of YYYY, YY, MM, M, DD, D and . , / - or spaces".into())
            }
            _ => Err(format!(
                "there is no {}. Built in are $unique, $uuid, $today, $today+3, $today:DD.MM.YYYY and $cookie:NAME",
                super::reference(&crate::text::shorten(name, 40))
            )),
        }
    }
}

fn runs(format: &str) -> impl Iterator<Item = &[u8]> {
    format.as_bytes().chunk_by(|a, b| a == b)
}

fn is_date_format(format: &str) -> bool {
    let is_known =
        |run: &[u8]| matches!(run, b"YYYY" | b"YY" | b"MM" | b"M" | b"DD" | b"D") || b".,/- ".contains(&run[0]);
    !format.is_empty() && runs(format).all(is_known)
}

/// The date that is `days` after the ISO date `today`.
pub fn date(today: &str, days: i32, format: &str) -> Option<String> {
    let date = today.parse::<Date>().ok()?.checked_add(Span::new().try_days(days).ok()?).ok()?;
    let spell = |run: &[u8]| match run {
        b"YYYY" => format!("{:04}", date.year()),
        b"YY" => format!("{:02}", date.year() % 100),
        [b'M', ..] => format!("{:01$}", date.month(), run.len()),
        [b'D', ..] => format!("{:01$}", date.day(), run.len()),
        _ => String::from_utf8_lossy(run).into_owned(),
    };
    Some(runs(format).map(spell).collect())
}

/// A text with `{{$unique}}` in it, where that keeps it a name, a word or an e-mail address.
pub fn made_unique(text: &str) -> String {
    let has_spaces = text.contains(' ');
    let (start, end) = text.split_at(text.find('@').filter(|_| !has_spaces).unwrap_or(text.len()));
    let start = super::Part::Text(if has_spaces { format!("{start} ") } else { start.to_owned() });
    super::join(&[start, super::Part::Variable(UNIQUE.into()), super::Part::Text(end.to_owned())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_counted_in_days_and_written_in_its_format() {
        let on_leap_eve = |name| {
            let Ok(Builtin::Today { days, format }) = Builtin::parse(name) else { panic!("{name} is no date") };
            date("2028-02-28", days, format).unwrap()
        };
        let dates = ["$today", "$today+1", "$today-59:D.M.YY", "$today+2:MM/DD/YYYY"].map(on_leap_eve);
        assert_eq!(dates, ["2028-02-28", "2028-02-29", "31.12.27", "03/01/2028"]);
    }

    #[test]
    fn what_is_not_built_in_is_named() {
        for name in ["$uniqe", "$today3", "$today+9999999", "$today:MMM", "$today:", "$uuid:4", "$cookie", "$cookie:'"]
        {
            assert!(Builtin::parse(name).is_err(), "{name}");
        }
    }

    #[test]
    fn a_unique_text_stays_of_its_kind() {
        let texts = ["Alpha order", "kim", "kim@shop.test"].map(made_unique);
        assert_eq!(texts, ["Alpha order {{$unique}}", "kim{{$unique}}", "kim{{$unique}}@shop.test"]);
    }
}
