//! The members in the order that they run, then the backlog's other plans.

use itertools::Itertools;
use ratatui::text::{Line, Span};

use super::ledger;
use crate::paint::{Format, Page, safe_span, spread};
use crate::screen::look::Context;
use crate::status::TaskStanding;
use crate::task::{Origin, Place, Task, Verified};

pub fn row(index: usize, cells: u16, cx: Context<'_>) -> Line<'static> {
    let theme = cx.theme;
    let Some(task) = cx.status.tasks.get(index) else {
        let slug = safe_span(
            &cx.status.other_plans[index - cx.status.tasks.len()],
            theme.dim,
        );
        return spread(
            vec!["  ".into(), slug],
            vec![Span::styled("not in this loop", theme.dim)],
            cells,
        );
    };
    let (mark, words) = standing(task, cx);
    let name = if task.place == Place::Active {
        theme.title
    } else {
        theme.text
    };
    let mut left = vec![mark, " ".into(), safe_span(&task.slug, name)];
    if let Some(origin) = task.plan.as_ref().and_then(|plan| origin(plan.origin())) {
        left.push(Span::styled(format!(" ({origin})"), theme.dim));
    }
    spread(left, vec![Span::styled(words, theme.dim)], cells)
}

pub fn detail(page: &mut Page<'_>, index: usize, cx: Context<'_>) {
    let (theme, status) = (cx.theme, cx.status);
    let Some(task) = status.tasks.get(index) else {
        page.prose(&status.other_plans[index - status.tasks.len()], theme.title);
        let words = "This plan is in the backlog, but the contract does not list it under Tasks, \
            so the loop leaves it alone.";
        return page.prose(words, theme.dim);
    };
    let (mark, words) = standing(task, cx);
    page.row(vec![
        mark,
        " ".into(),
        safe_span(&task.slug, theme.title),
        Span::styled(format!("  {words}"), theme.dim),
    ]);
    page.gap();
    if let Some(question) = status
        .questions
        .iter()
        .find(|question| question.task == task.slug)
    {
        page.field("Asks", &question.reason, theme.warn);
    }
    page.field("Needs", &task.needs().join(", "), theme.text);
    if let Some(run) = &task.run {
        match &run.verified {
            Verified::Pending => {}
            Verified::Yes(how) => page.field("Verified", how, theme.pass),
            Verified::Failed(how) => page.field("Failed", how, theme.fail),
        }
        page.field("Agent said", &run.summary, theme.text);
    }
    if let Some(entry) = status
        .task_entries
        .iter()
        .find(|entry| entry.id == task.slug)
    {
        ledger::entry(page, entry, cx);
    }
    page.gap();
    match &task.plan {
        Some(plan) => {
            let is_marker = |line: &&str| line.starts_with("<!--") && line.ends_with("-->");
            let lines: Vec<_> = plan
                .text()
                .lines()
                .filter(|line| !is_marker(line))
                .collect();
            page.document(lines.join("\n").trim(), Format::Markdown);
        }
        None => page.prose(
            "Its plan file is missing, so the loop skips it.",
            theme.warn,
        ),
    }
}

fn standing(task: &Task, cx: Context<'_>) -> (Span<'static>, &'static str) {
    let theme = cx.theme;
    let standing = cx.status.standing_of(task);
    let (mark, style) = match standing {
        TaskStanding::Done => ("✓", theme.pass),
        TaskStanding::Dropped => ("-", theme.dim),
        TaskStanding::Missing => ("!", theme.warn),
        TaskStanding::Parked => ("?", theme.warn),
        TaskStanding::Failed => ("✗", theme.fail),
        TaskStanding::Active => ("▸", theme.accent),
        TaskStanding::ToDo | TaskStanding::Waiting => ("○", theme.dim),
    };
    (Span::styled(mark, style), standing.name())
}

fn origin(origin: Origin) -> Option<&'static str> {
    match origin {
        Origin::Person => None,
        Origin::Replan => Some("replan"),
        Origin::Review => Some("review"),
        Origin::Experiment => Some("experiment"),
        Origin::Polish => Some("polish"),
    }
}
