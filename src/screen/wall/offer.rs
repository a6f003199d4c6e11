//! Which actions fit the wall that stands.

use super::Allowance;
use crate::base::{Globs, text};
use crate::check::Binding;
use crate::contract::{Scope, Standing, Wall, WallKind};
use crate::engine::{FindingState, TurnRecord};
use crate::screen::keys::Action;
use crate::status::{CheckRow, Status};

/// An action, in this wall's words.
pub type Offer = (Action, String);

/// What to settle before a drive would get anywhere. With none, one key resumes.
pub fn open_decisions(status: &Status) -> Vec<Offer> {
    let mut open = Vec::new();
    let kind = status.wall.as_ref().map(Wall::kind);
    let mut offer = |action, words: &str| open.push((action, words.to_owned()));
    if !status.held.is_empty() {
        offer(Action::Accept, "accept what is held");
        offer(Action::Discard, "discard it");
    }
    if let ids @ [_, ..] = &ids(unbound(status))[..] {
        offer(Action::Bind, &format!("bind {} to a command", few(ids)));
    }
    let terms = status.terms.as_ref();

    let allowed = |action| terms.is_some_and(|terms| terms.scope.safety.allowed.contains(action));
    let red = status
        .checks
        .iter()
        .any(|row| row.entry.standing != Standing::Pass)
        || status
            .findings
            .iter()
            .any(|finding| finding.state == FindingState::Confirmed);
    match kind {
        Some(WallKind::CapExhausted | WallKind::NoProgress | WallKind::Tension)
            if red && Allowance::Rounds.is_spent(status) =>
        {
            offer(Action::Raise, "raise the cap");
        }
        Some(WallKind::BudgetExhausted) => {
            if let Some(budget) = Allowance::spent_budget(status) {
                offer(Action::Raise, &format!("raise the {}", budget.name()));
            }
        }
        Some(WallKind::Fork) if !status.questions.is_empty() => {
            let questions = text::count(status.questions.len(), "question");
            offer(Action::Answer, &format!("answer {questions}"));
        }
        Some(WallKind::Fork) if !status.outside.is_empty() => {
            if let Some((action, words)) =
                terms.and_then(|terms| reach(&status.outside, &terms.scope))
            {
                offer(action, &words);
            }
        }
        Some(WallKind::Safety)
            if status
                .danger
                .as_ref()
                .is_some_and(|it| !allowed(&it.action)) =>
        {
            offer(Action::Allow, "allow this one action");
        }
        Some(WallKind::Unverifiable) => {
            if let ids @ [_, ..] = &ids(unsigned(status))[..] {
                offer(Action::SignOff, &format!("sign off {}", few(ids)));
            }
        }
        _ => {}
    }
    open
}

/// What it takes for the scope to allow `paths`, if it does not yet.
fn reach(paths: &[String], scope: &Scope) -> Option<Offer> {
    // Widening lifts a path's own protection, but not that of a pattern which covers more.
    let patterns = Globs::new(
        scope
            .protect
            .iter()
            .filter(|pattern| !paths.contains(pattern)),
    );
    if paths.iter().any(|path| patterns.matches(path)) {
        return Some((
            Action::Edit,
            format!("take {} out of `protect:`", few(paths)),
        ));
    }
    let allowed = Globs::new(&scope.paths);
    let barred =
        |path| scope.protect.contains(path) || !(scope.paths.is_empty() || allowed.matches(path));
    (paths.iter().any(barred))
        .then(|| (Action::Widen, format!("widen the scope to {}", few(paths))))
}

/// Whether the person has yet to say which plans in the backlog are this loop's.
pub fn lacks_members(status: &Status) -> bool {
    status
        .terms
        .as_ref()
        .is_some_and(|terms| terms.tasks.is_none())
        && !status.strangers.is_empty()
}

