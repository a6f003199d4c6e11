//! Times as people type them, and the date.

use std::time::Duration;

use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ZonedDateTime};

use super::Cancel;

/// A sleep does not count the time that the machine is suspended, so a wait looks at the clock.
const NAP: Duration = Duration::from_secs(10);

/// `90m`, `1h 30m` or `2 hours`. A capital `M` is minutes too: nobody here means months.
pub fn read(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}

/// A time in full, as [`read`] takes it back.
pub fn write(time: Duration) -> String {
    humantime::format_duration(time).to_string()
}

/// The next `01:00` on the clock, counting the present minute; or a date with its time.
pub fn moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let text = text.trim();
    let zone = now.time_zone();
    let local = |it: DateTime| Some(it.to_zoned_datetime(zone.clone()).ok()?.timestamp());
    let Ok(time) = Time::strptime("%H:%M", text) else {
        return text.parse().ok().or_else(|| local(text.parse().ok()?));
    };
    let is_over = (time.hour(), time.minute()) < (now.hour(), now.minute());
    let day = if is_over {
        now.date().tomorrow().ok()?
    } else {
        now.date()
    };
    local(day.to_datetime(time))
}

pub fn wait_until(until: Timestamp, cancel: &Cancel) {
    while let Ok(left) = Duration::try_from(until.duration_since(Timestamp::now()))
        && !cancel.is_cancelled()
    {
        cancel.sleep(left.min(NAP));
    }
}

/// `YYYY-MM-DD`, in this machine's zone.
pub fn today() -> String {
    ZonedDateTime::now().date().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_the_next_one() {
        let now: Timestamp = "2027-01-09T22:30:20Z".parse().unwrap();
        let now = now.to_zoned_datetime(jiff::tz::TimeZone::UTC);
        let read = |text| moment(text, &now).map(|it| it.to_string());
        for (text, expected) in [
            ("1:00", "2027-01-10T01:00:00Z"),
            ("22:30", "2027-01-09T22:30:00Z"),
            ("23:05", "2027-01-09T23:05:00Z"),
            ("2027-01-12 01:00", "2027-01-12T01:00:00Z"),
        ] {
            assert_eq!(read(text).as_deref(), Some(expected));
        }
        assert_eq!([read("25:00"), read("soon")], [None, None]);
    }

    #[test]
    fn letter_case_does_not_turn_minutes_into_months() {
        assert_eq!(read(" 1H 30M"), Some(Duration::from_mins(90)));
    }
}
