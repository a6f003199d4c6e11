//! When to draw: at once after a quiet spell, at a steady rate in a flood, and never for nothing.

use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(16);
/// Frames come this quickly for a moment after a key, so that its echo waits for none.
const EAGER_FRAME: Duration = Duration::from_millis(3);
const EAGER_FOR: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Pace {
    changed: bool,
    /// The screen was up to date when a key went to the agent, and has not been drawn since.
    awaits_echo: bool,
    /// The terminal has not yet taken the last frame.
    in_flight: bool,
    drawn: Option<Instant>,
    last_key: Option<Instant>,
    tick: Option<Instant>,
}

impl Pace {
    pub fn change(&mut self) {
        self.changed = true;
    }

    /// A key that went to the agent shows as its echo: a frame now would only be in the way.
    pub fn input(&mut self, now: Instant, echoes: bool) {
        self.last_key = Some(now);
        self.changed |= !echoes;
        self.awaits_echo = !self.changed;
        self.tick = self.tick.into_iter().chain([now + FRAME]).min();
    }

    pub fn drew(&mut self, now: Instant, sent: bool, next_tick: Option<Duration>) {
        *self = Self {
            changed: false,
            awaits_echo: false,
            in_flight: sent,
            drawn: Some(now),
            last_key: self.last_key,
            tick: next_tick.and_then(|span| now.checked_add(span.max(FRAME))),
        };
    }

    pub fn awaits_echo(&self) -> bool {
        self.awaits_echo
    }

    pub fn shown(&mut self) {
        self.in_flight = false;
    }

    pub fn due(&self, now: Instant) -> Option<Instant> {
        let eager = self.last_key.is_some_and(|key| now < key + EAGER_FOR);
        let gap = if eager { EAGER_FRAME } else { FRAME };
        let next_frame = self.drawn.map_or(now, |drawn| drawn + gap);
        let wanted = [self.changed.then_some(next_frame), self.tick];
        wanted
            .into_iter()
            .flatten()
            .min()
            .filter(|_| !self.in_flight)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_frame_is_due_without_a_change_or_while_one_is_in_flight() {
        let (mut pace, now) = (Pace::default(), Instant::now());
        assert_eq!(pace.due(now), None);
        pace.change();
        assert_eq!(pace.due(now), Some(now));
        pace.drew(now, true, Some(Duration::from_secs(1)));
        pace.change();
        assert_eq!(pace.due(now), None);
        pace.shown();
        assert_eq!(pace.due(now), Some(now + FRAME));
        pace.drew(now, false, None);
        assert_eq!(pace.due(now), None);
    }

    #[test]
    fn a_key_waits_for_its_echo_and_the_echo_for_nothing() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        pace.drew(start, false, None);
        let now = start + EAGER_FRAME;
        pace.input(now, true);
        assert_eq!(pace.due(now), Some(now + FRAME));
        pace.change();
        assert_eq!(pace.due(now), Some(now));
        assert!(pace.awaits_echo());
    }

    #[test]
    fn an_echo_never_goes_ahead_of_an_earlier_change() {
        let (mut pace, now) = (Pace::default(), Instant::now());
        pace.input(now, false);
        pace.input(now, true);
        assert!(!pace.awaits_echo());
    }
}
