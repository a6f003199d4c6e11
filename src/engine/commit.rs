//! One commit for each task whose work is verified, where the project asks for that.

use super::cause::Cause;
use super::state::{Changes, Commit};
use super::{Fact, State, Step};
use crate::base::text;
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

    /// One that git has refused waits for the next drive.
    pub(super) fn commit_owed(&mut self) -> Option<Commit> {
        if self.commit_message().is_none() {
            self.owed.commit = None;
        }
        let refused = (self.walls).awaits(|cause| matches!(cause, Cause::CommitRejected(_)));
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
            .replace("{title}", plan.title());
        if let Some(earlier) = state.owed.commit.take() {
            changes.spans.splice(..0, earlier.changes.spans);
            changes.paths.extend(earlier.changes.paths);
        }
        state.owed.commit = Some(Commit {
            task: task.slug.clone(),
            changes,
            mirrors: state.pin.mirrors(),
            message,
        });
    }

    pub(super) fn committed(&mut self, result: Result<(), String>) {
        match result {
            Ok(()) => {
                if let Some(commit) = self.state.owed.commit.take() {
                    self.log(Fact::Committed { task: commit.task });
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
