//! Typing to the agent, and moving about in its history.

use crossterm::event::{Event, KeyCode};
use jiff::SignedDuration;
use ratatui::layout::Position;

use crate::base::text;
use crate::keys::{Action, Key, Layer, Motion, View};
use crate::paint::Target;
use crate::pane::Scroll;
use crate::screen::look::Context;
use crate::screen::scene::Request;
use crate::screen::state::{PaneMode, Situation, State};

/// Typing has stopped after a pause this long.
const TYPING_PAUSE: SignedDuration = SignedDuration::from_millis(700);

impl State {
    /// Notices a command starting or ending in the pane, and a dialog there.
    pub fn follow_pane(&mut self, cx: Context<'_>) {
        match self.pane {
            PaneMode::Expecting if cx.pane.is_hosting() => self.enter_pane(cx),
            // Between turns the pane keeps the keys: words meant for the agent must not act here.
            PaneMode::Typing if !cx.is_driving() && !cx.pane.is_hosting() => {
                self.leave_pane(cx);
                self.muted_until = self.last_typed.take().map(|at| at + TYPING_PAUSE);
                if matches!(self.situation, Some(Situation::Wall(_) | Situation::Fault)) {
                    self.set_view(View::Wall);
                }
            }
            _ => {}
        }
        let needed = std::mem::replace(&mut self.needs_you, cx.live.needs_you.is_some());
        if self.needs_you && !needed {
            self.set_view(View::Agent);
        }
    }

    pub(super) fn enter_pane(&mut self, cx: Context<'_>) {
        self.leave_pane(cx);
        (self.reader, self.dialog, self.review) = (None, None, None);
        self.abandon_steps();
        self.set_view(View::Agent);
        self.pane = PaneMode::Typing;
    }

    pub(super) fn leave_pane(&mut self, cx: Context<'_>) {
        match std::mem::take(&mut self.pane) {
            PaneMode::Typing => cx.pane.leave(),
            PaneMode::History { .. } => cx.pane.scroll(Scroll::Bottom),
            PaneMode::Watching | PaneMode::Expecting => {}
        }
        cx.pane.select(None);
    }

    pub(super) fn type_to_agent(&mut self, event: &Event, key: Option<Key>, cx: Context<'_>) {
        let action = key.and_then(|key| cx.keys.action(key, Layer::Main));
        let escapes = key.is_some_and(|key| key.code == KeyCode::Esc) && !cx.pane.is_hosting();
        if action == Some(Action::Agent) || escapes {
            self.leave_pane(cx);
        } else {
            self.last_typed = Some(cx.now);
            cx.pane.send(event);
        }
    }

    /// Whether a key was meant for an agent that has just ended, and so must not run a command.
    pub(super) fn is_muted(&mut self, key: Option<Key>, cx: Context<'_>) -> bool {
        let muted = self.muted_until.is_some_and(|until| cx.now < until)
            && key.is_none_or(|key| key.is_typed() && key.code != KeyCode::Esc);
        self.muted_until = muted.then(|| cx.now + TYPING_PAUSE);
        muted
    }

    /// Scrolls toward the present by `rows`.
    pub(super) fn scroll_pane(&self, rows: isize, cx: Context<'_>) {
        cx.pane.scroll(match i32::try_from(-rows) {
            Ok(lines) => Scroll::Lines(lines),
            Err(_) if rows < 0 => Scroll::Top,
            Err(_) => Scroll::Bottom,
        });
    }

    pub(super) fn enter_history(&mut self) {
        self.set_view(View::Agent);
        let cursor = Position::new(0, self.targets.area(Target::Pane).height.saturating_sub(1));
        self.pane = PaneMode::History {
            cursor,
            selecting: false,
        };
    }

    pub(super) fn browse_history(&mut self, action: Action, cx: Context<'_>) {
        let PaneMode::History {
            mut cursor,
            mut selecting,
        } = self.pane
        else {
            return;
        };
        let area = self.targets.area(Target::Pane);
        let last = Position::new(area.width.saturating_sub(1), area.height.saturating_sub(1));
        match action {
            Action::Move(Motion::Up) if cursor.y > 0 => cursor.y -= 1,
            Action::Move(Motion::Down) if cursor.y < last.y => cursor.y += 1,
            Action::Move(motion) => {
                let (rows, before) = (motion.rows(area.height), cx.pane.scrollback());
                self.scroll_pane(rows, cx);
                if cx.pane.scrollback() == before || matches!(motion, Motion::Top | Motion::Bottom)
                {
                    cursor.y = if rows < 0 { 0 } else { last.y };
                }
            }
            Action::Left => cursor.x = cursor.x.saturating_sub(1),
            Action::Right => cursor.x = last.x.min(cursor.x + 1),
            Action::Select => {
                selecting = !selecting;
                cx.pane.select(selecting.then_some((cursor, cursor)));
            }
            Action::Copy => {
                if cx.pane.selection().is_none() {
                    let ends = (
                        Position { x: 0, ..cursor },
                        Position {
                            x: last.x,
                            ..cursor
                        },
                    );
                    cx.pane.select(Some(ends));
                }
                self.copy(cx.pane.selection(), cx);
                return self.leave_pane(cx);
            }
            Action::Back | Action::Quit => return self.leave_pane(cx),
            _ => {}
        }
        if selecting {
            cx.pane.extend_selection(cursor);
        }
        self.pane = PaneMode::History { cursor, selecting };
    }

    pub(super) fn copy(&mut self, words: Option<String>, cx: Context<'_>) {
        match words.filter(|words| !words.trim().is_empty()) {
            Some(words) => {
                self.say(
                    format!("Copied {}.", text::count(words.lines().count(), "line")),
                    cx,
                );
                self.ask(Request::Copy(words));
            }
            None => self.say("Nothing to copy.", cx),
        }
    }
}
