//! Scrolling, and the record of what the person has been shown.

use std::collections::HashSet;
use std::ops::Range;

use super::Text;

/// Which part of the body shows, and which commands have been on the screen.
#[derive(Default)]
pub struct Viewport {
    pub selected: usize,
    top: usize,
    height: usize,
    /// The person has scrolled, so the view no longer follows the selection.
    scrolled: bool,
    pub(super) has_more: bool,
    seen: HashSet<String>,
    /// Commands whose first line has shown, but not yet their last.
    begun: HashSet<String>,
}

impl Viewport {
    pub fn select(&mut self, index: usize) {
        self.selected = index;
        self.scrolled = false;
    }

    pub fn reset(&mut self) {
        self.select(0);
        self.top = 0;
    }

    pub fn scroll_lines(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines);
        self.scrolled = true;
    }

    pub fn scroll_pages(&mut self, pages: isize) {
        self.scroll_lines(pages * self.height.saturating_sub(1).max(1).cast_signed());
    }

    /// Shows the next screenful, or the first again after the last.
    pub fn read_on(&mut self) {
        self.scroll_pages(1);
        if !self.has_more {
            self.top = 0;
        }
    }

    pub fn has_shown(&self, command: &str) -> bool {
        self.seen.contains(command)
    }

    /// For a command that the person typed.
    pub fn count_as_shown(&mut self, command: &str) {
        self.seen.insert(command.to_owned());
    }

    /// Returns the lines that show in `height` rows, and counts the commands on them as seen.
    pub(super) fn settle(&mut self, body: &Text<'_>, height: usize) -> Range<usize> {
        if let Some(&start) = body.items.get(self.selected).filter(|_| !self.scrolled) {
            let end = body
                .items
                .get(self.selected + 1)
                .map_or(body.lines.len(), |&next| next);
            let start_of_view = if self.selected == 0 { 0 } else { start };
            self.top = self
                .top
                .min(start_of_view)
                .max(end.saturating_sub(height))
                .min(start);
        }
        self.top = self.top.min(body.lines.len().saturating_sub(height));
        self.height = height;
        let shown = self.top..body.lines.len().min(self.top + height);
        self.has_more = shown.end < body.lines.len();
        for (command, lines) in &body.commands {
            if shown.contains(&lines.start) {
                self.begun.insert(command.clone());
            }
            if shown.contains(&lines.end.saturating_sub(1)) && self.begun.contains(command) {
                self.seen.insert(command.clone());
            }
        }
        shown
    }
}
