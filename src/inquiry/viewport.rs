//! Scrolling, and the record of what the person has been shown.

use std::collections::HashSet;
use std::ops::Range;

use super::page::FormPage;
use crate::keys::Motion;

/// Which part of the body shows, and which commands have been on the screen.
#[derive(Default)]
pub struct Viewport {
    pub selected: usize,
    top: usize,
    height: u16,
    /// The person has scrolled, so the view no longer follows the selection.
    scrolled: bool,
    has_more: bool,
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

    pub fn scroll(&mut self, motion: Motion) {
        self.top = self.top.saturating_add_signed(motion.rows(self.height));
        self.scrolled = true;
    }

    /// Shows the next screenful, or the first again after the last.
    pub fn read_on(&mut self) {
        self.scroll(Motion::PageDown);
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

    /// Returns the lines that show in so many `rows`, and counts the commands on them as seen.
    pub fn scroll_into_view(&mut self, page: &FormPage<'_>, rows: u16) -> Range<usize> {
        let (lines, height) = (page.body.height(), usize::from(rows));
        if let Some(&start) = page.items.get(self.selected).filter(|_| !self.scrolled) {
            let end = page
                .items
                .get(self.selected + 1)
                .map_or(lines, |&next| next);
            let start_of_view = if self.selected == 0 { 0 } else { start };
            self.top = self
                .top
                .min(start_of_view)
                .max(end.saturating_sub(height))
                .min(start);
        }
        self.top = self.top.min(lines.saturating_sub(height));
        self.height = rows;
        let shown = self.top..lines.min(self.top + height);
        self.has_more = shown.end < lines;
        for (command, lines) in &page.commands {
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