/// The open decisions, then whatever else may help, with resuming last.
pub fn offers(status: &Status) -> Vec<Offer> {
    if status.fault.is_some() {
        return vec![(Action::Edit, "mend it in $EDITOR".to_owned())];
    }
    let mut offers = open_decisions(status);
    let Some(wall) = &status.wall else {
        return offers;
    };
    let hint = (Action::Note, "give the agent a hint");
    let edit_check = (Action::Bind, "edit the check");
    let changes = (Action::Diff, "see the changes so far");
    let talk = (Action::Talk, "talk to the agent");
    let edit = (Action::Edit, "edit the contract");
    let limited = status
        .terms
        .as_ref()
        .is_some_and(|terms| !terms.scope.paths.is_empty());
    let more: &[_] = match wall.kind() {
        WallKind::NoProgress if limited => &[
            hint,
            edit_check,
            (Action::Widen, "widen the scope"),
            talk,
            edit,
        ],
        WallKind::NoProgress => &[hint, edit_check, talk, edit],
        WallKind::CapExhausted => &[
            (Action::Raise, "raise the cap"),
            hint,
            edit_check,
            talk,
            edit,
        ],
        WallKind::Tension => &[
            (Action::Answer, "say how to settle the two"),
            (Action::Bind, "edit one of the checks"),
            talk,
            edit,
        ],
        WallKind::Fork if lacks_members(status) => {
            &[(Action::Run, "choose the plans, and start"), edit]
        }
        WallKind::Fork if status.asked.is_none() => {
            &[(Action::Answer, "record a decision"), talk, edit]
        }
        WallKind::Fork if status.outside.is_empty() => &[(Action::Answer, "answer"), talk, edit],
        WallKind::Fork => &[(Action::Answer, "tell it what to do instead"), talk, edit],
        WallKind::Safety => &[(Action::Answer, "tell it what to do instead"), talk, edit],
        WallKind::Unverifiable if unsigned(status).next().is_some() => {
            &[changes, edit_check, talk, edit]
        }
        WallKind::Unverifiable => &[
            (Action::Answer, "say how to verify it"),
            edit_check,
            talk,
            edit,
        ],
        WallKind::Tamper => &[hint, edit],
        WallKind::BudgetExhausted => &[changes, edit],
        WallKind::BlockedHealth if super::concerned(status).is_empty() => &[talk, edit],
        WallKind::BlockedHealth => &[edit_check, talk, edit],
        WallKind::Halted => &[hint, changes, talk, edit],
    };
    for &(action, words) in more {
        if offers.iter().all(|offer| offer.0 != action) {
            offers.push((action, words.to_owned()));
        }
    }
    if let Some((best, _)) = best_turn(status) {
        let (green, all) = (best.green.unwrap_or_default(), status.checks.len());
        let words = format!("go back to turn {} ({green}/{all} green)", best.number);
        offers.push((Action::Best, words));
    }
    if offers.iter().all(|offer| offer.0 != Action::Run) {
        offers.push((Action::Run, "resume".to_owned()));
    }
    offers
}

/// The latest turn with more checks green than now, and the first to undo to get back there.
pub fn best_turn(status: &Status) -> Option<(&TurnRecord, u32)> {
    let best = status.turns.iter().max_by_key(|turn| turn.green)?;
    let green = status
        .checks
        .iter()
        .filter(|row| row.entry.standing == Standing::Pass);
    let mut later = status.turns.iter().filter(|turn| turn.number > best.number);
    let next = later.find(|turn| turn.files_changed > 0)?;
    (best.green? > green.count()).then_some((best, next.number))
}

pub fn unbound(status: &Status) -> impl Iterator<Item = &CheckRow> {
    let rows = status.checks.iter();
    rows.filter(|row| matches!(row.check.binding, Binding::Unbound(_)))
}

/// The checks that wait for a person's judgement.
pub fn unsigned(status: &Status) -> impl Iterator<Item = &CheckRow> {
    let rows = status.checks.iter();
    rows.filter(|row| {
        row.check.binding == Binding::External
            && row.entry.standing != Standing::Pass
            && !status.signing.contains(&row.check.id)
    })
}

fn ids<'a>(rows: impl Iterator<Item = &'a CheckRow>) -> Vec<String> {
    rows.map(|row| row.check.id.clone()).collect()
}

fn few(names: &[String]) -> String {
    match names {
        [first, _, _, ..] => format!("{first} and {} more", names.len() - 1),
        _ => names.join(" and "),
    }
}
