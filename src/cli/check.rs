//! `loopui check`: runs the checks once, and writes nothing to the project.

use super::status::check_line;
use super::{Context, Which, say, warn};
use crate::base::{Cancel, Result, text};
use crate::check::{Binding, Outcome, RunUpdate, Verdict};
use crate::contract::Standing;
use crate::snapshot::Overlay;
use crate::status::CheckRow;
use crate::supervisor;

/// Run the checks once, and exit 1 unless all pass
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopui check\n  loopui check --json | jq '.checks[] | select(.result != \"pass\")'"
)]
pub struct Options {
    /// Print the result as `status --json` does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, mut status) = match options.which.wanted {
        Some(_) => options.which.open(context)?,
        None => context.status()?,
    };
    status.fault.clone().map_or(Ok(()), Err)?;
    let terms = status.terms.as_ref().ok_or_else(|| project.no_contract())?;
    let runner = context.runner(&project)?;
    Overlay::recover(&project)?.iter().for_each(|it| warn(it));

    let rows = &mut status.checks;
    // A person's sign-off stands; every other result is this run's.
    for row in rows
        .iter_mut()
        .filter(|row| row.check.binding != Binding::External)
    {
        (row.entry.standing, row.entry.evidence) = (Standing::NotRun, None);
    }
    // Held-out checks are left out while an agent could see their files, or probe them.
    let agent_may_see = context.is_inside(&project) || supervisor::is_driving(&project);
    let mut checks = terms.checks.clone();
    checks.retain(|check| !(agent_may_see && check.is_held_out()));
    runner.run(&checks, &Cancel::default(), &mut |progress| {
        if let RunUpdate::Ended(check, verdict) = progress
            && let Some(row) = rows.iter_mut().find(|row| row.check.id == check.id)
        {
            let warnings = verdict.private.iter().flat_map(|it| &it.warnings);
            warnings.for_each(|it| warn(it));
            record(row, verdict.for_the_person());
            if !options.json {
                say(check_line(row, &context.env));
            }
        }
    })?;
    for warning in runner.services.take_warnings() {
        warn(&warning);
    }

    let (rows, passed) = (&status.checks, status.passing());
    let total = rows.len();
    let withheld = rows
        .iter()
        .filter(|row| agent_may_see && row.awaits_the_others());
    let is_green = passed + withheld.count() == total;
    if options.json {
        say(status.json(&context.env));
    } else {
        rows.iter()
            .filter(|row| row.check.probe().is_none() || row.awaits_the_others())
            .for_each(|row| say(check_line(row, &context.env)));
        say(format_args!(
            "{passed} of {} passed",
            text::count(total, "check")
        ));
    }
    Ok(u8::from(!is_green))
}

fn record(row: &mut CheckRow, verdict: &Verdict) {
    row.score = verdict.score;
    let why = verdict.environment.as_ref().map(ToString::to_string);
    row.entry.evidence = Some(why.unwrap_or_else(|| verdict.headline.clone()));
    row.entry.standing = match verdict.outcome {
        Outcome::Pass => Standing::Pass,
        Outcome::Fail | Outcome::Missing(_) => Standing::Fail,
        Outcome::Unset(_) => Standing::NotRun,
    };
}
