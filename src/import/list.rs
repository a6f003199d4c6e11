//! A task list, in either format, and which task stands for which of its items.

use std::collections::HashMap;

use super::parsed::Item;
use super::source::{json, named_text};
use super::{checklist, prd};
use crate::base::{Error, Result, file, limits, text};
use crate::contract::{CapPer, OnBlock, Terms};
use crate::project::Project;
use crate::task::{Draft, Place, Task};

/// The open items of a task list, in order. They have no Verify unless the list gives one.
pub fn list_items(project: &Project, list: &str) -> Result<Vec<Draft>> {
    let items = items(list, &named_text(project, list)?)?;
    if items.is_empty() {
        return Err(Error::usage(format!("{list} holds no tasks")).hint(
            "a task list is Markdown with lines such as `- [ ] Parse dates`, or a Ralph prd.json",
        ));
    }
    let open: Vec<_> = items
        .into_iter()
        .filter(|item| !item.done)
        .map(|item| draft(item, list))
        .collect();
    if open.len() > limits::TASKS {
        let message = format!(
            "{list} has {} open items, over the limit of {}",
            open.len(),
            limits::TASKS
        );
        return Err(Error::usage(message).hint("split it into several lists"));
    }
    Ok(open)
}

/// The open items that the contract's task list has gained since it was approved.
pub fn growth(project: &Project, terms: &Terms, tasks: &[Task]) -> Result<Vec<Draft>> {
    let Some(list) = &terms.task_list else {
        return Ok(Vec::new());
    };
    // A list that is gone or broken has gained nothing that could be approved.
    let text = file::read_text(&project.root.join(list), limits::LIST_BYTES)?;
    let items = items(list, &text.unwrap_or_default()).unwrap_or_default();
    let matched = tasks_of_items(&items, tasks);
    let gained = items
        .into_iter()
        .zip(matched)
        .filter(|(item, task)| !item.done && task.is_none());
    Ok(gained
        .map(|(item, _)| draft(item, list))
        .take(limits::TASKS)
        .collect())
}

/// Suits a contract to a list of this many items: each has the cap to itself and may be parked.
pub fn for_list(terms: &mut Terms, items: usize) {
    terms.cap_per = CapPer::Task;
    terms.on_block = OnBlock::Collect;
    // Enough for every item to need one repair, which is a planning turn and a second build.
    terms.budget.turns.get_or_insert(3 * items as u32 + 10);
}

/// The list with sealed tasks' items done, and those of tasks that are still to do open.
pub fn ticked(text: &str, tasks: &[Task]) -> String {
    let items = items("", text).unwrap_or_default();
    let mut new = String::with_capacity(text.len());
    let mut copied = 0;
    for (item, task) in items.iter().zip(tasks_of_items(&items, tasks)) {
        let wrong = match task.map(|task| &task.place) {
            Some(Place::Sealed { .. }) => !item.done,
            Some(Place::Backlog | Place::Active) => item.done,
            _ => false,
        };
        if wrong {
            new.extend([&text[copied..item.mark.start], item.flipped]);
            copied = item.mark.end;
        }
    }
    new + &text[copied..]
}

pub fn is_list(text: &str) -> bool {
    items("", text).is_ok_and(|items| !items.is_empty())
}

fn items(name: &str, text: &str) -> Result<Vec<Item>> {
    let mut items = match json(name, text) {
        Some(value) => prd::items(name, text, &value?)?,
        None => checklist::items(name, text)?,
    };
    let mut seen = HashMap::new();
    for item in &mut items {
        item.key = next_key(&text::line(&item.key, 300), &mut seen);
    }
    Ok(items)
}

fn draft(item: Item, list: &str) -> Draft {
    let goal = format!(
        "{}\n\nThis is one item of {list}. Do no other, and do not mark it as done: loopui does that.",
        item.draft.goal
    );
    Draft {
        goal,
        list_item: Some(item.key),
        ..item.draft
    }
}

/// The task for each item.
fn tasks_of_items<'a>(items: &[Item], tasks: &'a [Task]) -> Vec<Option<&'a Task>> {
    let keyed = tasks
        .iter()
        .filter_map(|task| Some((task.plan.as_ref()?.list_item()?, task)));
    let by_key: HashMap<_, _> = keyed.collect();
    // For each name that a task has, how many of its items the list no longer spells that way.
    let mut lost: HashMap<&str, usize> = HashMap::new();
    for (name, nth) in by_key.keys().map(|key| split_key(key)) {
        let most = lost.entry(name).or_default();
        *most = nth.max(*most);
    }
    for item in items {
        if let Some(count) = lost.get_mut(split_key(&item.key).0) {
            *count = count.saturating_sub(1);
        }
    }
    let mut seen = HashMap::new();
    let mut matched = Vec::new();
    for item in items {
        let mut name = split_key(&item.key).0;
        // An item keeps its task when it gains a remark such as `— done` or `(see PR)`.
        let remarks = name
            .rmatch_indices(' ')
            .filter(|&(at, _)| !name[at + 1..].starts_with(char::is_alphanumeric));
        let earlier = remarks
            .map(|(at, _)| &name[..at])
            .find(|earlier| lost.get(earlier) > Some(&0));
        if let Some(earlier) = earlier.filter(|_| !lost.contains_key(name)) {
            lost.entry(earlier).and_modify(|count| *count -= 1);
            name = earlier;
        }
        matched.push(by_key.get(&next_key(name, &mut seen)).copied());
    }
    matched
}

/// Items of one name are told apart by their order.
fn next_key(name: &str, seen: &mut HashMap<String, usize>) -> String {
    match seen
        .entry(name.to_owned())
        .and_modify(|nth| *nth += 1)
        .or_insert(1)
    {
        1 => name.to_owned(),
        nth => format!("{name}\n{nth}"),
    }
}

fn split_key(key: &str) -> (&str, usize) {
    key.split_once('\n')
        .map_or((key, 1), |(name, nth)| (name, nth.parse().unwrap_or(1)))
}
