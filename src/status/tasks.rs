//! How each task stands, in the one word that every view uses.

use std::collections::HashMap;

use super::Status;
use crate::task::{Place, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskStanding {
    ToDo,
    Active,
    Failed,
    Parked,
    /// It needs a task that is parked.
    Waiting,
    Done,
    Dropped,
    Missing,
}

impl TaskStanding {
    pub fn name(self) -> &'static str {
        match self {
            Self::ToDo => "to do",
            Self::Active => "active",
            Self::Failed => "failed",
            Self::Parked => "parked",
            Self::Waiting => "waiting",
            Self::Done => "done",
            Self::Dropped => "dropped",
            Self::Missing => "missing",
        }
    }
}

impl Status {
    /// In the contract's order.
    pub(super) fn tasks_as_listed(&self) -> Vec<&Task> {
        let members = self.terms.iter().flat_map(|terms| terms.members());
        let place: HashMap<_, usize> = members.zip(0..).collect();
        let mut tasks = Vec::from_iter(&self.tasks);
        tasks.sort_by_key(|task| place.get(&task.slug));
        tasks
    }

    /// How many tasks are sealed, of how many that are or may yet be.
    pub fn tasks_done(&self) -> (usize, usize) {
        let count = |is: fn(&Task) -> bool| self.tasks.iter().filter(|it| is(it)).count();
        let sealed = count(Task::is_sealed);
        (sealed, sealed + count(Task::is_open))
    }

    pub fn standing_of(&self, task: &Task) -> TaskStanding {
        match task.place {
            Place::Sealed { .. } => TaskStanding::Done,
            Place::Dropped => TaskStanding::Dropped,
            Place::Missing => TaskStanding::Missing,
            _ if self.questions.iter().any(|it| it.task == task.slug) => TaskStanding::Parked,
            Place::Active if task.has_failed() => TaskStanding::Failed,
            Place::Active => TaskStanding::Active,
            Place::Backlog if task.needs().any(|it| self.held_up.contains(it)) => {
                TaskStanding::Waiting
            }
            Place::Backlog if self.held_up.contains(&task.slug) => TaskStanding::Parked,
            Place::Backlog => TaskStanding::ToDo,
        }
    }
}
