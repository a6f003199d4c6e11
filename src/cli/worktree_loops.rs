//! The loops in a checkout's worktrees. A person who comes back to the checkout is led to them.

use std::io::{Write, stderr, stdin};

use super::{Context, list, status};
use crate::base::{Env, text};
use crate::project::{Project, Repository};
use crate::status::{LoopState, Status};
use crate::supervisor;

pub struct Loop {
    project: Project,
    status: Status,
}

/// Those worth mentioning to someone whose own loop is in the state `here`.
pub fn loops(checkout: &Project, here: LoopState, env: &Env) -> Vec<Loop> {
    let repository = |project: &Project| Some(Repository::at(&project.root)?.exclude_file());
    let (prefix, ours) = (
        format!("{}-", checkout.root.display()),
        repository(checkout),
    );
    let is_its_worktree = |other: &&Project| {
        other.root.to_string_lossy().starts_with(&prefix)
            && ours.is_some()
            && repository(other) == ours
            && other.current_branch() == other.branch
    };
    let known = supervisor::known_loops(env).unwrap_or_default();
    (known.iter().filter(is_its_worktree))
        .filter_map(list::look_at)
        .filter(|(_, status)| here == LoopState::None || status.state != LoopState::Done)
        .map(|(project, status)| Loop {
            project: project.clone(),
            status,
        })
        .collect()
}

impl Loop {
    /// The goal and the state.
    pub fn summary(&self) -> String {
        let goal = self.status.terms.as_ref().map_or("", |terms| &terms.goal);
        let state = status::state(&self.status);
        format!("{} ({})", text::line(goal, 50), text::line(&state, 40))
    }

    /// `loopui -C …`, which a command's name may follow.
    pub fn command(&self) -> String {
        let root = self.project.root.to_string_lossy();
        let quoted = shlex::try_quote(&root).unwrap_or_default();
        text::plain(&format!("loopui -C {quoted}")).to_string()
    }
}

/// Asks which loop to open, unless this checkout's own is under way or there is no other.
pub fn choose(context: &Context, checkout: Project) -> Project {
    let (here, otherwise) = match context.status().map(|(_, status)| status.state) {
        Ok(here @ LoopState::None) => (here, "a new loop here"),
        Ok(here @ (LoopState::Ready | LoopState::Done)) => (here, "this checkout's own"),
        _ => return checkout,
    };
    let mut loops = loops(&checkout, here, &context.env);
    if loops.is_empty() {
        return checkout;
    }
    let mut question = format!(
        "This project's worktrees hold {}.\n\n",
        text::count(loops.len(), "loop")
    );
    for (found, number) in loops.iter().zip(1..) {
        question += &format!("  {number}  {}\n", found.summary());
    }
    question += &format!("  0  {otherwise}\n\n");
    loop {
        let _ = write!(stderr(), "{question}Open which? [1] ");
        question.clear();
        let mut answer = String::new();
        if !matches!(stdin().read_line(&mut answer), Ok(1..)) {
            return checkout;
        }
        match (answer.trim(), answer.trim().parse::<usize>()) {
            ("", _) => return loops.swap_remove(0).project,
            (_, Ok(0)) => return checkout,
            (_, Ok(number)) if number <= loops.len() => {
                return loops.swap_remove(number - 1).project;
            }
            _ => {}
        }
    }
}
