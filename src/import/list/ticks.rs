//! Writes into a list what is done, and changes no other byte.

use super::item::{List, Mark, Role};
use super::matching::tasks_of_items;
use crate::task::{Place, SeenItem, Task};

/// The list with sealed tasks' items done, those of open tasks open, and each group as its parts are.
pub fn ticked(text: &str, list: &List, tasks: &[Task], seen: &[SeenItem]) -> String {
    let items = &list.items;
    let matched = tasks_of_items(items, tasks, seen);
    // For each item, whether all its parts are done, and whether the loop has any still to do.
    let mut parts = vec![(true, false); items.len()];
    let mut wrong: Vec<&Mark> = Vec::new();
    for (at, item) in items.iter().enumerate().rev() {
        let (all_done, any_to_do) = parts[at];
        let task = matched[at];
        let done = match task.map(|task| &task.place) {
            Some(Place::Sealed { .. }) => Some(true),
            Some(Place::Backlog | Place::Active) => Some(false),
            _ if item.role == Role::Group && (all_done || any_to_do) => Some(all_done),
            _ => None,
        };
        // A step that was done when the task was planned stays so.
        let stays = |mark: &Mark| {
            let plan = task.and_then(|task| task.plan.as_ref());
            let planned = || plan.is_some_and(|plan| plan.text().contains(line_of(text, mark)));
            mark.done && (task.is_none() || planned())
        };
        let own = usize::from(item.marks.len() == 1 || item.role == Role::Group);
        let marks = item.marks.iter().enumerate();
        let differ =
            marks.filter(|&(nth, mark)| done == Some(!mark.done) && (nth < own || !stays(mark)));
        wrong.extend(differ.map(|(_, mark)| mark));
        if let Some(parent) = item
            .parent
            .filter(|_| !item.is_left_out() || task.is_some())
        {
            parts[parent].0 &= done.unwrap_or(item.done) && all_done;
            parts[parent].1 |= done == Some(false);
        }
    }
    wrong.sort_by_key(|mark| mark.bytes.start);
    let (mut new, mut copied) = (String::with_capacity(text.len()), 0);
    for mark in wrong {
        new.extend([&text[copied..mark.bytes.start], mark.opposite]);
        copied = mark.bytes.end;
    }
    new + &text[copied..]
}

/// From the mark's opening bracket to the end of its line.
fn line_of<'a>(text: &'a str, mark: &Mark) -> &'a str {
    let rest = text
        .get(mark.bytes.start.saturating_sub(1)..)
        .unwrap_or_default();
    rest.split(['\n', '\r']).next().unwrap_or(rest).trim_end()
}
