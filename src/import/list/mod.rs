//! A task list: its formats, the order of its work, and which task stands for which item.

mod account;
mod beads;
mod fields;
mod flat;
mod item;
mod json;
mod matching;
mod moved;
mod order;
mod outline;
mod record;
mod structured;
#[cfg(test)]
mod tests;
mod ticks;
mod uses;
mod words;

use std::path::Path;

pub use self::moved::ListBefore;

use self::item::List;
use self::matching::tasks_of_items;
use self::order::Sorted;
use super::source::{self, named_text};
use crate::base::{Error, Result, file, limits, text};
use crate::contract::{CapPer, ListReading, OnBlock, Terms};
use crate::project::Project;
use crate::task::{Digest, Draft, ListItem, Listing, SeenItem, Task, Tick};

const OPENING_CHARS: usize = 6_000;
const BODY_CHARS: usize = 11_000;
/// An item is told of this many of the items and headings above it, in this many characters each.
const CONTEXTS: usize = 3;
const CONTEXT_CHARS: usize = 1_200;

/// What a new loop takes from a list.
#[derive(Clone, Debug, Default)]
pub struct TaskList {
    pub reading: ListReading,
    /// Its open work, in the order to run. A task has no Verify unless the list gives one.
    pub tasks: Vec<Draft>,
    /// What was taken, and what was left out and why, a sentence each.
    pub account: Vec<String>,
}

/// Reads the list `name`, a path from the project's root. It has some open work, or is refused.
pub fn take_list(project: &Project, name: &str, flat: bool) -> Result<TaskList> {
    let text = named_text(project, name)?;
    let reading = match flat {
        true => ListReading::Flat,
        false => {
            current_tag(project, name, &text).map_or(ListReading::Structured, ListReading::Tag)
        }
    };
    let list = read(name, &text, &reading)?;
    let open = list.items.iter().filter(|item| item.is_open_work()).count();
    if open > limits::TASKS {
        let message = format!(
            "{name} has {open} open items, over the limit of {}",
            limits::TASKS
        );
        return Err(Error::usage(message).hint("split it into several lists"));
    } else if open == 0 {
        return Err(no_work(name, &list));
    }
    let order = Sorted::of(name, &list)?;
    let work = order
        .sequence
        .iter()
        .filter(|&&at| list.items[at].is_open_work());
    Ok(TaskList {
        reading,
        tasks: work.map(|&at| draft(name, &list, &order, at)).collect(),
        account: account::of(name, &list, &order),
    })
}

fn no_work(name: &str, list: &List) -> Error {
    let left_out = account::left_out(list);
    if !left_out.is_empty() {
        let message = format!(
            "{name} has no required work that is open. {}",
            left_out.join(" ")
        );
        Error::usage(message)
            .hint("move or mark what is to be done, or use --flat to take every open box")
    } else if list.items.is_empty() {
        Error::usage(format!("{name} holds no tasks")).hint(
            "a task list is Markdown with lines such as `- [ ] Parse dates` or headings such as `## Task 1`, or a prd.json, tasks.json, feature_list.json or Beads export",
        )
    } else {
        Error::usage(format!("every item of {name} is already done")).hint("add or reopen one")
    }
}

/// Where a Taskmaster file holds several lists, the one that is being worked on.
fn current_tag(project: &Project, name: &str, text: &str) -> Option<String> {
    let root = source::json(name, text)?.ok()?;
    let state = Path::new(name).parent()?.with_file_name("state.json");
    let state = named_text(project, &state.to_string_lossy()).ok()?;
    let tag = source::json("", &state)?.ok()?["currentTag"]
        .as_str()?
        .to_owned();
    json::tags(&root).contains(&tag.as_str()).then_some(tag)
}

