//! What `polish` and `improve` share: each writes a loop whose checks are green, and drives it.

use super::{Context, open, run, say};
use crate::base::{Cancel, Error, Result, text};
use crate::check::{Binding, Check, Outcome, Runner, Verdict};
use crate::screen::FirstStep;

/// Runs a check, and says so if it passes. The inner error is the evidence that it does not.
pub fn attempt(runner: &Runner, check: &Check) -> Result<Result<Verdict, String>> {
    let mut verdicts = runner.run(std::slice::from_ref(check), &Cancel::default(), &mut |_| {})?;
    Ok(match verdicts.pop() {
        Some((_, verdict)) if verdict.outcome == Outcome::Pass => {
            let found = format!("{}: {}", check.label, verdict.headline);
            say(format_args!("baseline: ✓ {}", text::plain(&found)));
            Ok(verdict)
        }
        Some((_, verdict)) => Err(verdict.headline),
        None => Err("it runs no command".to_owned()),
    })
}

/// As [`attempt`], for a check that the person named.
pub fn require(runner: &Runner, check: &Check, hint: &str) -> Result<Verdict> {
    if let Binding::Unbound(why) = &check.binding {
        let message = format!("{} cannot run: {why}", text::line(&check.text, 100));
        return Err(Error::usage(message).hint("give a command that runs as it stands"));
    }
    attempt(runner, check)?
        .map_err(|why| Error::usage(format!("`{}` is red: {why}", check.label)).hint(hint))
}

pub fn drive(context: &Context, on_screen: bool) -> Result<u8> {
    match on_screen {
        true => open::run(context, Some(FirstStep::Drive)),
        false => run::drive(context, &run::Options::default(), None),
    }
}
