//! What the agent is told at each stage of the inquiry.

use std::collections::BTreeMap;

use crate::base::text;
use crate::turn::template::{Template, fenced};

/// The most that one fact, such as a roadmap or a task list, adds to a prompt.
pub const FACT_BYTES: usize = 96 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Checks,
    Loopholes,
    HeldOut,
    Tasks,
    Verify,
    Bind,
    Roadmap,
}

macro_rules! stage {
    ($name:literal, $doing:literal) => {
        (
            $name,
            $doing,
            include_str!(concat!("../../assets/prompts/inquire-", $name, ".md")),
        )
    };
}

impl Stage {
    /// What a custom agent finds in `LOOPUI_TASK`.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn doing(self) -> &'static str {
        self.row().1
    }

    fn row(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Checks => stage!("checks", "proposing checks"),
            Self::Loopholes => stage!("grill", "looking for loopholes in the checks"),
            Self::HeldOut => stage!("held-out", "writing held-out tests"),
            Self::Tasks => stage!("tasks", "splitting the goal into tasks"),
            Self::Verify => stage!("verify", "proposing each item's Verify"),
            Self::Bind => stage!("bind", "proposing a command"),
            Self::Roadmap => stage!("roadmap", "sorting the roadmap"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct StagePrompt {
    pub stage: Stage,
    facts: Vec<(&'static str, String)>,
}

impl StagePrompt {
    pub fn new(stage: Stage, goal: &str) -> Self {
        Self {
            stage,
            facts: vec![("goal", goal.to_owned())],
        }
    }

    /// Fills the placeholder `name` with these lines, fenced as data.
    #[must_use]
    pub fn with<S: AsRef<str>>(
        mut self,
        name: &'static str,
        lines: impl IntoIterator<Item = S>,
    ) -> Self {
        let lines: Vec<String> = lines
            .into_iter()
            .map(|line| text::plain(line.as_ref()))
            .collect();
        let data = match lines.join("\n").trim() {
            "" => String::new(),
            data => fenced(&text::ends(data, FACT_BYTES)),
        };
        self.facts.push((name, data));
        self
    }

    pub fn text(&self, overrides: &BTreeMap<String, String>) -> String {
        let part = |name, builtin| Template::new(name, builtin, overrides).fill(&[]);
        let grammar = part(
            "inquire-grammar",
            include_str!("../../assets/prompts/inquire-grammar.md"),
        );
        let splitting = part(
            "inquire-splitting",
            include_str!("../../assets/prompts/inquire-splitting.md"),
        );
        let mut values = vec![("grammar", grammar.trim()), ("splitting", splitting.trim())];
        values.extend(self.facts.iter().map(|(name, fact)| (*name, fact.as_str())));
        let name = format!("inquire-{}", self.stage.name());
        Template::new(&name, self.stage.row().2, overrides).fill(&values)
    }
}
