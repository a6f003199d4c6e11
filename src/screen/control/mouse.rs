//! Clicks, drags and the wheel. Each does what some key does too.

use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::keys::{Action, Motion, View};
use crate::paint::Target;
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Dialog};
use crate::screen::scene::Mode;
use crate::screen::state::{PaneMode, State, rows};

const WHEEL_ROWS: isize = 3;
const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

impl State {
    pub(super) fn mouse(&mut self, mouse: MouseEvent, cx: Context<'_>) {
        let target = self.targets.at(Position::new(mouse.column, mouse.row));
        if target == Some(Target::Pane) || self.press.is_some() {
            return self.mouse_in_pane(mouse, cx);
        }
        match (mouse.kind, target) {
            (CLICK, Some(target)) => self.click(target, cx),
            (kind, _) => {
                if let Some(turn) = wheel(kind) {
                    self.scroll_by_wheel(turn, target, cx);
                }
            }
        }
    }

    fn click(&mut self, target: Target, cx: Context<'_>) {
        self.toast = None;
        match target {
            Target::Choice(index) => self.click_choice(index, cx),
            Target::Action(Action::Agent) if self.pane == PaneMode::Typing => self.leave_pane(cx),
            Target::Action(Action::Show(view)) | Target::Panel(view) => {
                self.leave_pane(cx);
                self.perform(Action::Show(view), cx);
            }
            Target::Action(action) => self.perform(action, cx),
            Target::Row(view, row) if view == self.view && self.selected(view, cx) == Some(row) => {
                self.perform(Action::Open, cx);
            }
            Target::Row(view, row) => {
                self.leave_pane(cx);
                self.set_view(view);
                self.choose(view, row, cx);
            }
            Target::Line(line) => self.review.iter_mut().for_each(|it| it.select_line(line)),
            Target::Detail | Target::Pane | Target::List => {}
        }
    }

    fn click_choice(&mut self, index: usize, cx: Context<'_>) {
        let chosen = match (
            self.message.as_mut().or(self.dialog.as_mut()),
            &mut self.reader,
        ) {
            (Some(Dialog::Menu(menu)), _) => Some(menu.chosen(index)),
            (Some(Dialog::Help(help)), _) => help.action(Some(index)).map(Chosen::Do),
            (Some(Dialog::Picker(picker)), _) => return picker.toggle(Some(index)),
            (None, Some(reader)) => return reader.turn_to(index),
            (None, None) if cx.mode == Mode::Overview => self
                .overview
                .select(index)
                .then_some(Chosen::Do(Action::Open)),
            (None, None) => return self.review.iter_mut().for_each(|it| it.select(index)),
            _ => None,
        };
        if let Some(chosen) = chosen {
            self.close_dialog(chosen, cx);
        }
    }

    fn scroll_by_wheel(&mut self, turn: isize, target: Option<Target>, cx: Context<'_>) {
        let (in_form, motion) = (
            self.form().is_some(),
            if turn > 0 { Motion::Down } else { Motion::Up },
        );
        match (
            self.message.as_mut().or(self.dialog.as_mut()),
            &mut self.reader,
            target,
        ) {
            (Some(Dialog::Menu(menu)), ..) => menu.frame.scroll(turn * WHEEL_ROWS),
            (Some(Dialog::Help(help)), ..) => help.step(turn * WHEEL_ROWS),
            (Some(Dialog::Picker(picker)), ..) => picker.list.step(turn),
            (Some(Dialog::Prompt(prompt)), ..) => prompt.frame.scroll(turn * WHEEL_ROWS),
            _ if in_form => self.perform(Action::Move(motion), cx),
            (None, Some(reader), _) => reader.scroll(turn * WHEEL_ROWS),
            _ if cx.mode == Mode::Overview => self.overview.step(turn),
            (.., Some(Target::List | Target::Choice(_))) => {
                self.review.iter_mut().for_each(|it| it.step_item(turn))
            }
            _ if self.review.is_some() => self
                .review
                .iter_mut()
                .for_each(|it| it.step(turn * WHEEL_ROWS)),
            (.., Some(Target::Panel(view) | Target::Row(view, _))) if rows(view, cx) > 0 => {
                self.step_list(view, turn, cx);
            }
            _ if self.view != View::Agent => self.scroll_detail(turn * WHEEL_ROWS),
            _ => {}
        }
    }

    fn mouse_in_pane(&mut self, mouse: MouseEvent, cx: Context<'_>) {
        let area = self.targets.area(Target::Pane);
        let at = Position::new(
            mouse
                .column
                .saturating_sub(area.x)
                .min(area.width.saturating_sub(1)),
            mouse
                .row
                .saturating_sub(area.y)
                .min(area.height.saturating_sub(1)),
        );
        let inside = Event::Mouse(MouseEvent {
            column: at.x,
            row: at.y,
            ..mouse
        });
        if self.pane == PaneMode::Typing && self.press.is_none() && cx.pane.send(&inside) {
            return;
        }
        match (mouse.kind, self.press) {
            (CLICK, _) => {
                cx.pane.select(None);
                self.press = Some((at, false));
            }
            (MouseEventKind::Drag(MouseButton::Left), Some((start, moved))) => {
                if !moved {
                    cx.pane.select(Some((start, start)));
                }
                // Dragging over an edge scrolls.
                self.scroll_pane(
                    isize::from(mouse.row >= area.bottom()) - isize::from(mouse.row < area.y),
                    cx,
                );
                cx.pane.extend_selection(at);
                self.press = Some((start, true));
            }
            (MouseEventKind::Up(_), Some((_, moved))) => {
                self.press = None;
                if moved {
                    self.copy(cx.pane.selection(), cx);
                    cx.pane.select(None);
                } else if let PaneMode::History { cursor, selecting } = &mut self.pane {
                    (*cursor, *selecting) = (at, false);
                } else if self.pane != PaneMode::Typing && cx.pane.is_hosting() {
                    self.enter_pane(cx);
                }
            }
            (kind, _) => {
                if let Some(turn) = wheel(kind) {
                    self.scroll_pane(turn * WHEEL_ROWS, cx);
                }
            }
        }
    }
}

/// 1 for down, -1 for up.
fn wheel(kind: MouseEventKind) -> Option<isize> {
    match kind {
        MouseEventKind::ScrollDown => Some(1),
        MouseEventKind::ScrollUp => Some(-1),
        _ => None,
    }
}
