//! The two files beside a task list: `loop-audit.md` and `loop-blocked.md`.

use std::collections::HashSet;

use super::block::{self, inline};
use crate::base::markdown::{Document, Edits};
use crate::base::time;
use crate::contract::{Standing, WallKind};
use crate::status::{LoopState, Remedy, Status};
use crate::task::{Place, Verified};

const HEAD: &str = "# Loop audit\n\n| Date | What | Item | Outcome |\n| --- | --- | --- | --- |";

/// The audit with a row for each sealed task and each stop. Rows are only ever added.
pub fn with_rows(audit: &str, status: &Status) -> String {
    let document = Document::new(audit, 0);
    let logged: HashSet<_> = document
        .lines
        .iter()
        .filter_map(|line| line.text.split('|').nth(2))
        .map(str::trim)
        .collect();
    let mut rows = Vec::new();
    for task in status
        .tasks
        .iter()
        .filter(|task| !logged.contains(task.slug.as_str()))
    {
        if let (Place::Sealed { .. }, Some(plan), Some(run)) = (&task.place, &task.plan, &task.run)
            && let Verified::Yes(evidence) = &run.verified
        {
            rows.push([
                run.date.clone(),
                task.slug.clone(),
                plan.title().to_owned(),
                format!("verified: {evidence}"),
            ]);
        }
    }
    let goal = (status.state == LoopState::Done)
        .then(|| ("goal met".to_owned(), "every check passes".to_owned()));
    if let Some((name, outcome)) = goal.or(status
        .wall
        .as_ref()
        .map(|wall| (wall.line.name(), wall.line.to_string())))
    {
        let what = inline(&format!("{name} after turn {}", status.spent.turns)).replace('|', "/");
        if !logged.contains(what.as_str()) {
            rows.push([time::today(), what, String::new(), outcome]);
        }
    }
    let mut edits = Edits::default();
    let end = document.content_end(0..document.lines.len());
    if end == 0 && !rows.is_empty() {
        edits.insert(end, HEAD.to_owned());
    }
    for row in rows {
        let cells = row.map(|cell| inline(&cell).replace('|', "\\|"));
        edits.insert(end, format!("| {} |", cells.join(" | ")));
    }
    document.edited(&edits)
}

/// The file with what blocks the loop now, and without what no longer does.
pub fn with_blocker(blocked: &str, status: &Status) -> String {
    let document = Document::new(blocked, 0);
    let mut edits = Edits::default();
    let blockers = blockers(status);
    if !blockers.is_empty() {
        let remedy = |it: Remedy| {
            format!(
                "\n- To {}: `loopui {}`",
                inline(&it.label),
                inline(&it.act.arguments(status))
            )
        };
        let remedies: String = status.remedies().into_iter().map(remedy).collect();
        let body = format!("# Loop blocked\n\n{}\n{remedies}", blockers.join("\n"));
        block::set(&document, document.lines.len(), body.trim_end(), &mut edits);
    } else if let Some(lines) = block::find(&document) {
        edits.remove(document.content_end(0..lines.start)..lines.end);
    }
    document.edited(&edits)
}

/// Bullets on the wall and on each open question. A person's own halt blocks nothing.
pub fn blockers(status: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    let detail = |label: &str, text: &Option<String>| {
        Some(format!("  - {label}: {}", inline(text.as_ref()?)))
    };
    if let Some(wall) = status
        .wall
        .as_ref()
        .filter(|wall| wall.line.kind() != WallKind::Halted)
    {
        lines.push(format!("- Wall: {}", inline(&wall.line.to_string())));
        lines.extend(detail(
            "Why",
            &Some(wall.account.clone()).filter(|it| !it.is_empty()),
        ));
        let active = status.tasks.iter().find(|task| task.place == Place::Active);
        lines.extend(detail(
            "Task",
            &active.and_then(|task| Some(task.plan.as_ref()?.title().to_owned())),
        ));
        for entry in status.entries().filter(|it| it.standing == Standing::Fail) {
            lines.extend(detail(&format!("{} fails", entry.id), &entry.evidence));
            lines.extend(detail("To try next", &entry.reflection));
        }
    }
    let open = status
        .doubts
        .iter()
        .filter(|it| it.is_held || it.is_set_aside);
    lines.extend(open.map(|row| format!("- Doubt: {}", inline(&row.to_string()))));
    for question in &status.questions {
        lines.push(format!(
            "- Question on {}: {}",
            question.task,
            inline(&question.reason)
        ));
        lines.extend(detail("Proposed answer", &question.proposal));
        lines.extend(detail("Second opinion", &question.advice));
    }
    lines
}
