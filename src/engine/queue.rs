//! The order in which tasks are built. The next build and every view take it from here.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use super::State;
use crate::contract::TaskOrder;
use crate::task::{Place, Task};

pub struct Queue<'a> {
    /// Every open task.
    pub tasks: Vec<&'a Task>,
    /// So many at its start can be built with no word from a person.
    pub free: usize,
}

impl<'a> Queue<'a> {
    pub fn next(&self) -> Option<&'a Task> {
        self.tasks[..self.free].first().copied()
    }

    /// The members, with the open ones in the order that they will run.
    pub fn among(&self, members: &[Task]) -> Vec<Task> {
        let mut open = self.tasks.iter().copied();
        let in_order = members.iter().filter_map(|task| match task.is_open() {
            true => open.next(),
            false => Some(task),
        });
        in_order.cloned().collect()
    }

    /// The open tasks that wait for a person, or need one that does.
    pub fn held_up(&self) -> BTreeSet<String> {
        let tasks = self.tasks[self.free..].iter();
        tasks.map(|task| task.slug.clone()).collect()
    }
}

impl State {
    /// The active task, then the rest by rank, each after the open tasks that it needs.
    pub fn queue(&self) -> Queue<'_> {
        let mut open: Vec<_> = self.open_tasks().collect();
        open.sort_by_cached_key(|&task| {
            let (priority, part) = task
                .plan
                .as_ref()
                .map(|plan| plan.rank())
                .unwrap_or_default();
            let tie = (self.pin.task_order == TaskOrder::Forge).then_some((part, &task.slug));
            (task.place != Place::Active, priority, tie)
        });
        let place: HashMap<_, usize> = open
            .iter()
            .map(|task| task.slug.as_str())
            .zip(0..)
            .collect();
        let (mut waits, mut needed_by) = (vec![0; open.len()], vec![Vec::new(); open.len()]);
        for (at, task) in open
            .iter()
            .enumerate()
            .filter(|it| it.1.place != Place::Active)
        {
            for &need in task.needs().filter_map(|slug| place.get(slug)) {
                waits[at] += 1;
                needed_by[need].push(at);
            }
        }
        let turn = |at: usize| Reverse((self.awaits_person(&open[at].slug), at));
        let mut ready: BinaryHeap<_> = (0..open.len())
            .filter(|&at| waits[at] == 0)
            .map(turn)
            .collect();
        let (mut tasks, mut free) = (Vec::new(), None);
        while let Some(Reverse((awaits_person, at))) = ready.pop() {
            free = free.or(awaits_person.then_some(tasks.len()));
            tasks.push(open[at]);
            for &next in &needed_by[at] {
                waits[next] -= 1;
                ready.extend((waits[next] == 0).then(|| turn(next)));
            }
        }
        let free = free.unwrap_or(tasks.len());
        // These need each other.
        tasks.extend(
            (0..open.len())
                .filter(|&at| waits[at] > 0)
                .map(|at| open[at]),
        );
        Queue { tasks, free }
    }

    fn awaits_person(&self, slug: &str) -> bool {
        self.ladder.is_parked(slug) || self.doubts.has_set_aside(slug)
    }

    /// Has these open tasks run in this order, in the places that they hold among the others.
    pub(super) fn reorder(&mut self, slugs: &[String]) {
        self.keep_present_order();
        let wanted: HashSet<_> = slugs.iter().collect();
        self.amend(|terms| {
            let members = terms.tasks.get_or_insert_default();
            // A held edit may have taken some out.
            let present: HashSet<_> = members.iter().cloned().collect();
            let places = members.iter_mut().filter(|slug| wanted.contains(&**slug));
            for (place, slug) in places.zip(slugs.iter().filter(|slug| present.contains(*slug))) {
                place.clone_from(slug);
            }
        });
        self.sort_members();
    }

    /// Writes the order that holds now under `## Tasks`, and makes that list decide from here on.
    pub(super) fn keep_present_order(&mut self) {
        let has_priority = |task: &Task| task.plan.as_ref().is_some_and(|it| it.has_priority());
        if self.pin.task_order == TaskOrder::Listed && !self.open_tasks().any(has_priority) {
            return;
        }
        let slugs: Vec<_> = self
            .queue()
            .tasks
            .iter()
            .map(|task| task.slug.clone())
            .collect();
        self.follow_listed_order();
        self.reorder(&slugs);
    }

    pub(super) fn follow_listed_order(&mut self) {
        self.amend(|terms| terms.task_order = TaskOrder::Listed);
        let open = self.tasks.members.iter_mut().filter(|task| task.is_open());
        for plan in open
            .flat_map(|task| &mut task.plan)
            .filter(|it| it.has_priority())
        {
            *plan = Arc::new(plan.without_priority());
        }
    }

    pub(super) fn sort_members(&mut self) {
        let place: HashMap<_, usize> = self.pin.members().iter().zip(0..).collect();
        self.tasks
            .members
            .sort_by_cached_key(|task| place.get(&task.slug).copied());
    }
}

/// Whether the slugs that both lists have stand in another order.
pub(super) fn is_reordered<'a>(
    old: impl Iterator<Item = &'a String>,
    new: impl Iterator<Item = &'a String>,
) -> bool {
    let place: HashMap<_, usize> = old.zip(0..).collect();
    !new.filter_map(|slug| place.get(slug)).is_sorted()
}
