//! The overview on the screen: a table of the loops, and under it more of the selected one.

use std::collections::BTreeSet;
use std::time::Duration;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::border;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::{Overview, Urgency, standing, urgency};
use crate::base::text;
use crate::contract::Standing;
use crate::fleet::Loop;
use crate::keys::Action;
use crate::paint::{Canvas, Page, Target, figure, fit, safe_span, scroll, split_rows};
use crate::screen::look::Context;
use crate::screen::mark;
use crate::status::Activity;

const HEADINGS: [&str; 7] = ["  NAME", "GOAL", "STATE", "CHECKS", "SCORE", "COST", "AGE"];
/// The columns after these hold figures.
const WORD_COLUMNS: usize = 3;
const GOAL: usize = 1;
const DETAIL_ROWS: u16 = 10;

type Cells = [Span<'static>; HEADINGS.len()];

impl Overview {
    /// For the header: how many loops are at each stage.
    pub fn tally(&self, cx: Context<'_>) -> Vec<Span<'static>> {
        let stages = [
            (Urgency::NeedsYou, "for you"),
            (Urgency::ToReview, "to review"),
            (Urgency::Running, "running"),
            (Urgency::ToRun, "to run"),
        ];
        let counted = stages.into_iter().filter_map(|(stage, words)| {
            let count = self.all().iter().filter(|it| urgency(it) == stage).count();
            (count > 0).then(|| Span::styled(format!("{count} {words}"), badge(stage, cx).1))
        });
        counted.collect()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, cx: Context<'_>) {
        let wanted = u16::try_from(self.listed().len().max(1) + 3).unwrap_or(u16::MAX);
        let rows = match area.height >= 2 * DETAIL_ROWS - 4 && self.selected().is_some() {
            true => wanted.min(area.height - DETAIL_ROWS),
            false => area.height,
        };
        let [table, details] = split_rows(area, rows);
        self.draw_table(canvas, table, cx);
        if let Some(selected) = self.selected() {
            let inner = details.inner(Margin::new(2, 1));
            let mut page = Page::new(cx.theme, inner.width, inner.height.into());
            describe(&mut page, selected, cx);
            canvas.border(details, border::PLAIN, cx.theme.border);
            canvas.label(details, vec![safe_span(selected.goal(), cx.theme.title)]);
            canvas.lines(inner, &page.into_lines());
        }
    }

    fn draw_table(&mut self, canvas: &mut Canvas<'_>, area: Rect, cx: Context<'_>) {
        let (theme, listed) = (cx.theme, self.listed());
        canvas.border(area, border::PLAIN, theme.focus);
        let filter = (!self.filter.is_empty()).then(|| format!(" with “{}”", self.filter));
        let title = text::count(listed.len(), "loop") + &filter.unwrap_or_default();
        let taken = canvas.label(area, vec![safe_span(&title, theme.title)]);
        let inner = area.inner(Margin::new(2, 1));
        if listed.is_empty() {
            let words = match &self.loops {
                None => "Reading…".to_owned(),
                Some(_) if !self.filter.is_empty() => {
                    format!("{} shows them all.", cx.keys.name(Action::Back))
                }
                Some(_) => format!("No loop yet. {} begins one.", cx.keys.name(Action::NewLoop)),
            };
            return canvas.lines(inner, [&safe_span(&words, theme.dim).into()]);
        }

        let projects = BTreeSet::from_iter(self.all().iter().map(project_name));
        let rows = listed
            .iter()
            .map(|it| self.cells(it, projects.len() > 1, cx));
        let rows = Vec::from_iter(rows);
        let columns = Layout::horizontal(widths(&rows, inner.width)).spacing(1);
        let [head, body] = split_rows(inner, 1);
        let headings = HEADINGS.map(|heading| Span::styled(heading, theme.dim));
        draw_row(canvas, &columns.split(head), &headings);

        let (selected, mut top) = (self.place(&listed), self.top);
        let shown = scroll::window(&mut top, selected, rows.len(), body.height);
        if shown.len() < rows.len() {
            let place = scroll::position(&shown, rows.len());
            canvas.label_right(area, taken.width + 1, vec![Span::styled(place, theme.dim)]);
        }
        for (index, place) in shown.zip(body.rows()) {
            draw_row(canvas, &columns.split(place), &rows[index]);
            canvas.item(
                place,
                &Default::default(),
                index == selected,
                Target::Choice(index),
            );
        }
        (self.top, self.height) = (top, body.height);
    }

    fn cells(&self, it: &Loop, with_project: bool, cx: Context<'_>) -> Cells {
        let theme = cx.theme;
        let (mark, style) = badge(urgency(it), cx);
        let name = match it.project.worktree_name() {
            Some(name) if with_project => format!("{}/{name}", project_name(it)),
            _ => it.name.clone(),
        };
        let state = match self.busy.get(&it.project.forge) {
            Some(doing) => safe_span(&format!("{doing}…"), theme.accent),
            None => safe_span(&standing(it), style),
        };
        let (passing, checks) = it.passing();
        [
            safe_span(&format!("{mark} {name}"), style),
            safe_span(it.goal(), theme.text),
            state,
            safe_span(
                &format!("{passing}/{checks}"),
                if passing == checks {
                    theme.pass
                } else {
                    theme.text
                },
            ),
            safe_span(&score(it), theme.text),
            safe_span(
                &it.status.spent.usd.map(figure::dollars).unwrap_or_default(),
                theme.text,
            ),
            safe_span(&age(it, cx).0, theme.dim),
        ]
    }
}

/// The goal takes what the others leave, and a column that is empty takes nothing.
fn widths(rows: &[Cells], cells: u16) -> [Constraint; HEADINGS.len()] {
    std::array::from_fn(|column| {
        let widest = rows
            .iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0);
        let most = if column == 0 {
            cells / 5
        } else {
            cells * 3 / 10
        };
        match widest {
            _ if column == GOAL => Constraint::Fill(1),
            0 => Constraint::Length(0),
            _ => {
                Constraint::Length(widest.max(HEADINGS[column].width()).min(most.into()) as u16 + 1)
            }
        }
    })
}

fn draw_row(canvas: &mut Canvas<'_>, places: &[Rect], cells: &Cells) {
    for (column, (place, cell)) in places.iter().zip(cells).enumerate() {
        let line = fit(vec![cell.clone()], place.width);
        canvas.lines(
            *place,
            [&if column < WORD_COLUMNS {
                line
            } else {
                line.right_aligned()
            }],
        );
    }
}

fn badge(urgency: Urgency, cx: Context<'_>) -> (char, Style) {
    match urgency {
        Urgency::NeedsYou => ('!', cx.theme.fail),
        Urgency::ToReview => ('✓', cx.theme.pass),
        Urgency::Running => ('▸', cx.theme.accent),
        Urgency::ToRun => ('○', cx.theme.text),
        Urgency::Landed => ('·', cx.theme.dim),
    }
}

/// A worktree's folder is named `PROJECT-NAME`.
fn project_name(it: &Loop) -> String {
    let folder = it
        .project
        .root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let project = folder.strip_suffix(&format!("-{}", it.name));
    project.unwrap_or(&folder).to_owned()
}

/// The score of the first failing check that has one.
fn score(it: &Loop) -> String {
    let failing = it
        .status
        .checks
        .iter()
        .filter(|row| row.entry.standing == Standing::Fail);
    let mut scores = failing.filter_map(|row| row.score?.value());
    scores
        .next()
        .map(|score| ((score * 100.0).round() / 100.0).to_string())
        .unwrap_or_default()
}

/// The loop's age in its largest unit, and how long until that reads differently.
fn age(it: &Loop, cx: Context<'_>) -> (String, Duration) {
    let seconds = figure::between(it.record.made, cx.now).as_secs();
    let (unit, name) = match seconds {
        ..7200 => (60, 'm'),
        7200..172_800 => (3600, 'h'),
        _ => (86_400, 'd'),
    };
    (
        format!("{}{name}", seconds / unit),
        Duration::from_secs(unit - seconds % unit),
    )
}

pub fn next_tick(overview: &Overview, cx: Context<'_>) -> Option<Duration> {
    overview.all().iter().map(|it| age(it, cx).1).min()
}

fn describe(page: &mut Page<'_>, it: &Loop, cx: Context<'_>) {
    let (theme, status) = (cx.theme, &it.status);
    if let Some(fault) = &status.fault {
        page.prose(&fault.message, theme.fail);
    }
    if let Some(wall) = &status.wall {
        page.prose(&wall.line.to_string(), theme.fail);
        page.prose(&status.meaning(&wall.cause), theme.text);
    }
    for question in status.questions.iter().take(3) {
        page.row(vec![
            Span::styled("? ", theme.warn),
            safe_span(&question.reason, theme.text),
        ]);
    }
    for row in status.doubts.iter().take(3) {
        let words = format!("{} doubt: {}", row.state.name(), row.doubt.measured);
        page.row(vec![
            Span::styled("? ", theme.warn),
            safe_span(&words, theme.text),
        ]);
    }
    match &status.activity {
        Some(Activity::Turn {
            number,
            role,
            task,
            since,
        }) => {
            let (task, since) = (
                task.as_deref().unwrap_or_default(),
                cx.local(*since, "%H:%M"),
            );
            page.prose(
                &text::line(&format!("Turn {number} since {since}: {role} {task}"), 300),
                theme.accent,
            );
        }
        Some(Activity::Waiting { until, why }) => {
            page.prose(
                &format!("Waiting until {}: {why}", cx.local(*until, "%a %H:%M")),
                theme.warn,
            );
        }
        Some(_) => page.prose("Running the checks", theme.accent),
        None => {}
    }
    page.gap();
    let mut checks = Vec::from_iter(&status.checks);
    checks.sort_by_key(|row| row.entry.standing != Standing::Fail);
    for row in checks.into_iter().take(20) {
        let name = safe_span(&format!("{} {}", row.check.id, row.check.label), theme.text);
        page.row(vec![
            mark::standing(row.entry.standing, cx),
            " ".into(),
            name,
            "  ".into(),
            safe_span(row.entry.evidence.as_deref().unwrap_or_default(), theme.dim),
        ]);
    }
    page.gap();
    let turns = (status.spent.turns > 0).then(|| {
        let turns = text::count(status.spent.turns as usize, "turn");
        format!("{turns} in {}", text::span(status.spent.time))
    });
    let by = status.builder.as_ref().map(|agent| format!(", by {agent}"));
    page.field(
        "Work",
        &turns
            .map(|it| it + &by.unwrap_or_default())
            .unwrap_or_default(),
        theme.text,
    );
    page.field("Where", &it.project.root.to_string_lossy(), theme.text);
}
