//! A question that is answered in words.

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::Dialog;
use super::frame::Frame;
use crate::fleet::Loop;
use crate::paint::{Canvas, Field, split_rows};
use crate::project::Project;
use crate::status::{Act, Limit, Status};

pub struct Prompt {
    pub subject: Subject,
    pub frame: Frame,
    field: Field,
    fault: Option<String>,
}

#[derive(Clone)]
pub enum Subject {
    Note,
    /// A task to add.
    Task,
    /// With the slug of the parked task that asks.
    Answer(Option<String>),
    Raise(Limit),
    Paths,
    Search,
    Comment,
    Filter,
    Remedy(Box<Loop>, Act),
    /// When to run the queue of this loop's repository.
    QueueTime(Project),
    /// The model for this agent.
    Model(String),
}

impl Prompt {
    pub fn new(subject: Subject, title: &str, body: &str, proposal: &str) -> Self {
        Self {
            subject,
            frame: Frame::new(title, body),
            field: Field::proposing(proposal),
            fault: None,
        }
    }

    /// Asks for a new value of this limit.
    pub fn raising(subject: Subject, limit: Limit, status: &Status) -> Self {
        let title = format!("Raise the {}", limit.name());
        let body = format!("{} used. The new limit:", limit.usage(status));
        Self::new(subject, &title, &body, &limit.proposal(status))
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
        let mut page = Frame::page(canvas, within, 2);
        page.prose(self.fault.as_deref().unwrap_or_default(), canvas.theme.fail);
        let rows = match self.subject {
            Subject::Note
            | Subject::Task
            | Subject::Answer(_)
            | Subject::Paths
            | Subject::Comment
            | Subject::Remedy(_, Act::Answer | Act::Note) => 5,
            _ => 3,
        };
        let area = self
            .frame
            .draw(canvas, within, usize::from(rows) + page.height());
        let [field, below] = split_rows(area, rows);
        canvas.lines(below, &page.into_lines());
        self.field.draw(canvas, field, true);
    }
}

impl From<Prompt> for Dialog {
    fn from(prompt: Prompt) -> Self {
        Self::Prompt(Box::new(prompt))
    }
}
