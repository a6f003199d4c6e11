//! The loops in a checkout's worktrees. A person who comes back to the checkout is led to them.

use super::status;
use crate::base::{Env, text};
use crate::fleet::{self, Loop};
use crate::project::Project;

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
