//! Where a contract's title, sections and bullets are.

use std::ops::Range;

use super::Fault;
use crate::base::markdown::{self, Document};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Checks,
    Ledger,
    Scope,
    Tasks,
    Decisions,
    Deferred,
}

impl Part {
    /// In the order in which they are written.
    pub const ALL: [Self; 6] = [
        Self::Checks,
        Self::Ledger,
        Self::Scope,
        Self::Tasks,
        Self::Decisions,
        Self::Deferred,
    ];

    pub fn heading(self) -> &'static str {
        match self {
            Self::Checks => "Stop-condition checks (ALL must pass)",
            Self::Ledger => "Check progress",
            Self::Scope => "Authorized replan scope",
            Self::Tasks => "Tasks",
            Self::Decisions => "Decisions",
            Self::Deferred => "Deferred",
        }
    }

    pub fn named(title: &str) -> Option<Self> {
        let name = markdown::keyword(title.split(['(', '—', '–', ':']).next().unwrap_or(title));
        let name = name.replace("authorised", "authorized");
        Some(match name.as_str() {
            "checks" => Self::Checks,
            "scope" | "replan-scope" | "authorized-scope" => Self::Scope,
            "tasks" => Self::Tasks,
            "decisions" => Self::Decisions,
            "deferred" => Self::Deferred,
            _ if name.starts_with("stop-condition") => Self::Checks,
            _ if name.starts_with("check-progress") => Self::Ledger,
            _ if name.starts_with("authorized-replan-scope") => Self::Scope,
            _ if title.to_lowercase().starts_with("tasks -") => Self::Tasks,
            _ => return None,
        })
    }
}

/// A list item with the lines that continue it.
#[derive(Clone, Debug)]
pub struct Bullet<'a> {
    pub lines: Range<usize>,
    /// The whole first line.
    pub first: &'a str,
    /// The first line after its marker.
    pub body: &'a str,
}

#[derive(Default)]
pub struct Section<'a> {
    /// From each of its headings to the next section; empty where the contract has none.
    pub extents: Vec<Range<usize>>,
    pub bullets: Vec<Bullet<'a>>,
}

pub struct Outline<'a> {
    pub document: Document<'a>,
    pub title: usize,
    /// The lines above the first section are the header.
    pub header_end: usize,
    /// The level of the sections' headings.
    pub level: usize,
    pub sections: [Section<'a>; 6],
}

impl<'a> Outline<'a> {
    pub fn section(&self, part: Part) -> &Section<'a> {
        &self.sections[part as usize]
    }

    /// As `text`, with the bullet's own margin taken off its later lines.
    pub fn text_at_margin(&self, bullet: &Bullet<'_>) -> String {
        self.text(bullet)
            .replace(&format!("\n{}", bullet.margin()), "\n")
    }

    /// A bullet's text from its marker on, with `\n` between its lines.
    pub fn text(&self, bullet: &Bullet<'_>) -> String {
        let mut text = self.document.text(bullet.lines.clone());
        text.drain(..bullet.first.len() - bullet.body.len());
        text
    }
}

impl Bullet<'_> {
    pub fn margin(&self) -> &str {
        &self.first[..self.first.len() - self.first.trim_start().len()]
    }

    /// The first line up to its text.
    pub fn marker(&self) -> &str {
        &self.first[..self.first.len() - self.body.len()]
    }

    pub fn fault(&self, message: impl Into<String>, hint: impl Into<String>) -> Fault {
        Fault::new(self.lines.start, message, hint)
    }
}
