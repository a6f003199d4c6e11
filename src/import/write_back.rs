//! Writes a charter's State and Decisions, so that its campaign can resume from git alone.

use std::collections::HashSet;

use super::block::{self, inline};
use super::charter::FENCE;
use super::{audit, charter};
use crate::base::markdown::{self, Document, Edits};
use crate::base::{text, time};
use crate::contract::{Budget, Contract, Progress, Terms};
use crate::status::{CheckRow, LoopState, Status};

pub fn written_back(text: &str, terms: &Terms, status: &Status) -> String {
    let document = Document::new(text, 1);
    let mut edits = Edits::default();
    let end = document.lines.len();
    let section = document.section(|name| name.starts_with("state"));
    if section.is_none() && block::find(&document).is_none() {
        edits.insert(end, "\n## State".to_owned());
    }
    block::set(
        &document,
        section.map_or(end, |lines| lines.start),
        &state(terms, status),
        &mut edits,
    );

    let standing = charter::items(&document, "decisions");
    let known: HashSet<_> = standing
        .iter()
        .flat_map(|decision| [decision.as_str(), undated(decision)])
        .collect();
    let gained = terms
        .decisions
        .iter()
        .filter(|decision| !known.contains(decision.as_str()));
    let mut place = document
        .section(|name| name.starts_with("decisions"))
        .map(|lines| document.content_end(lines));
    for (number, decision) in (standing.len() + 1..).zip(gained) {
        let at = *place.get_or_insert_with(|| {
            edits.insert(end, "\n## Decisions\n".to_owned());
            end
        });
        let dated = decision.get(..10).is_some_and(is_date);
        let date = if dated {
            String::new()
        } else {
            format!("{} — ", time::today())
        };
        edits.insert(at, format!("{number}. {date}{decision}"));
    }
    document.edited(&edits)
}

fn is_date(text: &str) -> bool {
    text.parse::<jiff::civil::Date>().is_ok()
}

fn undated(decision: &str) -> &str {
    decision
        .split_once(" — ")
        .filter(|(date, _)| is_date(date))
        .map_or(decision, |(_, rest)| rest)
}

fn state(terms: &Terms, status: &Status) -> String {
    // The date of the last turn, not today's: or each drive would rewrite the file.
    let day = status.turns.last().map(|turn| {
        turn.started
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .date()
            .to_string()
    });
    let day = day.or(terms.started.clone()).unwrap_or_default();
    let done = status.state == LoopState::Done;
    let passing = status.passing();
    let mut lines = vec![format!(
        "- {day} — **{}**: {passing} of {} floors pass, in round {} of {}.",
        if done { "Terminal: done" } else { "Under way" },
        status.checks.len(),
        status.round,
        terms.cap
    )];
    lines.extend(audit::blockers(status));
    for task in status
        .tasks
        .iter()
        .rev()
        .filter(|task| task.is_sealed())
        .take(10)
    {
        let summary = task
            .run
            .as_ref()
            .map(|run| inline(&text::clip(&run.summary, 300)));
        let said = summary
            .filter(|said| !said.is_empty())
            .map(|said| format!(" The agent said: {said}"));
        lines.push(format!(
            "- Verified: {}.{}",
            task.slug,
            said.unwrap_or_default()
        ));
    }
    if done {
        let cite = |row: &CheckRow| {
            let evidence = row.entry.evidence.as_deref().unwrap_or("pass");
            format!(
                "- {} {}: {}",
                row.check.id,
                inline(&row.check.label),
                markdown::span(&inline(evidence))
            )
        };
        lines.extend(status.checks.iter().map(cite));
    } else {
        lines.push(format!(
            "\n`loopui new --from` this file goes on from here:\n\n{FENCE}markdown\n{}{FENCE}",
            contract(terms, status)
        ));
    }
    lines.join("\n")
}

/// The contract less what the charter itself says, and less the tasks, whose plans stay behind.
fn contract(terms: &Terms, status: &Status) -> String {
    let mut terms = Terms {
        tasks: Some(Vec::new()),
        decisions: Vec::new(),
        ..terms.clone()
    };
    terms.scope.notes.clear();
    let progress = Progress {
        round: status.round,
        spent: (terms.budget != Budget::default()).then_some(status.spent),
        ledger: status.checks.iter().map(|row| row.entry.clone()).collect(),
        ..Progress::default()
    };
    let text = Contract::compose(&terms);
    Contract::parse(&text).map_or(text, |contract| contract.rewritten(&terms, &progress))
}
