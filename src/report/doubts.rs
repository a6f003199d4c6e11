//! What a person should know before trusting the green. It leads the report and the closing summary.

use super::page::{Line, Page};
use crate::base::text;
use crate::doubt::Shown;
use crate::engine::FindingState;
use crate::status::{DoubtRow, DoubtState, Status};

/// Every doubt, however many, and the open ones first.
pub fn list(page: &mut Page, status: &Status) {
    page.section("Doubts");
    let mut rows = Vec::from_iter(&status.doubts);
    rows.sort_by_key(|row| row.state);
    for row in rows {
        page.item(format!("{}: {row}", row.state.name()));
        if let Some(quote) = &row.quote {
            page.detail(format!("you wrote: \"{quote}\""));
        }
        if row.is_set_aside {
            page.detail("the task is set aside, with any changes that it made");
        }
    }
    page.section("Protected files that a turn changed");
    page.list(&status.put_back, |page, name| {
        page.item(Line::from("put back:").code(name))
    });
    page.section("Walls that you accepted");
    page.list(&status.accepted, |page, wall| page.item(wall));
    page.section("Left to you, as mending it would change a public contract");
    let deferred = status.findings.iter().filter(|it| it.public_contract);
    page.list(
        deferred.filter(|it| it.state == FindingState::Deferred),
        |page, it| {
            page.item(Line::default().code(it.place()).words(&it.summary));
        },
    );
}

/// The diff and the two results of each doubt that nobody has ruled on.
pub fn evidence(page: &mut Page, status: &Status) {
    for row in status
        .doubts
        .iter()
        .filter(|row| row.state == DoubtState::Open)
    {
        let doubt = &row.doubt;
        page.section(&format!("The doubt {} ({})", doubt.kind, doubt.check));
        doubt
            .results()
            .for_each(|(when, shown)| page.item(result(when, shown)));
        if !doubt.diff.is_empty() {
            page.verbatim("diff", &text::ends(&doubt.diff, 3000));
        }
    }
}

/// All that is kept of one doubt.
pub fn whole(row: &DoubtRow) -> String {
    let doubt = &row.doubt;
    let results = doubt
        .results()
        .map(|(when, it)| format!("{}\n", result(when, it)));
    let results: String = results.collect();
    let output = doubt
        .with_old
        .iter()
        .filter(|it| !it.excerpt.trim().is_empty());
    let output = output.map(|it| format!("\nThe output of that other run:\n{}\n", it.excerpt));
    format!(
        "{}\n{results}\n{}{}",
        doubt.measured,
        doubt.diff,
        output.collect::<String>()
    )
}

fn result(when: &str, shown: &Shown) -> String {
    format!(
        "{} {when}: {}",
        if shown.passed { '✓' } else { '✗' },
        shown.headline
    )
}
