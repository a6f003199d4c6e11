//! Edits in the person's editor. While a turn may be writing to a file they edit a copy, and so
//! what they change is known to be theirs.

use std::fs;

use super::{Dispatcher, Input};
use crate::base::Result;
use crate::engine::{Amendment, TaskChange};
use crate::screen::Response;
use crate::status::Status;
use crate::supervisor::driver::Command;
use crate::supervisor::wire::{Down, Edit};

/// The copy that is in the editor.
pub struct Editing {
    edit: Edit,
    /// The task whose plan it is; `None` for the contract.
    task: Option<String>,
}

impl Dispatcher {
    pub(super) fn edit(&mut self, status: &Status, task: Option<String>) {
        let (name, copy_of) = match &task {
            Some(slug) => {
                let task = status.tasks.iter().find(|task| task.slug == *slug);
                let plan = task.and_then(|task| task.plan.as_ref());
                (
                    format!("{slug}.md"),
                    plan.map(|plan| plan.text().to_owned()),
                )
            }
            None => {
                let is_shared = self.drive.is_some() && status.fault.is_none();
                let text = is_shared.then(|| fs::read_to_string(self.project.contract()).ok());
                ("loop.md".to_owned(), text.flatten())
            }
        };
        let path = match copy_of {
            Some(_) => self.project.state.join("edits").join(name),
            None => self.project.contract(),
        };
        let edit = Edit { path, copy_of };
        self.tell_client(&Down::Edit(edit.clone()));
        self.editing = Some(Editing { edit, task });
    }

    pub(super) fn edited(&mut self, text: Option<String>) {
        let Some(Editing { edit, task }) = self.editing.take() else {
            return;
        };
        let (Some(before), Some(after)) = (edit.copy_of, text) else {
            return;
        };
        if after == before || after.trim().is_empty() {
            let words =
                "Nothing changed. An editor with a window must wait, as `code --wait` does.";
            return self.tell(Response::Outcome(Ok(words.to_owned())));
        }
        let amendment = match task {
            Some(slug) => Amendment::Task(TaskChange::Edit(slug, after)),
            None => Amendment::Contract { before, after },
        };
        let (inbox, kept) = (self.inbox.clone(), edit.path);
        let answer = move |answer: Result<()>| {
            let outcome = answer
                .map(|()| "Your edit applies.".to_owned())
                .map_err(|error| {
                    let hint = error.hint.iter().map(|hint| format!("{hint}; "));
                    let hint = format!(
                        "{}nothing was changed, and your text is in {}",
                        String::from_iter(hint),
                        kept.display()
                    );
                    error.hint(hint)
                });
            inbox.send(Input::ForScreen(Response::Outcome(outcome)));
        };
        if let Some(driver) = &self.driver {
            driver.send(Command::Amend(amendment), answer);
        }
    }
}
