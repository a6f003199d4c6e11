//! loop-brief's `LOOP.md`: a mission, its verification floors, boundaries, decisions and a cap.

use super::block;
use super::parsed::Import;
use super::source::title;
use crate::base::markdown::{self, Document};
use crate::check::Check;
use crate::contract::{Contract, OnBlock, Severity};

/// Around the contract that loopui writes into a charter.
pub const FENCE: &str = "~~~~";

pub fn is_charter(text: &str) -> bool {
    let document = Document::new(text, 1);
    let has = |name| document.section(|own| own.starts_with(name)).is_some();
    has("verification-floors")
        && (has("boundaries") || has("terminal-states") || mission(&document).is_some())
}

pub fn read(name: &str, text: &str) -> Import {
    let document = Document::new(text, 1);
    let mut import = Import::new(goal(title(text)));
    import.terms.on_block = OnBlock::Collect;
    // A campaign that loopui has driven goes on where it stood, with what the charter has gained.
    if let Some(recorded) = recorded(&document) {
        import.terms = recorded.terms().clone();
        import.progress = recorded.progress().clone();
    }
    import.mission = mission(&document).unwrap_or(import.mission);
    let terms = &mut import.terms;
    terms.charter = Some(name.to_owned());
    terms.decisions = items(&document, "decisions");

    for floor in items(&document, "verification-floors") {
        let words = markdown::keyword(&floor);
        if words.starts_with("review-gate") {
            terms.review = Some(severity(&words));
        } else if !terms
            .checks
            .iter()
            .any(|check| check.text.lines().next() == Some(&floor))
        {
            let attended = words.split('-').any(|word| word == "attended");
            let judge = if attended { "\nevidence: external" } else { "" };
            terms
                .checks
                .push(Check::parse(&terms.free_id(), &format!("{floor}{judge}")));
        }
    }

    let known = items(&document, "known-pre-existing-failures").into_iter();
    let known = known.filter(|failure| !markdown::keyword(failure).starts_with("none"));
    let known = known.map(|failure| format!("A known failure, not to be chased: {failure}"));
    for note in items(&document, "boundaries").into_iter().chain(known) {
        if !terms.scope.notes.contains(&note) {
            terms.scope.notes.push(note);
        }
    }

    match cap(&document) {
        Some(cap) => terms.cap = cap,
        None => import.leave_out("the budget: it names no number of iterations"),
    }
    if !items(&document, "work-plan").is_empty() {
        import.leave_out("the work plan, as separate tasks: every turn reads it in the charter");
    }
    import
}

/// The list items of the section whose heading starts with this keyword, each on one line.
pub fn items(document: &Document<'_>, name: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut open = false;
    let section = document.section(|own| own.starts_with(name));
    for line in &document.lines[section.unwrap_or_default()] {
        let indented = markdown::indent(line.text) >= 2;
        match (line.bullet(), items.last_mut()) {
            (Some(body), last) if !indented || last.is_none() => {
                items.push(body.trim_end().to_owned())
            }
            _ if line.text.trim().is_empty() || line.heading().is_some() || line.literal => {
                open = false;
                continue;
            }
            (_, Some(last)) if open || indented => last.extend([" ", line.text.trim()]),
            _ => continue,
        }
        open = true;
    }
    items.retain(|item| !item.is_empty());
    items
}

/// ``Loop: the mission — `branch` `` gives `the mission`.
fn goal(title: &str) -> &str {
    let title = markdown::field(title)
        .filter(|field| field.0 == "loop")
        .map_or(title, |field| field.1);
    let before_branch = title
        .strip_suffix('`')
        .and_then(|rest| rest.rsplit_once('`'));
    before_branch
        .and_then(|(goal, _)| goal.trim_end().strip_suffix(['—', '–', '-']))
        .map_or(title, str::trim_end)
}

fn mission(document: &Document<'_>) -> Option<String> {
    let mut lines = document.lines.iter().map(|line| line.text);
    let (_, first) =
        lines.find_map(|line| markdown::field(line).filter(|field| field.0 == "mission"))?;
    let rest = lines.take_while(|line| !line.trim().is_empty());
    Some(rest.fold(first.to_owned(), |mission, line| {
        mission + " " + line.trim()
    }))
}

/// The names that reviewers use for a severity differ.
fn severity(gate: &str) -> Severity {
    let floor = gate
        .split_once("severity-floor-")
        .and_then(|(_, rest)| rest.split('-').next());
    match floor {
        Some("critical" | "blocker") => Severity::Critical,
        Some("minor" | "low" | "nit") => Severity::Minor,
        _ => Severity::Important,
    }
}

/// The number in `hard cap **8 iterations**`, `hard cap 8` or `10 iterations`.
fn cap(document: &Document<'_>) -> Option<u32> {
    let items = items(document, "terminal-states");
    let budget = items
        .iter()
        .map(|item| markdown::keyword(item))
        .find(|words| words.starts_with("budget"))?;
    let words: Vec<_> = budget.split('-').collect();
    words.windows(2).find_map(|pair| match *pair {
        ["cap" | "of" | "budget", number] | [number, "iterations" | "iteration"] => {
            number.parse().ok()
        }
        _ => None,
    })
}

/// The contract that loopui left in a charter.
fn recorded(document: &Document<'_>) -> Option<Contract> {
    let lines = document.lines[block::find(document)?]
        .iter()
        .map(|line| line.text);
    let fenced = lines
        .skip_while(|line| !line.starts_with(FENCE))
        .skip(1)
        .take_while(|&line| line != FENCE);
    Contract::parse(&fenced.collect::<Vec<_>>().join("\n")).ok()
}
