//! `loopui status`: reads only, and runs nothing.

use super::{Context, say, worktree_loops};
use crate::base::{Env, Result, text};
use crate::check::{AWAITS_THE_OTHERS, Binding};
use crate::contract::Standing;
use crate::status::{Activity, CheckRow, LoopState, Status};

/// Show the loop's state, without running anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopui status\n  loopui status --json | jq -r .wall.kind")]
pub struct Options {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, mut status) = context.status()?;
    if let (None, Some(fault)) = (&status.terms, &status.fault) {
        return Err(fault.clone());
    }
    if status.terms.is_none() {
        status.fault = project.contract_elsewhere();
    }
    if options.json {
        say(status.json(&context.env));
    } else {
        say(text::plain(&lines(&status, &context.env).join("\n")));
        for found in worktree_loops::loops(&project, &context.env) {
            say(format!(
                "\nIn a worktree: {}\n  {}",
                worktree_loops::summary(&found),
                worktree_loops::command(&found.project)
            ));
        }
    }
    Ok(0)
}

fn lines(status: &Status, env: &Env) -> Vec<String> {
    let Some(terms) = &status.terms else {
        if let Some(fault) = status.fault.clone() {
            return [fault.message].into_iter().chain(fault.hint).collect();
        }
        return vec!["No loop here. `loopui` starts one, and `loopui demo` shows one.".to_owned()];
    };
    let (sealed, all) = status.tasks_done();
    let mut summary = vec![
        state(status),
        format!("round {}/{}", status.round, terms.cap),
    ];
    summary.extend((all > 0).then(|| format!("{sealed}/{all} tasks done")));
    summary
        .extend((status.spent.turns > 0).then(|| text::count(status.spent.turns as usize, "turn")));
    summary.extend(status.spent.usd.map(|usd| format!("${usd:.2}")));

    let mut lines = vec![terms.goal.clone(), summary.join(" · "), String::new()];
    lines.extend(status.checks.iter().map(|row| check_line(row, env)));
    lines.push(String::new());
    lines.extend(
        status
            .tension
            .iter()
            .map(|(a, b)| format!("tension: {a}↔{b}")),
    );
    lines.extend((status.doubts.iter()).map(|it| format!("doubt, {}: {it}", it.state.name())));
    lines.extend(status.wall.iter().map(|it| format!("wall: {}", it.line)));
    lines.extend((status.pending_walls.iter()).map(|it| format!("after it: {}", it.line)));
    lines.extend(status.fault.iter().map(|fault| format!("error: {fault}")));
    if !status.held.is_empty() {
        lines.push("held: changes wait for `loopui resume --accept` or `--discard`".to_owned());
    }
    if !status.stale.is_empty() {
        let paths = Vec::from_iter(status.stale.iter().map(|it| it.path.clone()));
        lines.push(format!(
            "stale: {} changed since the checks passed",
            text::listed(&paths)
        ));
    }
    let next = match status.state {
        LoopState::Done if !status.stale.is_empty() => "`loopui check` runs the checks again",
        LoopState::Walled => "`loopui report` says why, and `loopui resume` goes on",
        LoopState::Done => "`loopui diff` to review the work, and `loopui land` to keep it",
        LoopState::Running | LoopState::Waiting => "`loopui` attaches, and `loopui halt` stops it",
        LoopState::None | LoopState::Ready | LoopState::Paused => "`loopui`, or `loopui run`",
    };
    lines.push(format!("next: {next}"));
    lines
}

pub fn state(status: &Status) -> String {
    match (&status.activity, status.state) {
        (
            Some(Activity::Turn {
                number, role, task, ..
            }),
            _,
        ) => format!(
            "running turn {number}: {role} {}",
            task.as_deref().unwrap_or_default()
        )
        .trim_end()
        .to_owned(),
        (Some(Activity::Waiting { until, why }), _) => {
            let until = until.to_zoned_datetime(jiff::tz::TimeZone::system());
            format!("waiting until {} ({why})", until.strftime("%H:%M:%S"))
        }
        (Some(Activity::Checks), _) => "running the checks".to_owned(),
        (Some(Activity::Snapshot), _) => "running".to_owned(),
        (None, LoopState::Done) if !status.stale.is_empty() => "goal met, but stale".to_owned(),
        (None, LoopState::Done) => "goal met".to_owned(),
        (None, LoopState::Walled) => "at a wall".to_owned(),
        (None, LoopState::Paused) => "paused".to_owned(),
        (None, _) if status.crashed => "the last drive crashed".to_owned(),
        (None, _) => "ready".to_owned(),
    }
}

pub fn check_line(row: &CheckRow, env: &Env) -> String {
    let unset = row
        .check
        .probe()
        .and_then(|probe| probe.unset_variable(env));
    let evidence = row.entry.evidence.clone();
    let (mark, detail) = match (&row.check.binding, unset, row.entry.standing) {
        (Binding::Unbound(why), ..) => ('?', Some(format!("unbound: {why}"))),
        (_, Some(variable), _) => ('?', Some(format!("unbound: ${variable} is not set"))),
        (_, _, Standing::Pass) => ('✓', None),
        (Binding::External, ..) => ('·', Some("a person judges it".to_owned())),
        (_, _, Standing::Fail) => ('✗', evidence),
        _ if row.awaits_the_others() => ('·', Some(AWAITS_THE_OTHERS.to_owned())),
        (_, _, Standing::NotRun) => ('·', None),
    };
    let detail = detail
        .map(|detail| format!("\n    {}", text::line(&detail, 300)))
        .unwrap_or_default();
    format!(
        "{mark} {} {}{detail}",
        row.check.id,
        text::line(&row.check.label, 100)
    )
}
