//! A question that is answered in words.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::symbols::border;
use ratatui::widgets::{Block, Widget};
use ratatui_textarea::{TextArea, WrapMode};

use super::{DIALOG_CELLS, Dialog, centred, text_cells};
use crate::base::{limits, text};
use crate::screen::paint::{Canvas, Format, Page};
use crate::screen::wall::Allowance;

pub struct Prompt {
    pub subject: Subject,
    title: String,
    body: String,
    field: TextArea<'static>,
    /// The text is a proposal that the person has not touched, so typing replaces it.
    proposed: bool,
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
        let mut field = TextArea::default();
        field.set_cursor_line_style(Style::new());
        field.set_wrap_mode(WrapMode::WordOrGlyph);
        field.insert_str(text::line(proposal, limits::NOTE_BYTES));
        Self {
            subject,
            title: title.to_owned(),
            body: body.to_owned(),
            field,
            proposed: !proposal.is_empty(),
            fault: None,
        }
    }

    pub fn text(&self) -> String {
        self.field.lines().join(" ").trim().to_owned()
    }

    pub fn refuse(&mut self, fault: String) {
        self.fault = Some(fault);
    }

    pub fn edit(&mut self, event: &Event) {
        self.fault = None;
        match event {
            Event::Paste(pasted) => {
                // A terminal pastes line ends as carriage returns.
                self.insert(&text::plain(&pasted.replace(['\r', '\n', '\t'], " ")));
            }
            Event::Key(key) => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
                (KeyCode::Char(letter), KeyModifiers::NONE) => {
                    self.insert(&text::plain(&letter.to_string()));
                }
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = self.field.clear(),
                (KeyCode::Tab | KeyCode::BackTab, _) => {}
                _ => _ = self.field.input(*key),
            },
            _ => return,
        }
        self.proposed = false;
    }

    fn insert(&mut self, words: &str) {
        let kept = if self.proposed { 0 } else { self.text().len() };
        if kept + words.len() > limits::NOTE_BYTES {
            let most = limits::NOTE_BYTES / 1024;
            return self.refuse(format!(
                "That is over {most} KiB. Put it in a file and name that."
            ));
        }
        if self.proposed {
            self.field.clear();
        }
        self.field.insert_str(words);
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
        canvas.border(field, border::ROUNDED, theme.border);
        let inside = Block::bordered().inner(field);
        if !inside.is_empty() {
            self.field.set_style(if self.proposed {
                theme.accent
            } else {
                theme.text
            });
            self.field.render(inside, canvas.buffer);
        }
    }
}

impl From<Prompt> for Dialog {
    fn from(prompt: Prompt) -> Self {
        Self::Prompt(Box::new(prompt))
    }
}
