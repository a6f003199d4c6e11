//! Figures in few cells, and when those that run by themselves next change.

use std::time::Duration;

use jiff::Timestamp;

use crate::base::text;

pub const SPINNER_STEP: Duration = Duration::from_millis(100);

pub fn between(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}

/// A running time. It shows no tenths, so that it seldom needs drawing.
pub fn clock(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..10 => format!("{seconds}s"),
        _ => text::span(time),
    }
}

/// How long until [`clock`] reads differently.
pub fn clock_step(time: Duration) -> Duration {
    let step = if time.as_secs() < 120 { 1 } else { 60 };
    Duration::from_secs(step - time.as_secs() % step)
        .saturating_sub(Duration::from_nanos(time.subsec_nanos().into()))
}

/// "4:07", "1:04:07".
pub fn countdown(left: Duration) -> String {
    let seconds = left.as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

pub fn spinner(time: Duration) -> &'static str {
    const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
    FRAMES[(time.as_millis() / SPINNER_STEP.as_millis()) as usize % FRAMES.len()]
}

/// "950", "12k", "1.4M".
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{}k", count / 1_000),
        _ => format!("{:.1}M", count as f64 / 1e6).replace(".0", ""),
    }
}

pub fn dollars(usd: f64) -> String {
    format!("${usd:.2}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_is_drawn_again_exactly_when_it_changes() {
        for millis in [
            0, 999, 9_500, 119_999, 120_000, 150_250, 3_599_000, 7_230_000,
        ] {
            let time = Duration::from_millis(millis);
            let next = time + clock_step(time);
            assert_ne!(clock(next), clock(time));
            assert_eq!(clock(next - Duration::from_millis(1)), clock(time));
        }
    }
}
