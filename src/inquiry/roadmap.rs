//! `new --roadmap`: the agent sorts a roadmap's items into tasks and deferred items.

use std::fmt;
use std::path::Path;

use super::draft::is_id;
use super::io::{FormAgent, IoContext, ask};
use super::prompt::{FACT_BYTES, Stage, StagePrompt};
use super::reply::{Item, Reply, given};
use super::trial;
use crate::base::{Cancel, Env, Error, Result, file, limits, text};
use crate::check::{Binding, Check};
use crate::discovery;
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::Flags;
use crate::shell::safety::Policy;
use crate::task::Draft;

/// A roadmap, sorted. Nothing in it has run, and nothing has been written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortedRoadmap {
    pub goal: String,
    /// What must hold at the end, in the grammar: every task's Verify, once.
    pub checks: Vec<String>,
    /// The loopable items and the parts of those too big, in the roadmap's order.
    pub tasks: Vec<Draft>,
    /// The other items, each with its reason.
    pub deferred: Vec<String>,
}

pub fn sort_roadmap(
    project: &Project,
    env: &Env,
    flags: &Flags,
    roadmap: &Path,
    goal: Option<&str>,
) -> Result<SortedRoadmap> {
    let name = roadmap.display();
    let Some(items) = file::read_text(roadmap, FACT_BYTES)? else {
        return Err(
            Error::usage(format!("there is no file {name}")).hint("name the roadmap's file")
        );
    };
    if text::without_bom(&items).trim().is_empty() {
        return Err(Error::usage(format!("{name} is empty")).hint("list the items in it"));
    }
    let offers = discovery::commands(&project.root, env);
    let prompt = StagePrompt::new(Stage::Roadmap, goal.unwrap_or_default())
        .with("roadmap", [items])
        .with("commands", offers.iter().map(|offer| &offer.command));
    eprintln!("The agent is sorting {name}…");
    let context = IoContext {
        folder: "",
        project,
        env,
        flags,
        agent: &FormAgent::New(None),
        pane: &Pane::new(|| {}),
        cancel: &Cancel::default(),
    };
    let reply = ask::ask(&context, &prompt, &Policy::default(), None);
    let reply = reply.map_err(|error| match error.hint {
        Some(_) => error,
        None => error.hint("nothing was written: try again, or run `loopui doctor`"),
    })?;
    let file_name = roadmap.file_name().unwrap_or_default().to_string_lossy();
    let goal = goal
        .map(String::from)
        .or_else(|| given(reply.goal.0.clone()));
    SortedRoadmap::sort(
        goal.unwrap_or_else(|| format!("Work through {file_name}")),
        reply,
    )
}

impl SortedRoadmap {
    fn sort(goal: String, reply: Reply) -> Result<Self> {
        let mut sorted = Self {
            goal,
            checks: vec![],
            tasks: vec![],
            deferred: vec![],
        };
        for Item {
            plan,
            split,
            deferred,
        } in reply.items
        {
            if let Some(reason) = given(deferred.0) {
                sorted.deferred.push(format!("{} — {reason}", plan.title.0));
            } else if split.is_empty() {
                sorted.add_task(plan.draft());
            } else {
                for part in split {
                    let part = part.draft();
                    sorted.add_task(Draft {
                        goal: format!("{} (a part of: {})", part.title, plan.title.0),
                        ..part
                    });
                }
            }
        }
        if sorted.tasks.is_empty() {
            let message = format!("no item is work for a loop\n{sorted}");
            return Err(Error::usage(message.trim_end())
                .hint("give an item an outcome that a command can confirm"));
        }
        if sorted.checks.len() > limits::CHECKS {
            let message = format!("the roadmap needs more than {} checks", limits::CHECKS);
            return Err(Error::usage(message).hint("split it into several"));
        }
        Ok(sorted)
    }

    /// Takes the item as a task, unless loopui cannot or may not run its Verify.
    fn add_task(&mut self, mut task: Draft) {
        task.verify.retain(|entry| !is_id(entry));
        let checks: Vec<_> = task
            .verify
            .iter()
            .map(|entry| Check::parse("", entry))
            .collect();
        let objection = match checks.as_slice() {
            _ if task.title.is_empty() => {
                Some("needs-human: the agent gave an item no title".to_owned())
            }
            [] => Some("no-machine-verify: the agent gave no command".to_owned()),
            checks => checks.iter().find_map(objection),
        };
        if let Some(reason) = objection {
            return self
                .deferred
                .push(text::line(&format!("{} — {reason}", task.title), 2000));
        }
        for entry in &task.verify {
            if !self.checks.contains(entry) {
                self.checks.push(entry.clone());
            }
        }
        self.tasks.push(task);
    }
}

/// Why this check cannot verify an item unattended.
fn objection(check: &Check) -> Option<String> {
    let text = &check.text;
    match &check.binding {
        Binding::Unbound(why) => Some(format!("no-machine-verify: {text} cannot run: {why}")),
        Binding::External => Some("needs-human: a person has to judge it".to_owned()),
        Binding::Bound(probe) if !probe.can_fail() => {
            Some(format!("no-machine-verify: {text} cannot fail"))
        }
        Binding::Bound(_) => trial::danger(check, &Policy::default()).map(|danger| {
            format!(
                "needs-human: {text} takes an always-halt action ({})",
                danger.class
            )
        }),
    }
}

impl fmt::Display for SortedRoadmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.tasks.is_empty() {
            writeln!(
                f,
                "{}\n\nTasks for the loop, in this order:",
                text::plain(&self.goal)
            )?;
        }
        for (task, number) in self.tasks.iter().zip(1..) {
            writeln!(f, "{number:>4}. {}", task.goal)?;
            for entry in &task.verify {
                writeln!(f, "      verify: {entry}")?;
            }
        }
        if !self.deferred.is_empty() {
            writeln!(f, "\nDeferred:")?;
        }
        self.deferred
            .iter()
            .try_for_each(|item| writeln!(f, "   - {item}"))
    }
}
