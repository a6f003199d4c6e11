//! Times as people type them, and the date.

use std::time::Duration;

/// `90m`, `1h 30m` or `2 hours`. A capital `M` is minutes too: nobody here means months.
pub fn read(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}

/// A time in full, as [`read`] takes it back.
pub fn write(time: Duration) -> String {
    humantime::format_duration(time).to_string()
}

/// `YYYY-MM-DD`, in this machine's zone.
pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_does_not_turn_minutes_into_months() {
        assert_eq!(read(" 1H 30M"), Some(Duration::from_mins(90)));
    }
}
