//! `loop.md`: read forgivingly, and edited in place with every other byte kept.

pub mod amount;
mod checks;
mod classes;
mod ending;
mod entry;
mod fault;
mod file;
mod header;
mod ledger;
mod list;
mod members;
mod outline;
pub mod patterns;
mod progress;
mod scope;
mod spec;
mod split;
mod terms;
#[cfg(test)]
mod tests;
mod wall;

pub use checks::{indented, is_check_id, unindented};
pub use fault::Fault;
pub use file::replace;
pub use members::is_slug;
pub use progress::{Entry, Progress, Spent, Standing};
pub use terms::{
    Budget, CapPer, ListReading, OnBlock, OnDoubt, Polish, Scope, Severity, TaskOrder, Terms,
};
pub use wall::{WallKind, WallLine};

use std::collections::HashSet;

use self::list::ListEditor;
use self::outline::{Bullet, Outline, Part};
use crate::base::limits;
use crate::base::markdown::{self, Edits};
use crate::check::Check;
use crate::shell::safety::Policy;

#[derive(Clone, Debug)]
pub struct Contract {
    text: String,
    terms: Terms,
    progress: Progress,
}

impl Contract {
    /// A contract with no check does not parse.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        if text.len() > limits::CONTRACT_BYTES {
            let message = format!("the contract is {}", limits::over(limits::CONTRACT_BYTES));
            return Err(Fault::new(0, message, "shorten it"));
        }
        let outline = split::outline(text)?;
        let Parsed {
            mut terms,
            progress,
            checks,
            ..
        } = Parsed::new(&outline)?;
        if checks.is_empty() {
            let heading = outline.section(Part::Checks).extents.first();
            return Err(Fault::new(
                heading.map_or(outline.title, |extent| extent.start),
                "the contract has no checks, so nothing could show that its goal is met",
                "under `## Stop-condition checks`, add a line such as: - [ ] C1. `make test`",
            ));
        }
        terms.checks = checks
            .iter()
            .map(|row| Check::parse(row.id, &row.text))
            .collect();
        Ok(Self {
            text: text.to_owned(),
            terms,
            progress,
        })
    }

    /// The text of a new contract.
    pub fn compose(terms: &Terms) -> String {
        let [checks, ledger, scope, ..] = Part::ALL.map(Part::heading);
        let blank = format!(
            "# LOOP — ?\nreplan-round: 0\nreplan-cap: {}\nwall: none\n\n## {checks}\n\n## {ledger}\n\n## {scope}\n",
            Terms::DEFAULT_CAP
        );
        let rewrite = |text: &str, terms: &Terms| {
            rewrite(text, terms, &Progress::default()).unwrap_or_default()
        };
        // The classes get their line even where they are the default, for people and forge to read.
        let mut classless = terms.clone();
        classless.scope.safety = Policy {
            classes: Vec::new(),
            ..terms.scope.safety.clone()
        };
        rewrite(&rewrite(&blank, &classless), terms)
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The text, changed only where `terms` and `progress` differ from its own.
    pub fn rewritten(&self, terms: &Terms, progress: &Progress) -> String {
        rewrite(&self.text, terms, progress).expect("the text has parsed before")
    }
}

/// What a text says, and which lines say it. `terms.checks` is left empty: see `checks`.
struct Parsed<'a> {
    terms: Terms,
    progress: Progress,
    header: Vec<header::Field<'a>>,
    checks: Vec<checks::Row<'a>>,
    ledger: Vec<ledger::Row<'a>>,
    scope: Vec<scope::Row<'a>>,
    members: Vec<(&'a Bullet<'a>, String)>,
}

impl<'a> Parsed<'a> {
    fn new(outline: &'a Outline<'a>) -> Result<Self, Fault> {
        let mut terms = Terms::new("", Vec::new());
        let mut progress = Progress::default();
        let header = header::read(outline, &mut terms, &mut progress)?;
        let checks = checks::read(outline)?;
        let ledger = ledger::read(
            outline,
            &checks.iter().map(|row| row.id).collect::<Vec<_>>(),
        );
        let scope = scope::read(outline)?;
        let members = members::read(outline)?;

        progress.ticked = checks
            .iter()
            .filter(|row| row.ticked)
            .map(|row| row.id.to_owned())
            .collect();
        progress.ledger = ledger.iter().flat_map(|row| row.entries.clone()).collect();
        terms.scope = scope::gather(&scope);
        let mut seen = HashSet::new();
        let slugs = members
            .iter()
            .map(|row| &row.1)
            .filter(|&slug| seen.insert(slug));
        let listed = !outline.section(Part::Tasks).extents.is_empty();
        terms.tasks = listed.then(|| slugs.cloned().collect());
        let texts = |part| prose(outline, part).into_iter().map(|row| row.1).collect();
        terms.decisions = texts(Part::Decisions);
        terms.deferred = texts(Part::Deferred);
        terms.spec = spec::read(outline);
        Ok(Self {
            terms,
            progress,
            header,
            checks,
            ledger,
            scope,
            members,
        })
    }
}

/// A section's bullets, each with its text on one line.
fn prose<'a>(outline: &'a Outline<'a>, part: Part) -> Vec<(&'a Bullet<'a>, String)> {
    let bullets = outline.section(part).bullets.iter();
    let texts = bullets.map(|bullet| (bullet, markdown::unwrapped(&outline.text(bullet))));
    texts.filter(|row| !row.1.is_empty()).collect()
}

fn rewrite(text: &str, terms: &Terms, progress: &Progress) -> Result<String, Fault> {
    let outline = split::outline(text)?;
    let old = Parsed::new(&outline)?;
    let edits = &mut Edits::default();
    header::write(
        &outline,
        &old.header,
        (&old.terms, &old.progress),
        (terms, progress),
        edits,
    );
    let editor = ListEditor::new(&outline, Part::Checks, edits);
    checks::write(
        editor,
        &outline,
        &old.checks,
        &terms.checks,
        &progress.ticked,
    );
    // Which checks a line such as `C2–C5:` speaks for depends on the list of checks.
    let same_ids = old
        .checks
        .iter()
        .map(|row| row.id)
        .eq(terms.checks.iter().map(|check| &check.id));
    if old.progress.ledger != progress.ledger || !same_ids {
        ledger::write(
            ListEditor::new(&outline, Part::Ledger, edits),
            &old.ledger,
            &progress.ledger,
            same_ids,
        );
    }
    scope::write(
        ListEditor::new(&outline, Part::Scope, edits),
        &old.scope,
        &old.terms.scope,
        &terms.scope,
    );
    match &terms.tasks {
        same if *same == old.terms.tasks => {}
        Some(slugs) => {
            let mut editor = ListEditor::new(&outline, Part::Tasks, edits);
            editor.open();
            editor.set_values(&old.members, slugs, markdown::unwrapped);
        }
        None => {
            for extent in &outline.section(Part::Tasks).extents {
                edits.remove(extent.start..outline.document.content_end(extent.clone()));
            }
        }
    }
    for (part, texts) in [
        (Part::Decisions, &terms.decisions),
        (Part::Deferred, &terms.deferred),
    ] {
        ListEditor::new(&outline, part, edits).set_values(
            &prose(&outline, part),
            texts,
            markdown::unwrapped,
        );
    }
    if terms.spec != old.terms.spec {
        spec::write(&outline, &terms.spec, edits);
    }
    Ok(outline.document.edited(edits))
}
