//! The loops in a checkout's worktrees. A person who comes back to the checkout is led to them.

use std::io::{Write, stderr, stdin};

use super::{Context, status};
use crate::base::{Env, text};
use crate::fleet::{self, Loop};
use crate::project::Project;
use crate::status::LoopState;

pub fn loops(checkout: &Project, env: &Env) -> Vec<Loop> {
    let mut loops = fleet::loops(checkout, env);
    loops.retain(|it| it.project.root != checkout.root && it.project.checkout() == checkout.root);
    loops
}

/// The goal and the state.
pub fn summary(found: &Loop) -> String {
    let state = match found.status.activity {
        Some(_) => status::state(&found.status),
        None => found.state(),
    };
    let goal = text::line(found.goal(), 50);
    format!("{goal} ({})", text::line(&state, 40))
}

/// `loopui -C …`, which a command's name may follow.
pub fn command(project: &Project) -> String {
    let root = project.root.to_string_lossy();
    let quoted = shlex::try_quote(&root).unwrap_or_default();
    text::plain(&format!("loopui -C {quoted}"))
}

/// Asks which loop to open, unless this checkout's own is under way or there is no other.
pub fn choose(context: &Context, checkout: Project) -> Project {
    let otherwise = match context.status().map(|(_, status)| status.state) {
        Ok(LoopState::None) => "a new loop here",
        Ok(LoopState::Ready | LoopState::Done) => "this checkout's own",
        _ => return checkout,
    };
    let mut loops = loops(&checkout, &context.env);
    if loops.is_empty() {
        return checkout;
    }
    let mut question = format!(
        "This project's worktrees hold {}.\n\n",
        text::count(loops.len(), "loop")
    );
    for (found, number) in loops.iter().zip(1..) {
        question += &format!("  {number}  {}\n", summary(found));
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
