//! What agents said. None of it decides anything, so it stands apart from what was measured.

use super::facts;
use super::page::{Line, Page};
use crate::base::text;
use crate::engine::FindingState;
use crate::status::Status;
use crate::turn::Role;

/// What is known of the wall beyond its name: often an agent's reason or last words.
pub fn account(page: &mut Page, status: &Status) {
    page.section("Details of the wall");
    if let Some(wall) = status.wall.as_ref().filter(|it| !it.account.is_empty()) {
        page.verbatim("", &text::ends(&wall.account, 3000));
    }
}

/// What builders said that a person should know before trusting the rest.
pub fn caveats(page: &mut Page, status: &Status) {
    page.section("In the agent's own words, not verified");
    let turns = status.turns.iter().rev();
    let builds = turns.filter(|it| it.role == Role::Build);
    let mut seen = std::collections::BTreeSet::new();
    let warned = builds
        .clone()
        .filter(|it| !it.caveats.is_empty() && seen.insert(&it.caveats));
    page.list(warned, |page, turn| {
        page.item(format!("caveat in turn {}: {}", turn.number, turn.caveats))
    });
    let account = status.wall.as_ref().map(|wall| &wall.account);
    let is_told =
        |said: &str| account.is_some_and(|it| it.contains(said.trim_start_matches("blocked: ")));
    for last in builds
        .take(1)
        .filter(|it| !it.summary.is_empty() && !is_told(&it.summary))
    {
        page.item(format!(
            "the last builder, in turn {}: {}",
            last.number, last.summary
        ));
    }
}

pub fn questions(page: &mut Page, status: &Status) {
    page.section("Open questions");
    for question in &status.questions {
        page.item(format!("{}: {}", question.task, question.reason));
        if let Some(proposal) = &question.proposal {
            page.detail(format!("the agent proposes: {proposal}"));
        }
        if let Some(advice) = &question.advice {
            page.detail(format!("a second agent says: {advice}"));
        }
    }
}

pub fn reflections(page: &mut Page, status: &Status) {
    page.section("Reflections");
    let entries = status.checks.iter().map(|row| &row.entry);
    for entry in entries.chain(&status.task_entries) {
        if let Some(reflection) = &entry.reflection {
            page.item(format!("{}: {reflection}", entry.id));
        }
    }
}

pub fn summaries(page: &mut Page, status: &Status) {
    page.section("Summaries of turns, latest first");
    let turns = status.turns.iter().rev();
    page.list(
        turns.filter(|it| !it.summary.trim().is_empty()),
        |page, turn| {
            let summary = text::line(&turn.summary, 300);
            page.item(format!("{}: {summary}", facts::turn_name(turn)));
        },
    );
}

pub fn findings(page: &mut Page, status: &Status) {
    page.section("Findings");
    for finding in &status.findings {
        let state = match &finding.state {
            FindingState::Claimed => "unconfirmed".to_owned(),
            FindingState::Refuted => "refuted".to_owned(),
            FindingState::Minor => "left as minor".to_owned(),
            FindingState::Deferred => "for you, as it changes a public contract".to_owned(),
            FindingState::Confirmed => "confirmed".to_owned(),
            FindingState::Queued { task } => format!("queued as {task}"),
            FindingState::Accepted => "accepted".to_owned(),
            FindingState::Fixed => "fixed".to_owned(),
            FindingState::Undone => "fix taken back, as it left a check red".to_owned(),
        };
        let kind = format!("({}, {})", finding.severity.name(), finding.lens);
        let place = Line::from(format!("{state}:")).code(finding.place());
        page.item(place.words(&finding.summary).words(kind));
        let is_settled = matches!(finding.state, FindingState::Refuted | FindingState::Fixed);
        if !is_settled && !finding.scenario.is_empty() {
            page.detail(&finding.scenario);
        }
    }
}
