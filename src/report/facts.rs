//! What loopui saw for itself: checks, tasks, turns and files.

use super::history::{FILES_COUNTED, FileStat};
use super::page::{Line, Page};
use crate::base::{Result, text};
use crate::check::{Binding, Probe};
use crate::contract::{Entry, Standing};
use crate::engine::TurnRecord;
use crate::shell;
use crate::snapshot::{self, ChangeKind};
use crate::status::{CheckRow, DoubtRow, Status};
use crate::task::{Origin, Place, Task, Verified};

const EXCERPT_BYTES: usize = 1200;
const RESULTS_SHOWN: usize = 30;
const SCORES_SHOWN: usize = 60;

/// Writes the tree that a snapshot would, through an index of its own.
const TREE_COMMAND: &str =
    "(export GIT_INDEX_FILE=\"$(mktemp -d)/index\"; git read-tree HEAD; git add -A
 git rm -rfq --cached --ignore-unmatch .forge; git write-tree)";

pub fn checks(page: &mut Page, status: &Status) {
    page.section("Checks");
    for row in &status.checks {
        check(page, status, row);
    }
    for entry in (status.task_entries.iter()).filter(|it| it.standing == Standing::Fail) {
        page.item(format!(
            "{} the Verify of {}",
            mark(entry.standing),
            entry.id
        ));
        ledger(page, entry);
    }
    page.section("Regressions");
    page.list(&status.regressions, |page, it| {
        page.item(format!(
            "{}, aimed at {}, broke {}",
            it.attempt, it.target, it.broke
        ));
        for (deed, tests) in [("fixed", &it.fixed_tests), ("broke", &it.broken_tests)] {
            if let Some(tests) = tests.brief() {
                page.detail(format!("{deed} {tests}"));
            }
        }
    });
    for (one, other) in &status.tension {
        page.item(format!("in tension: {one}↔{other}"));
    }
}

fn check(page: &mut Page, status: &Status, row: &CheckRow) {
    let check = &row.check;
    let name = Line::from(format!("{} {}", mark(row.entry.standing), check.id));
    let result = |&passed: &bool| mark(Standing::of(passed));
    let recent = &row.history[row.history.len().saturating_sub(RESULTS_SHOWN)..];
    let over_time = [
        Some(recent.iter().map(result).collect::<String>()).filter(|it| !it.is_empty()),
        row.duration.map(text::span),
        row.flaky.then(|| "flaky".to_owned()),
    ];
    let over_time = Vec::from_iter(over_time.into_iter().flatten()).join(" · ");
    match &check.binding {
        Binding::Bound(probe) => {
            let run = |line: Line| line.code(&probe.command).words(expected(probe));
            if check.label == probe.command {
                page.item(run(name));
            } else {
                page.item(name.words(&check.label));
                page.detail(run(Line::default()));
            }
        }
        Binding::Unbound(reason) => {
            page.item(name.words(&check.label));
            page.detail(format!("unbound: {reason}"));
        }
        Binding::External => {
            page.item(name.words(&check.label));
            page.detail("judged by a person");
        }
    }
    if !over_time.is_empty() {
        page.detail(format!("runs: {over_time}"));
    }
    if let Some(trend) = status.trend(row, SCORES_SHOWN) {
        let bars: String = trend.marks.iter().map(|mark| mark.symbol).collect();
        let readings = status.readings(row);
        let ends = readings
            .first()
            .zip(readings.last())
            .filter(|_| !row.check.is_measure());
        let story = ends.map(|(first, last)| format!("{first} → {last}"));
        let best = row.best.as_ref().filter(|_| trend.best.is_some());
        let best = best.map(|best| format!("· best: {best}"));
        let line = Line::from(if row.check.is_measure() {
            "first and kept:"
        } else {
            "score:"
        })
        .code(bars);
        page.detail(
            line.words(story.unwrap_or_default())
                .words(best.unwrap_or_default()),
        );
    }
    ledger(page, &row.entry);
    if check.is_held_out() && row.entry.standing == Standing::Fail {
        page.detail(Line::from("to see which:").code("loopui check"));
    }
    if row.entry.standing == Standing::Fail && row.excerpt.trim().lines().count() > 1 {
        page.verbatim("", &text::ends(&row.excerpt, EXCERPT_BYTES));
    }
}

/// "→ exit 0", "= 3".
fn expected(probe: &Probe) -> String {
    match probe.expectation() {
        words if words.starts_with(char::is_alphabetic) => format!("→ {words}"),
        relation => relation,
    }
}

fn ledger(page: &mut Page, entry: &Entry) {
    if let Some(evidence) = entry.evidence.as_ref().filter(|it| !it.is_empty()) {
        page.detail(Line::from("evidence:").code(evidence));
    }
    if !entry.tried.is_empty() {
        let tried = format!("tried: {}", entry.tried.join(", "));
        page.detail(Vec::from_iter(entry.setbacks().chain([tried])).join(" · "));
    }
}

fn mark(standing: Standing) -> char {
    match standing {
        Standing::Pass => '✓',
        Standing::Fail => '✗',
        Standing::NotRun => '·',
    }
}