/// The list `name` as it now reads. `seen` is how its items read the last time.
pub fn listing(
    project: &Project,
    name: &str,
    reading: &ListReading,
    tasks: &[Task],
    seen: &[SeenItem],
) -> Result<Listing> {
    let text = file::read_text(&project.root.join(name), limits::LIST_BYTES)?;
    let text = text.ok_or_else(|| Error::usage(format!("the task list {name} is gone")))?;
    let list = read(name, &text, reading)?;
    let (order, matched) = (
        Sorted::of(name, &list)?,
        tasks_of_items(&list.items, tasks, seen),
    );
    let slug = |at: usize| matched[at].map(|task| task.slug.clone());
    let item = |&at: &usize| {
        let (item, draft) = (&list.items[at], draft(name, &list, &order, at));
        let needs = order.work_before(&list, at).into_iter();
        let seen = SeenItem {
            key: item.key.clone(),
            task: slug(at),
            tick: match item.done {
                true => Tick::Done,
                false if item.is_left_out() => Tick::LeftOut,
                false if list.above(at).any(|it| list.items[it].done) => Tick::Above,
                false => Tick::Open,
            },
            digest: draft.list_digest.unwrap_or_default(),
            needs: needs
                .map(|it| slug(it).unwrap_or_else(|| list.items[it].key.clone()))
                .collect(),
        };
        ListItem { seen, draft }
    };
    let mut room = limits::TASKS.saturating_sub(tasks.len());
    let mut has_room = || room.checked_sub(1).map(|left| room = left).is_some();
    let counts =
        |&&at: &&usize| matched[at].is_some() || (list.items[at].is_open_work() && has_room());
    Ok(Listing {
        opening: text::clip(text::plain(&list.opening).trim(), OPENING_CHARS),
        items: order.sequence.iter().filter(counts).map(item).collect(),
    })
}

/// Suits a contract to a list of this many items: each has the cap to itself and may be parked.
pub fn for_list(terms: &mut Terms, items: usize) {
    terms.cap_per = CapPer::Task;
    terms.on_block = OnBlock::Collect;
    // One item may be a long run of builds that each gain.
    let spare = terms.progress_rounds.unwrap_or(0).saturating_add(10);
    let turns = spare.saturating_add(Terms::TURNS_PER_ITEM * items as u32);
    terms.budget.turns.get_or_insert(turns);
}

/// The list's text with its marks in line with the tasks. One that cannot be read stays as it is.
pub fn ticked(text: &str, reading: &ListReading, tasks: &[Task], seen: &[SeenItem]) -> String {
    ticks::ticked(
        text,
        &read("", text, reading).unwrap_or_default(),
        tasks,
        seen,
    )
}

pub fn is_list(text: &str) -> bool {
    let has_marks = |list: List| list.items.iter().any(|item| !item.marks.is_empty());
    beads::is_export(text) || read("", text, &ListReading::Structured).is_ok_and(has_marks)
}

fn read(name: &str, text: &str, reading: &ListReading) -> Result<List> {
    let is_flat = *reading == ListReading::Flat;
    let mut list = match source::json(name, text) {
        Some(_) if beads::is_export(text) => beads::read(name, text)?,
        Some(root) => json::read(name, text, &root?, reading.tag())?,
        None if is_flat => flat::read(name, text)?,
        None => structured::read(name, text)?,
    };
    if is_flat {
        list.items.iter_mut().for_each(|item| item.needs.clear());
    }
    matching::make_keys_unique(&mut list.items);
    Ok(list)
}

/// The plan for an item: its own text, then that of what it is a part of.
fn draft(name: &str, list: &List, order: &Sorted, at: usize) -> Draft {
    let item = &list.items[at];
    let mut goal = text::clip(&item.draft.goal, BODY_CHARS);
    if goal != item.draft.goal {
        goal += &format!("\nThat is cut short. Read the rest of the item in {name}.");
    }
    for above in list
        .above(at)
        .take(CONTEXTS)
        .map(|it| &list.items[it].draft)
    {
        goal += &format!(
            "\n\nIt is listed under \"{}\".",
            text::line(&above.title, 200)
        );
        if let Some((_, said)) = above.goal.split_once('\n') {
            goal += &format!(
                " That says:\n{}",
                text::clip(said.trim_matches('\n'), CONTEXT_CHARS)
            );
        }
    }
    let needs = order.work_before(list, at).into_iter();
    let mut draft = Draft {
        goal,
        list_item: Some(item.key.clone()),
        needs: needs.map(|it| list.items[it].key.clone()).collect(),
        ..item.draft.clone()
    };
    draft.list_digest = Some(Digest::of(&draft));
    draft.goal += &format!(
        "\n\nThis is one item of {name}. Do no other, and do not mark it as done: loopui does that."
    );
    draft
}
