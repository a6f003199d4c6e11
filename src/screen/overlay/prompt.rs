//! A question that is answered in words.

use crossterm::event::Event;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{DIALOG_CELLS, Dialog, centred, text_cells};

use crate::paint::{Canvas, Field, Format, Page};
use crate::screen::wall::Allowance;

pub struct Prompt {
    pub subject: Subject,
    title: String,
    body: String,
    field: Field,
    fault: Option<String>,
}

#[derive(Clone)]
pub enum Subject {
    Note,
    /// With the slug of the parked task that asks.
    Answer(Option<String>),
    Raise(Allowance),
    Paths,
    Search,
}

impl Prompt {
    pub fn new(subject: Subject, title: &str, body: &str, proposal: &str) -> Self {
        Self {
            subject,
            title: title.to_owned(),
            body: body.to_owned(),
            field: Field::proposing(proposal),
            fault: None,
        }
    }

    pub fn text(&self) -> String {
        self.field.text()
    }

    pub fn refuse(&mut self, fault: String) {
        self.fault = Some(fault);
    }

    pub fn edit(&mut self, event: &Event) {
        self.fault = self.field.input(event).err();
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let mut page = Page::new(theme, text_cells(within), within.height.into());
        page.document(&self.body, Format::Plain);
        let body = page.into_lines();
        let mut page = Page::new(theme, text_cells(within), 2);
        page.prose(self.fault.as_deref().unwrap_or_default(), theme.fail);
        let fault = page.into_lines();
        let rows = match self.subject {
            Subject::Note | Subject::Answer(_) | Subject::Paths => 5,
            Subject::Raise(_) | Subject::Search => 3,
        };
        let area = centred(
            within,
            DIALOG_CELLS,
            body.len() + usize::from(rows) + fault.len(),
        );
        let [above, field, below] = canvas.window(area, &self.title).layout(&Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(rows),
            Constraint::Length(fault.len() as u16),
        ]));
        canvas.lines(above, &body);
        canvas.lines(below, &fault);
        self.field.draw(canvas, field, true);
    }
}

impl From<Prompt> for Dialog {
    fn from(prompt: Prompt) -> Self {
        Self::Prompt(Box::new(prompt))
    }
}