pub fn tasks(page: &mut Page, status: &Status) {
    page.section("Tasks");
    // In a long list, the one that stopped the loop must not be among those left out.
    let mut tasks = Vec::from_iter(&status.tasks);
    tasks.retain(|task| task.origin() != Origin::Experiment);
    tasks.sort_by_key(|task| !matches!(task.place, Place::Active | Place::Missing));
    page.list(tasks, |page, task| {
        let is_set_aside = |it: &DoubtRow| it.is_set_aside && it.task.as_ref() == Some(&task.slug);
        let is_parked = status.questions.iter().any(|it| it.task == task.slug)
            || status.doubts.iter().any(is_set_aside);
        let place = match task.place {
            Place::Backlog | Place::Active if is_parked => "parked",
            Place::Backlog => "backlog",
            Place::Active => "active",
            Place::Sealed { .. } => "done",
            Place::Dropped => "dropped",
            Place::Missing => "missing",
        };
        let origin = match task.origin() {
            Origin::Person | Origin::Experiment => "",
            Origin::Replan => "(from a replan)",
            Origin::Review => "(from the review)",
            Origin::Polish => "(from polish)",
        };
        page.item(Line::from(format!("{place}: {}", title(task))).words(origin));
        match task.run.as_ref().map(|run| &run.verified) {
            Some(Verified::Yes(how)) => page.detail(format!("verified: {how}")),
            Some(Verified::Failed(why)) => page.detail(format!("failed: {why}")),
            Some(Verified::Pending) | None => {}
        }
    });
}

pub fn title(task: &Task) -> String {
    match task.title() {
        "" => task.slug.clone(),
        title => title.to_owned(),
    }
}

pub fn turns(page: &mut Page, status: &Status) {
    page.section("Turns, latest first");
    page.list(status.turns.iter().rev(), |page, turn| {
        let took = (turn.ended).map(|ended| ended.duration_since(turn.started).unsigned_abs());
        let figures = [
            Some(turn_name(turn)),
            Some(turn.ending.clone()).filter(|it| !it.is_empty()),
            took.map(text::span),
            (turn.files_changed > 0).then(|| text::count(turn.files_changed, "file")),
            status.effect_of(turn).map(|(_, words)| words),
            turn.usage.usd.map(|usd| format!("${usd:.2}")),
        ];
        page.item(Vec::from_iter(figures.into_iter().flatten()).join(" · "));
        let scores = turn.judgement.iter().flat_map(|it| &it.scores);
        scores.for_each(|score| page.detail(score.to_string()));
    });
}

/// "turn 3, build fix-week-53".
pub fn turn_name(turn: &TurnRecord) -> String {
    let subject = turn.attempt.as_ref().or(turn.task.as_ref());
    let subject = subject.map(|it| format!(" {it}")).unwrap_or_default();
    format!("turn {}, {}{subject}", turn.number, turn.role)
}

pub fn files(page: &mut Page, stat: &Result<Vec<FileStat>>) {
    page.section("Files changed");
    match stat {
        Err(error) => page.item(format!("unknown: {error}")),
        Ok(files) if files.is_empty() => page.item("none"),
        Ok(files) => {
            page.list(files, |page, it| page.item(file(it)));
            let lines = files.iter().filter_map(|file| file.lines);
            let (added, removed) = lines.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            if files.len() > FILES_COUNTED {
                page.item(format!("{} files in all", files.len()));
            } else if files.len() > 1 {
                page.item(format!("{} files in all, +{added} -{removed}", files.len()));
            }
        }
    }
}

/// Every one of them, however many: these decide what green means.
pub fn judges(page: &mut Page, stat: &Result<Vec<FileStat>>) {
    let Ok(files) = stat else { return };
    let judges = Vec::from_iter(
        files
            .iter()
            .filter(|it| snapshot::is_judge(&it.change.path)),
    );
    page.section("Changes to tests and runner settings");
    if judges.is_empty() && !files.is_empty() {
        page.item("none");
    }
    judges.into_iter().for_each(|it| page.item(file(it)));
}

fn file(file: &FileStat) -> Line {
    let lines = file.lines.filter(|&lines| lines != (0, 0));
    let lines = lines.map(|(added, removed)| format!("(+{added} -{removed})"));
    let line = Line::from(verb(file.change.kind)).code(&file.change.path);
    line.words(lines.unwrap_or_default())
}

pub fn verb(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Added => "added",
        ChangeKind::Modified => "changed",
        ChangeKind::Removed => "removed",
    }
}

pub fn skipped(page: &mut Page, status: &Status) {
    page.section("Not in snapshots (oversized or unreadable files, empty submodules)");
    page.list(&status.skipped, |page, path| {
        page.item(Line::default().code(path))
    });
}

/// What anyone needs to see the same results.
pub fn rerun(page: &mut Page, status: &Status) {
    let Some(tree) = &status.checked_tree else {
        return;
    };
    let mut script = format!("# Prints {tree} on the files that were checked:\n{TREE_COMMAND}\n");
    for row in &status.checks {
        if let Some(probe) = row.check.probe().filter(|it| it.holdout.is_none()) {
            let expected = text::line(&expected(probe), 200);
            // Pasted into a shell, a command must not move it or end it.
            let command = match text::has_any(&probe.command, &["cd ", "exit", "exec", "set "]) {
                true => format!("bash -c {}", shell::quote(&probe.command)),
                false => probe.command.clone(),
            };
            script += &format!("# {} {expected}\n{command}\n", row.check.id);
        }
    }
    page.section("To run the checks again, from the project's root");
    page.verbatim("sh", &script);
}
