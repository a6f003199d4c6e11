//! What the readers of each format return.

use crate::base::{markdown, text};
use crate::check::Check;
use crate::contract::{Progress, Terms};

/// What another tool's contract says, in loopui's terms.
pub struct Import {
    pub terms: Terms,
    /// How far it has come, where the file tells.
    pub progress: Progress,
    /// The goal at more length than a title has.
    pub mission: String,
    /// What the file holds that was not taken, each with the reason.
    pub left_out: Vec<String>,
}

impl Import {
    pub fn new(goal: &str) -> Self {
        Self {
            terms: Terms::new(goal, Vec::new()),
            progress: Progress::default(),
            mission: goal.to_owned(),
            left_out: Vec::new(),
        }
    }

    pub(super) fn leave_out(&mut self, what_and_why: impl Into<String>) {
        self.left_out.push(what_and_why.into());
    }

    /// Adds a check that runs exactly `command`.
    pub(super) fn add_command(&mut self, id: &str, label: &str, command: &str) {
        let label = text::line(&label.replace(['`', '*'], ""), 160);
        let dash = if label.is_empty() { "" } else { " — " };
        let check = Check::parse(id, &format!("{label}{dash}{}", markdown::span(command)));
        let exact = !command.contains(char::is_control)
            && check.probe().is_some_and(|probe| probe.command == command);
        let spelt_out = || {
            let text = format!("{label}\nrun: {}", serde_json::Value::from(command));
            Check::parse(id, text.trim_start())
        };
        self.terms
            .checks
            .push(if exact { check } else { spelt_out() });
    }
}
