//! Which task stands for which item, after the list has been edited.

use std::collections::{HashMap, VecDeque};

use super::item::{Item, Role};
use super::words;
use crate::task::{SeenItem, Task};

/// How alike two titles must be, from 0 to 1, for one to be taken as the other corrected.
const ALIKE: f64 = 0.6;
/// Past this many pairs of unmatched titles, the list was rewritten and not corrected.
const MOST_COMPARED: usize = 10_000;

/// A task that no item has claimed yet.
struct Unmatched<'a> {
    task: &'a Task,
    key: String,
}

struct Matching<'a, 'i> {
    items: &'i [Item],
    matched: Vec<Option<&'a Task>>,
    unmatched: Vec<Unmatched<'a>>,
}

/// The task for each item. A task is known by its item as last seen, else by its plan.
/// The surest signs are tried first.
pub fn tasks_of_items<'a>(
    items: &[Item],
    tasks: &'a [Task],
    seen: &[SeenItem],
) -> Vec<Option<&'a Task>> {
    let last_keys = seen
        .iter()
        .filter_map(|item| Some((item.task.as_ref()?, &item.key)));
    let last_keys: HashMap<_, _> = last_keys.collect();
    let keyed = tasks.iter().filter_map(|task| {
        let last = last_keys.get(&task.slug).map(|&key| key.clone());
        let key = last.or_else(|| task.plan.as_ref()?.list_item())?;
        Some(Unmatched { task, key })
    });
    let mut matching = Matching {
        items,
        matched: vec![None; items.len()],
        unmatched: keyed.collect(),
    };
    matching.unmatched.sort_by_key(|it| nth(&it.key));
    matching.pair_unevenly_repeated();
    matching.pair(|name| Some(name.to_owned()), |_, _| true);
    // Renumbered, as happens when an item is put in above it.
    let wording = |name: &str| Some(words::unnumbered(name).to_owned()).filter(|it| !it.is_empty());
    matching.pair(wording, may_be_edited);
    matching.pair(|name| Some(words::id(name)?.name), may_be_edited);
    matching.pair_by_likeness();
    matching.matched
}

/// Items of one name are told apart by their order.
pub fn make_keys_unique(items: &mut [Item]) {
    let mut seen = HashMap::new();
    for item in items {
        item.key = crate::base::text::line(&item.key, 300);
        let nth = seen
            .entry(item.key.clone())
            .and_modify(|nth| *nth += 1)
            .or_insert(1);
        if *nth > 1 {
            item.key += &format!("\n{nth}");
        }
    }
}

fn name(key: &str) -> &str {
    key.split('\n').next().unwrap_or(key)
}

fn nth(key: &str) -> usize {
    key.split_once('\n')
        .and_then(|(_, nth)| nth.parse().ok())
        .unwrap_or(1)
}

/// An open box that only resembles a sealed task is new work, and must not be ticked for it.
fn may_be_edited(item: &Item, task: &Task) -> bool {
    item.role != Role::Group && (item.done || item.marks.is_empty() || !task.is_sealed())
}

impl Matching<'_, '_> {
    /// Pairs, in order, the items and tasks whose names have the same sign.
    fn pair(&mut self, sign: impl Fn(&str) -> Option<String>, fits: impl Fn(&Item, &Task) -> bool) {
        if self.unmatched.is_empty() {
            return;
        }
        let mut by_sign: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (at, task) in self.unmatched.iter().enumerate() {
            if let Some(sign) = sign(name(&task.key)) {
                by_sign.entry(sign).or_default().push_back(at);
            }
        }
        let mut taken = vec![false; self.unmatched.len()];
        for (item, matched) in self
            .items
            .iter()
            .zip(&mut self.matched)
            .filter(|it| it.1.is_none())
        {
            let Some(queue) = sign(name(&item.key)).and_then(|sign| by_sign.get_mut(&sign)) else {
                continue;
            };
            let first = queue
                .iter()
                .position(|&at| fits(item, self.unmatched[at].task));
            if let Some(at) = first.and_then(|first| queue.remove(first)) {
                (*matched, taken[at]) = (Some(self.unmatched[at].task), true);
            }
        }
        let mut taken = taken.into_iter();
        self.unmatched.retain(|_| taken.next() == Some(false));
    }

    /// Items of one name keep their tasks by their order, unless one of them has been taken away.
    /// Then a tick says more than the order does.
    fn pair_unevenly_repeated(&mut self) {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for item in self.items {
            *counts.entry(name(&item.key)).or_default() += 1;
        }
        let has_lost = |key: &String| counts.get(name(key)).is_some_and(|&count| count < nth(key));
        let keys = self.unmatched.iter().map(|it| &it.key);
        let shrunk: Vec<_> = keys
            .filter(|key| has_lost(key))
            .map(|key| name(key).to_owned())
            .collect();
        let is_shrunk = |name: &str| shrunk.iter().any(|it| it == name);
        let by_key: HashMap<_, _> = (0..)
            .zip(self.items)
            .map(|(at, item)| (item.key.as_str(), at))
            .collect();
        self.unmatched
            .retain(|task| match by_key.get(task.key.as_str()) {
                Some(&at) if !is_shrunk(name(&task.key)) => {
                    self.matched[at] = Some(task.task);
                    false
                }
                _ => true,
            });
        self.pair(
            |name| Some(name.to_owned()),
            |item, task| item.done == task.is_sealed(),
        );
    }

    /// An item keeps its task when it gains a remark such as `— done`, or a few of its words change.
    fn pair_by_likeness(&mut self) {
        let free = || (0..self.items.len()).filter(|&at| self.matched[at].is_none());
        if free().count() * self.unmatched.len() > MOST_COMPARED {
            return;
        }
        let mut pairs = Vec::new();
        for at in free() {
            let (item, new) = (&self.items[at], name(&self.items[at].key));
            for (nth, task) in self.unmatched.iter().enumerate() {
                let old = name(&task.key);
                let remark = new
                    .strip_prefix(old)
                    .and_then(|rest| rest.strip_prefix(' '));
                // Items with other numbers, or whose ids are all that is known, are other items.
                let are_titles = [old, new]
                    .iter()
                    .all(|it| it.contains(' ') && words::id(it).is_none());
                let likeness = match remark {
                    Some(remark) if !remark.starts_with(char::is_alphanumeric) => 1.0,
                    _ if !(are_titles && may_be_edited(item, task.task)) => 0.0,
                    Some(_) => ALIKE,
                    None => strsim::sorensen_dice(&old.to_lowercase(), &new.to_lowercase()),
                };
                pairs.extend((likeness >= ALIKE).then_some((likeness, at, nth)));
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut tasks: Vec<_> = self.unmatched.iter().map(|it| Some(it.task)).collect();
        for (_, at, nth) in pairs {
            if self.matched[at].is_none() {
                self.matched[at] = tasks[nth].take();
            }
        }
    }
}
