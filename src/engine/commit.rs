//! One commit for each task whose work is verified, where the project asks for that.

use serde::{Deserialize, Serialize};

use super::build::Worksite;
use super::obstacle::{Hitch, Obstacle};
use super::{Fact, Job, State, Step};
use crate::base::text;
use crate::contract::WallKind;
use crate::task::Task;
use crate::turn::template::fenced;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub task: String,
    pub paths: Vec<String>,
    pub message: String,
}

impl State {
    /// `None` where this drive makes no commits.
    fn commit_message(&self) -> Option<&str> {
        let rules = &self.drive.rules;
        // A charter's campaign resumes from git alone, so it commits wherever it can.
        let by_charter = (self.pin.charter.is_some() && rules.in_repository).then_some("{title}");
        rules.forge.commit.as_deref().or(by_charter)
    }

    pub(super) fn commit_owed(&mut self) -> Option<Job> {
        if self.commit_message().is_none() {
            self.uncommitted = None;
        }
        let commit = self
            .uncommitted
            .as_ref()
            .filter(|_| !self.drive.commit_rejected)?;
        Some(Job::Commit {
            paths: commit.paths.clone(),
            message: commit.message.clone(),
        })
    }
}

impl Step<'_> {
    pub(super) fn owe_commit(&mut self, task: &Task, worksite: Worksite) {
        let state = &mut *self.state;
        let (Some(message), Some(plan)) = (state.commit_message(), &task.plan) else {
            return;
        };
        let number = plan
            .number()
            .map(|number| number.to_string())
            .unwrap_or_default();
        let message = message
            .replace("{slug}", &task.slug)
            .replace("{task}", &number)
            .replace("{title}", plan.title());
        let mut paths: Vec<_> = worksite
            .changes
            .into_keys()
            .chain(state.pin.mirrors())
            .collect();
        paths.extend(
            state
                .uncommitted
                .take()
                .into_iter()
                .flat_map(|commit| commit.paths),
        );
        state.uncommitted = Some(Commit {
            task: task.slug.clone(),
            paths,
            message,
        });
    }

    pub(super) fn committed(&mut self, result: Result<(), String>) {
        match result {
            Ok(()) => {
                if let Some(commit) = self.state.uncommitted.take() {
                    self.log(Fact::Committed { task: commit.task });
                }
            }
            Err(words) => {
                let words = text::ends(&text::plain(&words), 2000);
                let detail = format!("commit rejected — {}", text::line(&words, 120));
                let account = format!(
                    "The work is verified, and is in the working tree, uncommitted. Git said:\n{words}"
                );
                self.state.drive.commit_rejected = true;
                let obstacle = Obstacle::new(WallKind::Fork, &detail).over(Hitch::CommitRejected);
                self.state.due = Some(obstacle.because(&account));
                let note = format!("Git refused the last task's commit:\n{}", fenced(&words));
                if !self.state.notes.contains(&note) {
                    self.add_note(note);
                }
            }
        }
    }
}
