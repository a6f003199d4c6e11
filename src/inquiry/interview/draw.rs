//! Draws the current step.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{Interview, Step};
use crate::inquiry::view::{Page, Viewport};
use crate::theme::Theme;

const STEPS: [&str; 7] = [
    "Goal",
    "Checks",
    "Red-check",
    "Grill",
    "Scope",
    "Tasks",
    "Approve",
];

impl Interview {
    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, theme: &Theme, spinner: &str) {
        let place = match self.step {
            Step::Goal => 0,
            Step::Question(_) | Step::Checks => 1,
            Step::RedCheck => 2,
            Step::Limits | Step::Grill => 3,
            Step::Scope => 4,
            Step::Tasks => 5,
            Step::Approve => 6,
        };
        let title = format!("New loop · {} {}/{}", STEPS[place], place + 1, STEPS.len());
        let mut page = Page::open(buffer, area, theme, &title, self.viewport.selected);
        if self.shows_help {
            self.write_help(&mut page);
            return page.finish(buffer, &mut Viewport::default(), None, &self.desk, spinner);
        }
        page.steps(&STEPS, place);
        match self.step {
            Step::Goal => self.write_goal(&mut page),
            Step::Question(index) => self.write_question(&mut page, index),
            Step::Checks | Step::RedCheck | Step::Grill if self.edited_item().is_some() => {
                self.write_edited_check(&mut page)
            }
            Step::Checks => self.write_checks(&mut page),
            Step::RedCheck => self.write_red_check(&mut page),
            Step::Limits => Self::write_limits(&mut page),
            Step::Grill => self.write_grill(&mut page),
            Step::Scope => self.write_scope(&mut page),
            Step::Tasks => self.write_tasks(&mut page),
            Step::Approve => self.write_approve(&mut page),
        }
        let editor = self.fields.as_mut().map(|fields| &mut fields.editor);
        page.finish(buffer, &mut self.viewport, editor, &self.desk, spinner);
    }

    fn write_help(&self, page: &mut Page<'_>) {
        for same in self.step_keys().chunk_by(|a, b| a.action == b.action) {
            let names: Vec<_> = same.iter().map(|key| key.name).collect();
            page.body.key(&names.join(" "), same[0].meaning);
        }
    }
}
