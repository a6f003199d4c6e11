//! The order of a list's work: the file's, but with each item after those that it needs.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use super::item::{List, Role};
use crate::base::{Error, Result, text};

pub struct Sorted {
    /// Every item's index.
    pub sequence: Vec<usize>,
    /// Dependencies that order nothing, for the person to know of.
    pub notes: Vec<String>,
    /// For each item, those that it names, and its parts.
    needs: Vec<Vec<usize>>,
    parts: Vec<Vec<usize>>,
}

/// An item begins after its parent has begun and what it needs has ended. It ends after its parts.
const fn begin(item: usize) -> usize {
    2 * item
}

const fn end(item: usize) -> usize {
    2 * item + 1
}

impl Sorted {
    pub fn of(name: &str, list: &List) -> Result<Self> {
        let items = &list.items;
        let mut order = Self {
            sequence: Vec::new(),
            notes: Vec::new(),
            needs: vec![Vec::new(); items.len()],
            parts: vec![Vec::new(); items.len()],
        };
        order.resolve(name, list);
        let mut earlier = vec![Vec::new(); 2 * items.len()];
        for (at, item) in items.iter().enumerate() {
            let open = order.needs[at]
                .iter()
                .filter(|&&it| !items[it].done && !item.done);
            earlier[begin(at)].extend(item.parent.map(begin));
            earlier[begin(at)].extend(open.map(|&it| end(it)));
            earlier[end(at)].extend(order.parts[at].iter().map(|&it| end(it)).chain([begin(at)]));
        }
        let mut later = vec![Vec::new(); earlier.len()];
        for (point, earlier) in earlier.iter().enumerate() {
            earlier.iter().for_each(|&it| later[it].push(point));
        }
        let mut waits: Vec<_> = earlier.iter().map(Vec::len).collect();
        // Only the end of a piece of work takes its turn by rank; the rest follows at once.
        let turn = |point: usize| {
            let item = &items[point / 2];
            Reverse((
                point == end(point / 2) && item.is_open_work(),
                item.rank,
                point,
            ))
        };
        let mut ready: BinaryHeap<_> = (0..waits.len())
            .filter(|&it| waits[it] == 0)
            .map(turn)
            .collect();
        while let Some(Reverse((.., point))) = ready.pop() {
            order
                .sequence
                .extend(Some(point / 2).filter(|&item| point == end(item)));
            for &next in &later[point] {
                waits[next] -= 1;
                ready.extend((waits[next] == 0).then(|| turn(next)));
            }
        }
        match waits.iter().position(|&count| count > 0) {
            None => Ok(order),
            Some(stuck) => Err(cycle(name, list, stuck, |point| {
                earlier[point].iter().copied().find(|&it| waits[it] > 0)
            })),
        }
    }

    fn resolve(&mut self, name: &str, list: &List) {
        let items = &list.items;
        let mut by_id: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, item) in items.iter().enumerate() {
            if let Some(id) = &item.id {
                by_id.entry(id).or_default().push(at);
            }
            if let Some(parent) = item.parent {
                self.parts[parent].push(at);
            }
        }
        for (at, item) in items.iter().enumerate().filter(|(_, it)| !it.is_left_out()) {
            for id in &item.needs {
                // Numbers may start again in each section, so a sibling is the likeliest meant.
                let named = by_id.get(id.as_str()).into_iter().flatten().copied();
                let need = named.min_by_key(|&it| {
                    let other = &items[it];
                    (
                        it == at,
                        other.is_left_out(),
                        other.role == Role::Group,
                        other.parent != item.parent,
                    )
                });
                let lack = match need {
                    Some(need) if list.above(at).any(|it| it == need) => continue,
                    Some(need) if !items[need].is_left_out() => {
                        self.needs[at].push(need);
                        continue;
                    }
                    Some(_) => "is left out",
                    None => "the list does not have",
                };
                if !item.done {
                    self.notes.push(format!(
                        "{name}:{}: it depends on {id}, which {lack}; it does not wait for that",
                        item.line
                    ));
                }
            }
        }
    }

    /// The work that must be done before this item's: its parts, and what it or a parent needs.
    pub fn work_before(&self, list: &List, at: usize) -> BTreeSet<usize> {
        let named = [at]
            .into_iter()
            .chain(list.above(at))
            .flat_map(|it| &self.needs[it]);
        let mut pending: Vec<_> = named.chain(&self.parts[at]).copied().collect();
        let mut work = BTreeSet::new();
        while let Some(next) = pending.pop() {
            match list.items[next].role {
                Role::Work => drop(work.insert(next)),
                Role::Group => pending.extend(&self.parts[next]),
                Role::LeftOut(_) => {}
            }
        }
        work.remove(&at);
        work
    }
}

/// Walks back from a point that never became ready, until the walk meets itself.
fn cycle(
    name: &str,
    list: &List,
    stuck: usize,
    waits_for: impl Fn(usize) -> Option<usize>,
) -> Error {
    let (mut walk, mut seen) = (Vec::new(), HashMap::new());
    for point in std::iter::successors(Some(stuck), |&point| waits_for(point)) {
        if let Some(first) = seen.insert(point, walk.len()) {
            walk.drain(..first);
            break;
        }
        walk.push(point / 2);
    }
    walk.dedup();
    if walk.len() == 1 || walk.first() != walk.last() {
        walk.extend(walk.first().copied());
    }
    let titles = walk
        .iter()
        .map(|&at| format!("\"{}\"", text::line(&list.items[at].draft.title, 40)));
    let chain = text::clip(&titles.collect::<Vec<_>>().join(" needs "), 1000);
    let line = walk.first().map_or(1, |&at| list.items[at].line);
    Error::usage(format!(
        "{name}:{line}: the dependencies form a cycle: {chain}"
    ))
    .hint("take one of them out, or use --flat to run the items in the file's order")
}
