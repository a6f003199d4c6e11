//! Opens the text behind a row, and moves about in it.

use crate::keys::{Action, Layer, View};
use crate::paint::Format;
use crate::report::Query;
use crate::screen::ability::allowed;
use crate::screen::look::Context;
use crate::screen::overlay::{Reader, Tab};
use crate::screen::scene::Request;
use crate::screen::state::{PaneMode, State};
use crate::screen::view;

impl State {
    pub(super) fn open_selected(&mut self, cx: Context<'_>) {
        // The person has turned to reading, so no half-made decision may resume the loop.
        self.abandon_steps();
        let task = self.selected_task(cx);
        let plan = task.and_then(|task| Some((&task.slug, task.plan.as_ref()?)));
        if let Some(row) = self
            .selected_check(cx)
            .filter(|row| row.check.probe().is_some())
        {
            let id = &row.check.id;
            let output = Tab::lookup("Output", Query::Evidence(id.clone()), Format::Plain);
            let query = Query::EvidenceChange(id.clone());
            let change = Tab::lookup("Since the run before", query, Format::Diff);
            self.open(Reader::new(
                format!("{id} {}", row.check.label),
                output,
                [change],
            ));
        } else if self.view == View::Timeline {
            self.open_diff(cx);
        } else if let Some((slug, plan)) = plan {
            self.open_one(slug, Tab::text(plan.text().to_owned(), Format::Markdown));
        } else if self.view == View::Report {
            self.open_one("Report", Tab::lookup("", Query::Report, Format::Report));
        } else if self.view == View::Wall && !cx.status.held.is_empty() {
            self.open_one("Held", Tab::lookup("", Query::Held, Format::Diff));
        } else {
            self.open_view_as_text(cx);
        }
    }

    pub(super) fn open_diff(&mut self, cx: Context<'_>) {
        let Some(turn) = self.selected_turn(cx) else {
            return self.open_review(cx);
        };
        let number = turn.number;
        let mut tabs = [
            Tab::lookup("Diff", Query::Diff(Some(number)), Format::Diff),
            Tab::lookup("Prompt", Query::Prompt(number), Format::Markdown),
            Tab::lookup("Last screen", Query::LastScreen(number), Format::Plain),
        ];
        if turn.files_changed == 0 {
            tabs.rotate_left(1);
        }
        let [first, more @ ..] = tabs;
        self.open(Reader::new(view::turn_title(turn), first, more));
    }

    /// Makes the view searchable. False if it holds nothing.
    pub(super) fn begin_reading(&mut self, cx: Context<'_>) -> bool {
        match self.view {
            _ if self.layer() != Layer::Main => {}
            View::Agent => self.enter_history(),
            _ if !allowed(Action::Open, self, cx) => return false,
            View::Report => self.open_selected(cx),
            _ => self.open_view_as_text(cx),
        }
        true
    }

    pub(super) fn read(&mut self, action: Action, cx: Context<'_>) {
        match (action, &mut self.reader) {
            (Action::NextMatch | Action::PreviousMatch, _) if self.search_text.is_empty() => {
                self.open_search(cx);
            }
            (Action::NextMatch, _) => self.find_next(true, cx),
            (Action::PreviousMatch, _) => self.find_next(false, cx),
            (_, None) => self.browse_history(action, cx),
            (Action::Move(motion), Some(reader)) => reader.scroll(motion.rows(reader.height())),
            (Action::Left | Action::Right, Some(reader)) => reader.turn(action == Action::Right),
            (Action::Copy, Some(reader)) => {
                let text = reader.text();
                self.copy(text, cx);
            }
            (Action::Back | Action::Quit, _) => self.reader = None,
            _ => {}
        }
    }

    /// `onward` searches down a text, but up the pane's history.
    pub(super) fn find_next(&mut self, onward: bool, cx: Context<'_>) {
        if let PaneMode::History { selecting, .. } = &mut self.pane {
            *selecting = false;
        }
        let found = match (&mut self.reader, &mut self.review) {
            (Some(reader), _) => reader.search(&self.search_text, onward),
            (None, Some(review)) => review.search(&self.search_text, onward),
            (None, None) => cx.pane.search(&self.search_text, onward),
        };
        if !found {
            self.say(format!("No match for “{}”.", self.search_text), cx);
        }
    }

    fn open_view_as_text(&mut self, cx: Context<'_>) {
        self.open_one(
            self.view.name(),
            Tab::text(view::as_text(self, cx), Format::Plain),
        );
    }

    fn open_one(&mut self, title: &str, tab: Tab) {
        self.open(Reader::new(title.to_owned(), tab, []));
    }

    fn open(&mut self, reader: Reader) {
        for query in reader.queries() {
            self.ask(Request::Lookup(query));
        }
        self.reader = Some(reader);
    }
}
