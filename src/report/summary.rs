//! How the loop stands: its outcome, what is held, what was decided and what is left.

use super::facts;
use super::page::{Line, Page};
use crate::archive::Record;
use crate::base::text;
use crate::contract::{CapPer, Standing};
use crate::project::Project;
use crate::status::{Activity, LoopState, Status};
use crate::task::{Origin, Task};

pub fn outcome(page: &mut Page, status: &Status) {
    page.section("Outcome");
    let headline = match (&status.wall, status.state, &status.activity) {
        (_, LoopState::Done, _) if !status.stale.is_empty() => {
            "Goal met, but that verdict is stale.".to_owned()
        }
        (_, LoopState::Done, _) => "Goal met.".to_owned(),
        (Some(wall), ..) => format!("Stopped at {}. {}", wall.line, status.meaning(&wall.cause)),
        (_, LoopState::None, _) => "There is no loop here.".to_owned(),
        (.., Some(Activity::Waiting { until, why })) => {
            let until = until.to_zoned_datetime(jiff::tz::TimeZone::system());
            format!("Waiting until {}: {why}", until.strftime("%a %H:%M"))
        }
        (_, LoopState::Running | LoopState::Waiting, _) => "Still running.".to_owned(),
        _ if status.crashed => "Cut short: loopui was killed, or the machine went down.".to_owned(),
        _ if status.spent.turns == 0 => "No turn has run yet.".to_owned(),
        _ => "Stopped with work left.".to_owned(),
    };
    page.item(headline);
    for wall in &status.pending_walls {
        page.item(format!("After it stands {}.", wall.line));
    }
    if let Some(fault) = &status.fault {
        page.item(format!("The contract does not parse: {fault}"));
    }
    let Some(terms) = &status.terms else { return };
    let entries = status.checks.iter().map(|row| &row.entry);
    let passing = entries.filter(|it| it.standing == Standing::Pass).count();
    let spent = &status.spent;
    let figures = [
        format!("checks {passing}/{}", status.checks.len()),
        format!("round {}/{}", status.round, terms.cap),
        text::count(spent.turns as usize, "turn"),
        text::span(spent.time),
        (spent.tokens).map_or("tokens unknown".into(), |it| format!("{it} tokens")),
        (spent.usd).map_or("cost unknown".into(), |it| format!("${it:.2}")),
    ];
    page.item(figures.join(" · "));
}

/// What has become of the loop, or of its files, since it stopped.
pub fn since(page: &mut Page, project: Option<&Project>, status: &Status) {
    match project.and_then(|it| Record::read(it).landed) {
        Some(landed) => page.item(format!("Landed: {landed}.")),
        None if project.is_some_and(|it| it.archived.is_some())
            && status.state != LoopState::Done =>
        {
            page.item("Abandoned.");
        }
        None => {}
    }
    page.section("Stale: these files have changed since the checks passed");
    page.list(&status.stale, |page, change| {
        page.item(Line::from(facts::verb(change.kind)).code(&change.path));
    });
}

/// The held edit of the contract, as a unified diff.
pub fn held_edit(status: &Status) -> Option<String> {
    let (pinned, edited) = status.held.edit.as_ref()?;
    let diff = super::unified(
        ("loop.md, as approved", pinned),
        ("loop.md, edited", edited),
    );
    Some(diff)
}

pub fn held(page: &mut Page, status: &Status) {
    page.section("Held");
    if let Some(diff) = held_edit(status) {
        page.item("The contract was edited during a turn. The loop kept to the one you approved.");
        page.verbatim("diff", &text::ends(&diff, 4000));
    }
    page.list(&status.held.files, |page, change| {
        page.item(Line::from(facts::verb(change.kind)).code(&change.path));
    });
    page.list(&status.held.items, |page, item| {
        page.item(format!("new in the task list: {item}"));
    });
}

pub fn decisions(page: &mut Page, status: &Status) {
    page.section("Decisions");
    for decision in status.terms.iter().flat_map(|terms| &terms.decisions) {
        page.item(decision);
    }
    page.section("Notes that no turn has read yet");
    page.list(&status.notes, |page, note| page.item(note.to_string()));
}

/// For a task list or a roadmap: Done, Deferred and Remaining.
pub fn roadmap(page: &mut Page, status: &Status) {
    let Some(terms) = &status.terms else { return };
    let is_list = terms.task_list.is_some() || terms.cap_per == CapPer::Task;
    if !is_list && terms.deferred.is_empty() {
        return;
    }
    let items = status
        .tasks
        .iter()
        .filter(|it| it.origin() == Origin::Person);
    let (done, remaining): (Vec<_>, Vec<_>) = items.partition(|task| task.is_sealed());
    let titles = |tasks: Vec<&Task>| Vec::from_iter(tasks.into_iter().map(facts::title));
    for (heading, lines) in [
        ("Done", titles(done)),
        ("Deferred", terms.deferred.clone()),
        ("Remaining", titles(remaining)),
    ] {
        page.section(heading);
        if lines.is_empty() {
            page.item("nothing");
        }
        lines.iter().for_each(|line| page.item(line));
    }
}
