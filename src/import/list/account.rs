//! What `new` and the form say of a list: what was taken, and what was left out and why.

use super::item::{Item, List, Role};
use super::order::Sorted;
use crate::base::text::{self, count};

/// How many items are named for one reason, and how many notes are given.
const NAMED: usize = 3;
const NOTES: usize = 12;

/// A sentence for each thing to know.
pub fn of(name: &str, list: &List, order: &Sorted) -> Vec<String> {
    let is_work = |&&at: &&usize| list.items[at].is_open_work();
    let work = || order.sequence.iter().filter(is_work);
    let all = |is: fn(&Item) -> bool| list.items.iter().filter(|it| is(it)).count();
    let having = |has: fn(&Item) -> bool| work().filter(|&&at| has(&list.items[at])).count();
    let in_order = match work().is_sorted() {
        true => "in its order",
        false => "in the order that its dependencies and priorities ask for",
    };
    let mut lines = vec![format!(
        "The tasks are the open items of {name}, {in_order}."
    )];
    let mut say = |number: usize, noun: &str, words: &str| {
        if number > 0 {
            lines.push(format!("{}: {words}.", count(number, noun)));
        }
    };
    let done = all(|it| it.done && it.role == Role::Work);
    say(done, "item", "already done");
    say(
        having(|it| it.marks.len() > 1),
        "task",
        "made of several boxes, which are ticked together",
    );
    say(
        all(|it| it.role == Role::Group && !it.done && !it.marks.is_empty()),
        "parent",
        "no turn, and ticked once all the parts are",
    );
    say(
        having(|it| !it.draft.verify.is_empty()),
        "task",
        "verified by the list's own commands, which loopui will run",
    );
    say(
        having(|it| it.marks.is_empty()),
        "task",
        "not marked in the list when done, for it has no box or flag that is safe to change",
    );
    lines.extend(left_out(list));
    let notes: Vec<_> = list.notes.iter().chain(&order.notes).collect();
    lines.extend(
        notes
            .iter()
            .take(NOTES)
            .map(|note| format!("{}.", text::line(note, 300))),
    );
    if notes.len() > NOTES {
        lines.push(format!(
            "There are {} of these kinds.",
            count(notes.len() - NOTES, "more note")
        ));
    }
    lines
}

/// The open items that are no required work, a sentence for each reason.
pub fn left_out(list: &List) -> Vec<String> {
    let mut reasons: Vec<(&String, Vec<&Item>)> = Vec::new();
    for item in list.items.iter().filter(|item| !item.done) {
        if let Role::LeftOut(why) = &item.role {
            match reasons.iter_mut().find(|known| known.0 == why) {
                Some(known) => known.1.push(item),
                None => reasons.push((why, vec![item])),
            }
        }
    }
    let sentence = |(why, items): &(&String, Vec<&Item>)| {
        let named = items.iter().take(NAMED);
        let mut named: Vec<_> = named
            .map(|it| format!("\"{}\" (line {})", text::line(&it.draft.title, 50), it.line))
            .collect();
        named.extend((items.len() > NAMED).then(|| format!("and {} more", items.len() - NAMED)));
        format!(
            "Left out {} {}: {}.",
            count(items.len(), "item"),
            text::line(why, 160),
            named.join(", ")
        )
    };
    reasons.iter().map(sentence).collect()
}
