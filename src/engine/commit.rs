//! One commit for each task whose work is verified, where the project asks for that.

use std::collections::BTreeSet;

use super::cause::Cause;
use super::state::{Changes, Commit};
use super::{Fact, State, Step};
use crate::base::text::{self, listed};
use crate::snapshot::Committed;
use crate::task::Task;
use crate::turn::template::fenced;

impl State {
    /// `None` where this drive makes no commits.
    fn commit_message(&self) -> Option<&str> {
        let rules = &self.drive.rules;
        // A charter's campaign resumes from git alone, so it commits wherever it can.
        let by_charter = (self.pin.charter.is_some() && rules.in_repository).then_some("{title}");
        rules.forge.commit.as_deref().or(by_charter)
    }

    /// One that raised a wall waits for the next drive.
    pub(super) fn commit_owed(&mut self) -> Option<Commit> {
        if self.commit_message().is_none() {
            self.owed.commit = None;
        }
        let refused = (self.walls)
            .awaits(|it| matches!(it, Cause::CommitRejected(_) | Cause::CommitMixed(_)));
        self.owed.commit.clone().filter(|_| !refused)
    }
}

impl Step<'_> {
    pub(super) fn owe_commit(&mut self, task: &Task, mut changes: Changes) {
        let state = &mut *self.state;
        let (Some(message), Some(plan)) = (state.commit_message(), &task.plan) else {
            return;
        };
        let number = plan.number().map(|number| number.to_string());
        let message = message
            .replace("{slug}", &task.slug)
            .replace("{task}", &number.unwrap_or_default())
            .replace(
                "{title}",
                &state
                    .title_of_experiment(&task.slug)
                    .unwrap_or_else(|| plan.title().to_owned()),
            );
        let output = state.guard.check_output.iter();
        let output = output.filter(|path| changes.paths.contains_key(*path));
        let mut whole: BTreeSet<_> = output.cloned().chain(state.pin.mirrors()).collect();
        if let Some(earlier) = state.owed.commit.take() {
            whole.extend(earlier.whole);
            changes.spans.splice(..0, earlier.changes.spans);
            changes.paths.extend(earlier.changes.paths);
        }
        state.owed.commit = Some(Commit {
            task: task.slug.clone(),
            changes,
            whole,
            message,
        });
    }

    pub(super) fn settle_mixed_files(&mut self, commit: bool) {
        let state = &mut *self.state;
        let standing = state.walls.standing.as_ref().map(|wall| &wall.cause);
        let (Some(Cause::CommitMixed(paths)), Some(owed)) = (standing, &mut state.owed.commit)
        else {
            return;
        };
        let said = if commit {
            owed.whole.extend(paths.iter().cloned());
            format!("let the commit take {}", listed(paths))
        } else {
            for path in paths {
                owed.changes.paths.remove(path);
                owed.whole.remove(path);
            }
            format!("kept {} out of the commit", listed(paths))
        };
        self.person(said);
    }

    pub(super) fn committed(&mut self, result: Result<Committed, String>) {
        match result {
            Ok(Committed { mixed, .. }) if !mixed.is_empty() => {
                self.state.walls.queue(Cause::CommitMixed(mixed));
            }
            Ok(Committed { made, left_out, .. }) => {
                if let Some(commit) = self.state.owed.commit.take().filter(|_| made) {
                    self.log(Fact::Committed { task: commit.task });
                }
                if !left_out.is_empty() {
                    self.warn(format!(
                        "not committed, being in no repository or marked skip-worktree or assume-unchanged: {}",
                        listed(&left_out)
                    ));
                }
            }
            Err(words) => {
                let words = text::ends(&text::plain(&words), 2000);
                let cause = Cause::CommitRejected(text::line(&words, 120));
                (self.state.walls).queue(cause.because(&format!("Git said:\n{words}")));
                self.tell_agent(format!(
                    "Git refused the last task's commit:\n{}",
                    fenced(&words)
                ));
            }
        }
    }
}
