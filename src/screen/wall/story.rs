//! Why the loop stopped, in words that need no manual.

use super::{Allowance, unbound, unsigned};
use crate::contract::{Entry, Standing, Wall, WallKind};
use crate::status::Status;

pub fn why(wall: &Wall, status: &Status) -> String {
    let words = match wall.kind() {
        WallKind::NoProgress => {
            "Two attempts in a row left this failing in just the same way. \
             Another is likely to need something from you."
        }
        WallKind::CapExhausted => {
            let used = Allowance::Rounds.usage(status);
            return format!("The loop has used {used} of replanning, and the goal is not met.");
        }
        WallKind::Tension => {
            "Fixing one check broke another, and so did the retry. \
             The checks may contradict each other."
        }
        WallKind::Fork if !status.held.files.is_empty() => {
            "The work has left its scope. A wider scope keeps these changes and allows more."
        }
        WallKind::Fork if !status.outside.is_empty() => {
            "The plan needs files that the loop may not change. None of it has been built."
        }
        WallKind::Fork if !status.questions.is_empty() => {
            "All other work is done. These tasks wait for your decisions."
        }
        WallKind::Fork => "The loop has come to a choice that is yours to make.",
        WallKind::Safety => "The next step is of a kind that the contract always halts on.",
        WallKind::Unverifiable if unbound(status).next().is_some() => {
            "A check has no command that loopui can run, and loopui never guesses one."
        }
        WallKind::Unverifiable if unsigned(status).next().is_some() => {
            "No command can decide this. Look at the work, then sign it off."
        }
        WallKind::Unverifiable => "Work is sealed only once a command or a person has verified it.",
        WallKind::Tamper if named(wall, status).is_empty() => {
            "A turn went for what it had to leave alone. Nothing of it was sealed."
        }
        WallKind::Tamper => {
            "A check passes with fewer tests than before. Some may have been deleted or skipped."
        }
        WallKind::BudgetExhausted => {
            return match Allowance::spent_budget(status) {
                Some(budget) => format!("The loop has used {}.", budget.usage(status)),
                None => "A budget ran out. There is room in it again.".to_owned(),
            };
        }
        WallKind::BlockedHealth => {
            "Something that the loop needs does not work. Mend it and resume; \
             after a change to PATH or a key, run `loopui resume` from that shell."
        }
        WallKind::Halted if wall.name() == "halted" => {
            "The loop was halted. A turn that was cut short will be built again."
        }
        WallKind::Halted => "Another tool, or a person, set this wall. Resume once it is settled.",
    };
    words.to_owned()
}

/// The ledger's entries that the wall is about: those that it names, else those that fail.
pub fn concerned(status: &Status) -> Vec<&Entry> {
    let Some(wall) = &status.wall else {
        return Vec::new();
    };
    let mut found = named(wall, status);
    match wall.kind() {
        _ if !found.is_empty() => {}
        WallKind::Unverifiable => {
            found.extend(
                unbound(status)
                    .chain(unsigned(status))
                    .map(|row| &row.entry),
            );
        }
        WallKind::BlockedHealth | WallKind::Tamper => {}
        _ => found.extend(entries(status).filter(|entry| entry.standing == Standing::Fail)),
    }
    found
}

fn named<'a>(wall: &Wall, status: &'a Status) -> Vec<&'a Entry> {
    let in_a_name = |letter: char| letter.is_alphanumeric() || "-_./".contains(letter);
    let words: Vec<_> = wall.detail().split(|letter| !in_a_name(letter)).collect();
    entries(status)
        .filter(|entry| {
            words
                .iter()
                .any(|word| word.eq_ignore_ascii_case(&entry.id))
        })
        .collect()
}

/// The whole ledger: the checks, then the tasks that have commands of their own.
pub fn entries(status: &Status) -> impl Iterator<Item = &Entry> + Clone {
    status
        .checks
        .iter()
        .map(|row| &row.entry)
        .chain(&status.task_entries)
}

/// Whether anything waits for the person: a wall, a fault or something held.
pub fn shows_something(status: &Status) -> bool {
    status.wall.is_some() || status.fault.is_some() || !status.held.is_empty()
}
